"""Find the index and the sequences of some equations. The readers need both before they can tell a term from a product.

The index is the name that is shifted, as in x(n + 1), or that a derivative is taken in. A sequence is a name that has
the index as its argument, or has a derivative.
"""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from derivations.common.errors import InputError
from derivations.formulas.functions import CONSTANTS, FUNCTIONS, SPELLINGS
from derivations.formulas.latex_reader import Vocabulary, is_latex
from derivations.formulas.latex_reader.ornaments import plain_tokens
from derivations.formulas.latex_reader.raised import raised_names, with_bracketed_indices
from derivations.formulas.latex_reader.symbols import Cursor, Use, flattened, read_symbol, split, starts_symbol, uses
from derivations.formulas.latex_reader.tokens import END, GAP, NEW_LINE, RELATIONS, Token, Tokens
from derivations.formulas.latex_reader.vocabulary import Look
from derivations.formulas.printed import plain_uses
from derivations.formulas.spelling import COUNTING_NAMES, GREEK_NAMES, plain

_SHIFT = re.compile(r"([A-Za-z]+)([-+]\d+)?|\d+\+([A-Za-z]+)")
_OPERATORS = ("sum", "product", "integral", "diff", "at", "gaussian")
_CLAUSE_START = r"(?:^|[,;]|\b(?:and|with|where) )\s*"
_LETTER = rf"(?:{'|'.join(sorted(GREEK_NAMES, key=len, reverse=True))}|[A-Za-z])"
# In flattened LaTeX: \frac{dx}{dt}, \frac{d}{dt} x and dx/dt.
_LEIBNIZ = re.compile(
    rf"(?:frac(?=d|partial)|(?<![A-Za-z]))(?:d|partial)(?:\^\d)?({_LETTER}(?:_\w)?)?(?:\(\w\))?/?(?:d|partial)({_LETTER})"
)


def _uses_in(text: str, declared: Vocabulary) -> list[Use]:
    if not is_latex(text):
        return [*plain_uses(text)]
    tokens = with_bracketed_indices(plain_tokens(text), declared.raised or set(), declared)
    found = [*uses(tokens, declared)]
    # Beside x_{n+1}, the bracket in a(n + 1) is a factor.
    if any(use.place in ("_", "^") and _shift(use) for use in found):
        found = [use for use in found if use.place not in ("(", "[") or re.fullmatch(r"[A-Za-z]+", use.argument)]
    for derivative in _LEIBNIZ.finditer(flattened(tokens)):
        if derivative[0].startswith("frac") or "/" in derivative[0]:
            found.append(Use(derivative[1] or "", "d", derivative[2], 1))
    return found


def _shift(use: Use) -> tuple[str, bool] | None:
    """Return the name in the argument, and whether a number is added to it."""
    found = _SHIFT.fullmatch(use.argument)
    return (found[1] or found[3], not use.argument.isalpha()) if found and (found[1] or found[3]) != use.name else None


def _bound_names(text: str) -> set[str]:
    """The names that run in a sum, a product or an integral."""
    if is_latex(text):
        flat = flattened(plain_tokens(text))
        return {*re.findall(rf"(?:sum|prod)_(?:\d+<=?)?({_LETTER})", flat), *re.findall(rf"int_.*?d({_LETTER})", flat)}
    return set(
        re.findall(r",\s*([A-Za-z]\w*)\s*,(?=[^,]+,[^,]+\))", text) if re.search(r"sum|product|integral", text) else ()
    )


def defined_function(text: str, index: str = "") -> tuple[str, list[str]] | None:
    """Return the name and the variables, if the text starts as f(u) = or f(u, v) = does, and the index is not one."""
    head = re.match(r"\s*([A-Za-z]\w*)\(([A-Za-z]\w*(?:, ?[A-Za-z]\w*)*)\) ?=(?!=)", text)
    variables = re.split(", ?", head[2]) if head else []
    is_new = head and head[1] not in (*_OPERATORS, *SPELLINGS)
    return (head[1], variables) if head and is_new and variables != [index] else None


def closed_up(text: str) -> str:
    """Return plain text with f ( x ) == and f(x) := as f(x) =."""
    return re.sub(r"(?<=\w) *\( *([\w, ]*?) *\) *[:=]?=", r"(\1) =", text)


def function_heads(text: str) -> Iterator[tuple[str, list[str]]]:
    """List the name and the variables of each f(u) = or f(u, v) =. One such as log(y) = t defines nothing."""
    if is_latex(text):
        text = "; ".join(filter(None, map(_head_of, _latex_clauses(text))))
    for head in re.finditer(
        rf"{_CLAUSE_START}([A-Za-z]\w*)\(([A-Za-z]\w*(?:, ?[A-Za-z]\w*)*)\) =", closed_up(plain(text))
    ):
        is_elementary = head[1] in SPELLINGS and FUNCTIONS[SPELLINGS[head[1]]].elementary
        if head[1] not in (*_OPERATORS, "exp", "sqrt", "abs") and not is_elementary:
            yield head[1], re.split(", ?", head[2])


def refuse_real_index(texts: Sequence[str], rules: Sequence[str], vocabulary: Vocabulary, *, has_start: bool) -> None:
    """Only a script, a lag or the end of a sum says that the x of f(x) is whole. `texts` are the typed `rules`."""
    x = vocabulary.index
    # A claim about plain formulas such as a(k) = 1/k is judged for a real k too. With more equations it could not be.
    is_plain = not has_start and all(re.match(rf"\w+\({x}\) ?=", rule) for rule in rules)
    is_declared = re.search(rf"\bintegers? {x}\b|\b{x} ?= ?\d+ ?, ?\d+ ?,", "; ".join(texts))
    if vocabulary.continuous or x == "n" or (x in COUNTING_NAMES and (is_plain or is_declared)):
        return
    places = {
        use.place
        for text in texts
        for use in _uses_in(text, Vocabulary(raised=vocabulary.raised))
        if use.name in vocabulary.sequences
    }
    # Some programs write a function as f[x].
    if places & {"_", "^"} or ("[" in places and x not in "xyz"):
        return
    for rule in rules:
        terms = {use for use in plain_uses(rule) if use.name in vocabulary.sequences and x in use.argument}
        has_lag = len(terms) > len({use.name for use in terms}) or (has_start and any(u.argument != x for u in terms))
        if has_lag or ends_a_sum(x, rule):
            return
    raise InputError(
        f"these equations make no recursion, so {x} could be real. For a claim, define a function by one formula, "
        f"f({x}) = ..., with piecewise(...) for cases. For a sequence, write the index as n"
    )


def ends_a_sum(name: str, text: str) -> bool:
    has_sum = re.search(r"\b(sum|product)\(", text) and "integral" not in text
    return bool(has_sum and re.search(rf", ?{name}( ?[-+] ?\d+)?\)", text))


def _refuse_raised_index(texts: Sequence[str], raised: Set[str]) -> None:
    """Papers on networks write c^{l+1} for a term. Unless c is one of the `raised`, c^2 could be a term or a square."""
    flat = ";".join(";".join(map(flattened, _latex_clauses(text))) if is_latex(text) else _flat(text) for text in texts)
    for found in re.finditer(rf"(?:^|[;,])(({_LETTER})(?:_\w+)?)\^[{{(]?([A-Za-z])([-+]\d+)?[)}}]?:?=", flat):
        name, letter, index = found.group(1, 2, 3)
        has_brackets = re.search(rf"{name}\^\{{?\(", flat) and (any(map(is_latex, texts)) or "^{(" in flat)
        is_shifted = re.search(rf"{name}\^[{{(]?{index}[-+]\d", flat)
        is_read = any(Look.of(own).letter == letter for own in raised)
        if is_shifted and not is_read and not has_brackets and index not in name.partition("_")[2] and letter != "e":
            raise InputError(
                f"write {name}^{{({index})}} or {name}({index}) for a term, in every formula and first value. "
                f"Without brackets, {name}^{index} and {name}^2 are powers"
            )


def _head_of(clause: Tokens) -> str | None:
    cursor = Cursor(split(clause, *RELATIONS)[0])
    if not starts_symbol(cursor.peek()) or (symbol := read_symbol(cursor)).derivatives or symbol.above:
        return None
    if cursor.peek().text != "(":
        return None
    return f"{symbol.spelling(Vocabulary()) or ''}({flattened(cursor.take_bracket()).replace(';', ',')}) ="


def _latex_clauses(text: str) -> list[list[Token]]:
    tokens = [token for token in plain_tokens(text) if not token.text.startswith((r"\begin", r"\end", "&"))]
    return split(tokens, ",", ";", GAP, NEW_LINE, "and", "with", "where", "for", "if")


def discovered(texts: Sequence[str], declared: Vocabulary, definitions: set[str]) -> tuple[Vocabulary, str]:
    """Return the vocabulary with the sequences and functions of these equations, and the brackets of their terms.

    The names in `definitions` are declared, but may still be written with an index.
    """
    declared = replace(
        declared, raised=raised_names([plain_tokens(text) for text in texts if is_latex(text)], declared)
    )
    _refuse_raised_index(texts, declared.raised or set())
    found = [(use, bound) for text in texts for bound in [_bound_names(text)] for use in _uses_in(text, declared)]
    started = {use.name for use, _ in found if re.fullmatch(r"-?[\d./]+", use.argument)}
    shifted = {use.name for use, _ in found if _shift(use)}

    def may_move(use: Use) -> bool:
        if use.name in _OPERATORS or f"{use.name}_{use.argument}" in declared:
            return False
        is_built_in = use.name in SPELLINGS and use.place == "("
        has_own_values = is_built_in and any(_has_own_values(use.name, text) for text in texts)
        return (use.name not in declared or use.name in definitions) and (not is_built_in or has_own_values)

    found = [(use, bound) for use, bound in found if may_move(use)]
    # f'(x) is no ODE if f is a function that the equations define.
    has_steps = any((shift := _shift(use)) and shift[1] and use.name in started and not use.order for use, _ in found)
    derivatives = [use for use, _ in found if use.order and (not use.name or use.name in started or not has_steps)]
    continuous = bool(derivatives)
    index = (
        _time(derivatives, [use for use, bound in found if use.argument not in bound], declared)
        if continuous
        else _index(found, declared)
    )
    sequences = {use.name for use in derivatives if use.name and (use.argument in ("", index) or use.name in started)}
    for use, bound in found:
        mentioned = set(re.findall(r"[A-Za-z]+", use.argument))
        is_term = (shift := _shift(use)) and shift[0] in (index, *bound)
        if is_term or (use.name in started & shifted and use.place) or (use.name in started and index in mentioned):
            sequences.add(use.name)
    # x_1' makes x_1 a sequence, and not x. But x_t is x(t).
    sequences = {name.removesuffix(f"_{index}") if continuous else name for name in sequences}
    sequences -= {index, "", *(name.rpartition("_")[0] for name in sequences if continuous)}
    if continuous:
        sequences |= {use.name for use, _ in found if use.place == "(" and use.name in started and _starts(use, texts)}
    functions = dict(_defined_functions(texts, index, declared))
    # x_0 is a term of x, and s_n one of s.
    letters = {Look.of(name).letter for name in (*sequences, *functions)}
    constants = {name for text in texts for name in given_names_in(text) if Look.of(name).letter not in letters}
    vocabulary = replace(
        declared,
        names={*declared.names, index, *constants},
        functions={*declared.functions, *functions},
        defined={**declared.defined, **functions},
        sequences=sequences - functions.keys(),
        index=index,
        continuous=continuous,
        solved_for=sequences & {*started, *(use.name for use in derivatives)} if continuous else set(),
    )
    return vocabulary, "[]" if any(use.place == "[" and use.name in sequences for use, _ in found) else "()"


def given_names_in(text: str) -> Iterator[str]:
    """List the names that the text gives a value or a range. They hide what W, e or Gamma would otherwise mean."""
    if not is_latex(text):
        yield from re.findall(
            r"(?:^|[,;<>]=?|\b(?:and|with|where|for|if) )\s*([A-Za-z]\w*)\s*(?::?=|[<>])", plain(text)
        )
        return
    for clause in _latex_clauses(text):
        for side in split(clause, *RELATIONS)[:-1]:
            cursor = Cursor(side)
            if not starts_symbol(cursor.peek()) or (symbol := read_symbol(cursor)).derivatives:
                continue
            name = symbol.spelling(Vocabulary()) if cursor.peek() is END else None
            if name and symbol.above is None:
                yield name
            elif name and re.fullmatch("sigma_[A-Za-z]", name) and flattened(symbol.above or ()) == "2":
                yield f"{name}2"


def _has_own_values(name: str, text: str) -> bool:
    """Whether a function's name is that of a sequence. gamma(n) = 1/n defines gamma, but log(y) = t defines y."""
    is_defined = name in GREEK_NAMES and re.search(rf"(^|[;,]|\b(and|with|where) )\s*{name}\([a-z]\)\s*=", text)
    return bool(is_defined or re.search(rf"\b{name}\(-?\d+\)\s*=", text))


def _flat(text: str) -> str:
    return flattened(plain_tokens(text)) if is_latex(text) else text.replace(" ", "")


def _starts(use: Use, texts: Sequence[str]) -> bool:
    return any(f"{use.name}({use.argument})=" in _flat(text) for text in texts)


def _defined_functions(texts: Sequence[str], index: str, declared: Vocabulary) -> Iterator[tuple[str, tuple[str, ...]]]:
    for text in texts:
        for clause in re.split(r"q?quad|where|[,;](?![^()]*\))", _flat(text)):
            if (found := defined_function(clause.replace(";", ","), index)) and found[0] not in declared:
                yield found[0], tuple(found[1])


def _index(found: Sequence[tuple[Use, set[str]]], declared: Vocabulary) -> str:
    shifts = [
        (*shift, use.place)
        for use, bound in found
        if (shift := _shift(use)) and shift[0] not in (*bound, *CONSTANTS) and shift[0] not in declared
    ]
    moved = list(dict.fromkeys(name for name, is_shifted, _ in shifts if is_shifted))
    if len(moved) > 1:
        raise InputError(f"both {moved[0]} and {moved[1]} are used as the index. Write every equation in one of them")
    # With no lag, only a script or a counting letter makes a sequence.
    counted = [name for name, _, place in shifts if name in COUNTING_NAMES or place != "("]
    if moved or counted:
        return (moved or counted)[0]
    if shifts:
        return shifts[0][0]
    letters = [name for use, _ in found for name in re.findall(r"\b[A-Za-z]\b", re.sub(r"\d", " ", use.argument))]
    if letters:
        return letters[0]
    raise InputError(
        "no equation has a term with an index. Write x(n + 1) = ..., x'(t) = ... or f(x) = ..., "
        "and in LaTeX x_{n+1} = ... or x^{(n+1)} = ..."
    )


def _time(derivatives: Sequence[Use], found: Sequence[Use], declared: Vocabulary) -> str:
    moving = {use.name for use in derivatives}
    # In x' = -V'(x) with V(u) = u^2, u is no time.
    unknowns = moving - {use.name for use in derivatives if use.argument.partition("(")[0] in moving - {use.name}}
    named = [
        use.argument
        for use in found
        if use.name in unknowns and use.place in ("d", "(", "[") and use.argument.isalpha()
    ]
    named = named or [use.argument for use in derivatives if use.place == "_" and use.argument in ("s", "t")]
    times = list(dict.fromkeys(time for time in named if time not in moving))
    if len(times) > 1:
        raise InputError(f"both {times[0]} and {times[1]} are used as the time. Write every equation in one of them")
    if times:
        return times[0]
    bare = {use.name for use in found if not use.place} - moving
    # As in y' = x - y.
    if "x" in bare and "t" not in bare and not any(use.name == "x" and use.place for use in found):
        return "x"
    if "t" in moving or "t" in declared:
        raise InputError("t is taken, so the time needs a name. Write it in each term, as in x'(s)")
    return "t"
