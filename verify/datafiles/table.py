"""A table that has been read, with its cells still as text so that numbers keep every digit."""

from dataclasses import dataclass, replace

import numpy as np

from derivations.errors import InputError
from verify.datafiles.numerals import is_number


@dataclass(frozen=True)
class Table:
    """Numbers are spelled the standard way. `lines` gives each row's line in the file.

    `row_names` is the untitled first column that pandas and R write, which is not among the cells.
    `may_start_with_header` is set if the first of the rows could be a header, and `likely_header` is what the other
    rows say about that, if anything.
    """

    name: str
    header: list[str] | None
    rows: list[list[str]]
    lines: list[int]
    row_names: list[str] | None = None
    may_start_with_header: bool = False
    likely_header: bool | None = None

    def settled(self, header: bool | None) -> "Table":
        """With a first row that is in doubt taken as the header, or left as data. None asks the other rows."""
        if header is None:
            header = self.likely_header
        if not self.may_start_with_header or header is False:
            return self
        if header is None:
            shown = ",".join(self.rows[0][:6]) + (",..." if len(self.rows[0]) > 6 else "")
            raise InputError(
                f"{self.name}, line {self.lines[0]} is ambiguous: {shown} may be data, or the header that pandas "
                "writes for unnamed columns. Say which with --header or --no-header"
            )
        return replace(self, header=self.rows[0], rows=self.rows[1:], lines=self.lines[1:], may_start_with_header=False)

    def refusal(self, row: int, column: int, wanted: str = "a finite number") -> InputError:
        """The error for a cell that is not what is wanted."""
        cell = self.rows[row][column]
        title = f"'{self.header[column]}'" if self.header else column + 1
        fault = f"'{cell[:40]}' is not {wanted}" if cell else "the cell is empty"
        return InputError(f"{self.name}, line {self.lines[row]}, column {title}: {fault}")

    def numbers(self, columns: list[int]) -> np.ndarray:
        for position, row in enumerate(self.rows):
            for i in columns:
                if not is_number(row[i]):
                    raise self.refusal(position, i)
        return np.array([[row[i] for i in columns] for row in self.rows], dtype=float)
