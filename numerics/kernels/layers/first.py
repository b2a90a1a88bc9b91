"""The gaps between the inputs themselves."""

import numpy as np

from numerics.gaussian.array_quadrature import unit
from numerics.kernels.layers.tiles import Tile

# Inner products lose the digits of a gap that is this much smaller than the spread of the inputs.
_CLOSE = 1e-3
_BATCH = 2**20


class Directions:
    def __init__(self, pixels: np.ndarray) -> None:
        self.units = unit(pixels)
        self.centred = self.units - self.units.mean(axis=(0, 1))
        self.halves = np.square(self.centred).sum(axis=-1) / 2

    def gap(self, tile: Tile) -> np.ndarray:
        """Half the squared distance of the unit vectors. Near 0 and near 2 it comes from their difference or sum."""
        if self.units.shape[-1] <= 3:
            gap = tile.distance(np.moveaxis(self.units, -1, 0)) / 2
            return np.minimum(gap, 2)
        spread = tile.left(self.halves) + tile.right(self.halves)
        gap = np.matmul(*tile.factors(self.centred))
        np.subtract(spread, gap, out=gap)
        spread *= _CLOSE
        where = np.unravel_index(np.flatnonzero((gap < spread) | (gap > 2 - _CLOSE)), gap.shape)
        step = max(1, _BATCH // self.units.shape[-1])
        for start in range(0, len(where[0]), step):
            index = tuple(axis[start : start + step] for axis in where)
            left, right = (
                self.units[index[0], tile.rows.start + index[-2]],
                self.units[index[-3], tile.columns.start + index[-1]],
            )
            opposed = gap[index] > 1.5
            distance = np.square(left - np.where(opposed, -1, 1)[:, None] * right).sum(axis=-1) / 2
            gap[index] = np.where(opposed, 2 - distance, distance)
        return gap
