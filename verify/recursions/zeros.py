"""Tell a value that is 0 from one that rounding has made 0 in both runs of an orbit."""

from collections.abc import Sequence

import sympy as sp
from flint import arb

from derivations.formulas.tree import number
from numerics.orbits.comparison import Depth
from numerics.orbits.orbit import MapRun
from numerics.programs.tables import FLINT
from numerics.tolerances import GUARD_DIGITS
from verify.analysis.context import Context

_EXACT_STEPS, _EXACT_BITS = 200, 2000


def with_checked_zeros(context: Context, depth: Depth, state: Sequence[arb], digits: int) -> tuple[arb, ...]:
    """The state at this depth, where each 0 that may be rounding has an error."""
    return _with_lost_values(context, depth, _with_hidden_errors(context, depth, state), digits)


def _with_lost_values(context: Context, depth: Depth, state: Sequence[arb], digits: int) -> tuple[arb, ...]:
    """The state, where a 0 has the error of the steps that led to it. Both runs take log(1 + x/2) to 0 and stay."""
    if context.case.required_recursion.continuous or not any(value.is_zero() for value in state):
        return tuple(state)

    def settle(value: arb) -> arb:
        return value if value.mid().is_zero() else FLINT["settle"](value)

    again = MapRun(context.system(), {**FLINT, "settle": settle}, digits + GUARD_DIGITS).at(int(depth))
    lost = {i for i, value in enumerate(state) if value.is_zero() and not again[i].is_zero()}
    lost -= _exact_zeros(context, int(depth)) if lost else set()
    return tuple(arb.nan() if i in lost else value for i, value in enumerate(state))


def _exact_zeros(context: Context, depth: int) -> set[int]:
    """The variables that are 0 at this depth, if a few steps in short fractions show it."""
    recursion = context.case.required_recursion
    rules, state = (sp.Tuple(*map(context.concrete, part)) for part in (recursion.rules, recursion.start))
    if not all(rule.is_rational_function() for rule in rules):
        return set()
    for n in range(int(recursion.first), int(recursion.first) + _EXACT_STEPS):
        if not all(value.is_Rational and max(abs(value.p), value.q).bit_length() < _EXACT_BITS for value in state):
            break
        following = rules.xreplace(dict(zip(recursion.variables, state, strict=True)))
        if n == depth or following == state:
            return {i for i, value in enumerate(state) if value == 0}
        state = following.xreplace({recursion.index: sp.Integer(n)})
    return set()


def _with_hidden_errors(context: Context, depth: Depth, state: Sequence[arb]) -> tuple[arb, ...]:
    """The state, where a 0 has the error of a step that cannot be told from 0. Both runs round 1 - erf(30) to 0."""
    if not any(value.is_zero() for value in state):
        return tuple(state)
    recursion = context.case.required_recursion
    step = context.function((recursion.index.name, *recursion.state_names), recursion.typed_rules)
    following = step(context.value(number(depth)), *state)
    return tuple(
        after if value.is_zero() and after.is_finite() and after.contains(0) else value
        for value, after in zip(state, following, strict=True)
    )
