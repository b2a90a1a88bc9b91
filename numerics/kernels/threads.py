"""Who gets the cores. BLAS's idle threads spin, and so slow our own threads and a busy machine many times over."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

_MOST = 8
# A matrix with fewer rows is done before BLAS's threads are under way.
_LARGE = 2500

_allowed: ContextVar[int] = ContextVar("threads", default=1)
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which is found only once it is loaded

    return ThreadpoolController().select(user_api="blas")


def mapped(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    pool = _pool.get()
    return list(pool.map(work, items) if pool and len(items) > 2 else map(work, items))


@contextmanager
def taken_from_blas() -> Iterator[None]:
    """We use as many threads as BLAS may, so that one setting, such as OMP_NUM_THREADS, governs both."""
    count = max((library.num_threads for library in _blas().lib_controllers), default=1)
    pool = ThreadPoolExecutor(min(count, _MOST))
    allowed, current = _allowed.set(count), _pool.set(pool if count > 1 else None)
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        pool.shutdown(cancel_futures=True)
        _allowed.reset(allowed)
        _pool.reset(current)


@contextmanager
def lent_to_blas(rows: int) -> Iterator[None]:
    with _blas().limit(limits=_allowed.get() if rows >= _LARGE else None):
        yield
