"""Steps that join numbers to exact arguments: a proof by boxes, and a point at which a strict inequality is equal."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy as sp
from flint import arb, fmpq

from derivations.errors import Abstain
from derivations.formulas import tree
from derivations.formulas.derivatives import carried_out
from derivations.formulas.derived import from_sympy
from derivations.formulas.symbolic import symbol, symbolic
from derivations.formulas.tree import Formula
from derivations.proofs.facts import Condition, Facts
from derivations.proofs.prover import Line, Proof, prove
from numerics.enclosures.signs import Cover, covered
from numerics.enclosures.values import REALS, Infinite, Missing, ball, pi_times
from numerics.estimate import precision
from verify.judges.pointwise.argument import Argument
from verify.judges.pointwise.probe import Sample, State
from verify.judges.pointwise.survey import FIRST_WORK, SEARCH_WORK, Survey

_MOST_AXES = 4
_BOX_DIGITS = 40

Values = dict[sp.Symbol, sp.Expr]


def by_boxes(surveys: list[Survey]) -> Proof | None:
    """For an inequality in one variable, or in a few on a bounded domain. A point that stops the proof is examined."""
    total = 0
    for survey in surveys:
        if survey.moving or survey.has_matrices or survey.sides.estimated or not 0 < survey.dimension <= _MOST_AXES:
            return None
        solved = {name.name: from_sympy(value) for name, value in survey.chart.region.solved}
        left, right = survey.left.substituted(solved), survey.right.substituted(solved)
        margins = [right - left]
        if any(side.has("gamma", "factorial", "binomial") for side in (left, right)):
            margins.insert(0, _logarithm(right) - _logarithm(left))
        count = next(filter(None, (_boxes(survey, margin) for margin in margins)), None)
        if not count:
            return None
        total += count
    ends = (
        ""
        if all(survey.dimension > 1 for survey in surveys)
        else " Where it is 0 or the domain ends, its expansion is."
    )
    return [Line(f"In ball arithmetic, the margin is positive on {total} boxes that cover the domain.{ends}")]


def _logarithm(formula: Formula) -> Formula:
    """Term by term, so that large factors cancel exactly. It has a value only where every factor is positive."""
    head, parts = formula.head, formula.parts
    match head:
        case "mul":
            return tree.call("add", *map(_logarithm, parts))
        case "reciprocal":
            return -_logarithm(parts[0])
        case "sqrt":
            return _logarithm(parts[0]) / 2
        case "pow":
            return parts[1] * _logarithm(parts[0])
        case "exp":
            return parts[0]
        case "e":
            return tree.ONE
        case "gamma" | "factorial":
            return tree.call("loggamma", parts[0] + 1 if head == "factorial" else parts[0])
        case "binomial":
            top, bottom = parts
            return _logarithm(
                tree.call("factorial", top) / tree.call("factorial", bottom) / tree.call("factorial", top - bottom)
            )
    return tree.call("log", formula)


def _cover(survey: Survey, names: list[str], margin: Formula) -> Cover:
    function = survey.functions.compiled(names, [margin])
    gradient = None
    # The mean value theorem needs a function with no jump.
    if not margin.has("sign", "floor", "ceil", "mod", "piecewise", "atan2", "sum", "product"):
        with suppress(Abstain):
            gradient = survey.functions.compiled(
                names, [carried_out(tree.call("diff", margin, tree.name(x), 1)) for x in names]
            )

    def value(point: object) -> object:
        survey.evaluator.spend(20)
        return function(point)[0]  # type: ignore[arg-type]

    return Cover(value, gradient)


def _boxes(survey: Survey, margin: Formula) -> int | None:
    chart, axes = survey.chart, survey.chart.axes
    survey.functions.begin(SEARCH_WORK)
    if survey.dimension > 1:
        if not all(axis.lower and axis.upper for axis in axes):
            return None
        cube, values = [f"_u{i}" for i in range(len(axes))], dict[str, Formula]()
        for u, axis in zip(cube, axes, strict=True):
            low, high = (from_sympy(side[0].value).substituted(values) for side in (axis.lower, axis.upper))
            values[axis.variable.name] = low + (high - low) * tree.name(u)
        cover = _cover(survey, cube, margin.substituted(values))
        with precision(_BOX_DIGITS):
            doubt = covered(lambda: cover.cube(len(axes)))
        with survey.spending(FIRST_WORK):
            survey.visit_all([tuple(map(fmpq, doubt.point))] if doubt and doubt.point else [])  # type: ignore[arg-type]
        return None if doubt else cover.boxes
    cover = _cover(survey, [chart.names[0]], margin)
    with precision(_BOX_DIGITS):
        low, high = chart.ends([])
        ends = (Infinite.BELOW if low is None else low, Infinite.ABOVE if high is None else high)
        if Missing.UNKNOWN in ends:
            return None
        if None in (low, high) and (turns := _turns_in_a_period(margin, chart.names[0])):
            ends = (pi_times(fmpq(-1, 7)), pi_times(fmpq(14 * turns + 1, 7)))
        doubt = covered(lambda: cover.interval(*ends, strict=survey.relation == "<"))
    with survey.spending(FIRST_WORK):
        if doubt:
            if doubt.point:
                survey.visit(list(doubt.point))
            return None
        # The interval was open, and its ends are points like any other.
        at_ends = [survey.visit((u,)) for u in (fmpq(0), fmpq(1))]
        closed = [bool(side) and (axes[0].integer or not side[0].strict) for side in (axes[0].lower, axes[0].upper)]
        if all(not is_closed or _is_settled(sample) for is_closed, sample in zip(closed, at_ends, strict=True)):
            return max(1, cover.boxes)
    return None


def _turns_in_a_period(formula: Formula, x: str) -> int | None:
    """k, if x stands only in waves of rational frequency, so that 2*pi*k is a period."""
    turns = 1
    for wave in formula.nodes("sin", "cos", "tan"):
        angle = wave.parts[0]
        if angle.names == {x} and angle.heads <= {"add", "neg", "mul", "reciprocal", "number", "name"}:
            rate = symbolic(angle).diff(symbol(x))
            if rate.is_Rational:
                turns = math.lcm(turns, int(rate.q))
                formula = formula.rewritten(wave.head, lambda node, wave=wave: tree.ONE if node is wave else node)  # type: ignore[misc]
    return None if x in formula.names else turns


def _is_settled(sample: Sample | None) -> bool:
    return sample is not None and (sample.state is State.ABOVE or sample.is_exact_tie or sample.why is Missing.POLE)


def equality_near(argument: Argument, survey: Survey, sample: Sample) -> Values | None:
    """An exact point, at or next to the sample, at which the two sides are proved equal."""
    problem, region, recursion = survey.problem, survey.chart.region, survey.context.case.recursion
    if survey.has_matrices or problem.sides.has("function", "quantity"):
        return None
    candidates = [survey.chart.exact(sample.point, sample.values)]
    for guesses in zip(*(_simple_numbers(ball(value)) for value in sample.values[: survey.dimension]), strict=False):
        guess = {axis.variable: value for axis, value in zip(survey.chart.axes, guesses, strict=True)}
        candidates.append(guess | {name: sp.S(value.xreplace(guess)) for name, value in region.solved})
    for point in candidates:
        is_whole = all(point[name].is_integer for name in problem.facts.integers & point.keys())
        if sp.Tuple(*point.values()).has(sp.Float) or not (
            is_whole and all(c.at(point).truth for c in region.facts.conditions)
        ):
            continue
        with suppress(Abstain):
            values = {name.name: from_sympy(value) for name, value in point.items()}
            sides = problem.sides
            if recursion and point.get(recursion.index) == recursion.first and not sides.has("diff"):
                sides = sides.substituted(dict(zip(recursion.state_names, recursion.typed_start, strict=True)))
            left, right = sides.substituted(dict(survey.context.case.typed_values)).substituted(values).parts
            if _has_values(survey, left, right):
                gap = survey.context.concrete(argument.expression(left - right))
                if prove(Condition(gap, "="), Facts(), thorough=False):
                    return point
    return None


def _has_values(survey: Survey, left: Formula, right: Formula) -> bool:
    """As typed, both sides have values there, which overlap."""
    if left.names & set(survey.moving) or right.names & set(survey.moving):
        return False
    survey.functions.begin(SEARCH_WORK)
    with precision(_BOX_DIGITS):
        gap = survey.functions.compiled([], [survey.problem.lowerable(left - right)])([])[0]
        return isinstance(gap, REALS) and ball(gap).contains(0)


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
