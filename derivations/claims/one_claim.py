"""Read one claim from a command's options, as the claim file that they stand for."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from derivations.claims.defined_functions import defined_functions
from derivations.claims.domains import whole_names
from derivations.claims.equation_tables import entries_of, index_of
from derivations.claims.loader import read_file
from derivations.claims.model import ClaimFile
from derivations.claims.readings import declared_in, with_whole_name_first
from derivations.claims.relations import refuse_shared_bounds
from derivations.claims.tables import TomlTable
from derivations.common.errors import InputError
from derivations.formulas.latex_reader import Vocabulary, is_latex
from derivations.formulas.latex_reader.lists import with_whole_ranges
from derivations.formulas.parser import Scope, UndeclaredName, reading_of


def read_options(
    statements: Sequence[str],
    equations: Sequence[str],
    given: Sequence[str],
    limits: Sequence[str],
    unknowns: Sequence[str],
    parameters: Mapping[str, Any],
    scope: Scope,
) -> ClaimFile:
    """Return a file with one claim, named "claim". Semicolons separate the entries within each text."""
    given = _entries(given)
    for text in (*statements, *(f"for {own}" for own in given)):
        refuse_shared_bounds(text)
    claim: dict[str, Any] = {
        "statement": _entries(statements),
        "unknowns": [name for text in unknowns for name in re.split(r"\s*[,;]\s*", text)],
        "given": given,
    }
    if limits:
        claim["as"] = limits[0]
    entries: dict[str, Any] = {"claim": {"claim": claim}}
    try:
        if not equations:
            claim["parameters"] = dict(parameters)
        else:
            recursion = {"equations": [*equations], "parameters": dict(parameters)}
            defined = defined_functions(TomlTable({**recursion, "given": given}, ""), scope)
            is_recursion = defined is None or bool(defined.letters)
            recursion["given"] = (
                _about_parameters(given, index_of(equations, parameters), limits) if is_recursion else []
            )
            claim.update(of="of", given=[text for text in given if text not in recursion["given"]])
            entries["recursion"] = {"of": recursion}
        return read_file(TomlTable(entries, ""), scope)
    except InputError as error:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, UndeclaredName):
            cause = cause.__cause__
        if cause is None:
            raise
        name, sentence = cause.name, re.sub(r"(?<![.?])$", ".", str(error))
        advice = "{} Add {} or a range such as {}, or {} for a constant to find"
        if any(re.search(rf"(?<![A-Za-z]){name}\s*(\\left)?\(", text) for text in (*statements, *equations)):
            # Once it is declared, it multiplies the bracket.
            sentence += " If it is a function, define it or write its name, as in \\operatorname{digamma}."
            advice = advice.replace("Add", "Only if it is a number, add")
        found = InputError(advice.format(sentence, f'given="{name}"', f'given="{name} > 0"', f'unknowns="{name}"'))
        found.with_options = advice.format(sentence, f"--given {name}", f"--given '{name} > 0'", f"--unknown {name}")
        raise found from None


def _entries(texts: Sequence[str]) -> list[str]:
    parts = (entries_of(text) if is_latex(text) else text.split(";") for text in texts)
    return [part.strip() for own in parts for part in own if part.strip()]


def _about_parameters(given: Sequence[str], index: str, limits: Sequence[str]) -> list[str]:
    """Return the ranges that belong to the recursion: all but those of its index and of whole numbers.

    The variable of a limit may be a whole parameter.
    """
    readings = {
        text: reading_of(with_whole_ranges(text, index), Vocabulary()) if "(0)" not in text else text for text in given
    }
    heads = (re.split("[<>]", with_whole_name_first(reading))[0] for reading in readings.values())
    whole = {name for head in heads for name in whole_names(head)}
    of_claim = {index, *whole.difference(*map(declared_in, limits))}
    return [text for text in given if declared_in(readings[text]).isdisjoint(of_claim)]
