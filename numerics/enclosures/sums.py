"""Sums and products, finite and infinite.

An infinite sum is its terms up to some N, and the total of its tail. Terms such as (-1)^k/k or floor(k/2) have a tail
only within a residue class, so the classes of a period are added first. That changes nothing if the terms tend to 0.
"""

from collections.abc import Callable, Iterator
from typing import Any

from flint import arb, ctx, fmpq

from numerics.enclosures import reals, remainders, tail_functions
from numerics.enclosures.bodies import Body, attempted
from numerics.enclosures.monomials import Ray
from numerics.enclosures.tails import Tail, variable
from numerics.enclosures.values import (
    ONE,
    REALS,
    ZERO,
    Infinite,
    Missing,
    NoValue,
    ball,
    is_zero,
    required,
    shortened,
    whole,
)

_PERIODS = (1, 2, 12)
# N, in multiples of every period, and the terms of the tail. Few terms do where the terms fall geometrically.
_ATTEMPTS = ((60, 3), (300, 3), (1200, 3), (1200, 20), (9600, 3), (9600, 20), (96000, 3), (96000, 20))
_HUGE = 12 * 2**200


def _whole_range(first: Any, last: Any) -> tuple[int | None, int | None]:
    """None for an infinite end."""
    if first is Infinite.ABOVE or last is Infinite.BELOW:
        raise NoValue(Missing.AMBIGUOUS)
    low = None if first is Infinite.BELOW else whole(required(first))
    high = None if last is Infinite.ABOVE else whole(reals.floor(required(last)))
    if low is None and first is not Infinite.BELOW:
        # From 1/2, some read k as 1/2, 3/2, ... and others as 1, 2, ...
        raise NoValue(Missing.UNKNOWN if isinstance(first, arb) and first.contains_integer() else Missing.AMBIGUOUS)
    if high is None and last is not Infinite.ABOVE:
        raise NoValue
    return low, high


def _accumulated(is_sum: bool, term: Callable[[int], Any], indices: range, total: Any) -> Any:
    for k in indices:
        if isinstance(value := term(k), Missing):
            raise NoValue(Missing.TERM if value is Missing.POLE else value)
        total = shortened(total + value if is_sum else total * value)
    return total


def over_range(is_sum: bool, body: Body, first: Any, last: Any) -> Any:
    low, high = _whole_range(first, last)
    if low is not None and high is not None:
        return _accumulated(is_sum, lambda k: body.real(fmpq(k)), range(low, high + 1), ZERO if is_sum else ONE)
    if low is not None:
        return _to_infinity(is_sum, body, low, 1)
    if high is not None:
        return _to_infinity(is_sum, body, -high, -1)
    up, down = _to_infinity(is_sum, body, 0, 1), _to_infinity(is_sum, body, 1, -1)
    total = up + down if is_sum else up * down
    return Missing.DIVERGES if total is Missing.AMBIGUOUS else total


def _attempts() -> Iterator[tuple[int, int]]:
    for start, terms in _ATTEMPTS:
        # Each term of a tail gains about as many bits as N has.
        yield start, terms if terms < 10 else min(36, max(terms, ctx.prec // 9))


def _to_infinity(is_sum: bool, body: Body, first: int, direction: int) -> Any:
    """Over k = direction * n, for n from `first` on."""

    def term(n: int) -> Any:
        return body.real(fmpq(direction * n))

    def rest(start: int, terms: int) -> Any:
        """From n = first + start on."""
        rough = None
        for period in _PERIODS if body.periodic else _PERIODS[:1]:
            ray = Ray(start, terms, period)
            classes = [(variable(ray) + fmpq(first + r)) * fmpq(direction) for r in range(period)]
            found = attempted(_beyond, is_sum, body, classes)
            if found is not None and not ray.oscillates:
                return found
            rough = found if rough is None else rough
        if is_sum and body.periodic and first + start >= _ATTEMPTS[0][0] // 2:
            k = variable(Ray(first + start, terms, 1)) * fmpq(direction)
            sharper = attempted(body.total_of_waves, k) if start < _HUGE else None
            return rough if sharper is None else sharper
        return rough

    best: Any = Missing.UNKNOWN
    head, done, size = ZERO if is_sum else ONE, 0, arb(0)
    far = rest(_HUGE, 4)
    if far is None and not body.periodic:
        return best
    try:
        for start, terms in _attempts():
            if (beyond := rest(start, terms)) is None:
                continue
            head, done = _accumulated(is_sum, term, range(first + done, first + start), head), start
            if not isinstance(beyond, REALS) or (is_zero(head) and not is_sum):
                return _diverging(is_sum, head, beyond)
            best = head + beyond if is_sum else head * ball(beyond).exp()
            size = max(size, abs(ball(required(head))).upper(), abs(ball(required(term(first)))).upper())
            if ball(beyond).rad() <= (size if is_sum else 1) * arb(2) ** (-ctx.prec * 4 // 5):
                break
    except NoValue as failure:
        if failure.why is not Missing.TOO_FAR:
            raise
        best = best if isinstance(best, REALS) else Missing.TOO_FAR
    # With terms that could not all be looked at, it is still certain that there is no finite sum.
    return Missing.DIVERGES if isinstance(best, Missing) and is_sum and isinstance(far, Infinite | Missing) else best


def _diverging(is_sum: bool, head: Any, beyond: Any) -> Any:
    if is_sum:
        return required(head) + beyond
    if is_zero(head) or beyond is Infinite.BELOW:
        return ZERO
    return head * beyond


def _beyond(is_sum: bool, body: Body, classes: list[Tail]) -> Any:
    """The sum of the terms from N on, or of their logarithms."""
    tails = [body.tail(k) for k in classes]
    tails = tails if is_sum else [*map(tail_functions.log, tails)]
    staying = [tail for tail in tails if not tail.tends_to_zero]
    if not staying:
        return remainders.total(sum(tails[1:], tails[0]))
    # Terms that keep away from 0.
    signs = {tail.sign for tail in staying if tail.lead[0].trend is not None}
    if len(signs) == 1 and all(tail.lead[0].trend is not None for tail in staying):
        return Infinite(signs.pop())
    if not signs or not is_sum:
        raise NoValue
    # With terms of both signs, such as 2 and -1 by turns, there is no finite sum, and perhaps no infinite one.
    return Missing.DIVERGES
