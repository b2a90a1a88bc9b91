"""Bound the work of a SymPy computation by counting its calls, so that a slow or busy machine proves no less."""

import inspect
import sys
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from sympy.core.function import PoleError
from sympy.polys.polyerrors import BasePolynomialError

from derivations.errors import Abstain
from derivations.timer import alarm

T = TypeVar("T")

# SymPy makes about two million calls a second while they are counted.
BRIEF, LONG = 250_000, 1_500_000
# A few calls can be slow, as on huge integers, so the processor time is bounded too, generously.
_SLOWEST_RATE = 400_000
# Counting takes more time than the work does. Most attempts are over within this head start, in seconds for each call.
_HEAD_START = 2e-7
_waiting: list[Callable[[FrameType, str, Any], None]] = []

# The ways in which SymPy says that it cannot do something.
_GIVING_UP = (
    Abstain,
    NotImplementedError,
    BasePolynomialError,
    PoleError,
    TypeError,
    ValueError,
    ArithmeticError,
    RecursionError,
)


class _Spent(BaseException):
    """Not an `Exception`, so that no handler inside SymPy swallows it."""


def _can_stop(frame: FrameType) -> bool:
    """Python ignores an exception in a closing generator, and stopping an import or a table would leave half of it."""
    if frame.f_code.co_flags & inspect.CO_GENERATOR:
        return False
    return not any(
        f.f_code.co_name in ("_find_and_load", "_create_lookup_table", "__del__")
        for f, _ in traceback.walk_stack(frame)
    )


def _start_counting(_: FrameType | None = None) -> None:
    while _waiting:
        sys.settrace(_waiting.pop())


def attempt(calls: int, function: Callable[..., T], *arguments: Any) -> T | None:
    """The function's result, or None if it gives up or takes more than `calls` calls after a head start."""

    def count(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal calls
        calls -= 1
        if calls < 0 or (not calls % 1024 and time.thread_time() > deadline):
            if _can_stop(frame):
                raise _Spent
            calls = 100

    _start_counting()  # for an attempt that this one is part of, which must not begin in its midst
    before, deadline = sys.gettrace(), time.thread_time() + calls / _SLOWEST_RATE
    try:
        _waiting.append(count)
        with alarm(calls * _HEAD_START, _start_counting) as is_set:
            if not is_set:
                _start_counting()
            return function(*arguments)
    except (_Spent, *_GIVING_UP):
        return None
    finally:
        _waiting.clear()
        sys.settrace(before)
