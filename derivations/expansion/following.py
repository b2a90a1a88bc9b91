"""Read a formal solution's free constants off the orbit, with their errors, and check that the orbit follows it.

At a late depth, orbit minus series is a combination of the modes, whose multiples are found by solving a linear
system. The same is done at several depths, and the spread of the multiples is their error.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from flint import arb, arb_mat

from derivations.errors import Abstain
from derivations.expansion.coupled import Vector
from derivations.expansion.equation import OrbitSamples
from derivations.expansion.newton import FreeConstant, Newton
from derivations.expansion.rounding import ROUNDINGS
from derivations.expansion.seeds import Guess
from derivations.series.calculus import SlowScale
from derivations.series.series import BeyondRemainder, Series, larger, monomial_at
from derivations.tolerances import CLOSE_FIT, CONSTANT_SAFETY, DIVERGING_GROWTH, ROUGH_FIT, ROUGH_ORDER

_IN_LOGARITHMS = "its law is a series in 1/log(n), and the orbit could not be matched to it"


class OffOrbit(Abstain):
    """The recursion has this formal solution, but the orbit is not on it, or not yet."""


@dataclass(frozen=True)
class Solution:
    """`central` solves the equations to the working precision, and `perturbed` is that moved by its error.

    `series` has that error in the radii of its coefficients.
    """

    central: Vector
    perturbed: Vector
    series: Vector
    constants: dict[str, FreeConstant]
    has_unresolved_waves: bool


def _diverges(sizes: Sequence[arb]) -> bool:
    """Whether a constant grew steeply in each of the last two passes."""
    return len(sizes) > 2 and all(b > DIVERGING_GROWTH * a for a, b in itertools.pairwise(sizes[-3:]))


class OrbitMatcher(Newton):
    """Newton's method on series, in which the free constants are matched to the orbit after each pass."""

    def follow(self, samples: Sequence[OrbitSamples], negligible: arb, perturbed: Mapping[sp.Expr, Series]) -> Solution:
        """The solution that the orbit follows, over big floats. `perturbed` has the inputs, moved by their errors."""
        errors: list[arb] = []
        sizes: list[arb] = []

        def settles(corrections: Vector) -> bool:
            if self.modes and self._ends_in_logarithms(self.modes[0][0]):
                raise SlowScale(_IN_LOGARITHMS)
            if not self.modes or (corrections[0] and corrections[0].lead[0] > self.modes[0][0].lead[0]):
                return not any(corrections)
            moved, errors[:] = self._match(samples[0])
            sizes.append(abs(self.series[0][self.modes[0][0].lead[0]]).mid() + 1)
            if moved and _diverges(sizes):
                raise Abstain("the constant that matches its series to the orbit does not settle")
            return not moved and self._is_slight(corrections, errors)

        def check(is_last: bool) -> None:
            if not self._fits(samples, ROUGH_FIT):
                raise OffOrbit("the orbit does not follow the expansion")
            if is_last and not self._fits(samples, CLOSE_FIT):
                if self._ends_in_logarithms(self.series[0] - self.centre[0]):  # more orders would gain too little
                    raise SlowScale(_IN_LOGARITHMS)
                raise (OffOrbit if self.ring.order > ROUGH_ORDER else BeyondRemainder)(
                    "the orbit follows the expansion only roughly"
                )

        self._iterate_by_orders(settles, check)
        return self._with_errors(errors, samples[0], negligible, perturbed)

    def _ends_in_logarithms(self, part: Series) -> bool:
        """Whether the first variable's remainder is below this part of it only by a power of log(n)."""
        end = self.remainders[0]
        return bool(part and end and end.log < 0 and end.scale is part.lead[0].scale)

    def _match(self, observed: OrbitSamples) -> tuple[bool, list[arb]]:
        """Add the multiples of the modes that the orbit asks for. Returns whether any mattered, and the errors."""

        def wanted(depth: int) -> list[arb]:
            depths = [depth - k * observed.stride for k in range(len(self.modes))]
            sizes = [mode[0].at(arb(depth)).mid() for mode in self.modes]
            matrix = arb_mat(
                [[mode[0].at(arb(n)) / size for mode, size in zip(self.modes, sizes, strict=True)] for n in depths]
            )
            gaps = arb_mat([[observed.value(n) - self.series[0].at(arb(n))] for n in depths])
            return [entry / size for entry, size in zip(matrix.solve(gaps, nonstop=True).entries(), sizes, strict=True)]

        usable = [n for n in observed.depths if n - observed.depths[-1] >= (len(self.modes) - 1) * observed.stride]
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
            errors.append((CONSTANT_SAFETY * error + (0 if matters else abs(multiple))).abs_upper())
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

    def _fits(self, samples: Sequence[OrbitSamples], tolerance: float) -> bool:
        for observed, series in zip(samples, self.series, strict=True):
            late, early = observed.depths[:2]
            movement = abs(observed.value(late) - observed.value(early)).abs_upper()
            for n in (late, early):
                # An oscillation that the series leaves out must have died down, unless the system is linear.
                oscillation = 1e6 * monomial_at(self._unresolved, arb(n)) if self._unresolved else arb(0)
                allowed = tolerance * movement + (oscillation if self.is_linear or oscillation < 1e-9 else 0)
                allowed += self._effect_of_roundings(series, arb(n)).min(movement / 100)
                if not (observed.value(n) - series.at(arb(n))).abs_lower() <= allowed.abs_upper():
                    return False
        return True

    def _effect_of_roundings(self, series: Series, n: arb) -> arb:
        """How far a step with floor or ceiling may keep the orbit from this series. No higher order does better."""
        remainder = self.remainders[self.series.index(series)]
        is_rounded = any(equation.rule.has(*ROUNDINGS) for equation in self.equations)
        return 10 * monomial_at(remainder, n) if is_rounded and remainder else arb(0)

    def _with_errors(
        self, errors: Sequence[arb], observed: OrbitSamples, negligible: arb, perturbed: Mapping[sp.Expr, Series]
    ) -> Solution:
        """The solution with its errors. They come from the free constants, and from those of the inputs.

        One more pass, with the inputs moved by their errors, measures the second kind.
        """
        central = [series.cut(remainder) for series, remainder in zip(self.series, self.remainders, strict=True)]
        shifts = [
            [part.known().scaled(error) for part in mode] for mode, error in zip(self.modes, errors, strict=False)
        ]
        if perturbed := {
            x: series for x, series in perturbed.items() if any(equation.rule.has(x) for equation in self.equations)
        }:
            inputs = self.equations[0].inputs.given(perturbed)
            twin = OrbitMatcher(
                Guess([replace(equation, inputs=inputs) for equation in self.equations], self.centre, self.series)
            )
            twin.correct(must_shrink=False)
            if twin.modes:
                twin._match(observed)
            shifts.append([(moved - still).scaled(2) for moved, still in zip(twin.series, self.series, strict=True)])
        heads = [mode[0].lead[0] for mode in self.modes]
        values = [
            self.series[0][head] + arb(0, sum((abs(shift[0][head]) for shift in shifts), arb(0)).abs_upper())
            for head in heads
        ]
        # However small its constant, a mode that grows exponentially takes over. Only an exact solution is rid of it.
        if values and values[0].contains(0) and heads[0].scale.growth and heads[0] > self.ring.one:
            known = central[0]
            is_exact = known.remainder is None and known.at(arb(observed.early)).overlaps(
                observed.value(observed.early)
            )
            if not is_exact:
                raise OffOrbit("the orbit is near an unstable solution, and has not left it yet")
        series = [
            self._widened(i, known, [shift[i] for shift in shifts], values, negligible)
            for i, known in enumerate(central)
        ]
        moved = [Series.sum(self.ring, [known, *(shift[i] for shift in shifts)]) for i, known in enumerate(central)]
        has_waves = self._unresolved is not None and self._unresolved == self.remainders[0]
        return Solution(central, moved, series, self._named(values), has_waves)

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
