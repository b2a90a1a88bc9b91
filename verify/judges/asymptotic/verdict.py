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
from dataclasses import replace
from typing import Any

import sympy as sp
from msgspec import structs

from derivations.asymptotics.comparison import residual_of
from derivations.claims.asymptotic import Asymptotic
from derivations.common.errors import InputError, Undecided
from derivations.errors import sentence
from derivations.series.calculus import SlowScale
from numerics.estimate import decimal, precision
from numerics.tolerances import GUARD_DIGITS
from verify.analysis.context import Context
from verify.analysis.detail import detail_digits, summed_digits, within_limit
from verify.analysis.effort import endless_oscillation, lost_orbit, refuse_costly_oscillation, settled_detail
from verify.analysis.problem import AsymptoticProblem
from verify.judges.asymptotic import plots
from verify.judges.asymptotic.hidden import hides_a_term
from verify.judges.asymptotic.outcome import Outcome, finding_of
from verify.judges.asymptotic.phases import at_fixed_phases
from verify.judges.asymptotic.sides import (
    SideResult,
    symbolic_result,
)
from verify.judges.asymptotic.towers import judge_by_multiseries
from verify.judges.asymptotic.witnesses import of_derivation, of_fit_alone, of_measurement
from verify.results import Finding, Verdict

# Past this many logarithms of the index, no point that can be evaluated is large.
_MOST_LOGS = 3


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
            outcome = of_measurement(problem, unknowns, detail, derived)
        elif derived.comparison is None:
            outcome = of_fit_alone(problem, unknowns, detail, derived)
        else:
            outcome = of_derivation(problem, unknowns, detail, derived)
        return finding_of(problem, _unless_hidden(problem, _unless_saturated(problem, outcome)))


def _states_a_constant(problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol]) -> bool:
    """Whether a statement subtracts something from the orbit, and has no unknown that could absorb a constant."""
    residuals = [residual_of(statement) for statement in problem.statements]
    is_absorbed = any(residual.diff(u).is_nonzero for residual in residuals for u in unknowns)
    return bool(problem.recursion.variables) and any(r.has(sp.Add) for r in residuals) and not is_absorbed


def _unless_saturated(problem: AsymptoticProblem, outcome: Outcome) -> Outcome:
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
            return Outcome(outcome.derived, outcome.fitted, reason=reason)
    return outcome


def _unless_hidden(problem: AsymptoticProblem, outcome: Outcome) -> Outcome:
    comparison = outcome.derived.comparison or outcome.fitted.comparison
    if not outcome.support or comparison is None or not hides_a_term(problem, comparison):
        return outcome
    reason = "A remote kink, a wave, a plateau or a decay may leave a term that is too small for the digits to show."
    return Outcome(outcome.derived, outcome.fitted, reason=reason)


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
