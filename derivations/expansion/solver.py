"""Expand a whole system: each variable after those that drive it, and each residue class of n from the first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import sympy as sp
from flint import arb

from derivations.claims.model import Case, Recursion
from derivations.errors import Abstain
from derivations.expansion.equation import Equation, Trail
from derivations.expansion.linear import Alternates
from derivations.expansion.newton import FreeConstant, Newton, OffOrbit
from derivations.expansion.seeds import Seed, seeds
from derivations.network import CONSTANTS
from derivations.series.balls import Balls, Domain, Numbers
from derivations.series.calculus import shift
from derivations.series.evaluation import Evaluator
from derivations.series.exact import SpecialValues, Symbolic
from derivations.series.scales import Ring
from derivations.series.series import BeyondRemainder, Series

LONGEST_PERIOD = 12


@dataclass(frozen=True)
class Probe:
    """What the caller has seen of the orbit: its period, each variable's value, and how deep that is worth reading."""

    period: int
    horizon: Callable[[sp.Symbol], int]
    value: Callable[[sp.Symbol, int], arb]


@dataclass(frozen=True)
class Expansion:
    """`classes[k]` has each variable's series at the depths n = k (mod the period), in powers of n + `origin`."""

    case: Case
    ring: Ring
    classes: list[dict[sp.Symbol, Series]]
    origin: int = 0
    constants: dict[sp.Symbol, FreeConstant] = field(default_factory=dict)
    seeds: dict[sp.Symbol, Seed] = field(default_factory=dict)

    @property
    def period(self) -> int:
        return len(self.classes)

    def in_class(self, residue: int) -> dict[sp.Symbol, Series]:
        """In powers of n itself."""
        known = self.classes[residue % self.period]
        return {x: shift(series, self.origin) for x, series in known.items()} if self.origin else known


def in_residue_class(expr: sp.Expr, index: sp.Symbol, residue: int, period: int) -> sp.Expr:
    """With (-1)^n, cos(pi*n) and the like replaced by their values at n = residue (mod period)."""
    k = sp.Dummy(integer=True, positive=True)

    def settled(part: sp.Expr) -> sp.Expr:
        value = part.func(*(sp.expand(a.xreplace({index: period * k + residue})) for a in part.args))
        return part if value.has(k) and not isinstance(part, sp.floor | sp.ceiling) else value.xreplace({k: (index - residue) / period})

    expr = expr.replace(
        lambda e: e.is_Pow and e.base.is_negative and e.exp.has(index),
        lambda e: settled(sp.Pow(-1, e.exp, evaluate=False)) * (-e.base) ** e.exp,
    )
    return expr.replace(lambda e: isinstance(e, _PERIODIC) and e.free_symbols == {index}, settled)


_PERIODIC = (sp.sin, sp.cos, sp.Mod, sp.floor, sp.ceiling)


def period_of(exprs: sp.Basic, index: sp.Symbol) -> int:
    """The shortest period that settles every term such as (-1)^n that any period settles."""

    def unsettled(period: int) -> int:
        left = in_residue_class(exprs, index, 0, period)
        signs = [p for p in left.atoms(sp.Pow) if p.base.is_negative and p.exp.has(index)]
        return len(signs) + sum(part.free_symbols == {index} for part in left.atoms(*_PERIODIC))

    return min(range(1, LONGEST_PERIOD + 1), key=unsettled) if unsettled(1) else 1


def parameter_series(case: Case, ring: Ring) -> Evaluator:
    """Expands constants. A parameter that the domain keeps as a symbol stays one."""
    plain, kept = Evaluator(ring, {}), getattr(ring.domain, "parameters", {})
    return Evaluator(ring, {name: plain(name if name in kept else generic(case, value)) for name, value in case.values})


def generic(case: Case, expr: sp.Expr) -> sp.Expr:
    return case.network.with_closed_form(expr, keep_generic=True) if case.network else expr


def expand(case: Case, probe: Probe, numbers: Numbers | None, order: int, digits: int) -> Expansion:
    """Over big floats, at the current precision. A free constant is taken for zero if it is so to `digits` digits."""
    recursion = _recursion(case)
    period = probe.period if recursion.continuous else int(sp.ilcm(probe.period, period_of(sp.Tuple(*recursion.rules), recursion.index)))
    while True:
        try:
            return _follow(case, probe, period, Ring(Balls(numbers), order, cautious=False), arb(10) ** -digits)
        except Alternates:
            if (period := 2 * period) > LONGEST_PERIOD:
                raise


def expand_exactly(model: Expansion, order: int, symbols: frozenset[sp.Symbol]) -> Expansion:
    """The same solution with exact coefficients, in the free constants and, where that is valid, these parameters."""
    assert isinstance(model.ring.domain, Balls)
    values = parameter_series(model.case, model.ring)
    kept = {name: values(name)[model.ring.one] for name, _ in model.case.values if name in symbols}
    try:
        return _replay(model, Symbolic(model.ring.domain.numbers, kept), order)
    except SpecialValues:
        return _replay(model, Symbolic(model.ring.domain.numbers), order)


def _recursion(case: Case) -> Recursion:
    assert case.recursion is not None
    return case.recursion


def _follow(case: Case, probe: Probe, period: int, ring: Ring, negligible: arb) -> Expansion:
    recursion = _recursion(case)
    trails = partial(_trail, probe, period, int(sp.ceiling(recursion.first)))
    order = _driving_order(_composed(case, period))
    autonomous = not sp.Tuple(*recursion.rules).has(recursion.index)
    origin = _origin([trails(x, 0) for x in order], period) if autonomous else 0
    hints = [CONSTANTS["q_star"], CONSTANTS["q_star"] * CONSTANTS["c_star"]] if case.network else []
    expansion = Expansion(case, ring, [], origin)
    published: dict[sp.Symbol, Series] = {}
    shaken: dict[sp.Expr, Series] = {}

    def solve(equation: Equation) -> Series:
        x, failures, limit = equation.unknown, [], None
        for seed in seeds(equation, trails(x, origin), hints):
            limit = seed.limit if limit is None else limit
            guess = None
            try:
                guess = seed.build(equation)
                solution = Newton(guess).follow(seed.trail, negligible, shaken)
                if solution.constant and guess.equation is not equation:
                    ring.forget(solution.constant.monomial)
                published[x] = guess.back(solution.series)
            except Alternates:
                raise
            except Abstain as error:
                failures += [error] * (guess is not None)
                continue
            expansion.seeds[x] = seed
            if solution.constant:
                expansion.constants[x] = solution.constant
            # After a change of variable the constant sits in an exponent, and only a ball can carry its error there.
            if guess.equation is not equation:
                return published[x]
            shaken[x] = solution.shaken
            return solution.central
        if any(isinstance(failure, BeyondRemainder) for failure in failures):
            raise BeyondRemainder(f"no expansion of {x} could be derived at this order")
        if any(isinstance(failure, OffOrbit) for failure in failures):
            raise OffOrbit(f"by depth {probe.horizon(x)}, {x} follows none of its possible laws{_slowness(equation, limit)}")
        raise Abstain(f"{x} is outside the supported regimes: {failures[0] if equation.is_linear and failures else 'no dominant balance fits it'}")

    _solve_in_turn(case, period, ring, solve)
    expansion.classes.extend(_all_classes(case, period, ring, published))
    return expansion


def _slowness(equation: Equation, limit: arb | None) -> str:
    """A multiplier close to 1 is the usual reason."""
    try:
        gap = equation.at(Series.term(equation.ring, limit))(equation.slope)[equation.ring.one] if limit is not None else arb(0)
    except Abstain:
        return ""
    if limit is None or gap.contains(0) or not abs(gap) < 0.01:
        return ""
    rate, depth = (value.str(2, radius=False) for value in (abs(gap), 1 / abs(gap)))
    return f": the multiplier at the fixed point {float(limit):.6g} differs from 1 by {rate}, which takes some {depth} steps to tell"


def _replay(model: Expansion, domain: Domain, order: int) -> Expansion:
    expansion = Expansion(model.case, Ring(domain, order, cautious=False), [], 0, {}, model.seeds)

    def solve(equation: Equation) -> Series:
        x = equation.unknown
        guess = model.seeds[x].build(equation)
        value = constant_value(model, x)
        series, constant = Newton(guess).solve(None if value is None else domain.free_constant(value, f"C_{x}"))
        if constant:
            expansion.constants[x] = constant
        return guess.back(series)

    first = _solve_in_turn(model.case, model.period, expansion.ring, solve)
    expansion.classes.extend(_all_classes(model.case, model.period, expansion.ring, first))
    return expansion


def constant_value(expansion: Expansion, x: sp.Symbol) -> arb | None:
    """The free constant of a variable, for the series in powers of n itself. None if it is not known."""
    if x not in expansion.constants:
        return None
    constant = expansion.constants[x]
    if not expansion.origin:
        return constant.value
    series = expansion.in_class(0)[x]
    return None if series.remainder and series.remainder >= constant.monomial else series[constant.monomial]


def _inputs(case: Case, ring: Ring) -> dict[sp.Expr, Series]:
    return {**parameter_series(case, ring).values, _recursion(case).index: Series.term(ring, 1, ring.n)}


def _solve_in_turn(case: Case, period: int, ring: Ring, solve: Callable[[Equation], Series]) -> dict[sp.Symbol, Series]:
    """At the depths that the period divides."""
    rules, inputs, step = _composed(case, period), _inputs(case, ring), 0 if _recursion(case).continuous else period
    solved: dict[sp.Symbol, Series] = {}
    for x in _driving_order(rules):
        solved[x] = solve(Equation(x, rules[x], step, Evaluator(ring, inputs | solved)))
    return solved


def _all_classes(case: Case, period: int, ring: Ring, first: dict[sp.Symbol, Series]) -> list[dict[sp.Symbol, Series]]:
    classes = [first]
    for residue in range(period - 1):
        evaluate = Evaluator(ring, _inputs(case, ring) | classes[-1])
        classes.append({x: shift(evaluate(rule), -1) for x, rule in _rules_at(case, residue, period).items()})
    return classes


def _rules_at(case: Case, residue: int, period: int) -> dict[sp.Symbol, sp.Expr]:
    recursion = _recursion(case)
    rules = {x: generic(case, rule) for x, rule in zip(recursion.variables, recursion.rules, strict=True)}
    return rules if recursion.continuous else {x: in_residue_class(r, recursion.index, residue, period) for x, r in rules.items()}


def _composed(case: Case, period: int) -> dict[sp.Symbol, sp.Expr]:
    """A whole period of steps, from a depth that the period divides."""
    index, state = _recursion(case).index, _rules_at(case, 0, period)
    for residue in range(1, period):
        state = {x: r.xreplace({**state, index: index + residue}) for x, r in _rules_at(case, residue, period).items()}
    return state


def _driving_order(rules: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Symbol]:
    edges = [(x, y) for x, rule in rules.items() for y in rules if y != x and rule.has(y)]
    blocks = sp.utilities.iterables.strongly_connected_components((list(rules), edges))
    for block in blocks:
        if len(block) > 1:
            raise Abstain(f"{' and '.join(map(str, block))} drive each other, and only one-way coupling is expanded")
    return [block[0] for block in blocks]


def _trail(probe: Probe, period: int, first: int, x: sp.Symbol, origin: int) -> Trail:
    """Depths fall by about a third each, and are counted from the origin."""
    lowest = max(first, 1) + -max(first, 1) % period
    steps = max(2, (probe.horizon(x) - lowest) // period)
    counts = sorted({round(steps * 0.65**k) for k in range(8)}, reverse=True)
    return Trail(tuple(lowest + period * count + origin for count in counts), period, lambda n: probe.value(x, n - origin))


def _origin(trails: list[Trail], period: int) -> int:
    """n0, if a slow start makes the orbit go like a power of n + n0 with n0 too large to expand in n0/n.

    The first difference over the second is then (n + n0)/(r - 1), while for geometric decay it is constant.
    """
    for trail in trails:
        late, early = trail.depths[:2]
        at_late, at_early = (period * trail.change(n) / (trail.change(n + period) - trail.change(n)) for n in (late, early))
        slope = (at_late - at_early) / (late - early)
        if late > 1000 and abs(slope) > 0.05 and abs(slope) < 20:
            origin = at_late / slope - late
            if not abs(origin) > late / 64 or not origin > -early / 2 or not origin < 1e15:
                return 0
            return period * round(float(origin) / period)
    return 0
