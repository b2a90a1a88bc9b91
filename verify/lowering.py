"""Lower SymPy expressions to a `Program`, the only form in which the numeric side sees them."""

from collections.abc import Mapping, Sequence
from functools import reduce

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.errors import Abstain
from numerics.program import Instruction, Program
from numerics.tables import FLINT

_RENAMED = {"Abs": "abs", "Min": "min", "Max": "max", "LambertW": "lambertw"}

# Beyond this, one call to `pow` is quicker than repeated squaring.
_LARGEST_UNROLLED_POWER = 16


def lower(
    arguments: Sequence[sp.Symbol],
    outputs: Sequence[sp.Expr],
    constants: Sequence[sp.Symbol] = (),
    where: Mapping[sp.Symbol, sp.Expr] | None = None,
) -> Program:
    """Common subexpressions are computed once. An undefined function becomes a call to the table under its name.

    `where` names parts that SymPy would otherwise merge with their surroundings.
    """
    builder = _Builder([*arguments, *constants])
    for name, part in (where or {}).items():
        builder.registers[name] = builder.register(part)
    results = tuple(builder.register(sp.S(output)) for output in outputs)
    return Program(len(arguments), len(constants), tuple(builder.instructions), results)


class _Builder:
    def __init__(self, inputs: Sequence[sp.Symbol]) -> None:
        self.inputs = len(inputs)
        self.registers: dict[sp.Expr, int] = {symbol: i for i, symbol in enumerate(inputs)}
        self.instructions: dict[Instruction, int] = {}

    def emit(self, operation: str, *operands: int) -> int:
        return self.instructions.setdefault(Instruction(operation, operands), self.inputs + len(self.instructions))

    def register(self, expr: sp.Expr) -> int:
        if expr not in self.registers:
            self.registers[expr] = self._translate(expr)
        return self.registers[expr]

    def _chain(self, operation: str, parts: Sequence[sp.Expr]) -> int:
        # Numbers go first, so that they combine once, outside any loop.
        registers = [self.register(part) for part in sorted(parts, key=lambda part: bool(part.free_symbols))]
        return reduce(lambda left, right: self.emit(operation, left, right), registers)

    def _translate(self, expr: sp.Expr) -> int:
        if expr.is_Rational or expr.is_Float:
            exact = sp.Rational(expr)
            return self.emit("rational", int(exact.p), int(exact.q))
        if expr is sp.pi or expr is sp.EulerGamma:
            return self.emit("pi" if expr is sp.pi else "euler")
        if expr is sp.E:
            return self.emit("exp", self.register(sp.S.One))
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul:
            return self._product(expr)
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, sp.Piecewise):
            return self._piecewise(expr.args)
        if isinstance(expr, sp.factorial | sp.binomial):
            return self.register(expr.rewrite(sp.gamma, piecewise=False))
        if isinstance(expr, sp.harmonic) and len(expr.args) == 1:
            return self.emit("add", self.emit("digamma", self.register(expr.args[0] + 1)), self.emit("euler"))
        if isinstance(expr, sp.harmonic):
            n, power = expr.args
            return self.emit(
                "sub", self.register(sp.zeta(power)), self.emit("zeta", self.register(power), self.register(n + 1))
            )
        if isinstance(expr, sp.Mod):
            return self.register(expr.rewrite(sp.floor))
        if isinstance(expr, sp.Heaviside):
            return self.register((1 + sp.sign(expr.args[0], evaluate=False)) / 2)
        if isinstance(expr, sp.cot | sp.coth):
            return self.emit(
                "div", self.register(sp.S.One), self.emit(f"tan{expr.func.__name__[3:]}", self.register(expr.args[0]))
            )
        name = _RENAMED.get(type(expr).__name__, type(expr).__name__)
        if name in ("min", "max"):
            return self._chain(name, expr.args)
        if isinstance(expr, AppliedUndef) or (expr.is_Function and name in FLINT):
            return self.emit(name, *map(self.register, expr.args))
        raise Abstain(f"{expr} has no real numeric value")

    def _sum(self, expr: sp.Expr) -> int:
        negative = [-term for term in expr.args if term.as_coeff_Mul()[0] < 0]
        positive = [term for term in expr.args if not term.as_coeff_Mul()[0] < 0]
        if not positive:
            return self.emit("neg", self._chain("add", negative))
        total = self._chain("add", positive)
        return self.emit("sub", total, self._chain("add", negative)) if negative else total

    def _product(self, expr: sp.Expr) -> int:
        below = [f for f in expr.args if f.is_Pow and f.exp.is_Rational and f.exp < 0 and f.free_symbols]
        top = self._chain("mul", [f for f in expr.args if f not in below] or [sp.S.One])
        return self.emit("div", top, self._chain("mul", [f.base**-f.exp for f in below])) if below else top

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> int:
        if exponent.is_Rational and exponent.q <= 2 and abs(exponent.p) <= _LARGEST_UNROLLED_POWER:
            root = self.register(base) if exponent.q == 1 else self.emit("sqrt", self.register(base))
            result = root
            for bit in bin(abs(exponent.p))[3:]:
                result = self.emit("mul", result, result)
                result = self.emit("mul", result, root) if bit == "1" else result
            return result if exponent > 0 else self.emit("div", self.register(sp.S.One), result)
        return self.emit("pow", self.register(base), self.register(exponent))

    def _piecewise(self, pieces: Sequence[sp.Tuple]) -> int:
        if not pieces:
            return self.emit("sqrt", self.register(sp.S.NegativeOne))  # NaN on every table
        (value, condition), *rest = pieces
        if condition is sp.true:
            return self.register(value)
        return self._select(condition, self.register(value), self._piecewise(rest))

    def _select(self, condition: sp.Basic, then: int, otherwise: int) -> int:
        if isinstance(condition, sp.And):
            return reduce(lambda inner, part: self._select(part, inner, otherwise), condition.args, then)
        if isinstance(condition, sp.Or):
            return reduce(lambda inner, part: self._select(part, then, inner), condition.args, otherwise)
        if isinstance(condition, sp.StrictGreaterThan | sp.StrictLessThan):
            return self.emit("select", self.register(condition.gts - condition.lts), then, otherwise)
        if isinstance(condition, sp.GreaterThan | sp.LessThan):
            return self.emit("select", self.register(condition.lts - condition.gts), otherwise, then)
        raise Abstain(f"the condition {condition} cannot be evaluated")
