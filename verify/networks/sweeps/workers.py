"""Run the tasks of a sweep on this machine's cores or on a Dask cluster, and yield rows as they are finished."""

import contextlib
import os
import queue
import signal
import threading
from collections.abc import Iterator
from multiprocessing import get_context
from typing import Any

from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from derivations.errors import InputError
from numerics.errors import OutOfReach
from verify.networks.sweeps.cells import Row, Study, Task, rows_of

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 60
# Below this many entries in all, starting processes costs more than it saves.
_WORTH_PROCESSES = 2e7
# Each process holds a few matrices. Above this many entries in one, threads share a single copy.
_MOST_ENTRIES_EACH = 3e7

_shared: dict[str, Any] = {}
# FLINT's precision belongs to the process, so the threads of a Dask worker take turns.
_ONE_AT_A_TIME = threading.Lock()


def locally(study: Study, tasks: list[Task], jobs: int | None) -> Iterator[list[Row]]:
    if jobs is None:
        entries, cells = len(study.x) * len(study.targets), sum(len(task.depths) for task in tasks)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jobs = cores if entries * cells > _WORTH_PROCESSES and entries < _MOST_ENTRIES_EACH else 1
    if min(jobs, len(tasks)) <= 1:
        for task in tasks:
            yield from rows_of(study, task)
        return
    context = get_context()
    finished = context.Queue()
    pool = ProcessPool(min(jobs, len(tasks)), initializer=_start, initargs=(study, finished), context=context)  # type: ignore[arg-type]
    try:
        futures = [pool.schedule(_report, (task,)) for task in tasks]
        remaining = sum(len(task.depths) for task in tasks)
        while remaining:
            for future in futures:
                if future.done():
                    future.result()
            with contextlib.suppress(queue.Empty):
                yield finished.get(timeout=0.2)
                remaining -= 1
    except ProcessExpired as error:
        raise OutOfReach("a worker died, perhaps for lack of memory. Run again with fewer --jobs to resume") from error
    finally:
        pool.stop()
        pool.join()


def _start(study: Study, finished: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _shared.update(study=study, finished=finished, limit=threadpool_limits(1))


def _report(task: Task) -> None:
    for rows in rows_of(_shared["study"], task):
        _shared["finished"].put(rows)


def _all_rows(study: Study, task: Task) -> list[Row]:
    with _ONE_AT_A_TIME:
        return [row for rows in rows_of(study, task) for row in rows]


def on_cluster(study: Study, tasks: list[Task], address: str) -> Iterator[list[Row]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'deeplimit[cluster]'") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
            shared = client.scatter(study, hash=False)
            for future in as_completed(
                [client.submit(_all_rows, shared, task, pure=False) for task in tasks], loop=client.loop
            ):
                yield future.result()
        except TimeoutError as error:
            raise InputError(f"the Dask scheduler at {address} has no workers") from error
        except KilledWorker as error:
            raise OutOfReach("a task keeps killing its worker, perhaps for lack of memory") from error
