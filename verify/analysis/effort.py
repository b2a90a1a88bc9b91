"""How deep, how precise and to what order the two sides work. They start at the lowest level that can decide."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp
from flint import arb

from derivations.common.errors import Undecided
from derivations.errors import Abstain
from numerics.estimate import precision
from numerics.orbits.orbit import FlowRun
from numerics.orbits.swings import swings_until
from numerics.programs.cost import cost_of
from numerics.tolerances import GUARD_DIGITS
from verify.analysis.context import Context
from verify.analysis.detail import MOST_DETAIL_DIGITS, PLAIN_DIGITS, detail_digits, lasting_detail, varying_parts

# Without a closed form, setting T up costs about the fourth power of the digits.
_FIRST_QUADRATURE_DIGITS = 64
# The steps of an oscillation stay short, so following it costs about the fourth power of the digits.
_MOST_OSCILLATING_DIGITS = 56
# A step that costs as much as this many exponentials takes ten seconds at the second level.
_COSTLY_STEP = 100
# The orbit's detail is read at the last two of these depths that it reaches.
_SETTLING_DEPTHS = (16, 128, 1024)


@dataclass(frozen=True)
class Effort:
    """An orbit of `depth` steps at `digits` working digits, and fits of up to `terms` terms."""

    depth: int
    digits: int
    terms: int


# On critical ReLU these fit the leading coefficient to about 20, 38 and 53 digits.
_FOR_MAPS = (Effort(4096, 140, 56), Effort(16384, 200, 106), Effort(65536, 290, 191))
# A flow's steps grow with time, so depth costs little and digits cost much.
_FOR_FLOWS = (Effort(16384, 40, 36), Effort(2**20, 70, 56), Effort(2**24, 110, 92))
LEVELS = len(_FOR_MAPS)


def effort(context: Context, level: int, *exprs: sp.Expr) -> Effort:
    """The effort at this level, within what the network and the quantities in `exprs` can afford."""
    recursion = context.case.required_recursion
    base = (_FOR_FLOWS if recursion.is_flow else _FOR_MAPS)[level]
    deepest = min([base.depth, *(q.deepest for q in context.quantities(*exprs) if q.deepest)])
    digits = base.digits + 2 * detail_digits(context.dynamics)
    # Past the limit no verdict is given. A flow's digits cost much, so it gets only enough to see the detail.
    if (settled := settled_detail(context.dynamics)) <= MOST_DETAIL_DIGITS:
        digits = max(digits, settled + PLAIN_DIGITS if recursion.is_flow else base.digits + 2 * settled)
    if level == 0 and context.case.network and context.field.most_digits:
        digits = min(digits, _FIRST_QUADRATURE_DIGITS)
    return Effort(deepest, affordable(context, digits, *exprs), base.terms)


@lru_cache(maxsize=256)
def endless_oscillation(context: Context) -> str:
    """Why more digits or depth are of no use, if a nonlinear flow keeps oscillating at the lowest effort."""
    recursion, lowest = context.case.required_recursion, _FOR_FLOWS[0]
    if not recursion.is_flow or context.most_digits():
        return ""
    rules, variables = map(context.concrete, recursion.rules), recursion.variables
    if not any(rule.diff(x).has(*variables) for rule in rules for x in variables):
        return ""
    with suppress(Undecided), precision(lowest.digits):
        run = context.orbit(lowest.digits).rough
        if isinstance(run, FlowRun) and (time := swings_until(run, lowest.depth)) is not None:
            return (
                f"the solution still oscillates with about the same amplitude at `{recursion.index}` = {time:.3g}, "
                "the last time that was computed, and no law is derived for a lasting oscillation of a nonlinear ODE"
            )
    return ""


def lost_orbit(context: Context) -> str:
    """Why the orbit has no late values, if its two runs parted and met again."""
    recursion = context.case.required_recursion
    with suppress(Undecided):
        if recursion.variables and (depth := context.orbit(effort(context, 0).digits).comparison.lost_at) is not None:
            return (
                f"rounding decides the orbit from about `{recursion.index}` = {float(depth):.6g} on: "
                "it meets a pole there, or leaves an unstable solution"
            )
    return ""


def refuse_costly_oscillation(context: Context) -> None:
    """Raises `Abstain` for such a flow if the detail in its numbers would take many digits."""
    is_costly = context.case.required_recursion.is_flow and effort(context, 0).digits > _MOST_OSCILLATING_DIGITS
    if is_costly and (reason := endless_oscillation(context.dynamics)):
        raise Abstain(reason)


def has_costly_steps(context: Context) -> bool:
    """Whether a higher level is slow: in a flow, and in a map that calls a function such as zeta."""
    recursion = context.case.required_recursion
    return recursion.is_flow or (bool(recursion.variables) and cost_of(context.system().rule) >= _COSTLY_STEP)


def affordable(context: Context, digits: int, *exprs: sp.Expr) -> int:
    """`digits`, or fewer if the network or a quantity in `exprs` cannot be computed to so many."""
    return min(digits, context.most_digits(*exprs) or digits)


@lru_cache(maxsize=256)
def settled_detail(context: Context, *exprs: sp.Expr) -> int:
    """Digits of the detail that the step, or `exprs`, have only where the orbit settles: 391 for erf(x) as x -> 30."""
    recursion = context.case.required_recursion
    if not varying_parts(context, *exprs):
        return 0
    digits = (_FOR_FLOWS if recursion.is_flow else _FOR_MAPS)[0].digits + 2 * detail_digits(context.dynamics)
    states = []
    with precision(digits + GUARD_DIGITS):
        with suppress(Undecided):
            for depth in (int(recursion.first) + steps for steps in _SETTLING_DEPTHS):
                states.append((arb(depth), *context.orbit(digits).at(depth)))
        return lasting_detail(context, states[-2], states[-1], *exprs) if len(states) > 1 else 0
