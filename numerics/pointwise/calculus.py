"""Integrals, infinite sums and limits as balls. NaN means that no value was found.

`enclosed_integral` is rigorous. The others are estimates: each is computed twice in different ways, the gap is the
error, and a result with a large gap is thrown away.
"""

import itertools
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import mpmath
from flint import acb, arb, ctx, fmpq

from numerics.estimate import precision, to_mpf, widen
from numerics.program import Table

Function = Callable[[arb], arb]

_MOST_EVALUATIONS = 3000
_ESTIMATE_DIGITS = (28, 38)
_LARGEST_GAP = 1e-10
# The gap between two estimates is multiplied by this.
_CAUTION = 1000

_MEROMORPHIC = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma")


@cache
def complex_table(analytic: bool) -> Table:
    """With `analytic`, a function is NaN on any ball where it is not holomorphic, as FLINT's integrator requires."""
    return {
        **{name: getattr(acb, name) for name in _MEROMORPHIC},
        "rational": lambda p, q: acb(fmpq(p, q)),
        "pi": acb.pi,
        "select": _select,
        **{name: partial(getattr(acb, name), analytic=analytic) for name in ("sqrt", "log", "pow")},
        **{name: partial(getattr(acb, f"real_{own}"), analytic=analytic) for name, own in
           (("abs", "abs"), ("sign", "sgn"), ("floor", "floor"), ("ceiling", "ceil"), ("min", "min"), ("max", "max"))},
    }  # fmt: skip


def enclosed_integral(integrand: Callable[[acb, bool], acb], low: arb, high: arb) -> arb:
    value = acb.integral(integrand, low, high, eval_limit=_MOST_EVALUATIONS)
    return value.real if value.imag.contains(0) else arb.nan()


def across_kinks(
    stretch: Callable[[arb, arb, list[arb]], arb], integrand: Function, kinks: list[tuple[arb, arb]], a: arb, b: arb
) -> arb:
    """An integral, from `stretch(low, high, signs)` between the zeros of some lines, given by slope and constant.

    Where a zero or an end may lie, which is a sliver, the integral is the width times the integrand's range.
    """
    if a.is_nan() or b.is_nan():
        return arb.nan()
    if not kinks:
        return stretch(a, b, [])
    if b < a:
        return -across_kinks(stretch, integrand, kinks, b, a)
    zeros = [-constant / slope for slope, constant in kinks if not slope.is_zero()]
    if not all(zero.is_finite() for zero in zeros):
        return arb.nan()

    def sliver(low: arb, high: arb) -> arb:
        return (high - low) * integrand(low.union(high)) if low.is_finite() and not (high - low).is_zero() else arb(0)

    start, end = a.upper() if a.is_finite() else a, b.lower() if b.is_finite() else b
    if not start < end:
        return sliver(a, b)
    cuts = [start, *sorted(x for zero in zeros for x in (zero.lower(), zero.upper()) if start < x < end), end]
    total = sliver(a, start) + sliver(end, b)
    for low, high in itertools.pairwise(cuts):
        middle = (
            (low + high) / 2
            if low.is_finite() and high.is_finite()
            else low + 1
            if low.is_finite()
            else high - 1
            if high.is_finite()
            else arb(0)
        )
        if low == high or any(zero.overlaps(middle) for zero in zeros):
            total += sliver(low, high)
        else:
            total += stretch(low, high, [(slope * middle + constant).sgn() for slope, constant in kinks])
    return total


def _select(test: acb, positive: acb, otherwise: acb) -> acb:
    return positive if test.real > 0 else otherwise if test.real < 0 else acb(arb.nan())


def is_sharp(value: arb) -> bool:
    return bool(value.is_finite() and value.rad() < abs(value.mid()).max(arb(1)) * arb(2) ** (-ctx.prec // 2))


def _agreed(rough: arb, fine: arb, digits: int) -> arb:
    gap = abs(fine - rough) + abs(fine) * arb(10) ** -digits
    vanishing = abs(fine) < arb(10) ** (8 - digits)
    return (
        widen(fine, gap * _CAUTION + vanishing * arb(10) ** (8 - digits))
        if vanishing or gap < abs(fine) * _LARGEST_GAP
        else arb.nan()
    )


def _twice(method: Callable[[Callable[[Any], Any], int], Any], function: Function) -> arb:
    """`method(f, run)` for run 0 and 1, at two precisions. The function itself gets guard digits."""

    def guarded(x: Any) -> Any:
        with precision(3 * _ESTIMATE_DIGITS[1]):
            value = function(arb(x))
        if not value.is_finite():
            raise FloatingPointError
        return to_mpf(value)

    results = []
    for run, digits in enumerate(_ESTIMATE_DIGITS):
        with precision(digits):
            try:
                results.append(arb(mpmath.mpf(method(guarded, run))))
            except (FloatingPointError, ZeroDivisionError):
                return arb.nan()
    return _agreed(results[0], results[1], _ESTIMATE_DIGITS[0])


def estimated_integral(integrand: Function, low: arb, high: arb) -> arb:
    """By the double-exponential rule, which copes with infinite ends and with singularities at the ends."""
    a, b = (to_mpf(end) if end.is_finite() else mpmath.inf if end > 0 else -mpmath.inf for end in (low, high))

    def method(f: Callable[[Any], Any], run: int) -> Any:
        if mpmath.isfinite(a) and mpmath.isfinite(b):
            cuts = [a + (b - a) * 3 / 7] * run
        elif mpmath.isinf(a) and mpmath.isinf(b):
            cuts = [mpmath.mpf(run) / 3]
        else:
            cuts = [a + mpmath.sign(b) if mpmath.isfinite(a) else b + mpmath.sign(a)] * run
        return mpmath.quad(f, [a, *cuts, b], maxdegree=7)

    return _twice(method, integrand)


def estimated_series(term: Function, first: int) -> arb:
    """By extrapolation, which would also give a value to a divergent series: so the terms must be seen to die out."""
    near, far, after = (term(arb(first + k)) for k in (10**4, 10**8, 10**8 + 1))
    alternating = far * after < 0
    if (
        not (abs(far) + abs(after)) * (10 if alternating else 10**5)
        <= (abs(near) + abs(term(arb(first + 10**4 + 1)))).upper()
    ):
        return arb.nan()

    def method(f: Callable[[Any], Any], run: int) -> Any:
        start = first + 12 + 14 * run
        return mpmath.fsum(f(k) for k in range(first, start)) + mpmath.nsum(f, [start, mpmath.inf], maxterms=200)

    return _twice(method, term)


def estimated_limit(function: Function, point: Callable[[], arb], side: int) -> arb:
    """From values very near the point. `point` gives it at the current precision, and `side` 0 means both sides."""
    with precision(1500):
        centre = point()

        def near(sign: int, digits: int) -> arb:
            step = sign * arb(10) ** -digits
            return function(centre + step if centre.is_finite() else -1 / step)

        values = [_agreed(near(sign, 40), near(sign, 90), 80) for sign in ((side,) if side else (1, -1))]
    return values[0].union(values[-1]) if values[0].overlaps(values[-1]) else arb.nan()
