"""The symbolic side of an orbit: the expansion that solves its recursion.

`derivations.expansion` does the algebra. It is given a few late points of the orbit, which choose the basin and fix the
free constants, and nothing that was fitted.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from derivations import limits
from derivations.claims.model import Case
from derivations.common.errors import Undecided
from derivations.errors import Abstain
from derivations.expansion.following import OffOrbit
from derivations.expansion.preparation import generic
from derivations.expansion.rounding import with_bounded_roundings
from derivations.expansion.solver import Expansion, expand, expand_exactly
from derivations.formulas import tree
from derivations.formulas.symbolic import Dual
from derivations.linear.connection import has_digits
from derivations.linear.solver import LinearOrbit, expand_linear, has_constant_coefficients
from derivations.series.balls import Numbers
from derivations.series.series import BeyondRemainder
from numerics.estimate import precision
from numerics.orbits.orbit import LeavesDomain
from numerics.tolerances import GUARD_DIGITS
from verify.analysis.context import Context
from verify.analysis.detail import detail_digits, turning_depth
from verify.analysis.effort import Effort, effort
from verify.analysis.fitted_laws import cached, period, samples
from verify.analysis.indirect_laws import indirect_expansion, orbit_view, zero_digits

FIRST_ORDER = 3
# What solving for an order costs the balls.
_DIGITS_PER_ORDER = 4
_HIGHEST_ORDER_FOR_A_VERDICT = 15
# An orbit that is not yet on any law is followed this far.
_PATIENT_DEPTH = 131072
# One that sinks into its rounding within a few steps is rerun with this many times the digits.
_FEW_STEPS, _MORE_DIGITS = 12, 10
# A linear system is read at this many depths. A flow that oscillates takes short steps, so it is not read far.
_DEPTHS, _DEPTH_RATIO, _DEEPEST_FLOW = 20, 2 / 3, 256
# Elimination and multiple roots cost the balls of a linear system about this many digits.
_LINEAR_GUARD_DIGITS = 80


@dataclass(frozen=True)
class ExpansionPlan:
    """The order of an expansion, the orbit that fixes its constants, and the digits that its algebra carries."""

    order: int
    orbit: Effort
    digits: int


def plan(context: Context, order: int, digits: int = 0) -> ExpansionPlan:
    """A plan of this order. `digits` is how many are wanted of the free constants, beyond what a verdict needs."""
    orbit = effort(context, 0)
    if (most := context.most_digits()) is not None:
        # The algebra shares the orbit's precision, since T is set up anew for each.
        orbit = replace(orbit, digits=most) if digits > orbit.digits * 0.6 else orbit
        # A Gaussian average is not, and its coefficients near a variance of 0 cost nothing.
        extra = 0 if context.case.network else _DIGITS_PER_ORDER * order
        return ExpansionPlan(order, orbit, orbit.digits + extra + GUARD_DIGITS)
    if digits:
        continuous = context.case.required_recursion.is_flow
        needed = (digits + 20 if continuous else digits * 3 // 2 + 30) + 2 * detail_digits(context.dynamics)
        deeper = _depth_factor(digits, continuous)
        orbit = replace(orbit, depth=orbit.depth * deeper, digits=max(orbit.digits, needed))
    return ExpansionPlan(order, orbit, max(orbit.digits, 100) + _DIGITS_PER_ORDER * order + GUARD_DIGITS)


def _depth_factor(digits: int, continuous: bool) -> int:
    """How much deeper than usual to read the orbit, for constants of this many digits."""
    if continuous:
        return 1 if digits < 40 else 16
    if digits < 25:
        return 1
    return 4 if digits < 100 else 32


def next_order(order: int, earned: int, wanted: int) -> int:
    """The order at which a constant that has `earned` digits should have `wanted`. Each order adds about as many."""
    return min(3 * limits.ORDER, 4 * order, max(order + 2, math.ceil(order * (wanted + 6) / (earned + 3))))


def numbers(context: Context) -> Numbers | None:
    """How the series get the values of the network's constants and of T, if there is a network."""
    if context.case.network is None:
        return None
    rules = sp.Tuple(*context.case.required_recursion.rules)
    is_generic = not rules.has(Dual) or generic(context.case, rules) == rules
    return Numbers(context.field.constant, lambda order, point: context.field.dual(order)(point), is_generic)


def expansion(context: Context, plan: ExpansionPlan) -> Expansion:
    """The expansion with big-float coefficients. `context` holds the dynamics alone, so that claims share it."""
    return expansion_with_orbit(context, plan)[0]


@cached
def direct_expansion(context: Context, plan: ExpansionPlan) -> tuple[Expansion, Effort]:
    """The expansion, and the orbit that it was matched to, which may be longer or finer than the plan's.

    Newton's method on series comes first, since it can give exact coefficients too. Where it fails, or leaves an
    oscillation or part of an exact solution in its remainder, the recursion may still be linear.
    """
    try:
        found = _by_newton(context, plan)
    except LeavesDomain:
        raise
    except Undecided as error:
        if isinstance(error, BeyondRemainder) and plan.order == FIRST_ORDER:
            raise  # a higher order is tried first
        if (other := _as_linear(context, plan) or _with_roundings(context, plan)) is None:
            raise error
        return other
    if found[0].has_unresolved_waves:
        return _as_linear(context, plan) or found
    is_exact = all(series.remainder is None for series in found[0].classes[0].values())
    if not is_exact and has_constant_coefficients(context.case) and (linear := _as_linear(context, plan)):
        return linear if all(law.steady.remainder is None for law in linear[0].waves.values()) else found
    return found


def _with_roundings(context: Context, plan: ExpansionPlan) -> tuple[Expansion, Effort] | None:
    """The expansion of a step with floor or ceiling, down to where its roundings matter."""
    if (case := with_bounded_roundings(context.case)) is not None:
        for depth in (plan.orbit.depth, _PATIENT_DEPTH):
            with suppress(Undecided):
                return _expansion(context, replace(plan, orbit=replace(plan.orbit, depth=depth)), case)
    return None


def _as_linear(context: Context, plan: ExpansionPlan) -> tuple[Expansion, Effort] | None:
    recursion, digits = context.case.required_recursion, plan.orbit.digits
    if not recursion.variables:
        return None
    try:
        first = max(int(sp.ceiling(recursion.first)), turning_depth(context), 1)
        reach = min(plan.orbit.depth, _DEEPEST_FLOW) if recursion.continuous else plan.orbit.depth
        # Each depth is about two thirds of the next.
        steps = {round((reach + 8 * first) * _DEPTH_RATIO**k) for k in range(_DEPTHS)}
        depths = sorted(first + step for step in steps if step > 0)
        zero_digits = min(20, digits // 4) + detail_digits(context)
        # Where the orbit is not the fastest solution, its rounding errors outgrow it.
        if (
            not recursion.continuous
            and not context.most_digits()
            and not has_digits(context.orbit(digits).at(depths[-2]))
        ):
            digits *= _MORE_DIGITS
        orbit = LinearOrbit(context.orbit(digits).at, depths)
        with precision(plan.digits + (0 if context.most_digits() else _LINEAR_GUARD_DIGITS)):
            found = expand_linear(context.case, orbit, numbers(context), plan.order, zero_digits)
        return found, replace(plan.orbit, digits=digits)
    except Undecided:
        return None


def _by_newton(context: Context, plan: ExpansionPlan) -> tuple[Expansion, Effort]:
    orbit, is_cheap = plan.orbit, context.most_digits() is None
    sequences = {
        samples(context, x, orbit.depth, orbit.digits): period(context, x, orbit)
        for x in map(tree.name, context.case.required_recursion.state_names)
    }
    with precision(orbit.digits + GUARD_DIGITS):
        lengths = [(s.horizon(cycle) - s.first) // cycle for s, cycle in sequences.items() if not s.is_constant(cycle)]
    if is_cheap and not context.case.required_recursion.is_flow and len(lengths) > 0 and max(lengths) < _FEW_STEPS:
        return _expansion(
            context,
            ExpansionPlan(plan.order, replace(orbit, digits=orbit.digits * _MORE_DIGITS), plan.digits * _MORE_DIGITS),
        )
    try:
        return _expansion(context, plan)
    except OffOrbit:
        if not is_cheap or orbit.depth >= _PATIENT_DEPTH or max(lengths, default=0) < orbit.depth // 16:
            raise
        return _expansion(context, replace(plan, orbit=replace(orbit, depth=_PATIENT_DEPTH)))


def first_plan(context: Context, order: int = FIRST_ORDER, digits: int = 0) -> ExpansionPlan:
    """The plan of the lowest order, from this one up, that yields an expansion."""
    while True:
        try:
            expansion(context.dynamics, chosen := plan(context.dynamics, order, digits))
        except BeyondRemainder as error:
            order = order_after_failure(order, error)
        else:
            return chosen


def _expansion(context: Context, plan: ExpansionPlan, smoothed: Case | None = None) -> tuple[Expansion, Effort]:
    """`smoothed` is expanded in place of the case itself, whose orbit it is matched to."""
    view, digits = orbit_view(context, plan.orbit, 1 if smoothed else None), zero_digits(context, plan.orbit)
    with precision(plan.digits):
        return expand(smoothed or context.case, view, numbers(context), plan.order, digits), plan.orbit


@cached
def expansion_with_orbit(context: Context, plan: ExpansionPlan) -> tuple[Expansion, Effort]:
    """As `direct_expansion`, but `indirect_laws` is tried where the recursion as it stands yields no law."""
    if _is_continued(context, plan):
        with precision(plan.digits):
            if found := indirect_expansion(context, plan.orbit, plan.order, numbers(context), None):
                return found, effort(context, 0)
    try:
        return direct_expansion(context, plan)
    except Abstain as error:
        # A higher order is tried first, where it may help.
        if not context.case.required_recursion.variables or (
            isinstance(error, BeyondRemainder) and plan.order == FIRST_ORDER
        ):
            raise
        with precision(plan.digits):
            found = indirect_expansion(context, plan.orbit, plan.order, numbers(context), error)
        if found is None:
            raise
        return found, plan.orbit


def _is_continued(context: Context, wanted: ExpansionPlan) -> bool:
    """Whether a simpler plan found the law past the steps that can be taken, so that more of them would be no use."""
    if context.case.network or not context.case.required_recursion.variables:
        return False
    for order in (FIRST_ORDER, 2 * FIRST_ORDER + 1):
        if order > wanted.order or (simpler := plan(context, order)) == wanted:
            break
        try:
            return bool(expansion(context, simpler).continued_to)
        except BeyondRemainder:
            continue
        except Undecided:
            break
    return False


@cached
def exact_expansion(context: Context, model: ExpansionPlan, order: int, symbols: frozenset[sp.Symbol]) -> Expansion:
    """The solution that the `model` plan found, with exact coefficients. `symbols` stay symbols if they can."""
    found = expansion(context.dynamics, model)
    with precision(max(model.digits, plan(context.dynamics, order).digits)):
        return expand_exactly(replace(found, case=context.case), order, symbols)


def order_after_failure(order: int, error: Exception) -> int:
    """The order to try after this failure. Raises it again if no higher order can help."""
    if not isinstance(error, BeyondRemainder) or order >= _HIGHEST_ORDER_FOR_A_VERDICT:
        raise error
    return 2 * order + 1
