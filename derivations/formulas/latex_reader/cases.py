"""The grammar of cases, indicators and matrices."""

import re
from dataclasses import replace

from derivations.formulas.latex_reader.calls import BRACKETS, COUNTING
from derivations.formulas.latex_reader.conditions import ConditionReader, trimmed
from derivations.formulas.latex_reader.parts import Level, Part, called, names_of
from derivations.formulas.latex_reader.symbols import flattened, separators, split
from derivations.formulas.latex_reader.tokens import GAP, NEW_LINE, RELATIONS, Token, Tokens
from derivations.formulas.latex_reader.values import MATRICES

CASES = (r"\begin{cases}", r"\begin{dcases}")


class CaseReader(ConditionReader):
    def primary(self) -> Part:
        text = self.peek().text
        if text in CASES:
            return self.cases()
        if (indicator := self.indicator()) is not None:
            return indicator
        if text in (*MATRICES, r"\begin{vmatrix}"):
            cells = [[*map(self.whole, row)] for row in self.rows()]
            rows = [", ".join(cell.text for cell in row) for row in cells]
            matrix = Part(f"matrix([{', '.join(f'[{row}]' for row in rows)}])")
            return (
                matrix
                if text in MATRICES
                else called("det", replace(matrix, names=names_of(cell for row in cells for cell in row)))
            )
        return super().primary()

    def indicator(self) -> Part | None:
        r"""Read \mathbf{1}_{x > 0}, \mathbb{1}\{x > 0\} or \mathbb{I}(x > 0). Return None if none starts here."""
        token = self.peek()
        if token.text not in ("1", "I") or token.font in ("", "upright") or token.text in self.vocabulary:
            return None
        ahead = self.reader(self.tokens[self.position + 1 :])
        inside = ahead.argument() if ahead.skip("_") else ahead.take_bracket() if ahead.peek().text in BRACKETS else []
        if inside and inside[0].text in BRACKETS and len(self.reader(inside).bracket() or ()) + 2 == len(inside):
            inside = inside[1:-1]
        if not separators(inside, *RELATIONS):
            return None
        self.position += ahead.position + 1
        if self.peek().text == "(" and self.whole(self.bracket() or ()).level > Level.SUM:
            raise self.refusal("the bracket after an indicator could be its argument. Remove it, or write \\cdot")
        return called("piecewise", Part("1"), self.condition(inside), Part("0"))

    def rows(self) -> list[list[list[Token]]]:
        """Take an environment, and return its cells."""
        opening, start, depth = self.take().text, self.position, 1
        while depth:
            text = self.take().text
            depth += (text == opening) - (text == opening.replace("begin", "end"))
        return [split(row, "&") for row in split(self.tokens[start : self.position - 1], NEW_LINE) if row]

    def cases(self) -> Part:
        parts: list[Part] = []
        for row in self.rows():
            cells = [cell for cell in (row if len(row) > 1 else split(row[0], GAP)) if trimmed(cell)]
            if len(cells) != 2 or len(parts) % 2:
                raise self.refusal("each case is a value, then &, then its condition, and 'otherwise' comes last")
            value, condition = (trimmed(cell) for cell in cells)
            if flattened(condition).lower() in ("otherwise", "else", "elsewhere", "o.w"):
                parts.append(self.whole(value))
            else:
                parts += [part for own in self.listed(condition) for part in (self.whole(value), self.condition(own))]
        return called("piecewise", *parts)

    def listed(self, condition: Tokens) -> list[Tokens]:
        """Write n = 1, 2 as n = 1 and n = 2. For a letter that does not count, the comma could be that of a decimal."""
        found = re.fullmatch(r"([A-Za-z])=-?\d+(,-?\d+)+", flattened(condition))
        if not found or found[1] not in (*COUNTING, "" if self.vocabulary.continuous else self.vocabulary.index):
            return [condition]
        return [[*condition[:2], *number] for number in split(condition[2:], ",")]
