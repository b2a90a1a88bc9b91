"""Check the values of options, for the command line and the Python API alike."""

import os
import re
from decimal import Decimal, InvalidOperation

from derivations.errors import InputError

PathLike = str | os.PathLike[str]

DEFAULT_TIMEOUT = 60.0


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


def seconds_for(timeout: float, digits: int = 0) -> float:
    """The time budget. Hundreds of digits take longer by request, not by accident, so it grows with them."""
    if not 0 < exact_number("timeout", timeout) < 10**7:
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}")
    return float(timeout) * max(1, digits / 50) ** 2


def engine_named(engine: str) -> str:
    if engine not in ("flint", "mpmath"):
        raise InputError(f"engine must be flint or mpmath, not {engine!r}")
    return engine
