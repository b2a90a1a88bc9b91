"""The grammar of names, of terms of sequences, and of the letters that have a standard meaning."""

import re
from collections.abc import Sequence
from dataclasses import replace

from derivations.formulas.functions import CONSTANTS, FUNCTIONS
from derivations.formulas.latex_reader.calls import BRACKETS, COUNTING, LANDAU, CallReader
from derivations.formulas.latex_reader.parts import Level, Part, called, names_of, power
from derivations.formulas.latex_reader.symbols import (
    Symbol,
    flattened,
    read_symbol,
    split,
    starts_symbol,
    starts_symbol_or_number,
    subscript_letters,
)
from derivations.formulas.latex_reader.tokens import END, Tokens, source
from derivations.formulas.spelling import EXPECTATION

# Functions that are set as one letter, such as \Gamma or W, by that letter.
_BY_LETTER = {
    letter: function.name
    for function in FUNCTIONS.values()
    if function.latex
    and re.fullmatch(r"[A-Z]|zeta|Gamma|Phi", letter := re.sub(r"\\mathrm|[\\{}]", "", function.latex))
}
# A subscript of C that counts. Those of C_1^2 and C_W^2 are labels of a constant.
_UPPER_INDEX = re.compile(r"[3-9]|\d\d+|\d*[i-npN]([-+].+)?|.+[-+].+")


def is_shift_of(text: str, *indices: str) -> bool:
    """Whether the text is one of the indices, give or take a whole number."""
    return any(index and re.fullmatch(rf"{index}([-+]\d+)?", text.replace(" ", "")) for index in indices)


class NameReader(CallReader):
    def primary(self) -> Part:
        self.join_letters()
        token = self.peek()
        if token.font and token.text == "1" and self.peek(1).text == "_" and token.font != "upright":
            self.position += 2
            return called("ones", *map(self.whole, split(self.script(), r"\times")))
        if self.is_expectation():
            return self.expectation()
        if token.word and token.text == "gaussian" and "gaussian" not in self.vocabulary:
            self.take()
            body, *others = split(self.take_bracket(), ",")
            count = 1 if len(others) == 2 else 2
            return self.average(body, others[:count], others[count:])
        if function := self.function_named(token):
            self.take()
            return self.named_function(function)
        return self.symbol(read_symbol(self)) if starts_symbol(token) else super().primary()

    def is_expectation(self) -> bool:
        r"""As in \mathbb{E} f(z), E[f(z)] and E_{z \sim N(0, 1)}."""
        token, after = self.peek(), self.peek(1)
        if token.text != "E" or "E" in self.vocabulary.sequences or "E" in self.vocabulary.functions:
            return False
        is_over_a_law = after.text == "_" and len(split(self.peek(2).group or (), "~=")) > 1
        is_marked = bool(token.font) and after.text != "=" and not (after.text == "_" and token.font != "bb")
        return is_over_a_law or ("E" not in self.vocabulary and (after.text == "[" or is_marked))

    def expectation(self) -> Part:
        r"""Only E_{z \sim N(0, K)}[f] says what is averaged, and over which law."""
        law = split(self.peek(2).group or (), "~=") if self.peek(1).text == "_" else []
        if len(law) != 2 or not flattened(law[1]).startswith("N(0,") or self.peek(3).text != "[":
            raise self.refusal(EXPECTATION)
        normal = self.reader(law[1][1:])
        moments = split(normal.take_bracket(), ",")
        if normal.peek() is not END or len(moments) != 2:
            raise self.refusal(EXPECTATION)
        self.position += 3
        average = self.average(self.take_bracket(), law[:1], moments[1:])
        if self.peek().text == "^":
            raise self.refusal("the power could be inside the expectation or outside it. Add brackets")
        return average

    def average(self, body: Tokens, variables: Sequence[Tokens], covariances: Sequence[Tokens]) -> Part:
        names = [self.whole(tokens) for tokens in variables]
        if not all(name.text.isidentifier() for name in names):
            raise self.refusal(EXPECTATION)
        reader = self.reader(body)
        reader.bound = self.bound | names_of(names)
        inside, others = reader.whole(body), [*map(self.whole, covariances)]
        free = inside.names - names_of(names) | names_of(others)
        return replace(called("gaussian", inside, *names, *others), names=free)

    def symbol(self, symbol: Symbol) -> Part:
        self.check_subscript(symbol)
        if (term := self.term_of(symbol)) is not None:
            return term
        name = symbol.declared(self.vocabulary)
        if name is None and (special := self.undeclared(symbol)) is not None:
            return special
        name = name or self.new_name(symbol)
        self.note_glyph(symbol, name)
        if name in self.vocabulary.functions and name not in self.bound and self.is_call(name):
            if symbol.above is not None:
                call, exponent = f"{name}({source(self.bracket() or ())})", source(symbol.above)
                written = exponent if len(exponent) == 1 else f"{{{exponent}}}"
                raise self.refusal(f"this could be a power or an iterate of {name}. Write {call}^{written} for a power")
            value = called(name, *self.own_arguments())
            return replace(value, names=value.names | ({name} & self.vocabulary.matrices))
        part = Part(name, names=frozenset([name]))
        if symbol.above is None:
            inside = self.bracket() if self.peek().text == "(" and not self.peek().apart else None
            if inside is not None and symbol.token.word:
                raise self.refusal(f"{name} is no known function. Define it, or write a product with \\cdot")
            if inside is not None and (len(split(inside, ",")) > 1 or self.is_one_symbol(inside)):
                raise self.refusal(
                    f"{name} is no function or sequence here. Declare it, or write a product with \\cdot"
                )
            return part
        raised = symbol.raised_bracket
        if raised is not None and (self.is_one_symbol(raised) or is_shift_of(flattened(raised), self.vocabulary.index)):
            raise self.refusal(f"{name} is no sequence here. Declare it, or write a power with no brackets")
        if name in self.vocabulary.sequences and self.may_be_index(symbol.above):
            index = self.vocabulary.index
            raise self.refusal(f"this could be a term or a power. Write {name}^{{({index})}} or {name}_{index}^{index}")
        if name == "e" and name in self.vocabulary.sequences and not self.vocabulary.continuous:
            raise self.refusal("e is a sequence here. Write \\exp or \\mathrm{e} for the exponential")
        return self.raised(part, symbol.above)

    def check_subscript(self, symbol: Symbol) -> None:
        """A declared name such as f_i would stay the same while the i of a sum runs."""
        label = flattened(symbol.below or ())
        letters = [*subscript_letters(symbol.below or ())]
        is_word = len(letters) > 2 and (label == "min" or not {*letters} <= {"i", *COUNTING})
        running = sorted(self.bound.intersection(letters)) if not is_word else []
        name = running and (symbol.declared(self.vocabulary) or symbol.undifferentiated.declared(self.vocabulary))
        if name:
            raise self.refusal(
                f"{name} is one declared name, which would not change while {running[0]} runs. Rename one of them"
            )

    def may_be_index(self, raised: Tokens) -> bool:
        """On a sequence that has no other index, as in x^{2n} and x^{(n)2}."""
        texts, index = [flattened([token]) for token in raised], self.vocabulary.index
        return is_shift_of("".join(texts), index) or (index in texts and not self.vocabulary.continuous)

    def is_one_symbol(self, tokens: Tokens) -> bool:
        """Nobody puts brackets around these to multiply by them."""
        return self.whole(tokens).level == Level.ATOM and (
            starts_symbol_or_number(tokens[0]) and not self.function_named(tokens[0])
        )

    def is_call(self, name: str) -> bool:
        if self.peek().text not in BRACKETS or name not in self.vocabulary.names:
            return self.peek().text in BRACKETS
        # A matrix, of which u(k) is the k-th.
        items = [self.whole(tokens) for tokens in split(self.bracket() or (), ",")]
        if self.peek().apart or not names_of(items).isdisjoint(self.vocabulary.matrices):
            return False
        is_counted = (item.text.isalnum() or is_shift_of(item.text, "i", *COUNTING) for item in items)
        if not all(is_counted) and names_of(items).isdisjoint(self.bound):
            raise self.refusal(f"this could be a product, or one of a sequence of matrices {name}. Write \\cdot")
        return True

    def new_name(self, symbol: Symbol) -> str:
        """A name that is not declared. The parser will say so, unless this is where names are declared."""
        name = symbol.spelling(self.vocabulary)
        label = flattened(symbol.below or ())
        if symbol.letter == "C" and symbol.above and not symbol.raised_bracket and _UPPER_INDEX.fullmatch(label):
            raise self.refusal(
                "C with two scripts could be a binomial coefficient, in either order. Write \\binom{n}{k}"
            )
        function = symbol.undifferentiated.declared(self.vocabulary) or ""
        if symbol.primes and function in self.vocabulary.functions and not self.vocabulary.is_value(function):
            primed = function + "'" * symbol.primes
            raise self.refusal(f"a derivative of {function} needs its argument, as in {primed}(x)")
        if name is None or label in (*self.bound, self.vocabulary.index or None):
            raise self.refusal(f"{symbol.letter} is no sequence here. Give an equation for it")
        return name

    def note_glyph(self, symbol: Symbol, name: str, key: str = "") -> None:
        r"""Fonts and variants are dropped, so \epsilon and \varepsilon in one formula would become one name."""
        self.note_free(name)
        font = "" if symbol.token.font == "upright" else symbol.token.font
        glyph = f"{font} {symbol.letter}".strip()
        if (earlier := self.glyphs.setdefault(key or name, glyph)) != glyph and not symbol.token.word:
            raise self.refusal(f"both {earlier} and {glyph} would be read as {name}. Rename one")

    def undeclared(self, symbol: Symbol) -> Part | None:
        """Read a symbol that is not declared but has a standard meaning."""
        letter, vocabulary = symbol.letter, self.vocabulary
        has_bracket = self.peek().text in BRACKETS
        if symbol.is_bare and letter in self.bound:
            return None
        if symbol.is_bare and letter == "e":
            return self.exponential(symbol)
        if symbol.is_bare and (letter in CONSTANTS or (letter == "gamma" and vocabulary.has_euler_gamma)):
            return self.with_power(Part(letter if letter != "gamma" else "euler_gamma"), symbol)
        spelling = symbol.spelling(vocabulary)
        if spelling == "gamma_E":
            return self.with_power(Part("euler_gamma"), symbol)
        if spelling and flattened(symbol.above or ()) == "2" and f"{spelling}2" in vocabulary.names:
            return Part(f"{spelling}2", Level.POWER, frozenset([f"{spelling}2"]))
        if spelling and symbol.below and (labelled := self.with_raised_label(symbol)):
            return self.symbol(labelled)
        if symbol.is_bare and has_bracket and letter in LANDAU and symbol.above is None:
            return called(letter, *self.arguments())
        if (derivative := self.derivative_of_function(symbol)) is not None:
            return derivative
        if symbol.marks or letter in self.bound or letter in vocabulary:
            return None
        if symbol.primes and symbol.undifferentiated.declared(vocabulary):
            return None
        if letter == "W" and has_bracket and flattened(symbol.below or ()) == "0":  # the principal branch
            symbol = replace(symbol, below=None)
        if letter in _BY_LETTER and has_bracket and FUNCTIONS[_BY_LETTER[letter]].subscripted == bool(symbol.below):
            order = [self.whole(symbol.below)] if symbol.below else []
            if not (letter == "I" and vocabulary.matrices):
                value = called(_BY_LETTER[letter] + "'" * symbol.primes, *order, *self.arguments())
                return power(value, self.power_on_name(symbol.above)) if symbol.above else value
        if symbol.below is None or symbol.primes:
            return None
        if letter == "H" and not (self.peek().text == "(" and not self.peek().apart) and not symbol.raised_bracket:
            if self.whole(symbol.below).names:
                return self.with_power(called("harmonic", self.whole(symbol.below)), symbol)
        elif letter == "I" and (
            vocabulary.matrices
            or vocabulary.sets_matrices
            or flattened(symbol.below) in vocabulary.names - {vocabulary.index}
        ):
            return self.with_power(called("identity", self.whole(symbol.below)), symbol)
        elif letter == "lambda" and self.peek().text == "(" and vocabulary.matrices and symbol.above is None:
            return called("eigenvalue", *self.arguments(), self.whole(symbol.below))
        return None

    def with_raised_label(self, symbol: Symbol) -> Symbol | None:
        """Return s_a^b or s_a^{(b)} as s_{ab}, if that is declared and none of its letters runs."""
        label = symbol.raised_bracket or symbol.above or ()
        joined = replace(symbol, below=[*(symbol.below or ()), *label], above=None)
        is_label = label and all(map(starts_symbol, label)) and flattened(label) != self.vocabulary.index
        return joined if is_label and joined.declared(self.vocabulary) else None

    def exponential(self, symbol: Symbol) -> Part:
        if symbol.above is None:
            return Part("exp(1)" if "e" in self.vocabulary else "e")
        return replace(called("exp", self.whole(symbol.above)), level=Level.POWER)

    def with_power(self, part: Part, symbol: Symbol) -> Part:
        return part if symbol.above is None else self.raised(part, symbol.above)

    def derivative_of_function(self, symbol: Symbol) -> Part | None:
        name = symbol.undifferentiated.declared(self.vocabulary)
        if not symbol.derivatives or name not in self.vocabulary.functions or self.peek().text != "(":
            return None
        return self.with_power(called(str(name) + "'" * symbol.derivatives, *self.arguments()), symbol)

    def term_of(self, symbol: Symbol) -> Part | None:
        """Read x_n, x^{(n)}, x(n) or x[n], and in an ODE a derivative. Return None for any other symbol."""
        vocabulary = self.vocabulary
        if symbol.is_bare and symbol.letter == "e" and symbol.token.font == "upright":
            return self.exponential(symbol)
        name, order, raised = symbol.declared(vocabulary), 0, symbol.raised_bracket
        if name in vocabulary.functions and raised and flattened(raised).isdigit() and self.peek().text == "(":
            return called(str(name) + "'" * self.order_of(raised), *self.arguments())
        if name is None and vocabulary.continuous:
            symbol, order = symbol.undifferentiated, symbol.derivatives
            name = symbol.declared(vocabulary)
        argument = None
        if name is None and symbol.below is not None and flattened(symbol.below) not in ("*", "infty"):
            name, argument = replace(symbol, below=None).declared(vocabulary), symbol.below
        if name is None or name not in vocabulary.sequences or name in self.bound:
            return None
        if raised is not None and argument is None:
            if vocabulary.continuous and flattened(raised).isdigit():
                order += self.order_of(raised)
            else:
                argument = raised
            symbol = replace(symbol, above=None)
        elif raised is not None and (self.is_one_symbol(raised) or self.whole(raised).names):
            raise self.refusal(
                f"the bracket above {name} could be a second index or a derivative. "
                "Declare the name with its subscript, or write a power with no brackets"
            )
        if argument is None and self.is_index_bracket(name):
            argument = self.take_bracket()
        if argument is None and not order:
            return called(name, *self.arguments()) if name in LANDAU and self.peek().text == "(" else None
        if symbol.below is None and symbol.above and self.may_be_index(symbol.above) and not vocabulary.continuous:
            raise self.refusal(
                f"this could be a term or a power. Write {name}_{vocabulary.index}, or brackets around the base"
            )
        self.note_glyph(symbol, name)
        if argument is None and self.bound:  # the parser says whether its time is clear
            return self.with_power(Part(name + "'" * order, names=frozenset([name])), symbol)
        index = self.whole(argument) if argument is not None else Part(vocabulary.index)
        return self.with_power(Part(vocabulary.term(name, index.text, order), names=index.names | {name}), symbol)

    def order_of(self, tokens: Tokens) -> int:
        if len(flattened(tokens)) > 2:
            raise self.refusal("the order of a derivative is past the limit")
        return int(flattened(tokens))

    def is_index_bracket(self, name: str) -> bool:
        """After a sequence, a bracket holds its index, unless a sequence stands in it as in x(1 - x)."""
        if self.peek().text not in ("(", "[") or self.peek().apart:
            return False
        inside = self.whole(self.bracket() or ())
        if name in LANDAU and self.peek().text == "(":
            if is_shift_of(inside.text, self.vocabulary.index):
                raise self.refusal(f"this could be a term of {name} or a remainder. Rename the sequence")
            return False
        if inside.names.isdisjoint(self.vocabulary.sequences):
            return True
        # In a(a(n - 1)), a(n - a(n - 1)) and x(t - tau(t)), it is an index after all.
        has_term = bool(re.search(r"\w[(\[]", inside.text))
        is_nested = has_term and name in inside.names and not self.vocabulary.continuous
        is_delayed = inside.text.startswith(f"{self.vocabulary.index} - ") and (has_term or name not in inside.names)
        if not (is_nested or is_delayed):
            self.vocabulary.check_factor(name)
        return is_nested or is_delayed
