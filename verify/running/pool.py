"""Judge claims in worker processes, so that one that runs too long, or dies, costs only its own verdict."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from typing import Any

from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from derivations.claims.model import Claim
from verify.results import Result, Verdict
from verify.running.claim import Settings, judge_claim, result_of

Progress = Callable[[int, int, str], None]

_THOROUGH_BUDGET_FACTOR = 15
_worker: dict[str, Any] = {}


def _start_worker(claims: Sequence[Claim], settings: Settings) -> None:
    _worker.update(claims=claims, settings=settings)


def _judge(position: int) -> Result:
    # The workers are the parallelism: BLAS threads on top of them spin against each other.
    with threadpool_limits(1):
        return judge_claim(_worker["claims"][position], _worker["settings"])


def _groups(claims: Sequence[Claim]) -> deque[list[int]]:
    """Claims that share orbits, fits or quantities go to one worker, whatever the number of workers. Largest first."""
    groups: dict[Any, list[int]] = {}
    for position, claim in enumerate(claims):
        case = claim.cases[0]
        groups.setdefault((case.recursion.rules or claim.file, case.network) if case.recursion else claim.file, []).append(position)
    return deque(sorted(groups.values(), key=lambda group: -sum(len(claims[i].cases) + 8 * len(claims[i].constants) for i in group)))


def judge_all(claims: Sequence[Claim], settings: Settings, *, jobs: int, budget: float, progress: Progress) -> list[Result]:
    """The results in the claims' order. `budget` is the seconds that each claim may take."""
    groups, results = _groups(claims), {}
    running: dict[Future[Result], tuple[ProcessPool, Iterator[int], int]] = {}

    def seconds(position: int) -> float:
        return budget * (_THOROUGH_BUDGET_FACTOR if claims[position].thorough else 1)

    def feed(lane: ProcessPool, group: Iterator[int]) -> None:
        position = next(group, None)
        if position is None and groups:
            position = next(group := iter(groups.popleft()))
        if position is not None:
            running[lane.schedule(_judge, [position], timeout=seconds(position))] = (lane, group, position)
            progress(len(results), len(claims), claims[position].id)

    with ExitStack() as lanes:
        for _ in range(min(jobs, len(groups))):
            lane = ProcessPool(1, initializer=_start_worker, initargs=[claims, settings])
            lanes.callback(lane.join)
            lanes.callback(lane.stop)
            feed(lane, iter(()))
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                lane, group, position = running.pop(future)
                try:
                    results[position] = future.result()
                except TimeoutError:
                    reason = f"It used up its time budget of {seconds(position):g} s. Raise it with --timeout."
                    results[position] = result_of(claims[position], Verdict.UNDECIDED, reason)
                except ProcessExpired:
                    results[position] = result_of(claims[position], Verdict.UNDECIDED, "Its worker died, perhaps for lack of memory.")
                feed(lane, group)
    return [results[position] for position in range(len(claims))]
