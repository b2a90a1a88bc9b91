"""Keep BLAS on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """For the libraries loaded so far. Also a decorator.

    At these sizes a second thread gains little, and on a busy machine its spinning makes `eigh` 30 times slower.
    """
    with threadpool_limits(1):
        yield
