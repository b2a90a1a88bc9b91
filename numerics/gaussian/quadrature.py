"""Gaussian averages by quadrature of the activation itself, at the current precision.

A rule is refined until two in a row agree, and their difference joins the radius of the result.
"""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from flint import arb, arb_mat, ctx

from numerics.errors import OutOfReach
from numerics.estimate import BITS_PER_DIGIT, log10_size, widen
from numerics.gaussian.nonlinearity import Nonlinearity
from numerics.legendre import gauss_balls
from numerics.programs.tables import FLINT
from numerics.tolerances import SLACK_BITS

Rule = list[tuple[arb, arb]]
# Some averages, and the sizes against which their errors are judged.
Sums = tuple[list[arb], list[arb]]

# Past this variance the poles of tanh and its kin crowd the origin, where only a graded rule resolves them cheaply.
_UNIFORM_VARIANCE = 25
_MOST_NODES = 40_000
_MOST_ORDER = 400
# How much finer each rule is than the last. Even the least step adds an eighth to the digits.
_LEAST_STEP, _USUAL_STEP, _MOST_STEP = 1.125, 1.4, 3


class Sampler:
    """phi and phi' at the precision at which it was made."""

    def __init__(self, nonlinearity: Nonlinearity) -> None:
        self.nonlinearity = nonlinearity
        self.kinks: Sequence[arb] = nonlinearity.kinks.bind(FLINT)()
        self.pieces = [piece.bind(FLINT) for piece in nonlinearity.pieces]

    def __call__(self, x: arb) -> tuple[arb, ...]:
        return self.pieces[bisect(self.kinks, x.mid())](x)


def cutoff(bits: float) -> float:
    """Standard deviations beyond which the density is below 2^-bits, with room for growth like a power."""
    return math.sqrt(2 * math.log(2) * bits) + 2


def density(z: arb) -> arb:
    return (-z * z / 2).exp() * (2 * arb.pi()).rsqrt()


@lru_cache(maxsize=64)
def _uniform(per_unit: int, limit: float, bits: int) -> Rule:
    last = math.ceil(limit * per_unit)
    peak = density(arb(0)) / per_unit
    half = [(z, (z * z * -0.5).exp() * peak) for z in (arb(j) / per_unit for j in range(last + 1))]
    return [(-z, weight) for z, weight in reversed(half[1:])] + half


@lru_cache(maxsize=32)
def _tanh_sinh(per_unit: int, bits: int) -> Rule:
    """On [0, 1]. Its nodes crowd the ends, so that a singularity at or near an end does no harm."""
    last = math.ceil(math.asinh(bits * math.log(2) / math.pi) * per_unit)
    rule = []
    for t in (arb(j) / per_unit for j in range(-last, last + 1)):
        ratio = (arb.pi() * t.sinh()).exp()
        rule.append((ratio / (1 + ratio), arb.pi() * t.cosh() * ratio / (1 + ratio) ** 2 / per_unit))
    return rule


def _split(base: Rule, cuts: Sequence[arb], limit: float) -> Rule:
    """`base` on each stretch between the cuts, weighted by the standard normal density."""
    inside = sorted({float(cut): cut.mid() for cut in cuts if abs(cut) < limit}.values())
    rule = []
    for low, high in pairwise([arb(-limit), *inside, arb(limit)]):
        width = high - low
        rule += [(z, width * weight * density(z)) for z, weight in ((low + width * t, w) for t, w in base)]
    return rule


def _is_uniform(sampler: Sampler, q: arb) -> bool:
    return not sampler.kinks and q < _UNIFORM_VARIANCE


def coarsest(sampler: Sampler, q: arb) -> int:
    return math.ceil(math.sqrt(ctx.prec) / 4) if _is_uniform(sampler, q) else ctx.prec // 8


def rule_for(sampler: Sampler, q: arb, limit: float, per_unit: int) -> Rule | None:
    """For E[f(z)], z standard normal, where f has the kinks of phi(sqrt(q) z). None if it has too many nodes."""
    if _is_uniform(sampler, q):
        rule = _uniform(per_unit, limit, ctx.prec)
    else:
        cuts = [arb(0), *(kink / q.sqrt() for kink in sampler.kinks)]
        rule = _split(_tanh_sinh(per_unit, ctx.prec - 8), cuts, limit)
    return rule if len(rule) <= _MOST_NODES else None


def finer(fineness: int, shortfalls: Sequence[tuple[int, float]]) -> int:
    """The fineness to try after this one, given the bits by which some rules fell short.

    Once a rule gets some bits right, they grow about linearly with its fineness, which tells how fine the last must be.
    """
    if len(shortfalls) < 2:
        return math.ceil(_USUAL_STEP * fineness)
    (coarse, more), (fine, fewer) = shortfalls[-2:]
    if not fewer + 1 < more or fewer > 0.8 * ctx.prec:
        return math.ceil(_USUAL_STEP * fineness)
    enough = fine + (fewer + 4) * (fine - coarse) / (more - fewer)
    return math.ceil(min(max(enough, _LEAST_STEP * fineness), _MOST_STEP * fineness))


def shortfall(error: arb, allowed: arb) -> float:
    return BITS_PER_DIGIT * (log10_size(error) - log10_size(allowed))


def folded(rule: Rule) -> Rule:
    """The half of a symmetric rule that an even integrand needs."""
    return [(z, weight if z.is_zero() else 2 * weight) for z, weight in rule if z.mid() >= 0]


def refined(sums: Callable[[int], Sums | None], fineness: int, name: str) -> list[arb]:
    """The first values that repeat those of the rule before. `sums` gives None for a rule that is too fine."""
    before: tuple[int, list[arb]] | None = None
    shortfalls: list[tuple[int, float]] = []
    while True:
        found = sums(fineness)
        if found is None and before and fineness > (modest := math.ceil(_LEAST_STEP * before[0])):
            fineness = (fineness + modest) // 2
            continue
        if found is None or not all(value.is_finite() for value in found[0]):
            raise OutOfReach(
                f"the Gaussian averages of {name} do not converge: it has a pole, or grows or turns too fast"
            )
        values, sizes = found
        if before:
            changes = [(new - old).mid() for new, old in zip(values, before[1], strict=True)]
            allowed = [
                size * arb(2) ** (SLACK_BITS - ctx.prec) + 2 * v.rad() for size, v in zip(sizes, values, strict=True)
            ]
            misses = [shortfall(*pair) for pair in zip(changes, allowed, strict=True) if abs(pair[0]) > pair[1]]
            if not misses:
                return [widen(value, change) for value, change in zip(values, changes, strict=True)]
            shortfalls.append((before[0], max(misses)))
        before, fineness = (fineness, values), finer(fineness, shortfalls)


def average(sampler: Sampler, q: arb, integrand: Callable[[arb], Sequence[arb]], even: bool = False) -> list[arb]:
    """E[integrand(u)] for u ~ N(0, q). The first component must be a square, which shows how far the tails matter."""
    root, limit = q.sqrt(), cutoff(ctx.prec)
    tolerance = arb(2) ** -ctx.prec * (abs(integrand(root)[0]) + abs(integrand(-root)[0]))
    for _ in range(6):
        if not any(integrand(root * z)[0] * density(arb(z)) > tolerance for z in (limit, -limit)):
            break
        limit *= 1.5

    def sums(per_unit: int) -> Sums | None:
        if (whole := rule_for(sampler, q, limit, per_unit)) is None:
            return None
        nodes, weights = zip(*(folded(whole) if even else whole), strict=True)
        rows = [integrand(root * z) for z in nodes]
        values = (arb_mat([weights]) * arb_mat(rows)).entries()
        return values, (arb_mat([weights]) * arb_mat([[*map(abs, row)] for row in rows])).entries()

    return refined(sums, coarsest(sampler, q), sampler.nonlinearity.name)


def pair_average(sampler: Sampler, q1: arb, q2: arb, c: arb) -> list[arb]:
    """E[phi(u) phi(v)] and E[phi'(u) phi'(v)] for variances q1, q2 and correlation c.

    With u = r1 (s + d) and v = ±r2 (s - d), s and d are independent and d is the narrower. The inner integral, over s,
    is cut at the kinks, and the outer where two of them cross. So each stretch is analytic, even as |c| tends to 1.
    """
    r1, r2 = q1.sqrt(), q2.sqrt() * (-1 if c < 0 else 1)
    wide, narrow = ((1 + abs(c)) / 2).sqrt(), ((1 - abs(c)) / 2).nonnegative_part().sqrt()
    marks = list(sampler.kinks) or [arb(0)]
    first, second = [mark / r1 for mark in marks], [mark / r2 for mark in marks]
    crossings = [(a - b) / (2 * narrow) for a in first for b in second]
    limit = cutoff(ctx.prec)

    def sums(order: int) -> Sums | None:
        if order > _MOST_ORDER:
            return None
        base = gauss_balls(order, ctx.prec)
        value = slope = size = slope_size = arb(0)
        outer = [(arb(0), arb(1))] if narrow.is_zero() else _split(base, [arb(0), *crossings], limit)
        for z, outer_weight in outer:
            d = narrow * z
            cuts = [arb(0), *((a - d) / wide for a in first), *((b + d) / wide for b in second)]
            for w, inner_weight in _split(base, cuts, limit):
                (f, df), (g, dg) = sampler(r1 * (wide * w + d)), sampler(r2 * (wide * w - d))
                weight = outer_weight * inner_weight
                term, slope_term = weight * f * g, weight * df * dg
                value, slope = value + term, slope + slope_term
                size, slope_size = size + abs(term), slope_size + abs(slope_term)
        return [value, slope], [size, slope_size]

    return refined(sums, ctx.prec // 4 + 8, sampler.nonlinearity.name)
