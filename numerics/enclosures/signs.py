"""Prove that a function is positive, or not negative, by ball arithmetic on boxes that cover its domain.

On a box the function is enclosed directly and in mean-value form, f(c) + f'(box) * (box - c), which is tight near a
minimum. In one variable the domain may be endless and the function may touch zero: there, its tail gives the sign.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq

from numerics.enclosures.bodies import attempted
from numerics.enclosures.guessing import simple_numbers
from numerics.enclosures.monomials import Ray
from numerics.enclosures.tails import Tail, beside, variable
from numerics.enclosures.values import REALS, Infinite, Missing, NoValue, Real, ball, is_zero, sign_of

_MOST_BOXES = 20_000
# log2(N) for a tail, and its terms.
_TAILS = ((4, 10), (7, 10), (12, 10), (30, 6), (100, 6))
_GUESS_EVERY = 6
_DEEPEST = 120

Function = Callable[[Sequence[Any]], Any]


@dataclass
class Doubt(Exception):
    """A point at which the function could not be shown to be positive, or none if the work ran out."""

    point: Sequence[Real] | None = None


def _is_positive(value: Any) -> bool:
    return isinstance(value, REALS) and sign_of(value) == 1


class Cover:
    """`gradient` gives the tuple of partial derivatives. `boxes` counts those used."""

    def __init__(self, function: Function, gradient: Function | None) -> None:
        self.function, self.gradient, self.boxes = function, gradient, 0

    def _is_positive_on(self, box: Sequence[arb]) -> bool:
        self.boxes += 1
        if self.boxes > _MOST_BOXES:
            raise Doubt
        whole = self.function(box)
        if _is_positive(whole):
            return True
        middle = self.function(centre := [x.mid() for x in box])
        if (isinstance(middle, REALS) and sign_of(middle) == -1) or middle in (Missing.NOT_REAL, Missing.TOO_FAR):
            raise Doubt([x.fmpq() for x in centre])
        slopes: Sequence[Any] = self.gradient(box) if self.gradient and isinstance(whole, REALS) else [None]
        if not all(isinstance(value, REALS) for value in (middle, *slopes)):
            return False
        return _is_positive(sum((ball(s) * arb(0, x.rad()) for s, x in zip(slopes, box, strict=True)), ball(middle)))

    def cube(self, dimension: int) -> None:
        """Positive on all of [0, 1]^dimension. Raises `Doubt` if that is not shown."""
        waiting = [[(arb(0), arb(1))] * dimension]
        while waiting:
            box = waiting.pop()
            if not self._is_positive_on([low.union(high) for low, high in box]):
                axis = max(range(dimension), key=lambda i: box[i][1] - box[i][0])
                low, high = box[axis]
                if high - low < arb(2) ** -40:
                    raise Doubt([((low + high) / 2).fmpq() for low, high in box])
                middle = (low + high) / 2
                waiting += [[*box[:axis], half, *box[axis + 1 :]] for half in ((low, middle), (middle, high))]

    def interval(self, low: Any, high: Any, *, strict: bool) -> None:
        """Strictly between the ends, but for poles. Unless `strict`, it may be exactly zero at some points."""
        waiting = [(low, high)]
        while waiting:
            first, last = waiting.pop()
            left = self._inwards(first, 1, last)
            right = self._inwards(last, -1, left)
            if (point := self._boxes(ball(left).lower(), ball(right).upper(), strict)) is not None:
                waiting += [(first, point), (point, last)]

    def _inwards(self, end: Any, side: int, other: Any) -> Real:
        """A point from which on boxes will do. Between it and the end, the tail is positive."""
        if isinstance(end, REALS) and _is_positive(self.function([ball(end) + arb(0, 1e-30) * (1 + abs(ball(end)))])):
            return end
        for bits, terms in _TAILS:
            ray = Ray(2**bits, terms)
            is_far = isinstance(end, Infinite)
            edge = fmpq(-side * 2**bits) if is_far else end + fmpq(side, 2**bits)
            if isinstance(other, REALS) and sign_of((other - edge) * side) != 1:
                continue
            x = variable(ray) * fmpq(-side) if is_far else beside(ray, end, side)
            if attempted(lambda x=x: Tail.of(x.ray, self.function([x])).sign) == 1:
                return edge
        raise Doubt

    def _boxes(self, low: arb, high: arb, strict: bool) -> Real | None:
        """None if they cover the interval, or else a point inside that must be treated as an end."""
        waiting = [(low, high, 0)]
        while waiting:
            left, right, level = waiting.pop()
            if self._is_positive_on([box := left.union(right)]):
                continue
            for guess in simple_numbers(box) if level % _GUESS_EVERY == 0 else ():
                value = self.function([guess])
                if low < ball(guess) < high and (value is Missing.POLE or (is_zero(value) and not strict)):
                    return guess
            middle = (
                (left * right).sqrt() * left.sgn()
                if 0 < 16 * left < right or left < 16 * right < 0
                else (left + right) / 2
            )
            if level > _DEEPEST:
                raise Doubt([middle.mid().fmpq()])
            waiting += [(left, middle.mid(), level + 1), (middle.mid(), right, level + 1)]
        return None


def covered(proof: Callable[[], None]) -> Doubt | None:
    try:
        proof()
    except Doubt as doubt:
        return doubt
    except NoValue:
        return Doubt()
    return None
