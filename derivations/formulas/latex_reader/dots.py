r"""A sum or a product written with dots, such as 1 + \frac12 + \cdots + \frac1n.

The term after the dots is the general one. It counts only if, at consecutive whole values of one of its letters, it
gives every term before the dots. Where there is no such letter, the terms may still be one of the `progressions`.
"""

import ast
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.parts import Level, Part
from derivations.formulas.latex_reader.probes import are_equal, combined, linear_text, value_of
from derivations.formulas.latex_reader.progressions import Progression, progression
from derivations.formulas.spelling import COUNTING_NAMES
from derivations.formulas.syntax import syntax_tree

DOTS_VARIABLES = "kjimlr"
_FIRST_VALUES = range(5)


@dataclass(frozen=True)
class Dots:
    """A sum or a product of the `listed` terms, dots, the `last` term and perhaps `later` ones.

    Its variable is none of the `taken` names. `whole` has the names that count, besides those that usually do.
    """

    function: str
    listed: Sequence[Part]
    last: Part
    later: Sequence[Part]
    taken: Set[str]
    whole: Set[str]

    def read(self, *, is_endless: bool = False) -> tuple[Part, int] | None:
        """Return it, and how many of the later terms go on with it."""
        terms = [*self.listed, self.last, *self.later]
        # The texts also have the variables of inner sums and integrals.
        used = {*self.taken, *re.findall(r"\w+", f"{self.listed[-1].text} {self.last.text}")}
        variable = next((name for name in DOTS_VARIABLES if name not in used), None)
        if variable is None or any(term.running for term in terms):
            return None
        letters = self.last.names.difference(*(term.names for term in self.listed))
        found = [(letter, first) for letter in sorted(letters) for first in _starts(self.listed, self.last, letter)]
        names = self.last.names
        if len(found) == 1:
            ((letter, first),) = found
            term, end = _at(self.last, letter, variable), {letter: 1}
            names -= {letter} if is_endless else set()
        elif not found and not is_endless and (steps := self._progression(variable)):
            (term, first, end), names = steps, names | self.listed[-1].names
        else:
            return None
        more = 0
        while more < len(self.later):
            following = _at(Part(term), variable, f"({linear_text(combined(end, {'': more + 1}, 1))})")
            if not are_equal(self.later[more].text, following):
                break
            more += 1
        rest = self.later[more:]
        # In 1 + 2 + ... + n - 1, the last term could be n - 1.
        is_open = rest and re.fullmatch(r"-?[\w.*]+", rest[0].text) and not terms[-len(rest) - 1].text.endswith(")")
        if is_open or (rest and is_endless):
            return None
        upper = "oo" if is_endless else linear_text(combined(end, {"": more}, 1))
        return Part(f"{self.function}({term}, {variable}, {first}, {upper})", Level.SUM, names), more

    def _progression(self, variable: str) -> Progression | None:
        texts = [term.text for term in (*self.listed, self.last)]
        # In 1 - 2 + ... - 98, the signs could alternate.
        if any(text.startswith("-") for text in texts):
            return None
        return progression(texts[:-1], texts[-1], variable, {*self.whole, *COUNTING_NAMES, *"KMTdpqr"})


def _starts(listed: Sequence[Part], last: Part, letter: str) -> Iterator[int]:
    # 1 + 2 + ... + 2^n could hold every whole number, and so could 1 + 2 + ... + n! and 0 + 1 + ... + n^2.
    may_skip = re.search(r"factorial|binomial|\d\^|floor|ceil", last.text)
    is_curved = f"{letter}^" in last.text or len(re.findall(rf"\b{letter}\b", last.text)) > 1
    for first in _FIRST_VALUES:
        pairs = [(term.text, _at(last, letter, str(first + i))) for i, term in enumerate(listed)]
        # 1/2 + 1/4 + ... + 1/2^n is not the start of a count.
        is_geometric = re.fullmatch(rf"1/\d+\^{letter}", last.text) and first > 0
        is_doubtful = not is_geometric and (may_skip or (first == 0 and is_curved) or _leaves_gaps(last, letter, first))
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
