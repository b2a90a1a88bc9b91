"""Check what a recursion does at large depth. Each command of `verify` is a function here.

Names load on first use, so that importing the package costs nothing.

docs/architecture.md lists the packages in reading order, with `results`, `processes`, `boundary` and `audit`. The
other modules are:

tolerances   the numbers by which the judges compare the two sides
options      checks of the values of options
files        writes a file whole or not at all
interpreter  settings of Python's own memory
text_tables  a result's table as plain text
prose        a sentence as words and formulas
drawing      plots, with matplotlib
siblings     notices when a user's module hides one of our top-level packages
quantities   numbers that Python functions measure for claim files
rechecking   `recheck`
testing      claim files as tests under pytest
cli          the `verify` command
"""

from importlib import import_module
from types import FunctionType
from typing import Any

from verify.siblings import check_siblings

_HOMES = {
    "check": "verify.audit",
    "claim": "verify.audit",
    "check_all": "verify.audit",
    "recheck": "verify.rechecking",
    "list": "verify.audit",
    "show": "verify.audit",
    "expand": "verify.recursions.expanding",
    "iterate": "verify.recursions.iterating",
    "fit": "verify.recursions.fitting",
    "phase": "verify.networks.api",
    "kernel": "verify.networks.api",
    "spectrum": "verify.networks.api",
    "predict": "verify.networks.api",
    "sweep": "verify.networks.api",
    "frequencies": "verify.frequency.api",
    "report": "verify.reports.api",
    "quantity": "verify.quantities",
    "Result": "verify.results",
    "Run": "verify.results",
    "Verdict": "verify.results",
    "InputError": "derivations.common.errors",
    "DataError": "numerics.errors",
    "OutOfReach": "numerics.errors",
}

# `list` is left out so that a star import keeps the built-in.
__all__ = [name for name in _HOMES if name != "list"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
    check_siblings()
    from verify.boundary import public

    found = getattr(import_module(_HOMES[name]), name)
    return public(found, name) if isinstance(found, FunctionType) else found


def __dir__() -> Any:
    return sorted(_HOMES)
