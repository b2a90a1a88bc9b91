"""The process's one timer of processor time."""

import signal
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_RETRY_SECONDS = 0.1


def _can_be_stopped(frame: FrameType | None) -> bool:
    """An import that is cut short leaves half a module, and Python prints and ignores an exception in a finaliser."""
    stack = (own.f_code for own, _ in traceback.walk_stack(frame))
    return not any(
        code.co_name in ("_find_and_load", "__del__") or code.co_filename == weakref.__file__ for code in stack
    )


@contextmanager
def alarm(seconds: float, ring: Callable[[], None]) -> Iterator[bool]:
    """Calls `ring` after that long, and again until its exception ends the block. Yields whether it is set.

    Python has such a timer only in the main thread, and not on Windows. Its outermost use keeps it.
    """
    can_time = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not can_time or signal.getsignal(signal.SIGVTALRM) != signal.SIG_DFL:
        yield False
        return
    try:
        signal.signal(signal.SIGVTALRM, lambda _, frame: ring() if _can_be_stopped(frame) else None)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _RETRY_SECONDS)
        yield True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
