"""Expand a whole system: each variable after those that drive it, and each residue class of n from the first."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp
from flint import arb

from derivations.claims.model import Case, Recursion
from derivations.errors import Abstain
from derivations.expansion.coupled_seeds import coupled_seeds
from derivations.expansion.equation import Equation, OrbitSamples
from derivations.expansion.exponential_drift import exponential_seeds
from derivations.expansion.following import OffOrbit, OrbitMatcher
from derivations.expansion.linear import Alternates
from derivations.expansion.newton import FreeConstant, Newton, constant_names
from derivations.expansion.preparation import (
    LONGEST_PERIOD,
    generic,
    has_free_waves,
    in_residue_class,
    parameter_series,
    period_of,
)
from derivations.expansion.rounding import ROUNDINGS
from derivations.expansion.seeds import Seed, seeds
from derivations.network import CONSTANTS
from derivations.series.balls import Balls, Coefficients, Numbers
from derivations.series.calculus import SlowScale
from derivations.series.evaluation import SeriesEvaluator
from derivations.series.exact import Symbolic
from derivations.series.scales import Ring
from derivations.series.series import BeyondRemainder, Series
from derivations.series.shifts import shift
from derivations.series.waves import WaveSeries

_LARGEST_BLOCK = 8
_EARLY_STEPS = 8
_SHORT_ORBIT = 24
# At a depth of some thousands, a power of log(n) passes for a smaller power of n than this.
_CREEPING_EXPONENT = 0.4

Laws = dict[sp.Symbol, Series]


@dataclass(frozen=True)
class OrbitView:
    """What the caller has seen of the orbit: its period, each variable's value, and the depths worth reading."""

    period: int
    first: Callable[[sp.Symbol], int]
    horizon: Callable[[sp.Symbol], int]
    value: Callable[[sp.Symbol, int], arb]
    # How far apart to take values that are compared, if not one period.
    stride: int = 0


@dataclass(frozen=True)
class Expansion:
    """`classes[k]` has each variable's series at the depths n = k (mod the period), in powers of n + `origin`.

    An oscillation is only a remainder in those series. If one `has_unresolved_waves`, no other remainder is larger.
    `derivations.linear` resolves them into `waves`, whose constants it reads off the orbit at the depths `matched_at`.
    """

    case: Case
    ring: Ring
    classes: list[dict[sp.Symbol, Series]]
    origin: int = 0
    constants: dict[str, FreeConstant] = field(default_factory=dict)
    seeds: dict[tuple[sp.Symbol, ...], Seed] = field(default_factory=dict)
    has_unresolved_waves: bool = False
    waves: dict[sp.Symbol, WaveSeries] = field(default_factory=dict)
    matched_at: tuple[int, ...] = ()

    # After a change of variables: the expansion in the new ones, and the map from its laws to these.
    chart: "tuple[Expansion, Callable[[Laws], Laws]] | None" = None
    # log(n) at the last value read, if the orbit was continued past the steps that were taken.
    continued_to: float = 0
    # Whether the orbit was seen to follow the law. If not, see `balance`.
    is_matched: bool = True

    @property
    def period(self) -> int:
        return len(self.classes)

    def in_class(self, residue: int) -> dict[sp.Symbol, Series]:
        """In powers of n itself."""
        known = self.classes[residue % self.period]
        return {x: shift(series, self.origin) for x, series in known.items()} if self.origin else known


def expand(case: Case, orbit: OrbitView, numbers: Numbers | None, order: int, digits: int) -> Expansion:
    """Expand with big-float coefficients. A free constant is taken for zero if it is so to `digits` digits."""
    recursion = _recursion(case)
    period = (
        orbit.period
        if recursion.continuous
        else math.lcm(orbit.period, period_of(generic(case, sp.Tuple(*recursion.rules)), recursion.index))
    )
    while True:
        try:
            return _follow(case, orbit, period, Ring(Balls(numbers), order, cautious=False), arb(10) ** -digits)
        except Alternates:
            period *= 2


def expand_exactly(model: Expansion, order: int, symbols: frozenset[sp.Symbol]) -> Expansion:
    """The same solution with exact coefficients, in the free constants and, where that is valid, these parameters."""
    assert isinstance(model.ring.domain, Balls)
    if model.waves:
        raise Abstain("this solution is known only numerically")
    values = parameter_series(model.case, model.ring)
    kept = {name: values(name)[model.ring.one] for name, _ in model.case.values if name in symbols}
    numbers = model.ring.domain.numbers
    if model.chart:
        inner, back = model.chart
        inner = replace(inner, case=replace(model.case, recursion=inner.case.recursion))
        return mapped_back(expand_exactly(inner, order, symbols), model.case, back)
    if model.classes[0] and not model.seeds:
        raise Abstain("this solution is known only numerically")
    try:
        return _replay(model, Symbolic(numbers, kept), order)
    except Abstain:
        if not kept:
            raise
    # Some parameter has a special value, or makes the coefficients too long. Each is kept if it can be.
    best, held = _replay(model, Symbolic(numbers), order), dict[sp.Symbol, arb]()
    for name, value in kept.items() if len(kept) > 1 else ():
        with suppress(Abstain):
            best, held = _replay(model, Symbolic(numbers, {**held, name: value}), order), {**held, name: value}
    return best


def expand_by(case: Case, period: int, ring: Ring, solve: Callable[[list[Equation]], list[Series]]) -> Expansion:
    """Expand a system whose blocks the caller solves, at the depths that the period divides."""
    return Expansion(case, ring, _all_classes(case, period, ring, _solve_in_turn(case, period, ring, solve)))


def mapped_back(inner: Expansion, case: Case, back: Callable[[Laws], Laws]) -> Expansion:
    """The expansion of `case`, from that of the same system in other variables."""
    classes = [back(inner.in_class(residue)) for residue in range(inner.period)]
    constants = {name: replace(own, value=constant_value(inner, name)) for name, own in inner.constants.items()}
    return Expansion(case, inner.ring, classes, constants=constants, chart=(inner, back), is_matched=inner.is_matched)


def _recursion(case: Case) -> Recursion:
    return case.required_recursion


def _follow(case: Case, orbit: OrbitView, period: int, ring: Ring, negligible: arb) -> Expansion:
    """Solve each block from the first guess that leads to a solution which the orbit follows."""
    recursion = _recursion(case)
    samples = partial(observed_samples, orbit, period, int(sp.ceiling(recursion.first)))
    order = _driving_order(_composed(case, period))
    autonomous = not (sp.Tuple(*recursion.rules).has(recursion.index) or orbit.stride)
    origin = _origin([samples(x, 0) for block in order for x in block], period) if autonomous else 0
    hints = [CONSTANTS["q_star"], CONSTANTS["q_star"] * CONSTANTS["c_star"]] if case.network else []
    expansion = Expansion(case, ring, [], origin)
    published: dict[sp.Symbol, Series] = {}
    unresolved = [has_free_waves(sp.Tuple(*_composed(case, period).values()), recursion.index)]
    perturbed: dict[sp.Expr, Series] = {}

    def solve(equations: list[Equation]) -> list[Series]:
        block, failures, limit = tuple(equation.unknown for equation in equations), [], None
        paths = tuple(samples(x, origin) for x in block)
        for seed in _seeds(equations, paths, hints):
            guess, limit = None, seed.limit if limit is None else limit
            try:
                guess = seed.build(equations)
                solution = OrbitMatcher(guess).follow(seed.samples, negligible, perturbed)
                for constant in solution.constants.values() if guess.back else ():
                    ring.forget(constant.monomial)
                published.update(
                    zip(block, map(guess.back, solution.series) if guess.back else solution.series, strict=True)
                )
            except Abstain as error:
                is_stray = isinstance(error, Alternates) and _keeps_its_sign(equations, paths[0])
                if not is_stray and (guess is not None or _is_telling(error, paths[0])):
                    failures.append(error)
                continue
            expansion.seeds[block] = seed
            unresolved.append(solution.has_unresolved_waves)
            expansion.constants.update(solution.constants)
            # After a change of variable the constant sits in an exponent, and only a ball can carry its error there.
            if guess.back:
                return [published[x] for x in block]
            perturbed.update(zip(block, solution.perturbed, strict=True))
            return solution.central
        raise _why_not(equations, failures, limit, orbit)

    _solve_in_turn(case, period, ring, solve)
    expansion.classes.extend(_all_classes(case, period, ring, published))
    return replace(expansion, has_unresolved_waves=any(unresolved))


def _seeds(equations: list[Equation], paths: tuple[OrbitSamples, ...], hints: list[sp.Expr]) -> Iterator[Seed]:
    if len(equations) > 1:
        yield from coupled_seeds(equations, paths, hints)
    else:
        yield from seeds(equations[0], paths[0], hints)
        yield from exponential_seeds(equations[0], paths[0])


def _is_telling(error: Abstain, observed: OrbitSamples) -> bool:
    """Whether the failure to even make a guess says what to try next. Most guesses are simply wrong."""
    if isinstance(error, BeyondRemainder):  # many terms may cancel in a step that cubes a deviation
        return observed.depths[0] < _SHORT_ORBIT
    if isinstance(error, SlowScale):
        return abs(observed.exponent) < _CREEPING_EXPONENT
    return isinstance(error, Alternates)


def _keeps_its_sign(equations: list[Equation], observed: OrbitSamples) -> bool:
    """Whether the multiplier is near 1 on the orbit. A guess that finds it negative is then simply wrong."""
    equation, *others = equations
    with suppress(Abstain):
        slope = equation.at(Series.term(equation.ring, observed.last.mid()))(equation.slope)
        return not others and bool(slope) and abs(slope.at(arb(observed.depths[0]))) < 0.5
    return False


def _why_not(equations: list[Equation], failures: list[Abstain], limit: arb | None, orbit: OrbitView) -> Abstain:
    if equations[0].step * 2 <= LONGEST_PERIOD and any(isinstance(failure, Alternates) for failure in failures):
        return Alternates()
    x = equations[0].unknown
    name = f"`{x}`" if len(equations) == 1 else f"`({', '.join(str(equation.unknown) for equation in equations)})`"
    if slow := [failure for failure in failures if isinstance(failure, SlowScale)]:
        return SlowScale(f"no expansion of {name} could be derived: {slow[0]}")
    if any(isinstance(failure, BeyondRemainder) for failure in failures):
        return BeyondRemainder(f"no expansion of {name} could be derived at this order")
    if any(isinstance(failure, OffOrbit) for failure in failures):
        cause = _slowness(equations[0], limit)
        return OffOrbit(f"by depth {orbit.horizon(x)}, {name} follows none of the laws that can be derived{cause}")
    cause = str(failures[0]) if len(failures) == 1 else "no power, logarithm or exponential solves the recursion"
    return Abstain(f"no law of {name} was derived: {cause}")


def _slowness(equation: Equation, limit: arb | None) -> str:
    """A clause that names a multiplier close to 1, the usual reason why an orbit is not yet on its law."""
    try:
        gap = (
            equation.at(Series.term(equation.ring, limit))(equation.slope)[equation.ring.one]
            if limit is not None
            else arb(0)
        )
    except Abstain:
        return ""
    if limit is None or gap.contains(0) or not abs(gap) < 0.01:
        return ""
    rate, depth = (value.str(2, radius=False) for value in (abs(gap), 1 / abs(gap)))
    return f": the multiplier at {float(limit):.6g} differs from 1 by {rate}, which takes {depth} steps to tell"


def _replay(model: Expansion, domain: Coefficients, order: int) -> Expansion:
    """Solve again from the guesses that worked for the model, with other coefficients."""
    expansion = Expansion(model.case, Ring(domain, order, cautious=False), [], 0, {}, model.seeds)

    values = {name: constant_value(model, name) for name in model.constants}

    def solve(equations: list[Equation]) -> list[Series]:
        block = tuple(equation.unknown for equation in equations)
        guess = model.seeds[block].build(equations)
        own = {name: value for name in constant_names(block) if (value := values.get(name)) is not None}
        series, constants = Newton(guess).solve(
            {name: domain.free_constant(value, name) for name, value in own.items()}
        )
        expansion.constants.update(constants)
        return [*map(guess.back, series)] if guess.back else series

    first = _solve_in_turn(model.case, model.period, expansion.ring, solve)
    expansion.classes.extend(_all_classes(model.case, model.period, expansion.ring, first))
    return expansion


def constant_value(expansion: Expansion, name: str) -> arb | None:
    """A free constant, for the series in powers of n itself. None if it is not known."""
    constant = expansion.constants[name]
    if not expansion.origin:
        return constant.value
    series = expansion.in_class(0)[constant.variable]
    return None if series.remainder and series.remainder >= constant.monomial else series[constant.monomial]


def _inputs(case: Case, ring: Ring) -> dict[sp.Expr, Series]:
    roundings = dict.fromkeys(ROUNDINGS, Series(ring, {}, ring.one))
    return {**parameter_series(case, ring).values, **roundings, _recursion(case).index: Series.term(ring, 1, ring.n)}


def _solve_in_turn(
    case: Case, period: int, ring: Ring, solve: Callable[[list[Equation]], list[Series]]
) -> dict[sp.Symbol, Series]:
    """Solve the blocks in order, at the depths that the period divides."""
    rules, inputs, step = _composed(case, period), _inputs(case, ring), 0 if _recursion(case).continuous else period
    solved: dict[sp.Symbol, Series] = {}
    for block in _driving_order(rules):
        known = SeriesEvaluator(ring, inputs | solved)
        solved.update(zip(block, solve([Equation(x, rules[x], step, known) for x in block]), strict=True))
    return solved


def _all_classes(case: Case, period: int, ring: Ring, first: dict[sp.Symbol, Series]) -> list[dict[sp.Symbol, Series]]:
    classes = [first]
    for residue in range(period - 1):
        evaluate = SeriesEvaluator(ring, _inputs(case, ring) | classes[-1])
        classes.append({x: shift(evaluate(rule), -1) for x, rule in _rules_at(case, residue, period).items()})
    return classes


def _rules_at(case: Case, residue: int, period: int) -> dict[sp.Symbol, sp.Expr]:
    recursion = _recursion(case)
    rules = {x: generic(case, rule) for x, rule in zip(recursion.variables, recursion.rules, strict=True)}
    return (
        rules
        if recursion.continuous
        else {x: in_residue_class(r, recursion.index, residue, period) for x, r in rules.items()}
    )


def _composed(case: Case, period: int) -> dict[sp.Symbol, sp.Expr]:
    """A whole period of steps, from a depth that the period divides."""
    index, state = _recursion(case).index, _rules_at(case, 0, period)
    if period > 1 and any(rule.has(*ROUNDINGS) for rule in state.values()):
        raise Abstain("it both rounds and has a period")
    # Where a variable stands twice in a rule, each step doubles the length of the composition.
    if period > LONGEST_PERIOD and any(sum(map(rule.count, state)) > 1 for rule in state.values()):
        raise Abstain(f"its period of {period} steps is too long to compose")
    for residue in range(1, period):
        state = {x: r.xreplace({**state, index: index + residue}) for x, r in _rules_at(case, residue, period).items()}
    return state


def _driving_order(rules: Mapping[sp.Symbol, sp.Expr]) -> list[list[sp.Symbol]]:
    """Blocks of variables that drive each other, each after those that drive it."""
    edges = [(x, y) for x, rule in rules.items() for y in rules if y != x and rule.has(y)]
    blocks = sp.utilities.iterables.strongly_connected_components((list(rules), edges))
    if max(map(len, blocks), default=0) > _LARGEST_BLOCK:
        raise Abstain(f"more than {_LARGEST_BLOCK} variables drive each other")
    return [[x for x in rules if x in block] for block in blocks]


def observed_samples(orbit: OrbitView, period: int, start: int, x: sp.Symbol, origin: int) -> OrbitSamples:
    """Samples at depths that fall by about a third each, counted from the origin."""
    first = max(orbit.first(x), 1)
    lowest = first + -first % period
    steps = max(2, (orbit.horizon(x) - lowest) // period)
    counts = sorted({round(steps * 0.65**k) for k in range(8)}, reverse=True)
    depths = tuple(lowest + period * count + origin for count in counts)
    early = max(start, 0) + _EARLY_STEPS
    return OrbitSamples(
        depths, orbit.stride or period, lambda n: orbit.value(x, n - origin), early + -early % period + origin
    )


def _origin(samples: list[OrbitSamples], period: int) -> int:
    """n0, if a slow start makes the orbit go like a power of n + n0 with n0 too large to expand in n0/n.

    The first difference over the second is then (n + n0)/(r - 1), while for geometric decay it is constant.
    """
    for observed in samples:
        late, early = observed.depths[:2]
        at_late, at_early = (
            period * observed.change(n) / (observed.change(n + period) - observed.change(n)) for n in (late, early)
        )
        slope = (at_late - at_early) / (late - early)
        if late > 1000 and abs(slope) > 0.05 and abs(slope) < 20:
            origin = at_late / slope - late
            if not abs(origin) > late / 64 or not origin > -early / 2 or not origin < 1e15:
                return 0
            return period * round(float(origin) / period)
    return 0
