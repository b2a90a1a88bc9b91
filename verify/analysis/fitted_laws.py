"""The numeric side of an orbit: iterate it, fit its values blind, and only then turn the fitted laws into series.

`numerics.fit` does the fitting. It is given values, and never a formula or a predicted coefficient.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, wraps
from typing import Any, TypeVar

import sympy as sp
from flint import arb

from derivations.common.errors import Undecided
from derivations.expansion.preparation import period_of as stated_period
from derivations.formulas.symbolic import symbolic
from derivations.formulas.tree import Formula
from derivations.series.calculus import exp
from derivations.series.scales import Monomial, Ring
from derivations.series.series import Series
from numerics.errors import OutOfReach
from numerics.estimate import precision, tenth_power
from numerics.fit.blind import blind_fit, period_of
from numerics.fit.law import Law, Shape
from numerics.fit.samples import Samples
from numerics.tolerances import GUARD_DIGITS
from verify.analysis.context import Context
from verify.analysis.detail import turning_depth
from verify.analysis.effort import Effort

T = TypeVar("T")

_FEWEST_DEPTHS = 12


def cached(compute: Callable[..., T]) -> Callable[..., T]:
    """Cache a function's results and its abstentions, since many claims ask about one recursion."""

    @lru_cache(maxsize=1024)
    def outcome(*arguments: Any) -> tuple[Any, Exception | None]:
        try:
            return compute(*arguments), None
        except Undecided as error:
            return None, error

    @wraps(compute)
    def recall(*arguments: Any) -> T:
        value, error = outcome(*arguments)
        if error:
            raise error
        return value

    recall.cache_clear = outcome.cache_clear  # type: ignore[attr-defined]
    return recall


def observed(context: Context, formula: Formula) -> tuple[Context, Formula]:
    """The least that determines a formula's values, so that cases which agree on it share the work."""
    recursion = context.case.required_recursion
    return context.dynamics, formula.substituted(dict(recursion.typed_measured)).substituted(
        dict(context.case.typed_values)
    )


@cached
def samples(context: Context, formula: Formula, depth: int, digits: int) -> Samples:
    """The values of a formula in the index, the variables and quantities."""
    recursion = context.case.required_recursion
    variables = () if formula.names.isdisjoint(recursion.state_names) else recursion.state_names
    with precision(digits + GUARD_DIGITS):
        function = context.function((recursion.index.name, *variables), (formula,))

    def at(n: int | Fraction) -> arb:
        with precision(digits + GUARD_DIGITS):
            value = function(arb(n.numerator) / n.denominator, *(context.orbit(digits).at(n) if variables else ()))[0]
            return value + value * arb(0, tenth_power(digits))

    first = start = max(int(sp.ceiling(recursion.first)), (turning_depth(context) if variables else 0) or -(10**9))
    # A formula may have no value at the first few depths, as 1/log(n) has none at 1.
    while first < start + 8 and not all(at(n).is_finite() for n in (first, first + 1)):
        first += 1
    return Samples(at, first, 8 * first + depth if first > 64 else depth, digits, costly=recursion.is_flow)


@cached
def period(context: Context, formula: Formula, effort: Effort) -> int:
    """The period of the formula's values, which is 1 for a flow."""
    recursion = context.case.required_recursion
    with precision(effort.digits + GUARD_DIGITS):
        if recursion.continuous:
            return 1
        stated = stated_period(context.concrete(sp.Tuple(*recursion.rules, symbolic(formula))), recursion.index)
        return period_of(samples(context, formula, effort.depth, effort.digits), stated)


@cached
def law(context: Context, formula: Formula, effort: Effort, residue: int) -> Law:
    """The blind fit of the formula's values in one residue class of its own period."""
    values = samples(context, formula, effort.depth, effort.digits)
    with precision(effort.digits + GUARD_DIGITS):
        if context.case.required_recursion.continuous and not formula.has("quantity"):
            values.refuse_hidden_waves()
        return blind_fit(values, residue, period(context, formula, effort), effort.terms)


@cached
def law_between(
    context: Context, formula: Formula, effort: Effort, residue: int, cycle: int, first: int, last: int
) -> Law:
    """The law of the values at these depths alone."""
    whole = samples(context, formula, effort.depth, effort.digits)
    values = Samples(whole.at, max(first, whole.first), last, whole.digits, costly=whole.costly)
    if values.deepest - values.first < _FEWEST_DEPTHS * cycle:
        raise OutOfReach("the range is too short to fit")
    with precision(effort.digits + GUARD_DIGITS):
        return blind_fit(values, residue, cycle, effort.terms)


def as_series(fitted: Law, ring: Ring, peak: int = 0) -> Series:
    """The law as a series. With `peak` 1 or -1, its oscillation is taken at the crests or the troughs."""
    if peak and fitted.amplitude is not None and fitted.remainder:
        below = replace(fitted.remainder, log=fitted.remainder.log - 1)
        fitted = replace(fitted, terms=(*fitted.terms, (fitted.remainder, peak * fitted.amplitude)), remainder=below)

    def number(value: Fraction | arb) -> arb:
        return ring.domain.number(value) if isinstance(value, Fraction) else value

    def monomial(shape: Shape) -> Monomial:
        growth = tuple((Monomial(ring.power_of_n(s).scale, k), c) for s, k, c in shape.growth)
        return Monomial(ring.scale(growth, number(shape.power)), shape.log)

    series = Series.sum(ring, [Series.term(ring, c, monomial(shape)) for shape, c in fitted.terms])
    series = series.cut(monomial(fitted.remainder) if fitted.remainder else None)
    return exp(series).scaled(fitted.sign) if fitted.sign else series
