r"""A finite sum written with dots, such as 1 + \frac12 + \cdots + \frac1n.

The term after the dots is the general one. It counts only if, at consecutive whole values of one of its letters, it
gives every term before the dots.
"""

import ast
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.parts import Level, Part
from derivations.formulas.latex_reader.probes import are_equal, value_of
from derivations.formulas.syntax import syntax_tree

_FIRST_VALUES = range(5)


def dotted_sum(listed: Sequence[Part], last: Part, later: Sequence[Part], taken: Set[str]) -> tuple[Part, int] | None:
    """Return the sum, and how many of the `later` terms go on with it. Its variable is none of the `taken` names."""
    letters = last.names.difference(*(term.names for term in listed))
    found = [(letter, first) for letter in sorted(letters) for first in _starts(listed, last, letter)]
    # The text also has the variables of inner sums and integrals.
    used = {*taken, *re.findall(r"\w+", last.text)}
    variable = next((name for name in "kjim" if name not in used), None)
    if len(found) != 1 or variable is None:
        return None
    ((letter, first),) = found
    more = 0
    while more < len(later) and are_equal(later[more].text, _at(last, letter, f"({letter} + {more + 1})")):
        more += 1
    # In 1 + 2 + ... + n - 1, the last term could be n - 1.
    if later[more:] and re.fullmatch(r"-?[\w.*]+", later[more].text) and not [last, *later][more].text.endswith(")"):
        return None
    end = f"{letter} + {more}" if more else letter
    return Part(f"sum({_at(last, letter, variable)}, {variable}, {first}, {end})", Level.SUM, last.names), more


def _starts(listed: Sequence[Part], last: Part, letter: str) -> Iterator[int]:
    # 1 + 2 + ... + 2^n could hold every whole number, and so could 1 + 2 + ... + n! and 0 + 1 + ... + n^2.
    may_skip = re.search(r"factorial|binomial|\d\^|floor|ceil", last.text)
    is_curved = f"{letter}^" in last.text or len(re.findall(rf"\b{letter}\b", last.text)) > 1
    for first in _FIRST_VALUES:
        pairs = [(term.text, _at(last, letter, str(first + i))) for i, term in enumerate(listed)]
        is_doubtful = bool(may_skip) or (first == 0 and is_curved) or _leaves_gaps(last, letter, first)
        is_enough = len(listed) >= (3 if is_doubtful else 2)
        if all(typed == made or (is_enough and are_equal(typed, made)) for typed, made in pairs):
            yield first


def _leaves_gaps(term: Part, letter: str, first: int) -> bool:
    """Whether a part of it starts to count by ones or twos and then jumps, as n^2 - n + 1 does with 1, 3, 7."""
    try:
        trees = [ast.walk(syntax_tree(_at(term, letter, str(first + i)))[1]) for i in range(3)]
    except InputError:
        return False
    for nodes in zip(*trees, strict=False):
        with suppress(ArithmeticError, ValueError, TypeError):
            a, b, c = map(value_of, nodes)
            if b - a in (1, 2) and c - b > b - a and (c - b) % (b - a) == 0:
                return True
    return False


def _at(term: Part, letter: str, value: str) -> str:
    return re.sub(rf"\b{letter}\b", value, (term.inside or term).text)
