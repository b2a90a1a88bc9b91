"""One band of a kernel: the entries (x, alpha; x', alpha + shift), for every pixel alpha.

With all variances at q*, T acts entry by entry, and a convolution averages along bands (Xiao et al. eq. 148-152). So
each band evolves by itself. A fully connected network has bands of one entry.
"""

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
        self.states: list[State] = [([entry.mid() for entry in start], [arb(0)] * len(start))]

    def at(self, depth: int) -> State:
        with ctx.workprec(self.bits):
            while len(self.states) <= depth:
                self.states.append(self._next(*self.states[-1]))
        return self.states[depth]

    def _next(self, nngp: Sequence[arb], ntk: Sequence[arb]) -> State:
        if len(nngp) == 1:
            value, slope = self.layer(nngp[0])
            return (value.mid(),), ((value + slope * ntk[0]).mid(),)
        images = [self.layer(entry) for entry in nngp]
        values = [value for value, _ in images]
        tangents = [value + slope * entry for (value, slope), entry in zip(images, ntk, strict=True)]
        nngp, ntk = ([entry.mid() for entry in convolved(band)] for band in (values, tangents))
        # Averaging levels a band geometrically. Once that is complete to the last bit, one entry stands for all.
        return (nngp[:1], ntk[:1]) if _is_level(nngp) and _is_level(ntk) else (nngp, ntk)
