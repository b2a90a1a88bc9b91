"""Prove a sign by calculus: the expression is not negative at an anchor, and rises away from it on both sides."""

from collections.abc import Callable, Iterator

import sympy as sp

from derivations.errors import Abstain
from derivations.proofs import ranges
from derivations.proofs.facts import Condition, Facts, linear
from derivations.proofs.regions import Axis, Bound, Region
from derivations.proofs.slack import JUMPS

Holds = Callable[[sp.Expr, bool, Facts], bool]
Side = Callable[[Facts], ranges.Holds]

_MOST_AXES = 2
_NO_KNOWN_SLOPE = (sp.gamma, sp.loggamma, sp.factorial, sp.binomial, sp.harmonic, sp.zeta)


def rises_from_an_anchor(expr: sp.Expr, strict: bool, region: Region, holds: Holds, side: Side) -> bool:
    """`holds` proves the signs of the value and the slope, and `side` the smaller matters of continuity."""
    calls = sp.Tuple(*ranges.outermost(expr))
    axes = [axis for axis in reversed(region.axes) if calls.has(axis.variable)]
    return not calls.has(*ranges.BRANCHING, *JUMPS, *_NO_KNOWN_SLOPE) and any(
        _rises(expr, strict, anchor, axis, region.besides(axis), holds, side)
        for axis in axes[:_MOST_AXES]
        for anchor in _anchors(expr, axis)
    )


def _anchors(expr: sp.Expr, axis: Axis) -> Iterator[sp.Expr]:
    """The ends, 0 and 1, the zeros of the slope that one exp or log gives, and infinity."""
    yield from dict.fromkeys([*(bound.value for bound in (*axis.lower[:1], *axis.upper[:1])), sp.S.Zero, sp.S.One])
    slope = expr.diff(axis.variable)
    for call in (call for call in ranges.outermost(slope) if isinstance(call, sp.log | sp.exp)):
        if (outer := linear(slope, call)) and (inner := linear(call.args[0], axis.variable)):
            inverse = sp.exp if isinstance(call, sp.log) else sp.log
            root = (inverse(-outer[1] / outer[0]) - inner[1]) / inner[0]
            if root.is_number and root.is_real:
                yield root
    yield from [sp.oo] * (not axis.upper) + [-sp.oo] * (not axis.lower)


def _rises(expr: sp.Expr, strict: bool, anchor: sp.Expr, axis: Axis, others: Facts, holds: Holds, side: Side) -> bool:
    x = axis.variable
    low, high = (ends[0] if ends else Bound(far, True) for ends, far in ((axis.lower, -sp.oo), (axis.upper, sp.oo)))
    excluded = any(end.strict and end.value == anchor for end in (low, high))
    slope, value = expr.diff(x), sp.S(expr.xreplace({x: anchor}))
    stretches = [
        (sign, end)
        for sign, end in ((1, high), (-1, low))
        if end.value != anchor and not (sign * (anchor - end.value)).is_extended_nonnegative
    ]
    singular = excluded and (anchor.is_infinite or value.has(sp.nan, sp.zoo, sp.oo, -sp.oo))
    if not stretches or (not singular and not holds(value, strict and not excluded, others)):
        return False
    steep = strict and excluded and (singular or not holds(value, True, others))
    for sign, end in stretches:
        gaps = sign * (x - anchor), sign * (end.value - x)
        between = others.plus(*(Condition(gap, ">") for gap in gaps))
        closed = others.plus(*map(Condition.positive, gaps, (singular, end.strict)))
        if not (
            holds(sign * slope, steep, between)
            and ranges.is_continuous(expr, x, side(closed))
            and ranges.is_continuous(slope, x, side(between))
        ):
            return False
    if singular:
        # Limits need signs, and a sign may need a limit.
        from derivations.proofs.growth import limit

        try:
            value = limit(expr, x, anchor, stretches[0][0], others)
        except Abstain:
            return False
        return value is sp.oo or holds(value, False, others)
    return True
