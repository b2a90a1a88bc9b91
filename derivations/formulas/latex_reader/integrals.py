"""The grammar of integrals, with the differential last or first."""

import re
from dataclasses import replace
from itertools import pairwise

from derivations.formulas.latex_reader.operators import OperatorReader
from derivations.formulas.latex_reader.parts import Part, binding
from derivations.formulas.latex_reader.symbols import flattened, read_symbol, split, starts_symbol
from derivations.formulas.latex_reader.tokens import END, RELATIONS, Token, Tokens

_UNCLEAR_END = "it is not clear how far the integral reaches. Put its differential last, or brackets around it"


class IntegralReader(OperatorReader):
    def primary(self) -> Part:
        return self.integral() if self.peek().text == r"\int" else super().primary()

    def factors(self) -> list[tuple[str, Part]]:
        r"""In \int_1^x \ln x\,dx/x, the integrand may go on after the differential."""
        found, ended = super().factors(), set[str]()
        for _, part in found:
            if not ended.isdisjoint(part.names):
                raise self.refusal(_UNCLEAR_END)
            ended |= part.differentials
        return found

    def integral(self) -> Part:
        is_operand = self.is_operand() or _may_take_factors(self.tokens[: self.position])
        self.take()
        ends = self.scripts()
        if not ends[1] and len(ends[0]) == 1 and ends[0][0].text == "R" and ends[0][0].font == "bb":
            ends = [Token("-"), Token(r"\infty")], [Token(r"\infty")]
        if not all(ends):
            raise self.refusal("an integral needs both its ends, as in \\int_0^1")
        tokens, variable, is_open = self.up_to_differential()
        first, last = (self.whole(self.without_variable(end, variable)) for end in ends)
        if is_open:
            whole = binding("integral", self.after_differential(tokens, variable, is_operand), variable, first, last)
            return replace(whole, running=frozenset([variable]))
        body = self.with_bound(tokens or [Token("1")], variable)
        return replace(binding("integral", body, variable, first, last), differentials=body.differentials | {variable})

    def with_bound(self, tokens: Tokens, variable: str) -> Part:
        reader = self.reader(tokens)
        reader.bound = self.bound | {variable}
        return reader.whole(tokens)

    def after_differential(self, start: Tokens, variable: str, is_operand: bool) -> Part:
        r"""Read the rest of the term. `start` is what the differential leaves of \frac{dz}{2\pi}."""
        if variable in self.bound or variable in self.vocabulary.varying:
            raise self.refusal(_UNCLEAR_END)
        self.rule_out(variable, f"{variable} stands outside the integral too, so {_UNCLEAR_END}")
        self.tokens[self.position : self.position] = start
        body = self.body("integral", variable, is_operand=is_operand, counts=False)
        has_other_term = self.peek().text in ("+", "-") and self.peek(1).text != r"\int"
        # With no variable in it, this is the dF(x) of a measure. A d in it starts a second differential.
        if has_other_term or variable not in body.names or re.search(r"\bd\*", body.text):
            raise self.refusal(_UNCLEAR_END)
        return body

    def without_variable(self, end: Tokens, variable: str) -> Tokens:
        r"""Take the x = off an end, as in \int_{x=0}^1."""
        sides = split(end, "=")
        return sides[1] if len(sides) == 2 and self.variable(sides[0]) == variable else end

    def up_to_differential(self) -> tuple[Tokens, str, bool]:
        r"""Take the integrand and its dx, which may be the last factor of the numerator in \frac{dx}{x}.

        Say too whether the integrand goes on after it.
        """
        start, inner = self.position, 0
        while self.peek() is not END and self.peek().text not in RELATIONS:
            self.tokens[self.position : self.position + 1] = self.spelt_out([self.peek()])
            token, top = self.peek(), self.spelt_out(self.peek(1).group or ())
            if token.text == r"\frac" and not inner and len(top) > 1 and self.is_differential(*top[-2:]):
                numerator = replace(self.peek(1), group=top[:-2] or (Token("1"),))
                self.position += 2
                integrand = [*self.tokens[start : self.position - 1], numerator, self.take()]
                return (
                    integrand,
                    self.variable(top[-1:]),
                    self.goes_on(is_first=token is integrand[0] and len(top) == 2),
                )
            if self.is_differential(token, self.peek(1)) and not (inner := inner - 1) + 1:
                integrand = self.tokens[start : self.position]
                self.take()
                before = self.position
                read_symbol(self)
                variable = self.variable(self.tokens[before : self.position])
                return integrand, variable, not integrand and self.goes_on(is_first=True)
            inner += token.text == r"\int"
            self.position += 1 if (inside := self.bracket()) is None else len(inside) + 2
        raise self.refusal("an integral needs its differential at the end, as in \\,dx")

    def spelt_out(self, tokens: Tokens) -> tuple[Token, ...]:
        r"""Write a last \mathrm{dx} as \mathrm{d}x, unless dx is a declared name."""
        last = tokens[-1] if tokens else END
        if not (last.word and re.fullmatch("d[A-Za-z]", last.text)) or self.is_known(last.text):
            return tuple(tokens)
        return (*tokens[:-1], replace(last, text="d", word=False, font="upright"), Token(last.text[1]))

    def goes_on(self, *, is_first: bool) -> bool:
        """Only a differential that stands first has its integrand after it, and then with no sign between them."""
        if self.peek().text in ("/", r"\cdot") or (self.starts_factor() and not is_first):
            raise self.refusal(_UNCLEAR_END)
        return self.starts_factor()

    def is_differential(self, first: Token, second: Token) -> bool:
        is_marked = first.font == "upright" or first.apart or first.text == r"\dd" or not self.is_known("d")
        return first.text in ("d", r"\dd") and is_marked and starts_symbol(second) and not second.apart


def _may_take_factors(tokens: Tokens) -> bool:
    """Whether they could hold a product or a derivative, whose value depends on which factors it reaches."""
    are_differentials = [flattened(token.group or ()).startswith(("d", "partial")) for token in tokens]
    return any(token.text == r"\prod" for token in tokens) or any(map(all, pairwise(are_differentials)))
