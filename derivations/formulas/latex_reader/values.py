r"""The grammar of scripts on a bracket or a bar, as in [f]_{x=a}, F(x)\big|_0^1 and (x)_+."""

import re

from derivations.formulas.latex_reader.arithmetic import DERIVATIVE_AT_POINT
from derivations.formulas.latex_reader.calls import COUNTING
from derivations.formulas.latex_reader.derivatives import DerivativeReader
from derivations.formulas.latex_reader.ornaments import EVALUATED
from derivations.formulas.latex_reader.parts import Part, binding, called, names_of
from derivations.formulas.latex_reader.symbols import flattened, letter_of, split
from derivations.formulas.latex_reader.tokens import UNSEEN_BRACKET, Tokens

MATRICES = (r"\begin{pmatrix}", r"\begin{bmatrix}")


def _letters(tokens: Tokens) -> set[str | None]:
    return {letter for token in tokens for letter in (_letters(token.group) if token.group else [letter_of(token)])}


class ValueReader(DerivativeReader):
    def primary(self) -> Part:
        opening = self.peek().text
        if opening not in ("(", "["):
            is_norm = opening in (r"\|", r"\lVert") or opening == self.peek(1).text == "|"
            return self.norm() if is_norm else super().primary()
        after = [self.peek(len(self.bracket() or ()) + i) for i in range(2, 5)]
        if flattened(after[:2]) == "_+":
            part = called("max", self.whole(self.take_bracket()), Part("0"))
            self.position += 2
            return part
        if opening == "[" and (after[0].text == "_" or (after[0].text, after[2].text) == ("^", "_")):
            return self.with_subscript(self.take_bracket())
        return super().primary()

    def norm(self) -> Part:
        """Of a number, each norm is its size."""
        is_typed_twice = self.peek().text == "|"
        part = super().primary()
        is_nested = is_typed_twice and flattened(self.tokens[self.position - 2 : self.position]) != "||"
        if self.vocabulary.matrices or "matrix(" in part.text or is_nested:
            return part
        start = self.position + 2 * (self.peek().text == "^")
        if flattened(self.tokens[start : start + 2]) == "_2":
            del self.tokens[start : start + 2]
        return part

    def signed_term(self, *, is_in_sum: bool = False) -> Part:
        """A bar with scripts reaches back over one term, which must be the first."""
        start = self.position
        term = super().signed_term(is_in_sum=is_in_sum)
        if self.peek().text != EVALUATED:
            return term
        if re.search(r"\bat\(", term.text):
            raise self.refusal("one bar with scripts stands inside another. Write the inner value out")
        inside = self.tokens[start : self.position]
        self.take()
        below, above = self.scripts()
        # In x f'(x)|_{x=0}, the first factor could stand outside.
        is_product = not above and len(self.reader(inside[inside[0].text in ("+", "-") :]).factors()) > 1
        if is_in_sum or is_product or term.running or term.differentials or self.starts_factor():
            raise self.refusal("it is not clear how far the bar reaches. Write [F(x)]_a^b or [f(x)]_{x=a}")
        if not term.names.isdisjoint(self.vocabulary.sequences):
            raise self.refusal(DERIVATIVE_AT_POINT)
        value = self.between(inside, below, above) if above else self.at_point(inside, below)
        self.check_outside(inside, below, above)
        return value

    def check_outside(self, term: Tokens, below: Tokens, above: Tokens) -> None:
        r"""A \left. is not printed, so what stands before it in the term may be meant to be inside or outside."""
        start = next((i for i, token in enumerate(term) if token.opened_by == UNSEEN_BRACKET), 0)
        ends = [split(script, "=") for script in (below, above) if script]
        free = names_of(self.whole(sides[-1]) for sides in ends)
        named = [self.variable(sides[0]) for sides in ends if len(sides) > 1]
        variable = named[0] if named else self.implied_variable(self.whole(term)) or ""
        is_factor = above and self.is_known(variable) and variable in _letters(term[:start])
        differentiated = re.findall(r"(?:d|partial)(?!d|partial)([A-Za-z])", flattened(term[:start]))
        if is_factor or not free.isdisjoint(differentiated):
            raise self.refusal("the bar could reach past \\left. or stop there. Write [F(x)]_a^b or [f(x)]_{x=a}")

    def with_subscript(self, inside: Tokens) -> Part:
        """[f]_{x=a} is a value, [f]_a^b a difference, [A]_{i,j} an entry, and [f]_{i=1}^{m} a matrix by its rows."""
        below, above = self.scripts()
        sides = split(below, "=")
        if not inside:
            raise self.refusal("a bracket is empty")
        has_matrices = self.vocabulary.matrices or inside[0].text in MATRICES
        if not above and len(sides) > 1:
            return self.at_point(inside, below)
        if above and not has_matrices:
            return self.between(inside, below, above)
        if not above and has_matrices:
            return called("entry", self.whole(inside), *map(self.whole, split(below, ",")))
        if len(sides) != 2 or self.whole(sides[1]).text != "1" or not self.vocabulary.matrices:
            raise self.refusal("these scripts on a bracket are not known")
        variable = self.variable(sides[0])
        return binding("stack", self.with_bound(inside, variable), variable, self.whole(above))

    def at_point(self, inside: Tokens, below: Tokens) -> Part:
        if len(sides := split(below, "=")) != 2:
            raise self.refusal("a value at a point needs its variable, as in [f(x)]_{x=a}")
        variable = self.variable(sides[0])
        return binding("at", self.with_bound(inside, variable), variable, self.whole(sides[1]))

    def between(self, inside: Tokens, below: Tokens, above: Tokens) -> Part:
        """The value at the upper end less that at the lower. At an infinite end it is the limit."""
        ends = [split(script, "=") for script in (above, below)]
        named = {self.variable(sides[0]) for sides in ends if len(sides) > 1}
        variable = min(named, default=None)
        # Any other letter could be the variable of the integral that this is the value of.
        if not named and len((formula := self.whole(inside)).names - {*COUNTING}) == 1:
            variable = self.implied_variable(formula)
        if variable is None or len(named) > 1 or variable in ("i", *COUNTING) or max(map(len, ends)) > 2:
            raise self.refusal("it is not clear which variable takes these ends. Write [F(x)]_{x=a}^{x=b}")
        body, points = self.with_bound(inside, variable), [self.whole(sides[-1]) for sides in ends]
        if re.search(r"\b(at|limit)\(", body.text) or not body.names.isdisjoint(self.vocabulary.sequences):
            raise self.refusal("these scripts are read only on a formula with no terms or limits. Write the difference")
        high, low = (binding("limit" if point.text.endswith("oo") else "at", body, variable, point) for point in points)
        return Part(f"({high.text} - {low.text})", names=high.names | low.names)
