"""The package's worker processes, by which work that runs too long, or dies, can be given up."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from numerics.errors import OutOfReach
from verify.interpreter import collect_rarely, on_a_roomy_stack

T = TypeVar("T")

DIED = "its worker died, perhaps for lack of memory"

# A forked worker starts at once, and does not run the caller's script again, as it would under the forkserver that
# Python 3.14 prefers. Only Linux forks safely.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_POLLING_SECONDS = 0.1

# In a worker, what its pool was given to share.
shared: dict[str, Any] = {}


def default_jobs() -> int:
    """One for each core that this process may use, but only one if it is itself a worker among others."""
    if multiprocessing.current_process().daemon:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def overrun(seconds: float) -> str:
    return f"it used up its time budget of {seconds:g} s. Raise it with --timeout"


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker(given: dict[str, Any]) -> None:
    # A handler in Python would wait for a long call into FLINT or GMP to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # The workers are the parallelism: BLAS threads on top of them spin against each other, whenever it is loaded.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    shared.update(given)
    gc.freeze()
    collect_rarely()


@contextmanager
def pool(size: int = 1, **given: Any) -> Iterator[ProcessPool]:
    """Workers that find `given` in `shared`. They end with the block, with Ctrl-C, or with this process."""
    # A worker of multiprocessing.Pool or of Dask is a daemon, which may have no children lest they outlive it.
    # Ours never do.
    caller = multiprocessing.current_process()
    was_daemon, caller.daemon = caller.daemon, False
    try:
        workers = ProcessPool(size, initializer=_start_worker, initargs=[given], context=_CONTEXT)
        try:
            yield workers
        finally:
            workers.stop()
            workers.join()
    finally:
        caller.daemon = was_daemon


def mailbox() -> Any:
    """A queue to give to a pool, by which its workers report while they work."""
    return _CONTEXT.SimpleQueue()


def messages(box: Any, futures: Sequence[Future[Any]]) -> Iterator[Any]:
    """What is put in the mailbox until all the futures are done. A future's exception is raised."""
    pending = set(futures)
    while pending:
        done, pending = wait(pending, timeout=_POLLING_SECONDS)
        while not box.empty():
            yield box.get()
        for future in done:
            future.result()


def bounded(
    function: Callable[..., T], *arguments: Any, seconds: float = 60.0, progress: Callable[..., None] | None = None
) -> T:
    """`function(*arguments)` in a worker. Raises `OutOfReach` if it takes longer than `seconds`, or dies.

    When the function calls `report_progress`, `progress` is called here with the same arguments.
    """
    box = mailbox()
    with pool(progress=box) as worker:
        try:
            future = worker.schedule(on_a_roomy_stack, [function, *arguments], timeout=seconds)
            for message in messages(box, [future]):
                if progress:
                    progress(*message)
            return future.result()
        except TimeoutError:
            raise OutOfReach(overrun(seconds)) from None
        except ProcessExpired:
            raise OutOfReach(DIED) from None


def report_progress(*message: Any) -> None:
    shared["progress"].put(message)
