"""An activation and its derivative on float64 arrays."""

import numpy as np

from numerics.arrays import NUMPY
from numerics.gaussian.nonlinearity import Nonlinearity


class ArraySampler:
    def __init__(self, nonlinearity: Nonlinearity) -> None:
        self.kinks = np.array(nonlinearity.kinks.bind(NUMPY)(), dtype=float)
        self.pieces = [piece.bind(NUMPY) for piece in nonlinearity.pieces]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """phi(x) and phi'(x), stacked. The slope at a kink is the mean of its two sides."""
        result = np.empty((2, *np.shape(x)))
        with np.errstate(all="ignore"):
            result[0], result[1] = self.pieces[0](x)
            for kink, piece in zip(self.kinks, self.pieces[1:], strict=True):
                value, slope = piece(x)
                np.copyto(result[1], (result[1] + slope) / 2, where=x == kink)
                np.copyto(result[0], value, where=x > kink)
                np.copyto(result[1], slope, where=x > kink)
        return result
