"""Numbers held as the sum of two float64s, for the few steps in which a rounding of the inputs would show.

Inputs with a large common offset point almost the same way. Rounding their unit vectors moves a gap y by about
sqrt(y) roundings, which is all of its digits once y nears 1e-32. The products here are Dekker's, and are exact.
"""

import numpy as np

Twofold = tuple[np.ndarray, np.ndarray]


def _halves(a: np.ndarray) -> Twofold:
    """Veltkamp's split leaves 26 bits in each half, so that their products are exact."""
    spread = a * (2**27 + 1)
    high = spread - (spread - a)
    return high, a - high


def product(a: np.ndarray, b: np.ndarray) -> Twofold:
    """The rounded product, and what the rounding lost."""
    (a_high, a_low), (b_high, b_low), rounded = _halves(a), _halves(b), a * b
    return rounded, ((a_high * b_high - rounded) + a_high * b_low + a_low * b_high) + a_low * b_low


def _quotient(top: Twofold, bottom: Twofold) -> Twofold:
    high = top[0] / bottom[0]
    rounded, lost = product(high, bottom[0])
    return high, ((top[0] - rounded) - lost + (top[1] - high * bottom[1])) / bottom[0]


def _near_one(rows: Twofold) -> Twofold:
    """Each row times a power of two, so that no product overflows."""
    shift = -np.frexp(np.abs(rows[0]).max(axis=-1, keepdims=True))[1]
    return np.ldexp(rows[0], shift), np.ldexp(rows[1], shift)


def ratios(rows: Twofold) -> Twofold:
    """Each row over the size of its largest entry, to 28 digits. Rows that are parallel give the same bits."""
    high, low = _near_one(rows)
    at = np.abs(high).argmax(axis=-1, keepdims=True)
    largest, remainder = (np.take_along_axis(part, at, -1) for part in (high, low))
    high, low = _quotient((high, low), (np.abs(largest), np.sign(largest) * remainder))
    rounded = high + low
    mantissa, exponent = np.frexp(rounded)
    return rounded, np.round(np.ldexp((high - rounded) + low, 93 - exponent)) * (mantissa != 0)


def unit_vectors(rows: Twofold) -> Twofold:
    """Each row over its length. A row of zeros stays as it is."""
    rows = _near_one(rows)
    lengths = np.linalg.norm(rows[0], axis=-1, keepdims=True)
    high, low = _quotient(rows, (np.where(lengths > 0, lengths, 1), np.zeros_like(lengths)))
    # The length was rounded too. Multiples of 2^-51 that add up to about 1 do so exactly.
    squares, lost = product(high, high)
    coarse = (squares + 2) - 2
    excess = (coarse.sum(axis=-1) - 1) + ((squares - coarse) + lost + 2 * high * low).sum(axis=-1)
    return high, low - high * excess[..., None] / 2
