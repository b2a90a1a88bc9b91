"""Search far along an orbit: a bound may hold for a hundred thousand steps, and then fail."""

import bisect
from collections.abc import Iterator
from dataclasses import replace

from flint import fmpq

from numerics.enclosures.values import Real, is_zero, sign_of, whole
from numerics.estimate import precision
from verify.judges.pointwise.probe import Sample, State
from verify.judges.pointwise.survey import SEARCH_WORK, Survey

# Steps of an orbit that a search takes, times the size of its formulas, and the most in any case.
_ORBIT_WORK, _DEEPEST = 8_000_000, 10**6
_EVERY_STEP, _GROWTH, _IN_A_ROW = 1000, 1.03, 4
_LONGEST_ENCLOSED = 200_000


def _steps(deepest: int) -> Iterator[int]:
    yield from range(min(_EVERY_STEP, deepest))
    steps = _EVERY_STEP
    while steps < deepest:
        yield from range(steps, steps + _IN_A_ROW)
        steps = int(steps * _GROWTH)


def along_the_orbit(survey: Survey) -> None:
    recursion = survey.context.case.recursion
    if not (recursion and survey.moving and survey.typical) or survey.flowing or survey.measured or survey.exhaustive:
        return
    if (index := recursion.index.name) not in survey.chart.names[: survey.dimension]:
        return
    place, free = survey.chart.names.index(index), survey.typical[0].values[: survey.dimension]
    is_alone = survey.dimension == 1
    size = sum(rule.size for rule in recursion.typed_rules)
    survey.deepest = min(_DEEPEST, _ORBIT_WORK // size) if is_alone else survey.deepest

    def at(steps: int) -> list[Real]:
        return [*free[:place], fmpq(int(recursion.first) + steps), *free[place + 1 :]]

    def is_past(steps: int) -> bool:
        sample = survey.resolved(at(steps))
        return sample is None or sample.state in (State.FAILS, State.NO_VALUE) or _is_zero_margin(survey, sample)

    last_good = None
    with survey.spending(SEARCH_WORK):
        for steps in _steps(survey.deepest):
            survey.check_work()
            if not is_past(steps):
                last_good = steps
                if steps >= _EVERY_STEP:
                    survey.visit(at(steps))
            elif last_good is not None:
                # An orbit that blows up may have a value for only a few steps after it crosses the bound.
                first_bad = last_good + 1 + bisect.bisect(range(last_good + 1, steps), False, key=is_past)
                sample = survey.visit(at(first_bad))
                if sample and _is_zero_margin(survey, sample):
                    survey.record(enclosed(survey, sample))
                for later in (first_bad + 1, steps):
                    survey.visit(at(later))
                return


def _is_zero_margin(survey: Survey, sample: Sample) -> bool:
    return survey.relation == "<" and sample.is_finite and is_zero(sample.left - sample.right)


def enclosed(survey: Survey, sample: Sample) -> Sample | None:
    """The sample once more, with its orbit in ball arithmetic from the start, if that still shows a failure."""
    recursion = survey.context.case.recursion
    if not recursion or survey.flowing or survey.sides.estimated or survey.context.case.network:
        return None
    values = sample.values[: len(survey.chart.names)]
    steps = (whole(values[survey.chart.names.index(recursion.index.name)]) or 0) - int(recursion.first)
    if steps > _LONGEST_ENCLOSED:
        return None
    survey.functions.begin(10 * SEARCH_WORK)
    with precision(sample.working):
        if (state := survey.enclosed(values, steps)) is None:
            return None
        left, right, *_ = survey.sides([*values, *state])
        again = replace(sample, left=left, right=right, rigorous=True, state=State.FAILS)
        sign = sign_of(right - left) if again.is_finite else None
    return again if sign in {"=": (1, -1), "<": (0, -1), "<=": (-1,)}[survey.relation] else None
