"""Set the derivation, the blind fit and plain evaluation against each other, as each kind of claim needs."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from flint import arb

from derivations.common.errors import Undecided
from derivations.errors import Abstain, sentence
from derivations.formulas.integrands import constants_beyond
from derivations.formulas.opaque import AtDepth, NetworkConstant
from derivations.formulas.printing import typed_text
from derivations.formulas.symbolic import symbolic
from derivations.series.series import BeyondRemainder
from numerics.estimate import known_digits, tenth_power
from numerics.tolerances import GUARD_DIGITS
from verify.analysis import derived_laws, fitted_laws
from verify.analysis.far import Contradicted
from verify.analysis.law_checks import check_fit_far_on, check_fitted_steps
from verify.analysis.problem import AsymptoticProblem, stand_in
from verify.judges.asymptotic import confirm, explain
from verify.judges.asymptotic.outcome import Outcome
from verify.judges.asymptotic.sides import (
    SideResult,
    numeric_results,
    symbolic_result,
)
from verify.judges.asymptotic.two_ranges import require_two_ranges
from verify.results import Verdict
from verify.tolerances import FAR_SCALE


def of_derivation(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, derived: SideResult
) -> Outcome:
    """Confirm what the derivation says by plain evaluation, and compare it with a blind fit."""
    assert derived.comparison is not None and derived.plan is not None
    try:
        seen = confirm.of_derivation(problem, derived.comparison, derived.plan)
    except Contradicted as error:
        # Either the derivation is at fault, or the formula reaches its law only past the points that were tried.
        other = of_fit_alone(problem, unknowns, detail, derived)
        if other.support and _difference(problem, derived, other.fitted):
            reason = f"The two sides disagree: {error}, and a fit finds another law. The fault is ours."
            return Outcome(derived, other.fitted, reason=reason, otherwise=Verdict.CONFLICT)
        return Outcome(derived, SideResult(), reason=f"The derivation is not borne out: {error}.")
    except Undecided as error:
        if isinstance(error, BeyondRemainder) and (finer := _finer_continued_law(problem, unknowns, detail, derived)):
            return of_derivation(problem, unknowns, detail, finer)
        return Outcome(derived, SideResult(), reason=sentence(error))
    if problem.is_plain_formula:
        support = (
            f"Expanded as a series, which the formula as typed follows at an index of about `{seen.residual.site}`."
        )
        return Outcome(derived, SideResult(), support, seen)
    fitted = next(numeric_results(problem, unknowns, detail, unaided=False))
    if difference := _difference(problem, derived, fitted):
        if not (transient := _shown_transient(problem, derived.plan, fitted)):
            return Outcome(derived, fitted, reason=f"The two sides are not reconciled: {difference}.")
        fitted = SideResult(abstention=f"what it sees is a transient, since {transient}")
    elif fitted.comparison and fitted.comparison.holds != derived.comparison.holds:
        fitted = replace(fitted, comparison=None, abstention="the term that decides is too small for it to see")
    if fitted.comparison:
        support = f"Derived from the recursion, and a blind fit agrees to {fitted.comparison.digits} digits."
    elif (expansion := derived_laws.expansion(problem.context.dynamics, derived.plan)).continued_to:
        support = explain.continued_support(expansion, seen)
    elif seen.step:
        support = (
            f"Derived from the recursion. The orbit follows the law, which solves the step at depth `{seen.step}`."
        )
    elif seen.orbit:
        support = f"Derived from the recursion, whose orbit is on the law to its last term at depth {seen.orbit}."
    else:
        reason = (
            f"The derived law cannot be put through the step at large depth, and the fit abstains: {fitted.abstention}."
        )
        return Outcome(derived, fitted, reason=reason)
    return Outcome(derived, fitted, support, seen)


def _finer_continued_law(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, derived: SideResult
) -> SideResult | None:
    """The derivation at the next order, whose constants have more digits, if it was matched to a continued orbit."""
    plan = derived.plan
    assert plan is not None
    if plan.order > derived_laws.FIRST_ORDER or not derived_laws.expansion(problem.context.dynamics, plan).continued_to:
        return None
    finer = symbolic_result(problem, unknowns, detail, 2 * plan.order + 1)
    return finer if finer.comparison else None


def _shown_transient(problem: AsymptoticProblem, plan: derived_laws.ExpansionPlan, fitted: SideResult) -> str:
    """How plain numbers rule the fitted law out, if they do."""
    try:
        check_fitted_steps(problem, fitted.level)
        if time := derived_laws.expansion(problem.context.dynamics, plan).continued_to:
            check_fit_far_on(problem, fitted.level, time)
    except Contradicted as error:
        return str(error)
    except Undecided:
        pass
    return ""


def _difference(problem: AsymptoticProblem, derived: SideResult, fitted: SideResult) -> str:
    """Where the derived and the fitted laws differ by more than the fit's errors, if they do."""
    if not derived.plan or not fitted.laws:
        return ""
    try:
        fits = problem.fitted(fitted.laws)
        series = problem.derived(derived_laws.expansion(problem.context.dynamics, derived.plan), fits[0].ring)
        for k in range(max(len(fits), len(series))):
            for formula, laws in fitted.laws.items():
                gap = fits[k % len(fits)](stand_in(formula)) - series[k % len(series)](symbolic(formula))
                law, (context, own, effort) = laws[k % len(laws)], problem.source(fitted.level, formula)
                # A term off the fitted lattice counts as zero only to the fit's digits, and to those of the values.
                if not gap or not abs(gap.lead[1]) > tenth_power(law.digits):
                    continue
                rounding = fitted_laws.samples(context, own, effort.depth, effort.digits).at(law.depth).rad()
                if not abs(gap.at(arb(law.depth))) < rounding / tenth_power(GUARD_DIGITS):
                    term = problem.printer.leading_term(gap)
                    return f"the fitted and the derived `{typed_text(formula)}` differ by `{term}`"
    except Abstain:
        pass
    return ""


def _abstentions(derived: SideResult, fitted: SideResult) -> Outcome:
    if derived.abstention == fitted.abstention:
        return Outcome(derived, fitted, reason=sentence(fitted.abstention))
    derivation = derived.abstention or "it has only a model"
    reason = f"From the formulas: {derivation}. From the computed values: {fitted.abstention}."
    return Outcome(derived, fitted, reason=reason)


def of_fit_alone(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, derived: SideResult
) -> Outcome:
    """Take the first fit that plain evaluation confirms, or a deeper one if the unknowns need more digits."""
    # A fit sees no slow scale and no sum, and no more of an oscillation than a derived law has shown.
    if problem.logs or problem.totals.typed or (derived.plan and _oscillates(problem, derived.plan)):
        return Outcome(derived, SideResult(), reason=sentence(derived.abstention))
    # Nor can it be confirmed far past its own depths, where each value takes a whole orbit or a search for a root.
    # An integrand with a far-off feature would change its character past them.
    averages = (node for s in problem.statements for formula in s.formulas for node in formula.nodes("gaussian"))
    has_far_feature = any(constants_beyond(node, 1 / FAR_SCALE, FAR_SCALE) for node in averages)
    if has_far_feature or problem.expressions.has(AtDepth, NetworkConstant):
        return Outcome(derived, SideResult(), reason=sentence(derived.abstention))
    best, abstentions = None, []
    for fitted in numeric_results(problem, unknowns, detail, unaided=True):
        if fitted.comparison is None or fitted.laws is None:
            abstentions.append(fitted)
            continue
        try:
            seen = confirm.lasting(problem, fitted, confirm.of_fit(problem, fitted.comparison, fitted.laws))
        except Undecided as error:
            abstentions.append(replace(fitted, comparison=None, abstention=str(error)))
            continue
        if seen.step:
            second = f"its law is stable, and solves the step at depth `{seen.step}`"
        else:
            second = f"the formula as typed follows it at an index of about `{seen.residual.site}`"
        best = Outcome(derived, fitted, f"{_fit_text(problem, fitted)}, and {second}.", seen)
        wanted = problem.context.digits
        if not fitted.comparison.holds or all(
            known_digits(value) >= wanted for value in fitted.comparison.unknowns.values()
        ):
            break
    return best or _abstentions(
        derived, abstentions[0] if abstentions else SideResult(abstention="it has nothing that it can fit")
    )


def _oscillates(problem: AsymptoticProblem, plan: derived_laws.ExpansionPlan) -> bool:
    return any(law.waves for law in derived_laws.expansion(problem.context.dynamics, plan).waves.values())


def of_measurement(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, derived: SideResult
) -> Outcome:
    """Compare a fit of the measurement with the derivation for its model, or else with a second fit."""
    abstentions = []
    for fitted in numeric_results(problem, unknowns, detail, unaided=derived.comparison is None):
        if fitted.comparison is None or fitted.laws is None:
            abstentions.append(fitted)
            continue
        if derived.comparison and derived.comparison.holds != fitted.comparison.holds:
            holding = "model" if derived.comparison.holds else "measurement"
            reason = f"The model and the measurement disagree: the statement holds only of the {holding}."
            return Outcome(derived, fitted, reason=reason)
        try:
            seen = confirm.of_fit(problem, fitted.comparison, fitted.laws)
            if derived.comparison:
                support = f"Derived for the simplified model, and a fit agrees to {fitted.comparison.digits} digits."
            else:
                require_two_ranges(problem, unknowns, fitted)
                support = f"{_fit_text(problem, fitted)}, and fits on two separate ranges of depth concur."
        except Undecided as error:
            abstentions.append(replace(fitted, comparison=None, abstention=str(error)))
            continue
        return Outcome(derived, fitted, support, seen)
    return _abstentions(derived, abstentions[0])


def _fit_text(problem: AsymptoticProblem, fitted: SideResult) -> str:
    assert fitted.comparison is not None
    is_blind = not any(explain.is_residual(problem, formula) for formula in fitted.laws or ())
    return f"A {'blind fit' if is_blind else 'fit of the residual'} agrees to {fitted.comparison.digits} digits"
