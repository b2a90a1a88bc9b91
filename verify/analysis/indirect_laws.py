"""Other ways to the law of an orbit, for when the recursion as it stands yields none that the orbit follows.

They change the variables (`derivations.expansion.charts`), or read the orbit far past the last step that was taken
(`numerics.orbits.continuation`), or both. The first that gives an expansion counts.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import sympy as sp
from flint import arb

from derivations.claims.model import Case
from derivations.common.errors import Undecided
from derivations.errors import Abstain
from derivations.expansion.balance import leading_law
from derivations.expansion.bootstrap import expand_by_bootstrap
from derivations.expansion.charts import Solver, expand_in_logarithm, expand_in_ratios
from derivations.expansion.solver import Expansion, OrbitView, expand, observed_samples
from derivations.expansion.superfast import expand_in_exponents, superlinear_limit
from derivations.formulas import tree
from derivations.series.balls import Balls, Numbers
from derivations.series.calculus import SlowScale
from derivations.series.scales import Ring
from derivations.series.series import BeyondRemainder, Series
from numerics.orbits.continuation import Continuation
from verify.analysis.context import Context
from verify.analysis.detail import detail_digits
from verify.analysis.effort import Effort, effort
from verify.analysis.fitted_laws import cached, period, samples

# The orbit is continued over this many decades, and this many more for each digit of detail in its numbers.
_DECADES = ((20, 2), (100, 4))
# For a law in log(n), it is continued until that is this large: for one variable, and for more, which cost more.
_LAST_LOGARITHM, _LAST_LOGARITHM_OF_A_SYSTEM = 1000, 400
# A change that goes like log(n)^j/n passes for the power j/log(n) of n.
_LARGEST_LOG_POWER = 5
_HIGHEST_ORDER = 15
_CONTINUATION_DIGITS, _FINER_CONTINUATION_DIGITS = 26, 36


def orbit_view(context: Context, orbit: Effort, given_period: int | None = None) -> OrbitView:
    """What the derivation is told of the steps that were taken."""
    variables = context.case.required_recursion.variables
    values = {x: samples(context, tree.name(x.name), orbit.depth, orbit.digits) for x in variables}
    cycle = given_period or math.lcm(*(period(context, tree.name(x.name), orbit) for x in values))
    return OrbitView(
        cycle, lambda x: values[x].onset(cycle), lambda x: values[x].horizon(cycle), lambda x, n: values[x].at(n)
    )


def zero_digits(context: Context, orbit: Effort) -> int:
    """A free constant that is 0 to this many digits is taken for 0."""
    return min(20, orbit.digits // 4) + detail_digits(context)


def indirect_expansion(
    context: Context, orbit: Effort, order: int, numbers: Numbers | None, failure: Undecided | None
) -> Expansion | None:
    """The expansion, if any way leads to one. `failure` is why the direct way did not, if that was tried."""
    for way in _ways(context, orbit, order, numbers, failure):
        with suppress(Undecided):
            return way()
    return None


def _ways(
    context: Context, orbit: Effort, order: int, numbers: Numbers | None, failure: Undecided | None
) -> Iterator[Callable[[], Expansion]]:
    case, digits = context.case, zero_digits(context, orbit)

    def solve(charted: Case, view: OrbitView) -> Expansion:
        own = order
        while True:
            try:
                return expand(charted, view, numbers, own, digits)
            except BeyondRemainder:
                if own >= _HIGHEST_ORDER:
                    raise
                own = 2 * own + 1

    if failure is not None:
        ring = partial(Ring, Balls(numbers), order, cautious=False)
        yield lambda: expand_by_bootstrap(case, orbit_view(context, orbit), ring(), arb(10) ** -digits)
        yield lambda: superlinear_limit(case, orbit_view(context, orbit), ring())
        yield lambda: expand_in_exponents(solve, case, orbit_view(context, orbit))
        yield lambda: expand_in_ratios(solve, case, orbit_view(context, orbit))
    for decades, more in () if isinstance(failure, SlowScale) else _DECADES:
        yield partial(_at_depth, solve, context, orbit, decades + more * detail_digits(context))
    in_logarithm = partial(expand_in_logarithm, solve)
    for solver in (partial(expand_in_ratios, in_logarithm), in_logarithm, partial(expand_in_logarithm, leading_law)):
        yield partial(_in_logarithm, solver, context, orbit)


@cached
def continuation(context: Context, digits: int = _CONTINUATION_DIGITS) -> Continuation:
    """Raises `Abstain` unless every variable still moves, with no period, at the last depth that was read."""
    orbit = effort(context, 0)
    view, recursion = orbit_view(context, orbit), context.case.required_recursion
    depth = min(map(view.horizon, recursion.variables), default=0)
    if context.case.network or context.most_digits() or view.period > 1 or depth < orbit.depth // 2:
        raise Abstain("the orbit cannot be continued")
    return Continuation(context.orbit(orbit.digits), depth, digits + detail_digits(context) // 2)


def _continued(context: Context, orbit: Effort) -> Continuation:
    """A plan that asks for a deeper orbit than usual gets more digits of the continued one instead."""
    is_deeper = orbit.depth > effort(context, 0).depth
    return continuation(context, _FINER_CONTINUATION_DIGITS) if is_deeper else continuation(context)


def _value_of(context: Context, state: Callable[[int], tuple[arb, ...]]) -> Callable[[sp.Symbol, int], arb]:
    variables, remembered = context.case.required_recursion.variables, cache(state)
    return lambda x, depth: remembered(depth)[variables.index(x)]


def _at_depth(solve: Solver, context: Context, orbit: Effort, decades: int) -> Expansion:
    """Match a law in n to the orbit at a depth of up to 10^decades, for an orbit that reaches its law late."""
    continued = _continued(context, orbit)
    time = continued.reach(decades * math.log(10))
    end = int(arb(time).exp().mid().floor().unique_fmpz() or 0)
    if end < 4 * continued.depth:
        raise Abstain("the orbit cannot be continued")
    # Neighbouring steps differ by too little to tell, so the values are compared this far apart.
    stride = end // 4096
    view = OrbitView(1, lambda _: continued.depth, lambda _: end - 2 * stride, _value_of(context, continued.at), stride)
    exponents = (observed_samples(view, 1, 0, x, 0).exponent for x in context.case.required_recursion.variables)
    if any(abs(exponent) * time < _LARGEST_LOG_POWER for exponent in exponents):
        raise Abstain("the orbit moves like a power of log(n)")
    found = solve(context.case, view)
    classes = [{x: _in_whole_scales(law) for x, law in laws.items()} for laws in found.classes]
    return replace(found, classes=classes, continued_to=time)


def _in_whole_scales(law: Series) -> Series:
    """Without the terms that exceed the remainder only by logarithms, which neither the step nor a fit could check."""
    if law.remainder is None or law.remainder.scale not in law.blocks:
        return law
    if law.lead[0].scale is law.remainder.scale:
        raise Abstain("its law is a series in 1/log(n), which is matched in log(n)")
    return law.cut(next(monomial for monomial, _ in law if monomial.scale is law.remainder.scale))


def _in_logarithm(solve: Solver, context: Context, orbit: Effort) -> Expansion:
    """Match a law in t = log(n) to the orbit at large t."""
    continued = _continued(context, orbit)
    last = _LAST_LOGARITHM if len(context.case.required_recursion.variables) == 1 else _LAST_LOGARITHM_OF_A_SYSTEM
    if (time := continued.reach(last)) < last / 4:
        raise Abstain("the orbit cannot be continued")
    first, value = continued.depth.bit_length(), _value_of(context, lambda t: continued.at_log(arb(t)))
    view = OrbitView(1, lambda _: first, lambda _: int(time) - 2, value)
    return replace(solve(context.case, view), continued_to=time)
