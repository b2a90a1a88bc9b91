"""The declared names, which settle what a symbol stands for and whether a bracket after it is an argument."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from derivations.common.errors import InputError
from derivations.formulas.functions import CONSTANTS, SPELLINGS
from derivations.formulas.spelling import GREEK_NAMES

ACCENTS = ("ddot", "dot", "hat", "bar", "tilde")
_MARKS = (*ACCENTS, "star", "prime")
_INFINITE = {"oo": "inf", "infinity": "inf", "infty": "inf"}


class Look(NamedTuple):
    r"""What a name looks like on paper. chi_1 and chi1 both look like \chi_1."""

    letter: str
    subscript: str = ""
    marks: frozenset[str] = frozenset()

    @classmethod
    def of(cls, name: str) -> "Look":
        letter, *parts = re.sub(r"^([A-Za-z]+)(\d)", r"\1_\2", name).split("_")
        for accent in ACCENTS:
            if letter.endswith(accent) and (len(stem := letter.removesuffix(accent)) == 1 or stem in GREEK_NAMES):
                letter, parts = stem, [*parts, accent]
        subscript = "".join(_INFINITE.get(part, part) for part in parts if part not in _MARKS)
        return cls(letter, subscript, frozenset(part for part in parts if part in _MARKS))


@dataclass(frozen=True)
class Vocabulary:
    """`sequences` change with the `index`, which is a time if they are `continuous`. `matrices` are among the names.

    `notation` has the LaTeX that a file gives for a name. With `has_euler_gamma`, a gamma that is not declared is
    Euler's constant. In a recursion it is more likely a step size that was forgotten.
    """

    names: Set[str] = frozenset()
    functions: Set[str] = frozenset()
    sequences: Set[str] = frozenset()
    matrices: Set[str] = frozenset()
    index: str = ""
    continuous: bool = False
    notation: Mapping[str, str] = field(default_factory=dict)
    has_euler_gamma: bool = False
    # Whether the formula is a claim, where x \downarrow 0 says more than from which side x comes.
    is_statement: bool = False
    # Whether the formula writes out a matrix, so that I_2 is the identity even if none is declared.
    sets_matrices: bool = False
    # While the equations of an ODE are read, the functions that it is solved for. Its other sequences are formulas.
    solved_for: Set[str] = frozenset()
    # The sequences that the equations write as x^k. With None, only the formula itself can show them, as an equation.
    raised: Set[str] | None = None
    # The functions that a formula defines, with their variables where those are known. It fixes the order of their
    # arguments, so none is taken from a subscript.
    defined: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The names that stand for formulas, and so may depend on other names.
    abbreviations: Set[str] = frozenset()

    @property
    def whole_index(self) -> str:
        """The index of a recursion, or "" for the time of an ODE."""
        return "" if self.continuous else self.index

    def __contains__(self, name: object) -> bool:
        return name in self.names or name in self.sequences or name in self.functions

    @property
    def varying(self) -> set[str]:
        """The names of the sequences and the functions."""
        return {*self.sequences, *self.functions}

    def is_value(self, name: str) -> bool:
        return name in self.names or name in self.sequences

    def is_fixed(self, names: Set[str], counters: Set[str] = frozenset()) -> bool:
        """Whether a formula in these names is the same for each term. `counters` are the variables of sums."""
        return names.isdisjoint({self.index, *self.sequences, *counters})

    def check_factor(self, name: str) -> None:
        """For a sequence before a bracket that holds a term, as in x(1 - x)."""
        if self.solved_for and name not in self.solved_for:
            raise InputError(
                f"the bracket after {name} could be a factor or its argument. "
                f"Write {name}({self.index})*(...), or define {name}(u)"
            )

    @cached_property
    def _by_look(self) -> dict[Look, list[str]]:
        found: dict[Look, list[str]] = {}
        for name in sorted({*self.names, *self.sequences, *self.functions}):
            found.setdefault(Look.of(name), []).append(name)
        return found

    def declared_as(self, spelling: str) -> str | None:
        """Return the declared name that looks like this one, if there is one."""
        alike = self._by_look.get(Look.of(spelling), [])
        if spelling in alike or len(alike) < 2:
            return spelling if spelling in alike else next(iter(alike), None)
        raise InputError(f"{alike[0]} and {alike[1]} look the same in LaTeX. Write \\mathrm{{...}}, or rename one")

    def term(self, name: str, argument: str, order: int = 0) -> str:
        """Write a term of a sequence. Square brackets keep Theta[l] apart from the function of that name."""
        primes = "'" * order
        is_taken = name in SPELLINGS or name in CONSTANTS or name in ("O", "o", "Omega", "Theta")
        return f"{name}{primes}[{argument}]" if is_taken else f"{name}{primes}({argument})"
