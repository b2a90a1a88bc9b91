"""One layer on one tile: Xiao et al. eq. 20-21, 94-95 and 148-152, in plain entries and in gaps."""

import numpy as np

from numerics.kernels.layers.diagonal import Block, Layer
from numerics.kernels.layers.laws import Law
from numerics.kernels.layers.tiles import Tile, shifted


def convolve(layer: Layer, gaps: list[bool], tile: Tile) -> None:
    """A square filter is one pass along each axis."""
    for sources, *mixtures in layer.filters:
        averaged = []
        for entries, mixture, is_gap in zip((tile.nngp, tile.ntk), mixtures, gaps, strict=True):
            parts = [shifted(entries, source) for source in sources]
            if is_gap:
                averaged.append(mixture.gap(tile, *parts))
                continue
            for part in parts[1:]:
                parts[0] += part
            parts[0] *= 1 / len(parts)
            averaged.append(parts[0])
        tile.nngp, tile.ntk = averaged


def with_entries(block: Block, layer: Layer, tile: Tile) -> None:
    assert block.moments.closed
    value, slope = block.moments.closed(tile.left(layer.q), tile.right(layer.q), tile.nngp)
    value *= block.weight
    value += layer.bias
    slope *= block.weight
    if block.skip:
        slope += 1
    tile.ntk *= slope
    tile.ntk += value
    tile.nngp = np.add(tile.nngp, value, out=value) if block.skip else value
    if layer.rescale is not None:
        factor = tile.outer(np.sqrt(layer.rescale))
        tile.nngp *= factor
        tile.ntk *= factor


def with_gaps(block: Block, layer: Layer, law: Law, ntk_as_gap: bool, tile: Tile) -> None:
    """The NNGP is held as gaps, and the NTK either way."""
    y, ntk = np.clip(tile.nngp, 0, 2, out=tile.nngp), tile.ntk
    value, slope = law(tile, y)
    branch = layer.branch.gap(tile, value)
    tile.nngp = layer.nngp.gap(tile, branch, y)
    if ntk_as_gap:
        tile.ntk = layer.ntk.gap(tile, branch, ntk + slope * (1 - ntk), ntk)
        return
    factor, gain = np.subtract(1, slope, out=slope), block.moments.gain
    factor *= block.weight * gain if gain else tile.outer(np.sqrt(block.weight * layer.slope))
    if block.skip:
        factor += 1
    ntk *= factor
    np.subtract(1, branch, out=factor)
    factor *= tile.outer(np.sqrt(layer.branch.total))
    ntk += factor
    if layer.rescale is not None:
        ntk *= tile.outer(np.sqrt(layer.rescale))
