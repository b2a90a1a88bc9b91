r"""Iterates with a raised index and no brackets, as in x^{k+1} = x^k - \eta f'(x^k).

A left side x^{k+1}, or one with a difference of such terms, shows the notation, if x has no other index in the
equations. Then (x^k)^2 is a square.
"""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.symbols import Cursor, Symbol, flattened, read_symbol, split, starts_symbol
from derivations.formulas.latex_reader.tokens import END, GAP, NEW_LINE, Token, Tokens
from derivations.formulas.latex_reader.vocabulary import Vocabulary

_SHIFT = re.compile(r"([ijklmntL])([-+]\d+)?")


def two_readings(name: str) -> InputError:
    return InputError(
        f"{name} has its index raised, so a script on it could be a term or a power. "
        f"Write {name}^{{(2)}} for a term and ({name}^k)^2 for a square, "
        "and raise the index of every term in the equations"
    )


def raised_names(equations: Sequence[Tokens], vocabulary: Vocabulary) -> frozenset[str]:
    """Return the sequences that these equations write so."""
    heads = {name: index for tokens in equations for name, index in _heads(tokens, vocabulary)}
    symbols = [symbol for tokens in equations for symbol in _symbols(tokens)]
    if not any(_SHIFT.fullmatch(flattened(symbol.below or ())) for symbol in symbols):
        plain = {symbol.spelling(vocabulary) for symbol in symbols if symbol.above is None}
        differences = (found for tokens in equations for found in _differences(tokens, vocabulary))
        heads = {name: index for name, index in differences if name not in plain} | heads
    shifted = {symbol.spelling(vocabulary) for symbol in symbols if (found := _shift(symbol)) and found[2]}
    if shifted.isdisjoint(heads):
        return frozenset()
    if len({*heads.values()}) > 1:
        raise two_readings(min(heads))
    names = {*heads, *(vocabulary.sequences & {symbol.spelling(vocabulary) for symbol in symbols if _shift(symbol)})}
    for symbol in symbols:
        name, stem = symbol.spelling(vocabulary), replace(symbol, below=None).spelling(vocabulary)
        is_limit = flattened(symbol.below or ()) in ("*", "infty")
        if (name in names and symbol.above is None) or (name not in names and stem in names and not is_limit):
            raise two_readings(str(name if name in names else stem))
    return frozenset(names)


def with_bracketed_indices(tokens: Tokens, names: Set[str], vocabulary: Vocabulary) -> list[Token]:
    """Write x^{k+1} as x^{(k+1)}. Nobody writes a power 0 or 1, so these are terms too."""
    if not names:
        return [*tokens]
    cursor, found = Cursor(_without_braces(tokens, lambda own: own.spelling(vocabulary) in names)), list[Token]()
    while cursor.peek() is not END:
        start = cursor.position
        if not starts_symbol(cursor.peek()):
            token = cursor.take()
            found.append(token if token.group is None else _with_group(token, names, vocabulary))
            continue
        symbol = read_symbol(cursor)
        own = cursor.tokens[start : cursor.position]
        name = symbol.spelling(vocabulary)
        if name not in names or symbol.above is None or symbol.raised_bracket is not None:
            found += [
                _with_group(t, names, vocabulary) if t.group and own[i - 1].text in "^_" else t
                for i, t in enumerate(own)
            ]
            continue
        marks = [i for i, token in enumerate(own) if token.text == "^"]
        if len(marks) != 1 or flattened([own[marks[0] + 1]]) != flattened(symbol.above):
            raise two_readings(str(name))
        if not (_shift(symbol) or flattened(symbol.above) in ("0", "1")):
            raise two_readings(str(name))
        own[marks[0] + 1] = Token("{", (Token("("), *symbol.above, Token(")")))
        found += own
    return found


def _without_braces(tokens: Tokens, is_wanted: Callable[[Symbol], bool] = lambda _: True) -> list[Token]:
    """Write {x}^k as x^k, which is printed the same."""
    found: list[Token] = []
    for token, after in zip(tokens, [*tokens[1:], END], strict=False):
        inside = Cursor(token.group or ())
        is_name = after.text == "^" and starts_symbol(inside.peek()) and (symbol := read_symbol(inside)).above is None
        is_script = bool(found) and found[-1].text in ("^", "_")
        is_idle = is_name and not is_script and inside.peek() is END and is_wanted(symbol)
        found += inside.tokens if is_idle else [token]
    return found


def _with_group(token: Token, names: Set[str], vocabulary: Vocabulary) -> Token:
    return replace(token, group=tuple(with_bracketed_indices(token.group or (), names, vocabulary)))


def _shift(symbol: Symbol) -> re.Match[str] | None:
    """The raised index, unless its letter is in the subscript too, as in the power x_n^n."""
    found = _SHIFT.fullmatch(flattened(symbol.above or ()))
    return found if found and found[1] not in (flattened([token]) for token in symbol.below or ()) else None


def _heads(tokens: Tokens, vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """List the name and the index of each left side such as x^k or x^{k+1}."""
    for clause in _clauses(tokens):
        cursor = Cursor(_without_braces(clause))
        symbol = read_symbol(cursor) if starts_symbol(cursor.peek()) else None
        if symbol and (found := _shift(symbol)) and cursor.skip("=") and (name := _free_name(symbol, vocabulary)):
            yield name, found[1]


def _differences(tokens: Tokens, vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    r"""List the same for each left side that starts with two terms, as \frac{u^{n+1} - u^n}{h} does."""
    for clause in _clauses(tokens):
        pair = [*_symbols(split(clause, "=")[0], with_scripts=False)][:2]
        if len(pair) == 2 and (found := _shift(pair[0])) and (other := _shift(pair[1])):
            name = _free_name(pair[0], vocabulary)
            if name and name == _free_name(pair[1], vocabulary) and found[1] == other[1] and found[2] != other[2]:
                yield name, found[1]


def _clauses(tokens: Tokens) -> list[list[Token]]:
    kept = [token for token in tokens if not token.text.startswith((r"\begin", r"\end", "&"))]
    return split(kept, ",", ";", GAP, NEW_LINE, "and", "with", "where")


def _free_name(symbol: Symbol, vocabulary: Vocabulary) -> str | None:
    name = symbol.spelling(vocabulary)
    return None if name in ("e", "pi", *(vocabulary.names - vocabulary.sequences)) else name


def _symbols(tokens: Tokens, *, with_scripts: bool = True) -> Iterator[Symbol]:
    cursor = Cursor(_without_braces(tokens))
    while cursor.peek() is not END:
        if starts_symbol(cursor.peek()):
            yield (symbol := read_symbol(cursor))
            yield from _symbols(symbol.above or ()) if with_scripts else ()
        else:
            yield from _symbols(cursor.take().group or (), with_scripts=with_scripts)
