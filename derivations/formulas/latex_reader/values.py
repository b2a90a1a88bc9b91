r"""The grammar of scripts on a bracket or a bar, as in [f]_{x=a}, F(x)\big|_0^1 and (x)_+."""

from derivations.formulas.latex_reader.derivatives import DerivativeReader
from derivations.formulas.latex_reader.parts import Part, binding, called
from derivations.formulas.latex_reader.symbols import split
from derivations.formulas.latex_reader.tokens import Tokens

MATRICES = (r"\begin{pmatrix}", r"\begin{bmatrix}")


class ValueReader(DerivativeReader):
    def primary(self) -> Part:
        text = self.peek().text
        if text == "[" and self.peek(len(self.bracket() or ()) + 2).text == "_":
            return self.with_subscript(self.take_bracket())
        return super().primary()

    def with_subscript(self, inside: Tokens) -> Part:
        """[f]_{x=a} is a value, [A]_{i,j} an entry, and [f]_{i=1}^{m} a matrix by its rows."""
        below, above = self.scripts()
        sides = split(below, "=")
        if len(sides) == 1:
            if (not self.vocabulary.matrices and inside[0].text not in MATRICES) or above:
                raise self.refusal("a subscript on a bracket is not known")
            return called("entry", self.whole(inside), *map(self.whole, split(below, ",")))
        variable, value = self.variable(sides[0]), self.whole(sides[-1])
        reader = self.reader(inside)
        reader.bound = self.bound | {variable}
        if len(sides) > 2 or (above and (value.text != "1" or not self.vocabulary.matrices)):
            raise self.refusal("these scripts on a bracket are not known")
        return binding(
            "stack" if above else "at", reader.whole(inside), variable, self.whole(above) if above else value
        )
