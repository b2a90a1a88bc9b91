"""Cut the lower triangle of a kernel into tiles that fit the cache, and work on them in threads."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from numerics.kernels import threads
from numerics.network import Network

# Long enough that threads seldom wait for the interpreter's lock, and short enough for the cache.
_ENTRIES = 2**16
_MOST_ENTRIES = 2**21
_MOST_ROWS = 72

Result = TypeVar("Result")


@dataclass
class Tile:
    """Entries shaped (position, row, column), or (position, position, row, column) where the readout pools."""

    rows: slice
    columns: slice
    pools: bool
    nngp: np.ndarray = field(init=False)
    ntk: np.ndarray = field(init=False)

    def left(self, values: np.ndarray) -> np.ndarray:
        """Values shaped (..., position, input), lined up with the rows."""
        return values[..., None, self.rows, None] if self.pools else values[..., self.rows, None]

    def right(self, values: np.ndarray) -> np.ndarray:
        return values[..., None, :, None, self.columns] if self.pools else values[..., None, self.columns]

    def outer(self, values: np.ndarray) -> np.ndarray:
        return self.left(values) * self.right(values)

    def factors(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For vectors shaped (position, input, k), two arrays whose matrix product holds their inner products."""
        left, right = vectors[:, self.rows], vectors[:, self.columns].swapaxes(1, 2)
        return (left[:, None], right[None]) if self.pools else (left, right)

    def distance(self, features: Sequence[np.ndarray] | np.ndarray) -> np.ndarray | float:
        """The squared distance between the rows' and columns' features, from differences, so it is exact at zero."""
        total: np.ndarray | float = 0.0
        for i, feature in enumerate(features):
            term = self.left(feature) - self.right(feature)
            np.square(term, out=term)
            total = np.add(total, term, out=term) if i else term
        return total

    def diagonal(self, positions: int) -> tuple[np.ndarray, ...]:
        """The index of the entries between a position of an input and itself."""
        both = np.arange(max(self.rows.start, self.columns.start), min(self.rows.stop, self.columns.stop))
        place = np.arange(positions)[:, None]
        return (*[place] * (1 + self.pools), both - self.rows.start, both - self.columns.start)

    @property
    def pairs(self) -> int:
        return (self.rows.stop - self.rows.start) * (self.columns.stop - self.columns.start)

    def store(self, matrix: np.ndarray, entries: np.ndarray) -> float:
        """Write the entries and their mirror images into a matrix of all by training inputs. Returns their size."""
        top, first = self.rows.start, self.columns.start
        below, mirrored = max(0, min(top, self.columns.stop) - first), max(0, matrix.shape[1] - top)
        matrix[self.rows, self.columns] = entries
        if mirrored:
            matrix[first : first + below, top : self.rows.stop] = entries[:mirrored, :below].T
            if self.columns.stop > top:
                square = matrix[top : self.columns.stop, top : self.columns.stop]
                square[:] = np.tril(square) + np.tril(square, -1).T
        return float(np.maximum(entries.max(), -entries.min()))


def tiling(count: int, train: int, each_pair: int, pools: bool) -> Iterator[Tile]:
    """Tiles that cover the lower triangle, in the first `train` columns. Those on the diagonal hold a whole square."""
    pairs = max(1, min(max(_ENTRIES // each_pair, 128), _MOST_ENTRIES // each_pair))
    top = 0
    while top < count:
        height = max(1, min(_MOST_ROWS if train > 256 else pairs, math.isqrt(pairs), pairs // max(min(top, train), 1)))
        bottom = min(top + height, train if top < train else count)
        width, right = max(height, 5 * pairs // (4 * height)), min(bottom, train)
        while right > 0:
            yield Tile(slice(top, bottom), slice(max(0, right - width), right), pools)
            right -= width
        top = bottom


def shifts(network: Network, grid: tuple[int, ...]) -> list[np.ndarray]:
    """For each axis, the position that each offset of the filter reads, shaped (offset, position)."""
    positions = np.arange(math.prod(grid)).reshape(grid)
    return [
        np.array([np.roll(positions, -offset, axis).ravel() for offset in network.offsets]) for axis in range(len(grid))
    ]


def shifted(entries: np.ndarray, source: np.ndarray) -> np.ndarray:
    return entries[source[:, None], source] if entries.ndim == 4 else entries[source]


def each(tiles: Sequence[Tile], work: Callable[[Tile], Result]) -> list[Result]:
    def quietly(tile: Tile) -> Result:
        # Entries on the diagonal may overflow. They are replaced, and the others are checked, at the readout.
        with np.errstate(all="ignore"):
            np.setbufsize(128)  # NumPy would copy short rows into its buffer before it broadcast them
            return work(tile)

    return threads.mapped(quietly, tiles[::-1])[::-1]  # the widest first
