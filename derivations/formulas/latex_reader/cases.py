"""The grammar of cases, indicators and matrices."""

import re

from derivations.formulas.latex_reader.calls import COUNTING
from derivations.formulas.latex_reader.conditions import ConditionReader, trimmed
from derivations.formulas.latex_reader.parts import Part, called
from derivations.formulas.latex_reader.symbols import flattened, split
from derivations.formulas.latex_reader.tokens import NEW_LINE, Token, Tokens
from derivations.formulas.latex_reader.values import MATRICES

CASES = (r"\begin{cases}", r"\begin{dcases}")


class CaseReader(ConditionReader):
    def primary(self) -> Part:
        text = self.peek().text
        if text in CASES:
            return self.cases()
        if text in MATRICES:
            rows = [", ".join(self.whole(cell).text for cell in row) for row in self.rows()]
            return Part(f"matrix([{', '.join(f'[{row}]' for row in rows)}])")
        return super().primary()

    def rows(self) -> list[list[list[Token]]]:
        """Take an environment, and return its cells."""
        opening, start, depth = self.take().text, self.position, 1
        while depth:
            text = self.take().text
            depth += (text == opening) - (text == opening.replace("begin", "end"))
        return [split(row, "&") for row in split(self.tokens[start : self.position - 1], NEW_LINE) if row]

    def cases(self) -> Part:
        parts: list[Part] = []
        for cells in self.rows():
            if len(cells) != 2 or len(parts) % 2:
                raise self.refusal("each case is a value, then &, then its condition, and 'otherwise' comes last")
            value, condition = (trimmed(cell) for cell in cells)
            if [token.text for token in condition] in (["otherwise"], ["else"]):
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
