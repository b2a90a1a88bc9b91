r"""A letter with its accents and scripts, such as \hat{q}^{*}_{ab}, and the name that it stands for."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.tokens import END, Token, Tokens, source, tokenize
from derivations.formulas.latex_reader.vocabulary import ACCENTS, Vocabulary
from derivations.formulas.spelling import GREEK_NAMES

OPENING = {
    "(": ")", "[": "]", r"\{": r"\}", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil", r"\lvert": r"\rvert",
    r"\lVert": r"\rVert", r"\langle": r"\rangle",
}  # fmt: skip
FIRST_POWER = "the exponent could be 1 or the whole fraction. Put all of it in brackets, or in LaTeX in braces"
_VARIANTS = {
    "ell": "l",
    "hbar": "hbar",
    **{f"var{name}": name for name in ("epsilon", "theta", "pi", "rho", "sigma", "phi", "kappa")},
}
_DOTS = {"dot": 1, "ddot": 2, "dddot": 3}
_IN_SUBSCRIPTS = {r"\infty": "inf", "*": "star", ",": "_", r"\max": "max", r"\min": "min"}
_SIGNS = {"+": "plus", "-": "minus"}


class Cursor:
    """A place in a list of tokens."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.position = list(tokens), 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[self.position + ahead] if self.position + ahead < len(self.tokens) else END

    def take(self) -> Token:
        if (token := self.peek()) is END:
            raise InputError(f"something is missing after '{source(self.tokens[-6:])}'")
        self.position += 1
        return token

    def skip(self, *texts: str) -> bool:
        """Pass the next token if it is one of these, and say whether it was."""
        found = self.peek().text in texts
        self.position += found
        return found

    def refusal(self, cause: str) -> InputError:
        return InputError(f"near '{source(self.tokens[max(0, self.position - 6) : self.position + 4])}', {cause}")

    def argument(self) -> Tokens:
        r"""Take the argument of a command or a script: a group, or one token as in \frac12."""
        token = self.take()
        return [token] if token.group is None else token.group

    def script(self) -> Tokens:
        token, tokens = self.peek(), self.argument()
        if token.group is None:
            if token.text in OPENING or (token.text in "+-" and starts_symbol_or_number(self.peek())):
                raise self.refusal("TeX takes only one character for the script. Put braces around all of it")
            if token.text.isdigit() and self.peek().text.isdigit() and not (self.peek().spaced or self.peek().apart):
                raise self.refusal("TeX takes only one digit for the script. Put braces around all that belong to it")
            if token.text.isdigit() and self.peek().text == "." and self.peek(1).text.isdigit():
                raise self.refusal("TeX takes only one digit for the script. Put braces around the number")
            is_raised = self.position > 1 and self.tokens[self.position - 2].text == "^"
            if is_raised and token.text == "1" and self.peek().text == "/":
                raise self.refusal(FIRST_POWER)
            if token.text == r"\frac":
                return [token, self.take(), self.take()]
        return tokens

    def bracket(self, ahead: int = 0) -> Tokens | None:
        """Return what stands in the bracket that opens there, without taking it."""
        if self.peek(ahead).text not in OPENING:
            return None
        depth, start = 0, self.position + ahead
        for position in range(start, len(self.tokens)):
            depth += (self.tokens[position].text in OPENING) - (self.tokens[position].text in OPENING.values())
            if depth == 0:
                return self.tokens[start + 1 : position]
        raise self.refusal(f"'{self.peek(ahead).text}' is not closed")

    def take_bracket(self) -> Tokens:
        inside, opening = self.bracket(), self.peek().text
        if inside is None:
            raise self.refusal("a bracket is needed")
        self.position += len(inside) + 1
        if not self.skip(OPENING[opening]):
            raise self.refusal(f"'{opening}' is closed by '{self.peek().text}'")
        return inside


def split(tokens: Tokens, *separators: str) -> list[list[Token]]:
    """Cut at each separator that stands outside all brackets and environments."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += token.text in OPENING or token.text.startswith(r"\begin{")
        depth -= token.text in OPENING.values() or token.text.startswith(r"\end{")
        if depth == 0 and token.text in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def separators(tokens: Tokens, *texts: str) -> list[str]:
    """Return the separators at which `split` cuts."""
    ends = itertools.accumulate(len(part) + 1 for part in split(tokens, *texts)[:-1])
    return [tokens[end - 1].text for end in ends]


def letter_of(token: Token) -> str | None:
    """Return the name of a Latin or Greek letter, or a word."""
    name = token.text.removeprefix("\\")
    if (
        token.word
        or re.fullmatch("[A-Za-z]", token.text)
        or (name != token.text and name in (*GREEK_NAMES, *_VARIANTS))
    ):
        return name
    return None


def starts_symbol(token: Token) -> bool:
    return letter_of(token) is not None or (token.text.startswith("\\") and token.text[1:] in (*ACCENTS, *_DOTS))


def starts_symbol_or_number(token: Token) -> bool:
    return starts_symbol(token) or token.text.isdigit()


@dataclass(frozen=True)
class Symbol:
    """`marks` are its accents and its star. `above` is what else is raised, once stars and primes are taken out."""

    token: Token
    letter: str
    marks: tuple[str, ...] = ()
    primes: int = 0
    below: Tokens | None = None
    above: Tokens | None = None

    @property
    def is_bare(self) -> bool:
        return not self.marks and not self.primes and self.below is None

    @property
    def derivatives(self) -> int:
        return self.primes + sum(_DOTS.get(mark, 0) for mark in self.marks)

    @property
    def undifferentiated(self) -> "Symbol":
        return replace(self, primes=0, marks=tuple(mark for mark in self.marks if mark not in _DOTS))

    @property
    def raised_bracket(self) -> Tokens | None:
        """The n of x^{(n)}."""
        if not self.above or self.above[0].text != "(":
            return None
        inside = Cursor(self.above).bracket()
        return inside if inside is not None and len(inside) + 2 == len(self.above) else None

    def spelling(self, vocabulary: Vocabulary) -> str | None:
        """Return it as a name, whether declared or not, or None if its subscript is no label."""
        label = "" if self.below is None else _label(self.below, vocabulary)
        if label is None:
            return None
        parts = [part for part in (label, *self.marks, *["prime"] * self.primes) if part]
        own = "_".join([self.letter, *parts])
        return own if vocabulary.declared_as(own) else "_".join([_VARIANTS.get(self.letter, self.letter), *parts])

    def declared(self, vocabulary: Vocabulary) -> str | None:
        spelling = self.spelling(vocabulary)
        if spelling is None:
            return None
        by_notation = (name for name, latex in vocabulary.notation.items() if _in_notation(latex) == spelling)
        return next((name for name in by_notation if name in vocabulary), None) or vocabulary.declared_as(spelling)


def _in_notation(latex: str) -> str | None:
    """Return the spelling of notation that is one symbol, less an index that is raised in brackets."""
    with suppress(InputError):
        cursor = Cursor(tokenize(f"${latex.strip().strip('$')}$"))
        if starts_symbol(cursor.peek()):
            symbol = read_symbol(cursor)
            if cursor.peek() is END and (symbol.above is None or symbol.raised_bracket):
                return symbol.spelling(Vocabulary())
    return None


def _label(tokens: Tokens, vocabulary: Vocabulary) -> str | None:
    if len(tokens) == 1 and tokens[0].text in _SIGNS:
        return _SIGNS[tokens[0].text]
    pieces = []
    for token in tokens:
        if token.group is not None:
            piece = _label(token.group, vocabulary)
        elif letter := letter_of(token):
            piece = letter if letter in vocabulary else _VARIANTS.get(letter, letter)
        elif token.text.isdigit() or token.text == "_":
            piece = token.text
        else:
            piece = _IN_SUBSCRIPTS.get(token.text)
        if piece is None:
            return None
        pieces.append(piece)
    return "".join(pieces).strip("_") or None


def subscript_letters(tokens: Tokens) -> Iterator[str]:
    """List the letters, apart from those that are set upright as a label."""
    for token in tokens:
        if token.group is not None:
            yield from subscript_letters(token.group)
        elif letter_of(token) and not token.word and token.font != "upright":
            yield flattened([token])


def read_symbol(cursor: Cursor) -> Symbol:
    token = cursor.take()
    if letter := letter_of(token):
        return _with_scripts(cursor, Symbol(token, letter))
    inner = Cursor(cursor.argument())
    if not starts_symbol(inner.peek()):
        raise cursor.refusal(f"{token} must stand on one letter")
    symbol = read_symbol(inner)
    if inner.peek() is not END or (symbol.above is not None and symbol.raised_bracket is None):
        raise cursor.refusal(f"{token} must stand on one letter")
    return _with_scripts(cursor, replace(symbol, marks=(*symbol.marks, token.text[1:])))


def _with_scripts(cursor: Cursor, symbol: Symbol) -> Symbol:
    while cursor.peek().text in ("_", "^", "'"):
        mark = cursor.take().text
        if mark == "'":
            if symbol.above is not None:
                raise cursor.refusal("a prime stands on a power. Put it on the letter")
            symbol = replace(symbol, primes=symbol.primes + 1)
            continue
        if (symbol.below if mark == "_" else symbol.above) is not None:
            raise cursor.refusal("there is a double script. Add brackets")
        script = list(cursor.script())
        if mark == "_":
            symbol = replace(symbol, below=script)
            continue
        while script and script[0].text in ("*", r"\prime", "'"):
            is_star = script.pop(0).text == "*"
            symbol = (
                replace(symbol, marks=(*symbol.marks, "star")) if is_star else replace(symbol, primes=symbol.primes + 1)
            )
        symbol = replace(symbol, above=script or None)
    return symbol


class Use(NamedTuple):
    """A name with an `argument` such as "n+1". `place` is "_", "^", "(" or "[", and `order` counts derivatives."""

    name: str
    place: str = ""
    argument: str = ""
    order: int = 0


def uses(tokens: Tokens, vocabulary: Vocabulary) -> Iterator[Use]:
    """List each symbol with each thing that could be its index. This needs no grammar, and so no sequences."""
    cursor = Cursor(tokens)
    while (token := cursor.peek()) is not END:
        if not starts_symbol(token):
            yield from uses(cursor.take().group or (), vocabulary)
            continue
        symbol = read_symbol(cursor)
        if symbol.declared(vocabulary) is None:
            yield from _uses_of(symbol, cursor, vocabulary)
        yield from uses([*(symbol.below or ()), Token(","), *(symbol.above or ())], vocabulary)


def _uses_of(symbol: Symbol, cursor: Cursor, vocabulary: Vocabulary) -> Iterator[Use]:
    plain, order = symbol.undifferentiated, symbol.derivatives
    name = plain.spelling(vocabulary)
    if name and symbol.raised_bracket is not None:
        yield Use(name, "^", flattened(symbol.raised_bracket), order)
    elif symbol.below is not None and (stem := replace(plain, below=None).spelling(vocabulary)):
        yield Use(stem, "_", flattened(symbol.below), order)
    if name and cursor.peek().text in ("(", "[") and not cursor.peek().apart:
        yield Use(name, cursor.peek().text, flattened(cursor.bracket() or ()), order)
    if name:
        yield Use(name, order=order)


def flattened(tokens: Tokens) -> str:
    """Return the tokens as bare text with no spaces, as in "l+1"."""
    texts = (flattened(token.group) if token.group is not None else token.text.removeprefix("\\") for token in tokens)
    return "".join(_VARIANTS.get(text, text) for text in texts)


def is_one_bracket(tokens: Tokens) -> bool:
    return len(Cursor(tokens).bracket() or ()) + 2 == len(tokens)
