"""False twins of true statements. Each module says why its twins are false, and so which it leaves out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from verify.results import Finding

# A constant is put off by one part in ten to these powers.
FINENESS = (6, 15)

Judge = Callable[[Any], Finding]


@dataclass(frozen=True)
class Twin:
    """`statement` is None if the rules leave it out. Telling it from the original takes `digits` digits."""

    change: str
    site: str
    statement: Any
    digits: int = 0


def constant_factors() -> list[tuple[str, sp.Expr, int]]:
    return [*((f"constant 1e-{k}", 1 + sp.Rational(1, 10**k), k) for k in FINENESS), ("sign", -sp.S.One, 0)]
