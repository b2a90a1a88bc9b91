"""Put the formulas of a table into the claim language, before anything else reads them.

LaTeX can be read only once the names are known, and a table declares them in several keys. So they are gathered first.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from derivations.claims.decimals import printed_decimal
from derivations.claims.equations.clauses import words_in
from derivations.claims.kinds import ClaimKind
from derivations.claims.relations import refuse_shared_bounds, split_outside_brackets
from derivations.claims.tables import TomlTable
from derivations.formulas import matrices
from derivations.formulas.functions import CONSTANTS
from derivations.formulas.latex_reader import Vocabulary, is_latex
from derivations.formulas.latex_reader.lists import with_whole_ranges
from derivations.formulas.parser import Scope, reading_of
from derivations.formulas.spelling import plain
from derivations.formulas.tree import BINDERS

# `statement` holds one whose kind is told from its form.
STATEMENT_KEYS = (*ClaimKind, "statement")
_NAMING_KEYS = ("parameters", "define", "measure", "matrices")
_NO_NAMES = {*CONSTANTS, "integer", "integers", "real", "in", "and", "is", "an", "if", "as"}


def declared_in(text: str) -> set[str]:
    """Return the names that a range or a limit, in the claim language, would declare."""
    called = set(re.findall(r"(\w+)[(\[]", text := plain(text)))
    return words_in(text) - _NO_NAMES - called


def vocabulary_of(table: TomlTable, scope: Scope) -> Vocabulary:
    """Return the names of the scope, with those that the table's keys and its `given` and `as` declare."""

    def listed(own: TomlTable, key: str) -> set[str]:
        return {own.name(written, key) for written in own.texts(key)}

    known, shapes = scope.vocabulary, set(table.named("matrices").entries)
    named = {name for key in _NAMING_KEYS for name in table.named(key).entries}
    names = named | listed(table, "unknowns") | listed(table.table("erratum"), "unknowns")
    sizes = [table.named("matrices").text(name) for name in shapes]
    names |= {word for text in sizes for word in words_in(text) if len(word) == 1 and word != "x"}
    functions = {*known.functions, *listed(table, "functions"), *shapes, *BINDERS, "diff", "next", "initial"}
    known = replace(known, names={*known.names, *names}, functions=functions | matrices.FUNCTIONS.keys())
    for key in ("as", "given"):
        found = table.each(key, lambda text, known=known: declared_in(reading_of(text, known)))  # type: ignore[misc]
        known = replace(known, names=set(known.names).union(*found) - (known.sequences - known.names))
    # What is defined in terms of a matrix is taken for one.
    lines = table.named("define")
    for _ in lines.entries if shapes else ():
        shapes |= {name for name in lines.entries if words_in(lines.text(name)) & shapes}
    return replace(known, matrices=shapes, abbreviations={*known.abbreviations, *named})


def with_readings(table: TomlTable, scope: Scope, more: Iterable[str] = ()) -> tuple[TomlTable, tuple[str, ...]]:
    """Return the table in the claim language, and the readings of its LaTeX, apart from that of its statements.

    `more` are further keys that hold a formula for each of some names.
    """
    listed = partial(with_whole_ranges, index="" if scope.continuous else scope.index)
    table = table.with_entries(**_rewritten(table, (*STATEMENT_KEYS, "given"), listed))
    if not scope.as_printed and not _holds_latex(table.entries):
        return _with_sets_apart(table), ()
    vocabulary, readings = vocabulary_of(table, scope), list[str]()

    def reader(label: str) -> Callable[[str], str]:
        def read(text: str) -> str:
            found = reading_of(text, vocabulary, as_printed=scope.as_printed)
            if is_latex(text):
                refuse_shared_bounds(f"for {found}")
                readings.append(label + found)
            return found

        return read

    def read_statement(text: str) -> str:
        text = listed(text)
        is_name = is_latex(text) and re.search("gamma|γ", text) and _binds_gamma(reading_of(text, vocabulary))
        own = replace(vocabulary, has_euler_gamma=not is_name, is_statement=True)
        found = reading_of(text, own, as_printed=scope.as_printed)
        if is_latex(text):
            refuse_shared_bounds(found)
        return found

    entries = _rewritten(table, STATEMENT_KEYS, read_statement) | _rewritten(table, ("given", "as"), reader(""))
    for key in (key for key in ("parameters", "define", "measure", *more) if key in table):
        lines = table.named(key)
        labels = {name: f"{key}.{name} = " if key in more else f"{name} = " for name in lines.entries}
        entries[key] = {name: _rewritten(lines, [name], reader(label))[name] for name, label in labels.items()}
    if "erratum" in table:
        erratum = table.table("erratum")
        entries["erratum"] = erratum.entries | _rewritten(erratum, STATEMENT_KEYS, read_statement)
    if "constants" in table:
        entries["constants"] = [
            own.entries | _rewritten(own, ["limit"], read_statement) for own in table.tables("constants")
        ]
    return _with_sets_apart(table.with_entries(**entries)), tuple(readings)


def with_whole_name_first(text: str) -> str:
    """Write `integer 0 <= t < q` as `integer t >= 0 and t < q`. A longer chain could declare several names."""

    def reordered(found: re.Match[str]) -> str:
        low, sign, name, rest = found.groups()
        return f"integer {name} {sign.replace('<', '>')} {low} and {name} {rest}"

    upper = r"<=?(?:(?!\s(?:and|if|for|as|with|where)\s)[^<>=,])+(?=$|,|\s(?:and|if|for|as|with|where)\s)"
    return re.sub(rf"\binteger (-?\d+) ?(<=?) ?([A-Za-z]\w*) ?({upper})", reordered, text)


def _with_sets_apart(table: TomlTable) -> TomlTable:
    """Make two entries of `integer n >= 1` under `given`."""
    table = table.with_entries(**_rewritten(table, (*STATEMENT_KEYS, "given"), with_whole_name_first))
    texts = table.texts("given")
    parts = [re.fullmatch(r"\s*(integer (\w+))( ?[<>].*)", plain(text)) for text in texts]
    if not any(parts):
        return table
    entries = ([found[1], found[2] + found[3]] if found else [text] for text, found in zip(texts, parts, strict=True))
    return table.with_entries(given=[text for own in entries for text in own])


def _binds_gamma(text: str) -> bool:
    """Whether a condition or a limit of the statement is about gamma, which then cannot be Euler's constant."""
    parts = split_outside_brackets(text, r",|\s(?:if|for|when|where|and|as)\s")
    is_condition = False
    for joint, clause in zip(["", *map(str.strip, parts[1::2])], parts[::2], strict=True):
        is_condition |= joint in ("if", "for", "when")
        names = declared_in(clause.partition("->")[0] if joint == "as" else clause)
        is_about_it = "gamma" in names if is_condition else names == {"gamma"} and len(parts) > 1
        if is_about_it and not printed_decimal(clause):
            return True
    return False


def _holds_latex(value: Any) -> bool:
    if isinstance(value, dict):
        return any(_holds_latex(item) for key, item in value.items() if key not in ("note", "source", "why"))
    return any(map(_holds_latex, value)) if isinstance(value, list) else isinstance(value, str) and is_latex(value)


def _rewritten(table: TomlTable, keys: Iterable[str], read: Callable[[str], str]) -> dict[str, Any]:
    return {
        str(key): table.each(key, read) if isinstance(table.entries[key], list) else table.one(key, read)
        for key in keys
        if key in table
    }
