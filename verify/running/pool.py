"""Judge claims in worker processes, so that one that runs too long, or dies, costs only its own verdict."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pebble import ProcessExpired, ProcessPool

from derivations.claims.model import Claim
from derivations.common.errors import BadInput
from derivations.errors import sentence
from verify import processes
from verify.interpreter import on_a_roomy_stack
from verify.options import seconds_for
from verify.results import Result, Verdict
from verify.running.cases import Settings, crash
from verify.running.claim import first_result, result_of
from verify.running.suggestions import has_suggestion, with_checked_suggestions
from verify.running.user_quantities import loaded_files, quantities_from

Progress = Callable[[int, int, str], None]

# The pool takes a timeout of 0 for none.
_INSTANT = 1e-3
# A worker that was not forked runs the user's files of quantities once, and keeps them.
_until_exit = ExitStack()


def _judge(position: int, seconds: float, first: Result | None) -> Result:
    """The claim's verdict or, given that `first` result, its suggestions."""
    claim, settings = processes.shared["claims"][position], replace(processes.shared["settings"], seconds=seconds)
    try:
        _until_exit.enter_context(quantities_from(processes.shared["quantities"]))
        return with_checked_suggestions(claim, first, settings) if first else first_result(claim, settings)
    except BadInput:
        raise
    except Exception as error:
        finding = crash(error)
        return result_of(claim, finding.verdict, finding.reason, finding)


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
    """The results in the claims' order. `budget` is the seconds that each claim may take, or None for the default.

    A claim's suggestions get a task of their own and the time that is left, so that they cannot cost it its verdict.
    """
    groups = _groups(claims)
    results: dict[int, Result] = {}
    running: dict[Future[Result], tuple[ProcessPool, Iterator[int], int, Result | None]] = {}
    deadlines: dict[int, float] = {}

    def seconds(position: int) -> float:
        return seconds_for(budget, settings.digits, thorough=claims[position].thorough)

    def start(pool: ProcessPool, group: Iterator[int], position: int, first: Result | None = None) -> None:
        now = time.monotonic()
        left = max(deadlines.setdefault(position, now + seconds(position)) - now, _INSTANT)
        future = pool.schedule(on_a_roomy_stack, [_judge, position, left, first], timeout=left)
        running[future] = (pool, group, position, first)

    def feed(pool: ProcessPool, group: Iterator[int]) -> None:
        position = next(group, None)
        if position is None and groups:
            position = next(group := iter(groups.popleft()))
        if position is not None:
            start(pool, group, position)
            progress(len(results), len(claims), claims[position].id)

    with ExitStack() as stack:
        # A pool for each worker, so that a group stays with one.
        count = min(jobs, len(groups))
        shared = {"claims": claims, "settings": settings, "quantities": loaded_files()}
        pools = [stack.enter_context(processes.pool(1, **shared)) for _ in range(count)]
        for pool in pools:
            stack.callback(pool.stop)  # all are told to stop before any is waited for
            feed(pool, iter(()))
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, group, position, first = running.pop(future)
                try:
                    result = future.result()
                except (TimeoutError, ProcessExpired) as error:
                    has_died = isinstance(error, ProcessExpired)
                    reason = processes.DIED if has_died else processes.overrun(seconds(position))
                    result = first or result_of(claims[position], Verdict.UNDECIDED, sentence(reason))
                    result = with_checked_suggestions(claims[position], result, None)
                if not first and has_suggestion(result):
                    start(pool, group, position, result)
                else:
                    results[position] = result
                    feed(pool, group)
    return [results[position] for position in range(len(claims))]
