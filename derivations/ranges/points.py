"""Simple values of the parameters to try in a cell.

The parameters get values one after another. Each takes the zeros of the expressions that the earlier ones have left
with no other name, a simple value in each stretch between those zeros, and values far out at both ends. Resultants
add the places where such zeros cross or turn.
Of the points at which all the expressions have the same signs, one is kept.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from derivations.errors import Abstain
from derivations.proofs.effort import BRIEF, attempt
from derivations.ranges.cells import Cell, Point, Span
from derivations.ranges.numbers import is_below, number_sign, real_roots

_MOST_POINTS = 100
_MOST_RESULTANTS = 60
# An irrational value counts as being this many digits long.
_IRRATIONAL = 5
# How near to the end of a stretch a value goes, as a part of its length. Nearer ones have long transients.
TO_THE_ENDS, HALFWAY = sp.Rational(1, 50), sp.S.Half


class Trial(NamedTuple):
    """`is_extreme` marks a point that stands for no stretch of its own, and only goes far out in one."""

    point: Point
    is_extreme: bool = False


def trials(cell: Cell, special: Sequence[sp.Expr], reach: sp.Rational) -> list[Trial]:
    """The simplest point for each pattern of signs of the `special` expressions, and then the corners."""
    special = [expr for expr in dict.fromkeys(map(cell.value, special)) if expr.free_symbols]
    walls = _with_crossings([*cell.gaps, *cell.zeros, *special], cell.spans)
    points: list[Point] = [{}]
    for span in cell.spans:
        points = [{**point, span.name: value} for point in points for value in _values(span, walls, point, reach)]
        points = [point for point in points if all(sign_at(gap, point) == 1 for gap in _settled(cell.positives, point))]
        points = [point for point in points if all(sign_at(zero, point) == 0 for zero in _settled(cell.zeros, point))]
        if len(points) > _MOST_POINTS:
            points.sort(key=_complexity)
            half = _MOST_POINTS // 2
            points = [*points[:half], *random.Random(0).sample(points[half:], half)]
    points.sort(key=_complexity)
    patterns: dict[tuple[int | None, ...], Point] = {}
    for point in points:
        patterns.setdefault(tuple(sign_at(expr, point) for expr in special), point)
    found = [Trial(cell.completed(point)) for point in patterns.values()]
    corners = (point for point in _corners(points, cell.spans) if point not in patterns.values())
    return [*found, *(Trial(cell.completed(point), is_extreme=True) for point in corners)]


def sign_at(expr: sp.Expr, point: Point) -> int | None:
    """None if it has no value, or none that can be told from zero."""
    try:
        return number_sign(sp.S(expr.xreplace(point)))
    except Abstain:
        return None


def _settled(exprs: Sequence[sp.Expr], point: Point) -> list[sp.Expr]:
    return [expr for expr in exprs if expr.free_symbols <= point.keys()]


def _with_crossings(exprs: list[sp.Expr], spans: Sequence[Span]) -> list[sp.Expr]:
    names = [span.name for span in spans]
    for name in reversed(names[1:]):
        tops = [sp.numer(sp.together(expr)) for expr in exprs if expr.has(name)]
        tops = [top for top in tops if top.is_polynomial(*names)]
        turning = [(top, slope) for top in tops if (slope := top.diff(name)).has(name)]
        pairs = itertools.chain(turning, itertools.combinations(tops, 2))
        for first, second in itertools.islice(pairs, _MOST_RESULTANTS):
            if (crossing := attempt(BRIEF, sp.resultant, first, second, name)) is not None and crossing.free_symbols:
                exprs = [*exprs, crossing]
    return list(dict.fromkeys(exprs))


def _values(span: Span, walls: Sequence[sp.Expr], point: Point, reach: sp.Rational) -> list[sp.Expr]:
    last = (wall for wall in walls if _names(wall) - point.keys() == {span.name})
    return _values_between(span, tuple(dict.fromkeys(wall.xreplace(point) for wall in last)), reach)


@lru_cache(maxsize=4096)
def _names(expr: sp.Expr) -> frozenset[sp.Symbol]:
    return frozenset(expr.free_symbols)


@lru_cache(maxsize=1024)
def _values_between(span: Span, exprs: tuple[sp.Expr, ...], reach: sp.Rational) -> list[sp.Expr]:
    roots: dict[sp.Expr, sp.Expr] = {}
    for expr in exprs:
        for root in real_roots(expr, span.name):
            with suppress(Abstain):
                if span.surrounds(root):
                    roots.setdefault(root.evalf(40), root)
    marks = [span.low, *(roots[key] for key in sorted(roots)), span.high]
    values = [root for root in marks[1:-1] if not root.has(sp.CRootOf)]
    for low, high in itertools.pairwise(marks):
        with suppress(Abstain):
            values += [simple_between(low, high), *_far_out(low, high, reach)]
    return list(dict.fromkeys(values))


def _far_out(low: sp.Expr, high: sp.Expr, reach: sp.Rational) -> Iterator[sp.Expr]:
    if low.is_infinite and high.is_infinite:
        yield from (sign * value for value in _far_out(sp.S.One, sp.oo, reach) for sign in (1, -1))
    elif high.is_infinite:
        yield simple_between(low, low + reach * max(sp.S.One, abs(low)))
        yield simple_between(2 * abs(low) + 1 / reach, sp.oo)
    elif low.is_infinite:
        yield from (-value for value in _far_out(-high, sp.oo, reach))
    else:
        length = reach * (high - low)
        yield from (simple_between(low, low + length), simple_between(high - length, high))


@lru_cache(maxsize=4096)
def simple_between(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A round number strictly between the two, near the middle if both are finite."""
    if not is_below(low, high):
        raise Abstain("the stretch is empty")
    if low.is_infinite:
        return sp.S.Zero if high.is_infinite else -simple_between(-high, sp.oo)
    if high.is_infinite:
        ladder = itertools.chain((1, 2, 5), (10**k for k in itertools.count(1)))
        return next(value for value in map(sp.Integer, ladder) if value > low * sp.Rational(5, 4))
    middle, width = ((low + high) / 2).evalf(200), (high - low).evalf(30)
    power = int(sp.ceiling(sp.log(width, 10).evalf()))
    for unit in (sp.Integer(10) ** k / part for k in itertools.count(power, -1) for part in (1, 2)):
        value = sp.floor(middle / unit + sp.S.Half) * unit
        if abs(value - middle) < width * 0.35:
            return value
    raise AssertionError


def _complexity(point: Point) -> int:
    return sum(
        len(f"{value.p}{value.q}") + (value.p < 0) if value.is_Rational else _IRRATIONAL for value in point.values()
    )


def _corners(points: Sequence[Point], spans: Sequence[Span]) -> list[Point]:
    """The points that go furthest in each combination of directions, one parameter after another."""
    found: list[Point] = []
    for signs in itertools.product((1, -1), repeat=len(spans)) if points else ():
        corner = max(
            points, key=lambda point: [s * float(point[span.name]) for s, span in zip(signs, spans, strict=True)]
        )
        if corner not in found:
            found.append(corner)
    return found
