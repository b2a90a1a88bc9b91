"""Changes of variable for a whole system. The new system is expanded as any other, and its law is mapped back.

**Ratios.** A variable x that keeps pace with another, s, is replaced by y = x/s. A covariance that grows exponentially
has no power law, but its ratio to the variance tends to a fixed point.

**The logarithm of the index.** Where a step adds g(x, log n)/n, the orbit follows the flow dx/dt = g(x, t) in
t = log(n), up to a relative O(1/n). A law in 1/log(n) is a power law of that flow. A variable that goes like n^r times
such a law is first divided by n^r.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

import sympy as sp
from flint import arb

from derivations.claims.model import Case
from derivations.errors import Abstain
from derivations.expansion.equation import derivative_of
from derivations.expansion.solver import Expansion, Laws, OrbitView, mapped_back
from derivations.formulas.derived import from_sympy
from derivations.series.calculus import SlowScale
from derivations.series.logarithms import MOST_LOGARITHMS, exponents_of, log_power
from derivations.series.scales import Monomial
from derivations.series.series import Series, larger

Solver = Callable[[Case, OrbitView], Expansion]

# x keeps pace with s if log(x/s) changes by less than this share of the change of log(s).
_PACE = 0.2


def with_rules(case: Case, rules: Mapping[sp.Symbol, sp.Expr], **changes: object) -> Case:
    recursion = case.required_recursion
    typed = tuple(from_sympy(rules[x]) for x in recursion.variables)
    return replace(case, recursion=replace(recursion, typed_rules=typed, **changes))  # type: ignore[arg-type]


def _rules(case: Case) -> dict[sp.Symbol, sp.Expr]:
    recursion = case.required_recursion
    return {x: _multiplied_out(rule, x) for x, rule in zip(recursion.variables, recursion.rules, strict=True)}


def _multiplied_out(rule: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """With x*(1 + a) written as x + x*a, so that SymPy cancels x from the drift."""
    terms = []
    for term in sp.Add.make_args(rule):
        others = term / x if x in sp.Mul.make_args(term) else None
        terms += [term] if others is None else [x * part for part in sp.Add.make_args(others)]
    return sp.Add(*terms)


def expand_in_ratios(solve: Solver, case: Case, orbit: OrbitView) -> Expansion:
    """Raises `Abstain` if no variable keeps pace with another."""
    rules, divisors = _rules(case), _divisors(case, orbit)
    if not divisors:
        raise Abstain("no variable keeps pace with another")
    # SymPy takes a common factor out of a root only if it knows its sign.
    sizes = {s: sp.Dummy(positive=True) for s in divisors.values()}
    signs = {s: 1 if orbit.value(s, orbit.horizon(s)) > 0 else -1 for s in sizes}
    old = {s: signs[s] * size for s, size in sizes.items()}
    old |= {x: x * old[s] for x, s in divisors.items()}
    images = {x: sp.factor_terms(rule.xreplace(old)) for x, rule in rules.items()}
    drifts = {x: (rule if case.required_recursion.continuous else rule - x).xreplace(old) for x, rule in rules.items()}
    new = {x: rule.xreplace(old) for x, rule in rules.items()}
    for x, s in divisors.items():
        gain = sp.factor_terms(drifts[x] - x * drifts[s])
        new[x] = gain / old[s] if case.required_recursion.continuous else x + gain / images[s]
    restored = {size: signs[s] * s for s, size in sizes.items()}

    def value(x: sp.Symbol, depth: int) -> arb:
        return orbit.value(x, depth) / orbit.value(divisors[x], depth) if x in divisors else orbit.value(x, depth)

    def horizon(x: sp.Symbol) -> int:
        return _last_moving(partial(value, x), orbit, x) if x in divisors else orbit.horizon(x)

    def back(laws: Laws) -> Laws:
        return {x: law * laws[divisors[x]] if x in divisors else law for x, law in laws.items()}

    charted = with_rules(case, {x: rule.xreplace(restored) for x, rule in new.items()})
    return mapped_back(solve(charted, replace(orbit, value=value, horizon=horizon)), case, back)


def _divisors(case: Case, orbit: OrbitView) -> dict[sp.Symbol, sp.Symbol]:
    """For each variable that has one, another in its rule that grows or decays at the same pace."""
    rules, found = _rules(case), dict[sp.Symbol, sp.Symbol]()
    late = min(map(orbit.horizon, rules))
    early = late - (late - max(map(orbit.first, rules))) // 2
    changes = {x: abs(orbit.value(x, late) / orbit.value(x, early)).log() for x in rules}
    for x in reversed(rules):
        moving = [s for s in rules if s != x and s not in found and rules[x].has(s) and abs(changes[s]) > 0.1]
        paced = [s for s in moving if abs(changes[x] - changes[s]) < _PACE * abs(changes[s])]
        if paced and x not in found.values():
            # One that x does not drive in turn can be solved first.
            found[x] = min(paced, key=lambda s: (len(rules[s].free_symbols & set(rules)), rules[s].has(x)))
    return found


def _last_moving(value: Callable[[int], arb], orbit: OrbitView, x: sp.Symbol) -> int:
    """A ratio may sink into its rounding long before its parts do."""
    depth, first = orbit.horizon(x), orbit.first(x)
    while depth > first + 12 and (value(depth) - value(depth - orbit.period)).rel_accuracy_bits() < 60:
        depth = first + (depth - first) * 4 // 5
    return depth


def expand_in_logarithm(solve: Solver, case: Case, orbit: OrbitView) -> Expansion:
    """The depths of `orbit` are values of t = log(n)."""
    powers = {x: _power_of_index(orbit, x) for x in case.required_recursion.variables}

    def value(x: sp.Symbol, time: int) -> arb:
        return orbit.value(x, time) * (-arb(time * powers[x].numerator) / powers[x].denominator).exp()

    def back(laws: Laws) -> Laws:
        is_plain = [*powers.values()] == [0]
        return {x: _in_index(law, is_plain).scaled(1, law.ring.power_of_n(powers[x])) for x, law in laws.items()}

    first = sp.Integer(max(map(orbit.first, powers)))
    flow = with_rules(case, _flow_in_logarithm(case, powers), continuous=True, first=first)
    return mapped_back(solve(flow, replace(orbit, value=value)), case, back)


def _power_of_index(orbit: OrbitView, x: sp.Symbol) -> Fraction:
    """r, if x goes like n^r times a power of log(n). That power drops out of the second difference in log(t)."""
    quarter = orbit.horizon(x) // 4
    first, second, third = (abs(orbit.value(x, k * quarter)).log() for k in (1, 2, 4))
    measured = float(third - 2 * second + first) / quarter
    if not abs(measured) < 1000:
        raise Abstain(f"`{x}` goes like no power of the index")
    return Fraction(measured).limit_denominator(12)


def _flow_in_logarithm(case: Case, powers: Mapping[sp.Symbol, Fraction]) -> dict[sp.Symbol, sp.Expr]:
    """The derivative in t of each x/n^r. The index's own symbol stands for t."""
    recursion, n = case.required_recursion, sp.Dummy(positive=True)
    old = {recursion.index: n} | {x: x * n ** sp.Rational(r) for x, r in powers.items()}
    flow = {}
    for x, rule in _rules(case).items():
        r = sp.Rational(powers[x])
        if recursion.continuous or x in sp.Add.make_args(rule):
            slope = (rule if recursion.continuous else rule - x).xreplace(old) * n ** (1 - r)
        else:
            slope = _coefficient_of_reciprocal(
                sp.Add(*(term / n**r for term in sp.Add.make_args(rule.xreplace(old)))), n
            )
        flow[x] = (slope - r * x).xreplace({n: sp.exp(recursion.index)})
    return flow


def _coefficient_of_reciprocal(image: sp.Expr, n: sp.Symbol) -> sp.Expr:
    """g, if the image is x + g/n + O(1/n^2). Subtracting x would not do, since its endless series hides g/n."""
    logs = {part: sp.Dummy(positive=True) for part in image.atoms(sp.log) if _is_logarithm_of(part, n)}
    slope = derivative_of(image.xreplace(logs), n)
    return -(n**2) * slope.xreplace({dummy: part for part, dummy in logs.items()})


def _is_logarithm_of(part: sp.log, n: sp.Symbol) -> bool:
    return part.free_symbols == {n} and bool(part.args[0].is_polynomial(n))


def _in_index(law: Series, is_plain: bool) -> Series:
    """A series in t as one in n. The flow is right only to first order in 1/n, so only one power of n is kept.

    That is the power of the leading term. If the variable `is_plain`, which is to say alone and not divided by a power
    of n, the flow's error is relative to its slope, and a constant does not count as that term.
    """
    ring = law.ring
    first = next((m for m, _ in law if not (is_plain and m == ring.one)), law.size or ring.one)
    first_power = Monomial(_monomial_in_index(first, is_bound=True).scale)
    kept, dropped = [], [first_power.times(ring.power_of_n(Fraction(-1, 2)))]
    for monomial, coefficient in law:
        is_kept = monomial >= first or (
            monomial.scale.growth is first.scale.growth and ring.fraction(monomial.scale.power) is not None
        )
        if not is_kept:
            dropped.append(_monomial_in_index(monomial, is_bound=True))
            break
        kept.append(Series.term(ring, coefficient, _monomial_in_index(monomial)))
    if law.remainder:
        dropped.append(_monomial_in_index(law.remainder, is_bound=True))
    return Series.sum(ring, kept).cut(larger(*dropped))


def _monomial_in_index(monomial: Monomial, *, is_bound: bool = False) -> Monomial:
    """exp(r t) t^a log(t)^b is n^r log(n)^a log(log(n))^b. In a bound, an irrational a is rounded up."""
    ring, growth = monomial.scale.ring, dict(monomial.scale.growth)
    rate = growth.pop(ring.n, ring.domain.number(0))
    power = ring.fraction(monomial.scale.power)
    if power is None and is_bound:
        power = Fraction(int(100 * float(monomial.scale.size) // 1) + 1, 100)
    if growth or power is None or len(exponents_of(monomial.log)) == MOST_LOGARITHMS:
        raise SlowScale("its law has an irrational power of log(n), or a scale such as exp(sqrt(log(n)))")
    return Monomial(ring.scale((), rate), log_power(power, *exponents_of(monomial.log)))
