"""A part of a formula in the claim language, with what is needed to give it only the brackets that it needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum


class Level(IntEnum):
    """How tightly a part's text holds together."""

    SUM = 0
    SIGNED = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


@dataclass(frozen=True)
class Part:
    r"""Text in the claim language, and the free `names` in it.

    `running` has the variables of sums and limits that stand in it with no brackets around them. `calls` has the
    functions whose arguments end where it ends, such as both in \ln\sin x.
    """

    text: str
    level: Level = Level.ATOM
    names: frozenset[str] = frozenset()
    running: frozenset[str] = frozenset()
    # What stands in its brackets, if it has any.
    inside: "Part | None" = None
    calls: "tuple[Call, ...]" = ()
    # The variables, if it is an integral, or one of an integral, with no brackets around it.
    differentials: frozenset[str] = frozenset()

    def at_least(self, level: Level) -> str:
        return self.text if self.level >= level else f"({self.text})"

    @property
    def is_number(self) -> bool:
        return re.fullmatch(r"[\d.]+(e-?\d+)?", self.text) is not None


@dataclass(frozen=True)
class Call:
    function: str
    argument: Part
    has_brackets: bool


def names_of(parts: Iterable[Part]) -> frozenset[str]:
    return frozenset().union(*(part.names for part in parts))


def called(function: str, *arguments: Part) -> Part:
    return Part(f"{function}({', '.join((part.inside or part).text for part in arguments)})", names=names_of(arguments))


def negated(part: Part) -> Part:
    return Part(f"-{part.at_least(Level.PRODUCT)}", Level.SIGNED, part.names, part.running, calls=part.calls)


def _as_first_factor(part: Part) -> Part:
    """A product is read from the left, so brackets around its first factors say nothing."""
    return part.inside if part.inside and part.inside.level == Level.PRODUCT else part


def quotient(top: Part, bottom: Part) -> Part:
    level = Level.SIGNED if top.level == Level.SIGNED else Level.PRODUCT
    return Part(f"{top.at_least(Level.SIGNED)}/{bottom.at_least(Level.POWER)}", level, top.names | bottom.names)


def power(base: Part, exponent: Part) -> Part:
    return Part(
        f"{base.at_least(Level.ATOM)}^{exponent.at_least(Level.ATOM)}", Level.POWER, base.names | exponent.names
    )


def times(first: Part, second: Part, sign: str = "*") -> Part:
    text = f"{_as_first_factor(first).at_least(Level.PRODUCT)}{sign}{second.at_least(Level.POWER)}"
    return Part(text, Level.PRODUCT, first.names | second.names, first.running | second.running)


def binding(function: str, body: Part, variable: str, *others: Part) -> Part:
    whole = called(function, body, Part(variable), *others)
    return replace(whole, names=(body.names - {variable}) | names_of(others))
