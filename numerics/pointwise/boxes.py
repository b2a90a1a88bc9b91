"""Prove that a function is positive on the unit cube, by ball arithmetic on ever smaller boxes."""

from collections.abc import Callable

from flint import arb

from numerics.pointwise.cube import Point
from numerics.program import Program
from numerics.tables import FLINT

MOST_BOXES = 6000

# A box on the boundary reaches a rounding error beyond it, where a root has no value.
_TABLE = {**FLINT, "sqrt": lambda x: arb.nan() if x < 0 else x.nonnegative_part().sqrt()}


def boxes_to_prove(function: Program, gradient: Program | None) -> int | Point | None:
    """How many boxes it took, or a point where it may not be positive, or None if it took too many.

    The gradient gives the mean-value form, which is tight near a minimum.
    """
    value = function.bind(_TABLE)
    slopes: Callable[..., tuple[arb, ...]] | None = gradient.bind(FLINT) if gradient else None
    waiting = [[(arb(0.5), arb(0.5))] * function.arguments]
    for count in range(1, MOST_BOXES):
        box = waiting.pop()
        balls = [arb(centre, radius) for centre, radius in box]
        whole = value(*balls)[0]
        if not whole > 0:
            middle = value(*(centre for centre, _ in box))[0]
            if not middle > 0:
                return tuple(centre.fmpq() for centre, _ in box)
            shares = (
                [slope * arb(0, radius) for slope, (_, radius) in zip(slopes(*balls), box, strict=True)]
                if slopes
                else [arb.nan()]
            )
            if not (whole.is_finite() and sum(shares, middle) > 0):
                axis = max(range(len(box)), key=lambda i: box[i][1])
                centre, radius = box[axis]
                halves = [(centre + sign * radius / 2, radius / 2) for sign in (-1, 1)]
                if not all(centre.is_exact() for centre, _ in halves):
                    return None
                waiting += [[*box[:axis], half, *box[axis + 1 :]] for half in halves]
        if not waiting:
            return count
    return None
