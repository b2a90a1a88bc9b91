"""Check that a law of an orbit holds for good, and not only at the depths that were iterated.

A derived law must solve the step at large depth (`steps`), and the step must not change its form later (`late`). A law
that was only fitted must be stable as well. The checks raise `Abstain`, or `Contradicted` where the numbers rule the
law out. Verdicts, `verify expand` and the jump all rely on them.
"""

from collections.abc import Sequence

import sympy as sp
from flint import arb

from derivations.asymptotics.comparison import View
from derivations.errors import Abstain
from derivations.expansion.solver import Expansion
from derivations.formulas import tree
from derivations.formulas.tree import Formula
from derivations.series.balls import significant_digits
from derivations.series.calculus import sum_of
from derivations.series.series import BeyondRemainder, Series
from derivations.series.waves import WaveSeries
from numerics.estimate import precision
from numerics.tolerances import TRUSTED_DIGITS
from verify.analysis import derived_laws, fitted_laws
from verify.analysis.context import Context
from verify.analysis.continued_checks import check_continued_law, require_on_continued_orbit
from verify.analysis.detail import lasting_detail, varying_parts
from verify.analysis.effort import Effort
from verify.analysis.far import Site, site_near, sites
from verify.analysis.late import Point, require_final_form
from verify.analysis.problem import AsymptoticProblem
from verify.analysis.steps import Classes, confirm_orbit, confirm_steps, require_stability
from verify.tolerances import DENSE_UP_TO, EARLY_TURNS, SEEN_EXPONENT


@fitted_laws.cached
def check_derived_law(context: Context, plan: derived_laws.ExpansionPlan) -> tuple[Site | None, int | None]:
    """The farthest site at which the law solves the step or, if no site can tell, a depth where the orbit is on it."""
    with precision(plan.digits):
        return _checked_law(context, plan)


def _checked_law(context: Context, plan: derived_laws.ExpansionPlan) -> tuple[Site | None, int | None]:
    (expansion, orbit), problem = derived_laws.expansion_with_orbit(context, plan), _about_the_step(context)
    ring = problem.ring(expansion.ring.order)
    ring.cautious = False
    views = problem.derived(expansion, ring)
    if expansion.waves:
        return _checked_linear_law(problem, expansion, views[0], orbit)
    onset, last = _depths_read(problem, orbit, len(views))
    classes = _classes(problem, views)
    for laws in classes:
        _require_visible_detail(context, laws, orbit.digits)
    digits = min(plan.digits, orbit.digits) // 3
    if expansion.continued_to:
        return check_continued_law(context, expansion, views[0], digits), None
    if last < EARLY_TURNS and all(
        series.remainder is None and series.size in (None, ring.one) for series in classes[0]
    ):
        last = EARLY_TURNS if _is_on(problem, classes, orbit, EARLY_TURNS) else last
    # Series in powers of n say nothing until n is well past their origin.
    start = max(last, 64 * abs(expansion.origin))
    for view in views:
        points = _points(problem, view, last, start, orbit)
        require_final_form(context, problem.recursion.typed_rules, view, points, allow_waves=True)
    depths = () if expansion.origin else (last // 8, last // 4, last // 2, last)
    near = [depth for depth in depths if depth > max(onset, 1) and _is_on(problem, classes, orbit, depth)]
    step = confirm_steps(context, classes, near, digits)
    return step, None if step else confirm_orbit(classes, context.orbit(orbit.digits), near)


def require_visible_sums(problem: AsymptoticProblem, expansion: Expansion, exprs: Sequence[sp.Expr]) -> None:
    """Raises `Abstain` if a sum in `exprs` has finer detail at the limit than the laws have digits.

    Its terms would seem to cancel, as those of 1 - erf(x) do where x tends to 30. The argument of a function counts as
    a sum, since log(erf(x)) cancels in the same way, and so does the base of a moving exponent.
    """
    context, variables = problem.context, problem.recursion.variables
    whole = sp.Tuple(*exprs)
    inner = [argument for call in whole.atoms(sp.Function) for argument in call.args if isinstance(argument, sp.Expr)]
    inner += [power.base for power in whole.atoms(sp.Pow) if power.exp.free_symbols]
    sums = [total for total in (*whole.atoms(sp.Add), *inner) if total.has(*variables)]
    if not sums or not varying_parts(context, *sums):
        return
    for view in problem.derived(expansion):
        laws = [view(x) for x in variables]
        leading = (law.lead[1] for x, law in zip(variables, laws, strict=True) if law and sp.Tuple(*sums).has(x))
        digits = min([problem.effort(0).digits, *map(significant_digits, leading)])
        _require_visible_detail(context, laws, digits, *sums)


def _require_visible_detail(
    context: Context, laws: Sequence[Series | WaveSeries], digits: int, *exprs: sp.Expr
) -> None:
    """Raises `Abstain` if the step, or `exprs`, have finer detail at the limit than these digits show."""
    early, late = ((n, *(law.at(n) for law in laws)) for n in (arb(10) ** 100, arb(10) ** 800))
    if (detail := lasting_detail(context, early, late, *exprs)) and detail + TRUSTED_DIGITS > digits:
        what = "formula" if exprs else "step"
        raise Abstain(f"at its limit the {what} has detail at {detail:.3g} digits, too fine for the digits carried")


def _checked_linear_law(
    problem: AsymptoticProblem, expansion: Expansion, view: View, effort: Effort
) -> tuple[Site | None, int | None]:
    """The orbit must be on the law, to its last term, at a depth that played no part in fixing its constants."""
    context, recursion = problem.context, problem.recursion
    *_, before, last = expansion.matched_at
    laws = [expansion.waves[x] for x in recursion.variables]
    _require_visible_detail(context, laws, effort.digits)
    held_out = confirm_orbit([laws], context.orbit(effort.digits), [(before + 2 * last) // 3])
    if held_out is None:
        raise BeyondRemainder(f"by depth {last}, the orbit does not follow the derived law to its last term")
    points = _points(problem, view, last, last, effort)
    require_final_form(context, recursion.typed_rules, view, points, allow_waves=True, is_linear=True)
    return confirm_steps(context, [laws]), held_out


def check_fitted_steps(problem: AsymptoticProblem, level: int) -> Site | None:
    """Raises `Contradicted` if the laws that the variables follow so far do not solve the recursion."""
    about_step, views = _fitted_variables(problem, level)
    return confirm_steps(about_step.context, _classes(about_step, views))


def check_fit_far_on(problem: AsymptoticProblem, level: int, time: float) -> None:
    """Raises `Contradicted` if the orbit, continued to this log(n), has left the laws that it followed so far."""
    about_step, views = _fitted_variables(problem, level)
    require_on_continued_orbit(about_step.context, _classes(about_step, views)[0], time)


def require_lasting_fit(problem: AsymptoticProblem, level: int) -> Site:
    """The farthest site at which the fitted laws of the variables solve the step, if they are stable too."""
    about_step, views = _fitted_variables(problem, level)
    context, effort, classes = about_step.context, problem.effort(level), _classes(about_step, views)
    _, last = _depths_read(about_step, effort, len(views))
    for series in (series for own in classes for series in own):
        for exponent in (sum_of(series.ring, monomial.scale.growth) for monomial, _ in series):
            if exponent and abs(exponent.at(arb(last))) < SEEN_EXPONENT:
                raise Abstain("the fitted law has a rate too slow to have been seen, so it may be a transient")
    for view in views:
        points = _points(about_step, view, last, last, effort)
        require_final_form(context, problem.recursion.typed_rules, view, points, allow_waves=False)
    site = confirm_steps(context, classes)
    if site is None or not site.is_past(DENSE_UP_TO):
        raise Abstain("the fitted law cannot be put through the step at large depth, so it may be a transient")
    require_stability(context, classes)
    return site


def require_lasting_formulas(problem: AsymptoticProblem, level: int, depth: int) -> None:
    """Raises `Abstain` unless the formulas of the statements keep, for good, the form that they have at `depth`."""
    formulas = [formula for s in problem.statements for formula in s.formulas if formula is not tree.INFINITY]
    parts = [part for formula in formulas for part in _free_of_unknowns(problem, formula)]
    for view in problem.views(problem.ring(derived_laws.FIRST_ORDER), [{}]):
        points = _points(problem, view, depth, depth, problem.effort(level))
        require_final_form(problem.context, parts, view, points, allow_waves=False)


def _free_of_unknowns(problem: AsymptoticProblem, formula: Formula) -> list[Formula]:
    if problem.context.written_in(formula).names <= {problem.recursion.index.name}:
        return [formula]
    return [part for inner in formula.parts for part in _free_of_unknowns(problem, inner)]


def _about_the_step(context: Context) -> AsymptoticProblem:
    """A problem whose only formulas are the rules of the recursion."""
    return AsymptoticProblem((), context, extra=context.case.required_recursion.rules)


def _fitted_variables(problem: AsymptoticProblem, level: int) -> tuple[AsymptoticProblem, list[View]]:
    about_step = _about_the_step(problem.context.dynamics)
    return about_step, about_step.fitted(problem.laws(level, [*map(tree.name, problem.recursion.state_names)]))


def _classes(problem: AsymptoticProblem, views: Sequence[View]) -> list[list[Series]]:
    return [[view(x) for x in problem.recursion.variables] for view in views]


def _depths_read(problem: AsymptoticProblem, effort: Effort, period: int) -> tuple[int, int]:
    """From where the orbit tells of its final behaviour, and how far it was read."""
    names = map(tree.name, problem.recursion.state_names)
    sequences = [fitted_laws.samples(problem.context, name, effort.depth, effort.digits) for name in names]
    return max(s.onset(period) for s in sequences), max(s.horizon(period) for s in sequences)


def _is_on(problem: AsymptoticProblem, classes: Classes, effort: Effort, depth: int) -> bool:
    """Whether the orbit has come close to its law by this depth, compared with how far the law moves in a period."""
    state, period = problem.context.orbit(effort.digits).at(depth), len(classes)
    values = ((law.at(arb(depth)), law.at(arb(depth + period))) for law in classes[depth % period])
    return not any(abs(x - now) > abs(then - now) / 100 for x, (now, then) in zip(state, values, strict=True))


def _points(problem: AsymptoticProblem, view: View, last: int, start: int, effort: Effort) -> list[Point]:
    """The orbit at about the depth `last`, and then its law from `start` on."""
    recursion = problem.recursion
    last += (view.residue - last) % view.period
    state = problem.context.orbit(effort.digits).at(last) if recursion.variables else ()
    count = DENSE_UP_TO.bit_length() - start.bit_length()
    doublings = (max(start, 2) * 2**k for k in range(1, count, _stride(problem)))
    depths = (max(start, 2), max(start, 2) * 9 // 8 + view.period, *doublings)
    later = [site_near(depth, view.residue, view.period, recursion.continuous) for depth in sorted(depths)]
    far = sites(view.residue, view.period, recursion.continuous)
    later += reversed([site for site in far if site.is_past(DENSE_UP_TO)])
    laws = [view(x) for x in recursion.variables]
    indices = [site.balls()[0] for site in later]
    return [(arb(last), *state), *((n, *(law.at(n) for law in laws)) for n in indices)]


def _stride(problem: AsymptoticProblem) -> int:
    """How many doublings lie between two points that are compared. A network's T is slow to evaluate, and smooth."""
    return 16 if problem.context.case.network or problem.context.digits_of_averages else 1
