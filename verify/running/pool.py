"""Judge claims in worker processes, so that one that runs too long, or dies, costs only its own verdict."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from typing import Any

from pebble import ProcessExpired, ProcessPool

from derivations.claims.model import Claim
from derivations.errors import sentence
from verify import processes
from verify.options import seconds_for
from verify.results import Result, Verdict
from verify.running.claim import Settings, judge_claim, result_of

Progress = Callable[[int, int, str], None]


def _judge(position: int) -> Result:
    return judge_claim(processes.shared["claims"][position], processes.shared["settings"])


def _groups(claims: Sequence[Claim]) -> deque[list[int]]:
    """Claims that share orbits, fits or quantities go to one worker, whatever the number of workers. Largest first."""
    groups: dict[Any, list[int]] = {}
    for position, claim in enumerate(claims):
        case = claim.cases[0]
        groups.setdefault(
            (case.recursion.rules or claim.file, case.network) if case.recursion else claim.file, []
        ).append(position)
    return deque(
        sorted(
            groups.values(), key=lambda group: -sum(len(claims[i].cases) + 8 * len(claims[i].constants) for i in group)
        )
    )


def judge_all(
    claims: Sequence[Claim], settings: Settings, *, jobs: int, budget: float | None, progress: Progress
) -> list[Result]:
    """The results in the claims' order. `budget` is the seconds that each claim may take, or None for the default."""
    groups = _groups(claims)
    results: dict[int, Result] = {}
    running: dict[Future[Result], tuple[ProcessPool, Iterator[int], int]] = {}

    def seconds(position: int) -> float:
        return seconds_for(budget, settings.digits, thorough=claims[position].thorough)

    def feed(pool: ProcessPool, group: Iterator[int]) -> None:
        position = next(group, None)
        if position is None and groups:
            position = next(group := iter(groups.popleft()))
        if position is not None:
            running[pool.schedule(_judge, [position], timeout=seconds(position))] = (pool, group, position)
            progress(len(results), len(claims), claims[position].id)

    with ExitStack() as stack:
        # A pool for each worker, so that a group stays with one.
        count = min(jobs, len(groups))
        pools = [stack.enter_context(processes.pool(claims=claims, settings=settings)) for _ in range(count)]
        for pool in pools:
            stack.callback(pool.stop)  # all are told to stop before any is waited for
            feed(pool, iter(()))
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, group, position = running.pop(future)
                try:
                    results[position] = future.result()
                except (TimeoutError, ProcessExpired) as error:
                    has_died = isinstance(error, ProcessExpired)
                    reason = processes.DIED if has_died else processes.overrun(seconds(position))
                    results[position] = result_of(claims[position], Verdict.UNDECIDED, sentence(reason))
                feed(pool, group)
    return [results[position] for position in range(len(claims))]
