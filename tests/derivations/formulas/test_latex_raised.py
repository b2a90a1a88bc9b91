import pytest

import verify

HALVING = r"$x^{k+1} = x^k - \frac12 x^k, \quad x^0 = 8$"


@pytest.mark.parametrize(
    ("statement", "equations", "verdict"),
    [
        ("$x^k = 2^{-k} x^0$", HALVING, "holds"),
        ("$x^1 = 4$", HALVING, "holds"),
        ("${x}^{1} = 4$", HALVING, "holds"),
        ("${{x}^{k}} = 2^{3-k}$", HALVING, "holds"),
        ("$x^{(2)} = 3$", HALVING, "refuted"),
        ("$q^{(3)} = 26$", r"$q^{\ell+1} = (q^\ell)^2 + 1$; $q^0 = 1$", "holds"),
        ("$x^{(2)} = 7$", r"$y^k = 2x^k$; $x^{k+1} = y^k + 1$; $x^0 = 1$", "holds"),
        ("$x^{(2)} = 2$", r"$x^{k+1} = x^k + r^k$; $x^0 = 1/2$; $r = 1/2$", "holds"),
    ],
)
def test_a_raised_index_makes_a_term(statement, equations, verdict):
    assert verify.claim(statement, of=equations).claims[0].verdict == verdict


@pytest.mark.parametrize(
    ("statement", "equations"),
    [
        ("$x^2 = 2$", HALVING),
        ("${x}^2 = 2$", HALVING),
        ("x^2 = 2", HALVING),
        ("$x^k > 0$", "$x^{k+1} = x^2, x^0 = 2$"),
        ("$x^k > 0$", "$x^{k+1} = x x^k, x^0 = 2$"),
        ("$x^k > 0$", "$x^{k+1} = x_k, x^0 = 2$"),
        ("$x^k > 0$", "$x^{k+1} = a^k x^k$; $a_k = k + 1$; $x^0 = 2$"),
        ("$x^k > 0$", "$x_{k+1} = 2x_k, x_0 = 2$"),
    ],
)
def test_what_could_be_a_power_is_refused(statement, equations):
    with pytest.raises(verify.InputError, match="a term or a power"):
        verify.claim(statement, of=equations)
