r"""A sum or a product written with dots, such as 1 + \frac12 + \cdots + \frac1n.

The term after the dots is the general one. It counts only if, at consecutive whole values of one of its letters, it
gives every term before the dots. Where there is no such letter, the terms may still be one of the `progressions`.
Failing that, the general term may stand before the dots, or terms of another kind may come first.
"""

import ast
import itertools
import math
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.parts import Level, Part, names_of
from derivations.formulas.latex_reader.probes import Linear, are_equal, combined, linear, linear_text, tree_of, value_of
from derivations.formulas.latex_reader.progressions import Progression, progression
from derivations.formulas.spelling import COUNTING_NAMES
from derivations.formulas.syntax import syntax_tree

DOTS_VARIABLES = "kjimlr"
_FIRST_VALUES = range(5)
# A name that does not count. In n + ... + n^k, the terms could be all the whole numbers between.
_REAL = rf"(?!(?:{'|'.join(COUNTING_NAMES)})\b)[A-Za-z]\w*"


@dataclass(frozen=True)
class Dots:
    """A sum or a product of the `listed` terms, dots, the `last` term and perhaps `later` ones.

    Its variable is none of the `taken` names. `whole` has the names that count, besides those that usually do.
    `sign` is the one before the dots of a sum.
    """

    function: str
    listed: Sequence[Part]
    last: Part
    later: Sequence[Part]
    taken: Set[str]
    whole: Set[str]
    sign: str = "+"

    def read(self, *, is_endless: bool = False) -> tuple[Part, int] | None:
        """Return it, and how many of the later terms go on with it."""
        if found := self._run(is_endless=is_endless):
            return found
        if self.function == "sum" and not is_endless and (backwards := self._backwards()):
            return backwards, len(self.later)
        return self._after_others(is_endless=is_endless)

    def _backwards(self) -> Part | None:
        """As in a_n x^n + ... + a_1 x + a_0, where every term must belong to it."""
        *later, last = self.listed
        found = replace(self, listed=[self.last, *self.later][::-1], last=last, later=later[::-1])._run(by_steps=False)
        return found[0] if found and found[1] == len(later) else None

    def _after_others(self, *, is_endless: bool) -> tuple[Part, int] | None:
        """As in c + a_1 + ... + a_n. In 1 + 3 + ... + n and 1 + x^2 + ... + x^n, the first term could set a step."""
        letters = _words(self.listed[-1])
        count = next(i for i, term in enumerate(self.listed) if not letters or letters & _words(term))
        others = self.listed[:count]
        # In a_1 + b_1 + ... + b_n, two kinds of terms could take turns.
        is_numbered = any(re.search(r"\w\(1\)", term.text) or term.running for term in others)
        if not others or is_numbered or linear(tree_of(self.last.text.removeprefix("-"))) is not None:
            return None
        found = replace(self, listed=self.listed[count:])._run(is_endless=is_endless, latest_start=1)
        if not found:
            return None
        if self.function == "sum":
            text = " + ".join(term.text for term in (*others, found[0])).replace(" + -", " - ")
        else:
            text = "*".join([*(term.at_least(Level.PRODUCT) for term in others), found[0].text])
        return Part(text, Level.SUM, names_of([*others, found[0]])), found[1]

    def _run(
        self, *, is_endless: bool = False, by_steps: bool = True, latest_start: float = math.inf
    ) -> tuple[Part, int] | None:
        terms = [*self.listed, self.last, *self.later]
        # In 1 + 2 - ... + n and -a_1 + ... - a_n, the signs could change among the dots.
        signs = {"-" if term.text.startswith("-") else "+" for term in (*self.listed, self.last)}
        if self.function == "sum" and self.sign not in signs:
            return None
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
        elif not found and by_steps and not is_endless and (steps := self._progression(variable)):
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
        if is_open or (rest and is_endless) or first > latest_start:
            return None
        if rest and not more and len(self.listed) == 1 and _shows_wider_step(rest[0], term, variable, first, end):
            return None
        upper = "oo" if is_endless else linear_text(combined(end, {"": more}, 1))
        return Part(f"{self.function}({term}, {variable}, {first}, {upper})", Level.SUM, names), more

    def _progression(self, variable: str) -> Progression | None:
        texts = [term.text for term in (*self.listed, self.last)]
        *minuses, is_last_minus = (text.startswith("-") for text in texts)
        *sizes, last = (text.removeprefix("-") for text in texts)
        found = progression(sizes, last, variable, {*self.whole, *COUNTING_NAMES, *"KMTdpqr"})
        if not found or not (any(minuses) or is_last_minus):
            return found
        # Signs alternate if three terms show it, and if the last one fits for every number of terms.
        odd = found.first + minuses[0]
        fits = not any(multiple % 2 for multiple in combined(found.end, {"": odd + is_last_minus}, 1).values())
        if len(minuses) < 3 or not fits or any(a == b for a, b in itertools.pairwise(minuses)):
            return None
        exponent = f"({variable} + 1)" if odd % 2 else variable
        return found._replace(term=f"(-1)^{exponent}*({found.term})")


def _shows_wider_step(following: Part, term: str, variable: str, first: int, end: Linear) -> bool:
    """In a_0 + ... + a_{n-2} + a_n, the last two terms could give the step."""
    distance = combined(end, {"": first}, -1)
    steps = (step for step in range(2, 6) if {*distance} - {""} or distance.get("", 0) % step == 0)
    places = (f"({linear_text(combined(end, {'': step}, 1))})" for step in steps)
    return any(are_equal(following.text, _at(Part(term), variable, place)) for place in places)


def _words(term: Part) -> set[str]:
    return set(re.findall(r"[A-Za-z]\w*", term.text))


def _starts(listed: Sequence[Part], last: Part, letter: str) -> Iterator[int]:
    # 1 + 2 + ... + 2^n could hold every whole number, and so could 1 + 2 + ... + n! and 0 + 1 + ... + n^2.
    may_skip = re.search(r"factorial|binomial|\d\^|floor|ceil", last.text)
    is_curved = f"{letter}^" in last.text or len(re.findall(rf"\b{letter}\b", last.text)) > 1
    # The exponent of x^n or x^{2n+1} counts the terms.
    is_power = re.search(rf"\b(?!{letter}\b){_REAL}\^({letter}\b|\((\d\*)?{letter}( [-+] \d)?\))", last.text)
    for first in _FIRST_VALUES:
        pairs = [(term.text, _at(last, letter, str(first + i))) for i, term in enumerate(listed)]
        # 1/2 + 1/4 + ... + 1/2^n is not the start of a count.
        is_geometric = re.fullmatch(rf"1/\d+\^{letter}", last.text) and first > 0
        is_doubtful = not is_geometric and (may_skip or (first == 0 and is_curved) or _leaves_gaps(last, letter, first))
        is_enough = len(listed) >= (3 if is_doubtful and not is_power else 2)
        if all(typed in (made, _as_written(made)) or (is_enough and are_equal(typed, made)) for typed, made in pairs):
            yield first


def _as_written(text: str) -> str:
    """Nobody writes the 1 of x^1 and 1x, or the factor x^0."""
    text = re.sub(rf"\b({_REAL})\^1(?![\w.])|\*{_REAL}\^0(?![\w.])", lambda found: found[1] or "", text)
    return re.sub(rf"(?<![\w.^/])1\*(?={_REAL}\b)", "", text)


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
