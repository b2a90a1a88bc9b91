"""Newton's method on series. Each pass doubles the number of right orders, and resets the free constant."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from flint import arb

from derivations.errors import Abstain
from derivations.expansion.equation import Trail
from derivations.expansion.linear import Linear, difference, first_surplus
from derivations.expansion.seeds import Guess
from derivations.series.calculus import horizon
from derivations.series.scales import Monomial
from derivations.series.series import BeyondRemainder, Series, larger

_MOST_PASSES = 12
# The gap between the constants that two depths give is the error of the shallower one. That of the deeper one is
# smaller unless the truncation decays very slowly, for which this factor allows.
_SAFETY = 30
# How closely the orbit must follow a solution, relative to how far it moves: at the lowest order, and in the end.
_ROUGH_FIT, _CLOSE_FIT = 0.1, 1e-6


class OffOrbit(Abstain):
    """The recursion has this formal solution, but the orbit is not on it, or not yet."""


@dataclass(frozen=True)
class FreeConstant:
    """The coefficient of `monomial`, which depends on the start."""

    monomial: Monomial
    value: Any


@dataclass(frozen=True)
class Solution:
    """`central` solves the equation to the working precision, and `shaken` is that moved by its error.

    `series` has that error in the radii of its coefficients.
    """

    central: Series
    shaken: Series
    series: Series
    constant: FreeConstant | None


class Newton:
    def __init__(self, guess: Guess) -> None:
        self.equation, self.centre, self.series = guess.equation, guess.centre, guess.series
        self.ring = guess.equation.ring
        self.remainder: Monomial | None = None
        self.mode: Series | None = None
        self._evaluator = guess.equation.inputs

    def correct(self, *, must_shrink: bool = True) -> Series:
        """One pass. Returns what it added, and leaves the homogeneous solution in `mode` if that is not negligible."""
        equation, series = self.equation, self.series
        end = horizon(series)
        self._evaluator = self._evaluator.given({equation.unknown: series.cut(end)})
        linear = Linear(self._evaluator(equation.slope), equation.step)
        correction = linear.solve(self._evaluator(equation.drift) - difference(series, equation.step))
        deviation = series - self.centre
        if must_shrink and correction and deviation and not equation.is_linear and correction.lead[0] >= deviation.lead[0]:
            raise Abstain("the guess does not balance the recursion")
        total = series + correction
        surplus = first_surplus(total.blocks)
        self.remainder = larger(total.remainder, end, surplus and Monomial(surplus, max(total.blocks[surplus])))
        self.series = total.cut(self.remainder).known()
        if self.mode is None or not equation.is_linear:
            mode = linear.homogeneous()
            self.mode = mode if mode and (self.remainder is None or mode.lead[0] > self.remainder) else None
        return correction.cut(self.remainder)

    def _correct_or_wait(self, can_wait: bool) -> Series:
        """Cancellation in the formula can leave nothing at a low order. The next one then does the work."""
        try:
            return self.correct()
        except BeyondRemainder:
            if not can_wait:
                raise
            return Series(self.ring, {})

    def _set_order(self, order: int) -> None:
        self.ring.order, self._evaluator, self.mode = order, self.equation.inputs, None

    def _orders(self) -> list[int]:
        orders = [self.ring.order]
        while orders[0] > 2 and not self.equation.is_linear:
            orders.insert(0, (orders[0] + 1) // 2)
        return orders

    def follow(self, trail: Trail, negligible: arb, shaken: Mapping[sp.Expr, Series]) -> Solution:
        """The solution that the orbit follows, over big floats. `shaken` has the inputs, moved by their errors."""
        orders, error = self._orders(), arb(0)
        try:
            for order in orders:
                self._set_order(order)
                for _ in range(_MOST_PASSES):
                    correction = self._correct_or_wait(order < orders[-1])
                    settled = not correction
                    if self.mode and (settled or correction.lead[0] <= self.mode.lead[0]):
                        moved, error = self._match(self.mode, trail)
                        settled = not moved and self._is_slight(correction, error)
                    if settled or order not in (orders[0], orders[-1]):
                        break
                else:
                    raise Abstain("Newton's method on series does not settle")
                self._check(trail, _CLOSE_FIT if order == orders[-1] else _ROUGH_FIT)
        finally:
            self.ring.order = orders[-1]
        return self._with_errors(error, trail, negligible, shaken)

    def _with_errors(self, error: arb, trail: Trail, negligible: arb, shaken: Mapping[sp.Expr, Series]) -> Solution:
        """Errors come from the free constant, and from the inputs' own: one pass with shaken inputs measures those."""
        central, mode = self.series.cut(self.remainder), self.mode
        if mode and self.remainder and mode.lead[0] <= self.remainder:
            mode = None
        shifts = [mode.known().scaled(error)] if mode else []
        if shaken := {x: series for x, series in shaken.items() if self.equation.rule.has(x)}:
            twin = Newton(Guess(replace(self.equation, inputs=self.equation.inputs.given(shaken)), self.centre, self.series))
            twin.correct(must_shrink=False)
            if mode and twin.mode:
                twin._match(twin.mode, trail)
            shifts.append((twin.series - self.series).scaled(2))
        blocks = {scale: dict(block) for scale, block in central.blocks.items()}
        for monomial, change in itertools.chain(*shifts):
            if monomial.log in blocks.get(monomial.scale, ()):
                blocks[monomial.scale][monomial.log] += arb(0, change.abs_upper())
        constant, remainder = None, central.remainder
        if mode:
            head = mode.lead[0]
            constant = FreeConstant(head, central[head] + arb(0, sum((abs(s[head]) for s in shifts), arb(0)).abs_upper()))
            if constant.value.contains(0) and not constant.value.rad() < negligible:
                remainder = head
            # Below the mode's own remainder, only the size of the constant's effect is known.
            for monomial, coefficient in central:
                if mode.remainder and monomial <= mode.remainder and not constant.value.contains(0):
                    blocks[monomial.scale][monomial.log] += coefficient * arb(0, (error / constant.value.abs_lower().min(1)).abs_upper())
        lost = (m for m, _ in central if (c := blocks[m.scale][m.log]).contains(0) and not c.rad() < negligible)
        remainder = larger(remainder, next(lost, None))
        return Solution(central, Series.sum(self.ring, [central, *shifts]), Series(self.ring, blocks, remainder), constant)

    def solve(self, constant: Any | None) -> tuple[Series, FreeConstant | None]:
        """The solution with the given free constant, over any domain."""
        orders, placed = self._orders(), None
        try:
            for order in orders:
                self._set_order(order)
                for _ in range(_MOST_PASSES):
                    moved = bool(self._correct_or_wait(order < orders[-1]))
                    if self.mode and constant is not None:
                        placed = FreeConstant(self.mode.lead[0], constant)
                        missing = self.mode.known().scaled(constant - self.series[placed.monomial])
                        self.series, moved = self.series + missing, moved or bool(missing.cut(self.remainder))
                    if not moved or order != orders[-1]:
                        break
                else:
                    raise Abstain("Newton's method on series does not settle")
        finally:
            self.ring.order = orders[-1]
        return self.series.cut(larger(self.remainder, self.mode.size if self.mode and not placed else None)), placed

    def _match(self, mode: Series, trail: Trail) -> tuple[bool, arb]:
        """Add the multiple of the mode that the orbit asks for. Returns whether that mattered, and the error left."""
        wanted = [(trail.value(n) - self.series.at(arb(n))) / mode.at(arb(n)) for n in trail.depths]
        options = [
            ((abs(deep - shallow) * n / (n - before)).abs_upper(), deep)
            for deep, shallow, n, before in zip(wanted, wanted[1:], trail.depths, trail.depths[1:], strict=False)
            if deep.is_finite() and shallow.is_finite()
        ]
        if not options:
            raise Abstain("the orbit is too short to fix the free constant")
        error, multiple = min(options, key=lambda option: option[0])
        moved = bool(abs(multiple) > error)
        if moved:
            self.series = self.series + mode.known().scaled(multiple.mid())
        return moved, (_SAFETY * error + (0 if moved else abs(multiple))).abs_upper()

    def _is_slight(self, correction: Series, error: arb) -> bool:
        """Whether the next correction, about the square of this one, would be lost in the constant's error."""
        assert self.mode is not None
        tolerance = (error / (abs(self.series[self.mode.lead[0]]) + 1)).sqrt() * 1e-6
        return all(abs(c) < tolerance * abs(self.series[monomial]) for monomial, c in correction)

    def _check(self, trail: Trail, tolerance: float) -> None:
        late, early = trail.depths[:2]
        movement = abs(trail.value(late) - trail.value(early)).abs_upper()
        for n in (late, early):
            gap = trail.value(n) - self.series.at(arb(n))
            if not gap.abs_lower() <= tolerance * movement:
                raise OffOrbit("the orbit does not follow the expansion")
