"""The gaps between the inputs themselves."""

import numpy as np

from numerics.gaussian.array_quadrature import EPSILON
from numerics.kernels.inputs import Inputs
from numerics.kernels.layers.plans import Plan
from numerics.kernels.layers.terms import distance
from numerics.kernels.layers.tiles import Tile

# Inner products lose the digits of a gap that is this much smaller than the spread of the inputs.
_CLOSE = 1e-3
_BATCH = 2**20
_FEW_CHANNELS = 3
# A gap this near to 2 cannot be told from it.
BLURRED = 8 * EPSILON


class Directions:
    """`unseen` collects distances from 2 that are lost in the rounding of a gap."""

    def __init__(self, inputs: Inputs) -> None:
        self.pixels = pixels = inputs.pixels
        self.lengths = np.sqrt(np.where(inputs.squares > 0, inputs.squares, 1))
        scales = 1 / self.lengths
        centre = scales.ravel() @ pixels.reshape(scales.size, -1) / scales.size
        self.directly, self.unseen = None, [0.0]
        if pixels.shape[-1] <= _FEW_CHANNELS:
            coordinates = np.moveaxis(pixels, -1, 0) / self.lengths
            self.directly = Plan(lambda: [(distance(coordinates) / 2).through(np.ndarray.clip, 0.0, 2.0)], reads=0)
        elif centre @ centre > 0.5:
            # The inputs point much the same way, and their inner products are more accurate about their centre.
            self.vectors, self.scales = pixels / self.lengths[..., None], np.ones_like(scales)
            self.vectors -= centre
            self.halves = np.vecdot(self.vectors, self.vectors) / 2
        else:
            self.vectors, self.scales, self.halves = pixels, scales, (inputs.squares > 0) / 2

    def gap(self, tile: Tile) -> np.ndarray:
        """Half the squared distance of the unit vectors. Near 0 and near 2 it comes from their difference or sum."""
        if self.directly:
            (gap,) = self.directly.on(tile)
            if self.pixels.shape[-1] > 1 and gap.max() > 2 - BLURRED:
                self._mend(tile, gap, gap > 2 - BLURRED)
            return gap
        spread = tile.left(self.halves) + tile.right(self.halves)
        gap = np.matmul(*tile.factors(self.vectors))
        gap *= tile.outer(self.scales)
        np.subtract(spread, gap, out=gap)
        gap[tile.diagonal] = 1
        if not (gap.min() >= 2 * _CLOSE * self.halves.max() and gap.max() <= 2 - _CLOSE):
            self._mend(tile, gap, (gap < _CLOSE * spread) | (gap > 2 - _CLOSE))
        gap[tile.diagonal] = 0
        return gap

    def _mend(self, tile: Tile, gap: np.ndarray, doubtful: np.ndarray) -> None:
        where, step = np.nonzero(doubtful), max(1, _BATCH // self.pixels.shape[-1])
        for start in range(0, len(where[0]), step):
            index = tuple(axis[start : start + step] for axis in where)
            sides = (index[0], tile.rows.start + index[-2]), (index[-3], tile.columns.start + index[-1])
            left, right = (self.pixels[side] / self.lengths[side][:, None] for side in sides)
            opposed = gap[index] > 1.5
            apart = np.square(left - np.where(opposed, -1, 1)[:, None] * right).sum(axis=-1) / 2
            gap[index] = np.where(opposed, 2 - apart, apart)
            self.unseen.append(apart.max(initial=0, where=opposed & (apart <= BLURRED)))
