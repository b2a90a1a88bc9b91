"""Confirm a comparison of series by plain evaluation of the statement and of the step, as they were typed.

It checks the derivation and the blind fit alike. Its values come from the formula tree in ball arithmetic, and not from
SymPy or the series algebra. Each function returns what it saw, or raises `Abstain`.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp
from flint import fmpq

from derivations.asymptotics.comparison import Comparison, View, residual_of
from derivations.asymptotics.unknowns import Values
from derivations.claims.asymptotic import Asymptotic
from derivations.errors import Abstain
from derivations.expansion.solver import Expansion
from derivations.formulas import tree
from derivations.formulas.symbolic import symbolic
from derivations.formulas.tree import Formula
from derivations.series.series import Series
from derivations.series.waves import FrozenPhases
from numerics.estimate import earned_digits, precision, working_digits
from verify.analysis import derived_laws
from verify.analysis.detail import detail_digits
from verify.analysis.effort import settled_detail
from verify.analysis.far import Agreement, Contradicted, Evaluation, Site
from verify.analysis.law_checks import (
    check_derived_law,
    require_lasting_fit,
    require_lasting_formulas,
    require_visible_sums,
)
from verify.analysis.problem import AsymptoticProblem, Laws, stand_in
from verify.analysis.real_values import require_real_value, require_valid_covariances
from verify.judges.asymptotic.sides import SideResult
from verify.tolerances import PAST_A_FIT

_NEAR_INDEX = 40


@dataclass(frozen=True)
class Confirmation:
    """What plain evaluation saw: the residual at a far index, and a law on the step or else along the orbit."""

    residual: Agreement
    step: Site | None = None
    orbit: int | None = None


def of_derivation(problem: AsymptoticProblem, comparison: Comparison, plan: derived_laws.ExpansionPlan) -> Confirmation:
    """Check the derived law on the step, and the statement at a far index."""
    variables = {tree.name(x.name): x for x in problem.recursion.variables}
    with precision(max(plan.digits, working_digits())):
        step, orbit = check_derived_law(problem.context.dynamics, plan) if variables else (None, None)
        if variables:
            expansion = derived_laws.expansion(problem.context.dynamics, plan)
            require_visible_sums(problem, expansion, [residual_of(s) for s in problem.statements] + _bounds(problem))
        try:
            return Confirmation(_statements(problem, comparison, variables, with_domain=True), step, orbit)
        except Abstain as error:
            if isinstance(error, Contradicted) or not comparison.view.unfrozen:
                raise
        nearer = _frozen_nearer(problem, comparison, derived_laws.expansion(problem.context.dynamics, plan))
        return Confirmation(_statements(problem, nearer, variables, with_domain=True), step, orbit)


def _bounds(problem: AsymptoticProblem) -> list[sp.Expr]:
    return [remainder.bound for statement in problem.statements for remainder in statement.remainders]


def _frozen_nearer(problem: AsymptoticProblem, comparison: Comparison, expansion: Expansion) -> Comparison:
    """The comparison with its phases frozen at small indices, where a wave that decays exponentially still shows."""
    general = problem.derived(expansion, comparison.view.ring)
    indices = (fmpq(_NEAR_INDEX * len(general) + k) for k in range(len(comparison.views)))
    views = [problem.frozen(expansion, general, FrozenPhases(n, problem.recursion.continuous)) for n in indices]
    views = [view.given(comparison.values) for view in views]
    return replace(comparison, views=views, view=views[comparison.views.index(comparison.view)])


def of_fit(problem: AsymptoticProblem, comparison: Comparison, laws: Laws) -> Confirmation:
    """Check only that the statement is what the fitted laws make it. Whether they last is for `lasting` to say."""
    if problem.is_plain_formula:
        return Confirmation(_statements(problem, comparison, {}, with_domain=False))
    inputs = {formula: stand_in(formula) for formula in laws}
    return Confirmation(_statements(problem, comparison, inputs, with_domain=not problem.is_measured))


def _statements(
    problem: AsymptoticProblem, comparison: Comparison, inputs: Mapping[Formula, sp.Expr], with_domain: bool
) -> Agreement:
    """Evaluate the statement that fails, in its residue class, or else every statement in every class."""
    pairs = [(s, view) for s in comparison.statements for view in comparison.views]
    agreements = []
    for statement, view in pairs if comparison.holds else [(comparison.statement, comparison.view)]:
        evaluation = _evaluation(problem, view, inputs, comparison.values)
        if comparison.out_of_range is not None:
            return evaluation.confirm(comparison.out_of_range, view(symbolic(comparison.out_of_range)))
        for formula in statement.formulas if not problem.is_measured else ():
            require_valid_covariances(formula, view, evaluation)
        for formula in statement.formulas if with_domain else ():
            # The formula must have a value at every phase of its waves.
            general = view.unfrozen.given(comparison.values) if view.unfrozen else view
            require_real_value(formula, general, _evaluation(problem, general, inputs, comparison.values))
        try:
            agreements.append(_statement(statement, view, evaluation))
        except Abstain:
            if (sharp := _without_rough_terms(statement, view, inputs, comparison.values)) is None:
                raise
            agreements.append(_statement(statement, sharp[0], _evaluation(problem, sharp[0], inputs, sharp[1])))
    return min(agreements, key=lambda agreement: (agreement.digits is None, agreement.digits))


def _evaluation(
    problem: AsymptoticProblem, view: View, inputs: Mapping[Formula, sp.Expr], values: Values
) -> Evaluation:
    series = {formula: view(expr) for formula, expr in inputs.items()}
    constants = {name.name: value for name, value in values.items()}
    frozen = view.evaluate.frozen
    evaluation = Evaluation(problem.context, series, constants, view.residue, view.period, problem.logs, frozen)
    return problem.totals.evaluation(view, evaluation)


def _without_rough_terms(
    statement: Asymptotic, view: View, inputs: Mapping[Formula, sp.Expr], values: Values
) -> tuple[View, Values] | None:
    """The laws down to their first roughly known term, as exact sums, if the residual then still leads as it did.

    A wrong term such as log(n)/10^6 stays hidden, at any index, behind the error of a constant that follows it.
    """
    exact = {}
    for expr in inputs.values():
        rough = next((m for m, c in view(expr) if earned_digits(c) < working_digits() // 2), None)
        exact[expr] = view(expr).cut(rough).known()
    central = {name: value.mid() for name, value in values.items()}
    sharp = replace(view, evaluate=view.evaluate.given(exact)).given(central)
    with suppress(Abstain):
        (size, before), (new_size, after) = (own(residual_of(statement)).lead for own in (view, sharp))
        if inputs and size == new_size and before.overlaps(after):
            return sharp, central
    return None


def _statement(statement: Asymptotic, view: View, evaluation: Evaluation) -> Agreement:
    residual, bounds = view(residual_of(statement)), [view(remainder.bound) for remainder in statement.remainders]
    for remainder, bound in zip(statement.remainders, bounds, strict=True):
        evaluation.confirm(remainder.typed_bound, bound, Series(view.ring, {}))
    largest = max((bound for bound in bounds if bound), key=lambda bound: bound.lead[0], default=bounds[0])
    is_smaller = residual.is_zero or (bool(largest) and residual.size is not None and residual.size < largest.lead[0])
    signed = statement.is_undone or statement.right != 0
    return evaluation.confirm(statement.typed_residual, residual, largest if is_smaller else None, signed)


def lasting(problem: AsymptoticProblem, fitted: SideResult, confirmation: Confirmation) -> Confirmation:
    """Add the evidence that a fit with no derivation behind it did not see a transient."""
    laws = [law for own in (fitted.laws or {}).values() for law in own]
    in_statements = settled_detail(problem.context, *(e for e in problem.expressions if not e.is_infinite))
    detail = max(detail_digits(problem.context.dynamics), settled_detail(problem.context.dynamics), in_statements)
    # The detail may act only through its square.
    if detail and any(law.amplitude is not None or (law.terms and law.digits < 2 * detail + 5) for law in laws):
        raise Abstain(f"the recursion has detail at {detail} digits, so what the fit sees may be a transient")
    if not problem.is_plain_formula:
        return Confirmation(confirmation.residual, require_lasting_fit(problem, fitted.level))
    depth = max(law.depth for law in laws)
    if not confirmation.residual.site.is_past(PAST_A_FIT * depth):
        raise Abstain("the statement cannot be evaluated past the depths of the fit, which may be a transient")
    require_lasting_formulas(problem, fitted.level, depth)
    return confirmation
