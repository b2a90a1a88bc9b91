"""The process's one timer of processor time."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def alarm(seconds: float, ring: Callable[[FrameType | None], None], again: float = 0) -> Iterator[bool]:
    """Calls `ring` with the running frame after that long, and then at intervals of `again`. Yields whether it is set.

    Python has such a timer only in the main thread, and not on Windows. Its outermost use keeps it.
    """
    can_time = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not can_time or signal.getsignal(signal.SIGVTALRM) != signal.SIG_DFL:
        yield False
        return
    try:
        signal.signal(signal.SIGVTALRM, lambda _, frame: ring(frame))
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, again)
        yield True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
