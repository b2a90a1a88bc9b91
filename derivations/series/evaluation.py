"""From a SymPy expression to a series, and back."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any

import sympy as sp

from derivations.errors import Abstain
from derivations.formulas import tree
from derivations.formulas.function_record import Function, Truncation
from derivations.formulas.functions import BY_SYMPY_NAME
from derivations.formulas.opaque import AtDepth, NetworkConstant
from derivations.formulas.printing import to_text
from derivations.formulas.roots import UNKNOWN
from derivations.formulas.symbolic import Dual, Root, symbolic
from derivations.formulas.symbolic_averages import Gaussian
from derivations.series.averages.expansion import average_series
from derivations.series.calculus import exp, log, power, split, taylor
from derivations.series.functions import FUNCTIONS, dual
from derivations.series.limits.expansion import constant_series, orbit_series
from derivations.series.logarithms import exponents_of
from derivations.series.roots import solved
from derivations.series.scales import Monomial, Ring
from derivations.series.series import BeyondRemainder, Series
from derivations.series.waves import FrozenPhases

# A rule of a function's record is a formula, which must stay within the limits on the size of one.
_MOST_RULE_TERMS = 20
# A base this near 1 would lose its meaning when printed, so its logarithm is printed.
_NEAR_ONE = 1e-6


class SeriesEvaluator:
    """Expressions in the given symbols, as series. Each subexpression is expanded once.

    Of the sine of a large argument only the size is known, unless the phases are `frozen`.
    """

    def __init__(self, ring: Ring, values: Mapping[sp.Expr, Series], frozen: FrozenPhases | None = None) -> None:
        self.ring, self.values, self.frozen = ring, dict(values), frozen
        self._known = dict(values)

    def given(self, values: Mapping[sp.Expr, Series]) -> "SeriesEvaluator":
        """With more symbols, or other values for some. What does not involve them is not expanded again."""
        other = SeriesEvaluator(self.ring, {**self.values, **values}, self.frozen)
        other._known = {e: s for e, s in self._known.items() if not e.has_xfree(set(values))} | other.values
        return other

    def __call__(self, expr: sp.Expr) -> Series:
        if expr not in self._known:
            self._known[expr] = self._expand(expr)
        return self._known[expr]

    def _expand(self, expr: sp.Expr) -> Series:
        ring = self.ring
        if expr.is_Rational:
            return Series.term(ring, _fraction(expr))
        if expr.is_Atom:
            return Series.term(ring, ring.domain.named(expr))
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul:
            return reduce(mul, map(self, expr.args))
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, Root):
            return self._root(expr)
        if isinstance(expr, Gaussian):
            return average_series(expr, self)
        if isinstance(expr, AtDepth):
            return orbit_series(expr, self)
        if isinstance(expr, NetworkConstant):
            return constant_series(expr, self)
        if isinstance(expr, Dual):
            return dual(int(expr.args[0]), self(expr.args[1]))
        if isinstance(expr, sp.factorial | sp.binomial):
            return self(expr.rewrite(sp.gamma, piecewise=False))
        if isinstance(expr, sp.Piecewise):
            for value, condition in expr.args:
                if self.holds(condition):
                    return self(value)
        if self.frozen and isinstance(expr, sp.sin | sp.cos | sp.tan | sp.cot):
            return FUNCTIONS[type(expr)](self.frozen.argument(self(expr.args[0])))
        if type(expr) in FUNCTIONS:
            return FUNCTIONS[type(expr)](*map(self, expr.args))
        if isinstance(expr, sp.Subs | sp.Derivative):
            function = next(part for part in sp.preorder_traversal(expr) if isinstance(part, sp.Function))
            raise Abstain(f"the derivative of {function.func} has no series expansion here")
        record = BY_SYMPY_NAME.get(type(expr).__name__)
        if record is None or record.singularities is None:
            raise Abstain(f"{type(expr).__name__} has no series expansion here")
        return self._from_record(record, expr)

    def _root(self, root: Root) -> Series:
        u = sp.Dummy(real=True)
        residual, slope = root.residual(u), root.residual(u, UNKNOWN)
        found = solved(lambda x: self.given({u: x})(residual), lambda x: self.given({u: x})(slope), self(root.args[1]))
        for end, side in ((root.equation.low, 1), (root.equation.high, -1)):
            if end is not None and (gap := found - self(symbolic(end))) and gap.sign != side:
                raise Abstain("the series of the implicit step is that of another solution")
        return found

    def _sum(self, expr: sp.Add) -> Series:
        """Terms that share a wave are added first, since only the size of the wave is known."""
        total = Series.sum(self.ring, map(self, expr.args))
        if total.remainder is None or not expr.has(sp.sin, sp.cos):
            return total
        by_waves: dict[sp.Expr, sp.Expr] = {}
        for term in expr.args:
            waves = sp.Mul(*(f for f in sp.Mul.make_args(term) if f.has(sp.sin, sp.cos) and not self(f)))
            by_waves[waves] = by_waves.get(waves, sp.S.Zero) + term / waves
        if by_waves.keys() == {sp.S.One}:
            return total
        return Series.sum(self.ring, (self(waves) * self(amplitude) for waves, amplitude in by_waves.items()))

    def _from_record(self, function: Function, call: sp.Expr) -> Series:
        """Expand a call in its last argument, by the rule that the function's record gives."""
        *others, x = map(self, call.args)
        fixed = [self._constant(other, function) for other in others]
        if not x and x.remainder is not None and x.remainder >= self.ring.one:
            raise BeyondRemainder(f"the limit of the argument of {function.name} is not known")
        large, point, small = split(x)
        if large and large.sign < 0 and isinstance(call, sp.besselj | sp.besseli) and call.args[0].is_Integer:
            mirrored = call.func(call.args[0], -call.args[1], evaluate=False)  # DLMF 10.11.1 and 10.34.1
            return self._truncation(function, function.near_infinity, mirrored).scaled(1 - 2 * (int(call.args[0]) % 2))
        if large:
            return self._truncation(function, function.near_infinity, call)
        if function.near_zero and not small.is_zero and self.ring.domain.is_zero(point):
            return self._truncation(function, function.near_zero, call)
        if small.is_zero:
            return Series.term(self.ring, self.ring.domain.apply(type(call).__name__, *fixed, point))
        return taylor(self._taylor_coefficients(call, point), small)

    def _constant(self, series: Series, function: Function) -> Any:
        if series.remainder is not None or any(monomial != self.ring.one for monomial, _ in series):
            raise Abstain(f"{function.name} has a series expansion only in its last argument")
        return series[self.ring.one]

    def _truncation(self, function: Function, rule: Callable[..., Truncation] | None, call: sp.Expr) -> Series:
        if rule is None:
            raise Abstain(f"{function.name} has no series expansion here")
        places = [tree.name(f"_argument{i}") for i in range(len(call.args))]
        arguments = {symbolic(p): self(a) for p, a in zip(places, call.args, strict=True)}
        inner = SeriesEvaluator(self.ring, arguments, self.frozen)
        terms, bound = rule(min(self.ring.order + 2, _MOST_RULE_TERMS), *places)
        return inner(symbolic(terms)).cut(inner(symbolic(bound)).size if bound else None)

    def _taylor_coefficients(self, call: sp.Expr, point: Any) -> Iterator[Any]:
        x = sp.Dummy(real=True)
        at_point = self.given({x: Series.term(self.ring, point)})
        coefficient = call.func(*call.args[:-1], x)
        for k in itertools.count(1):
            yield at_point(coefficient)[self.ring.one]
            coefficient = sp.expand_mul(coefficient.diff(x) / k)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Series:
        if exponent.is_Rational:
            return power(self(base), _fraction(exponent))
        series = self(exponent)
        if series.remainder is None and all(monomial == self.ring.one for monomial, _ in series):
            value = series[self.ring.one]
            negative = bool(self(base)) and self(base).sign < 0
            whole = self.ring.fraction(value) if negative else None
            return power(self(base), int(whole) if whole is not None and whole.denominator == 1 else value)
        if self(base) and self(base).sign < 0:
            raise Abstain("a negative number has no real power. Write its sign apart, as in (-1)^n*r^n")
        return exp(series * log(self(base)))

    def holds(self, condition: sp.Basic) -> bool:
        """At every large index."""
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self.holds, condition.args))
        if isinstance(condition, sp.core.relational.Relational):
            return bool(condition.func(self(condition.lhs - condition.rhs).sign, 0))
        if isinstance(condition, sp.Not):
            return not self.holds(condition.args[0])
        if isinstance(condition, sp.ITE):
            return self.holds(condition.args[1 if self.holds(condition.args[0]) else 2])
        if condition not in (sp.true, sp.false):
            raise Abstain(f"the condition {condition} cannot be decided")
        return bool(condition)


def _fraction(number: sp.Rational) -> int | Fraction:
    return int(number) if number.is_Integer else Fraction(int(number.p), int(number.q))


def monomial_to_sympy(monomial: Monomial, index: sp.Expr) -> sp.Expr:
    ring = monomial.scale.ring
    show = ring.domain.to_sympy
    result = index ** show(monomial.scale.power)
    logarithm = index
    for log_exponent in exponents_of(monomial.log):
        logarithm = sp.log(logarithm)
        result *= logarithm ** sp.Rational(log_exponent)
    for inner, coefficient in monomial.scale.growth:
        exponent = monomial_to_sympy(inner, index)
        base = show(ring.domain.apply("exp", coefficient)) if inner == ring.n else None
        if base is None or base.has(sp.exp, sp.E) or base == 1 or (base.is_Float and abs(base - 1) < _NEAR_ONE):
            result *= sp.exp(show(coefficient) * exponent)
        else:
            if base.is_number and any(p.exp.is_Rational and p.base.is_Add for p in base.atoms(sp.Pow)):
                base = sp.expand(sp.sqrtdenest(sp.sqrt(sp.expand(sp.radsimp(base**2)))))
            result *= sp.Pow(base, exponent, evaluate=not base.is_Mul and not base.is_Rational)
    return result


def sum_text(terms: list[sp.Expr], remainder: sp.Expr | None = None) -> str:
    """The terms in the order given, which SymPy's own printing would not keep."""
    # A term such as x - 1, of an expansion at a point, keeps its brackets.
    is_gap = [
        i > 0 and term.is_Add and bool(term.free_symbols and term.is_polynomial()) for i, term in enumerate(terms)
    ]
    texts = [f"({to_text(term)})" if gap else to_text(term) for term, gap in zip(terms, is_gap, strict=True)]
    texts += [f"O({to_text(remainder)})"] if remainder is not None else []
    return (
        "".join(f" - {t[1:]}" if i and t.startswith("-") else f" + {t}" if i else t for i, t in enumerate(texts)) or "0"
    )
