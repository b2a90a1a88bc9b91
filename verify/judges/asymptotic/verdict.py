"""Decide an asymptotic statement. Neither side counts alone, and a disagreement is settled only by more numbers.

A plain formula      its series, confirmed by evaluation at a far index
An orbit             its derived law, confirmed on the typed step and statement, and compared with a blind fit
With no derivation   a fit, confirmed in the same way, whose law must also be stable
A measured quantity  a fit, and either its model's derivation or a second fit on other depths

The strength is `formal` if the derivation decides, and `numeric` if a fit does. Nothing here gives `proved`:
`verify.running.cases` passes the finding to `verify.proving.findings`, which looks for a certificate.

`detail` is throughout the number of digits in the finest detail of the claim's numbers, as 40 is for 1 - 1e-40. Two
sides that agree to fewer digits than that may only be close.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from flint import arb
from msgspec import structs

from derivations.asymptotics.comparison import Comparison, residual_of
from derivations.claims.asymptotic import Asymptotic
from derivations.common.errors import InputError, Undecided
from derivations.errors import Abstain, sentence
from derivations.formulas.integrands import constants_beyond
from derivations.formulas.opaque import AtDepth, NetworkConstant
from derivations.formulas.printing import typed_text
from derivations.formulas.symbolic import symbolic
from derivations.series.calculus import SlowScale
from derivations.series.series import BeyondRemainder
from numerics.estimate import decimal, known_digits, precision, tenth_power
from numerics.tolerances import GUARD_DIGITS
from verify.analysis import derived_laws, fitted_laws
from verify.analysis.closed_form import closed_form_text
from verify.analysis.context import Context
from verify.analysis.detail import detail_digits, summed_digits, within_limit
from verify.analysis.effort import endless_oscillation, lost_orbit, refuse_costly_oscillation, settled_detail
from verify.analysis.far import Contradicted
from verify.analysis.law_checks import check_fit_far_on, check_fitted_steps
from verify.analysis.problem import AsymptoticProblem, stand_in
from verify.judges.asymptotic import confirm, explain, plots
from verify.judges.asymptotic.confirm import Confirmation
from verify.judges.asymptotic.correction import correction
from verify.judges.asymptotic.hidden import hides_a_term
from verify.judges.asymptotic.phases import at_fixed_phases
from verify.judges.asymptotic.sides import (
    SideResult,
    numeric_results,
    symbolic_result,
)
from verify.judges.asymptotic.towers import judge_by_multiseries
from verify.judges.asymptotic.two_ranges import require_two_ranges
from verify.results import Finding, Step, Strength, Verdict
from verify.tolerances import FAR_SCALE

# Past this many logarithms of the index, no point that can be evaluated is large.
_MOST_LOGS = 3
_CHOSEN_DIGITS = 12


@dataclass(frozen=True)
class _Outcome:
    """`support` says why the deciding comparison counts. Without it the verdict is `otherwise`, for this `reason`."""

    derived: SideResult
    fitted: SideResult
    support: str = ""
    seen: Confirmation | None = None
    reason: str = ""
    otherwise: Verdict = Verdict.UNDECIDED


def judge(statements: Sequence[Asymptotic], unknowns: Sequence[sp.Symbol], domain: Any, context: Context) -> Finding:
    """The finding on statements that share their unknowns, in one case of a claim."""
    problem = AsymptoticProblem(tuple(statements), context)
    refuse_costly_oscillation(context)
    try:
        finding = _judged(problem, unknowns)
    except Undecided as error:
        finding = Finding(Verdict.UNDECIDED, sentence(error))
    if finding.verdict == Verdict.UNDECIDED and problem.is_plain_formula:
        with suppress(Undecided):
            return judge_by_multiseries(problem, unknowns)
    if finding.verdict != Verdict.UNDECIDED:
        return finding
    if any(statement.inverse for statement in statements):
        finding = _judged(AsymptoticProblem(tuple(s.inverse or s for s in statements), context), unknowns)
    elif problem.is_plain_formula and not unknowns:
        finding = _refuted_at_a_phase(problem) or finding
    dynamics = context.dynamics
    if finding.verdict == Verdict.UNDECIDED and (reason := endless_oscillation(dynamics) or lost_orbit(dynamics)):
        finding = structs.replace(finding, reason=sentence(reason))
    return _with_both_sides(problem, finding) if finding.verdict == Verdict.UNDECIDED else finding


def _with_both_sides(problem: AsymptoticProblem, finding: Finding) -> Finding:
    """The undecided finding, with values of the two sides from which a reader may judge."""
    with precision(problem.effort(0).digits + GUARD_DIGITS):
        if problem.context.brief or (sides := plots.both_sides(problem)) is None:
            return finding
    return structs.replace(finding, reason=f"{finding.reason} {plots.sides_in_words(sides)}", plot=sides)


def _refuted_at_a_phase(problem: AsymptoticProblem) -> Finding | None:
    """A refutation along a subsequence on which the waves stand still, if there is one."""
    # A formula that is written along a subsequence may divide by zero there, or be past a limit on size.
    with suppress(Undecided, InputError):
        for where, along in at_fixed_phases(problem):
            if (found := _judged(along, ())).verdict == Verdict.REFUTED:
                return Finding(
                    Verdict.REFUTED, f"It fails at {where}. {found.reason}", found.strength, found.digits, found.sides,
                    found.witness, evidence=found.evidence,
                )  # fmt: skip
    return None


def _judged(problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol]) -> Finding:
    """Ask the derivation first, and then the witness that this kind of claim needs beside it."""
    detail = detail_digits(problem.context, *(e for e in problem.expressions if not e.is_infinite))
    within_limit(settled_detail(problem.context.dynamics))
    # A constant that the start fixes may be a near miss for a stated one.
    if problem.recursion.variables and not unknowns and any(residual_of(s).has(sp.Add) for s in problem.statements):
        detail = max(detail, detail_digits(problem.context.dynamics))
    detail = max(detail, problem.totals.detail)
    problem, derived = _derived(problem, unknowns, detail)
    # A sum of smooth terms can miss a closed form narrowly. Only a statement that seems to hold needs those digits.
    if _states_a_constant(problem, unknowns) and not (derived.comparison and not derived.comparison.holds):
        detail = max(detail, summed_digits(problem.context.dynamics))
        if derived.comparison and derived.comparison.digits < detail + 2:
            problem, derived = _derived(problem, unknowns, detail)
    with precision(problem.effort(0).digits + GUARD_DIGITS + 2 * detail):
        if problem.is_measured:
            outcome = _of_measurement(problem, unknowns, detail, derived)
        elif derived.comparison is None:
            outcome = _of_fit_alone(problem, unknowns, detail, derived)
        else:
            outcome = _of_derivation(problem, unknowns, detail, derived)
        return _finding(problem, _unless_hidden(problem, _unless_saturated(problem, outcome)))


def _states_a_constant(problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol]) -> bool:
    """Whether a statement subtracts something from the orbit, and has no unknown that could absorb a constant."""
    residuals = [residual_of(statement) for statement in problem.statements]
    is_absorbed = any(residual.diff(u).is_nonzero for residual in residuals for u in unknowns)
    return bool(problem.recursion.variables) and any(r.has(sp.Add) for r in residuals) and not is_absorbed


def _unless_saturated(problem: AsymptoticProblem, outcome: _Outcome) -> _Outcome:
    """The outcome, withdrawn if it rests on values at which a function such as erf(C) is merely near its limit."""
    for comparison in (outcome.derived.comparison, outcome.fitted.comparison):
        if not outcome.support or not comparison or not comparison.holds or not comparison.values:
            continue
        rounded = {name: sp.Rational(decimal(value, 3)) for name, value in comparison.values.items()}
        calls = [call for call in problem.expressions.atoms(sp.Function, sp.Pow) if call.has(*rounded)]
        constants = [call.xreplace(rounded) for call in calls if not call.is_Pow or call.exp.has(*rounded)]
        constants = [c for c in map(problem.context.concrete, constants) if c.is_number and c.is_finite]
        if constants and (detail := detail_digits(problem.context, *constants)) and comparison.digits < detail + 2:
            reason = f"At the values found for its unknowns it has detail at {detail} digits, too fine to tell."
            return _Outcome(outcome.derived, outcome.fitted, reason=reason)
    return outcome


def _unless_hidden(problem: AsymptoticProblem, outcome: _Outcome) -> _Outcome:
    comparison = outcome.derived.comparison or outcome.fitted.comparison
    if not outcome.support or comparison is None or not hides_a_term(problem, comparison):
        return outcome
    reason = "A remote kink, a wave, a plateau or a decay may leave a term that is too small for the digits to show."
    return _Outcome(outcome.derived, outcome.fitted, reason=reason)


def _derived(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int
) -> tuple[AsymptoticProblem, SideResult]:
    """The result of the symbolic side, in as few logarithms of the index as the slowest scale needs."""
    while True:
        try:
            return problem, symbolic_result(problem, unknowns, detail)
        except SlowScale as error:
            if problem.logs == _MOST_LOGS:
                return problem, SideResult(abstention=f"{error}, even in {_MOST_LOGS} logarithms of the index")
            problem = replace(problem, logs=problem.logs + 1)


def _of_derivation(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, derived: SideResult
) -> _Outcome:
    """Confirm what the derivation says by plain evaluation, and compare it with a blind fit."""
    assert derived.comparison is not None and derived.plan is not None
    try:
        seen = confirm.of_derivation(problem, derived.comparison, derived.plan)
    except Contradicted as error:
        # Either the derivation is at fault, or the formula reaches its law only past the points that were tried.
        other = _of_fit_alone(problem, unknowns, detail, derived)
        if other.support and _difference(problem, derived, other.fitted):
            reason = f"The two sides disagree: {error}, and a fit finds another law. The fault is ours."
            return _Outcome(derived, other.fitted, reason=reason, otherwise=Verdict.CONFLICT)
        return _Outcome(derived, SideResult(), reason=f"The derivation is not borne out: {error}.")
    except Undecided as error:
        if isinstance(error, BeyondRemainder) and (finer := _finer_continued_law(problem, unknowns, detail, derived)):
            return _of_derivation(problem, unknowns, detail, finer)
        return _Outcome(derived, SideResult(), reason=sentence(error))
    if problem.is_plain_formula:
        support = (
            f"Expanded as a series, which the formula as typed follows at an index of about `{seen.residual.site}`."
        )
        return _Outcome(derived, SideResult(), support, seen)
    fitted = next(numeric_results(problem, unknowns, detail, unaided=False))
    if difference := _difference(problem, derived, fitted):
        if not (transient := _shown_transient(problem, derived.plan, fitted)):
            return _Outcome(derived, fitted, reason=f"The two sides are not reconciled: {difference}.")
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
        return _Outcome(derived, fitted, reason=reason)
    return _Outcome(derived, fitted, support, seen)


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


def _abstentions(derived: SideResult, fitted: SideResult) -> _Outcome:
    if derived.abstention == fitted.abstention:
        return _Outcome(derived, fitted, reason=sentence(fitted.abstention))
    derivation = derived.abstention or "it has only a model"
    reason = f"From the formulas: {derivation}. From the computed values: {fitted.abstention}."
    return _Outcome(derived, fitted, reason=reason)


def _of_fit_alone(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, derived: SideResult
) -> _Outcome:
    """Take the first fit that plain evaluation confirms, or a deeper one if the unknowns need more digits."""
    # A fit sees no slow scale and no sum, and no more of an oscillation than a derived law has shown.
    if problem.logs or problem.totals.typed or (derived.plan and _oscillates(problem, derived.plan)):
        return _Outcome(derived, SideResult(), reason=sentence(derived.abstention))
    # Nor can it be confirmed far past its own depths, where each value takes a whole orbit or a search for a root.
    # An integrand with a far-off feature would change its character past them.
    averages = (node for s in problem.statements for formula in s.formulas for node in formula.nodes("gaussian"))
    has_far_feature = any(constants_beyond(node, 1 / FAR_SCALE, FAR_SCALE) for node in averages)
    if has_far_feature or problem.expressions.has(AtDepth, NetworkConstant):
        return _Outcome(derived, SideResult(), reason=sentence(derived.abstention))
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
        best = _Outcome(derived, fitted, f"{_fit_text(problem, fitted)}, and {second}.", seen)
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


def _of_measurement(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, derived: SideResult
) -> _Outcome:
    """Compare a fit of the measurement with the derivation for its model, or else with a second fit."""
    abstentions = []
    for fitted in numeric_results(problem, unknowns, detail, unaided=derived.comparison is None):
        if fitted.comparison is None or fitted.laws is None:
            abstentions.append(fitted)
            continue
        if derived.comparison and derived.comparison.holds != fitted.comparison.holds:
            holding = "model" if derived.comparison.holds else "measurement"
            reason = f"The model and the measurement disagree: the statement holds only of the {holding}."
            return _Outcome(derived, fitted, reason=reason)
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
        return _Outcome(derived, fitted, support, seen)
    return _abstentions(derived, abstentions[0])


def _fit_text(problem: AsymptoticProblem, fitted: SideResult) -> str:
    assert fitted.comparison is not None
    is_blind = not any(explain.is_residual(problem, formula) for formula in fitted.laws or ())
    return f"A {'blind fit' if is_blind else 'fit of the residual'} agrees to {fitted.comparison.digits} digits"


def _verdict(comparison: Comparison) -> Verdict:
    return Verdict.HOLDS if comparison.holds else Verdict.REFUTED


def _finding(problem: AsymptoticProblem, outcome: _Outcome) -> Finding:
    """Put the outcome into words and numbers."""
    derived, fitted = outcome.derived, outcome.fitted
    results = {"symbolic": derived, "numeric": fitted}
    sides = {side: _verdict(result.comparison) for side, result in results.items() if result.comparison}
    comparison = fitted.comparison if problem.is_measured or derived.comparison is None else derived.comparison
    common: dict[str, Any] = {"sides": sides}
    needs_only_verdict = problem.context.brief and outcome.support and comparison and comparison.holds
    if not needs_only_verdict:
        common["derivation"] = explain.derivation(problem, derived.plan, derived.abstention)
        common["evidence"] = (
            *explain.evidence(problem, fitted.laws, fitted.abstention),
            *explain.confirmation(problem, outcome.seen),
        )
    if not outcome.support or comparison is None or outcome.seen is None:
        return Finding(outcome.otherwise, outcome.reason, **common)
    digits = fitted.comparison.digits if fitted.comparison else None
    if problem.is_plain_formula and not fitted.comparison:
        sides["numeric"], digits = _verdict(comparison), outcome.seen.residual.digits
    common |= {
        "strength": Strength.FORMAL if comparison is derived.comparison else Strength.NUMERIC,
        "digits": digits,
        "plot": None if needs_only_verdict else plots.plot(problem, comparison),
    }
    if not comparison.holds:
        fix = correction(problem, derived.comparison or comparison, derived.plan if derived.comparison else None)
        growth = plots.growth(common["plot"], problem.original(comparison.statement))
        return Finding(
            Verdict.REFUTED, fix.reason, witness=Step(f"{fix.witness}{growth}", fix.term),
            suggestion=fix.statement, suggestion_unknowns=fix.unknowns, good_from=fix.good_from, **common,
        )  # fmt: skip
    values = dict(comparison.unknowns)
    for name, value in fitted.comparison.unknowns.items() if fitted.comparison else ():
        if name in values and value.overlaps(values[name]) and known_digits(value) > known_digits(values[name]):
            values[name] = value
    return Finding(
        Verdict.HOLDS,
        outcome.support,
        unknowns={name.name: decimal(value, problem.context.digits) for name, value in values.items()},
        chosen={
            name.name: decimal(value, _CHOSEN_DIGITS) for name, value in comparison.values.items() if name not in values
        },
        closed_forms={name.name: form for name, value in values.items() if (form := closed_form_text(value))},
        **common,
    )
