"""Orbits of maps and flows at high precision, with errors measured against a second precision."""

import bisect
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


@dataclass(frozen=True)
class System:
    """`rule` maps (n, *state) to the next state, or to its derivative. `extend` adds what the programs call."""

    rule: Program
    start: Program
    extend: Callable[[Table], Table]
    first: tuple[int, int]
    continuous: bool


class Track:
    """One run at one precision. It keeps a checkpoint at each depth asked for, and none between."""

    def __init__(self, system: System, table: Table, digits: int) -> None:
        self.digits = digits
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
            if self.depths[position] != depth:
                try:
                    state = self.advance(self.depths[position], depth, *self.states[position])
                except (ZeroDivisionError, ValueError):  # a pole, on which mpmath raises and FLINT gives NaN
                    return (arb.nan(),) * len(self.states[0])
                position += 1
                self.depths.insert(position, depth)
                self.states.insert(position, state)
            return tuple(map(self.table["ball"], self.states[position]))


class Orbit:
    """The state at any depth, as balls. A radius is the gap between two runs: an estimate, not an enclosure."""

    def __init__(self, system: System, table: Table, digits: int) -> None:
        self.system, self.table, self.digits = system, table, digits
        self.first = Fraction(*system.first)
        self.rough, self.fine = Track(system, table, digits), Track(system, table, digits + GUARD_DIGITS)

    def at(self, depth: int | Fraction) -> tuple[arb, ...]:
        """NaN marks an orbit that has left its domain."""
        return confirmed(self.fine.at(depth), self.rough.at(depth), self.digits)


def confirmed(fine: tuple[arb, ...], rough: tuple[arb, ...], digits: int) -> tuple[arb, ...]:
    """The finer values, with their distance from the rougher ones, and the rougher rounding, as the error."""
    with precision(digits + GUARD_DIGITS):
        rounding = arb(10) ** -digits
        return tuple(widen(x, abs(x - y) + abs(x) * rounding) for x, y in zip(fine, rough, strict=True))
