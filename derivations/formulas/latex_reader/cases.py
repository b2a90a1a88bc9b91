"""The grammar of cases, indicators and matrices."""

import re
from dataclasses import replace

from derivations.formulas.latex_reader.calls import BRACKETS, COUNTING
from derivations.formulas.latex_reader.conditions import ConditionReader, trimmed
from derivations.formulas.latex_reader.ornaments import INDICATOR
from derivations.formulas.latex_reader.parts import Level, Part, called, names_of
from derivations.formulas.latex_reader.symbols import flattened, is_one_bracket, separators, split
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
        r"""Read \mathbf{1}_{x > 0}, \mathbb{I}(x > 0) or \chi_{[0, 1]}(x). Return None if none starts here."""
        token = self.peek()
        is_marked = token.text in ("1", "I") and token.font not in ("", "upright")
        if not (is_marked or token.text in (INDICATOR, r"\chi")) or token.text.lstrip("\\") in self.vocabulary:
            return None
        ahead = self.reader(self.tokens[self.position + 1 :])
        inside = ahead.argument() if ahead.skip("_") else ahead.take_bracket() if ahead.peek().text in BRACKETS else []
        is_interval = self.peek(1).text == "_" and flattened(inside[:1]) in ("(", "[") and separators(inside[1:-1], ",")
        if is_interval and ahead.peek().text == "(" and not (ahead.peek().apart or self.vocabulary.matrices):
            condition = self.condition([*ahead.take_bracket(), Token(r"\in"), *inside])
            self.position += ahead.position + 1
            return called("piecewise", Part("1"), condition, Part("0"))
        if inside and inside[0].text in BRACKETS and is_one_bracket(inside):
            inside = inside[1:-1]
        if not separators(inside, *RELATIONS):
            if token.text == INDICATOR:
                raise self.refusal("an indicator needs a condition, or an interval and then its argument")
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
            cells = [cell for cell in (row if len(row) > 1 else _cells(row[0])) if trimmed(cell)]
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
        if not found or found[1] not in (*COUNTING, self.vocabulary.whole_index):
            return [condition]
        return [[*condition[:2], *number] for number in split(condition[2:], ",")]


def _cells(row: Tokens) -> list[list[Token]]:
    """Cut a case that has no & at a wide space, or else before its first word, or else at a comma."""
    if separators(row, GAP):
        return split(row, GAP)
    value = split(row, "if", "for", "when", "otherwise", "else")[0]
    if len(value) < len(row):
        return [value, [*row[len(value) :]]]
    return [[*row]] if re.search(r"\d,\d", flattened(row)) else split(row, ",")
