"""First guesses for variables that drive each other: a fixed point, or a power law in each."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

import sympy as sp
from flint import arb, arb_mat, ctx

from derivations.errors import Abstain
from derivations.expansion.equation import Equation, OrbitSamples
from derivations.expansion.newton import linearised
from derivations.expansion.seeds import Guess, Seed, nearby_fractions, simple_constants
from derivations.expansion.settled import at_settled_point, settled_limit
from derivations.series.balls import Balls
from derivations.series.evaluation import SeriesEvaluator
from derivations.series.scales import Ring
from derivations.series.series import Series

_MOST_STEPS = 14
_AMPLITUDE_ORDER = 4


def coupled_seeds(
    equations: Sequence[Equation], samples: tuple[OrbitSamples, ...], hints: Sequence[sp.Expr]
) -> Iterator[Seed]:
    unknowns = [equation.unknown for equation in equations]
    if all(equation.is_linear_in(unknowns) for equation in equations):
        yield Seed(partial(_at_constants, [sp.S.Zero] * len(samples)), samples)
        return
    named = [_named_limit(equations[0].inputs, observed, hints) for observed in samples]
    if all(observed.limits() for observed in samples):
        if None not in named:
            yield Seed(partial(_at_constants, named), samples)
        yield Seed(partial(at_fixed_point, [observed.limits()[-1] for observed in samples]), samples)
        yield Seed(partial(_on_a_line, samples), samples)
    centres = [
        limit if limit is not None and observed.exponent < 0 else sp.S.Zero
        for limit, observed in zip(named, samples, strict=True)
    ]
    candidates = itertools.product(*(nearby_fractions(observed.exponent)[:2] for observed in samples))
    for exponents in itertools.islice(candidates, 4):
        yield Seed(partial(_power_laws, centres, exponents, samples), samples)


def _on_a_line(samples: Sequence[OrbitSamples], equations: Sequence[Equation]) -> Guess:
    """The guess at one of many fixed points. The rates depend on which, so it must be known from the outset."""
    ring, stride = _numeric_ring(equations), samples[0].stride
    depths = [(observed.depths[0], max(1, observed.depths[0] // stride // 8) * stride) for observed in samples]
    limits = (settled_limit(observed, n, n - back) for observed, (n, back) in zip(samples, depths, strict=True))
    point = [Series.term(ring, limit) for limit in limits]
    at = at_settled_point(equations, point)
    if any(at(equation.drift).cut(ring.power_of_n(-ring.order)) for equation in equations):
        raise Abstain("the limit is not a fixed point")
    return Guess(equations, point, point)


def _named_limit(inputs: SeriesEvaluator, observed: OrbitSamples, hints: Sequence[sp.Expr]) -> sp.Expr | None:
    for guess in observed.limits():
        for constant in simple_constants(guess, hints):
            if abs(inputs(constant)[inputs.ring.one] - observed.last) <= observed.reach(guess):
                return constant
    return None


def _at_constants(constants: Sequence[sp.Expr], equations: Sequence[Equation]) -> Guess:
    point = [equations[0].inputs(constant) for constant in constants]
    return Guess(equations, point, point)


def _numeric_ring(equations: Sequence[Equation]) -> Ring:
    if not isinstance(equations[0].ring.domain, Balls):
        raise Abstain("this solution is known only numerically")
    return equations[0].ring


def _at(equations: Sequence[Equation], series: Sequence[Series]) -> SeriesEvaluator:
    return equations[0].inputs.given({equation.unknown: s for equation, s in zip(equations, series, strict=True)})


def at_fixed_point(point: list[arb], equations: Sequence[Equation]) -> Guess:
    """The guess at an isolated fixed point, which Newton's method finds from `point`."""
    ring = _numeric_ring(equations)

    def newton_steps(state: Sequence[arb]) -> list[arb]:
        at = _at(equations, [Series.term(ring, value) for value in state])
        drifts = [sum((at(part)[ring.one] for part in sp.Add.make_args(eq.drift)), arb(0)) for eq in equations]
        slopes = arb_mat([[at(eq.slope_in(other.unknown))[ring.one] for other in equations] for eq in equations])
        return slopes.solve(arb_mat([[drift] for drift in drifts]), nonstop=True).entries()

    for _ in range(_MOST_STEPS):
        steps = newton_steps(point)
        if not all(step.is_finite() and step.rad() < 1e-20 for step in steps):
            break
        moved = [value - step for value, step in zip(point, steps, strict=True)]
        if all(new.overlaps(old) for new, old in zip(moved, point, strict=True)):
            # A value that cannot be told from zero comes back without its error, so that is read beside the point.
            noise = newton_steps([(value + (1 + abs(value)) * arb(2) ** (-ctx.prec // 3)).mid() for value in point])
            radii = (4 * (value.rad() + step.rad()) for value, step in zip(moved, noise, strict=True))
            series = [Series.term(ring, value + arb(0, radius)) for value, radius in zip(moved, radii, strict=True)]
            return Guess(equations, series, series)
        point = [value.mid() for value in moved]
    raise Abstain("the fixed point is not isolated")


def _power_laws(
    centres: Sequence[sp.Expr],
    exponents: Sequence[Fraction],
    samples: Sequence[OrbitSamples],
    equations: Sequence[Equation],
) -> Guess:
    """Newton's method on series, with only the leading coefficient of each correction kept."""
    ring = _numeric_ring(equations)
    points = [equations[0].inputs(centre) for centre in centres]
    heads = [ring.power_of_n(exponent) for exponent in exponents]
    late = min(observed.depths[0] for observed in samples)
    amplitudes = [
        ((t.value(late) - p[ring.one]) / arb(late) ** float(r)).mid()
        for t, p, r in zip(samples, points, exponents, strict=True)
    ]
    order, ring.order = ring.order, _AMPLITUDE_ORDER
    try:
        for _ in range(_MOST_STEPS):
            series = [p + Series.term(ring, a, head) for p, a, head in zip(points, amplitudes, heads, strict=True)]
            steps = [
                correction[head]
                for correction, head in zip(
                    linearised(equations, _at(equations, series), series)[1], heads, strict=True
                )
            ]
            if all(step.is_zero() for step in steps):
                return Guess(equations, points, series)
            if not all(abs(step) < abs(a) for step, a in zip(steps, amplitudes, strict=True)):
                break
            amplitudes = [a + step for a, step in zip(amplitudes, steps, strict=True)]
    finally:
        ring.order = order
    raise Abstain("no power laws balance the system")
