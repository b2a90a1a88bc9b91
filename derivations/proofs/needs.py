"""The conditions that a step needed and could not show. Each is a hypothesis that the claim may be missing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from derivations.errors import Abstain
from derivations.formulas.calculus import written
from derivations.proofs.facts import Condition, Facts
from derivations.proofs.signs import DEEP, nonzero, positive

_unmet: ContextVar[list[Condition] | None] = ContextVar("unmet", default=None)


@contextmanager
def recording() -> Iterator[list[Condition]]:
    """Collects the conditions that `require` fails to show."""
    found: list[Condition] = []
    token = _unmet.set(found)
    try:
        yield found
    finally:
        _unmet.reset(token)


def holds(condition: Condition, facts: Facts) -> bool:
    """For ">", ">=" and "!="."""
    if condition.relation != "!=":
        return bool(positive(condition.expr, condition.strict, facts, DEEP))
    return nonzero(condition.expr, facts) or any(positive(sign * condition.expr, True, facts, DEEP) for sign in (1, -1))


def note(condition: Condition) -> None:
    if (found := _unmet.get()) is not None and condition not in found:
        found.append(condition)


def require(condition: Condition, facts: Facts) -> None:
    if not holds(condition, facts):
        note(condition)
        raise Abstain(f"{written(condition.expr)} {condition.relation} 0 could not be shown")
