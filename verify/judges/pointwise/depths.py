"""Search far along an orbit: a bound may hold for a hundred thousand steps, and then fail."""

import bisect
from collections.abc import Iterator

from flint import fmpq

from numerics.enclosures.values import Missing, Real
from numerics.errors import OutOfReach
from numerics.estimate import precision
from verify.judges.pointwise.probe import State
from verify.judges.pointwise.survey import SEARCH_WORK, Survey

# Steps of an orbit that a search takes, times the size of its formulas, and the most in any case.
_ORBIT_WORK, _DEEPEST = 8_000_000, 10**6
_EVERY_STEP, _GROWTH, _IN_A_ROW = 1000, 1.03, 4


def _steps(deepest: int) -> Iterator[int]:
    yield from range(min(_EVERY_STEP, deepest))
    steps = _EVERY_STEP
    while steps < deepest:
        yield from range(steps, steps + _IN_A_ROW)
        steps = int(steps * _GROWTH)


def along_the_orbit(survey: Survey) -> None:
    if not ((states := survey.states) and survey.typical) or survey.flowing or survey.measured or survey.exhaustive:
        return
    recursion = states.recursion
    if (index := recursion.index.name) not in survey.chart.names[: survey.dimension]:
        return
    place, free = survey.chart.names.index(index), survey.typical[0].values[: survey.dimension]
    is_alone = survey.dimension == 1
    size = sum(rule.size for rule in recursion.typed_rules)
    states.deepest = min(_DEEPEST, _ORBIT_WORK // size) if is_alone else states.deepest

    def at(steps: int) -> list[Real]:
        return [*free[:place], fmpq(int(recursion.first) + steps), *free[place + 1 :]]

    def is_past(steps: int) -> bool:
        sample = survey.resolved(at(steps))
        if sample is None or sample.state in (State.FAILS, State.NO_VALUE):
            return True
        # Once an orbit has blown up, its estimate has no digits left and ties with anything.
        return sample.state is State.TIE and (sample.agreement < 1 or (survey.relation == "<" and sample.is_exact_tie))

    last_good = None
    with survey.spending(SEARCH_WORK):
        for steps in _steps(states.deepest):
            survey.check_work()
            if not is_past(steps):
                last_good = steps
                if steps >= _EVERY_STEP:
                    survey.visit(at(steps))
            elif last_good is not None:
                # An orbit that blows up may have a value for only a few steps after it crosses the bound.
                first_bad = last_good + 1 + bisect.bisect(range(last_good + 1, steps), False, key=is_past)
                for later in (first_bad, first_bad + 1, steps):
                    survey.visit(at(later))
                return


def where_it_ends(survey: Survey) -> str:
    """Why the orbit cannot be followed as far as the claim goes, if there is such a place within reach."""
    along_the_orbit(survey)
    if survey.flowing and survey.states and (far := survey.without_value(Missing.TOO_FAR)):
        survey.functions.begin(SEARCH_WORK)
        try:
            with precision(far.working):
                survey.states.at_the_latest_time(far.values, far.working)
        except OutOfReach as error:
            return str(error)
    return survey.trouble if survey.flowing else survey.orbit_ends
