"""Settings of Python's own memory that suit SymPy, for the processes that are ours."""

import atexit
import gc
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def collect_rarely() -> None:
    """SymPy's tables are a million objects that never die, and every full collection would walk them all."""
    gc.set_threshold(50_000)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)  # Python would collect several times more on its way out


def on_a_roomy_stack(function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)`, with room for its frames in one block.

    CPython keeps frames in blocks of 16 kB, which it gets from the system and gives back each time that a recursion
    crosses the end of one. A block for a larger frame is rounded up to a power of two, so this one leaves 512 kB free.
    """
    return function(*arguments)


on_a_roomy_stack.__code__ = on_a_roomy_stack.__code__.replace(co_stacksize=2**16)
