r"""Terms around dots that differ only in whole numbers, which move in equal steps, as in a_{n+1} + \dots + a_{2n}.

The terms on both sides of the dots give the shape and the distance. The terms before them give the step.
"""

import ast
import itertools
import math
from collections.abc import Iterator, Sequence, Set
from copy import deepcopy
from typing import NamedTuple

from derivations.formulas.latex_reader.probes import Linear, are_equal, combined, linear, linear_text, text_of, tree_of

_STEPS = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5)


class Progression(NamedTuple):
    """The `term` at the values of a variable from `first` to `end`."""

    term: str
    first: int
    end: Linear


class _Slot(NamedTuple):
    """A place in the first term, its value there, and how far that is from its value in the last."""

    node: ast.AST
    start: Linear
    distance: Linear


def progression(listed: Sequence[str], last: str, variable: str, whole: Set[str]) -> Progression | None:
    """Only the `whole` names may stand in the number of terms."""
    shape, other = tree_of(listed[-1]), tree_of(last)
    slots = [*_slots(shape, other)] if shape and other else []
    known = [slot for slot in slots if slot]
    if not shape or not known or len(known) < len(slots):
        return None
    distance = known[0].distance
    if any(slot.distance not in (distance, combined({}, distance, -1)) for slot in known) or {*distance} - {"", *whole}:
        return None
    if len(listed) == 1 and _could_be_chained(known):
        return None
    found = []
    for step in _STEPS if len(listed) > 1 else _STEPS[:2]:
        count = {name: multiple // step for name, multiple in distance.items()}
        if any(multiple % step for multiple in distance.values()) or not _is_plain(known[0], count, len(listed)):
            continue
        earlier = (_moved(shape, known, {"": step * (i + 1 - len(listed))}) for i in range(len(listed) - 1))
        if all(map(are_equal, listed, earlier)):
            # The variable's value in the term before the dots. Where it can be, the variable is the first slot.
            value = known[0].start.get("", 0) if step == 1 else len(listed) - 1
            term = _moved(shape, known, {variable: step, "": -step * value})
            found.append(Progression(term, value + 1 - len(listed), combined(count, {"": value}, 1)))
    return found[0] if len(found) == 1 else None


def _slots(first: ast.AST, last: ast.AST) -> Iterator[_Slot | None]:
    """List the places where they differ. None is one where they differ in shape."""
    if ast.dump(first) == ast.dump(last):
        return
    start, end = linear(first), linear(last)
    parts = [*ast.iter_child_nodes(first)], [*ast.iter_child_nodes(last)]
    if start is not None and end is not None:
        if distance := combined(end, start, -1):
            yield _Slot(first, start, distance)
    elif type(first) is type(last) and len(parts[0]) == len(parts[1]) > 0:
        for pair in zip(*parts, strict=True):
            yield from _slots(*pair)
    else:
        yield None


def _could_be_chained(slots: Sequence[_Slot]) -> bool:
    """In 1/(1*4) + ... + 1/(100*103), each term could start where the one before it ends."""
    distance = slots[0].distance
    gaps = (combined(b.start, a.start, -1) for a, b in itertools.pairwise(slots) if a.distance == b.distance)
    steps = (abs(gap[""]) for gap in gaps if {*gap} == {""})
    return any(step > 1 and math.gcd(*distance.values()) % step == 0 for step in steps)


def _is_plain(slot: _Slot, count: Linear, listed: int) -> bool:
    """Whether `count` steps lead forward, and so few listed terms suggest no other rule."""
    multiples = [multiple for name, multiple in count.items() if name]
    if multiples:
        # In 2 + ... + 2n the step could be 2, and a_n + ... + a_m could go up or down.
        return max(multiples) > 0 if listed > 1 else min(multiples) > 0 and math.gcd(*count.values()) == 1
    if count[""] < 1 or listed > 2:
        return count[""] >= 1
    step = slot.distance[""] // count[""]
    start = slot.start.get("", 0)
    end = start + slot.distance[""]
    if listed == 1:
        # 1 + ... + 99 could hold the odd numbers, and 1 + ... + 64 the powers of 2.
        return slot.start == {"": 1} and end > 0 and end % 2 == 0 and end.bit_count() > 1
    # 1 + 4 + ... + 100 could hold the squares, and 2 + 4 + ... + 64 the powers of 2.
    before = start - step
    is_geometric = any(start**power == end * before ** (power - 1) for power in range(2, 64))
    return abs(step) <= 2 and not is_geometric


def _moved(shape: ast.AST, slots: Sequence[_Slot], by: Linear) -> str:
    """Return the term with its first slot moved so far, and the others with it or against it."""
    values = {
        id(slot.node): tree_of(linear_text(combined(slot.start, by, 1 if slot.distance == slots[0].distance else -1)))
        for slot in slots
    }
    # A node that is in the memo counts as copied.
    return text_of(deepcopy(shape, values))
