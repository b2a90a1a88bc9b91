"""What a computation on kernels returns: values, with estimates of their errors."""

import math
from dataclasses import dataclass

import numpy as np
from flint import arb

from numerics.kernels.wide import Wide

MOST_DIGITS = 15


class Singular(ArithmeticError):
    """The training kernel is singular at this precision. `rows` are the inputs that are most to blame."""

    def __init__(self, rows: np.ndarray) -> None:
        super().__init__(rows)
        self.rows = rows


def digits_of(relative_error: float) -> int:
    return 0 if not relative_error < 1 else min(MOST_DIGITS, math.floor(-math.log10(max(relative_error, 1e-20))))


@dataclass(frozen=True)
class Extremes:
    """The largest and smallest eigenvalues, as balls."""

    largest: arb
    smallest: arb

    @property
    def digits(self) -> int:
        return digits_of(sum(float(value.rad() / abs(value.mid())) for value in (self.largest, self.smallest)))


@dataclass(frozen=True)
class Predicted:
    """Shaped (test input, label column). `best` is each row's largest column, even where rounding hides the difference.

    `margin` is how far it leads the next, in units of the error, and `fresh` marks inputs that training has not seen.
    """

    values: Wide
    errors: Wide
    best: np.ndarray
    margin: np.ndarray
    fresh: np.ndarray

    @property
    def digits(self) -> int:
        """Of the largest prediction for a new input, in the worst column."""
        rows = self.fresh if self.fresh.any() else ~self.fresh
        sizes, errors = (part[rows].log10().max(axis=0) for part in (self.values, self.errors))
        inexact = np.isfinite(errors)
        return digits_of(10 ** np.clip(errors[inexact] - sizes[inexact], -20, 0).max(initial=-20))
