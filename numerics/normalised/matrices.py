"""The NNGP and NTK matrices of seeded, distinct inputs, and their spectra and predictors, as balls."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from flint import acb_mat, arb, arb_mat, ctx

from numerics.estimate import precision, widen
from numerics.normalised.bands import Band, Layer, convolved
from numerics.orbit import GUARD_DIGITS, confirmed

NNGP, NTK = 0, 1
# With few channels some inputs are nearly parallel, and their kernels reach the deep laws late.
CHANNELS = 16


@dataclass(frozen=True)
class Constants:
    """A network at one precision."""

    layer: Layer
    q_star: arb
    chi_1: arb
    sigma_b2: arb


@cache
def pixel(seed: int, image: int, position: int) -> tuple[int, ...]:
    """A Gaussian direction, in whole numbers so that it is the same at every precision."""
    draw = random.Random(f"{seed} {image} {position}")
    return tuple(round(1000 * draw.normalvariate()) for _ in range(CHANNELS))


def _cosine(u: Sequence[int], v: Sequence[int]) -> arb:
    def dot(a: Sequence[int], b: Sequence[int]) -> int:
        return sum(x * y for x, y in zip(a, b, strict=True))

    return dot(u, v) / arb(dot(u, u) * dot(v, v)).sqrt()


class _Run:
    """Everything at one precision."""

    def __init__(self, constants: Callable[[], Constants], pixels: int, seed: int, digits: int) -> None:
        self.pixels, self.seed, self.digits = pixels, seed, digits
        with precision(digits):
            self.network = constants()
        self.band = cache(self._band)

    def _band(self, a: int, b: int, shift: int) -> Band:
        """Each pixel is scaled so that the first layer gives it the variance q*."""
        d, bias = self.pixels, self.network.sigma_b2
        with precision(self.digits):
            if a == b and shift == 0:
                # The fixed point is pinned, since in the chaotic phase T would amplify its rounding.
                return Band(lambda _: (self.network.q_star, self.network.chi_1), [self.network.q_star])
            cosines = [_cosine(pixel(self.seed, a, i), pixel(self.seed, b, (i + shift) % d)) for i in range(d)]
            return Band(self.network.layer, [(self.network.q_star - bias) * c + bias for c in convolved(cosines)])

    def mean(self, depth: int, a: int, b: int, shift: int) -> tuple[arb, ...]:
        """Of the NNGP and the NTK along a band."""
        # All images have the same diagonal, and an image with itself has the same band at opposite shifts.
        place = (a, b, shift) if a != b else (a, a, min(shift, self.pixels - shift)) if shift else (0, 0, 0)
        band = self.band(*place)
        with ctx.workprec(band.bits):
            return tuple(own[0] if len(own) == 1 else (sum(own, arb(0)) / len(own)).mid() for own in band.at(depth))


class Kernels:
    """Inputs are numbered from 0, and entries are computed as they are needed. One pixel is a fully connected network.

    `constants` gives the network at the current precision. A radius is the gap between runs at two precisions.
    """

    def __init__(self, constants: Callable[[], Constants], pixels: int, seed: int, digits: int) -> None:
        self.pixels, self.digits = pixels, digits
        self.runs = [_Run(constants, pixels, seed, digits + guard) for guard in (GUARD_DIGITS, 0)]
        self._mean = cache(self._confirmed_mean)

    def _confirmed_mean(self, *place: int) -> tuple[arb, ...]:
        fine, rough = (run.mean(*place) for run in self.runs)
        return confirmed(fine, rough, self.digits)

    def entry(self, kernel: int, depth: int, a: int, b: int, pooled: bool) -> arb:
        """After flattening, which keeps equal positions, or pooling, which averages all pairs (eq. 159-160)."""
        shifts = range(self.pixels if pooled else 1)
        return sum((self._mean(depth, min(a, b), max(a, b), s)[kernel] for s in shifts), arb(0)) / len(shifts)

    def matrix(self, kernel: int, depth: int, rows: range, columns: range, pooled: bool) -> arb_mat:
        return arb_mat([[self.entry(kernel, depth, a, b, pooled) for b in columns] for a in rows])

    def pixel_entry(self, kernel: int, depth: int, position: int) -> arb:
        """Before any readout: between the first two inputs, at the same pixel."""
        fine, rough = (run.band(0, 1, 0).at(depth)[kernel] for run in self.runs)
        return confirmed((fine[position % len(fine)],), (rough[position % len(rough)],), self.digits)[0]


def eigenvalues(matrix: arb_mat) -> list[arb]:
    """Of a symmetric matrix, largest first.

    By Weyl's inequality none moves by more than the sum of the radii. The QR algorithm is backward stable, so radii
    that are well above the rounding cover its error too, and eigenvalues may coincide.
    """
    entries = matrix.entries()
    if not all(entry.is_finite() for entry in entries):
        return [arb.nan()] * matrix.nrows()
    error = sum((entry.rad() for entry in entries), arb(0))
    values = sorted((value.real.mid() for value in acb_mat(matrix.mid()).eig(algorithm="approx")), reverse=True)
    return [widen(value, error) for value in values]


def centred_labels(count: int) -> arb_mat:
    """1, -1, 1, ... less their mean."""
    return arb_mat([[(-1) ** i - arb(count % 2) / count] for i in range(count)])
