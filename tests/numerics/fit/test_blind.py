from fractions import Fraction

import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from numerics.errors import OutOfReach
from numerics.estimate import earned_digits, precision
from numerics.fit.blind import blind_fit
from numerics.fit.law import Shape
from numerics.fit.samples import Samples

coefficients = st.fractions(-9, 9, max_denominator=7).filter(lambda c: abs(c) > 0.1)


@pytest.fixture(autouse=True, scope="module")
def working_precision():
    with precision(150):
        yield


def ball(fraction):
    return arb(fmpq(fraction.numerator, fraction.denominator))


def sampled(function, deepest=4096):
    return Samples(lambda n: function(arb(n)) * arb(1, 1e-140), 1, deepest, 140)


@settings(max_examples=12)
@given(st.sampled_from([Fraction(k, 2) for k in (-4, -3, -2, -1, 1, 2)]), coefficients, coefficients, coefficients)
def test_planted_powers_and_logarithms_are_recovered(top, a, b, c):
    # a * n^top * (1 + u + u^2 + ...), which goes on for ever as a real expansion does.
    law = blind_fit(sampled(lambda n: ball(a) * n ** ball(top) / (1 - (ball(b) * n.log() + ball(c)) / (10 * n))))
    found = dict(law.terms)
    for shape, planted in ((Shape((), top), a), (Shape((), top - 1, 1), a * b / 10), (Shape((), top - 1), a * c / 10)):
        assert found[shape].overlaps(ball(planted))
        assert earned_digits(found[shape]) >= 12


@settings(max_examples=12)
@given(st.integers(3, 9), coefficients, coefficients, coefficients)
def test_planted_rates_and_polynomial_factors_are_recovered(tenths, limit, a, b):
    rate = arb(tenths) / 10
    law = blind_fit(sampled(lambda n: ball(limit) + rate**n * (ball(a) * n + ball(b)) / (1 + rate**n / 3)))
    for (shape, fitted), degree, planted in zip(law.terms, (0, 1, 0), (limit, a, b), strict=False):
        assert (shape.power, fitted.overlaps(ball(planted)), earned_digits(fitted) > 20) == (degree, True, True)
    assert law.terms[2][0].growth[0][2].overlaps(rate.log())


def test_an_irrational_exponent_is_found():
    law = blind_fit(sampled(lambda n: 2 + 3 * (n + 1) ** (-1 / arb.pi())))
    (_, limit), (shape, amplitude) = law.terms[:2]
    assert limit.overlaps(arb(2))
    assert shape.power.overlaps(-1 / arb.pi())
    assert amplitude.overlaps(arb(3))
    assert earned_digits(amplitude) > 20


@pytest.mark.parametrize("function", [lambda n: 1 / (n + 1).log(), lambda n: (n + 2).log().log()])
def test_a_scale_outside_the_lattice_is_refused(function):
    with pytest.raises(OutOfReach):
        blind_fit(sampled(function))


def test_the_period_is_that_of_the_smallest_alternating_term():
    assert sampled(lambda n: 1 / n + n.cos_pi() / n**3).period() == 2
    with pytest.raises(OutOfReach, match="oscillate"):
        sampled(lambda n: n.sin() / n).period()
