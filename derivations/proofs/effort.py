"""Bound the work of a SymPy computation by counting its calls, so that a slow or busy machine proves no less."""

import inspect
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from derivations.errors import Abstain, raised_inside

T = TypeVar("T")

# SymPy makes about two million calls a second while they are counted.
BRIEF, LONG = 500_000, 3_000_000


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


def attempt(calls: int, function: Callable[..., T], *arguments: Any) -> T | None:
    """The function's result, or None if it abstains, if SymPy gives up, or if it takes more than `calls` calls.

    An error in our own code is passed on, since it is a bug and not a want of proof.
    """

    def count(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal calls
        calls -= 1
        if calls < 0:
            if _can_stop(frame):
                raise _Spent
            calls = 100

    before = sys.gettrace()
    try:
        sys.settrace(count)
        return function(*arguments)
    except (_Spent, Abstain, RecursionError):
        return None
    except Exception as error:
        if raised_inside(error, "sympy", "mpmath"):
            return None
        raise
    finally:
        sys.settrace(before)
