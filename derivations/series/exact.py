"""Exact coefficients: quotients of FLINT polynomials in atoms such as pi, sqrt(2), chi_12 and C.

Each carries its numeric value too. That decides signs, and sees the zeros that the atoms' hidden relations make.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from operator import add, mod, mul
from typing import Any

import sympy as sp
from flint import arb, fmpq, fmpq_mpoly_ctx

from derivations.errors import Abstain
from derivations.formulas.functions import BY_SYMPY_NAME
from derivations.formulas.symbolic import Dual
from derivations.network import CONSTANTS
from derivations.proofs.effort import BRIEF, attempt
from derivations.series.balls import Balls, Numbers

_MOST_ATOMS = 23
# Monomials in one coefficient. Past this it is too long to read, and slow to compute with.
_MOST_MONOMIALS = 5000
# Cancelling a fraction costs at least the product of its two lengths. This bounds the sum of those.
_MOST_WORK = 1_000_000
# Operations in the equation of a fixed point. SymPy is slow on longer ones, and nobody would read them.
_LONGEST_EQUATION = 40


class SpecialValues(Abstain):
    """Something vanishes for these values of the parameters only, so no formula in the parameters is right."""


class Exact:
    __slots__ = ("ball", "bottom", "domain", "top")

    def __init__(self, domain: "Symbolic", top: Any, bottom: Any, ball: Any) -> None:
        for relation in domain.relations:
            top %= relation
        if len(bottom) > 1:
            domain.work += len(top) * len(bottom)
            if len(top) * len(bottom) > _MOST_WORK // 100 or domain.work > _MOST_WORK:
                raise Abstain("the exact coefficients grow too long")
        if not bottom.is_one():
            bottom = reduce(mod, domain.relations, bottom)
            for position in domain.square_roots:
                if not (part := bottom.derivative(position)).is_zero():  # clear the root from the denominator
                    conjugate = bottom - 2 * part * domain.context.gen(position)
                    top, bottom = (reduce(mod, domain.relations, poly * conjugate) for poly in (top, bottom))
            if bottom.is_zero():
                raise Abstain("a coefficient is divided by zero")
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        if len(top) > _MOST_MONOMIALS:
            raise Abstain("the exact coefficients grow too long")
        self.domain, self.top, self.bottom, self.ball = domain, top, bottom, ball

    def __add__(self, other: "Exact") -> "Exact":
        if self.bottom == other.bottom:
            return Exact(self.domain, self.top + other.top, self.bottom, self.ball + other.ball)
        top = self.top * other.bottom + other.top * self.bottom
        return Exact(self.domain, top, self.bottom * other.bottom, self.ball + other.ball)

    def __neg__(self) -> "Exact":
        return Exact(self.domain, -self.top, self.bottom, -self.ball)

    def __sub__(self, other: "Exact") -> "Exact":
        return self + -other

    def __mul__(self, other: "Exact") -> "Exact":
        return Exact(self.domain, self.top * other.top, self.bottom * other.bottom, self.ball * other.ball)

    def __truediv__(self, other: "Exact") -> "Exact":
        if other.top.is_zero():
            raise Abstain("a coefficient is divided by zero")
        return Exact(self.domain, self.top * other.bottom, self.bottom * other.top, self.ball / other.ball)

    def __pow__(self, exponent: int) -> "Exact":
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        return Exact(self.domain, top ** abs(exponent), bottom ** abs(exponent), self.ball**exponent)


class Symbolic:
    """`parameters` stay symbols, and are given the values that decide their signs and sizes."""

    def __init__(self, numbers: Numbers | None = None, parameters: Mapping[sp.Symbol, arb] | None = None) -> None:
        self.balls = Balls(numbers)
        self.context = fmpq_mpoly_ctx.get(("a", _MOST_ATOMS + 1), "lex")
        self.atoms: dict[sp.Expr, Exact] = {}
        self.work = 0
        self.relations: list[Any] = []
        self.square_roots: list[int] = []
        # Fixed points with no closed form: the symbol, its value, and the expression that vanishes there.
        self.roots: dict[str, tuple[arb, sp.Expr]] = {}
        self.parameters = {name: self.symbol(name.name, value) for name, value in (parameters or {}).items()}
        self.parameter_atoms = list(self.atoms)

    def number(self, value: int | Fraction) -> Exact:
        constant = self.context.constant(fmpq(value.numerator, value.denominator))
        return Exact(self, constant, self.context.constant(1), self.balls.number(value))

    def ball(self, value: Exact) -> arb:
        return value.ball

    def is_zero(self, value: Exact) -> bool:
        if value.top.is_zero() or not value.ball.contains(0):
            return bool(value.top.is_zero())
        if self.parameter_atoms and (expr := self.to_sympy(value)).has(*self.parameter_atoms):
            known = {s: sp.Float(self.atoms[s].ball.str(60, radius=False), 60) for s in expr.free_symbols}
            moved = {
                s: known[s] * (1 + sp.Rational(1, 53 + 7 * i)) for i, s in enumerate(self.parameter_atoms) if s in known
            }
            if abs(expr.xreplace(known | moved).n(30)) > 1e-20:
                raise SpecialValues("the expansion changes form at these values of the parameters")
        return True

    def symbol(self, name: str, value: arb) -> Exact:
        sign = {"positive": True} if value > 0 else {"negative": True} if value < 0 else {"real": True}
        return self._atom(sp.Symbol(name, **sign), value)

    def named(self, constant: sp.Expr) -> Exact:
        if constant in self.parameters:
            return self.parameters[constant]
        value = self.balls.named(constant)
        if not constant.is_Symbol:
            return self._atom(constant, value)
        if self.balls.numbers and not self.balls.numbers.generic:
            simple = Fraction(float(value)).limit_denominator(1000)
            if not value.overlaps(self.balls.number(simple)):
                raise Abstain(f"{constant} has no closed form")
            return self.number(simple)
        if constant.name in ("chi_1", "c_star", "chi_c") and (value - 1).contains(0):
            return self.number(1)
        if constant.name.startswith("chi_c") and (self.balls.named(CONSTANTS["c_star"]) - 1).contains(0):
            return self.named(CONSTANTS[f"chi_1{constant.name[5:]}"])
        return self.number(0) if value.is_zero() else self.symbol(constant.name, value)

    def apply(self, function: str, *values: Exact) -> Exact:
        def applied(*arguments: sp.Expr) -> sp.Expr:
            if function == "log":
                return sp.expand_log(sp.log(*arguments), factor=True)
            return sp.expand_power_exp(getattr(sp, function)(*arguments))

        return self._worked_out(applied, *values)

    def power(self, base: Exact, exponent: Exact) -> Exact:
        def raised(inner: sp.Expr, outer: sp.Expr) -> sp.Expr:
            if inner.is_number and outer.is_Rational and outer.q == 2:
                return sp.sqrtdenest(sp.sqrt(sp.expand(inner))) ** outer.p
            return sp.expand_power_base(inner**outer)

        return self._worked_out(raised, base, exponent)

    def _worked_out(self, function: Callable[..., sp.Expr], *values: Exact) -> Exact:
        """SymPy can take minutes over the sign of a long argument, so its work is bounded."""
        result = attempt(BRIEF, lambda: function(*map(self.to_sympy, values)))
        if result is None:
            raise Abstain("the exact coefficients grow too long")
        return self.from_sympy(result)

    def dual(self, order: int, point: Exact) -> Exact:
        """At a fixed point T and its derivatives have the paper's names: sigma_w2 * T''(q*) is chi_12."""
        weight, q_star = self.named(CONSTANTS["sigma_w2"]), self.named(CONSTANTS["q_star"])
        value = self.balls.dual(order, point.ball)
        for letter in "1c":
            fixed = q_star if letter == "1" else q_star * self.named(CONSTANTS["c_star"])
            if not (point.ball - fixed.ball).contains(0):
                continue
            if order == 0:
                return (fixed - self.named(CONSTANTS["sigma_b2"])) / weight
            if order == 1:
                return self.named(CONSTANTS[f"chi_{letter}"]) / weight
            return (
                self.number(0)
                if value.contains(0)
                else self.symbol(f"chi_{letter}{order}", value * weight.ball) / weight
            )
        return self._atom(Dual(order, self.to_sympy(point)), value)

    def root(self, value: arb, equation: Callable[[Any], Any], name: str, hints: Iterable[Any]) -> Exact:
        """The zero of `equation` at `value`: one of the hints, a closed form, or else a new symbol."""
        hinted = next((hint for hint in hints if (hint.ball - value).contains(0)), None)
        # A hint that is a plain number may be one only at these values of the parameters.
        if hinted is not None and not (self.parameters and self.to_sympy(hinted).is_number):
            return hinted
        try:
            probe = self.symbol(f"_{name}_{len(self.atoms)}", (value * 0.99 + 0.001).mid())
            unknown, vanishing = self.to_sympy(probe), self.to_sympy(equation(probe))
            if sp.count_ops(vanishing) > _LONGEST_EQUATION:
                raise Abstain("the equation of the fixed point is too long")
        except Abstain:
            if hinted is None:
                raise
            return hinted
        for form in attempt(BRIEF, _closed_roots, vanishing, unknown) or ():
            with suppress(Abstain):
                if ((candidate := self.from_sympy(form)).ball - value).contains(0):
                    return candidate
        if hinted is not None:
            return hinted
        result = self.symbol(name, value)
        self.roots[name] = (value, vanishing.xreplace({unknown: self.to_sympy(result)}))
        return result

    def free_constant(self, value: arb, name: str) -> Exact:
        # A value with no special arithmetic, so that no term drops out by chance.
        return self.number(0) if value.contains(0) else self.symbol(name, (value * (1 + arb.pi() / 257)).mid())

    def pack(self, coefficients: dict[Any, Exact]) -> Exact:
        """As one polynomial in the context's last variable, whose value is a polynomial too."""
        variable, zero = self.context.gen(_MOST_ATOMS), arb(0)
        total = reduce(add, (Exact(self, c.top * variable**j, c.bottom, zero) for j, c in coefficients.items()))
        total.ball = self.balls.pack({j: c.ball for j, c in coefficients.items()})
        return total

    def unpack(self, polynomial: Exact) -> dict[Any, Exact]:
        variable, top, coefficients = self.context.gen(_MOST_ATOMS), polynomial.top, {}
        # The polynomial of values is the shorter where a coefficient vanishes only at these values of the parameters.
        for j in range(max(polynomial.ball.degree(), int(top.degrees()[_MOST_ATOMS])) + 1):
            top, coefficient = divmod(top, variable)
            coefficients[j] = Exact(self, coefficient, polynomial.bottom, polynomial.ball[j])
        return coefficients

    def to_sympy(self, value: Exact) -> sp.Expr:
        atoms = list(self.atoms)

        def monomial(powers: tuple[Any, ...]) -> sp.Expr:
            return sp.Mul(*(a ** int(k) for a, k in zip(atoms, reversed(powers[:-1]), strict=False) if k))

        def polynomial(poly: Any) -> sp.Expr:
            return sp.Add(*(sp.Rational(int(c.p), int(c.q)) * monomial(powers) for powers, c in poly.terms()))

        def factored(poly: Any) -> sp.Expr:
            try:
                content, factors = poly.factor()
            except RuntimeError:  # FLINT gives up on some polynomials
                return polynomial(poly)
            return sp.Mul(sp.Rational(int(content.p), int(content.q)), *(polynomial(f) ** int(k) for f, k in factors))

        return factored(value.top) / factored(value.bottom)

    def from_sympy(self, expr: sp.Expr) -> Exact:
        if expr in self.atoms:
            return self.atoms[expr]
        if expr.is_Rational:
            return self.number(Fraction(int(expr.p), int(expr.q)))
        if expr.is_Add or expr.is_Mul:
            return reduce(add if expr.is_Add else mul, map(self.from_sympy, expr.args))
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, sp.Abs):
            return -inner if (inner := self.from_sympy(expr.args[0])).ball < 0 else inner
        if isinstance(expr, sp.exp):
            multiple, rest = expr.args[0].as_coeff_Mul()
            return self._atom(sp.exp(rest / multiple.q), self.from_sympy(rest / multiple.q).ball.exp()) ** int(
                multiple.p
            )
        record = BY_SYMPY_NAME.get(type(expr).__name__)
        if expr.is_Function and (len(expr.args) == 1 or (record and record.ball and record.takes(len(expr.args)))):
            values = (self.from_sympy(argument).ball for argument in expr.args)
            return self._atom(expr, self.balls.apply(type(expr).__name__, *values))
        return self.named(expr)

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Exact:
        if exponent.is_Integer:
            return self.from_sympy(base) ** int(exponent)
        if base.is_Integer and len(primes := sp.factorint(base, limit=1000)) > 1 and base > 0:
            return reduce(mul, (self.from_sympy(sp.Integer(p) ** (k * exponent)) for p, k in primes.items()))
        inner = self.from_sympy(base)
        multiple, rest = exponent.as_coeff_Mul()
        unit = rest / multiple.q
        is_new = base**unit not in self.atoms
        atom = self._atom(base**unit, self.balls.power(inner.ball, self.from_sympy(unit).ball))
        if is_new and rest == 1 and inner.bottom.is_one():
            self.relations.append(atom.top ** int(multiple.q) - inner.top)
            self.square_roots += [_MOST_ATOMS - len(self.atoms)] * (multiple.q == 2 and base.is_Rational)
        return atom ** int(multiple.p)

    def _atom(self, expr: sp.Expr, value: arb) -> Exact:
        for name, (root, _) in self.roots.items():
            if root.overlaps(value):  # as cos(x_star) is x_star
                return next(atom for known, atom in self.atoms.items() if str(known) == name)
        if expr not in self.atoms:
            if len(self.atoms) == _MOST_ATOMS:
                raise Abstain("the exact coefficients need too many constants")
            # Later atoms come first in the order, so that a root's relation reduces its own powers.
            generator = self.context.gen(_MOST_ATOMS - 1 - len(self.atoms))
            self.atoms[expr] = Exact(self, generator, self.context.constant(1), value)
        return self.atoms[expr]


def _closed_roots(expr: sp.Expr, unknown: sp.Symbol) -> list[sp.Expr]:
    """Candidates from factors of degree one or two and from binomials. Longer radicals say less than a symbol."""
    from sympy.solvers.solvers import unrad

    top = sp.numer(sp.together(expr))
    if not top.is_polynomial(unknown) and top.is_algebraic_expr(unknown) and (plain := unrad(top, unknown)):
        top = top if plain[1] else plain[0]
    # SymPy would take exp(k*x) for a polynomial of degree k, however large k is.
    names = {power: sp.Dummy() for power in top.atoms(sp.exp, sp.Pow) if power.exp.has(unknown)}
    factors = [f for f, _ in sp.factor_list(top.xreplace(names))[1] if not f.has(*names.values())]
    factors = [f for f in factors if f.has(unknown) and f.is_polynomial(unknown)]
    simple = [p for f in factors if (p := sp.Poly(f, unknown)).degree() <= 2 or len(p.terms()) == 2]
    return [root for poly in simple for root in sp.roots(poly) if not root.has(sp.I)]
