"""Steps that join numbers to exact arguments: a proof by boxes, and a point at which a strict inequality is equal."""

from collections.abc import Iterator
from fractions import Fraction

import sympy as sp
from flint import arb

from derivations.errors import Abstain
from derivations.formulas.calculus import written
from derivations.proofs.facts import Condition, Facts
from derivations.proofs.prover import Line, Proof, prove
from derivations.proofs.ranges import BRANCHING
from derivations.proofs.regions import Region
from derivations.proofs.slack import JUMPS
from numerics.estimate import precision
from numerics.pointwise.boxes import boxes_to_prove
from numerics.pointwise.cube import Point, place
from verify.judges.pointwise import wording
from verify.judges.pointwise.probe import DIGITS, Sample, State
from verify.judges.pointwise.problem import Problem
from verify.judges.pointwise.survey import Survey
from verify.lowering import lower_derived
from verify.results import Finding, Strength, Verdict

_MOST_AXES = 4

Values = dict[sp.Symbol, sp.Expr]


def by_boxes(problem: Problem, surveys: list[Survey]) -> Proof | None:
    """For an inequality that is strict on the whole of a bounded domain. A point that stops the proof is examined."""
    total = 0
    for survey in surveys:
        found = _boxes(problem.context.concrete(problem.goal.expr), survey.chart.region)
        if not isinstance(found, int):
            survey.examine([found] if found else [])
            return None
        total += found
    return [Line(f"In ball arithmetic, the margin is positive on each of {total} boxes that cover the domain.")]


def _boxes(expr: sp.Expr, region: Region) -> int | Point | None:
    if not 0 < len(region.axes) <= _MOST_AXES or not all(axis.lower and axis.upper for axis in region.axes):
        return None
    values: Values = {}
    cube = sp.symbols(f"_u:{len(region.axes)}", real=True)
    for u, axis in zip(cube, region.axes, strict=True):
        values[axis.variable] = place(u, *(side[0].value.xreplace(values) for side in (axis.lower, axis.upper)))
    margin = sp.S(expr.xreplace(dict(region.solved))).xreplace(values)
    try:
        function = lower_derived(cube, [margin])
    except Abstain:
        return None
    try:
        gradient = None if margin.has(*JUMPS, *BRANCHING) else lower_derived(cube, [margin.diff(u) for u in cube])
    except Abstain:
        gradient = None
    with precision(DIGITS):
        return boxes_to_prove(function, gradient)


def touching(problem: Problem, surveys: list[Survey]) -> Finding | None:
    """A strict inequality is false where its sides are equal, and balls cannot show equality."""
    doubt = None
    for survey in surveys:
        ties = [s for s in survey.samples.values() if s.state is State.TIE and survey.is_moderate(s.point)]
        for sample in [*ties[:3], *survey.dips]:
            if (point := _equality_at(problem, survey, sample)) is not None:
                place = ", ".join(f"{name.name} = {written(value)}" for name, value in point.items())
                reason = wording.located(place, "the two sides are equal")
                sign = " > " if problem.flipped else " < "
                return Finding(
                    Verdict.REFUTED,
                    reason,
                    Strength.PROVED,
                    sides={"symbolic": Verdict.REFUTED},
                    witness=wording.refutation(problem, reason),
                    suggestion=problem.text.replace(sign, f"{sign[:2]}= ") if problem.text.count(sign) == 1 else "",
                )
            # An orbit that converges fast soon sinks into its rounding error.
            if not (survey.moving and sample not in survey.typical and 10 * sample.point[0] > 9):
                cause = "the sides of a strict inequality cannot be told apart"
                doubt = doubt or Finding(Verdict.UNDECIDED, wording.located(wording.where(survey, sample), cause))
    return doubt


def _equality_at(problem: Problem, survey: Survey, sample: Sample) -> Values | None:
    """An exact point, at or next to the sample, at which the two sides are proved equal."""
    recursion = problem.context.case.recursion
    exact = survey.chart.exact(sample.point, sample.values)
    candidates = [exact]
    for guesses in zip(*(_simple_numbers(value) for value in sample.values[: survey.dimension]), strict=False):
        guess = {axis.variable: value for axis, value in zip(survey.chart.axes, guesses, strict=True)}
        candidates.append(guess | {name: sp.S(value.xreplace(guess)) for name, value in survey.chart.region.solved})
    for point in candidates:
        whole = all(point[name].is_integer for name in problem.facts.integers & point.keys())
        if whole and all(c.at(point).truth for c in survey.chart.region.facts.conditions):
            gap = problem.goal.expr
            if recursion and point.get(recursion.index) == recursion.first:
                gap = gap.xreplace(dict(zip(recursion.variables, recursion.start, strict=True)))
            if prove(Condition(sp.S(problem.context.concrete(gap).xreplace(point)), "="), Facts(), thorough=False):
                return point
    return None


def _simple_numbers(value: arb) -> Iterator[sp.Expr]:
    """The nearest simple rational, multiple of pi, square root, power of e and logarithm."""

    def rational(x: arb) -> sp.Expr:
        return sp.Rational(Fraction(float(x)).limit_denominator(1000)) if abs(x) < 1e15 else sp.S.Zero

    guesses = [
        rational(value),
        sp.pi * rational(value / arb.pi()),
        int(float(value.mid().sgn())) * sp.sqrt(rational(value * value)),
    ]
    guesses += [sp.exp(rational(value.log())), sp.log(max(rational(value.exp()), sp.Rational(1, 1000)))]
    yield guesses[0]
    yield min(guesses, key=lambda guess: abs(float(guess) - float(value)))
