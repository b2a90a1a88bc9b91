"""Orbits of maps and flows at high precision, with errors measured against a second precision."""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb

from numerics.errors import OutOfReach
from numerics.estimate import precision, widen
from numerics.flow import Integrator
from numerics.program import Program, Table

# The run that is reported has this many digits more than the run that checks it.
GUARD_DIGITS = 12

State = tuple[Any, ...]


class LeavesDomain(OutOfReach):
    """The recursion is undefined from some depth on."""


@dataclass(frozen=True)
class System:
    """`rule` maps (n, *state) to the next state, or to its derivative. `extend` adds what the programs call."""

    rule: Program
    start: Program
    extend: Callable[[Table], Table]
    first: tuple[int, int]
    continuous: bool


class Track:
    """One run at one precision. It keeps checkpoints, whose number grows like log(depth)."""

    def __init__(self, system: System, table: Table, digits: int) -> None:
        self.digits, self.continuous = digits, system.continuous
        with precision(digits):
            self.table = table = system.extend(table)
            first = Fraction(*system.first)
            self.depths: list[Any] = [first if system.continuous else int(first)]
            self.states: list[State] = [tuple(map(table["settle"], system.start.bind(table)()))]
            self.advance = Integrator(system.rule.bind(table), table, digits) if system.continuous else system.rule.bind_loop(table)

    def at(self, depth: int | Fraction) -> tuple[arb, ...]:
        position = bisect.bisect_right(self.depths, depth) - 1
        if position < 0:
            raise OutOfReach(f"depth {depth} lies before the start, {self.depths[0]}")
        with precision(self.digits):
            while (here := self.depths[position]) != depth:
                # Stops on the way make later requests cheap. An integrator's stops cost too much for that.
                stop = depth if self.continuous else min(depth, here + max(16, abs(here) // 128))
                try:
                    state = self.advance(here, stop, *self.states[position])
                except (ZeroDivisionError, ValueError):  # a pole, on which mpmath raises and FLINT gives NaN
                    return (arb.nan(),) * len(self.states[0])
                if not all(self.table["ball"](value).is_finite() for value in state):
                    return (arb.nan(),) * len(state)
                position += 1
                self.depths.insert(position, stop)
                self.states.insert(position, state)
            return tuple(map(self.table["ball"], self.states[position]))

    def exit(self, beyond: int) -> int:
        """The first whole depth with no value, given one that has none."""
        inside = math.floor(max(depth for depth in self.depths if depth <= beyond))
        return inside + 1 + bisect.bisect(range(inside + 1, beyond), False, key=lambda n: not self.at(n)[0].is_finite())


class Orbit:
    """The state at any depth, as balls. A radius is the gap between two runs: an estimate, not an enclosure."""

    def __init__(self, system: System, table: Table, digits: int) -> None:
        self.system, self.table, self.digits = system, table, digits
        self.first = Fraction(*system.first)
        self.rough, self.fine = Track(system, table, digits), Track(system, table, digits + GUARD_DIGITS)
        self._known: dict[int | Fraction, tuple[arb, ...]] = {}

    def at(self, depth: int | Fraction) -> tuple[arb, ...]:
        """NaN marks a run that rounding has pushed out of the domain. An orbit that truly leaves it raises."""
        if depth not in self._known:
            fine, rough = self.fine.at(depth), self.rough.at(depth)
            if not all(value.is_finite() for value in fine):
                self._refuse_true_exit(math.ceil(depth))
            self._known[depth] = confirmed(fine, rough, self.digits)
        return self._known[depth]

    def _refuse_true_exit(self, depth: int) -> None:
        if not all(value.is_finite() for value in self.fine.at(self.fine.depths[0])):
            raise LeavesDomain("the start is not a real number")
        if not self.rough.at(depth)[0].is_finite() and (end := self.fine.exit(depth)) == self.rough.exit(depth):
            raise LeavesDomain(f"the orbit leaves the domain of its formula by depth {end}, where it has no real value")


def confirmed(fine: tuple[arb, ...], rough: tuple[arb, ...], digits: int) -> tuple[arb, ...]:
    """The finer values, with their distance from the rougher ones, and the rougher rounding, as the error."""
    with precision(digits + GUARD_DIGITS):
        rounding = arb(10) ** -digits
        return tuple(widen(x, abs(x - y) + abs(x) * rounding) for x, y in zip(fine, rough, strict=True))
