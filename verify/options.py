"""Check the values of options, for the command line and the Python API alike."""

import os
import re
from decimal import Decimal, InvalidOperation

from derivations.errors import InputError

PathLike = str | os.PathLike[str]

_DEFAULT_SECONDS = 60.0
_THOROUGH_FACTOR = 15


def exact_number(name: str, value: object) -> Decimal:
    """1000, "1e100", "10^100" or "1_000". A float counts as the decimal that it prints as."""
    text = re.sub(r"^10(\^|\*\*)", "1e", str(value).strip()) if not isinstance(value, int) else value
    try:
        number = Decimal(text)
    except InvalidOperation:
        number = Decimal("NaN")
    if isinstance(value, bool) or not number.is_finite():
        raise InputError(f"{name} must be a number, such as 1000 or 1e100, not {value!r}")
    return number


def whole_number(name: str, value: object, least: int, most: int) -> int:
    number = exact_number(name, value)
    if not least <= number <= most or number != number.to_integral_value():
        raise InputError(f"{name} must be a whole number from {least} to {Decimal(most):.6g}, not {number:.12g}")
    return int(number)


def seconds_for(timeout: float | None, digits: int = 0, *, thorough: bool = False) -> float:
    """The time budget. By default it allows for work that is slow by request: hundreds of digits, or an experiment."""
    if timeout is None:
        return _DEFAULT_SECONDS * max(1, digits / 50) ** 2 * (_THOROUGH_FACTOR if thorough else 1)
    if not 0 < exact_number("timeout", timeout) < 10**7:
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}")
    return float(exact_number("timeout", timeout))


def engine_named(engine: str) -> str:
    if engine not in ("flint", "mpmath"):
        raise InputError(f"engine must be flint or mpmath, not {engine!r}")
    return engine
