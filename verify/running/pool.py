"""Judge claims in worker processes, so that one that runs too long, or dies, costs only its own verdict."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from derivations.claims.model import Claim
from derivations.errors import sentence
from numerics.errors import OutOfReach
from verify.results import Result, Verdict
from verify.running.claim import Settings, judge_claim, result_of

Progress = Callable[[int, int, str], None]

T = TypeVar("T")

_THOROUGH_BUDGET_FACTOR = 15
_DIED = "its worker died, perhaps for lack of memory"
# A forked worker starts at once, and does not run the caller's script again. Only Linux forks safely.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
_worker: dict[str, Any] = {}


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker(shared: dict[str, Any]) -> None:
    # A handler in Python would wait for a long call into FLINT or GMP to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # The workers are the parallelism: BLAS threads on top of them spin against each other, whenever it is loaded.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _worker.update(shared)
    # SymPy's tables are a million objects that never die, and every full collection would walk them all.
    gc.freeze()
    gc.set_threshold(50_000)


@contextmanager
def _lanes(count: int, shared: dict[str, Any]) -> Iterator[list[ProcessPool]]:
    pools = [ProcessPool(1, initializer=_start_worker, initargs=[shared], context=_CONTEXT) for _ in range(count)]
    try:
        yield pools
    finally:
        for pool in pools:
            pool.stop()
        for pool in pools:
            pool.join()


@contextmanager
def lane() -> Iterator[ProcessPool]:
    """One worker, which ends with the block, with Ctrl-C, or with this process."""
    with _lanes(1, {}) as pools:
        yield pools[0]


def _overrun(seconds: float) -> str:
    return f"it used up its time budget of {seconds:g} s. Raise it with --timeout"


def bounded(function: Callable[..., T], *arguments: Any, seconds: float = 60.0) -> T:
    """`function(*arguments)` in a worker. Raises `OutOfReach` if it takes longer than `seconds`, or dies."""
    with lane() as pool:
        try:
            return pool.schedule(function, arguments, timeout=seconds).result()
        except TimeoutError:
            raise OutOfReach(_overrun(seconds)) from None
        except ProcessExpired:
            raise OutOfReach(_DIED) from None


def _judge(position: int) -> Result:
    return judge_claim(_worker["claims"][position], _worker["settings"])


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
    claims: Sequence[Claim], settings: Settings, *, jobs: int, budget: float, progress: Progress
) -> list[Result]:
    """The results in the claims' order. `budget` is the seconds that each claim may take."""
    groups = _groups(claims)
    results: dict[int, Result] = {}
    running: dict[Future[Result], tuple[ProcessPool, Iterator[int], int]] = {}

    def seconds(position: int) -> float:
        return budget * (_THOROUGH_BUDGET_FACTOR if claims[position].thorough else 1)

    def feed(pool: ProcessPool, group: Iterator[int]) -> None:
        position = next(group, None)
        if position is None and groups:
            position = next(group := iter(groups.popleft()))
        if position is not None:
            running[pool.schedule(_judge, [position], timeout=seconds(position))] = (pool, group, position)
            progress(len(results), len(claims), claims[position].id)

    with _lanes(min(jobs, len(groups)), {"claims": claims, "settings": settings}) as pools:
        for pool in pools:
            feed(pool, iter(()))
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, group, position = running.pop(future)
                try:
                    results[position] = future.result()
                except (TimeoutError, ProcessExpired) as error:
                    reason = _DIED if isinstance(error, ProcessExpired) else _overrun(seconds(position))
                    results[position] = result_of(claims[position], Verdict.UNDECIDED, sentence(reason))
                feed(pool, group)
    return [results[position] for position in range(len(claims))]
