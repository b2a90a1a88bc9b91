"""Polish a root to the working precision, multiple roots too."""

from collections.abc import Callable
from functools import partial

from flint import arb, ctx

from derivations.errors import Abstain

_HIGHEST_MULTIPLICITY = 10


def simple_root(newton_step: Callable[[arb], arb], guess: arb) -> arb | None:
    """A root by Newton's method. None if it does not settle, or only creeps as it does towards a multiple root."""
    point, steps = guess, []
    for _ in range(12 + ctx.prec.bit_length()):
        try:
            step = newton_step(point)
        except Abstain:
            return None
        if not step.is_finite():
            return None
        rounding = abs(point) * arb(2) ** (8 - ctx.prec)
        if step.contains(0) or abs(step) < rounding:
            return point + arb(0, (4 * (abs(step) + _noise(newton_step, point, guess)) + rounding).abs_upper())
        steps.append(abs(step.mid()))
        if len(steps) > 6 and steps[-1] > steps[-2] / 3:
            return None
        point = (point - step).mid()
    return None


def _noise(newton_step: Callable[[arb], arb], root: arb, guess: arb) -> arb:
    """The error of a step near the root.

    A value that cannot be told from zero may come back without its error, so that is read where the step first shows.
    A root that is 0 but for rounding says nothing of how far off that is, and the guess does.
    """
    share, noise = arb(2) ** (-ctx.prec // 3), arb(0)
    for distance in (abs(root) * share, abs(guess) * share, share):
        step = newton_step((root + distance).mid())
        noise = noise.max(step.rad())
        if not step.contains(0):
            break
    return noise


def root_near(taylor: Callable[[int, arb], list[arb]], guess: arb) -> arb | None:
    """A root of f, given its first Taylor coefficients. One of multiplicity k + 1 is a simple root of f^(k)."""

    def step(k: int, point: arb) -> arb:
        value, slope = taylor(k + 2, point)[k:]
        return value / (slope * (k + 1))

    for k in range(_HIGHEST_MULTIPLICITY):
        root = simple_root(partial(step, k), guess)
        if root is not None and all(lower.contains(0) for lower in taylor(k + 1, root)[:k]):
            return root
    return None
