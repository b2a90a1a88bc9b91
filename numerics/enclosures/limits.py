"""Limits, read off a tail. Two sequences with different limits show that there is none."""

import itertools
from collections.abc import Callable
from functools import reduce
from typing import Any

from flint import arb, fmpq

from numerics.enclosures.bodies import Body, attempted
from numerics.enclosures.monomials import Ray
from numerics.enclosures.tail_functions import reciprocal
from numerics.enclosures.tails import Tail, variable
from numerics.enclosures.values import HALF, ONE, REALS, Infinite, Missing, pi_times, required, sign_of, whole

# log2(N), and the terms of the tail. More terms outlast more cancellation.
_ATTEMPTS = ((200, 4), (200, 10), (5000, 24))
_PERIOD = 12
_OFFSETS = (fmpq(0), HALF, ONE, 3 * HALF, fmpq(1, 5), fmpq(2), fmpq(3))


def limit(body: Body, point: Any, side: Any) -> Any:
    """`side` is 1 from above, -1 from below and 0 from both."""
    if isinstance(point, Infinite):
        return _along(body, lambda t: t * fmpq(point.value))
    centre = required(point)
    sides = [whole(side) or 1] if whole(side) else [1, -1]
    values = [_along(body, lambda t, sign=sign: reciprocal(t) * fmpq(sign) + centre) for sign in sides]  # type: ignore[misc]
    if any(isinstance(value, Missing) for value in values):
        return Missing.DIVERGES if Missing.DIVERGES in values else next(v for v in values if isinstance(v, Missing))
    if _differ(values[0], values[-1]):
        return Missing.DIVERGES
    # Two balls that overlap may still hold different limits, but then any verdict on their union is a near miss.
    return values[0].union(values[-1]) if all(isinstance(value, arb) for value in values) else values[0]


def of_a_sequence(body: Body, point: Any, side: Any) -> Any:
    """Through the whole numbers. Each residue class is followed apart, since the body may depend on it."""
    if not isinstance(value := limit(body, point, side), Missing) or not isinstance(point, Infinite):
        return value
    starts = (variable(Ray(_PERIOD * 2**200, 6, _PERIOD)) + fmpq(residue) for residue in range(_PERIOD))
    values = [attempted(_of_tail, body, lambda t: t * fmpq(point.value), t) for t in starts]
    found = [value for value in values if value is not None]
    if any(_differ(value, found[0]) for value in found):
        return Missing.DIVERGES
    if len(found) < _PERIOD:
        return Missing.UNKNOWN
    return reduce(arb.union, found) if all(isinstance(value, arb) for value in found) else found[0]


def either_way(body: Body, point: Any, side: Any) -> Any:
    """Where it is open whether the variable is whole, and so only what holds on both readings counts."""
    if (value := limit(body, point, side)) is not Missing.DIVERGES:
        return value
    sequence = of_a_sequence(body, point, side)
    return sequence if isinstance(sequence, Missing) else Missing.AMBIGUOUS


def _differ(first: Any, second: Any) -> bool:
    if isinstance(first, REALS) and isinstance(second, REALS):
        return bool(sign_of(first - second))
    return first is not second


def _along(body: Body, path: Callable[[Tail], Tail]) -> Any:
    for bits, terms in _ATTEMPTS:
        if (value := attempted(_of_tail, body, path, variable(Ray(2**bits, terms)))) is not None:
            return value
    if not body.periodic:
        return Missing.UNKNOWN
    found: list[Any] = []
    for unit, offset in itertools.product((ONE, pi_times(1)), _OFFSETS):
        t = (variable(Ray(_PERIOD * 2**200, 6, _PERIOD)) + offset) * unit
        if (value := attempted(_of_tail, body, path, t)) is not None:
            if any(_differ(value, other) for other in found):
                return Missing.DIVERGES
            found.append(value)
    return Missing.UNKNOWN


def _of_tail(body: Body, path: Callable[[Tail], Tail], t: Tail) -> Any:
    tail = body.tail(path(t))
    large, constant, _ = tail.split()
    if large.terms:
        return Infinite(tail.sign)
    return None if isinstance(constant, arb) and t.ray.oscillates else constant
