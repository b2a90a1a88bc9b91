"""Keep BLAS on one thread."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401  (its BLAS must be loaded before the search)
from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """For the libraries loaded so far. Also a decorator.

    At these sizes a second thread gains little, and on a busy machine its spinning makes `eigh` 30 times slower.
    """
    with _libraries("scipy.linalg" in sys.modules).limit(limits=1):
        yield


@cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only once SciPy has brought its own BLAS."""
    return ThreadpoolController()
