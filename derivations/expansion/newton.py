"""Newton's method on series. Each pass doubles the number of right orders, and resets the free constants."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from flint import arb, arb_mat

from derivations.errors import Abstain
from derivations.expansion.coupled import Coupled, Vector
from derivations.expansion.equation import Equation, Trail
from derivations.expansion.linear import Linear, difference, first_surplus
from derivations.expansion.seeds import Guess
from derivations.series.calculus import horizon
from derivations.series.evaluation import Evaluator
from derivations.series.scales import Monomial
from derivations.series.series import BeyondRemainder, Series, larger, monomial_at

_MOST_PASSES = 12
# Orders that may be added to make up for cancellation in a formula.
_MOST_SLACK = 7
# The gap between the constants that two depths give is the error of the shallower one. That of the deeper one is
# smaller unless the truncation decays very slowly, for which this factor allows.
_SAFETY = 30
# How closely the orbit must follow a solution, relative to how far it moves: at the lowest orders, and in the end.
_ROUGH_FIT, _CLOSE_FIT = 0.1, 1e-6
# Up to this order a rough fit is put down to the terms left out, and past it to the orbit.
_PATIENT_ORDER = 6


class OffOrbit(Abstain):
    """The recursion has this formal solution, but the orbit is not on it, or not yet."""


@dataclass(frozen=True)
class FreeConstant:
    """The coefficient of `monomial` in the series of `variable`, which depends on the start."""

    variable: sp.Symbol
    monomial: Monomial
    value: Any


@dataclass(frozen=True)
class Solution:
    """`central` solves the equations to the working precision, and `shaken` is that moved by its error.

    `series` has that error in the radii of its coefficients.
    """

    central: Vector
    shaken: Vector
    series: Vector
    constants: dict[str, FreeConstant]


class _Single:
    """One equation, in the form of a system."""

    unresolved = None

    def __init__(self, linear: Linear) -> None:
        self.linear = linear

    def solve(self, forcing: Vector) -> Vector:
        return [self.linear.solve(forcing[0])]

    def modes(self) -> list[Vector]:
        return [[mode]] if (mode := self.linear.homogeneous()) else []


def linearised(equations: Sequence[Equation], at: Evaluator, series: Vector) -> tuple[Coupled | _Single, Vector]:
    """The linear system about the series, and Newton's correction to them. `at` expands formulas there."""
    step = equations[0].step
    slopes = [[at(equation.slope_in(other.unknown)) for other in equations] for equation in equations]
    system = Coupled(slopes, step) if len(equations) > 1 else _Single(Linear(slopes[0][0], step))
    return system, system.solve([at(eq.drift) - difference(s, step) for eq, s in zip(equations, series, strict=True)])


class Newton:
    """A mode is a homogeneous solution that is not negligible. Its free constant is read off the first variable."""

    def __init__(self, guess: Guess) -> None:
        self.equations, self.centre, self.series = guess.equations, guess.centre, list(guess.series)
        self.ring, self.unknowns = self.equations[0].ring, [equation.unknown for equation in self.equations]
        self.is_linear = all(equation.is_linear_in(self.unknowns) for equation in self.equations)
        self.remainders: list[Monomial | None] = [None] * len(self.series)
        self.modes: list[Vector] = []
        self._all_modes: list[Vector] | None = None
        self._unresolved: Monomial | None = None
        self._modes_are_final = self.is_linear
        self._evaluator = self.equations[0].inputs

    def correct(self, *, must_shrink: bool = True) -> Vector:
        """One pass. Returns what it added."""
        ends = [horizon(series) for series in self.series]
        self._evaluator = self._evaluator.given(
            {x: s.cut(end) for x, s, end in zip(self.unknowns, self.series, ends, strict=True)}
        )
        system, corrections = linearised(self.equations, self._evaluator, self.series)
        for correction, series, centre in zip(corrections, self.series, self.centre, strict=True):
            deviation = series - centre
            if (
                must_shrink
                and correction
                and deviation
                and not self.is_linear
                and correction.lead[0] >= deviation.lead[0]
            ):
                raise Abstain("the guess does not balance the recursion")
        if not (self._modes_are_final and self._all_modes is not None):
            self._find_modes(system)
        for i, correction in enumerate(corrections):
            total = self.series[i] + correction
            surplus = first_surplus(total.blocks)
            too_far = Monomial(surplus, max(total.blocks[surplus])) if surplus else None
            self.remainders[i] = larger(total.remainder, ends[i], self._unresolved, too_far)
            self.series[i] = total.cut(self.remainders[i]).known()
        floor, every = self.remainders[0], self._all_modes or []
        self.modes = [mode for mode in every if floor is None or mode[0].lead[0] > floor]
        for mode in every[len(self.modes) :]:
            self.remainders = [
                larger(remainder, part.size) for remainder, part in zip(self.remainders, mode, strict=True)
            ]
        return [correction.cut(remainder) for correction, remainder in zip(corrections, self.remainders, strict=True)]

    def _find_modes(self, system: Coupled | _Single) -> None:
        """Later passes correct whatever a mode adds, so in a nonlinear system half the order is enough for it."""
        order = self.ring.order
        if not self.is_linear and len(self.series) == 1:
            self.ring.order = min(order, order // 2 + 2)
        try:
            self._all_modes, self._unresolved = list(system.modes()), system.unresolved
        finally:
            self.ring.order = order

    def _lost_orders(self) -> int:
        """Powers of n that cancellation in the formula took from the last pass, beyond the one that a sum takes."""
        end, remainder = horizon(self.series[0]), self.remainders[0]
        if self.is_linear or end is None or remainder is None or end.scale.growth is not remainder.scale.growth:
            return 0
        return max(0, math.ceil(float(remainder.scale.size - end.scale.size) - 1.01))

    def _climb(self, settles: Callable[[Vector], bool], check: Callable[[bool], None]) -> None:
        """Through orders that double: to convergence at the lowest and the last, and one pass at each between."""
        orders, slack = [self.ring.order], None
        while orders[0] > 2 * len(self.series) and not self.is_linear:
            orders.insert(0, (orders[0] + 1) // 2)

        def converge(order: int, passes: int) -> bool:
            self.ring.order, self._evaluator = order, self.equations[0].inputs
            return any(settles(self.correct()) for _ in range(passes))

        try:
            for extra in range(0, _MOST_SLACK, 2):
                try:
                    converge(orders[0] + extra, 1)
                except BeyondRemainder:
                    continue
                slack = min(_MOST_SLACK, self._lost_orders())
                break
            if slack is None:
                raise BeyondRemainder("too much cancels in the formula")
            for order in orders:
                is_end = order in (orders[0], orders[-1])
                if not converge(order + max(slack, extra), _MOST_PASSES if is_end else 1) and is_end:
                    raise Abstain("Newton's method on series does not settle")
                check(order == orders[-1])
        finally:
            self.ring.order = orders[-1]

    def _named(self, values: Sequence[Any]) -> dict[str, FreeConstant]:
        x = self.unknowns[0]
        names = constant_names(self.unknowns)
        return {
            name: FreeConstant(x, mode[0].lead[0], value)
            for name, mode, value in zip(names, self.modes, values, strict=False)
        }

    def _add(self, mode: Vector, multiple: Any) -> None:
        self.series = [series + part.known().scaled(multiple) for series, part in zip(self.series, mode, strict=True)]

    def solve(self, constants: Mapping[str, Any]) -> tuple[Vector, dict[str, FreeConstant]]:
        """The solution with the given free constants, over any domain. It ends where another would be needed."""
        values = [
            constants[name] for name in itertools.takewhile(constants.__contains__, constant_names(self.unknowns))
        ]

        def settles(corrections: Vector) -> bool:
            missing = [value - self.series[0][mode[0].lead[0]] for mode, value in zip(self.modes, values, strict=False)]
            for mode, multiple in zip(self.modes, missing, strict=False):
                self._add(mode, multiple)
            # Once the constants are in place, only the modes' heads are needed.
            self._modes_are_final = self._modes_are_final or len(self.modes) == len(self.series)
            return not any(corrections) and all(map(self.ring.domain.is_zero, missing))

        self._climb(settles, lambda _: None)
        unset = self.modes[len(values) :]
        ends = [larger(remainder, *(mode[i].size for mode in unset)) for i, remainder in enumerate(self.remainders)]
        return [series.cut(end) for series, end in zip(self.series, ends, strict=True)], self._named(values)

    def follow(self, trails: Sequence[Trail], negligible: arb, shaken: Mapping[sp.Expr, Series]) -> Solution:
        """The solution that the orbit follows, over big floats. `shaken` has the inputs, moved by their errors."""
        errors: list[arb] = []

        def settles(corrections: Vector) -> bool:
            if not self.modes or (corrections[0] and corrections[0].lead[0] > self.modes[0][0].lead[0]):
                return not any(corrections)
            moved, errors[:] = self._match(trails[0])
            return not moved and self._is_slight(corrections, errors)

        def check(is_last: bool) -> None:
            if not self._fits(trails, _ROUGH_FIT):
                raise OffOrbit("the orbit does not follow the expansion")
            if is_last and not self._fits(trails, _CLOSE_FIT):
                raise (OffOrbit if self.ring.order > _PATIENT_ORDER else BeyondRemainder)(
                    "the orbit follows the expansion only roughly"
                )

        self._climb(settles, check)
        return self._with_errors(errors, trails[0], negligible, shaken)

    def _match(self, trail: Trail) -> tuple[bool, list[arb]]:
        """Add the multiples of the modes that the orbit asks for. Returns whether any mattered, and the errors."""

        def wanted(depth: int) -> list[arb]:
            depths = [depth - k * trail.stride for k in range(len(self.modes))]
            sizes = [mode[0].at(arb(depth)).mid() for mode in self.modes]
            matrix = arb_mat(
                [[mode[0].at(arb(n)) / size for mode, size in zip(self.modes, sizes, strict=True)] for n in depths]
            )
            gaps = arb_mat([[trail.value(n) - self.series[0].at(arb(n))] for n in depths])
            return [entry / size for entry, size in zip(matrix.solve(gaps, nonstop=True).entries(), sizes, strict=True)]

        usable = [n for n in trail.depths if n - trail.depths[-1] >= (len(self.modes) - 1) * trail.stride]
        readings = [(n, wanted(n)) for n in usable]
        moved, errors = False, []
        for k, mode in enumerate(self.modes):
            options = [
                ((abs(deep[k] - shallow[k]) * n / (n - before)).abs_upper(), deep[k])
                for (n, deep), (before, shallow) in itertools.pairwise(readings)
                if deep[k].is_finite() and shallow[k].is_finite()
            ]
            if not options:
                raise Abstain("the orbit is too short to fix the free constant")
            error, multiple = min(options, key=lambda option: option[0])
            if matters := bool(abs(multiple) > error):
                self._add(mode, multiple.mid())
            moved = moved or matters
            errors.append((_SAFETY * error + (0 if matters else abs(multiple))).abs_upper())
        return moved, errors

    def _is_slight(self, corrections: Vector, errors: Sequence[arb]) -> bool:
        """Whether the next correction, about the square of this one, would be lost in the constants' errors."""
        relative = (
            error / (abs(self.series[0][mode[0].lead[0]]) + 1) for mode, error in zip(self.modes, errors, strict=True)
        )
        tolerance = min(value.mid() for value in relative).sqrt() * 1e-6
        return all(
            abs(c) < tolerance * abs(series[m])
            for correction, series in zip(corrections, self.series, strict=True)
            for m, c in correction
        )

    def _fits(self, trails: Sequence[Trail], tolerance: float) -> bool:
        for trail, series in zip(trails, self.series, strict=True):
            late, early = trail.depths[:2]
            movement = abs(trail.value(late) - trail.value(early)).abs_upper()
            for n in (late, early):
                # An oscillation that the series leaves out must have died down, unless the system is linear.
                swing = 1e6 * monomial_at(self._unresolved, arb(n)) if self._unresolved else arb(0)
                allowed = tolerance * movement + (swing if self.is_linear or swing < 1e-9 else 0)
                if not (trail.value(n) - series.at(arb(n))).abs_lower() <= allowed.abs_upper():
                    return False
        return True

    def _with_errors(
        self, errors: Sequence[arb], trail: Trail, negligible: arb, shaken: Mapping[sp.Expr, Series]
    ) -> Solution:
        """Errors come from the free constants, and from the inputs' own: one pass with shaken inputs measures those."""
        central = [series.cut(remainder) for series, remainder in zip(self.series, self.remainders, strict=True)]
        shifts = [
            [part.known().scaled(error) for part in mode] for mode, error in zip(self.modes, errors, strict=False)
        ]
        if shaken := {
            x: series for x, series in shaken.items() if any(equation.rule.has(x) for equation in self.equations)
        }:
            inputs = self.equations[0].inputs.given(shaken)
            twin = Newton(
                Guess([replace(equation, inputs=inputs) for equation in self.equations], self.centre, self.series)
            )
            twin.correct(must_shrink=False)
            if twin.modes:
                twin._match(trail)
            shifts.append([(moved - still).scaled(2) for moved, still in zip(twin.series, self.series, strict=True)])
        heads = [mode[0].lead[0] for mode in self.modes]
        values = [
            self.series[0][head] + arb(0, sum((abs(shift[0][head]) for shift in shifts), arb(0)).abs_upper())
            for head in heads
        ]
        # However small its constant, a mode that grows exponentially takes over. Only an exact solution is rid of it.
        if values and values[0].contains(0) and heads[0].scale.growth and heads[0] > self.ring.one:
            known = central[0]
            is_exact = known.remainder is None and known.at(arb(trail.early)).overlaps(trail.value(trail.early))
            if not is_exact:
                raise OffOrbit("the orbit is near an unstable solution, and has not left it yet")
        series = [
            self._widened(i, known, [shift[i] for shift in shifts], values, negligible)
            for i, known in enumerate(central)
        ]
        moved = [Series.sum(self.ring, [known, *(shift[i] for shift in shifts)]) for i, known in enumerate(central)]
        return Solution(central, moved, series, self._named(values))

    def _widened(self, i: int, central: Series, shifts: Vector, constants: Sequence[arb], negligible: arb) -> Series:
        """The i-th series with the shifts in its radii, down to the first coefficient that they leave unknown."""
        blocks, remainder = {scale: dict(block) for scale, block in central.blocks.items()}, central.remainder
        for monomial, change in itertools.chain(*shifts):
            if monomial.log in blocks.get(monomial.scale, ()):
                blocks[monomial.scale][monomial.log] += arb(0, change.abs_upper())
        for mode, constant in zip(self.modes, constants, strict=True):
            if constant.contains(0):
                remainder = larger(remainder, None if constant.rad() < negligible else mode[i].size)
            elif floor := mode[i].remainder:  # below this, only the size of the constant's effect is known
                for monomial, coefficient in central:
                    if monomial <= floor:
                        blocks[monomial.scale][monomial.log] += coefficient * arb(
                            0, (constant.rad() / constant.abs_lower().min(1)).abs_upper()
                        )
        lost = (m for m, _ in central if (c := blocks[m.scale][m.log]).contains(0) and not c.rad() < negligible)
        return Series(self.ring, blocks, larger(remainder, next(lost, None)))


def constant_names(unknowns: Sequence[sp.Symbol]) -> list[str]:
    return [f"C_{unknowns[0]}{k + 1 if len(unknowns) > 1 else ''}" for k in range(len(unknowns))]
