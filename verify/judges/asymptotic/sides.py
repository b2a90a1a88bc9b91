"""What the derivation says about a statement, and what the blind fit says, each at the least effort that decides."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from derivations.asymptotics.comparison import Comparison, residual_of
from derivations.asymptotics.existence import compare_with_unknowns
from derivations.asymptotics.phases import require_sound_at_all_phases
from derivations.claims.asymptotic import Asymptotic, Remainder
from derivations.common.errors import Undecided
from derivations.errors import Abstain
from derivations.expansion.solver import Expansion
from derivations.formulas import tree
from derivations.formulas.symbolic import symbolic
from derivations.formulas.tree import Formula
from derivations.series.calculus import SlowScale
from derivations.series.series import BeyondRemainder
from derivations.series.waves import sample_phases
from numerics.estimate import known_digits, precision
from numerics.fit.law import Law, Shape
from numerics.orbits.orbit import LeavesDomain
from numerics.tolerances import TRUSTED_DIGITS
from verify.analysis import derived_laws
from verify.analysis.effort import LEVELS, endless_oscillation, has_costly_steps
from verify.analysis.problem import AsymptoticProblem, Laws, stand_in
from verify.tolerances import VERDICT_DIGITS


@dataclass(frozen=True)
class SideResult:
    """One side's comparison, or why it abstains. It rests on the `plan` of a derivation, or on fitted `laws`."""

    comparison: Comparison | None = None
    abstention: str = ""
    plan: derived_laws.ExpansionPlan | None = None
    laws: Laws | None = None
    level: int = 0


def symbolic_result(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, order: int = derived_laws.FIRST_ORDER
) -> SideResult:
    """Derive at the lowest `order` that decides, and then at whatever order gives the unknowns their digits.

    `margin` is the digits earned less those needed, for the number that is furthest from its need. The order is raised
    while it is negative and still improves.
    """
    context, wanted = problem.context, 0 if problem.is_measured else problem.context.digits
    # Where nothing is subtracted, nothing can cancel by accident.
    enough = VERDICT_DIGITS if any(residual_of(s).has(sp.Add) for s in problem.statements) else TRUSTED_DIGITS
    best, digits, margin = SideResult(), 0, 0
    while True:
        try:
            plan = derived_laws.first_plan(context, order, digits)
            order = plan.order
            if not best.comparison:
                best = SideResult(plan=plan)
            extra_digits = 2 * detail if context.most_digits() is None else 0
            with precision(plan.digits + extra_digits):
                try:
                    comparison = _compare_derived(problem, unknowns, derived_laws.expansion(context.dynamics, plan))
                except BeyondRemainder as error:
                    order = derived_laws.order_after_failure(order, error)
                    continue
        except LeavesDomain:
            raise
        except Undecided as error:
            if isinstance(error, SlowScale) and problem.is_plain_formula:
                raise
            best = best if best.comparison else replace(best, abstention=str(error))
            break
        # A verdict too needs digits, more than the statement's finest detail, if a constant of the orbit decides it.
        needs = [
            (comparison.digits, enough + detail),
            *((known_digits(v), wanted) for v in comparison.unknowns.values()),
        ]
        earned, needed = min(needs, key=lambda need: need[0] - need[1])
        if best.comparison and earned - needed <= margin:
            break
        best, margin = SideResult(comparison, plan=plan), earned - needed
        if margin >= 0 or (not comparison.holds and comparison.digits >= TRUSTED_DIGITS):
            break
        # Asking for digits at all reads the orbit deeper, which itself earns about two.
        expected = earned if digits else earned + 2
        order, digits = derived_laws.next_order(order, expected, needed), max(digits, needed)
    if best.comparison and best.comparison.holds and best.comparison.digits < max(detail + 2, TRUSTED_DIGITS):
        return SideResult(abstention=_too_few(best.comparison.digits), plan=best.plan)
    return best


def _compare_derived(problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], expansion: Expansion) -> Comparison:
    """Compare by the sizes of any waves, and if that cannot decide, at a dozen values of their phases."""
    views = problem.derived(expansion)
    try:
        return compare_with_unknowns(problem.statements, unknowns, views)
    except Abstain as error:
        if isinstance(error, SlowScale) or not problem.has_waves(expansion):
            raise
    phases = sample_phases(len(views), problem.recursion.continuous)
    frozen = [problem.frozen(expansion, views, own) for own in phases]
    comparison = compare_with_unknowns(problem.statements, unknowns, frozen)
    require_sound_at_all_phases(comparison, problem.oscillating(expansion))
    return comparison


def _too_few(digits: int) -> str:
    return f"the statement's sides agree to {digits} digits, which is too few to tell"


def numeric_results(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], detail: int, *, unaided: bool
) -> Iterator[SideResult]:
    """The results of ever deeper fits. An `unaided` fit has no derivation beside it, and so tries harder."""
    found_a_law = False
    for level, statements, formulas in _attempts(problem, unknowns, unaided or problem.is_measured):
        dynamics = problem.context.dynamics
        if level and has_costly_steps(dynamics) and (not found_a_law or endless_oscillation(dynamics)):
            return  # more digits are slow there, and will not find a law where there was none
        laws = None
        try:
            laws = problem.laws(level, formulas)
            found_a_law = True
            if unaided and problem.recursion.variables and not problem.is_measured and _has_moved(problem):
                laws = {formula: [*map(_as_a_limit, own)] for formula, own in laws.items()}
            comparison = compare_fitted(problem, statements, unknowns, laws)
            if comparison.holds and comparison.digits < max(TRUSTED_DIGITS, detail + 2 if unaided else 0):
                raise Abstain(_too_few(comparison.digits))
        except LeavesDomain:
            raise
        except Undecided as error:
            yield SideResult(abstention=str(error), laws=laws, level=level)
        else:
            yield SideResult(comparison, laws=laws, level=level)


def _has_moved(problem: AsymptoticProblem) -> bool:
    """Whether the orbit leaves its start within the first eight steps."""
    orbit = problem.context.orbit(problem.effort(0).digits)
    first = math.ceil(orbit.first)
    return not all(
        a.overlaps(b) for k in range(1, 9) for a, b in zip(orbit.at(first), orbit.at(first + k), strict=True)
    )


def _as_a_limit(law: Law) -> Law:
    """The law with a remainder, since values that have become constant may only have sunk into their rounding."""
    return law if law.remainder else replace(law, remainder=Shape(log=-1))


def compare_fitted(
    problem: AsymptoticProblem, statements: Sequence[Asymptotic], unknowns: Sequence[sp.Symbol], laws: Laws
) -> Comparison:
    """Compare the statements with fitted laws.

    An oscillation is only a remainder to a series, but an upper bound that fails at its peaks is refuted.
    """
    views = problem.fitted(laws)
    try:
        return compare_with_unknowns(statements, unknowns, views)
    except BeyondRemainder:
        oscillating = [formula for formula, own in laws.items() if any(law.amplitude is not None for law in own)]
        if len(oscillating) != 1 or not all(_is_tested_by_peaks(s, oscillating[0]) for s in statements):
            raise
        peaks = [view for sign in (1, -1) for view in problem.fitted(laws, views[0].ring, sign)]
        if (comparison := compare_with_unknowns(statements, unknowns, peaks)).holds:
            raise
        plain = [view.given(comparison.values) for view in views]
        return replace(comparison, views=plain, view=plain[comparison.view.residue], at_peaks=True)


def _is_tested_by_peaks(statement: Asymptotic, oscillating: Formula) -> bool:
    """Whether the statement has no way to cancel the oscillation, whose phase is not fitted."""
    residual = residual_of(statement)
    name = stand_in(oscillating) if residual.has(stand_in(oscillating)) else symbolic(oscillating)
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(residual))
    return (
        all(r.symbol in ("O", "o") and not r.bound.has(name) for r in statement.remainders)
        and not residual.has(sp.sin, sp.cos, sp.floor, sp.ceiling)
        and all(power.base.is_positive or power.exp.is_number for power in residual.atoms(sp.Pow))
        and not any(base.diff(name).has(name) for base in bases)
    )


def _attempts(
    problem: AsymptoticProblem, unknowns: Sequence[sp.Symbol], alone: bool
) -> Iterator[tuple[int, Sequence[Asymptotic], Sequence[Formula]]]:
    """What to fit: the observables, or each left side, or each residual over its bound.

    An orbit is fitted only by its observables, since only their laws can be put through the step.
    """
    statements, names = problem.statements, {name.name for name in unknowns}
    ways: list[tuple[Sequence[Asymptotic], Sequence[Formula]]] = []
    if not problem.is_plain_formula:
        ways.append((statements, problem.typed_observables))
    if (problem.is_plain_formula or problem.is_measured) and not any(s.is_undone for s in statements):
        orbit = [] if problem.is_approach else problem.observables
        if not any(s.typed_left.names & names or s.right.has(*orbit) for s in statements):
            rest = [node for s in statements for formula in s.formulas[1:] for node in formula.nodes()]
            whole = tuple(replace(s, left=stand_in(s.typed_left)) for s in statements)
            others = [formula for formula in problem.typed_observables if formula in rest]
            ways.append((whole, [*(s.typed_left for s in statements), *others]))
        if not problem.expressions.has(*unknowns) and all(map(_has_a_plain_bound, statements)):
            ways.append((tuple(map(_scaled, statements)), [*map(_ratio, statements)]))
    for level in range(LEVELS - 1 if alone else 1):
        tried = ways if alone and level == 0 else ways[:1]
        yield from ((level, *way) for way in tried)


def _has_a_plain_bound(statement: Asymptotic) -> bool:
    remainder, *others = statement.remainders
    return not others and not remainder.curvatures and not statement.right.is_infinite


def _ratio(statement: Asymptotic) -> Formula:
    return statement.typed_residual / statement.remainders[0].typed_bound


def _scaled(statement: Asymptotic) -> Asymptotic:
    """The statement divided by its bound."""
    ratio, remainder = _ratio(statement), Remainder.of(statement.remainders[0].symbol, tree.ONE)
    return replace(
        statement, left=stand_in(ratio), typed_left=ratio, relation="=", right=sp.S.Zero, typed_main=tree.ZERO,
        remainders=(remainder,),
    )  # fmt: skip
