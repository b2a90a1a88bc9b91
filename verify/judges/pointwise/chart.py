"""Map the unit cube onto a region: in balls for the search, and exactly for a witness."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb, fmpq

from derivations.proofs.regions import Axis, Region
from numerics.pointwise.cube import Point, place
from verify.judges.pointwise.evaluation import Evaluator, whole

# A range of whole numbers with at most this many points is tried in full.
MOST_GRID_POINTS = 300


class Chart:
    """`names` are the variables in the order in which `values` gives them."""

    def __init__(self, region: Region, evaluator: Evaluator) -> None:
        self.region, self.axes = region, region.axes
        free = tuple(axis.variable for axis in self.axes)
        self.names = (*free, *(name for name, _ in region.solved))
        self._bounds = [
            evaluator.compile(free[:i], [b.value for b in (*axis.lower, *axis.upper)])
            for i, axis in enumerate(self.axes)
        ]
        self._rest = evaluator.compile(free, [c.expr for c in region.rest])
        self._solved = evaluator.compile(free, [value for _, value in region.solved])

    def values(self, point: Point) -> list[arb] | None:
        """Balls around a point that is certain to lie in the region, or None."""
        values: list[arb] = []
        for axis, bounds, u in zip(self.axes, self._bounds, point, strict=True):
            if (value := _coordinate(axis, bounds(values), u)) is None:
                return None
            values.append(value)
        for condition, x in zip(self.region.rest, self._rest(values), strict=True):
            if not {">": x > 0, ">=": x >= 0, "=": x.is_zero(), "!=": x > 0 or x < 0}[condition.relation]:
                return None
        values += self._solved(values)
        return values if all(value.is_finite() for value in values) else None

    def exact(self, point: Point, values: list[arb]) -> dict[sp.Symbol, sp.Expr]:
        """The point that `values` enclose."""
        found: dict[sp.Symbol, sp.Expr] = {}
        for axis, u, value in zip(self.axes, point, values, strict=False):
            low, high = (
                pick(*(b.value.xreplace(found) for b in side)) if side else None
                for pick, side in ((sp.Max, axis.lower), (sp.Min, axis.upper))
            )
            found[axis.variable] = (
                sp.Integer(int(value.fmpz()))
                if value.is_integer()
                else place(sp.Rational(int(u.p), int(u.q)), low, high)
            )
        return found | {name: sp.S(value.xreplace(found)) for name, value in self.region.solved}

    def grid(self) -> list[Point] | None:
        """Every point of a small region of whole numbers."""

        def extensions(point: Point, values: list[arb]) -> Iterator[Point]:
            if len(point) == len(self.axes):
                yield point
                return
            low, high = _ends(self.axes[len(point)], self._bounds[len(point)](values))
            count = whole(high - low + 1, 10**18)
            for k in range(count):
                yield from extensions((*point, fmpq(2 * k + 1, 2 * count)), [*values, low + k])

        if not all(axis.integer and axis.lower and axis.upper for axis in self.axes):
            return None
        points = list(itertools.islice(extensions((), []), MOST_GRID_POINTS + 1))
        return points if len(points) <= MOST_GRID_POINTS else None

    def inward(self, point: Point) -> Point:
        """A typical point keeps off the first of an endless run of whole numbers, where formulas often have a pole."""
        return tuple(
            (1 + u) / 2 if axis.integer and axis.lower and not axis.upper else u
            for axis, u in zip(self.axes, point, strict=True)
        )


def _ends(axis: Axis, bounds: tuple[arb, ...]) -> tuple[Any, Any]:
    lower, upper = list(bounds[: len(axis.lower)]), list(bounds[len(axis.lower) :])
    if axis.integer:
        lower = [x.floor() + 1 if b.strict else x.ceil() for b, x in zip(axis.lower, lower, strict=True)]
        upper = [x.ceil() - 1 if b.strict else x.floor() for b, x in zip(axis.upper, upper, strict=True)]
    return reduce(arb.max, lower) if lower else None, reduce(arb.min, upper) if upper else None


def _coordinate(axis: Axis, bounds: tuple[arb, ...], u: fmpq) -> arb | None:
    low, high = _ends(axis, bounds)
    if (
        (u == 0 and low is None)
        or (u == 1 and high is None)
        or (low is not None and high is not None and not low <= high)
    ):
        return None
    if axis.integer:
        if not all(end is None or end.is_integer() for end in (low, high)):
            return None
        first, last = (None if end is None else int(end.fmpz()) for end in (low, high))
        k = math.floor(
            place(Fraction(int(u.p), int(u.q)), first, last + 1 if first is not None and last is not None else last)
        )
        return arb(k if last is None else min(k, last))
    x = arb(place(u, low, high))
    signs = [1] * len(axis.lower) + [-1] * len(axis.upper)
    inside = all(
        sign * (x - value) > 0
        for sign, value, bound in zip(signs, bounds, (*axis.lower, *axis.upper), strict=True)
        if bound.strict
    )
    return x if inside else None
