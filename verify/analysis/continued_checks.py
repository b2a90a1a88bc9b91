"""Check a law that the orbit reaches only past the last step that was taken.

The continued orbit is the evidence that the orbit gets there, so the step must be smooth along it (`late`). A law that
was matched to it is then put through the step, as any other. A law that is only a leading term rests on monotonicity
instead (`derivations.expansion.balance`), whose condition is tested here on the step as it was typed.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from flint import arb

from derivations.asymptotics.comparison import View
from derivations.errors import Abstain
from derivations.expansion.solver import Expansion
from derivations.formulas.tree import Formula
from derivations.series.series import BeyondRemainder, Series, monomial_at
from numerics.estimate import exactly, precision, working_digits
from verify.analysis.context import Context
from verify.analysis.detail import detail_digits
from verify.analysis.far import Contradicted, Site, site_near, sites
from verify.analysis.indirect_laws import continuation
from verify.analysis.late import Point, require_final_form
from verify.analysis.problem import AsymptoticProblem
from verify.analysis.steps import confirm_steps
from verify.tolerances import BALANCE_FACTOR, NEAR_TOLERANCE, SEPARATION

# The drift is compared with its leading form at depths with this many digits, besides the last one reached.
_BALANCE_DECADES = (1000, 3000)
# A fitted law is compared with the continued orbit at a depth with at least this many digits.
_FIT_DECADES = 100
# The errors of the pieces add up, and a piece loses digits where a deviation shrinks along it.
_SPARE_DIGITS = 6


def check_continued_law(context: Context, expansion: Expansion, view: View, digits: int) -> Site:
    """The farthest site at which the law solves the step to `digits`. Raises `Abstain` if a check fails."""
    recursion = context.case.required_recursion
    continued = continuation(context)
    path = continued.path(continued.reach(expansion.continued_to))
    laws, last = [view(x) for x in recursion.variables], path[-1][0].mid()
    depth = int(last.ceil().unique_fmpz() or 0)
    further = [
        site.balls()[0] for site in reversed([*sites(0, 1, recursion.continuous)]) if site.is_past(2**64 * depth)
    ]
    if not expansion.is_matched:
        return _check_balance(context, laws[0], view, path, further)
    require_final_form(context, recursion.typed_rules, view, path, allow_waves=False, is_followed=True)
    indices = [*(last * 2**k for k in range(1, 64)), *further]
    points = [path[-1], *((n, *(law.at(n) for law in laws)) for n in indices)]
    require_final_form(context, recursion.typed_rules, view, points, allow_waves=False)
    site = confirm_steps(context, [laws], [depth, 4 * depth, depth**2], digits, start=depth)
    if site is None:
        raise BeyondRemainder("the derived law cannot be put through the step at large depth")
    return site


def require_on_continued_orbit(context: Context, laws: Sequence[Series], time: float) -> None:
    """Raises `Contradicted` if the continued orbit is not on these fitted laws, where log(n) is `time` or more.

    The error of a fitted limit hides a wrong approach to it, so the changes between two depths are compared too.
    """
    continued = continuation(context)
    time = continued.reach(max(time, _FIT_DECADES * math.log(10)))
    early, late = arb(time - 1), arb(time)
    for law, before, after in zip(laws, continued.at_log(early), continued.at_log(late), strict=True):
        moving = Series.sum(law.ring, (Series.term(law.ring, c, m) for m, c in law if m != law.ring.one))
        gaps = after - law.at(late.exp()), after - before - (moving.at(late.exp()) - moving.at(early.exp()))
        allowed = sum((monomial_at(law.remainder, t.exp()) for t in (early, late) if law.remainder), arb(0))
        if any(abs(gap) > arb(SEPARATION).sqrt() * allowed for gap in gaps):
            raise Contradicted(f"the orbit, continued to depth 1e{time / math.log(10):.0f}, has left the fitted law")


def continued_values(context: Context, formulas: Sequence[Formula], depth: int | Fraction) -> list[arb]:
    """The formulas on the continued orbit. Raises `Abstain` or `OutOfReach` if that does not reach the depth."""
    recursion, problem = context.case.required_recursion, AsymptoticProblem((), context)
    continued = continuation(context.dynamics, context.digits + _SPARE_DIGITS)
    time = math.log(depth.numerator) - math.log(depth.denominator) + 1e-9
    if depth <= continued.depth or continued.reach(time) < time:
        raise Abstain("the orbit cannot be continued to this depth")
    with precision(continued.fine.working):
        n, path, ring = exactly(Fraction(depth)), continued.path(time), problem.ring(1)
        # Waves of the variables are as smooth as the path, so only those of the index are in doubt.
        (view, *_) = problem.views(
            ring, [{x: Series.term(ring, v) for x, v in zip(recursion.variables, path[-1][1:], strict=True)}]
        )
        require_final_form(context, recursion.typed_rules, view, path, allow_waves=False, is_followed=True)
        return [
            *context.function((recursion.index.name, *recursion.state_names), formulas)(n, *continued.at_log(n.log()))
        ]


def _check_balance(context: Context, law: Series, view: View, path: Sequence[Point], further: Sequence[arb]) -> Site:
    """The drift must be comparable to c(n) u^k from the last value on, and the law must solve u' = c(n) u^k."""
    recursion, one = context.case.required_recursion, law.ring.one
    grows = law.lead[0] > one
    centre = arb(0) if grows else law[one].mid()
    deviation = law if grows else Series(law.ring, {one.scale: {0: -law[one]}}) + law
    last, value = path[-1]
    gap = (value - centre).mid()
    if not gap * deviation.lead[1] > 0:
        raise Abstain("the orbit is on the other side of its limit than the derived law")
    # Steps of a tenth at first, and then of a half, down to where the numbers of the step no longer matter.
    ratio = arb(1.1) if grows else 1 / arb(1.1)
    halvings = 7 * (10 + detail_digits(context))
    gaps = [(gap * ratio**k).mid() for k in (*range(50), *range(50, 50 + 7 * halvings, 7))]
    way = [*path, *((last, centre + u) for u in gaps[1:])]
    require_final_form(context, recursion.typed_rules, view, way, allow_waves=False, is_followed=True)
    ahead = [(n, deviation.at(n)) for n in further]
    points = [path[-1], *((n, centre + (u if (abs(u) > abs(gap)) == grows else gap)) for n, u in ahead)]
    require_final_form(context, recursion.typed_rules, view, points, allow_waves=False, is_followed=True)
    for decades in (math.ceil(float(last.log()) / math.log(10)), *_BALANCE_DECADES):
        site = site_near(10**decades, 0, 1, recursion.continuous)
        with precision(decades + 2 * working_digits()):
            n = site.balls()[0]
            step = context.function((recursion.index.name, *recursion.state_names), recursion.typed_rules)
            drifts = [step(n, centre + u)[0] - (0 if recursion.continuous else centre + u) for u in gaps]
            k = (drifts[-1] / drifts[-2]).log() / (gaps[-1] / gaps[-2]).log()
            shares = (drift / drifts[-1] / (u / gaps[-1]) ** k for drift, u in zip(drifts, gaps, strict=True))
            if not all(1 / BALANCE_FACTOR < share < BALANCE_FACTOR for share in shares):
                raise Abstain("the orbit is too slow to follow, and its step may vanish on the way to the limit")
            now, then = (deviation.at(index, central=True) for index in (n, n + 1))
            error = (then - now) / (drifts[-1] * (now / gaps[-1]) ** k) - 1
    if not abs(error) < NEAR_TOLERANCE:
        raise Contradicted(f"at a depth of about {site}, the leading term does not balance the recursion")
    return site
