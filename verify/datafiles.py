"""Read users' numbers from .npy, .npz and delimited text. Nothing else in the package opens a data file."""

import csv
import os
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from derivations.decoding import decoded
from derivations.errors import InputError, suggestion

MOST_TEXT_BYTES = 500_000_000

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_NUMERAL = re.compile(r"[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?|[-+]?(nan|inf|infinity)", re.ASCII | re.IGNORECASE)
# A mark that can only separate thousands, and one that may be either that or the decimal mark.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[,.' ])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "’": "'", "\u200b": None, "\ufeff": None}
)


@dataclass(frozen=True)
class Table:
    """Cells as text, with numbers spelled the standard way. `lines` gives each row's line in the file."""

    name: str
    header: list[str] | None
    rows: list[list[str]]
    lines: list[int]

    def column(self, name: str) -> int:
        """The column of that name, whatever its letter case."""
        if self.header is None:
            raise InputError(f"{self.name} has no header, so it has no column '{name}'")
        found = [i for i, title in enumerate(self.header) if title.casefold() == name.strip().casefold()]
        if len(found) != 1:
            hint = suggestion(name, self.header) or f" Its columns are {', '.join(self.header[:12])}."
            raise InputError(f"{self.name} has {len(found) or 'no'} columns named '{name}'.{'' if found else hint}")
        return found[0]

    def numbers(self, columns: list[int]) -> np.ndarray:
        for line, row in zip(self.lines, self.rows, strict=True):
            for i in columns:
                if not is_number(row[i]):
                    title = f"'{self.header[i]}'" if self.header else i + 1
                    fault = f"'{row[i][:40]}' is not a finite number" if row[i] else "the cell is empty"
                    raise InputError(f"{self.name}, line {line}, column {title}: {fault}")
        return np.array([[row[i] for i in columns] for row in self.rows], dtype=float)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def read(path: str | os.PathLike[str]) -> Table | dict[str, np.ndarray]:
    """A table of text, or the arrays of a NumPy file by name. The content decides which, not the suffix."""
    file = Path(path)
    if not file.exists() or file.is_dir():
        raise InputError(f"there is no file {file}")
    with file.open("rb") as stream:
        head = stream.peek(6)[:6]
        if not head.startswith((b"\x93NUMPY", b"PK\x03\x04")):
            content = stream.read(MOST_TEXT_BYTES + 1)
            if len(content) > MOST_TEXT_BYTES:
                raise InputError(f"{file} is past the limit of {MOST_TEXT_BYTES:,} bytes for text. Save it as .npy")
            return _table(str(file), content)
        try:
            loaded = np.load(stream, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except (ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
            raise InputError(f"{file} is damaged, too large, or holds Python objects, not numbers ({error})") from error
    if not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise InputError(f"{file} is a spreadsheet or an archive, not a NumPy file. Save the table as CSV")
    return arrays


def read_table(path: str | os.PathLike[str]) -> tuple[list[str] | None, list[list[str]]]:
    """The header, if there is one, and the rows. Numbers stay text, so that they keep every digit."""
    found = read(path)
    if isinstance(found, Table):
        return found.header, found.rows
    if len(found) == 1 and (array := next(iter(found.values()))).ndim in (1, 2):
        return None, array.reshape(len(array), -1).astype(str).tolist()
    if len({array.shape for array in found.values()}) != 1 or any(array.ndim != 1 for array in found.values()):
        raise InputError(f"{path} must hold one table, or one array of the same length for each column")
    return list(found), [list(map(str, row)) for row in zip(*found.values(), strict=True)]


def _table(name: str, content: bytes) -> Table:
    text = decoded(content)
    if text is None or "\0" in text:
        raise InputError(f"{name} is neither text nor a NumPy file")
    lines = [
        (n, line) for n, line in enumerate(re.split(r"\r\n|\r|\n", normalize("NFC", text).translate(_TYPOGRAPHY)), 1)
    ]
    lines = [(n, line) for n, line in lines if line.strip(' \t,;|"\x1a') and not re.fullmatch(r'"?sep=."?', line)]
    comments = [(n, line.lstrip("# ")) for n, line in lines if re.match(r"\s*#(?![A-Z]{3}|N/A)", line)]
    skipped = {n for n, _ in comments}
    lines = [(n, line) for n, line in lines if n not in skipped]
    if not lines:
        raise InputError(f"{name} holds no data")
    separator = _separator([line for _, line in lines])
    rows = [(n, _cells(line, separator, f"{name}, line {n}")) for n, line in lines]
    above = [(n, _cells(line, separator, f"{name}, line {n}")) for n, line in comments if n < rows[0][0]]
    header, rows = _header_and_body(rows, above[-1][1] if above else [])
    width = len(header) if header else Counter(len(row) for _, row in rows).most_common(1)[0][0]
    for n, row in rows:
        if len(row) > width or (len(row) < width and not header):
            raise InputError(f"{name}, line {n} has {len(row)} cells where the table has {width} columns")
    body = _standard_numbers(name, [row + [""] * (width - len(row)) for _, row in rows], separator)
    keep = [i for i in range(width) if not _is_padding(header[i] if header else None, [row[i] for row in body])]
    return Table(
        name, header and [header[i] for i in keep], [[row[i] for i in keep] for row in body], [n for n, _ in rows]
    )


def _separator(lines: list[str]) -> str:
    """The separator under which most cells are numbers. A comma comes last, since it may be a decimal mark."""
    sample = lines[-200:]

    def score(separator: str) -> tuple[float, bool]:
        rows = [_cells(line, separator, "") for line in sample]
        cells = [cell for row in rows for cell in row if cell]
        splits = sum(len(row) > 1 for row in rows) > len(rows) / 2
        return splits * sum(bool(_NUMERAL.fullmatch(cell)) for cell in cells) / max(len(cells), 1), splits

    scores = {separator: score(separator) for separator in "\t;|, "}
    for separator in "\t;|":
        if scores[separator][1]:
            return separator
    if all(re.fullmatch(r"\s*[-+]?\d+(,\d+([eE][-+]?\d+)?)?\s*", line) for line in sample[1:]) and (
        "," not in sample[0] or any("," not in line or re.search(r"-0,|,0\d", line) for line in sample)
    ):
        return ";"  # one column, with decimal commas
    spaced = scores[" "][0] >= scores[","][0] and not any(re.search(r",\s|\s,|\..*,", line) for line in sample[1:])
    if scores[" "][0] > 0 and (spaced or not scores[","][1]):
        return " "
    return ","


def _cells(line: str, separator: str, place: str) -> list[str]:
    text = line.replace("\t", " ").strip() if separator == " " else line
    try:
        cells = [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error as error:
        raise InputError(f"{place or 'a line'} cannot be read: {error}") from error
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header_and_body(
    rows: list[tuple[int, list[str]]], comment: list[str]
) -> tuple[list[str] | None, list[tuple[int, list[str]]]]:
    """Lines of text above the first row of numbers are titles, but for the last of them that spans the table."""
    width = Counter(len(row) for _, row in rows[len(rows) // 2 :]).most_common(1)[0][0]
    later = [row for _, row in rows[len(rows) // 2 :][:50] if len(row) == width]
    numeric = [i for i in range(width) if 2 * sum(bool(_NUMERAL.fullmatch(row[i])) for row in later) > len(later)]

    def is_data(row: list[str]) -> bool:
        # A row with a missing value is still data, and is refused later by its line.
        found = sum(i < len(row) and bool(_NUMERAL.fullmatch(row[i])) for i in numeric)
        return 2 * found >= len(numeric) and not _is_position_header(row, later)

    start = next((i for i, (_, row) in enumerate(rows) if is_data(row)), 0)
    if not numeric and width > 1 and len(rows) > 1:
        start = 1
    spanning = [row for _, row in rows[:start] if len(row) >= width and 2 * sum(map(bool, row)) >= width]
    header = spanning[-1] if spanning else None
    if header is None and len(comment) == width > 1 and not is_data(comment):
        header = comment
    return header, [(n, row) for n, row in rows[start:] if row != header]


def _is_position_header(row: list[str], later: list[list[str]]) -> bool:
    """pandas names columns 0, 1, 2, ... and writes them so, where it writes a value as 1.0."""
    titles = row[1:] if row and not row[0] else row
    counted = len(titles) > 2 and titles[:-1] == [str(i) for i in range(len(titles) - 1)]
    if counted and (titles is not row or not _NUMERAL.fullmatch(titles[-1])):
        return titles is not row or all(_NUMERAL.fullmatch(other[-1]) for other in later)
    return counted and titles[-1] == str(len(titles) - 1) and all("." in cell for other in later for cell in other)


def _is_padding(title: str | None, cells: list[str]) -> bool:
    """An empty column, or the row numbers that pandas and R write under an empty title."""
    if title is None:
        return not any(cells)
    return title in ("", "Unnamed: 0") and all(cell.isdigit() or not cell for cell in cells)


def _standard_numbers(name: str, rows: list[list[str]], separator: str) -> list[list[str]]:
    """Decimal commas become points, and marks between thousands go."""
    if not any(mark in cell for row in rows for cell in row for mark in ", '"):
        return rows
    numerals = {cell for row in rows for cell in row if _NUMERAL.fullmatch(cell)}
    marks: dict[str, str] = {}
    for cell in sorted(numerals):
        grouped = _GROUPED.fullmatch(cell)
        last = re.findall("[.,]", cell)[-1:]
        if last and not _EITHER.fullmatch(cell):
            marks[{".": ",", ",": "."}[last[0]] if grouped and grouped["mark"] == last[0] else last[0]] = cell
    unclear = min((cell for cell in numerals if "," in cell), default=None)
    if len(marks) > 1 or (not marks and unclear and separator != ";"):
        fault = f"both {marks['.']} and {marks[',']}" if marks else f"{unclear}, which may be a decimal or thousands"
        raise InputError(f"{name} has {fault}. Write every number with a decimal point and no other mark")
    decimal = next(iter(marks), "," if unclear else ".")

    def standard(cell: str) -> str:
        grouped = _GROUPED.fullmatch(cell)
        plain = cell.replace(grouped["mark"], "") if grouped and grouped["mark"] != decimal else cell
        return plain.replace(decimal, ".") if is_number(plain.replace(decimal, ".")) else cell

    return [[standard(cell) if cell in numerals else cell for cell in row] for row in rows]
