"""The depths and values of a sequence, from a file or from what a Python user holds."""

import itertools
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from derivations import limits
from derivations.errors import InputError, suggestion
from verify import datafiles
from verify.datafiles import Table, counts_rows, is_number
from verify.options import whole_number
from verify.recursions.spelling import number_text

FEWEST_VALUES = 12

_INDEX_TITLES = ("n", "l", "t", "k", "i", "depth", "layer", "index", "step", "iteration", "iter", "epoch")
_FRACTION = re.compile(r"[-+]?\d+/0*[1-9]\d*", re.ASCII)


@dataclass(frozen=True)
class Columns:
    """`cells` holds the values as decimals or fractions, by rising depth. `index` and `name` are for printing."""

    depths: list[int]
    cells: list[str]
    index: str
    name: str


def as_table(source: Any, header: bool | None) -> Table:
    """A file, an array, a Series or DataFrame, a mapping from depths to values, or a list of values or of rows."""
    if isinstance(source, str | os.PathLike):
        found = datafiles.read(source, header=False)
        return _settled(found, header) if isinstance(found, Table) else _of_arrays(os.fspath(source), found)
    name = "the sequence"
    if hasattr(source, "to_frame") and hasattr(source, "iloc"):
        source = source.to_frame()
    if hasattr(source, "reset_index"):
        if any(source.index.names):
            source = source.reset_index(allow_duplicates=True)
        columns = [source.iloc[:, i].to_numpy() for i in range(source.shape[1])]
        table = _of_rows(name, zip(*columns, strict=True), [*map(str, source.columns)], [*map(str, source.index)])
        return table.with_row_names_apart()
    if hasattr(source, "__array__"):
        return _of_arrays(name, {"": np.asanyarray(source)})
    if isinstance(source, set | frozenset | bytes) or not isinstance(source, Iterable):
        raise InputError(f"a file, an array or a list of numbers is needed, not {type(source).__name__}")
    if isinstance(source, Mapping) and source and all(map(_is_row, source.values())):
        return _of_arrays(name, {str(title): np.array([*map(number_text, column)]) for title, column in source.items()})
    return _upright(_of_rows(name, source.items() if isinstance(source, Mapping) else source))


def _upright(table: Table) -> Table:
    """One line of values, or a line of depths and one of values, as columns."""
    depths = table.rows[0] if len(table.rows) == 2 else []
    if table.header is not None or not 0 < len(table.rows) <= 2 or not all(map(_is_whole, depths)):
        return table
    rows = [list(row) for row in zip(*table.rows, strict=True)]
    return Table(table.name, None, rows, table.lines[-1:] * len(rows))


def _settled(table: Table, header: bool | None) -> Table:
    if len(table.rows) <= 2 and table.header is None:
        return _upright(table)
    if header is None and table.may_start_with_header and table.likely_header is None:
        first = [row[0] for row in table.rows]
        if len(table.rows[0]) > 1:
            # As data, the row would be at depth 0, which does not bear on the law. There is at most one such row.
            header = "0" in first[1:]
        elif all(cell.lstrip("-").isdigit() for cell in first):
            header = False  # sequences of whole numbers often start with 0
    return table.settled(header)


def _of_arrays(name: str, arrays: dict[str, np.ndarray]) -> Table:
    if len(arrays) == 1:
        (array,) = arrays.values()
        if array.dtype.names:
            arrays = {field: array[field] for field in array.dtype.names}
        elif array.ndim in (1, 2):
            # The rows of a matrix are matrices again.
            plain = np.asarray(array) if isinstance(array, np.matrix) else array
            return _of_rows(name, plain.T if plain.ndim == 2 and len(plain) <= 2 else plain)
    if len({array.shape for array in arrays.values()}) != 1 or any(array.ndim != 1 for array in arrays.values()):
        raise InputError(f"{name} must hold one table, or one array of the same length for each column")
    return _of_rows(name, zip(*arrays.values(), strict=True), list(arrays))


def _of_rows(name: str, rows: Iterable[Any], header: list[str] | None = None, names: list[str] | None = None) -> Table:
    def cells(row: Any) -> list[str]:
        return [number_text(value) for value in row] if _is_row(row) else [number_text(row)]

    table = [cells(row) for row in rows]
    if len({len(row) for row in table}) > 1 or not all(table):
        raise InputError(f"the rows of {name} differ in length, or are empty")
    return Table(name, header, table, list(range(1, len(table) + 1)), names)


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def columns_of(table: Table, column: str | None, index: str | None, first: int) -> Columns:
    """`column` and `index` are titles, or positions from 1. With no column of depths, they count from `first`."""
    if len(table.rows) < FEWEST_VALUES:
        raise InputError(
            f"{table.name} is too short. A fit needs at least {FEWEST_VALUES} values, and hundreds do better"
        )
    table = _with_row_names(table, index)
    titles = table.header or [str(i + 1) for i in range(len(table.rows[0]))]
    chosen = None if column is None else _position(table, titles, column)
    numeric = [i for i in range(len(titles)) if any(_is_value(row[i]) for row in table.rows)]
    if index is not None:
        where: int | None = _position(table, titles, index)
    elif len(titles) == 1 or _has_only_text_beside(table, numeric):
        where = None
    else:
        where = _depth_column(table, titles, [i for i in numeric if i != chosen])
    if chosen is None:
        candidates = [i for i in numeric if i != where]
        if not candidates:
            raise table.refusal(0, max((i for i in range(len(titles)) if i != where), default=0))
        if len(candidates) > 1:
            raise InputError(
                f"{table.name} has the columns {', '.join(titles[:12])}. Name the one to fit with --column, "
                "and that of the depths with --index"
            )
        (chosen,) = candidates
    for position, row in enumerate(table.rows):
        if not _is_value(row[chosen]):
            raise table.refusal(position, chosen)
        if len(row[chosen]) > limits.NUMBER_DIGITS or len(row[chosen].lower().partition("e")[2]) > 7:
            raise table.refusal(position, chosen, f"within the limit of {limits.NUMBER_DIGITS} digits")
    depths = list(range(first, first + len(table.rows))) if where is None else _depths(table, where)
    cells = dict(zip(depths, (row[chosen] for row in table.rows), strict=True))
    if len(cells) < len(depths):
        raise InputError(f"{table.name} lists a depth twice. Keep one run in a table")
    depths.sort()
    usable = [title if title.isidentifier() and title.isascii() else "" for title in titles]
    index_name = "n" if where is None else usable[where] or "n"
    return Columns(depths, [cells[n] for n in depths], index_name, usable[chosen] or "x")


def _with_row_names(table: Table, index: str | None) -> Table:
    """Names of rows that are numbers become a last column, unless they only count the rows from 0 or 1."""
    names, header = table.row_names, table.header or []
    if not names or index is not None or not all(map(is_number, names)):
        return table
    if counts_rows(names):
        return table
    # A table that was filtered or sorted keeps its old row numbers beside its column of depths.
    counting = [header[i] for i in range(len(header)) if len(header) > 1 and _counts(table, i)]
    if any(map(_is_index_title, counting)):
        return table
    if counting:
        raise InputError(
            f"{table.name} is ambiguous: the depths may be its untitled first column, or '{counting[0]}'. "
            f"Pass --index {counting[0]}, or give the first column the title n"
        )
    rows = [[*row, name] for row, name in zip(table.rows, names, strict=True)]
    return Table(table.name, [*header, "n"], rows, table.lines)


def _depth_column(table: Table, titles: list[str], candidates: list[int]) -> int | None:
    """That of whole numbers. Among several, one with a usual title, or else one that is evenly spaced."""

    def is_even(i: int) -> bool:
        return len({Decimal(b[i]) - Decimal(a[i]) for a, b in itertools.pairwise(table.rows)}) == 1

    titled = [i for i in candidates if _is_index_title(titles[i])]
    counting = [i for i in candidates if _counts(table, i)]
    whole = [i for i in candidates if all(_is_whole(row[i]) for row in table.rows)]
    if not titled and table.header and len(titles) > 2 and len(even := [*filter(is_even, counting)]) > 1:
        raise InputError(
            f"{table.name} is ambiguous: the depths may be '{titles[even[0]]}' or '{titles[even[1]]}'. "
            "Name their column with --index"
        )
    ranked = [*(i for i in titled if i in counting), *titled, *filter(is_even, counting), *counting, *whole]
    return ranked[0] if ranked else None


def _has_only_text_beside(table: Table, numeric: list[int]) -> bool:
    """Whether the one column of numbers holds the values, and the others a constant text, such as the name of a run."""
    if len(numeric) != 1 or not table.header or _is_index_title(table.header[numeric[0]]):
        return False
    others = [column for i, column in enumerate(zip(*table.rows, strict=True)) if i not in numeric]
    return all(len(set(column)) == 1 and not datafiles.is_missing(column[0]) for column in others)


def _is_index_title(title: str) -> bool:
    return title.lower() in _INDEX_TITLES


def _counts(table: Table, column: int) -> bool:
    """Whether it holds whole numbers, each once."""
    cells = [row[column] for row in table.rows]
    return all(map(_is_whole, cells)) and len(set(cells)) == len(cells)


def _depths(table: Table, column: int) -> list[int]:
    for position, row in enumerate(table.rows):
        if not _is_whole(row[column]):
            raise table.refusal(position, column, "a whole number, as a depth must be")
    return [whole_number(f"{table.name}: each depth", row[column], -(10**6), 10**18) for row in table.rows]


def _position(table: Table, titles: list[str], wanted: str) -> int:
    lowered, name = [title.lower() for title in titles], str(wanted).strip()
    if lowered.count(name.lower()) > 1:
        raise InputError(f"{table.name} has several columns named '{name}'. Give the column's number instead")
    if name.lower() in lowered:
        return lowered.index(name.lower())
    if name.isdecimal() and 1 <= int(name) <= len(titles):
        return int(name) - 1
    hint = suggestion(name, titles) or f" Its columns are {', '.join(titles[:12])}."
    raise InputError(f"{table.name} has no column '{name}'.{hint}")


def _is_value(cell: str) -> bool:
    return is_number(cell) or _FRACTION.fullmatch(cell) is not None


def _is_whole(cell: str) -> bool:
    return is_number(cell) and float(cell).is_integer()
