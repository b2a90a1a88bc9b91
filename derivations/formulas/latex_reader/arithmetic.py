"""The grammar of sums, products, fractions, powers and brackets. Each rule returns its part in the claim language."""

import re
from dataclasses import replace

from derivations.formulas.latex_reader.brackets import CURLY, OTHER_MEANINGS, has_inner_bracket
from derivations.formulas.latex_reader.dot_products import DotsReader
from derivations.formulas.latex_reader.neighbours import POINT_AS_PRODUCT
from derivations.formulas.latex_reader.ornaments import EVALUATED
from derivations.formulas.latex_reader.parts import Level, Part, called, negated, power, quotient, times
from derivations.formulas.latex_reader.symbols import OPENING, flattened, split
from derivations.formulas.latex_reader.tokens import ARROWS, END, GAP, NEW_LINE, RELATIONS, Token, Tokens
from derivations.formulas.spelling import EQUIVALENCE, IMPLICATION

JOINING_WORDS = ("if", "for", "when", "as", "and", "with", "where", "otherwise", "else", "is", "even", "odd", "all")
DERIVATIVE_AT_POINT = (
    "write the value of a derivative at a point with a prime, as in x'(0), and a factor with a product sign"
)
MONOTONE_LIMIT = (
    "this arrow states a limit and a direction. Write the limit with \\to, and the direction as an inequality"
)

TIMES = (r"\cdot", r"\times", "*")
_INFIX_CALLS = {r"\bmod": "mod", r"\odot": "hadamard", r"\otimes": "kron"}
_FENCES = {r"\lfloor": "floor", r"\lceil": "ceil", r"\lvert": "abs", r"\lVert": "norm", "|": "abs", r"\|": "norm"}
_ENDS_A_TERM = {"", *"+-,;:&", GAP, NEW_LINE, EVALUATED, *RELATIONS, *OPENING.values(), *_INFIX_CALLS}
_REFUSED = {
    r"\langle": "angle brackets are not read. Write gaussian(f, z, K) for the mean of f over z ~ N(0, K)",
    r"\pm": "'±' has two values. Write one statement for each sign",
    r"\mp": "'∓' has two values. Write one statement for each sign",
    "...": "'...' does not say how large the rest is. Write the remainder as O(g), or a sum with \\sum",
    r"\ll": "'≪' means O in some fields and o in others. Write a = O(b) or a = o(b)",
    r"\gg": "'≫' has two meanings. Write b = O(a) or b = o(a)",
    r"\lesssim": "'≲' could bound one sign or both, in a limit or everywhere. Write a = O(b), or a \\le 2b",
    r"\gtrsim": "'≳' could bound one sign or both, in a limit or everywhere. Write a = \\Omega(b), or a \\ge b/2",
    r"\propto": "write a ∝ b as a \\sim C b, with an unknown C",
    r"\lg": "\\lg has the base 2 in some fields and 10 in others. Write \\log_2 or \\log_{10}",
    **dict.fromkeys((r"\leftarrow", r"\gets"), "an assignment does not say which terms are old. Write x_{n+1} = ..."),
    EVALUATED: "it is not clear how far the bar reaches. Write [F(x)]_a^b or [f(x)]_{x=a}",
    **dict.fromkeys(
        (r"\limsup", r"\liminf"), "upper and lower limits are not read. State a limit, or a bound for all n >= N"
    ),
    r"\exists": "'∃' is not read. Give the value, or in an asymptotic statement make the constant an unknown",
    r"\notin": "'∉' is not read. Write the condition with \\ne, < or >",
    **dict.fromkeys(ARROWS, MONOTONE_LIMIT),
    r"\implies": IMPLICATION,
    **dict.fromkeys((r"\iff", r"\Leftrightarrow", r"\Longleftrightarrow"), EQUIVALENCE),
}


class ArithmeticReader(DotsReader):
    def whole(self, tokens: Tokens) -> Part:
        """Read these tokens as one expression."""
        reader = self.reader(tokens)
        if not tokens:
            raise self.refusal("a bracket, a script or an argument is empty")
        for command, build in ((r"\over", quotient), (r"\choose", lambda n, k: called("binomial", n, k))):
            if len(sides := split(tokens, command)) == 2:
                return build(*map(self.whole, sides))
        part = reader.expression()
        if reader.peek() is not END:
            raise reader.unexpected()
        return replace(part, running=frozenset(), calls=())

    def unexpected(self) -> Exception:
        token = self.peek()
        if token is END:
            return self.refusal("something is missing at the end")
        if token.text in _REFUSED:
            return self.refusal(_REFUSED[token.text])
        if token.text == ",":
            return self.refusal(
                "there is a stray comma. A sequence has one index, so write K(x, x') as K. Write decimals with a point"
            )
        if re.fullmatch(r"\\[A-Za-z]+", token.text) and token.text not in _ENDS_A_TERM:
            return self.refusal(
                f"{token} is not known. Write it in other terms, or write it out if it is a macro of your own"
            )
        return self.refusal(f"'{token}' cannot stand here")

    def expression(self) -> Part:
        terms = self.terms()
        total = terms[0][1]
        for sign, term in terms[1:]:
            if escaped := total.running & term.names:
                raise self.refusal(
                    f"it is not clear how far {min(escaped)} runs. Put brackets around what it runs over"
                )
            text = f"{total.text} {sign} {term.at_least(Level.PRODUCT)}"
            total = Part(text, Level.SUM, total.names | term.names, total.running | term.running)
        return total

    def terms(self) -> list[tuple[str, Part]]:
        """Read the terms of a sum, each with the sign before it. Those around dots become one."""
        found, dots, is_minus, is_endless = [("+", self.signed_term())], 0, False, False
        while self.peek().text in ("+", "-") and not is_endless:
            if not dots and self.peek(1).text == "..." and self.peek(2).text in ("+", "-"):
                is_minus = self.peek().text == "-"
                dots, self.position = len(found), self.position + 2
            found.append((self.take().text, self.signed_term(is_in_sum=True)))
            is_last = self.peek(2).text in _ENDS_A_TERM - {"+", "-"}
            if dots and self.peek().text in ("+", "-") and self.peek(1).text == "..." and is_last:
                is_minus |= self.peek().text == "-"
                is_endless, self.position = True, self.position + 2
        if not dots:
            return found
        signed = [term if sign == "+" else negated(term) for sign, term in found]
        read = self.dots("sum", signed, dots, "-" if is_minus else "+").read(is_endless=is_endless)
        if not read:
            raise self.refusal("it is not clear which terms the dots stand for. Write \\sum")
        return [("+", read[0]), *found[dots + 1 + read[1] :]]

    def signed_term(self, *, is_in_sum: bool = False) -> Part:
        is_negative = self.peek().text == "-"
        self.skip("+", "-")
        term = self.term()
        if self.peek().text in _INFIX_CALLS:
            function = _INFIX_CALLS[self.take().text]
            other = self.term()
            is_after_sum = function == "mod" and (is_in_sum or term.running)
            if is_negative or is_after_sum or min(term.level, other.level) < Level.POWER:
                raise self.refusal(f"it is not clear how far {function} reaches. Add brackets")
            term = called(function, term, other)
        return negated(term) if is_negative else term

    def term(self) -> Part:
        return self.joined(self.factors())

    def joined(self, factors: list[tuple[str, Part]]) -> Part:
        product = factors[0][1]
        for sign, factor in factors[1:]:
            product = times(product, factor, sign or "*")
        return product

    def factors(self) -> list[tuple[str, Part]]:
        """Read the factors of one term, each with the sign before it: "*", "/", or none."""
        found = [("", self.factor())]
        while True:
            sign = "*" if self.skip(*TIMES) else "/" if self.skip("/") else ""
            if self.peek().text == "..." and (self.peek(1).text in TIMES or self.peek(1).text not in _ENDS_A_TERM):
                self.take()
                later_sign = "*" if self.skip(*TIMES) else ""
                return [("", self.dotted_product(found, sign or later_sign, self.factors()))]
            if not sign and not self.starts_factor():
                return found
            found.append((sign, self.next_factor(*found[-1], sign)))

    def next_factor(self, last_sign: str, last: Part, sign: str) -> Part:
        if sign:
            return self.signed_factor()
        if last_sign == "/":
            raise self.refusal("a product after a slash could be above or below it. Write \\frac{a}{b}")
        self.check_neighbours()
        start = self.position
        factor = self.factor()
        self.check_product(last, factor, start)
        return factor

    def signed_factor(self) -> Part:
        if not self.skip("-"):
            return self.factor()
        return negated(self.factor())

    def starts_factor(self) -> bool:
        token = self.peek()
        if token.text in _ENDS_A_TERM or token.text in (*TIMES, "/") or (token.word and token.text in JOINING_WORDS):
            return False
        return not (self.open_bars and token.text == self.open_bars[-1])

    def factor(self) -> Part:
        part = self.primary()
        while self.peek().text in ("!", "^"):
            if self.skip("!"):
                if part.level < Level.POWER or (part.is_number and "e" in part.text):
                    raise self.refusal(
                        "it is not clear what the factorial stands on. Put it in the braces, or add brackets"
                    )
                part = self.double_factorial(part) if self.skip("!") else called("factorial", part)
            elif part.level < Level.ATOM:
                raise self.refusal("it is not clear what the power stands on. Add brackets")
            else:
                self.take()
                part = self.raised(part, self.script())
        return part

    def raised(self, base: Part, exponent: Tokens) -> Part:
        texts = [token.text for token in exponent]
        if texts == [r"\circ"] and base.is_number:
            return Part(f"({base.text}*pi/180)")
        is_matrix = not base.names.isdisjoint(self.vocabulary.matrices)
        if texts == [r"\top"] or (texts == ["T"] and is_matrix and "T" not in self.vocabulary.names):
            return replace(called("transpose", base), level=Level.POWER)
        if texts == ["-", "1"] and is_matrix:
            return replace(called("inverse", base), level=Level.POWER)
        return power(base, self.whole(exponent))

    def primary(self) -> Part:
        token = self.peek()
        if token.text.isdigit() or (token.text == "." and self.peek(1).text.isdigit()):
            return self.number()
        if token.group is not None:
            return self.group()
        if token.text in _FENCES:
            return self.fenced()
        if token.text in ("(", *OTHER_MEANINGS):
            return self.bracketed()
        if self.skip(r"\infty"):
            return Part("oo")
        if self.skip(r"\frac"):
            return quotient(self.whole(self.argument()), self.whole(self.last_argument()))
        if self.skip(r"\binom"):
            return called("binomial", self.whole(self.argument()), self.whole(self.last_argument()))
        if self.skip(r"\sqrt"):
            degree = self.whole(self.take_bracket()) if self.peek().text == "[" else Part("2")
            radicand = self.whole(self.last_argument())
            if re.fullmatch(r"\d*[13579]", degree.text) and re.fullmatch(r"-[\d./]+", radicand.text):
                return Part(f"(-({radicand.text[1:]})^(1/{degree.text}))")
            root = {"2": "sqrt", "3": "cbrt"}.get(degree.text)
            return (
                called(root, radicand)
                if root
                else Part(f"({power(radicand, quotient(Part('1'), degree)).text})", names=radicand.names | degree.names)
            )
        raise self.unexpected()

    def last_argument(self) -> Tokens:
        token = self.peek()
        if token.text in OPENING or (token.group is None and self.peek(1).text in ("^", "_")):
            raise self.refusal("TeX takes only one character for the argument. Put braces around all of it")
        return self.argument()

    def number(self) -> Part:
        """Digits may be grouped by thin spaces, as in 1\\,000 or 3.14159\\,26535."""
        is_divisor = flattened(self.tokens[max(self.position - 2, 0) : self.position]).endswith(("/", "/-"))
        text = self.digits()
        while self.is_next_group(text):
            text += self.digits()
        if self.peek().text == "." and self.peek(1).text.isdigit() and not self.peek(1).spaced:
            text += self.take().text + self.digits()
            while self.is_next_group(text):
                text += self.digits()
        if not text:
            raise self.refusal(POINT_AS_PRODUCT)
        text = re.sub(r"^0+(?=\d)", "", text if text[0] != "." else f"0{text}")
        scale = "".join(str(self.peek(i)) for i in range(5))
        if is_divisor and re.fullmatch(r"\\(times|cdot)10\^\{?[-+]?\d+\}?", scale):
            raise self.refusal("the power of ten could be above or below the slash. Write \\frac, or add brackets")
        tens = re.fullmatch(r"\\times10\^\{?(-?\d{1,4})\}?", scale)
        if tens and self.peek(5).text != "^":
            self.position += 4
            self.script()
            return Part(f"{text}e{tens[1]}", Level.POWER)
        return Part(text)

    def digits(self) -> str:
        text = self.take().text if self.peek().text.isdigit() else ""
        while self.peek().text.isdigit() and not (self.peek().spaced or self.peek().apart):
            text += self.take().text
        return text

    def is_next_group(self, text: str) -> bool:
        if not (self.peek().text.isdigit() and self.peek().apart):
            return False
        ahead = self.reader(self.tokens[self.position :])
        count = len(ahead.digits())
        return ahead.peek().text != "^" and ("." in text or count in (3, 5))

    def group(self) -> Part:
        """Braces are not printed, so they may not change the meaning."""
        tokens = self.take().group or ()
        if not tokens:
            if self.position > 1 and self.tokens[self.position - 2].text.isalnum() and self.peek().text.isdigit():
                raise self.refusal("braces are not printed, so the digits join what is before them. Write \\cdot")
            return self.primary()
        part = self.whole(tokens)
        before = self.tokens[self.position - 2] if self.position > 1 else Token("+")
        is_alone = before.text in ("+", *RELATIONS) and self.peek().text in _ENDS_A_TERM
        is_fraction = (tokens[0].text == r"\frac" and len(tokens) == 3) or len(split(tokens, r"\over")) == 2
        is_divided = (before.text == "/" or self.peek().text in ("^", "!")) and not is_fraction
        if (part.level <= Level.SIGNED and not is_alone and not is_fraction) or (
            part.level < Level.ATOM and is_divided
        ):
            raise self.refusal("braces are not printed, so the page reads otherwise. Write brackets")
        return part

    def fenced(self) -> Part:
        opening = self.peek().text
        if opening in OPENING:
            return called(_FENCES[opening], self.whole(self.take_bracket()))
        self.open_bars.append(self.take().text)
        inside = self.expression()
        if not self.skip(self.open_bars.pop()):
            raise self.refusal(f"'{opening}' is not closed")
        self.has_doubtful_bar |= self.starts_factor() and self.peek().text not in (opening, "^", "!")
        return called(_FENCES[opening], inside)

    def bracketed(self) -> Part:
        opening, is_first = self.peek().text, self.position == 0
        inside = self.whole(tokens := self.take_bracket())
        # Such brackets are needed for grouping only under a power, or around a sum that has something beside it.
        is_under_power = self.peek().text == "^" and not inside.text.isidentifier()
        is_around_sum = inside.level <= Level.SIGNED and not (
            is_first and self.peek() is END and "(" not in inside.text
        )
        is_doubtful = opening == CURLY and inside.level > Level.SUM and not has_inner_bracket(tokens)
        if opening != "(" and (is_doubtful or not (is_under_power or is_around_sum)):
            raise self.refusal(OTHER_MEANINGS[opening])
        return Part(inside.at_least(Level.ATOM), names=inside.names, inside=inside.inside or inside)
