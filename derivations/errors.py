"""What the symbolic side raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input is at fault. The message names the cause and the remedy."""


class Abstain(Exception):
    """The question is out of this method's reach. The message says why."""


def sentence(reason: object) -> str:
    text = str(reason)
    return f"{text[:1].upper()}{text[1:]}".rstrip(".") + "."


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing when none is near."""
    by_lower = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[near[0]]}'?" if near else ""
