"""What the two sides came to, and the finding that says so."""

from dataclasses import dataclass
from typing import Any

from derivations.asymptotics.comparison import Comparison
from numerics.estimate import decimal, known_digits
from verify.analysis.closed_form import closed_form_text
from verify.analysis.problem import AsymptoticProblem
from verify.judges.asymptotic import explain, plots
from verify.judges.asymptotic.confirm import Confirmation
from verify.judges.asymptotic.correction import correction
from verify.judges.asymptotic.sides import (
    SideResult,
)
from verify.results import Finding, Step, Strength, Verdict

_CHOSEN_DIGITS = 12


@dataclass(frozen=True)
class Outcome:
    """`support` says why the deciding comparison counts. Without it the verdict is `otherwise`, for this `reason`."""

    derived: SideResult
    fitted: SideResult
    support: str = ""
    seen: Confirmation | None = None
    reason: str = ""
    otherwise: Verdict = Verdict.UNDECIDED


def _verdict(comparison: Comparison) -> Verdict:
    return Verdict.HOLDS if comparison.holds else Verdict.REFUTED


def finding_of(problem: AsymptoticProblem, outcome: Outcome) -> Finding:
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
