"""Put a law S(n) of the orbit through the step F as it was typed, in balls, far past the depths that were iterated.

If the orbit is S + R, the defect F(n, S(n)) - S(n + 1) is R(n + 1) - F'R(n). A wrong term of S makes a defect larger
than that, whether the term came from a fault in the series algebra or from a fit to a transient. R is taken halfway,
in order of size, between the last known term and the remainder, so that the remainder's unknown constant does not
matter. For an ODE the derivative stands in place of the difference.

A law that solves the recursion may still repel the orbit. That shows in the eigenvalues of F', relative to the law.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flint import arb, arb_mat, ctx

from derivations.claims.model import Recursion
from derivations.errors import Abstain
from derivations.series.logarithms import exponents_of
from derivations.series.series import Series, monomial_at
from derivations.series.waves import WaveSeries
from numerics.errors import OutOfReach
from numerics.estimate import bits_for, precision, tenth_power, widen, working_digits
from numerics.orbits.flow import moved
from numerics.orbits.orbit import Orbit
from verify.analysis.context import Context
from verify.analysis.far import Contradicted, Site, site_near
from verify.tolerances import DEFECT_FACTOR, ERROR_FACTOR, ROUGH_SEPARATION, SEPARATION, SQUARINGS, STABLE_GROWTH

# Each variable's series, in each residue class.
Classes = Sequence[Sequence[Series | WaveSeries]]

_FAR_DEPTHS = tuple(10**k for k in (6, 12, 20, 40, 150, 1000))
_LAST_SLOW_TERMS = 8
_STABILITY_DEPTHS = (*(10**k for k in (*range(5, 21), 40, 150, 1000)), 2**2**17)


@dataclass(frozen=True)
class _Value:
    """A law at one depth: its central value, and what its truncation and its coefficients' errors may add."""

    central: arb
    truncation: arb
    error: arb


def _value(series: Series | WaveSeries, n: arb, separation: int = SEPARATION, digits: int = 0) -> _Value:
    """The law at n, held to `digits` if they are given. Raises `OutOfReach` where it says too little."""
    ball, truncation = series.at(n), arb(0)
    if series and ball.rel_accuracy_bits() < 20:
        raise OutOfReach("the law has no digits at this depth")
    if isinstance(series, WaveSeries):
        return _Value(series.at(n, central=True), series.truncation(n), ERROR_FACTOR * ball.rad())
    if (remainder := series.remainder) is not None:
        size = monomial_at(remainder, n, central=True)
        truncation = size * arb(separation).sqrt()
        if _is_slow(series):
            # No depth separates powers of a logarithm by much, so the last coefficients stand for the next.
            truncation = size * sum((abs(c) for _, c in list(series)[-_LAST_SLOW_TERMS:]), arb(1))
        elif above := [(m, c) for m, c in series if m.scale is not remainder.scale]:
            last, coefficient = monomial_at(above[-1][0], n, central=True), abs(above[-1][1]).max(1).mid()
            # Coefficients that grow fast, as those of a law with a large scale in n do, put that depth later.
            earlier = [abs(c).max(1).mid() for m, c in above if m.scale is not above[-1][0].scale]
            growth = coefficient / earlier[-1] if earlier else arb(1)
            if not last > (growth**2 if growth**2 > SEPARATION else separation) * size:
                raise OutOfReach("the law's terms do not fall fast enough at this depth")
            truncation = coefficient * (last * size).sqrt()
    error = ERROR_FACTOR * ball.rad()
    if digits and series and not any(c.rel_accuracy_bits() < bits_for(digits) for c in _exponents(series)):
        # The error of a rate is multiplied by the depth.
        lead = monomial_at(series.lead[0], n)
        error = error.min((abs(ball) * (tenth_power(digits) + ERROR_FACTOR * lead.rad() / lead)).mid())
    return _Value(series.at(n, central=True), truncation.mid(), error)


def _is_slow(series: Series) -> bool:
    """Whether the law ends in the middle of an infinite series in 1/log(n)."""
    remainder = series.remainder
    return remainder is not None and min(exponents_of(remainder.log)) <= -1 and remainder.scale in series.blocks


def _exponents(series: Series) -> list[arb]:
    numbers = (c for scale in series.blocks for c in (scale.power, *(rate for _, rate in scale.growth)))
    return [c for c in numbers if not c.contains(0)]


def _recursion(context: Context) -> Recursion:
    return context.case.required_recursion


def _step(context: Context, count: int = 1) -> Callable[..., tuple[arb, ...]]:
    """`count` steps of the recursion, as a function of the index and the variables."""
    recursion = _recursion(context)
    once = context.function((recursion.index.name, *recursion.state_names), recursion.typed_rules)

    def step(n: arb, *state: arb) -> tuple[arb, ...]:
        for k in range(count):
            state = once(n + k, *state)
        return state

    return step


def _slope(series: Series | WaveSeries, n: arb) -> arb:
    """The derivative of the law, by a central difference, which leaves two thirds of the digits."""
    h = arb((1, -ctx.prec // 3))
    before, after = series.at(n - h, central=True), series.at(n + h, central=True)
    slope = (after - before) / (2 * h)
    rate = 1 + abs(slope / after) if series else arb(0)
    return widen(slope, abs(slope) * (h * rate) ** 2)


def _wrong_variables(context: Context, classes: Classes, residue: int, count: int, n: arb, digits: int) -> list[int]:
    """The variables whose defect over `count` steps from n is too large. Raises `OutOfReach` if n cannot tell."""
    continuous, step = _recursion(context).continuous, _step(context, count)
    now, then = classes[residue], classes[(residue + count) % len(classes)]
    here = [_value(series, n, digits=digits) for series in now]
    following = [_value(series, n + count, digits=digits) for series in then]
    state = [value.central for value in here]
    images = step(n, *state)
    shifts = [value.truncation + value.error for value in here]
    responses = [step(n, *moved(state, j, shift)) for j, shift in enumerate(shifts)]
    wrong = []
    for i, (value, later) in enumerate(zip(here, following, strict=True)):
        target = _slope(now[i], n) if continuous else later.central
        carried = arb(0) if continuous else shifts[i]
        allowed = sum((abs(r[i] - images[i] - (carried if i == j else 0)) for j, r in enumerate(responses)), arb(0))
        allowed += abs(later.truncation - value.truncation) + shifts[i] / n
        allowed += value.error * abs(later.central / value.central - 1) if now[i] else later.error
        if now[i] is not then[i]:  # two residue classes have their own coefficients, whose errors need not cancel
            allowed += value.error + later.error
        if isinstance(now[i], WaveSeries):  # an omitted wave changes by its own size in a step
            allowed += shifts[i] + later.truncation + later.error
        defect = abs(images[i] - target)
        if not (defect.is_finite() and allowed.is_finite()):
            raise OutOfReach("the step cannot be evaluated at this depth")
        if defect > DEFECT_FACTOR * allowed:
            wrong.append(i)
    return wrong


def _digits_at(context: Context, depth: int) -> int:
    """The working digits at this depth, where a step changes a power of n only in its log10(n)-th digit.

    A network's constants and Gaussian averages are too slow to refine.
    """
    extra = (
        0
        if context.case.network or context.digits_of_averages
        else len(str(depth)) * (3 if _recursion(context).continuous else 1)
    )
    return working_digits() + extra


def confirm_steps(
    context: Context, classes: Classes, near: Sequence[int] = (), digits: int = 0, start: int = 0
) -> Site | None:
    """The farthest site at which the law solves the recursion, if any can tell. Raises `Contradicted` if it fails.

    Terms that decay exponentially show only at modest depths, which the caller gives as `near`. A derived law
    solves the recursion whatever its free constants are, so it can be held to more `digits` than those have.
    A law says nothing before the depth `start`.
    """
    recursion, period, farthest = _recursion(context), len(classes), None
    # Only the first class solves the recursion to those digits. The others are made from it, and inherit its errors.
    checks = [(0, period, digits)]
    if period > 1:
        checks += [(residue, 1, 0) for residue in range(period)]
    for depth in (*near, *(far for far in _FAR_DEPTHS if far > start)):
        try:
            for residue, count, own_digits in checks:
                site = site_near(depth, residue, period, recursion.continuous)
                with precision(_digits_at(context, depth)):
                    wrong = _wrong_variables(context, classes, residue, count, site.balls()[0], own_digits)
                if wrong:
                    name = recursion.state_names[wrong[0]]
                    raise Contradicted(f"at a depth of about {site}, the law of `{name}` does not solve its recursion")
                farthest = site
        except OutOfReach:
            continue
    return farthest


def confirm_orbit(classes: Classes, orbit: Orbit, depths: Sequence[int]) -> int | None:
    """The deepest of `depths` at which the orbit is as near to the law as its last term can tell, if there is one."""
    for depth in sorted(depths, reverse=True):
        try:
            values = [_value(series, arb(depth), ROUGH_SEPARATION) for series in classes[depth % len(classes)]]
        except OutOfReach:
            continue
        pairs = zip(orbit.at(depth), values, strict=True)
        if not any(abs(x - value.central) > ROUGH_SEPARATION * value.truncation + value.error for x, value in pairs):
            return depth
    return None


def require_stability(context: Context, classes: Sequence[Sequence[Series]]) -> None:
    """Raises `Abstain` unless small changes to the state stay small, compared with the law itself."""
    deepest = 0
    for depth in _STABILITY_DEPTHS:
        try:
            growth = _growth_over_a_period(context, classes, depth)
        except OutOfReach:
            continue
        for _ in range(SQUARINGS):
            growth = (growth * growth).mid()
        if not all(abs(entry) < STABLE_GROWTH for entry in growth.entries()):
            raise Abstain("the fitted law repels nearby orbits at large depth, so it may be a transient")
        deepest = depth
    if deepest < _FAR_DEPTHS[1]:
        raise Abstain("the stability of the fitted law cannot be checked at large depth")


def _growth_over_a_period(context: Context, classes: Sequence[Sequence[Series]], depth: int) -> arb_mat:
    """The derivative of the steps, with each variable measured in units of its own size."""
    step, period = _step(context), len(classes)
    first = depth - depth % period

    def sizes(k: int) -> list[arb]:
        found, n = [], arb(first + k)
        for series in classes[k % period]:
            size = abs(series.at(n)) if series else series.size and monomial_at(series.size, n)
            found.append(arb(1) if size is None else size)
        if any(size.rel_accuracy_bits() < 20 for size in found):
            raise OutOfReach("the law has no digits at this depth")
        return [size.mid() for size in found]

    count, small = len(classes[0]), arb((1, -ctx.prec // 2))
    total = arb_mat([[int(i == j) for j in range(count)] for i in range(count)])
    for k in range(period):
        n, before, after = arb(first + k), sizes(k), sizes(k + 1)
        state = [series.at(n).mid() for series in classes[k]]
        images = step(n, *state)
        responses = [step(n, *moved(state, j, small * before[j])) for j in range(count)]
        slopes = arb_mat(
            [[(responses[j][i] - images[i]) / small / before[i] for j in range(count)] for i in range(count)]
        )
        if not all(entry.is_finite() and entry.rad() < 1e-9 * (1 + abs(entry)) for entry in slopes.entries()):
            raise OutOfReach("the step's derivative cannot be evaluated at this depth")
        one_step = slopes.mid().exp() if _recursion(context).continuous else slopes
        rescaled = [[one_step[i, j] * before[i] / after[i] for j in range(count)] for i in range(count)]
        total = arb_mat(rescaled).mid() * total
    return total
