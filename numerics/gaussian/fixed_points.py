"""Fixed points of the variance and correlation maps of a deep network, at the current precision.

q* solves sigma_w2 E[phi^2] + sigma_b2 = q. On the critical line sigma_w2 = 1/E[phi'^2], which leaves one equation in
q. Either may have several roots. Small variances tend to the first, so q is doubled until the sign changes, with a
look into each dip on the way, and the bracket is then narrowed by a secant rule.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise

from flint import arb, ctx

from numerics.errors import OutOfReach
from numerics.estimate import widen
from numerics.gaussian.dual import DualActivation
from numerics.gaussian.nonlinearity import Nonlinearity

# The search for a variance covers this factor above the smallest one that is possible, or above 1.
LARGEST_VARIANCE = 1e12
_SEARCH_BITS = 64


def root(f: Callable[[arb], arb], low: arb, high: arb) -> arb:
    """A zero between two points at which f has opposite signs, by the Anderson-Björck rule."""
    a, b = low.mid(), high.mid()
    fa, fb = f(a), f(b)
    previous, slope = fa, (fb - fa) / (b - a)
    for _ in range(200 + ctx.prec):
        if fb.contains(0) or fa.contains(0):
            x, residual = (b, fb) if fb.contains(0) else (a, fa)
            return widen(x, 4 * residual / slope.mid())
        x = (b - fb.mid() * (b - a) / (fb - fa).mid()).mid()
        if x == b:
            return widen(x, 4 * fb / slope.mid())
        fx = f(x)
        previous, through = fb, b
        if (fx > 0) == (fb > 0):
            shrink = (1 - fx / fb).mid()
            fa *= shrink if shrink > 0 else 0.5
        else:
            a, fa = b, fb
        b, fb = x, fx
        secant = (fb - previous) / (b - through)
        if secant.rel_accuracy_bits() > 4:
            slope = secant
    raise OutOfReach("the search for a fixed point does not settle")


def _first_crossing(nonlinearity: Nonlinearity, excess: Callable[[DualActivation, arb], arb], start: arb) -> arb | None:
    """The smallest q >= start at which `excess` falls through zero, or None if it stays positive."""
    fine = DualActivation(nonlinearity)
    with ctx.workprec(_SEARCH_BITS):
        coarse = DualActivation(nonlinearity)

    def value(q: arb) -> arb:
        with ctx.workprec(_SEARCH_BITS):
            rough = excess(coarse, q)
        return excess(fine, q) if rough.contains(0) else rough

    seen: list[tuple[arb, arb]] = []
    q = start.mid()
    while q < LARGEST_VARIANCE * max(start, arb(1)):
        try:
            here = value(q)
        except OutOfReach:
            if q < 1e3 or not seen:
                raise
            return None
        seen.append((q, here))
        if len(seen) > 2 and here > seen[-2][1] and seen[-2][1] < seen[-3][1]:
            seen = [seen[-3], _dip(value, seen[-3][0], q), *seen[-2:]]
        for (low, _), (high, after) in pairwise(seen[-4:]):
            if after < 0:
                return _root_in_two_steps(partial(excess, coarse), partial(excess, fine), low, high)
        q = (q * (2 if 1e-3 < q < 1e3 else 16)).mid()
    return None


def _root_in_two_steps(coarse: Callable[[arb], arb], fine: Callable[[arb], arb], low: arb, high: arb) -> arb:
    """A zero of `fine`, whose values may be costly quadratures. `coarse` only narrows the interval."""
    fine = cache(fine)
    with suppress(OutOfReach):
        with ctx.workprec(_SEARCH_BITS):
            near = root(coarse, low, high)
        near = widen(near, 4 * near.rad() + near * 2.0 ** (16 - _SEARCH_BITS))
        if low < near < high and fine(near.lower()) > 0 > fine(near.upper()):
            low, high = near.lower(), near.upper()
    return root(fine, low, high)


def _dip(f: Callable[[arb], arb], low: arb, high: arb) -> tuple[arb, arb]:
    """A point where f is negative, or else its minimum: two fixed points may hide between points of the search."""
    for _ in range(45):
        left, right = (0.55 * low + 0.45 * high).mid(), (0.45 * low + 0.55 * high).mid()
        at_left, at_right = f(left), f(right)
        if at_left < 0 or at_left > 50 * abs(at_right - at_left):
            break
        low, high = (low, right) if at_left < at_right else (left, high)
    return left, at_left


def variance(nonlinearity: Nonlinearity, sigma_w2: arb, sigma_b2: arb) -> arb | None:
    """q*, the limit of q -> sigma_w2 E[phi^2] + sigma_b2 from small q > 0, or None if there is no finite one.

    A homogeneous activation that is critical and has no bias keeps every variance, and 1 stands for them all.
    """
    dual = DualActivation(nonlinearity)
    at_zero, slope = dual.diagonal(arb(0))
    floor, gain = sigma_w2 * at_zero + sigma_b2, sigma_w2 * slope
    if nonlinearity.homogeneous:
        if gain < 1:
            return sigma_b2 / (1 - gain)
        return arb(1) if sigma_b2.is_zero() and gain.contains(1) else None

    def excess(dual: DualActivation, q: arb) -> arb:
        return (sigma_w2 * dual.diagonal(q)[0] + sigma_b2) / q - 1

    if floor.contains(0):
        if gain < 1 or (gain.contains(1) and excess(dual, arb(1e-4)) < 0):
            return arb(0)
        floor = arb(1e-3)
    start = floor / 2
    for _ in range(ctx.prec):
        if excess(dual, start) > 0:
            return _first_crossing(nonlinearity, excess, start)
        start /= 16
    raise OutOfReach("q* is too close to zero to be found")


def critical(nonlinearity: Nonlinearity, sigma_b2: arb) -> tuple[arb, arb | None] | None:
    """The weight variance at which chi_1 = 1, and q* there. None if chi_1 is never 1 at a finite fixed point."""
    dual = DualActivation(nonlinearity)
    at_zero, slope = dual.diagonal(arb(0))
    if nonlinearity.homogeneous:
        return 1 / slope, arb(1) if sigma_b2.is_zero() else None
    if sigma_b2.is_zero() and at_zero.contains(0) and slope > 0:
        return 1 / slope, arb(0)

    def excess(dual: DualActivation, q: arb) -> arb:
        value, slope = dual.diagonal(q)
        return (value / slope + sigma_b2) / q - 1

    start = sigma_b2 / 2 if sigma_b2 > 0 else arb(1e-6)
    q = _first_crossing(nonlinearity, excess, start) if excess(dual, start) > 0 else None
    return None if q is None else (1 / dual.diagonal(q)[1], q)


def correlation(covariance_map: Callable[[arb], arb], q: arb) -> arb:
    """c* in the chaotic phase. The map is convex on [0, q], so it has one fixed point below q."""

    def excess(c: arb) -> arb:
        return covariance_map(c * q) / q - c

    if excess(arb(0)).contains(0):
        return arb(0)
    low = arb(0)
    for halvings in range(1, ctx.prec):
        high = 1 - arb(2) ** -halvings
        value = excess(high)
        if value < 0:
            return root(excess, low, high)
        if not value > 0:
            break
        low = high
    return low.union(arb(1))
