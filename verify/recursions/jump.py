"""Values at any depth from the expansion, whose free constants a few thousand steps have fixed.

An orbit that is not on its law at that depth, or whose law is a series in 1/log(n), is continued there instead.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from flint import arb, fmpq

from derivations.common.errors import Undecided
from derivations.errors import Abstain
from derivations.expansion.solver import Expansion
from derivations.formulas.symbolic import symbolic
from derivations.formulas.tree import Formula, number
from derivations.series.logarithms import exponents_of
from derivations.series.series import Series, monomial_at
from derivations.series.shifts import by_growth
from derivations.series.waves import FrozenPhases
from numerics.errors import OutOfReach
from numerics.estimate import earned_digits, precision, widen
from numerics.orbits.orbit import LeavesDomain
from verify.analysis import derived_laws
from verify.analysis.context import Context
from verify.analysis.continued_checks import continued_values
from verify.analysis.detail import detail_digits, turning_depth
from verify.analysis.effort import affordable
from verify.analysis.law_checks import check_derived_law, require_visible_sums
from verify.analysis.problem import AsymptoticProblem
from verify.tolerances import JUMP_FACTOR, JUMP_POWER

_MOST_ATTEMPTS = 6
# Up to this depth every step can be taken in seconds, which beats a series that has hardly begun to converge.
_QUICK_DEPTH, _FEW_DIGITS = 10**6, 4


def _value(series: Series, n: arb) -> arb:
    """The series at n, with an estimate of its omitted terms in the radius. Each order may bring one more logarithm."""
    if series.remainder is None:
        return series.at(n)
    last = list(series.blocks.values())[-2:]
    size = sum((abs(c) for block in last for c in block.values()), arb(1)).abs_upper()
    degree = max((int(exponents_of(j)[0]) for block in last for j in block if j > 0), default=0) + 1
    omitted = JUMP_FACTOR * size ** arb(JUMP_POWER) * n.log() ** degree
    return widen(series.at(n), omitted * monomial_at(series.remainder, n))


def _values(
    problem: AsymptoticProblem, expansion: Expansion, exprs: Sequence[Formula], depth: int | Fraction
) -> list[arb]:
    context, recursion = problem.context, problem.recursion
    ring = problem.ring(expansion.ring.order)
    ring.cautious = False
    # The series are in powers of n + origin, so the index is expanded in those too.
    views = problem.derived(replace(expansion, origin=0), ring)
    view = views[math.floor(depth) % len(views)]
    if expansion.waves:
        view = problem.frozen(
            expansion, views, FrozenPhases(fmpq(depth.numerator, depth.denominator), recursion.continuous)
        )
    shifted = view.evaluate.given({recursion.index: view(recursion.index) - expansion.origin})
    n = context.value(number(depth + expansion.origin))
    state = [_value(view(x), n) for x in recursion.variables]
    pointwise = context.function((recursion.index.name, *recursion.state_names), exprs)(n - expansion.origin, *state)
    values = []
    for expr, plain in zip(exprs, pointwise, strict=True):
        # As a series, a difference such as 1 - c cancels exactly, and keeps its digits however small it is.
        expanded = plain
        with suppress(Abstain):
            if earned_digits(plain) < context.digits:
                require_visible_sums(problem, expansion, [symbolic(expr)])
                expanded = _value(shifted(view.prepared(symbolic(expr))), n)
        values.append(expanded if expanded.is_zero() or earned_digits(expanded) > earned_digits(plain) else plain)
    return values


def jumped(context: Context, exprs: Sequence[Formula], depth: int | Fraction) -> list[arb]:
    """The values of `exprs` at the depth, to `context.digits` digits, from the expansion or the continued orbit."""
    try:
        return _from_expansion(context, exprs, depth)
    except LeavesDomain:
        raise
    except Undecided:
        with suppress(Undecided):
            values = continued_values(context, exprs, depth)
            if all(value.is_zero() or earned_digits(value) >= context.digits for value in values):
                return values
        raise


def _from_expansion(context: Context, exprs: Sequence[Formula], depth: int | Fraction) -> list[arb]:
    """The deeper it is, the lower the order needed."""
    problem, wanted = AsymptoticProblem((), context, extra=tuple(map(symbolic, exprs))), context.digits
    detail, decades = detail_digits(context, *problem.extra), len(str(math.floor(depth)))
    if depth < 8 * turning_depth(context.dynamics):
        raise Abstain("the step has not yet taken its final form at this depth")
    # The first plan's algebra carries over a hundred digits, which is often all that a deep jump needs.
    order, digits, earned = derived_laws.FIRST_ORDER, max(detail, wanted if wanted > 90 else 0), -1
    for _ in range(_MOST_ATTEMPTS):
        plan = derived_laws.first_plan(context, order, digits)
        order, expansion = plan.order, derived_laws.expansion(context.dynamics, plan)
        if expansion.continued_to and (expansion.chart or math.floor(depth) < arb(expansion.continued_to).exp()):
            raise Abstain("its law gives few digits at this depth")
        with precision(affordable(context, plan.digits + decades)):
            values = _values(problem, expansion, exprs, depth)
            earned = min(wanted if value.is_zero() else earned_digits(value) for value in values)
        if earned >= wanted:
            if problem.recursion.variables:
                check_derived_law(context.dynamics, plan)
            return values
        rates = [
            factor.scale.growth
            for series in expansion.classes[0].values()
            for factor, _ in by_growth(series)
            if factor.scale.growth
        ]
        if (
            any(growth[0][0].scale.growth for growth in rates)
            and depth > 10_000
            and not all(v.is_finite() for v in values)
        ):
            raise OutOfReach("the value is doubly exponential in the depth, and even its exponent is too long to write")
        if rates and earned < _FEW_DIGITS and depth <= _QUICK_DEPTH and not problem.recursion.continuous:
            raise Abstain("its law gives few digits at this depth")
        # A rate or a frequency is multiplied by the depth, so it needs as many more digits as the depth has.
        if (rates or expansion.waves) and digits < wanted + decades + detail:
            digits = wanted + decades + detail
        else:
            order, digits = derived_laws.next_order(order, earned, wanted), max(digits, wanted)
    raise OutOfReach(f"the expansion gives only {max(earned, 0)} digits at this depth")
