"""Follow a margin downhill from the best points seen so far, to find where a tight bound is tightest."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq

from numerics.pointwise.cube import Point, from_logit, logit

# The logarithm of a margin: +inf outside the domain. It may raise to end the search.
Height = Callable[[Point], float]

_FARTHEST = 150.0
_OUTSIDE = 1e300
_BISECTIONS = 80


def valleys(heights: dict[Point, float], count: int) -> list[Point]:
    """Points that are no higher than their neighbours: the lowest, and then the lowest of those well inside."""
    points = sorted((p for p in heights if heights[p] < math.inf), key=heights.__getitem__)
    if not points or not points[0]:
        return []
    places = np.arcsinh(np.clip([[logit(u) for u in point] for point in points], -2 * _FARTHEST, 2 * _FARTHEST))
    found = []
    for i, place in enumerate(places):
        distances = np.abs(places - place).sum(axis=1)
        if np.argsort(distances, kind="stable")[: 2 * len(place) + 1].min() == i and (not i or distances[:i].min() > 0):
            found.append(points[i])
    inside = [p for p in found if all(abs(logit(u)) < 6 or u in (0, 1) for u in p)]
    return list(dict.fromkeys([*found[:1], *inside[: count - 1], *found]))[:count]


def descend(height: Height, start: Point, evaluations: int) -> Point:
    """Nelder and Mead's method. Coordinates on a face stay there."""
    from scipy.optimize import minimize

    free = [i for i, u in enumerate(start) if u not in (0, 1)]
    if not free:
        return start

    def point(position: np.ndarray) -> Point:
        moved = dict(zip(free, np.clip(position, -_FARTHEST, _FARTHEST), strict=True))
        return tuple(from_logit(moved[i]) if i in moved else u for i, u in enumerate(start))

    first = np.clip([logit(start[i]) for i in free], -_FARTHEST, _FARTHEST)
    step = 0.03 if len(start) == 1 else 0.3
    options = {
        "initial_simplex": [first, *(first + step * np.eye(len(free)))],
        "maxfev": evaluations,
        "xatol": 1e-15,
        "fatol": _OUTSIDE,
    }
    return point(
        minimize(
            lambda x: np.clip(height(point(x)), -_OUTSIDE, _OUTSIDE), first, method="Nelder-Mead", options=options
        ).x
    )


def edge(is_inside: Callable[[Point], bool], inside: Point, outside: Point) -> Point:
    """The last point inside on the way between the two, by bisection."""
    for _ in range(_BISECTIONS):
        middle = tuple((a + b) / 2 for a, b in zip(inside, outside, strict=True))
        inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)
    return inside


def is_dip(height: Height, point: Point) -> bool:
    """Whether the margin is a million times larger a short way off on both sides, as where it touches zero."""
    floor = max(height(point), -_OUTSIDE) + math.log(1e6)

    def beside(axis: int, step: float) -> float:
        return height(tuple(from_logit(logit(u) + step) if i == axis else u for i, u in enumerate(point)))

    return any(
        all(floor < beside(axis, step) < math.inf for step in (-0.01, 0.01))
        for axis, u in enumerate(point)
        if abs(logit(u)) < _FARTHEST
    )


def rounded(point: Point) -> Iterator[Point]:
    """Simpler points nearby, the simplest first."""

    def simple(u: fmpq, digits: int) -> fmpq:
        odds = Fraction(int(min(u, 1 - u).p), int(u.q))
        if odds and odds < Fraction(1, 10**digits):
            near = Fraction(1, 10 ** round(math.log10(odds.denominator) - math.log10(odds.numerator)) + 1)
        else:
            near = odds.limit_denominator(10**digits)
        value = fmpq(near.numerator, near.denominator)
        return value if 2 * u <= 1 else 1 - value

    yield from dict.fromkeys(tuple(simple(u, digits) for u in point) for digits in (1, 2, 3, 5, 8, 12))
