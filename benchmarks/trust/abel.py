"""The constant in a parabolic law, from the Abel function. It shares no code with the checker."""

import sympy as sp
from flint import arb, ctx, fmpq, fmpq_poly

_ORDER, _STEPS, _DIGITS = 30, 1500, 70


def _rational(number: sp.Rational) -> fmpq:
    return fmpq(int(number.p), int(number.q))


def abel_constant(
    k: sp.Rational, c: sp.Rational, p: sp.Rational, start: sp.Expr, first: int
) -> tuple[sp.Expr, sp.Expr]:
    """b and C in 1/v = p k n + b log(n) + C + o(1), for v' = v (1 - k v + c v^2)^p and v = `start` at n = `first`.

    A(v) = 1/v + b log(v) + a_1 v + a_2 v^2 + ... grows by exactly p k at each step. Each a_j cancels the next power.
    """
    base, exponent, size = fmpq_poly([0, -_rational(k), _rational(c)]), _rational(p), _ORDER + 3
    powers = [fmpq_poly([1])]
    for _ in range(size):
        powers.append((powers[-1] * base).truncate(size))

    def raised(power: fmpq) -> fmpq_poly:
        total, binomial = fmpq_poly([]), fmpq(1)
        for j, term in enumerate(powers):
            total, binomial = total + binomial * term, binomial * (power - j) / (j + 1)
        return total

    logarithm = sum((-exponent * (-1) ** j / j * powers[j] for j in range(1, size)), fmpq_poly([]))
    changes = [logarithm, *((raised(exponent * j) - 1).left_shift(j) for j in range(1, _ORDER))]
    excess, coefficients = (raised(-exponent) - 1).right_shift(1), []
    for j, change in enumerate(changes):
        coefficients.append(-excess[j + 1] / change[j + 1])
        excess += coefficients[-1] * change
    with ctx.workdps(_DIGITS + 20):
        v, b, slope = arb(str(start.n(_DIGITS + 20))), coefficients[0], _rational(p * k)
        for _ in range(_STEPS):
            v = (v * (1 + v * (_rational(c) * v - _rational(k))) ** arb(exponent)).mid()
        abel = 1 / v + b * v.log() + sum(a * v**j for j, a in enumerate(coefficients) if j)
        constant = abel - slope * (first + _STEPS) + b * arb(slope).log()
        return sp.Rational(int(b.p), int(b.q)), sp.Float(constant.str(_DIGITS, radius=False), _DIGITS)
