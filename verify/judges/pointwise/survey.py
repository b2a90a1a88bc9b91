"""Compare the two sides of one relation at many points of one region: typical ones, the boundary, then the valleys."""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp
from flint import arb, arb_mat, fmpq
from sympy.core.function import AppliedUndef

from derivations.formulas.calculus import Limit
from derivations.formulas.matrices import Matrix
from derivations.network import CONSTANTS, Dual
from derivations.proofs.regions import Region
from numerics.errors import OutOfReach
from numerics.estimate import log10_size, precision
from numerics.pointwise import cube, descent
from numerics.pointwise.cube import Point
from verify.judges.pointwise.chart import Chart
from verify.judges.pointwise.evaluation import Evaluator, TooFar, whole

DIGITS = 60
# Integrals and quantities cost more by the digit, and an ODE much more.
_DEAR_DIGITS, _FLOW_DIGITS = 40, 33
_MOST_DIGITS = 1000
# Two sides that overlap with fewer digits than this have not been compared.
LEAST_DIGITS = 12
_TYPICAL = 8
_FIRST_WORK, _SEARCH_WORK, _QUANTITY_SEARCH_WORK = 3000, 60_000, 24_000
_DEEPEST, _DEEPEST_NETWORK, _LATEST_TIME = 10**4, 10**3, 100
_FLOW_WORK = 300
# The logit of a point of the cube that stands for about 45 times, or a 45th of, a typical size.
_MODERATE = 3.8


class State(Enum):
    ABOVE = auto()
    TIE = auto()
    FAILS = auto()
    UNDEFINED = auto()


@dataclass(frozen=True)
class Sample:
    """The two sides at a point. For matrices they are those of the `entry` that agrees least."""

    point: Point
    state: State
    values: list[arb]
    left: arb
    right: arb
    scale: arb
    working: int
    entry: tuple[int, int] | None
    drawn: dict[str, Any]

    @property
    def agreement(self) -> float:
        """Digits to which the sides are known to agree."""
        size = next((x for x in (abs(self.left).max(abs(self.right)), self.scale) if x > 0), arb(1))
        return min(self.working - 2, log10_size(size) - log10_size((self.left - self.right).abs_upper()))


class _Over(Exception):
    """The search has found a counterexample or used up its work."""


class Survey:
    """Looks for points where `left relation right` fails. The relation is "=", "<=" or "<"."""

    def __init__(self, left: sp.Expr, relation: str, right: sp.Expr, region: Region, evaluator: Evaluator) -> None:
        self.relation, self.evaluator, self.chart = relation, evaluator, Chart(region, evaluator)
        self.context, self.dimension = evaluator.context, len(region.axes)
        both, recursion = sp.Tuple(left, right), self.context.case.recursion
        self.moving = recursion.variables if recursion and both.has(*recursion.variables) else ()
        self.flowing = bool(self.moving and recursion and recursion.continuous)
        self.measured, self.random = both.has(AppliedUndef), any(m.operation == "named" for m in both.atoms(Matrix))
        self.dear = self.measured or self.flowing or both.has(sp.Integral, Limit) or any(s.has(sp.oo, -sp.oo) for s in both.atoms(sp.Sum, sp.Product))
        networked = bool(self.context.case.network) and both.has(Dual, *CONSTANTS.values(), *self.moving)
        self.rigorous_inputs = not (self.moving or networked)
        self.most = min(self.context.most_digits(both) or _MOST_DIGITS, _FLOW_DIGITS if self.flowing else _DEAR_DIGITS if self.dear else _MOST_DIGITS)
        longest = max((max(abs(r.p), r.q).bit_length() * 3 // 10 for r in both.atoms(sp.Rational)), default=0)
        self.digits = DIGITS + (longest > DIGITS // 2) * longest
        self.most = self.most if self.most < _MOST_DIGITS else max(self.most, self.digits)
        terms = [term for side in both if not isinstance(side, Matrix) for term in sp.Add.make_args(side)]
        self.sides = evaluator.compile((*self.chart.names, *self.moving), [left, right, *terms])
        self.samples: dict[Point, Sample] = {}
        self.tried: set[Point] = set()
        self.typical: list[Sample] = []
        self.dips: list[Sample] = []
        self.failure: Sample | None = None
        self.exhaustive = self.estimated = self.too_far = False
        self.trouble, self.budget, self.draws = "", 0, 0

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
            self._visit(itertools.chain(cube.corners(self.dimension), cube.lines(self.dimension, 4), cube.boundaries(self.dimension, 4)))

    def _visit_typical(self) -> None:
        """Two points at almost any cost, and more if they are cheap."""
        points, usual = map(self.chart.inward, itertools.islice(cube.generic(self.dimension), 500)), self.budget
        for wanted, self.budget in ((2, usual + _SEARCH_WORK), (_TYPICAL, usual)):
            while len(self.typical) < wanted and (point := next(points, None)) is not None:
                self.typical += self._visit([point])

    def search(self) -> None:
        """As hard as the work allows."""
        if self.failure or self.exhaustive:
            return
        work, d = _QUANTITY_SEARCH_WORK if self.measured else _SEARCH_WORK, self.dimension
        if not self.dear and self.most >= 4 * self.digits:
            self._recheck()
        rounds = (
            (itertools.chain(cube.corners(d), cube.lines(d, 40 if any(axis.integer for axis in self.chart.axes) else 4)), 0.2),
            (itertools.chain(self._edges(list(self.samples)[:12]), cube.boundaries(d)), 0.2),
            (cube.scattered(d, 150 * d) if d else [()] * 100 * self.random, 0.2),
        )
        for points, share in rounds:
            self.budget = self.evaluator.work + int(share * work)
            with suppress(_Over):
                self._visit(points, again=not d)
        self.budget = self.evaluator.work + int(0.4 * work)
        if self.relation != "=" and not (self.measured or self.random):
            with suppress(_Over):
                self._descend()

    def _recheck(self) -> None:
        """A difference may hide below the working precision."""
        for sample in [s for s in self.typical if s.state is State.TIE and not self.random][:2]:
            found = self._at(sample.point, 4 * self.digits)
            self.failure = self.failure or (found if found and found.state is State.FAILS else None)

    def _descend(self) -> None:
        starts = [
            [(start, relative) for start in descent.valleys({p: _height(s, relative) for p, s in self.samples.items()}, 4)]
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

        outside = [p for p in self.tried - self.samples.keys() if all(0 < u < 1 for u in p)] if self.chart.region.rest else []
        for point in points if outside else ():
            nearest = min(outside, key=lambda p: (sum(abs(a - b) for a, b in zip(p, point, strict=True)), p))
            yield descent.edge(is_inside, point, nearest)

    def _height(self, relative: bool, point: Point) -> float:
        self._visit([point])
        return _height(self.samples[point], relative) if point in self.samples else math.inf

    def witness(self) -> Sample:
        """The counterexample, or a simpler one nearby."""
        assert self.failure
        simpler = () if self.random or self.measured or cube.extent(self.failure.point) < 3 else descent.rounded(self.failure.point)
        return next((s for s in map(self._resolved, simpler) if s and s.state is State.FAILS), self.failure)

    def _visit(self, points: Iterable[Point], *, again: bool = False) -> list[Sample]:
        found = []
        for point in points:
            if self.failure or self.evaluator.work > self.budget:
                raise _Over
            if again or point not in self.tried:
                self.tried.add(point)
                if (again or self._is_affordable(point)) and (sample := self._resolved(point)):
                    found.append(self.samples.setdefault(point, sample))
                    self.failure = sample if sample.state is State.FAILS else None
        return found

    def _is_affordable(self, point: Point) -> bool:
        """An estimate may miss a narrow peak when its parameters are extreme, and a quantity may take very long."""
        return not (self.measured or self.estimated) or self.is_moderate(point)

    def is_moderate(self, point: Point) -> bool:
        return all(u in (0, 1) or abs(cube.logit(u)) < _MODERATE for u in point)

    def overtaking(self) -> str | None:
        """The last depth tried, if the margin along the orbit is falling towards a limit below zero."""
        if not self.moving or self.relation == "=" or self.dimension != 1 or self.chart.axes[0].upper:
            return None
        deepest = _LATEST_TIME if self.flowing else 40 if self.measured else _DEEPEST_NETWORK if self.context.case.network else _DEEPEST
        samples = [self._at((fmpq(k, k + 1),), min(self.digits, self.most)) for k in (deepest // 16, deepest // 8, deepest // 4, deepest // 2)]
        if not all(s and s.state is State.ABOVE and s.scale > 0 for s in samples):
            return None
        with precision(self.digits):
            if not descent.sinks_below_zero([(s.right - s.left) / s.scale for s in samples if s]):
                return None
        return f"{self.chart.names[0].name} = {deepest // 2}"

    def _resolved(self, point: Point) -> Sample | None:
        """At more digits, if the first try settles nothing."""
        digits = self.digits * (1 if cube.extent(point) < 25 else 4 if cube.extent(point) < 110 else 16)
        sample = self._at(point, min(digits, self.most))
        vague = sample and sample.state is State.TIE and (sample.agreement < LEAST_DIGITS or self.relation == "<")
        if sample and (vague or (sample.state is State.TIE and self.relation == "<=" and not self.moving)) and digits < self.most:
            return self._at(point, min(4 * digits, self.most)) or sample
        return sample

    def _at(self, point: Point, digits: int) -> Sample | None:
        self.draws += 1
        self.evaluator.begin(str(self.draws))
        with precision(digits):
            try:
                if (values := self.chart.values(point)) is None:
                    return None
                values += self._state(values, digits)
                left, right, *terms = self.sides(values)
                if self.evaluator.estimated and not self.measured and not self.is_moderate(point):
                    return None
                self.estimated |= self.evaluator.estimated
            except TooFar:
                self.too_far = True
                return None
            except OutOfReach as error:
                self.trouble = str(error)
                return None
            scale, entry = sum(map(abs, terms), arb(0)), None
            if isinstance(left, arb_mat) or isinstance(right, arb_mat):
                left, right, scale, entry = _worst_entry(left, right)
            return Sample(point, self._compare(right - left), values, left, right, scale, digits, entry, self.evaluator.drawn)

    def _compare(self, gap: arb) -> State:
        if not gap.is_finite():
            return State.UNDEFINED
        if gap < 0 or (self.relation == "=" and gap > 0) or (self.relation == "<" and gap.is_zero() and self.rigorous):
            return State.FAILS
        return State.ABOVE if gap > 0 else State.TIE

    @property
    def rigorous(self) -> bool:
        """Whether every ball so far is an enclosure."""
        return self.rigorous_inputs and not self.estimated

    def _state(self, values: list[arb], digits: int) -> tuple[arb, ...]:
        recursion = self.context.case.recursion
        if not (self.moving and recursion):
            return ()
        place, first = self.chart.names.index(recursion.index), Fraction(int(recursion.first.p), int(recursion.first.q))
        if not self.flowing:
            depth = whole(values[place], 10**7)
            if depth - first > (_DEEPEST_NETWORK if self.context.case.network or digits > 2 * DIGITS else _DEEPEST):
                raise TooFar
            return self.context.orbit(digits).at(depth)
        time = Fraction(str(values[place].mid().fmpq())).limit_denominator(10**25)
        if not 0 <= time - first <= _LATEST_TIME:
            raise TooFar
        self.evaluator.spend(_FLOW_WORK)
        values[place] = values[place].union(arb(time.numerator) / time.denominator)
        return self.context.orbit(digits).at(time)


def _height(sample: Sample, relative: bool) -> float:
    if sample.state is State.UNDEFINED:
        return math.inf
    with precision(sample.working):
        gap = (sample.right - sample.left).abs_upper()
    return math.log(10) * (log10_size(gap) - (log10_size(sample.scale) if relative and sample.scale > 0 else 0))


def _worst_entry(left: arb_mat | arb, right: arb_mat | arb) -> tuple[arb, arb, arb, tuple[int, int]]:
    shape = left if isinstance(left, arb_mat) else right
    assert isinstance(shape, arb_mat)
    a, b = (side.entries() if isinstance(side, arb_mat) else [side] * len(shape.entries()) for side in (left, right))

    def badness(i: int) -> tuple[bool, bool, float]:
        gap = a[i] - b[i]
        return not gap.is_finite(), not gap.contains(0), log10_size(gap.abs_upper()) if gap.is_finite() else 0

    i = max(range(len(a)), key=badness)
    row, column = divmod(i, shape.ncols())
    return a[i], b[i], sum(map(abs, a), arb(0)) / len(a), (row + 1, column + 1)
