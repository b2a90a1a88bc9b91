"""Compare the two sides of one relation at many points of one region: typical ones, the boundary, then the valleys."""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

import sympy as sp
from flint import arb

from derivations.proofs.regions import Region
from numerics.errors import OutOfReach
from numerics.estimate import log10_size, precision
from numerics.pointwise import cube, descent
from numerics.pointwise.cube import Point
from verify.judges.pointwise.evaluation import Evaluator, TooFar
from verify.judges.pointwise.probe import Probe, Sample, State

_TYPICAL = 8
# Between the far points, the steps of 1/log(log(x)) shrink by more than this, and those of log(log(log(x))) by less.
_FAR_SLOWING = 0.7
_FIRST_WORK, _SEARCH_WORK, _QUANTITY_SEARCH_WORK = 3000, 60_000, 24_000


class _Over(Exception):
    """The search has found a counterexample or used up its work."""


class Survey(Probe):
    """Looks for points where `left relation right` fails."""

    def __init__(self, left: sp.Expr, relation: str, right: sp.Expr, region: Region, evaluator: Evaluator) -> None:
        super().__init__(left, relation, right, region, evaluator)
        self.samples: dict[Point, Sample] = {}
        self.tried: set[Point] = set()
        self.typical: list[Sample] = []
        self.dips: list[Sample] = []
        self.failure: Sample | None = None
        self.sinks_along: sp.Symbol | None = None
        self.exhaustive, self.budget = False, 0

    def glance(self) -> None:
        """Enough points to catch most false statements, and to be a second witness to a proof."""
        self.budget = self.evaluator.work + _FIRST_WORK
        self.evaluator.begin("")
        grid = None
        with precision(min(self.digits, self.most)), suppress(TooFar):
            grid = self.chart.grid()
        with suppress(_Over):
            if grid is not None:
                self.budget += 100 * _SEARCH_WORK if self.measured else 3 * _SEARCH_WORK
                for _ in range(math.ceil(_TYPICAL / max(1, len(grid))) if self.random else 1):
                    self.typical += self._visit(grid, again=True)
                self.exhaustive = not self.random and len(self.typical) == len(grid)
                return
            self._visit_typical()
            self._visit(
                itertools.chain(
                    cube.corners(self.dimension), cube.lines(self.dimension, 4), cube.boundaries(self.dimension, 4)
                )
            )

    def _visit_typical(self) -> None:
        """Two points at almost any cost, and more if they are cheap."""
        points, usual = map(self.chart.inward, itertools.islice(cube.generic(self.dimension), 500)), self.budget
        for wanted, self.budget in ((2, usual + _SEARCH_WORK), (_TYPICAL, usual)):
            while len(self.typical) < wanted and (point := next(points, None)) is not None:
                self.typical += self._visit([point])

    def examine(self, points: list[Point]) -> None:
        self.budget = self.evaluator.work + _FIRST_WORK
        with suppress(_Over):
            self._visit(points)

    def search(self) -> None:
        """As hard as the work allows."""
        if self.failure or self.exhaustive:
            return
        work, d = _QUANTITY_SEARCH_WORK if self.measured else _SEARCH_WORK, self.dimension
        self.searching = True
        if not self.dear and self.most >= 4 * self.digits:
            self._recheck()
        rounds = (
            (
                itertools.chain(
                    cube.corners(d), cube.lines(d, 40 if any(axis.integer for axis in self.chart.axes) else 4)
                ),
                0.2,
            ),
            (itertools.chain(self._edges(list(self.samples)[:12]), cube.boundaries(d)), 0.2),
            (cube.scattered(d, 150 * d) if d else [()] * 100 * self.random, 0.2),
        )
        for points, share in rounds:
            self.budget = self.evaluator.work + int(share * work)
            with suppress(_Over):
                self._visit(points, again=not d)
        self.budget = self.evaluator.work + int(0.4 * work)
        if not (self.measured or self.random):
            with suppress(_Over):
                self._cross_switches()
                if self.relation != "=":
                    self._descend()
        if not (self.failure or self.dear or self.moving):
            self._look_far()

    def _look_far(self) -> None:
        """These points are too far out to start a descent from, so only a failure or a sinking margin is kept."""
        digits, too_far = min(self.digits, self.most), self.too_far
        for axis, ray in cube.far(self.dimension):
            found = [sample for point in ray if (sample := self.at(point, digits))]
            self.failure = self.failure or next((sample for sample in found if sample.state is State.FAILS), None)
            with precision(digits):
                margins = [sample.right - sample.left for sample in found if sample.state is State.ABOVE]
                whole = len(margins) == len(ray) and not self.random
                if whole and descent.may_sink_below_zero(margins, wary=False, slowing=_FAR_SLOWING):
                    self.sinks_along = self.chart.names[axis]
        self.too_far = too_far

    def _cross_switches(self) -> None:
        """Seek out each branch of an abs, a max or the like that no point has taken so far."""

        def height(i: int, sign: int, point: Point) -> float:
            self._visit([point])
            test = self.samples[point].tests[i] if point in self.samples else arb.nan()
            return float((sign * test).asinh()) if test.is_finite() else math.inf

        for i, sign in itertools.product(range(len(self.tests)), (1, -1)):
            if not any(sign * sample.tests[i] < 0 for sample in self.samples.values()):
                for start in descent.valleys({point: height(i, sign, point) for point in list(self.samples)}, 2):
                    descent.descend(partial(height, i, sign), start, 60 * self.dimension)

    def _recheck(self) -> None:
        """A difference may hide below the working precision."""
        for sample in [s for s in self.typical if s.state is State.TIE and not self.random][:2]:
            found = self.at(sample.point, 4 * self.digits)
            self.failure = self.failure or (found if found and found.state is State.FAILS else None)

    def _descend(self) -> None:
        starts = [
            [
                (start, relative)
                for start in descent.valleys(
                    {p: _height(s, relative) for p, s in self.samples.items()}, 12 if self.dimension == 1 else 4
                )
            ]
            for relative in (True, False)
        ]
        for start, relative in filter(None, itertools.chain(*itertools.zip_longest(*starts))):
            height = partial(self._height, relative)
            lowest = descent.descend(height, start, 110 * self.dimension)
            self._visit(self._edges([lowest]))
            if self.relation == "<" and lowest in self.samples and descent.is_dip(partial(self._height, False), lowest):
                self.dips.append(self.samples[lowest])

    def _edges(self, points: Iterable[Point]) -> Iterator[Point]:
        """Points on a boundary that is no face of the cube: between each of these and the nearest point outside."""

        def is_inside(point: Point) -> bool:
            self.evaluator.begin("")
            with precision(min(self.digits, self.most)), suppress(TooFar, OutOfReach):
                return self.chart.values(point) is not None
            return False

        outside = (
            [p for p in self.tried - self.samples.keys() if all(0 < u < 1 for u in p)] if self.chart.region.rest else []
        )
        for point in points if outside else ():
            nearest = min(outside, key=lambda p: (sum(abs(a - b) for a, b in zip(p, point, strict=True)), p))
            yield descent.edge(is_inside, point, nearest)

    def _height(self, relative: bool, point: Point) -> float:
        self._visit([point])
        return _height(self.samples[point], relative) if point in self.samples else math.inf

    def witness(self) -> Sample:
        """The counterexample, or a simpler one nearby."""
        assert self.failure
        simpler = (
            ()
            if self.random or self.measured or cube.extent(self.failure.point) < 3
            else descent.rounded(self.failure.point)
        )
        return next((s for s in map(self.resolved, simpler) if s and s.state is State.FAILS), self.failure)

    def _visit(self, points: Iterable[Point], *, again: bool = False) -> list[Sample]:
        found = []
        for point in points:
            if self.failure or self.evaluator.work > self.budget:
                raise _Over
            if again or point not in self.tried:
                self.tried.add(point)
                if (again or self._is_affordable(point)) and (sample := self.resolved(point)):
                    found.append(self.samples.setdefault(point, sample))
                    self.failure = sample if sample.state is State.FAILS else None
        return found

    def _is_affordable(self, point: Point) -> bool:
        """An estimate may miss a narrow peak when its parameters are extreme, and a quantity may take very long."""
        return not (self.measured or self.estimated) or self.is_moderate(point)


def _height(sample: Sample, relative: bool) -> float:
    if sample.state is State.UNDEFINED:
        return math.inf
    with precision(sample.working):
        gap = (sample.right - sample.left).abs_upper()
    return math.log(10) * (log10_size(gap) - (log10_size(sample.scale) if relative and sample.scale > 0 else 0))
