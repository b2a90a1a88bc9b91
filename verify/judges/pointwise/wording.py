"""Put samples and proofs into words."""

import math

import sympy as sp
from flint import arb

from derivations.formulas.calculus import written
from derivations.proofs.prover import Proof
from numerics.estimate import decimal, earned_digits, precision
from verify.judges.pointwise.probe import Sample, State
from verify.judges.pointwise.problem import Problem
from verify.judges.pointwise.survey import Survey
from verify.results import Step

_LONGEST_FORMULA = 400
_LONGEST_VALUE = 45
_SHOWN_DIGITS, _FEW_DIGITS = 6, 3
_LARGEST_SHOWN_MATRIX = 16


def short(expr: sp.Expr | None, longest: int = _LONGEST_FORMULA) -> str:
    """The formula, or nothing if it is too long to help."""
    if expr is None or any(max(abs(r.p), r.q).bit_length() > 4 * longest for r in expr.atoms(sp.Rational)):
        return ""
    text = written(expr) if sp.count_ops(expr) < longest else ""
    return text if len(text) <= longest else ""


def derivation(problem: Problem, proof: Proof) -> tuple[Step, ...]:
    steps = [
        Step(text, shown) if (shown := short(formula)) or formula is None else Step(_without_formula(text))
        for text, formula in proof
    ]
    return (Step("To prove:", problem.text), *steps)


def _without_formula(text: str) -> str:
    return f"{text[:-1]}." if text.endswith(":") else f"{text} a long formula."


def _value(exact: sp.Expr, ball: arb) -> str:
    """Exact where that is short, which it is for a point at a power of ten from a simple one."""
    near = exact.limit_denominator(100) if exact.is_Rational and abs(exact) < 10**6 else sp.S.Zero
    for base in (sp.S.Zero, near):
        gap = abs(exact - base)
        if (
            gap.is_Rational
            and gap != 0
            and abs(power := round(math.log10(gap.p) - math.log10(gap.q))) > 5
            and gap == sp.Integer(10) ** power
        ):
            sign = "-" if exact < base else "+"
            return f"{base} {sign} 1e{power}" if base else f"{sign.strip('+')}1e{power}"
    return short(exact, _LONGEST_VALUE) or decimal(ball, 30)


def where(survey: Survey, sample: Sample) -> str:
    """The point as `x = 1, y = 2`, with the matrices that were drawn for it."""
    with precision(sample.working):
        exact = survey.chart.exact(sample.point, sample.values)
        parts = [
            f"{name.name} = {_value(exact[name], ball)}"
            for name, ball in zip(survey.chart.names, sample.values, strict=False)
        ]
    for name, matrix in sample.drawn.items():
        small = len(matrix.entries()) <= _LARGEST_SHOWN_MATRIX
        parts.append(
            f"{name} = matrix({[list(map(str, row)) for row in matrix.tolist()]})".replace("'", "")
            if small
            else f"a random {name}"
        )
    return ", ".join(parts)


def _number(ball: arb, digits: int) -> str:
    """With its error bar, if it has few digits."""
    if earned_digits(ball) >= _FEW_DIGITS or ball.rad() < 1e-20:
        return decimal(ball, digits)
    places = 1 - math.floor(math.log10(float(ball.rad())))
    return f"{round(float(ball), places):g} ± {float(ball.rad()):.2g}"


def sides(problem: Problem, sample: Sample) -> str:
    """Both values, to enough digits to tell them apart."""
    with precision(sample.working):
        digits = _SHOWN_DIGITS + (max(0, int(sample.agreement)) if sample.agreement < sample.working - 3 else 0)
        left, right = (
            _number(x, min(digits, 40)) for x in (sample.left, sample.right)[:: -1 if problem.flipped else 1]
        )
        gap = f", a difference of {decimal(abs(sample.left - sample.right), 3)}" if digits > 2 * _SHOWN_DIGITS else ""
    place = "in entry ({}, {}) ".format(*sample.entry) if sample.entry else ""
    return f"{place}the left side is {left} and the right side is {right}{gap}"


def coverage(survey: Survey) -> str:
    """Which points were tried."""
    samples = [s for s in survey.samples.values() if s.state is not State.UNDEFINED]
    count = max(len(samples), len(survey.typical) * (not survey.dimension))
    if not survey.dimension:
        return f"for {count} sets of random matrices" if survey.random else ""
    text = f"at all {count} points of the domain" if survey.exhaustive else f"at {count} points"
    recursion = survey.context.case.recursion
    for i, axis in enumerate(survey.chart.axes):
        if (
            samples
            and (survey.too_far or not axis.upper)
            and (axis.integer or (survey.moving and recursion and axis.variable == recursion.index))
        ):
            largest = max(sample.values[i].mid() for sample in samples)
            text += f", with {axis.variable.name} up to {float(largest):g}" * bool(largest < 10**6)
    return text + ", for random matrices" * survey.random


def summary(problem: Problem, survey: Survey, digits: int | None, *, trial: bool) -> str:
    """What the search saw of a relation that holds."""
    points = f" {coverage(survey)}".rstrip() + ", with trial functions" * trial
    single = not survey.dimension and not survey.random
    if digits is None:
        return sides(problem, survey.typical[0]) if single else f"no counterexample{points}"
    if digits < _FEW_DIGITS:
        return f"the sides agree within the error bars{points}" + (
            f": {sides(problem, survey.typical[0])}" if single else ""
        )
    return f"the sides agree to {digits} digits{points}"


def located(place: str, what: str) -> str:
    return f"at {place}, {what}" if place else what


def refutation(problem: Problem, reason: str) -> Step:
    return Step(f"{reason[0].upper()}{reason[1:]}, which refutes", problem.text)
