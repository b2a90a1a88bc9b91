"""What a blind fit returns."""

from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from numerics.estimate import earned_digits, widen

# The two fits differ by about the error of the worse. This factor covers the cases in which both err alike.
SAFETY = 10
# A term counts only if it is known this well, compared with itself or, if it is zero, with its neighbours.
TRUSTED_DIGITS = 8

Growth = tuple[tuple[Fraction, int, arb], ...]


@dataclass(frozen=True)
class Shape:
    """exp(sum of c * n^s * log(n)^k over (s, k, c) in growth) * n^power * log(n)^log."""

    growth: Growth = ()
    power: Fraction | arb = Fraction(0)
    log: int = 0


@dataclass(frozen=True)
class Law:
    """The sum of the terms, largest first, plus O(remainder). With `sign` set, the sequence is sign * exp of that.

    If the remainder is an oscillation with no short period, `swing` is its amplitude.
    The fit used no value before `lowest` or past `depth`.
    """

    terms: tuple[tuple[Shape, arb], ...]
    remainder: Shape | None
    method: str
    sign: int = 0
    swing: arb | None = None
    depth: int = 0
    lowest: int = 0

    @property
    def digits(self) -> int:
        """Of the first term that is not a constant, or of the constant if there is no other."""
        moving = [c for shape, c in self.terms if shape != Shape()] or [c for _, c in self.terms]
        moving = [self.swing] if self.swing is not None and all(s == Shape() for s, _ in self.terms) else moving
        return earned_digits(moving[0]) if moving else 0


def agreed(better: arb, worse: arb) -> arb:
    return widen(better.mid(), SAFETY * abs(better.mid() - worse.mid()) + better.rad())
