"""When agreement to many digits counts as equality.

Two sides that overlap at a point are taken to be equal there only if they agree well beyond the finest detail of
their formulas. Two analytic functions that are equal at generic points of a connected domain are taken to be equal.
"""

import math
import random

from flint import fmpq

from numerics.enclosures.detail import finest_detail
from numerics.enclosures.values import REALS, ball, sign_of
from numerics.estimate import log10_size, precision
from verify.judges.pointwise.probe import LEAST_DIGITS, WORK_AT_A_POINT, Sample, State
from verify.judges.pointwise.survey import Survey

# A statistical error bar must be below half of the value for an agreement to mean anything.
_LEAST_MEASURED_AGREEMENT = math.log10(2)
# Digits of agreement beyond the finest detail.
_SPARE = 20
_PLAIN_DIGITS, _MOST_PLAIN_DIGITS = 1000, 20_000
_COSTLY_DIGITS = (90, 200, 450)
_GENERIC_POINTS = 2


def confirmed(survey: Survey, sample: Sample) -> Sample | str:
    """The tie at as many digits as it needs, which may turn out a failure. Or else, why it shows nothing."""
    if sample.is_exact_tie and sample.rigorous:
        return sample
    if survey.measured or survey.both.has("dual"):
        least = _LEAST_MEASURED_AGREEMENT if survey.measured and survey.relation == "=" else LEAST_DIGITS
        # Measured values may be tiny, and then two error bars about zero say nothing of each other.
        unseen = not sample.scale > 0 and not (sign_of(sample.left) == 0 or sign_of(sample.right) == 0)
        return "the error bars are too wide to compare the sides" if sample.agreement < least or unseen else sample
    if any(
        node.parts[0].has("floor", "ceil", "mod") and node.has("oo")
        for node in survey.both.nodes("sum", "product", "integral")
    ):
        return "a rounding in an endless range may first matter beyond any number of digits"
    needed = _detail(survey, sample) + _SPARE
    if needed == math.inf:
        return "the orbit is too close to its limit to be told from it"
    for digits in _precisions(survey, needed):
        # Digits beyond those needed are taken only where they come cheap.
        finer = survey.again(sample, digits, 2 * WORK_AT_A_POINT if sample.agreement < needed else WORK_AT_A_POINT // 4)
        if finer is None or finer.state is State.NO_VALUE:
            break
        if finer.state is not State.TIE:
            return survey.record(finer) or finer
        sample, is_stuck = max(sample, finer, key=lambda s: s.agreement), finer.agreement < digits / 2
        if is_stuck:
            break
    if sample.agreement < needed:
        agreed = max(0, int(sample.agreement))
        return f"the sides agree to {agreed} digits, and a near miss could agree to {math.ceil(needed):.6g}"
    return sample


def _precisions(survey: Survey, needed: float) -> list[int]:
    if survey.cap:
        return []
    if survey.costly:
        return [*_COSTLY_DIGITS]
    wanted = max(_PLAIN_DIGITS, 2 * needed) if not (survey.moving or survey.sides.estimated) else 120
    return [int(min(_MOST_PLAIN_DIGITS, wanted))]


def _detail(survey: Survey, sample: Sample) -> float:
    survey.functions.begin(3 * WORK_AT_A_POINT, sample.draw)
    with precision(sample.working):
        detail = finest_detail(survey.evaluator, survey.sides.program, sample.values)
        recursion = survey.context.case.recursion
        if not (recursion and survey.moving):
            return detail
        # An orbit is as close to its limit as its steps are small.
        rules = survey.functions.compiled(survey.names, recursion.typed_rules)(sample.values)
        for x, rule in zip(sample.values[-len(rules) :], rules, strict=True):
            change = rule if survey.flowing else rule - x
            is_seen = isinstance(change, REALS) and sign_of(change) is not None
            if not is_seen or sign_of(change):
                detail = max(detail, -log10_size(ball(change)) if is_seen else math.inf)
    return detail


def at_generic_points(survey: Survey) -> Sample | str:
    """The weaker of the ties at two points with long fractions for coordinates, which no formula can be aimed at."""
    ties = [sample for sample in survey.typical if sample.state is State.TIE and sample.point is not None]
    ties.sort(key=lambda sample: _detail(survey, sample))
    draw, found = random.Random(7), []
    for near in ties[:_GENERIC_POINTS]:
        point = tuple(u + fmpq(draw.getrandbits(60), 2**70 + 1) for u in near.point or ())
        sample = survey.record(survey.resolved(point))
        if sample is None or sample.state is State.NO_VALUE:
            return "the sides could not be enclosed at a generic point"
        outcome = confirmed(survey, sample) if sample.state is State.TIE else sample
        if isinstance(outcome, str) or outcome.state is State.FAILS:
            return outcome
        found.append(outcome)
    return min(found, key=lambda sample: sample.agreement, default="the sides could not be enclosed at a typical point")
