"""How deep, how precise and to what order the witnesses work. They start cheap, and go on only if they must."""

import math
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from derivations.errors import Abstain
from numerics.estimate import log10_size, precision
from verify.context import Context

_MOST_FINE_DIGITS = 600
# Without a closed form, setting T up costs about the fourth power of the digits.
_FIRST_QUADRATURE_DIGITS = 64


@dataclass(frozen=True)
class Effort:
    """An orbit of `depth` steps at `digits` working digits, and fits of up to `terms` terms."""

    depth: int
    digits: int
    terms: int


# On critical ReLU these fit the leading coefficient to about 20, 38 and 53 digits.
_FOR_MAPS = (Effort(4096, 140, 56), Effort(16384, 200, 106), Effort(65536, 290, 191))
# A flow's steps grow with time, so depth is cheap and digits are dear.
_FOR_FLOWS = (Effort(16384, 40, 36), Effort(2**20, 70, 56), Effort(2**24, 110, 92))
LEVELS = len(_FOR_MAPS)


def effort(context: Context, level: int, *exprs: sp.Expr) -> Effort:
    """For the orbit and for whatever quantities `exprs` call."""
    recursion = context.case.recursion
    assert recursion is not None
    base = (_FOR_FLOWS if recursion.continuous else _FOR_MAPS)[level]
    deepest = min([base.depth, *(q.deepest for q in context.quantities(*exprs) if q.deepest)])
    digits = base.digits + 2 * fine_digits(context.dynamics)
    if level == 0 and context.case.network and context.field.most_digits:
        digits = min(digits, _FIRST_QUADRATURE_DIGITS)
    return Effort(deepest, affordable(context, digits, *exprs), base.terms)


def affordable(context: Context, digits: int, *exprs: sp.Expr) -> int:
    return min(digits, context.most_digits(*exprs) or digits)


@lru_cache(maxsize=256)
def fine_digits(context: Context, *exprs: sp.Expr) -> int:
    """Digits of the finest detail in the numbers of a system, or of `exprs`: 40 for 1 - 1e-40, and 0 for 3/10.

    A system with such a detail can pass for its neighbour without it, to that many digits and for that many decades.
    """
    recursion = context.case.recursion
    assert recursion is not None
    whole = sp.Tuple(*map(context.concrete, exprs or (*recursion.rules, *recursion.start)))
    finest = max((math.log10(max(abs(r.p), r.q)) for r in whole.atoms(sp.Rational)), default=0)
    # exp(-x) at a start of 1000 is as fine as 1e-434.
    arguments = (recursion.index, *recursion.variables)
    parts = [
        part
        for part in whole.atoms(sp.Function, sp.Pow)
        if not context.quantities(part) and not (exprs and part.free_symbols)
    ]
    try:
        with precision(30):
            start = context.function((), (recursion.first, *recursion.start))()
            sizes = [
                abs(log10_size(v))
                for v in context.function(arguments, parts)(*start)
                if v.is_finite() and not v.contains(0)
            ]
    except Abstain:
        sizes = []
    finest = max([finest, *sizes])
    if finest > _MOST_FINE_DIGITS:
        raise Abstain(f"its numbers have detail at {finest:.3g} digits, past the limit of {_MOST_FINE_DIGITS}")
    return math.ceil(finest) if finest > 6 else 0
