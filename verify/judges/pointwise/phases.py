"""Far out, waves meet in every phase, and a search along the axis sees few of those meetings."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from derivations.proofs.regions import Axis, Bound, Region
from verify.judges.pointwise.survey import Survey

_FAR = 1000
_WAVES = (sp.sin, sp.cos, sp.tan, sp.cot)


def fails_in_some_phase(survey: Survey) -> sp.Symbol | None:
    """A variable far along which the inequality fails, once its waves may have any phases."""
    if survey.dear or survey.moving or survey.random or survey.relation == "=":
        return None
    for axis, region, sides in _with_free_phases(survey.chart.region, survey.both):
        freed = Survey(sides[0], survey.relation, sides[1], region, survey.evaluator)
        freed.glance()
        freed.search()
        if freed.failure:
            return axis.variable
    return None


def _with_free_phases(region: Region, both: sp.Tuple) -> Iterator[tuple[Axis, Region, sp.Tuple]]:
    waves = [wave for wave in sp.ordered(both.atoms(*_WAVES)) if wave.free_symbols <= both.free_symbols]
    inside, outside = sp.Tuple(*waves).free_symbols, both.xreplace({wave: sp.Dummy() for wave in waves}).free_symbols
    for axis, sign in itertools.product(region.axes, (1, -1)):
        # Another variable may hold waves in step, as in sin(n*x) and sin(x), or in |sin(x) - sin(y)| <= |x - y|.
        others = (other for other in region.axes if other is not axis and other.variable in inside)
        ties = (axis.integer or other.integer or other.variable in outside for other in others)
        if (axis.upper if sign > 0 else axis.lower) or any(ties) or not (rates := _rates(waves, axis, sign)):
            continue
        edge = (Bound(sp.Integer(sign * _FAR), False),)
        far = axis._replace(lower=axis.lower + edge) if sign > 0 else axis._replace(upper=axis.upper + edge)
        axes, freed = [far if other is axis else other for other in region.axes], dict[sp.Expr, sp.Expr]()
        for unit, multiples in rates.items():
            phase, turns = sp.Dummy(real=True), math.lcm(*(multiple.q for multiple in multiples))
            axes.append(Axis(phase, (Bound(sp.S.Zero, False),), (Bound(2 * sp.pi * turns, False),), False))
            freed |= {multiple * unit: multiple * phase for multiple in multiples}
        moved = {wave: wave.func(sp.Add(*(freed.get(term, term) for term in _terms(wave)))) for wave in waves}
        yield axis, replace(region, axes=tuple(axes)), both.xreplace(moved)


def _terms(wave: sp.Expr) -> tuple[sp.Expr, ...]:
    return sp.Add.make_args(sp.expand_mul(wave.args[0]))


def _rates(waves: list[sp.Expr], axis: Axis, sign: int) -> dict[sp.Expr, set[sp.Rational]]:
    """The terms of their angles that turn for ever along the axis, as rational multiples of a few."""
    x, rates = axis.variable, dict[sp.Expr, set[sp.Rational]]()
    for multiple, unit in (term.as_coeff_Mul(rational=True) for wave in waves for term in _terms(wave)):
        if unit.has(x) and not (axis.integer and unit == sp.pi * x) and _is_endless(unit, x, sign):
            rates.setdefault(unit, set()).add(multiple)
    return rates


def _is_endless(angle: sp.Expr, x: sp.Symbol, sign: int) -> bool:
    """Judged from two points, since a limit can take SymPy minutes. Of a tower of exponentials it says no."""
    if any(call.args[0].has(sp.exp) for call in angle.atoms(sp.exp)):
        return False
    others = dict.fromkeys(angle.free_symbols, sp.Float(0.7, 30))
    near, far = (angle.xreplace({**others, x: sp.Float(sign * size, 30)}).n() for size in (_FAR, _FAR**3))
    return bool(near.is_Number and far.is_Number and abs(far - near) > 2)
