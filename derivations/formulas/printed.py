"""Plain text as papers and OEIS print recurrences: x_{n+1}, dx/dt, 2n and n!, in the claim language's own spelling.

These forms are read only where a recursion is given by its equations, since only the sequences' names settle them.
"""

import re
import unicodedata
from collections.abc import Iterator

from derivations.common.errors import InputError
from derivations.formulas.functions import CONSTANTS
from derivations.formulas.latex_reader import Vocabulary
from derivations.formulas.latex_reader.arithmetic import DERIVATIVE_AT_POINT
from derivations.formulas.latex_reader.neighbours import (
    ARGUMENT_OF_TERM,
    DIGITS_IN_BRACKETS,
    LONE_BRACKET,
    POINT_AS_PRODUCT,
)
from derivations.formulas.latex_reader.symbols import FIRST_POWER, Use
from derivations.formulas.spelling import EQUIVALENCE, GREEK_NAMES, plain

_NAME = r"(?<![\w.])([A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*)"
_TOKEN = re.compile(r"\s*(?:(\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+(?:[eE][-+]?\d+)?)|([A-Za-z_]\w*'*)|(\*\*|!=|\S))")
_WORDS = (
    "if",
    "and",
    "for",
    "as",
    "in",
    "with",
    "where",
    "when",
    "all",
    "every",
    "each",
    "any",
    "integer",
    "integers",
    "real",
)
_LEIBNIZ = re.compile(
    r"(?<![\w.])d(?:\^?\(?(?P<order>\d)\)?)? ?(?P<name>[A-Za-z]\w*)(?:\((?P<point>\w+)\))? ?/ ?"
    r"d(?P<time>[A-Za-z]+)(?P<power>\^?\d|\^\(\d\))?"
)
# A bracket that holds no condition.
_BRACKET = r"\(((?:[^()<>]|\([^()]*\))*)\)"
# A name with a script, and then such a bracket under no power.
_SCRIPT_AND_BRACKET = re.compile(
    rf"{_NAME}(?:_\d+|_[A-Za-z]|_\{{[^{{}}]+\}}|_\([^()]+\)|\^\{{\([^{{}}]+\)\}})"
    rf"{_BRACKET}(?!\s*(?:\^|\*\*|!))"
)

# Forms that would pass for products or quotients once each * is written in.
_TWO_READINGS = {
    r"\d ?[¼-¾⅐-⅞]": "this could be a mixed number or a product. Write + or * before the fraction",
    r"√ ?[\d.]+[^\W\d_]": "it is not clear how far the root reaches. Write sqrt(...)",
    r"\d\.\d+\(\d+\)": DIGITS_IN_BRACKETS,
    r"\^-?1/\d": FIRST_POWER,
}


def _in_ascii(text: str) -> str:
    """Lowered and bracketed scripts keep their extent, which `plain` would lose: xₙ₊₁ becomes x_{n+1}."""
    text = unicodedata.normalize("NFD", text).replace("\u0307", "'").replace("\u0308", "''")
    text = unicodedata.normalize("NFC", text).translate({0x2032: "'", 0x2019: "'", 0x2033: "''", 0x2034: "'''"})
    text = re.sub(r"[ₐ-ₜᵢⱼ₀-₉]*[₊₋][ₐ-ₜᵢⱼ₀-₉]+", lambda run: f"_{{{plain(run[0]).lstrip('_')}}}", text)
    return plain(re.sub("⁽([^⁾]*)⁾", lambda run: f"^{{({plain(unicodedata.normalize('NFKC', run[1]))})}}", text))


def _with_brackets(text: str) -> str:
    """x_{n+1}, x_(n+1) and x^{(n+1)} become x(n+1)."""
    text = re.sub(r"(?<=\w)_\{([^{}]*)\}|(?<=\w)\^\{\(([^{}]*)\)\}", lambda found: f"({found[1] or found[2]})", text)
    return re.sub(r"(?<=\w)_\(", "(", text)


def plain_uses(text: str) -> Iterator[Use]:
    """List each name with each thing that could be its index. A derivative's argument is its variable."""
    text = _with_brackets(_in_ascii(text))
    for found in re.finditer(r"(?<![\w.])[\d.]+([A-Za-z])(?![\w'(\[])", text):  # the x of 2x
        yield Use(found[1])
    for found in _LEIBNIZ.finditer(text):
        yield Use(found["name"], "d", found["time"], int(found["order"] or 1))
    for found in re.finditer(rf"\bdiff\(\s*{_NAME}(?:\(\w+\))?\s*,\s*(\w+)", text):
        yield Use(found[1], "d", found[2], 1)
    for found in re.finditer(rf"{_NAME}('*)\s*(?=(?:([(\[])([^()\[\],]*))?)", _LEIBNIZ.sub(r"\g<name>", text)):
        name, order = found[1], len(found[2])
        stem, _, subscript = name.rpartition("_")
        if found[3]:
            yield Use(name, found[3], found[4].replace(" ", ""), order)
            continue
        if stem:
            yield Use(stem, "_", subscript, order)
        yield Use(name, order=order)


def from_printed(text: str, vocabulary: Vocabulary) -> str:
    """Return the text with each term in brackets, each derivative as primes, and each product with its *.

    >>> from_printed("x_{n+1} = 2n x_n + (n+1)!", Vocabulary({"n"}, sequences={"x"}, index="n"))
    'x(n+1) = 2*n*x(n) + factorial(n+1)'
    """
    for found in re.finditer(rf"{_NAME}\^\((\d+)\)", text) if vocabulary.continuous else ():
        if found[1] in vocabulary.sequences:
            raise InputError(f"'{found[0]}' could be a derivative or a power. Write primes, or {found[1]}^{found[2]}")
    for pattern, cause in _TWO_READINGS.items():
        if doubtful := re.search(pattern, text):
            raise InputError(f"near '{doubtful[0]}', {cause}")
    if re.search(r"γ ?\(", text) and "gamma" not in vocabulary:
        raise InputError("γ is not declared. Give it a value or a range, or write Γ(...) for the gamma function")
    # Nobody writes 1e for e.
    for found in re.finditer(r"(?<![\w.])(?!1[eE])[\d.]+([eE])[-+]\d+", text):
        if found[1] in vocabulary:
            raise InputError(f"'{found[0]}' could be a power of ten or hold {found[1]}. Write * or 10^(...)")
    text = re.sub(r"(?<![\w.])([\d.]*\d)(?=[A-Za-z]+(?:_|\^\{))", r"\1 ", _in_ascii(text))
    _refuse_argument_of_term(text, vocabulary)
    for found in re.finditer(rf"{_NAME} *(?:\^|\*\*)(?!\{{\()", text):
        if found[1] in (vocabulary.raised or ()):
            raise InputError(
                f"'{found[0]}' could start a term or a power. Write {found[1]}(2), or {found[1]}({vocabulary.index})^2"
            )

    def scripted(found: re.Match[str]) -> str:
        name, argument = found[1], found[2] or found[3] or found[4]
        return vocabulary.term(name, argument) if name in vocabulary.sequences else found[0]

    def subscripted(found: re.Match[str]) -> str:
        stem, _, subscript = found[1].rpartition("_")
        if found[1] in vocabulary or stem not in vocabulary.sequences or not re.fullmatch(r"\d+|[A-Za-z]", subscript):
            return found[0]
        if found[2] and not subscript.isdigit():
            raise InputError(
                f"in '{found[0]}', the number could be part of the index. Write {stem}({subscript}{found[2]})"
            )
        return vocabulary.term(stem, subscript) + (found[2] or "")

    def derivative(found: re.Match[str]) -> str:
        name, order, power = found["name"], found["order"] or "1", (found["power"] or "1").strip("^()")
        if name not in vocabulary.sequences or found["time"] != vocabulary.index or order != power:
            return found[0]
        if _starts_point(found.string[found.end() :].lstrip(), vocabulary):
            raise InputError(f"after '{found[0]}', {DERIVATIVE_AT_POINT}")
        return vocabulary.term(name, found["point"] or found["time"], int(order))

    text = re.sub(rf"{_NAME}(?:_\{{([^{{}}]+)\}}|_\(([^()]+)\)|\^\{{\(([^{{}}]+)\)\}})", scripted, text)
    for found in re.finditer(rf"{_NAME}\^\(?{vocabulary.index}\b", text):
        if found[1] in vocabulary.sequences - {"e"} and not vocabulary.continuous:
            term = vocabulary.term(found[1], vocabulary.index)
            raise InputError(f"'{found[0]}' could start a term or a power. Write {term}, or {term}^{vocabulary.index}")
    text = re.sub(rf"{_NAME}([-+]\d+)?", subscripted, text)
    return _with_operators(_LEIBNIZ.sub(derivative, text) if vocabulary.continuous else text, vocabulary)


def _refuse_argument_of_term(text: str, vocabulary: Vocabulary) -> None:
    """As in T_n(-1) and T_{n+1}(cos(x))."""
    counters = set(re.findall(r", *([A-Za-z]\w*) *,", text))
    for found in _SCRIPT_AND_BRACKET.finditer(text):
        is_term = found[1] in vocabulary.sequences and found[0].partition("(")[0] not in vocabulary
        names = set(re.findall(r"[A-Za-z][A-Za-z0-9]*", found[2])) | set(re.findall(r"[A-Za-z]\w*", found[2]))
        is_sum = _sum_in_bracket(text[found.start(2) :])
        if is_term and not is_sum and vocabulary.is_fixed(names, counters):
            raise InputError(f"in '{found[0]}', {ARGUMENT_OF_TERM}")


def _with_operators(text: str, vocabulary: Vocabulary) -> str:
    """Write * between factors that stand side by side, and factorial(...) for !."""
    done = ""
    # Where the last operand starts in `done`, where its whole power does, and the same outside each open bracket.
    operand = factor = 0
    outside: list[tuple[int, int]] = []
    last, after_operand = "", False
    for found in _TOKEN.finditer(text):
        number, name, sign = found.groups()
        token = number or name or sign
        blank = found[0].removesuffix(token)
        is_bracket = sign in ("(", "[")
        is_number_name = (
            last in vocabulary.names and last not in vocabulary.functions and last not in vocabulary.sequences
        )
        is_argument = is_bracket and re.fullmatch(r"[A-Za-z_]\w*'*", last) and after_operand
        if is_argument and sign == "(" and (summed := _sum_in_bracket(text[found.end() :])):
            # As in n(n + 1), and in an ODE y(1 - y).
            words = set(re.findall(r"\w+", summed))
            is_factor = last in vocabulary.sequences and words & vocabulary.solved_for
            if is_factor:
                vocabulary.check_factor(last)
            is_argument = not (is_number_name or (is_factor and vocabulary.index not in words))
        starts = bool(number or (name and name not in _WORDS) or (is_bracket and not is_argument))
        # As in x(n) -> 0 (n -> oo).
        is_condition = sign == "(" and re.match(r"[^()]*[<>][^()]*\)", text[found.end() :])
        if after_operand and number and number.startswith("."):
            raise InputError(f"in '{done[factor:]}{found[0]}', {POINT_AS_PRODUCT}")
        if starts and after_operand and not (number and last[-1] not in ")]") and sign != "[" and not is_condition:
            if done[:factor].rstrip("+- ").endswith("/") or (operand != factor and not blank):
                raise InputError(
                    f"in '{done[factor:]}{found[0]}', it is not clear what is multiplied. Add brackets or *"
                )
            _check_product(done[operand:], found[0], text[found.end() :], vocabulary)
            done, blank = f"{done}*", ""
        if starts:
            is_exponent = re.search(r"(\^|\*\*)\s*-?\s*$", done)
            operand = len(done) + len(blank)
            factor = factor if is_exponent else operand
        if sign == "!" and after_operand and last != "!":
            if operand != factor:
                raise InputError(f"in '{done[factor:]}!', it is not clear what the factorial stands on. Add brackets")
            inner = done[operand:]
            done = f"{done[:operand]}factorial{inner if inner.startswith('(') else f'({inner})'}"
        else:
            done += blank + token
        if is_bracket:
            outside.append((operand, factor))
        elif sign in (")", "]") and outside:
            operand, factor = outside.pop()
        after_operand = bool(number or (name and name not in _WORDS) or sign in (")", "]", "!"))
        last = token
    return done.strip()


def _check_product(first: str, token: str, rest: str, vocabulary: Vocabulary) -> None:
    """Two factors with no sign between them multiply only if both are of a kind that is written so.

    The second is the `token`, with the blank before it, and goes on in the `rest` of the text.
    """
    second, is_apart = token.strip(), token != token.strip()
    is_called = rest.startswith(("(", "["))
    for word in (first, *([] if is_called else [second])):
        is_word = word.isalpha() and len(word) > 1 and word not in (*GREEK_NAMES, *CONSTANTS)
        if word in ("only", "iff") and word not in vocabulary:
            raise InputError(EQUIVALENCE)
        if is_word and word not in vocabulary:
            raise InputError(f"the word '{word}' is not read. Remove it, or declare it, or write a product with *")
    if second[0].isdigit() and not re.match(r"\s*(\^|\*\*)", rest):
        raise InputError(f"in '{first}{token}', the number could be a power that has lost its ^. Write ^ or *")
    lone = re.match(r"\s*(?:[\w.]+|\d+-\d+)\s*\)(?!\s*(\^|\*\*|!))", rest) if second == "(" else None
    if lone and (is_apart or first[0].isalpha()):
        raise InputError(f"in '{first}{token}{lone[0]}', {LONE_BRACKET}")


def _starts_point(text: str, vocabulary: Vocabulary) -> bool:
    """Whether it opens with a bracket that holds no sum, sequence, function or condition."""
    bracket = re.match(_BRACKET, text)
    if not bracket or _sum_in_bracket(text[1:]):
        return False
    return vocabulary.varying.isdisjoint(re.findall(r"[A-Za-z]\w*", bracket[1]))


def _sum_in_bracket(text: str) -> str:
    """Return what the bracket that was just opened holds, if that is a sum."""
    depth, is_sum = 0, False
    for position, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if depth < 0 or (depth == 0 and character == ","):
            return text[:position] if is_sum else ""
        is_sum |= depth == 0 and position > 0 and character in "+-"
    return ""
