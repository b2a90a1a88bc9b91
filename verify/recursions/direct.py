"""Values by plain iteration, at a precision that is raised until two runs agree on the digits asked."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import mpmath
from flint import arb

from derivations.formulas.symbolic import symbolic
from derivations.formulas.tree import Formula, number
from numerics.errors import OutOfReach
from numerics.estimate import earned_digits, precision, to_mpf
from numerics.orbits.comparison import Comparison, Depth
from numerics.orbits.orbit import MapRun, Orbit
from numerics.programs.tables import ENGINES
from numerics.tolerances import GUARD_DIGITS
from verify.analysis.context import Context
from verify.analysis.detail import detail_digits
from verify.analysis.effort import affordable
from verify.processes import pool
from verify.recursions.zeros import with_checked_zeros

# From this many steps on, the checking run is worth a process of its own.
PARALLEL_STEPS = 100_000
_MOST_DIGITS = 20_000
# A rerun at a higher precision may cost this many steps of 50 digits, some 20 s, or else twice the first run.
_RERUN_BUDGET = 4e6


def _rough_run(context: Context, depth: int, digits: int) -> dict[int, list[mpmath.mpf]] | None:
    run = MapRun(context.system(), ENGINES[context.engine], digits, rough=True)
    if not all(value.is_finite() for value in run.at(depth)):
        return None
    return {n: [to_mpf(value) for value in run.at(n)] for n in (*run.watched, depth)}


def _state(context: Context, depth: Depth, digits: int, progress: Callable[[int, int, str], None]) -> tuple[arb, ...]:
    orbit = Orbit(context.system(), ENGINES[context.engine], digits)
    steps = int(depth - orbit.first)
    if steps < PARALLEL_STEPS or orbit.system.continuous:
        return orbit.at(depth)
    with pool() as worker:
        rough: Future[dict[int, list[mpmath.mpf]] | None] = worker.schedule(_rough_run, [context, int(depth), digits])
        for done in (*range(0, steps, PARALLEL_STEPS), steps):
            fine = orbit.fine.at(int(orbit.first) + done)
            if not all(value.is_finite() for value in fine):
                return orbit.at(int(orbit.first) + done)
            progress(done, steps, "")
        check = rough.result()
    if check is None:
        return (arb.nan(),) * len(fine)
    return Comparison(orbit.fine.at, lambda n: tuple(map(arb, check[int(n)])), [*check], digits).at(depth)


def iterated(
    context: Context, exprs: Sequence[Formula], depth: Depth, digits: int, progress: Callable[[int, int, str], None]
) -> list[arb]:
    recursion = context.case.required_recursion
    calls = [symbolic(expr) for expr in exprs]
    steps = max(2, float(depth - recursion.first))
    # Rounding errors add up over the steps, and a deviation that decays like n^-2 loses two more powers of n.
    working = digits + 4 + math.ceil(3 * math.log10(steps)) + detail_digits(context.dynamics)
    budget = max(_RERUN_BUDGET, 3 * steps * (working / 50) ** 1.5)
    while True:
        working = affordable(context, working, *calls)
        with precision(working + GUARD_DIGITS):
            state = _state(context.dynamics, depth, working, progress) if recursion.variables else ()
            state = with_checked_zeros(context, depth, state, working)
            values = context.function((recursion.index.name, *recursion.state_names), exprs)(
                context.value(number(depth)), *state
            )
            earned = min(digits if value.is_zero() else earned_digits(value) for value in values)
        if earned >= digits:
            return list(values)
        more = working + digits - earned + 10 if earned else 3 * working
        is_too_slow = more > 400 if recursion.continuous else steps * (more / 50) ** 1.5 > budget
        if more > _MOST_DIGITS or is_too_slow or affordable(context, more, *calls) == working:
            raise OutOfReach(
                f"at {working} working digits, iteration leaves {earned} right: "
                "the orbit is chaotic, or a value is zero or undefined"
            )
        working = more
