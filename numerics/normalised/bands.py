"""One band of a kernel: the entries (x, alpha; x', alpha + shift), for every pixel alpha.

With all variances at q*, T acts entry by entry, and a convolution averages along bands (Xiao et al. eq. 148-152). So
each band evolves by itself. A fully connected network has bands of one entry.
"""

import bisect
from collections.abc import Callable, Sequence

from flint import arb, ctx

# (sigma_w2*T + sigma_b2, sigma_w2*Tdot) at a covariance.
Layer = Callable[[arb], tuple[arb, ...]]
# The NNGP and the NTK along a band. A band whose entries are all equal has just one.
State = tuple[Sequence[arb], Sequence[arb]]

FILTER_WIDTH = 3


def convolved(band: Sequence[arb]) -> list[arb]:
    """The mean over a circular filter."""
    size, reach = len(band), FILTER_WIDTH // 2
    return [sum((band[(i + k) % size] for k in range(-reach, reach + 1)), arb(0)) / FILTER_WIDTH for i in range(size)]


def _is_level(band: Sequence[arb]) -> bool:
    rounding = abs(band[0]) * arb(2) ** (3 - ctx.prec)
    return all(abs(entry - band[0]) < rounding for entry in band)


class Band:
    """A run at one precision, from an NTK of zero. It holds midpoints, so its error comes from a second run."""

    def __init__(self, layer: Layer, start: Sequence[arb]) -> None:
        self.layer, self.bits = layer, ctx.prec
        self.depths = [0]
        self.states: list[State] = [([entry.mid() for entry in start], [arb(0)] * len(start))]

    def at(self, depth: int) -> State:
        position = bisect.bisect_right(self.depths, depth) - 1
        with ctx.workprec(self.bits):
            while (here := self.depths[position]) != depth:
                # Stops on the way make later requests cheap, and their number grows only like log(depth).
                stop = min(depth, here + 1 + here // 128)
                state = self._advanced(*self.states[position], stop - here)
                position += 1
                self.depths.insert(position, stop)
                self.states.insert(position, state)
        return self.states[position]

    def _advanced(self, nngp: Sequence[arb], ntk: Sequence[arb], steps: int) -> State:
        while steps and len(nngp) > 1:
            (nngp, ntk), steps = self._next(nngp, ntk), steps - 1
        if len(nngp) > 1:
            return nngp, ntk
        layer, k, theta = self.layer, nngp[0], ntk[0]
        last = None
        for _ in range(steps):
            if last is None or k != last:  # the NNGP may have reached its fixed point, to the last bit
                last, (value, slope) = k, layer(k)
            k, theta = value.mid(), (value + slope * theta).mid()
        return [k], [theta]

    def _next(self, nngp: Sequence[arb], ntk: Sequence[arb]) -> State:
        images = [self.layer(entry) for entry in nngp]
        values = [value for value, _ in images]
        tangents = [value + slope * entry for (value, slope), entry in zip(images, ntk, strict=True)]
        nngp, ntk = ([entry.mid() for entry in convolved(band)] for band in (values, tangents))
        # Averaging levels a band geometrically. Once that is complete to the last bit, one entry stands for all.
        return (nngp[:1], ntk[:1]) if _is_level(nngp) and _is_level(ntk) else (nngp, ntk)
