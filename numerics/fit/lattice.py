"""Fit a constant plus M(n) times a sum of n^(top - k*gap) * log(n)^j, by collocation. M is 1 or an exponential.

The lattice of powers and logarithms is found by trial: on the wrong one, the leading coefficients drift with depth.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from flint import arb, arb_mat, fmpq

from numerics.errors import OutOfReach
from numerics.estimate import log10_size
from numerics.fit.law import TRUSTED_DIGITS, Growth, Law, Shape, agreed
from numerics.fit.samples import Samples, Scattered

_TRIAL_TERMS = 22


@dataclass(frozen=True)
class Stretch:
    """One residue class of a sequence, up to the depth `last`."""

    samples: Samples
    residue: int
    period: int
    last: int

    def windows(self, count: int, fewer: int) -> tuple[list[int], list[int]]:
        """Depths for the better fit, and shallower ones for the fit that checks it."""
        nodes = self.samples.nodes
        # A wide window magnifies the values' errors less, which matters when they have few digits.
        spread = (8 if self.samples.digits > 30 else 32) if self.last > 32 * count * self.period else 4
        return (
            nodes(count, self.last // spread, self.last, self.residue, self.period),
            nodes(fewer, self.last // (spread * 3 // 2), self.last * 2 // 3, self.residue, self.period),
        )

    def change(self, n: int) -> arb:
        """The mean change for each step, since the previous depth."""
        before = self.samples.before(n, self.period)
        return (self.samples.at(n) - self.samples.at(before)) / (n - before)


@dataclass(frozen=True)
class Lattice:
    """Row k has the power top - k*gap, with logarithms up to the degree `logs` + floor(k * `log_rate`)."""

    top: Fraction
    gap: Fraction
    logs: int
    log_rate: Fraction

    def shapes(self, most: int) -> list[Shape]:
        """Whole rows, as many as `most` terms allow, and the head of the next row last."""
        shapes: list[Shape] = []
        for k in itertools.count():
            degree = self.logs + math.floor(k * self.log_rate)
            row = [Shape((), self.top - k * self.gap, j) for j in range(degree, -1, -1)]
            if len(shapes) + len(row) > most:
                return [*shapes, row[0]]
            shapes += row
        raise AssertionError

    def __str__(self) -> str:
        return f"powers in steps of {self.gap}" + (", with logarithms" if self.logs or self.log_rate else "")


def _number(value: Fraction | arb) -> arb:
    return arb(fmpq(value.numerator, value.denominator)) if isinstance(value, Fraction) else value


def _row(shapes: Sequence[Shape], n: int) -> list[arb]:
    log = arb(n).log()
    powers: dict[Fraction | int, arb] = {}
    row = []
    for shape in shapes:
        key = shape.power if isinstance(shape.power, Fraction) else id(shape.power)
        if shape.growth or key not in powers:
            exponent = sum(
                (c.mid() * (_number(s) * log).exp() * log**k for s, k, c in shape.growth),
                _number(shape.power).mid() * log,
            )
            if shape.growth:
                row.append(exponent.exp() * log**shape.log)
                continue
            powers[key] = exponent.exp()
        row.append(powers[key] * log**shape.log)
    return row


def collocate(shapes: Sequence[Shape], depths: Sequence[int], value: Callable[[int], arb]) -> list[arb]:
    rows = [_row(shapes, n) for n in depths]
    try:
        solution = arb_mat(rows).solve(arb_mat([[value(n).mid()] for n in depths]), algorithm="approx")
    except ZeroDivisionError as error:
        raise OutOfReach("the terms cannot be told apart at these depths") from error
    return [entry.mid() for entry in solution.entries()]


def _with_constant(shapes: list[Shape]) -> list[Shape]:
    """The constant goes in its place among the others. It is left out if they end above it."""
    position = next((i for i, shape in enumerate(shapes) if not _grows(shape)), None)
    return (
        shapes if position is None or shapes[position] == Shape() else [*shapes[:position], Shape(), *shapes[position:]]
    )


def _grows(shape: Shape) -> bool:
    if shape.growth:
        return bool(shape.growth[0][2] > 0)
    return bool(shape.power > 0 or (shape.power == 0 and shape.log > 0))


Factor = tuple[Growth, arb | None]


def _times(shapes: list[Shape], factor: Factor) -> list[Shape]:
    growth, power = factor
    return [replace(s, growth=growth, power=s.power if power is None else power + _number(s.power)) for s in shapes]


def _fit_twice(
    stretch: Stretch, lattice: Lattice, terms: int, factors: tuple[Factor, Factor]
) -> tuple[list[Shape], list[arb]]:
    """The shapes, with the first omitted one last, and the coefficients on which two fits agree."""
    more = _with_constant(_times(lattice.shapes(terms), factors[0]))
    fewer = _with_constant(_times(lattice.shapes(terms - 1 if terms > _TRIAL_TERMS else terms), factors[1]))
    deep, shallow = stretch.windows(len(more) - 1, len(fewer) - 1)
    better, worse = collocate(more[:-1], deep, stretch.samples.at), collocate(fewer[:-1], shallow, stretch.samples.at)
    # The values' own error matters even where the two fits happen to agree.
    noise = stretch.samples.at(deep[-1]).rad()
    sizes = _row(more, deep[-1])
    return more, [agreed(a + arb(0, noise / size), b) for a, b, size in zip(better, worse, sizes, strict=False)]


def _stability(stretch: Stretch, shapes: list[Shape], coefficients: list[arb]) -> float:
    """Digits to which the first terms are steady, measured against how far the sequence moves."""
    movement = abs(stretch.change(stretch.last)) * (1 if shapes[-1].growth else stretch.last)
    sizes = _row(shapes[:3], stretch.last)
    return min(log10_size(movement) - log10_size(c.rad() * size) for c, size in zip(coefficients, sizes, strict=False))


def _candidates(slope: float) -> Iterator[Lattice]:
    """From the plainest to the richest. A logarithm in the leading term tilts the measured slope by about 0.1."""
    tops = sorted(
        {Fraction(round(s * q), q) for q in range(1, 13) for s in (slope, slope - 0.12, slope - 0.25)},
        key=lambda top: (
            top.denominator
            * (0.01 + min(abs(top - slope), 0.004 + abs(top - slope + 0.12), 0.008 + abs(top - slope + 0.25)))
            ** (0.5 if top.denominator < 3 else 1)
            * top.denominator
        ),
    )
    near = [t for t in tops if min(abs(t - slope), abs(t - slope + 0.12), abs(t - slope + 0.25)) < 0.1 / t.denominator][
        :3
    ]
    for gaps in ((Fraction(1), None), (Fraction(1, 2), Fraction(1, 3))):
        for top in near:
            for gap in dict.fromkeys(g or Fraction(1, top.denominator) for g in gaps):
                patterns = ((0, 0), (0, gap), (1, 0), (1, gap), (0, 1), (2, gap))
                yield from (Lattice(top, gap, logs, Fraction(rate)) for logs, rate in dict.fromkeys(patterns))


def _best(
    stretch: Stretch, lattices: Iterator[Lattice], factors: tuple[Factor, Factor]
) -> tuple[float, Lattice | None]:
    best: tuple[float, Lattice | None] = (-math.inf, None)
    terms = _trial_terms(stretch)
    for lattice in lattices:
        try:
            score = _stability(stretch, *_fit_twice(stretch, lattice, terms, factors))
        except OutOfReach:
            continue
        if score > best[0] + 0.5:
            best = (score, lattice)
        # No wrong lattice stays this steady.
        if score > (14 if lattice.log_rate and lattice.gap == 1 else 30):
            break
    return best


def _trial_terms(stretch: Stretch) -> int:
    """Each term costs the fit about a digit of the values' accuracy."""
    return max(3, min(_TRIAL_TERMS, stretch.samples.digits // 3, stretch.last // (4 * stretch.period)))


def _exponential_factors(stretch: Stretch) -> Iterator[tuple[Factor, Factor]]:
    """M(n) and a real power of n, from two fits of log|change|."""
    half, one = Fraction(1, 2), Fraction(1)
    count = max(5, min(_TRIAL_TERMS + 8, stretch.samples.digits // 3))
    for heads, gap in (
        ((), one),
        (((one, 0),), one),
        (((one, 1), (one, 0)), one),
        (((one, 1), (one, 0), (half, 0)), half),
    ):
        shapes = [*(Shape((), s, k) for s, k in heads), Shape(log=1), *(Shape((), -k * gap) for k in range(count))][
            :count
        ]
        fits = [collocate(shapes, w, lambda n: abs(stretch.change(n)).log()) for w in stretch.windows(count, count)]
        values = [agreed(a, b) for a, b in zip(*fits, strict=True)][: len(heads) + 1]
        if all(value.rad() < 1e-6 for value in values):
            kept = [i for i in range(len(heads)) if not values[i].contains(0)]
            # Summing the changes raises the power by 1 - s, if exp(n^s) is what leads.
            lift = _number(1 - (heads[kept[0]][0] if kept else Fraction(0)))
            if kept and heads[kept[0]][1] and values[kept[0]] < 0:
                lift = values[kept[0]] * stretch.period
            first, second = (
                (tuple((*heads[i], fit[i]) for i in kept), fit[len(heads)] + lift) for fit in (values, fits[1])
            )
            yield first, second


def fit_lattice(stretch: Stretch, terms: int) -> Law:
    """With up to `terms` terms, as far as the values' digits and the depth allow."""
    late, early = (
        stretch.last,
        stretch.samples.before(stretch.last - stretch.last // (3 * stretch.period) * stretch.period, stretch.period),
    )
    slope = float(1 + abs(stretch.change(late) / stretch.change(early)).log() / (arb(late) / early).log())
    factors: tuple[Factor, Factor] = (((), None), ((), None))
    score, lattice = _best(stretch, _candidates(slope), factors) if abs(slope) < 40 else (-math.inf, None)
    if score < 14:
        for pair in itertools.islice(_exponential_factors(stretch), 0 if isinstance(stretch.samples, Scattered) else 1):
            plain = (Lattice(Fraction(0), gap, 0, Fraction(0)) for gap in (Fraction(1), Fraction(1, 2)))
            if (other := _best(stretch, plain, pair))[0] > score:
                (score, lattice), factors = other, pair
    if lattice is None or score < 2:
        raise OutOfReach("no lattice of powers and logarithms fits the values")
    most = (
        min(terms, stretch.last // (3 * stretch.period))
        if lattice.log_rate or lattice.gap < 1
        else min(terms // 2, stretch.last // (3 * stretch.period))
    )
    best = None
    # Noise in the values grows with the number of terms, so fewer terms can give more digits.
    while best is None or most >= 3:
        try:
            shapes, coefficients = _fit_twice(stretch, lattice, max(most, 3), factors)
        except OutOfReach:
            if most <= 3:
                raise
            most = most * 3 // 4
            continue
        score = _stability(stretch, shapes, coefficients)
        if best and score < best[0] and best[0] > 0:
            break
        best = max(best or (score, shapes, coefficients), (score, shapes, coefficients), key=lambda entry: entry[0])
        if score + 0.9 * len(shapes) < stretch.samples.digits:
            break
        most = most * 3 // 4
    _, shapes, coefficients = best
    return _law(
        stretch,
        shapes,
        coefficients,
        f"collocation of {len(shapes) - 1} terms ({lattice}) at depths up to {stretch.last}",
    )


def _law(stretch: Stretch, shapes: list[Shape], coefficients: list[arb], method: str) -> Law:
    """The terms down to the first that is neither known well, nor known to be zero."""
    trusted = TRUSTED_DIGITS if stretch.samples.digits > 30 else 2
    terms: list[tuple[Shape, arb]] = []
    yardstick = next(
        (abs(c.mid()) for s, c in zip(shapes, coefficients, strict=False) if s != Shape() and not c.contains(0)), arb(1)
    )
    for shape, coefficient in zip(shapes, coefficients, strict=False):
        size = yardstick.min(arb(1)) if coefficient.contains(0) else abs(coefficient.mid())
        if not coefficient.rad() < size * 10.0**-trusted:
            return Law(tuple(terms), shape, method)
        if not coefficient.contains(0):
            terms.append((shape, coefficient))
    return Law(tuple(terms), shapes[len(coefficients)], method)
