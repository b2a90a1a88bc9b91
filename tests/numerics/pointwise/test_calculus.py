import pytest
from flint import arb, arb_mat

from numerics.estimate import earned_digits, precision
from numerics.pointwise import calculus, matrices


@pytest.mark.parametrize(
    ("estimate", "truth"),
    [
        (
            lambda: calculus.estimated_integral(lambda x: (-x * x).exp(), arb.neg_inf(), arb.pos_inf()),
            lambda: arb.pi().sqrt(),
        ),
        (lambda: calculus.estimated_integral(lambda x: 1 / x.sqrt(), arb(0), arb(1)), lambda: arb(2)),
        (lambda: calculus.estimated_series(lambda k: 1 / k**3, 1), lambda: arb(3).zeta()),
        (lambda: calculus.estimated_series(lambda k: k.cos_pi() / k, 1), lambda: -arb(2).log()),
        (lambda: calculus.estimated_limit(lambda x: (1 - x.cos()) / x**2, lambda: arb(0), 0), lambda: arb(0.5)),
    ],
)
def test_an_estimate_holds_the_true_value(estimate, truth):
    with precision(50):
        ball = estimate()
        assert ball.contains(truth())
        assert earned_digits(ball) >= 10


@pytest.mark.parametrize(
    "estimate",
    [
        lambda: calculus.estimated_series(lambda k: 1 / k, 1),
        lambda: calculus.estimated_series(lambda k: arb(2) ** k, 0),
        lambda: calculus.estimated_integral(lambda x: 1 / x, arb(0), arb(1)),
        lambda: calculus.estimated_limit(lambda x: (1 / x).sin(), lambda: arb(0), 1),
        lambda: calculus.estimated_limit(lambda x: x.sgn(), lambda: arb(0), 0),
    ],
)
def test_what_diverges_gets_no_value(estimate):
    with precision(50):
        assert not estimate().is_finite()


def test_eigenvalues_come_in_order_with_multiplicity():
    with precision(40):
        matrix = matrices.filled(4, 4, lambda i, j: 3 if i == j else 1)
        found = [matrices.eigenvalue(matrix, k) for k in (1, 2, 4)]
        assert all(ball.contains(value) and ball.rad() < 1e-30 for ball, value in zip(found, (6, 2, 2), strict=True))
        assert not matrices.eigenvalue(arb_mat([[0, 1], [-1, 0]]), 1).is_finite()
