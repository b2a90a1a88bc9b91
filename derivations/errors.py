"""What the symbolic side raises."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches

_OUR_PACKAGES = ("derivations", "numerics", "verify")


class InputError(ValueError):
    """The user's input is at fault. The message names the cause and the remedy."""


class Abstain(Exception):
    """The question is out of this method's reach. The message says why."""


def raised_inside(error: BaseException, *packages: str) -> bool:
    """Whether the error came from a library's own code. One that came from ours is a bug, and must not be excused."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    homes = [frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames]
    return next((home in packages for home in reversed(homes) if home in (*packages, *_OUR_PACKAGES)), False)


def sentence(reason: object) -> str:
    text = str(reason)
    return f"{text[:1].upper()}{text[1:]}".rstrip(".") + "."


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing when none is near."""
    by_lower = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[near[0]]}'?" if near else ""
