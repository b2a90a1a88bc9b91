"""Polish a root to the working precision, multiple roots too."""

from collections.abc import Callable
from functools import partial

from flint import arb, ctx

from derivations.errors import Abstain

_HIGHEST_MULTIPLICITY = 8


def simple_root(value: Callable[[arb], arb], slope: Callable[[arb], arb], guess: arb) -> arb | None:
    """By Newton's method. None if it does not settle, or only creeps as it does towards a multiple root."""
    point, steps = guess, []
    for _ in range(12 + ctx.prec.bit_length()):
        try:
            step = value(point) / slope(point)
        except Abstain:
            return None
        if not step.is_finite():
            return None
        rounding = abs(point) * arb(2) ** (8 - ctx.prec)
        if step.contains(0) or abs(step) < rounding:
            # A value that cannot be told from zero may come back without its error, so that is read just beside it.
            beside = (point + (abs(point) + rounding) * arb(2) ** (-ctx.prec // 3)).mid()
            noise = (value(beside) / slope(beside)).rad()
            return point + arb(0, (4 * (abs(step) + noise) + rounding).abs_upper())
        steps.append(abs(step.mid()))
        if len(steps) > 6 and steps[-1] > steps[-2] / 3:
            return None
        point = (point - step).mid()
    return None


def root_near(derivative: Callable[[int, arb], arb], guess: arb) -> arb | None:
    """A root of f, given its derivatives. A root of multiplicity k + 1 is a simple root of the k-th."""
    for k in range(_HIGHEST_MULTIPLICITY):
        root = simple_root(partial(derivative, k), partial(derivative, k + 1), guess)
        if root is not None:
            return root if all(derivative(lower, root).contains(0) for lower in range(k)) else None
    return None
