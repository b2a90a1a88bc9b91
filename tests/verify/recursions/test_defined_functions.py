"""Equations that only define a function leave its variable real, and a whole variable is always shown as one."""

import pytest

import verify


def judged(statement, of="", **options):
    return verify.claim(statement, of=of or (), jobs=1, **options)["claim"]


@pytest.mark.parametrize(
    ("statement", "of", "options", "verdict"),
    [
        # Each that is refuted is true at 1, 2, 3, ...
        ("f(x) >= x for all x > 0", "f(x) = x^2", {}, "refuted"),
        (r"$\phi(x) \ge 0$", r"$\phi(x) = \frac{x}{1+e^{-x}}$", {"given": "x"}, "refuted"),
        ("f(x) = 0", "f(x) = sin(pi*x)", {}, "refuted"),
        ("f(k) >= k", "f(k) = k^2", {"given": "0 < k < 1"}, "refuted"),
        ("a(n) > 0", "a(n) = n for n >= 0", {}, "refuted"),
        ("sin(pi*n) -> 0", "", {"given": "real n", "as_": "n -> oo"}, "refuted"),
        (r"$V(K) = 3K^2$", r"$V(K) = \mathbb{E}_{z \sim \mathcal{N}(0, K)}[z^4]$", {"given": "K > 0"}, "holds"),
        (r"$f(x) \le x \quad \forall x \in [0,1)$", "$f(x) = x^2$", {}, "holds"),
        ("g(x^2) = 4x^2", "f(x) = a*x^2; g(x) = f'(x); a = 2", {}, "holds"),
        ("f(x) = 2x", "f(x) = e*x; e = 2", {}, "holds"),
        ("f'(x) ~ 2x", "f(x) = x^2", {"as_": "x -> 1-"}, "holds"),
        ("f'(x) = 2*u", "f(x) = u^2; u = 1 + x", {}, "holds"),
        ("f(k) >= k", "f(k) = k^2 for 0 < k < 1", {}, "refuted"),
        ("f(m) >= m", "f(m) = m^2 for real m > 0", {}, "refuted"),
        (r"$f(n) \ge n \quad \forall n \in \mathbb{R}^+$", "f(n) = n^2", {}, "refuted"),
        (r"$n^2 \ge n$", "", {"given": r"$n \in \mathbb{R}_{\ge 0}$"}, "refuted"),
        (r"$\forall k \in \mathbb{R}^+: k^2 \ge k$", "", {}, "refuted"),
        ("x*k > 0", "", {"given": r"$x, k \in \mathbb{R}^+$"}, "holds"),
        ("f(x, y) > 0", "f(x, y) = x*y for x, y > 0", {}, "holds"),
        ("integral(f(x), x, 0, oo) = 1", "f(x) = exp(-x) for x >= 0", {}, "holds"),
        ("integral(f(x), x, 0, b) = b", "f(x) = 1 for x > 0", {"given": "b > 0"}, "holds"),
        ("a(n + 1)/a(n) -> f'(0)", "f(x) = x/2; a(n + 1) = f(a(n)); a(0) = 1", {}, "holds"),
        ("x'(t)/x(t) -> -V''(0)", "x' = -V'(x); V(u) = u^2/2; x(0) = 1", {}, "holds"),
        ("f(2) = 9", "f(x) = u^2 where u = 1 + x", {}, "holds"),
        ("integral(f(x), x, 0, 1) = 1", "f(x) = 2x for x > 0", {}, "holds"),
        ("f(x) < 1 for x < 1", "f(x) = x^2 for x > 0", {}, "holds"),
    ],
)
def test_the_variable_of_a_function_is_real(statement, of, options, verdict):
    assert judged(statement, of, **options).verdict == verdict


def test_a_rule_may_hold_an_integral():
    # The terms are 1, 0.747, 0.628, 0.555, 0.503 and 0.463.
    assert judged("x(n) >= 1/2", "x(n + 1) = integral(exp(-t^2), t, 0, x(n)); x(0) = 1").verdict == "refuted"


def test_a_claim_file_defines_functions():
    run = verify.check(
        """
        [recursion.square]
        equations = ["f(x) = a*x^2"]
        given = ["a >= 1"]

        [claim.above]
        of = "square"
        inequality = "f(x) >= x"
        given = ["x > 0"]
        """,
        jobs=1,
    )
    assert run["above"].verdict == "refuted"


@pytest.mark.parametrize(
    ("statement", "of", "reading"),
    [
        ("a(n) <= 1", "a(n) = 1/n^2", "integer n >= 1"),
        (r"$\eta_t \le 1$", r"$\eta_t = 1/t$", "integer t >= 1"),
        ("a_n <= 1", "f(x) = x^2; a_n = f(1/n)", "integer n >= 1"),
        ("f(x) = 1", "f(x + 1) = f(x); f(0) = 1", "integer x >= 0"),
        ("a(n) + 1 >= f'(0)", "f(x) = sin(x); a(n) = n", "integer n >= 1"),
        ("a(n) + 1 >= f(x) for 0 < x < 1", "a(n) = n; f(x) = x^2", "integer n >= 1"),
        ("S(N) = N*(N + 1)/2 for N > 0", "S(N) = sum(k, k, 1, N)", "integer N"),
        ("S(n, x) = n*x", "S(n, x) = sum(x, k, 1, n)", "integer n >= 1"),
        ("g(M, 1) = M for M > 0", "S(n, x) = sum(x, k, 1, n); g(m, x) = S(m, x)", "integer M"),
        ("a(n)/n <= 3/2", "a(n) = n + 1/(2n)", "integer n >= 1"),
        ("a(k) >= k > 0", "a(k) = k^2, k = 1, 2, ...", "integer k >= 1"),
        ("sum(1, t, 1, T) = R(T)", "R(T) = T", "integer T >= 1"),
        ("f(k) > 0 for 0 < k < 1", "f(k) = k^2", "real k"),
        ("a(k) <= 1 for integer k >= 1", "a(k) = 1/k", "integer k"),
        (r"$\forall n \in \mathbb{N}: a_n > -1$", "a(n) = n", "integer n >= 1"),
        ("1/n -> 0", "", "integer n -> oo"),
        (r"$f(x) \underset{x \to 1-}{=} 1 + O(1-x)$", "f(x) = x", "f(x) = 1 + O(1 - x) as x -> 1-"),
    ],
)
def test_the_domain_is_shown(statement, of, reading):
    result = judged(statement, of)
    assert result.verdict == "holds"
    assert reading in result.readings


@pytest.mark.parametrize(
    ("statement", "of", "given", "cause"),
    [
        ("n^2 + x^2 >= n for real x, n > 0", "", (), "one name or both"),
        ("n^2 + x^2 >= n for n, x in R", "", (), "one name or both"),
        ("a(n) > 5 for all n, a(n) > 6", "a(n + 1) = 2a(n); a(1) = 1", (), "a condition or another statement"),
        (r"$a_n > 0 \quad \forall n \in \mathbb{Z}$", "$a_n = n$", (), "Say where it starts"),
        ("f(x) <= 1", "f(x) = sin(x)/x; f(0) = 1", (), "no recursion, so x could be real"),
        ("f(x) >= x", "f(x + 1) = (x + 1)^2", (), "no recursion, so x could be real"),
        ("f(x) >= 0 for abs(x) < 1", "f'(x) = 1; f(0) = 0", (), "before the first values"),
        ("f(x) >= 0 for x > -1", "f(x) = x for x > 0", (), "reaches further"),
        ("f(x) > 0 for x >= 0", "f(x) = x for x > 0", (), "reaches further"),
        ("f(x) > 0 for abs(x) < 1", "f(x) = x for x > 0", (), "reaches further"),
        ("integral(f(x), x, -1, 1) = 0", "f(x) = x for x > 0", (), "reaches further"),
        ("x(n) > -5", "x(n + 1) = f(x(n)); f(u) = u - 1 for u > 0; x(0) = 2", (), "cannot be held to 'u > 0'"),
        ("f(x) >= 0", "f(x) = u; u = 2x", "u > 0", "'u' is a definition"),
        ("g(x) > 0", "f(x) = log(x) for x > 0; g(x) = x", (), "does not use it"),
        ("f(-x) > 0", "f(x) = x for x > 0", (), "used at another argument"),
        ("x(t) <= 1", "x' = -x; x(0) = 1", "t real", "only from its first time on"),
        ("f(k) = 0", "f(k) = sin(pi*k); f(0) = 0", (), "so k could be real"),
        ("df/dx = 2x", "f(x) = x^2", (), r"diff\(f\(x\), x\)"),
        (r"$\frac{df}{dx}(3) = 6$", "f(x) = x^2", (), r"diff\(f\(x\), x\)"),
        (r"$x > 1 \implies x^2 > 1 \implies x > 0$", "", (), "condition after it"),
        ("x > 1 => x^2 > 1", "", (), "condition after it"),
        ("x(w) = 1", "x(n + 1) = x(n); x(0) = 1", (), r"Write x\(n\)"),
        ("x(n) = 1", "x(n + 1) = x(n); x(w) = 1", (), "must stand at a number"),
        ("f(x) >= 0", "f(x) = a*x^2", (), 'Add given="a"'),
        ("c(l) -> 1", "c^(l+1) = f(c^l), c^1 = 0.1", (), r"^write c\^\{\(l\)\}"),
        (r"$\mathbb{E}[z^2] = 1$", "", (), r"gaussian\(f, z, K\)"),
    ],
)
def test_a_refusal_names_the_remedy(statement, of, given, cause):
    with pytest.raises(verify.InputError, match=cause) as caught:
        judged(statement, of, given=given)
    assert caught.type is verify.InputError
