"""Read identities, inequalities and order statements, and the domains on which they are claimed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from derivations.claims.model import Recursion
from derivations.claims.tables import Table
from derivations.errors import InputError
from derivations.formulas.parser import Scope, names_in, parse, symbol
from derivations.formulas.spelling import normalise

DOMAIN_KEYS = ("given",)


@dataclass(frozen=True)
class Domain:
    variables: tuple[sp.Symbol, ...] = ()
    conditions: tuple[sp.Basic, ...] = ()


@dataclass(frozen=True)
class Chain:
    """sides[0] relations[0] sides[1] relations[1] ..."""

    text: str
    sides: tuple[Any, ...]
    relations: tuple[str, ...]


def read_domain(table: Table, scope: Scope, recursion: Recursion | None) -> tuple[Domain, Scope]:
    """What the `DOMAIN_KEYS` of a claim declare, and the scope in which its definitions and statements are read."""
    known: Mapping[str, Any] = {"pi": None, "e": None, "oo": None, **scope.names}
    names = dict.fromkeys(name for found in table.each("given", names_in) for name in found if name not in known)
    scope = scope.with_names({name: symbol(name) for name in names})
    return Domain(tuple(map(symbol, names)), tuple(table.each("given", lambda text: parse(text, scope)))), scope


def read_relation(kind: str, text: str, scope: Scope) -> Chain:
    parts = re.split(r"(<=|>=|<|>|==?)", normalise(text))
    if len(parts) < 3:
        raise InputError("it has no relation. Write a = b or a <= b")
    return Chain(text, tuple(parse(side, scope) for side in parts[::2]), tuple(parts[1::2]))
