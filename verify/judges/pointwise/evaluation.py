"""Evaluate formulas that hold sums, integrals, limits, matrices and quantities, in ball arithmetic."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import mpmath
import sympy as sp
from flint import acb, arb, arb_mat, ctx
from sympy.core.function import AppliedUndef

from derivations.formulas.calculus import Limit
from derivations.formulas.matrices import Matrix, Reading
from derivations.formulas.symbolic import Dual
from derivations.proofs.calculus import innermost_first
from derivations.proofs.facts import linear
from numerics.estimate import BITS_PER_DIGIT
from numerics.pointwise import calculus, matrices
from verify.context import Context
from verify.lowering import lower_derived

Names = tuple[sp.Symbol, ...]
Values = Sequence[arb]
Compiled = Callable[[Values], Any]

MOST_TERMS = 2000
MOST_ROWS = 48
# Work is counted in evaluations of a plain formula. What a quantity costs is not known, so it is taken to be dear.
QUANTITY_WORK = 1000
_MOST_WORK_AT_A_POINT = 150_000

_SPECIAL = (sp.Sum, sp.Product, sp.Integral, Limit, Matrix, Reading, AppliedUndef)


class TooFar(Exception):
    """This point asks for more terms, rows or depth than a search can afford."""


def whole(value: arb, most: int) -> int:
    if not value.is_integer() or abs(value) > most:
        raise TooFar
    return int(value.fmpz())


def _special_parts(expr: sp.Basic) -> Iterator[sp.Expr]:
    if isinstance(expr, _SPECIAL):
        yield expr
    else:
        for part in expr.args:
            yield from _special_parts(part)


def _between_kinks(body: sp.Expr, z: sp.Symbol) -> tuple[sp.Expr, dict[sp.Expr, sp.Symbol]]:
    """The body with a name in place of the sign of each test that is linear in z, and those names by test."""
    signs: dict[sp.Expr, sp.Symbol] = {}

    def smoothed(node: sp.Basic) -> sp.Basic:
        if isinstance(node, _SPECIAL) or not node.has(z) or not node.args:
            return node
        node = node.func(*map(smoothed, node.args))
        test = node.args[0] - node.args[1] if isinstance(node, sp.Max | sp.Min) or node.is_Relational else node.args[0]
        if (
            not (isinstance(node, sp.Abs | sp.sign | sp.Max | sp.Min) or node.is_Relational)
            or len(node.args) > 2
            or not linear(test, z)
        ):
            return node
        sign = signs.setdefault(test, sp.Dummy(real=True))
        if isinstance(node, sp.Max | sp.Min):
            return (sp.Add(*node.args) + (sign if isinstance(node, sp.Max) else -sign) * test) / 2
        return node.func(sign, 0) if node.is_Relational else sign * test if isinstance(node, sp.Abs) else sign

    return smoothed(body), signs


class Evaluator:
    """`estimated` is set once a value's radius is no enclosure. `seed` chooses the random matrices."""

    def __init__(self, context: Context) -> None:
        self.context, self.work, self.deadline, self.estimated = context, 0, 0, False
        self.seed, self.uneven = "", False
        self.drawn: dict[str, Any] = {}
        self._measured: dict[Any, arb] = {}

    def begin(self, seed: str, *, uneven: bool = False) -> None:
        self.seed, self.drawn, self.deadline = seed, {}, self.work + _MOST_WORK_AT_A_POINT
        self.estimated, self.uneven = False, uneven

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.deadline:
            raise TooFar

    def compile(self, names: Names, exprs: Sequence[sp.Expr]) -> Compiled:
        """A function from the values of the names to the list of the expressions' values, at any precision."""
        parts = list(dict.fromkeys(part for expr in exprs for part in _special_parts(expr)))
        stand_ins = {part: sp.Symbol(f"_part{i}", real=True) for i, part in enumerate(parts)}
        inner = [self._special(names, part) for part in parts]
        plain = [expr.xreplace(stand_ins) for expr in exprs]
        bound = cache(lambda bits: self.context.derived_function((*names, *stand_ins.values()), plain))

        def evaluate(values: Values) -> tuple[Any, ...]:
            self.spend(1)
            return bound(ctx.prec)(*values, *(part(values) for part in inner))

        return evaluate

    def _one(self, names: Names, expr: sp.Expr) -> Compiled:
        if expr.is_infinite:
            return lambda values: arb.pos_inf() if expr > 0 else arb.neg_inf()
        compiled = self.compile(names, [expr])
        return lambda values: compiled(values)[0]

    def _special(self, names: Names, node: Any) -> Compiled:
        if isinstance(node, Matrix):
            return self._matrix(names, node)
        if isinstance(node, Reading):
            return self._reading(names, node)
        if isinstance(node, AppliedUndef):
            return self._quantity(names, node)
        if isinstance(node, Limit):
            return self._limit(names, *node.args)
        body, (variable, *ends) = innermost_first(node)
        build = self._integral if isinstance(node, sp.Integral) else partial(self._series, isinstance(node, sp.Sum))
        return build(names, body, variable, *(self._one(names, end) for end in ends))

    def _within(self, names: Names, variable: sp.Symbol, body: sp.Expr) -> Callable[[Values, arb], Any]:
        kept = [i for i, name in enumerate(names) if name != variable]
        compiled = self._one((*(names[i] for i in kept), variable), body)
        return lambda values, x: compiled([*(values[i] for i in kept), x])

    def _quantity(self, names: Names, call: AppliedUndef) -> Compiled:
        places = sp.symbols(f"_argument:{len(call.args)}", real=True) if call.args else ()
        arguments, most = self.compile(names, call.args), self.context.most_digits(call)

        def measure(values: Values) -> arb:
            given = arguments(values)
            if not all(value.is_finite() for value in given):
                return arb.nan()
            bits = min(ctx.prec, math.ceil(most * BITS_PER_DIGIT)) if most else ctx.prec
            key = (call.func, bits, *((x.mid().man_exp(), x.rad().man_exp()) for x in given))
            self.estimated = True
            if key not in self._measured:
                self.work, self.deadline = self.work + QUANTITY_WORK, self.deadline + QUANTITY_WORK // 2
                with ctx.workprec(bits), mpmath.workprec(bits):
                    self._measured[key] = self.context.derived_function(places, [call.func(*places)])(*given)[0]
            return self._measured[key]

        return measure

    def _series(
        self, is_sum: bool, names: Names, body: sp.Expr, k: sp.Symbol, first: Compiled, last: Compiled
    ) -> Compiled:
        term = self._within(names, k, body)

        def total(values: Values) -> Any:
            a, b, own = first(values), last(values), partial(term, values)
            if a.is_finite() and b.is_finite():
                start, count = whole(a.ceil(), 10**18), whole((b.floor() - a.ceil() + 1).max(arb(0)), MOST_TERMS)
                terms = (own(arb(start + i)) for i in range(count))
                return sum(terms, arb(0)) if is_sum else math.prod(terms, start=arb(1))
            if not (a < b) or isinstance(body, Matrix):
                return arb.nan()
            self.estimated = True
            additive = own if is_sum else lambda x: own(x).log()
            up = (
                calculus.estimated_series(additive, whole(a.ceil(), 10**6) if a.is_finite() else 1)
                if not b.is_finite()
                else 0
            )
            down = (
                calculus.estimated_series(lambda x: additive(-x), -whole(b.floor(), 10**6) if b.is_finite() else 0)
                if not a.is_finite()
                else 0
            )
            return arb(up + down) if is_sum else arb(up + down).exp()

        return total

    def _integral(self, names: Names, body: sp.Expr, z: sp.Symbol, first: Compiled, last: Compiled) -> Compiled:
        """Between its kinks the integrand is one smooth formula, which is told the sign of each kink's test."""
        smooth, signs = _between_kinks(body, z)
        lines = self.compile(names, [part for test in signs for part in linear(test, z) or ()])
        whole_body, inner = self._within(names, z, body), (*names, *signs.values())
        integrand, enclosed = self._within(inner, z, smooth), self._enclosed(inner, smooth, z)

        def integral(values: Values) -> arb:
            found = lines(values)
            kinks = list(zip(found[::2], found[1::2], strict=True))

            def stretch(a: arb, b: arb, chosen: list[arb]) -> arb:
                if (
                    enclosed
                    and a.is_finite()
                    and b.is_finite()
                    and calculus.is_sharp(value := enclosed([*values, *chosen], a, b))
                ):
                    return value
                self.estimated = True
                return calculus.estimated_integral(partial(integrand, [x.mid() for x in (*values, *chosen)]), a, b)

            return calculus.across_kinks(stretch, partial(whole_body, values), kinks, first(values), last(values))

        return integral

    def _enclosed(self, names: Names, body: sp.Expr, z: sp.Symbol) -> Callable[[Values, arb, arb], arb] | None:
        """The integral in FLINT's rigorous method, if every function in it can be had on complex balls."""
        parts = list(dict.fromkeys([*_special_parts(body), *sorted(body.free_symbols - {z}, key=str)]))
        if body.has(Dual) or any(z in part.free_symbols for part in parts):
            return None
        stand_ins = {part: sp.Dummy(real=True) for part in parts}
        program = lower_derived([z, *stand_ins.values()], [body.xreplace(stand_ins)])
        if not program.operations <= {
            "add",
            "sub",
            "mul",
            "div",
            "neg",
            *calculus.complex_table(True),
        }:
            return None
        outer = self.compile(names, parts)
        bound = cache(lambda bits, analytic: program.bind(calculus.complex_table(analytic)))

        def integral(values: Values, a: arb, b: arb) -> arb:
            constants = [acb(value) for value in outer(values)]

            def integrand(x: acb, analytic: bool) -> acb:
                self.work += 1
                return bound(ctx.prec, analytic)(x, *constants)[0]

            return calculus.enclosed_integral(integrand, a, b)

        return integral

    def _limit(self, names: Names, body: sp.Expr, x: sp.Symbol, point: sp.Expr, side: sp.Integer) -> Compiled:
        function, centre = self._within(names, x, body), self._one(names, point)

        def limit(values: Values) -> arb:
            self.estimated = True
            # The cancellation near the point would magnify the radii of the other variables without bound.
            exact = [value.mid() for value in values]
            found = calculus.estimated_limit(partial(function, exact), partial(centre, exact), int(side))
            return (
                found + found * arb(0, arb(2) ** (-ctx.prec // 2)) + arb(0, arb(2) ** (-ctx.prec // 2)) * bool(values)
            )

        return limit

    def _reading(self, names: Names, node: Reading) -> Compiled:
        operands = self.compile(names, node.args[1:])

        def read(values: Values) -> arb:
            matrix, *places = operands(values)
            indices = [whole(place, MOST_ROWS) for place in places]
            if node.operation == "eigenvalue":
                self.spend(matrix.nrows() ** 3 // 2)
                return matrices.eigenvalue(matrix, *indices)
            if node.operation == "entry":
                row, column = indices
                return (
                    matrix[row - 1, column - 1]
                    if 0 < row <= matrix.nrows() and 0 < column <= matrix.ncols()
                    else arb.nan()
                )
            return matrix.det() if node.operation == "det" else matrix.trace()

        return read

    def _matrix(self, names: Names, node: Matrix) -> Compiled:
        shape, operation = self.compile(names, node.shape), node.operation
        if operation in ("sum", "stack"):
            body, k, *ends = node.operands
            term, operands = self._within(names, k, body), self.compile(names, ends)
        else:
            operands = self.compile(names, node.operands[2:] if operation == "named" else node.operands)

        def build(values: Values) -> arb_mat:
            rows, columns = (whole(size, MOST_ROWS) for size in shape(values))
            if min(rows, columns) < 1:
                raise TooFar
            self.spend(rows * columns // 10)
            given = operands(values)
            if operation == "named":
                label = node.operands[0].name + "".join(f"({whole(index, 10**18)})" for index in given)
                if label not in self.drawn:
                    kind, seed = node.operands[1].name, label + self.seed
                    self.drawn[label] = matrices.drawn(rows, columns, kind, seed, uneven=self.uneven)
                return arb_mat(self.drawn[label])
            if operation == "sum":
                first, last = (whole(end, MOST_TERMS) for end in given)
                return sum((term(values, arb(i)) for i in range(first, last + 1)), arb_mat(rows, columns))
            if operation == "stack":
                found = [term(values, arb(i + 1)) for i in range(rows)]
                return arb_mat([row.entries() if isinstance(row, arb_mat) else [row] for row in found])
            if operation == "power":
                return matrices.power(given[0], whole(given[1], MOST_TERMS))
            return matrices.operations(rows, columns)[operation](*given)

        return build
