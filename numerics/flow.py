"""Integrate an ODE to the working precision: Gragg's midpoint rule, extrapolated in the step (Bulirsch and Stoer).

It needs only values of the right-hand side, so it runs on every function table.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from numerics.errors import OutOfReach
from numerics.estimate import log10_size
from numerics.program import Table

# Evaluations of the right-hand side for one orbit, some 5 s. Stiff and singular equations run into this.
MOST_EVALUATIONS = 250_000
_SMALLEST_STEP = Fraction(1, 2**200)


class Integrator:
    def __init__(self, rule: Callable[..., tuple[Any, ...]], table: Table, digits: int) -> None:
        self.rule, self.table = rule, table
        self.rows = max(8, digits // 3)
        # Extrapolation over k rows magnifies rounding by about 2^k.
        self.tolerance = -(digits - 0.3 * self.rows - 3)
        self.step = Fraction(1, 16)
        self.evaluations = 0

    def __call__(self, time: Fraction, end: Fraction, *state: Any) -> tuple[Any, ...]:
        while time < end:
            step = Fraction(min(self.step, end - time))
            result, rows = self._try(time, step, state)
            if result is None:
                self.step = step / 2
                if self.step < _SMALLEST_STEP or not all(self.table["ball"](v).is_finite() for v in self.rule(self._number(time), *state)):
                    raise ValueError("the solution ends here")
                continue
            time, state = time + step, result
            if step == self.step and rows < 0.9 * self.rows:
                self.step = step * 2 if rows < 0.7 * self.rows else (step * 5 / 4).limit_denominator(2**210)
        return state

    def _number(self, value: Fraction) -> Any:
        return self.table["rational"](value.numerator, value.denominator)

    def _try(self, time: Fraction, step: Fraction, state: tuple[Any, ...]) -> tuple[tuple[Any, ...] | None, int]:
        """The state after one step and the rows that it took, or None if the step is too long."""
        ball, settle, rational = self.table["ball"], self.table["settle"], self.table["rational"]
        previous: list[list[Any]] = []
        for k in range(1, self.rows + 1):
            row = [self._midpoint(self._number(time), self._number(step / (2 * k)), 2 * k, state)]
            for j, above in enumerate(previous, 1):
                weight = rational((k - j) ** 2, k * k - (k - j) ** 2)
                row.append([a + (a - b) * weight for a, b in zip(row[-1], above, strict=True)])
            if not all(ball(v).is_finite() for v in row[-1]):
                break
            if k > 2:
                sizes = [log10_size(ball(abs(new) + abs(old))) for new, old in zip(row[-1], state, strict=True)]
                gaps = [log10_size(ball(a - b)) for a, b in zip(row[-1], previous[-1], strict=True)]
                if all(gap <= size + self.tolerance for gap, size in zip(gaps, sizes, strict=True)):
                    return tuple(map(settle, row[-1])), k
            previous = row
        return None, self.rows

    def _midpoint(self, time: Any, h: Any, steps: int, state: tuple[Any, ...]) -> list[Any]:
        self.evaluations += steps
        if self.evaluations > MOST_EVALUATIONS:
            raise OutOfReach("the equation is too stiff or too singular to follow further at this precision")
        rule, settle, double = self.rule, self.table["settle"], 2 * h
        before: Any = state
        now = [settle(y + h * slope) for y, slope in zip(state, rule(time, *state), strict=True)]
        for _ in range(steps - 1):
            time = time + h
            before, now = now, [settle(y + double * slope) for y, slope in zip(before, rule(time, *now), strict=True)]
        return now
