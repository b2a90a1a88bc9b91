"""Which two factors may stand side by side with no sign, and what the reader must know to tell."""

import re
from typing import Self

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.parts import Level, Part
from derivations.formulas.latex_reader.symbols import Cursor, flattened
from derivations.formulas.latex_reader.tokens import END, Tokens, source
from derivations.formulas.latex_reader.vocabulary import Vocabulary

POINT_AS_PRODUCT = "the point could start a decimal or be a product. Write * or \\cdot, and a 0 before a decimal point"
DIGITS_IN_BRACKETS = (
    "the digits in brackets could repeat, or be an error or a factor. Write a fraction, or a product sign"
)
LONE_BRACKET = (
    "the bracket could be an argument, the number of the equation or a factor. Remove it, or write a product sign"
)
ARGUMENT_OF_TERM = (
    "the bracket could be an argument or a factor. A term has only its index, so give a parameter's value "
    "in the equations, or write a product sign"
)
# Before a bracket, each is also a well-known function, such as the count of primes.
_CONSTANTS = ("pi", "e", "euler_gamma")


class NeighbourReader(Cursor):
    """`bound` has the variables of the operators around these tokens, and `counters` those that are whole.

    `glyphs` has how each name was set in the formula, the variable of its primes, and the letters of its cyclic sums.
    It also has the names that stand free in the formula, and those that must not.
    """

    def __init__(
        self,
        tokens: Tokens,
        vocabulary: Vocabulary,
        bound: frozenset[str] = frozenset(),
        glyphs: dict[str, str] | None = None,
    ) -> None:
        super().__init__(tokens)
        self.vocabulary, self.bound, self.glyphs = vocabulary, bound, {} if glyphs is None else glyphs
        self.counters: frozenset[str] = frozenset()
        self.open_bars: list[str] = []
        # Whether a bar that was taken to close could as well have opened, as the second in |2|x| - 1|.
        self.has_doubtful_bar = False

    def is_known(self, name: str) -> bool:
        return name in self.vocabulary or name in self.bound

    def reader(self, tokens: Tokens) -> Self:
        reader = type(self)(tokens, self.vocabulary, self.bound, self.glyphs)
        reader.counters = self.counters
        return reader

    def note_free(self, name: str) -> None:
        if name not in self.bound:
            self.glyphs[f"free {name}"] = name

    def rule_out(self, name: str, cause: str) -> None:
        """The reading holds only if the name stands free nowhere in the formula. A later condition can declare it."""
        self.glyphs[f"not free {name}"] = cause

    def check_ruled_out(self) -> None:
        for key in self.glyphs:
            if key.startswith("free ") and (cause := self.glyphs.get(f"not {key}")):
                raise InputError(cause)

    def check_neighbours(self) -> None:
        """Refuse two factors side by side that could be one number or one name."""
        before, token = self.tokens[self.position - 1], self.peek()
        if "~" in token.space:
            raise self.refusal("~ is only a space in LaTeX. Write \\sim for the relation, or \\cdot for a product")
        if token.text == ".":
            raise self.refusal(POINT_AS_PRODUCT)
        if token.text in ("|", r"\|") and self.has_doubtful_bar:
            raise self.refusal("the bars could be nested or stand side by side. Write \\left| and \\right|")
        is_script = self.position > 1 and self.tokens[self.position - 2].text in ("^", "_")
        after_digit = before.text.isdigit() and not is_script
        if after_digit and token.text.isdigit():
            raise self.refusal("two numbers stand side by side. Put \\cdot between them, or join them")
        if after_digit and token.group and flattened(token.group).isdigit():
            raise self.refusal("braces are not printed, so two numbers read as one. Put \\cdot between them")
        has_digits = after_digit and token.text == "(" and flattened(self.bracket() or ()).isdigit()
        if has_digits and re.search(r"\.\d+$", source(self.tokens[: self.position])):
            raise self.refusal(DIGITS_IN_BRACKETS)
        is_fraction = token.text == r"\frac" and all(str(self.peek(i)).strip("{}").isdigit() for i in (1, 2))
        if after_digit and (is_fraction or re.fullmatch(r"\d+over\d+|frac\d+", flattened(token.group or ()))):
            raise self.refusal("this could be a mixed number or a product. Write + or \\cdot before the fraction")
        exponent = "".join(" " if self.peek(i).spaced else self.peek(i).text for i in range(3))
        if after_digit and re.match(r"[eE][-+]?\d", exponent):
            raise self.refusal("this could be a power of ten. Write 2 \\times 10^{-3}, or put \\cdot before the e")
        digits = next(i for i in range(len(self.tokens) + 1) if not self.peek(i).text.isdigit())
        if (
            digits
            and not token.font
            and before.text != r"\pi"
            and before.text.lstrip("\\").isalpha()
            and not is_script
            and self.peek(digits).text != "^"
        ):
            raise self.refusal("a number after a letter could be a subscript. Write _ or \\cdot")

    def check_product(self, first: Part, second: Part, start: int) -> None:
        """Two factors with no sign between them multiply only if both are of a kind that is written so.

        The second was read from `start` on. Text does not multiply, and nor do brackets that group nothing.
        """
        before, token = self.tokens[start - 1], self.tokens[start]
        base = self.tokens[start - 3] if start > 2 and self.tokens[start - 2].text == "^" else before
        words = [own.text for own, part in ((base, first), (token, second)) if own.word and own.text in part.names]
        if token.spaced or token.apart:
            words += self.letters_at(start)
        if unknown := next((word for word in words if not self.is_known(word)), None):
            raise self.refusal(f"the word '{unknown}' is not read. Remove it, or declare it, or write \\cdot")
        if token.text == "(" and not token.apart and before.text not in (")", "]") and self.may_apply(first, second):
            raise self.refusal(ARGUMENT_OF_TERM)
        if second.inside is None or second.inside.level <= Level.SIGNED:
            return
        is_apart = token.spaced or token.apart
        is_label = is_apart and self.peek() is END and re.fullmatch(r"[\d.]+(\*[a-d])?", second.inside.text)
        is_bare = re.fullmatch(r"[\w.]+", second.inside.text)
        is_argument = first.text in _CONSTANTS or (
            is_bare and not (before.text.isdigit() and not first.names) and not first.inside
        )
        if is_label or is_argument or (before.font and before.text == "1"):
            raise self.refusal(LONE_BRACKET)

    def may_apply(self, first: Part, second: Part) -> bool:
        r"""Whether the first is a term and the second could be its argument, as in T_n(-1) and T_n(\cos x)."""
        term = re.match(r"(\w+)[(\[]", first.text)
        if not term or term[1] not in self.vocabulary.sequences or first.level < Level.POWER:
            return False
        inside = second.inside
        return bool(inside and inside.level > Level.SUM and self.vocabulary.is_fixed(inside.names, self.counters))

    def letters_at(self, start: int) -> list[str]:
        """Return the run of letters that starts there, if it is no product of declared names."""
        run = ""
        for token, following in zip(self.tokens[start:], [*self.tokens[start + 1 :], END], strict=False):
            is_letter = re.fullmatch("[A-Za-z]", token.text) and following.text not in ("_", "^", "(", "'")
            if not is_letter or (run and (token.spaced or token.apart)):
                break
            run += token.text
        return [run] if len(run) > 1 and not all(self.is_known(letter) or letter == "e" for letter in run) else []
