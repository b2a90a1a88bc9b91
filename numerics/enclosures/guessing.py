"""The simplest numbers in an interval. A guess counts only once exact arithmetic confirms what it was guessed for."""

from flint import arb, fmpq

from numerics.enclosures.values import Exact, pi_times

_RANGE = arb(2) ** 5000


def _between(low: fmpq, high: fmpq) -> fmpq:
    """By continued fractions."""
    if low <= 0 <= high:
        return fmpq(0)
    if high < 0:
        return -_between(-high, -low)
    # The last two convergents.
    p, q, earlier_p, earlier_q = 1, 0, 0, 1
    while (whole := int(low.ceil())) > high:
        whole -= 1
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
        low, high = 1 / (high - whole), 1 / (low - whole)
    return fmpq(whole * p + earlier_p, whole * q + earlier_q)


def simplest_fraction(x: arb) -> fmpq | None:
    ends = x.lower(), x.upper()
    if not all(end.is_zero() or 1 / _RANGE < abs(end) < _RANGE for end in ends):
        return None
    return _between(ends[0].fmpq(), ends[1].fmpq())


def simple_numbers(x: arb) -> list[Exact]:
    """The simplest fraction in the ball, and the simplest multiple of pi. The shorter one comes first."""
    fraction, turns = simplest_fraction(x), simplest_fraction(x / arb.pi())
    if fraction is None or turns is None:
        return []
    return [fraction, pi_times(turns)] if fraction.height_bits() <= turns.height_bits() else [pi_times(turns), fraction]
