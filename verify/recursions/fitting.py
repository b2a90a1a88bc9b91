"""`verify fit`: the law of a sequence that was computed elsewhere, to no more digits than its values have."""

import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from flint import arb

from derivations import limits
from derivations.errors import InputError, suggestion
from derivations.expansion.display import head, merged
from derivations.formulas.printing import to_text
from derivations.series.balls import Balls
from derivations.series.evaluation import monomial_to_sympy, sum_text
from derivations.series.scales import Ring
from derivations.series.series import Series
from numerics.errors import OutOfReach
from numerics.estimate import decimal, earned_digits, precision
from numerics.fit.blind import blind_fit, period_of
from numerics.fit.samples import Samples, Scattered
from verify.closed_form import closed_form_text, show_ball
from verify.datafiles import is_number, read_table
from verify.judges.asymptotic.measured import as_series
from verify.options import DEFAULT_TIMEOUT, PathLike, seconds_for, whole_number
from verify.running.pool import bounded

_FEWEST_VALUES = 12
_INDEX_TITLES = ("n", "l", "t", "k", "i", "depth", "layer", "index", "step", "iteration")
# A float prints with up to 17 digits, of which the last is already in doubt after a few operations.
_FLOAT_DIGITS = 15
_EXACT_DIGITS = 150
_MOST_TERMS = 191


@dataclass(frozen=True)
class FittedLaw:
    """`terms` has, for each residue class in turn, its monomials with their coefficients and earned digits."""

    statement: str
    expression: sp.Expr
    remainder: str
    limit: str | None
    terms: list[dict[str, Any]]
    period: int
    data_digits: int
    method: str

    def as_json(self) -> dict[str, Any]:
        keys = ("limit", "terms", "period", "data_digits", "method")
        return {
            "law": self.statement,
            "remainder": self.remainder,
            **{key: getattr(self, key) for key in keys},
        }

    def __str__(self) -> str:
        rows = [
            f"  {t['monomial']}: {t['coefficient']}"
            + (f" = {t['closed_form']}" if t["closed_form"] else "")
            + (f" (at {t['residue']} mod {self.period})" if self.period > 1 else "")
            for t in self.terms
        ]
        return "\n".join([self.statement, *rows, f"By {self.method}, from values with {self.data_digits} digits."])

    def _repr_latex_(self) -> str:
        from derivations.formulas.latex import to_latex

        return f"$${to_latex(self.statement)}$$"


def fit(
    table: PathLike | Iterable[Any],
    *,
    column: str | None = None,
    index: str | None = None,
    first: int = 1,
    terms: int = 4,
    timeout: float = DEFAULT_TIMEOUT,
) -> FittedLaw:
    """The law at large n of a sequence: a CSV or .npy file, an array, or a list of values or of (n, value) pairs.

    `column` and `index` name the columns of the values and of n. With no column for n, it counts from `first`.
    Up to `terms` terms are reported. Raises `OutOfReach` if no law fits.
    """
    count = whole_number("terms", terms, 1, limits.ORDER)
    header, rows = read_table(table) if isinstance(table, str | os.PathLike) else (None, _as_rows(table))
    place = str(table) if isinstance(table, str | os.PathLike) else "the sequence"
    depths, cells, names = _columns(place, header, rows, column, index, whole_number("first", first, -(10**6), 10**9))
    return bounded(_fitted, depths, cells, names, count, seconds=seconds_for(timeout))


def _fitted(depths: list[int], cells: list[str], names: tuple[str, str], count: int) -> FittedLaw:
    digits, errors = _accuracy(cells)
    with precision(2 * digits + 60):
        values = {n: arb(cell) + arb(0, arb(str(error))) for n, cell, error in zip(depths, cells, errors, strict=True)}
        gaps = {b - a for a, b in itertools.pairwise(sorted(values))}
        samples = (
            Samples(values.__getitem__, min(values), max(values), digits, min(gaps))
            if len(gaps) == 1
            else Scattered(values, digits)
        )
        period = 1 if isinstance(samples, Scattered) else period_of(samples)
        residues = sorted((samples.first + k) % period for k in range(0, period, samples.stride))
        laws = [blind_fit(samples, residue, period, min(_MOST_TERMS, max(22, digits * 2 // 3))) for residue in residues]
        ring = Ring(Balls(show=show_ball), count, cautious=False)
        classes = [head(as_series(law, ring), count + 1) for law in laws]
        if not all(classes):
            raise OutOfReach("no term of a law is steady at the digits that the values have")
        return _described(classes, count, residues, period, names, digits, laws[0].method)


def _described(
    whole: list[Series], count: int, residues: list[int], period: int, names: tuple[str, str], digits: int, method: str
) -> FittedLaw:
    ring, n, classes = whole[0].ring, sp.Symbol(names[0]), [head(series, count) for series in whole]
    if 1 < len(classes) < period:
        raise OutOfReach("the values alternate, and the table skips depths. Give every depth")
    shown, remainder = merged(classes, n)
    settles = all(
        s.size is not None and s.size <= ring.one and not (s.remainder and s.remainder >= ring.one) for s in classes
    )
    limit = (
        classes[0][ring.one] if settles and all(s[ring.one].overlaps(classes[0][ring.one]) for s in classes) else None
    )
    rows = [
        {
            "monomial": to_text(monomial_to_sympy(m, n)),
            "coefficient": decimal(c, digits),
            "digits": min(digits, earned_digits(c)),
            "closed_form": closed_form_text(c),
            "residue": residue,
        }
        for residue, series in zip(residues, classes, strict=True)
        for m, c in series
    ]
    tail = "" if remainder is None else f"O({to_text(remainder)})"
    # The size of a term that the data do not resolve is a guess, since a logarithm may hide in it.
    if remainder is not None and any(len([*series]) <= count for series in whole):
        tail = f"o({to_text(monomial_to_sympy(max([*series][-1][0] for series in classes), n))})"
    statement = f"{names[1]} = {sum_text(shown)}{' + ' * bool(tail)}{tail}"
    return FittedLaw(
        statement,
        sp.Add(*shown),
        tail,
        None if limit is None else decimal(limit, digits),
        rows,
        len(classes),
        digits,
        method,
    )


def _as_rows(values: Iterable[Any]) -> list[list[str]]:
    def text(value: Any) -> str:
        # An mpf prints to the caller's current precision, which may be less than it holds.
        return mpmath.nstr(value, max(17, int(value.bc * 0.301))) if isinstance(value, mpmath.mpf) else str(value)

    if not isinstance(values, Iterable):
        raise InputError(f"a file, an array or a list of numbers is needed, not {values!r}")
    rows = [[text(v) for v in row] if isinstance(row, list | tuple | np.ndarray) else [text(row)] for row in values]
    if len({len(row) for row in rows}) > 1:
        raise InputError("the rows of the sequence differ in length")
    return rows


def _position(place: str, titles: Sequence[str], wanted: str) -> int:
    lowered = [title.lower() for title in titles]
    if str(wanted).lower() in lowered:
        return lowered.index(str(wanted).lower())
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(titles):
        return int(wanted) - 1
    raise InputError(
        f"{place} has no column '{wanted}'."
        + (suggestion(str(wanted), titles) or f" Its columns are {', '.join(titles[:12])}.")
    )


def _columns(
    place: str, header: list[str] | None, rows: list[list[str]], column: str | None, index: str | None, first: int
) -> tuple[list[int], list[str], tuple[str, str]]:
    """The depths, the values as text, and a name for each."""
    if len(rows) < _FEWEST_VALUES:
        raise InputError(f"{place} is too short. A fit needs at least {_FEWEST_VALUES} values, and hundreds do better")
    titles = header or [str(i + 1) for i in range(len(rows[0]))]
    chosen = None if column is None else _position(place, titles, column)
    others = [i for i in range(len(titles)) if i != chosen and any(is_number(row[i]) for row in rows)]
    named = [i for i in others if titles[i].lower() in _INDEX_TITLES and len(titles) > 1]
    counting = [
        i for i in others if len(titles) > 1 and all(is_number(row[i]) and float(row[i]).is_integer() for row in rows)
    ]
    where = (
        _position(place, titles, index)
        if index is not None
        else next(iter([i for i in named if i in counting] or named or counting), None)
    )
    if chosen is None:
        if len(candidates := [i for i in others if i != where]) != 1:
            raise InputError(f"{place} has the columns {', '.join(titles[:12])}. Name the one to fit with --column")
        chosen = candidates[0]
    for number, row in enumerate(rows, 1):
        for i in (chosen, *([] if where is None else [where])):
            if not is_number(row[i]) or len(row[i]) > limits.NUMBER_DIGITS or len(row[i].lower().partition("e")[2]) > 7:
                raise InputError(
                    f"{place}, row {number} of the data, column {titles[i]}: "
                    f"'{row[i][:30]}' is not a finite number within the limits. Remove that row"
                )
    depths = (
        [first + k for k in range(len(rows))]
        if where is None
        else [whole_number(f"{place}: each depth", row[where], -(10**6), 10**18) for row in rows]
    )
    if len(set(depths)) < len(depths):
        raise InputError(f"{place} lists a depth twice. Keep one run in a table")
    usable = [title if header and title.isidentifier() and title.isascii() else "" for title in titles]
    return (
        depths,
        [row[chosen] for row in rows],
        ((usable[where] if where is not None else "") or "n", usable[chosen] or "x"),
    )


def _accuracy(cells: Sequence[str]) -> tuple[int, list[Decimal]]:
    """The values' significant digits, and each one's error: the rounding of a fixed count of digits or of decimals."""
    numbers = [Decimal(cell) for cell in cells]
    if all(cell.lstrip("+-").isdigit() for cell in cells):
        return _EXACT_DIGITS, [abs(x).scaleb(-_EXACT_DIGITS) for x in numbers]
    most = max(len(x.as_tuple().digits) for x in numbers)
    digits = min(most, _FLOAT_DIGITS if most <= 19 else limits.DIGITS)
    last_place = min(int(x.as_tuple().exponent) for x in numbers)
    errors = [Decimal(1).scaleb(max(last_place, x.adjusted() - digits + 1 if x else last_place)) / 2 for x in numbers]
    tail = numbers[-1]
    return max(3, min(digits, tail.adjusted() - errors[-1].adjusted()) if tail else digits), errors
