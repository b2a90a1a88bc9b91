"""Compare the two sides of one relation at one point, at a precision that suits them."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction
from typing import Any

import sympy as sp
from flint import arb, arb_mat
from sympy.core.function import AppliedUndef

from derivations.formulas.calculus import Limit
from derivations.formulas.matrices import Matrix
from derivations.formulas.symbolic import Dual
from derivations.formulas.tree import number
from derivations.network import CONSTANTS
from derivations.proofs.ranges import switches
from derivations.proofs.regions import Region
from numerics.errors import OutOfReach
from numerics.estimate import log10_size, precision
from numerics.pointwise import cube
from numerics.pointwise.cube import Point
from verify.judges.pointwise.chart import Chart
from verify.judges.pointwise.evaluation import Evaluator, TooFar, whole

DIGITS, FIT_DIGITS = 60, 120
# Integrals and quantities cost more by the digit, and an ODE much more.
_DEAR_DIGITS, _FLOW_DIGITS = 40, 33
_MOST_DIGITS = 1000
# Two sides that overlap with fewer digits than this have not been compared.
LEAST_DIGITS = 12
_DEEPEST, _DEEPEST_NETWORK, _LATEST_TIME = 10**4, 10**3, 100
_FLOW_WORK = _QUADRATURE_WORK = 300
_FRESH_ORBIT_WORK = 60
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
    tests: list[arb]
    working: int
    entry: tuple[int, int] | None
    drawn: dict[str, Any]

    @property
    def agreement(self) -> float:
        """Digits to which the sides are known to agree, or decimal places if neither has a size."""
        size = next((x for x in (abs(self.left).max(abs(self.right)), self.scale) if x > 0), arb(1))
        return min(self.working - 2, log10_size(size) - log10_size((self.left - self.right).abs_upper()))


class Probe:
    """The relation is "=", "<=" or "<". `too_far` and `trouble` record why some points had no answer."""

    def __init__(self, left: sp.Expr, relation: str, right: sp.Expr, region: Region, evaluator: Evaluator) -> None:
        self.relation, self.evaluator, self.chart = relation, evaluator, Chart(region, evaluator)
        self.context, self.dimension = evaluator.context, len(region.axes)
        both, recursion = sp.Tuple(left, right), self.context.case.recursion
        self.both = both
        self.moving = recursion.variables if recursion and both.has(*recursion.variables) else ()
        self.flowing = bool(self.moving and recursion and recursion.continuous)
        self.measured, self.random = both.has(AppliedUndef), any(m.operation == "named" for m in both.atoms(Matrix))
        self.by_quadrature = both.has(Dual)
        self.dear = (
            self.by_quadrature
            or self.measured
            or self.flowing
            or both.has(sp.Integral, Limit)
            or any(s.has(sp.oo, -sp.oo) for s in both.atoms(sp.Sum, sp.Product))
        )
        networked = bool(self.context.case.network) and both.has(Dual, *CONSTANTS.values(), *self.moving)
        self.rigorous_inputs = not (self.moving or networked)
        self.most = min(
            self.context.most_digits(both) or _MOST_DIGITS,
            _FLOW_DIGITS if self.flowing else _DEAR_DIGITS if self.dear else _MOST_DIGITS,
        )
        longest = max((max(abs(r.p), r.q).bit_length() * 3 // 10 for r in both.atoms(sp.Rational)), default=0)
        self.digits = DIGITS + (longest > DIGITS // 2) * longest
        self.most = self.most if self.most < _MOST_DIGITS else max(self.most, self.digits)
        terms = [term for side in both if not isinstance(side, Matrix) for term in sp.Add.make_args(side)]
        self.tests = switches(both)
        self.sides = evaluator.compile((*self.chart.names, *self.moving), [left, right, *terms, *self.tests])
        self.estimated = self.too_far = self.searching = False
        self.trouble, self.draws = "", 0

    def is_moderate(self, point: Point) -> bool:
        return all(u in (0, 1) or abs(cube.logit(u)) < _MODERATE for u in point)

    def resolved(self, point: Point) -> Sample | None:
        """At more digits, if the first try settles nothing."""
        digits = self.digits * (1 if cube.extent(point) < 25 else 4 if cube.extent(point) < 110 else 16)
        sample = self.at(point, min(digits, self.most))
        vague = sample and sample.state is State.TIE and (sample.agreement < LEAST_DIGITS or self.relation == "<")
        if (
            sample
            and (vague or (sample.state is State.TIE and self.relation == "<=" and not self.moving))
            and digits < self.most
        ):
            return self.at(point, min(4 * digits, self.most)) or sample
        capped = self.measured and self.most < _DEAR_DIGITS and not (self.context.case.network or self.moving)
        if sample and sample.state is State.TIE and capped:
            # A quantity keeps to its own digits, and the arithmetic around it must not blur an exact one.
            return self.at(point, _DEAR_DIGITS) or sample
        return sample

    def at(self, point: Point, digits: int) -> Sample | None:
        self.draws += 1
        self.evaluator.begin(str(self.draws), uneven=self.searching and self.draws % 3 > 0)
        with precision(digits):
            try:
                if (values := self.chart.values(point)) is None:
                    return None
                values += self._state(values, digits)
                self.evaluator.spend(_QUADRATURE_WORK * self.by_quadrature)
                left, right, *terms = self.sides(values)
                tests = [terms.pop() for _ in self.tests]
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
            return Sample(
                point,
                self._compare(right - left),
                values,
                left,
                right,
                scale,
                tests,
                digits,
                entry,
                self.evaluator.drawn,
            )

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
        context, used = self.context, sp.Tuple(*recursion.start, *recursion.rules).free_symbols - {recursion.index}
        if own := tuple(
            (name.name, number(_pinned(values, i))) for i, name in enumerate(self.chart.names) if name in used
        ):
            context = replace(context, case=replace(context.case, typed_values=(*context.case.typed_values, *own)))
        if self.flowing:
            depth: Fraction | int = _pinned(values, place)
            reach, work = _LATEST_TIME // (10 if own else 1), _FLOW_WORK * (10 if own else 1)
        else:
            depth = whole(values[place], 10**7)
            reach = _DEEPEST_NETWORK if own or context.case.network or digits > FIT_DIGITS else _DEEPEST
            work = (_FRESH_ORBIT_WORK + int(depth - first) // 4) * bool(own)
        if not 0 <= depth - first <= reach:
            raise TooFar
        self.evaluator.spend(work)
        return context.orbit(digits).at(depth)


def _pinned(values: list[arb], i: int) -> Fraction:
    """An exact value for an orbit to take. The ball is moved onto it, so that the formulas see the same one."""
    exact = Fraction(str(values[i].mid().fmpq()))
    simple = exact.limit_denominator(10**12)
    exact = simple if values[i].overlaps(arb(simple.numerator) / simple.denominator) else exact
    values[i] = arb(exact.numerator) / exact.denominator
    return exact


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
