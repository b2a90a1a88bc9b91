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
    for axis, sign in itertools.product(region.axes, (1, -1)):
        if (axis.upper if sign > 0 else axis.lower) or not (families := _families(both, axis, sign)):
            continue
        edge = (Bound(sp.Integer(sign * _FAR), False),)
        far = axis._replace(lower=axis.lower + edge) if sign > 0 else axis._replace(upper=axis.upper + edge)
        axes, waves = [far if other is axis else other for other in region.axes], {}
        for members in families:
            phase, turns = sp.Dummy(real=True), math.lcm(*(ratio.q for ratio in members.values()))
            axes.append(Axis(phase, (Bound(sp.S.Zero, False),), (Bound(2 * sp.pi * turns, False),), False))
            for wave, ratio in members.items():
                waves[wave] = wave.func(wave.args[0].as_independent(axis.variable, as_Add=True)[0] + ratio * phase)
        # A wave that depends on other variables too would be left behind, out of step with the rest.
        if not any(wave.free_symbols > {axis.variable} for wave in both.atoms(*_WAVES)):
            yield axis, replace(region, axes=tuple(axes)), both.xreplace(waves)


def _families(both: sp.Tuple, axis: Axis, sign: int) -> list[dict[sp.Expr, sp.Rational]]:
    """The waves that turn for ever along the axis. Those of one family have the given ratios to its first."""
    x, families = axis.variable, dict[sp.Expr, dict[sp.Expr, sp.Rational]]()
    for wave in sp.ordered(wave for wave in both.atoms(*_WAVES) if wave.free_symbols == {x}):
        turning = wave.args[0].as_independent(x, as_Add=True)[1]
        repeats = axis.integer and (turning / (sp.pi * x)).is_Rational
        if repeats or not _is_endless(turning, x, sign):
            continue
        first = next((first for first in families if (turning / first).is_Rational), turning)
        families.setdefault(first, {})[wave] = turning / first
    return list(families.values())


def _is_endless(angle: sp.Expr, x: sp.Symbol, sign: int) -> bool:
    """Judged from two points, since a limit can take SymPy minutes. Of a tower of exponentials it says no."""
    if any(call.args[0].has(sp.exp) for call in angle.atoms(sp.exp)):
        return False
    near, far = (angle.xreplace({x: sp.Float(sign * size, 30)}).n() for size in (_FAR, _FAR**3))
    return bool(near.is_Number and far.is_Number and abs(far - near) > 2)
