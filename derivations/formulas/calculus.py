"""Sums, products, integrals, derivatives and limits in formulas. Reading one computes nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from derivations.errors import InputError
from derivations.formulas.bounds import substituted
from derivations.formulas.matrices import Matrix, stacked, summed
from derivations.formulas.parser import Scope, symbol
from derivations.formulas.printing import to_text

MOST_DERIVATIVES = 20


# SymPy finds the sign of a "number" by evaluating it, which for a sum or an integral can take minutes.
class Sum(sp.Sum):
    is_number = False


class Product(sp.Product):
    is_number = False


class Integral(sp.Integral):
    is_number = False


class Limit(sp.Expr):
    """Limit(body, variable, point, side). The side is 1 from above, -1 from below and 0 from both."""

    is_commutative = True
    is_number = False

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return (self.args[0].free_symbols - {self.args[1]}) | self.args[2].free_symbols


class Unknown(sp.Function):
    """Unknown(name, orders, *arguments): a smooth function that nothing is known of, or a derivative of it."""

    is_real = True
    is_number = False

    def fdiff(self, argindex: int = 3) -> sp.Expr:
        name, orders, *arguments = self.args
        return Unknown(name, sp.Tuple(*(k + int(i == argindex) for i, k in enumerate(orders, 3))), *arguments)

    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        return sp.Add(*(self.fdiff(i) * argument.diff(variable) for i, argument in enumerate(self.args[2:], 3)))

    def _eval_evalf(self, prec: int) -> None:
        return None


class Diff(sp.Function):
    """Diff(body, variable, order), not yet carried out."""

    is_real = True
    is_number = False


def unknown_function(name: str) -> Callable[..., sp.Expr]:
    def call(first: sp.Expr, *others: sp.Expr) -> sp.Expr:
        return Unknown(sp.core.symbol.Str(name), sp.Tuple(*[0] * (1 + len(others))), first, *others)

    return call


def with_calculus(scope: Scope, index: sp.Symbol | None = None, moving: frozenset[sp.Symbol] = frozenset()) -> Scope:
    """`moving` are the variables of a recursion, which change with `index` although no formula shows it."""

    def bound(build: Callable[..., Any], body: Any, variable: Any, *ends: Any) -> Any:
        if not isinstance(variable, sp.Dummy) or not all(isinstance(part, sp.Expr) for part in (body, *ends)):
            raise TypeError
        outer = symbol(variable.name)
        if outer == index and body.free_symbols & moving:
            raise InputError(
                f"it runs over {index} along the orbit. Add a variable that accumulates it to the recursion"
            )
        if variable.name not in scope.names and sp.Tuple(*ends).has(variable):
            raise InputError(f"the limits use {variable.name}, which runs between them. Rename it")
        # A definition may have been written in terms of the declared name that this variable hides.
        return build(body.xreplace({outer: variable}), variable, *(end.xreplace({variable: outer}) for end in ends))

    whole, real = partial(sp.Dummy, integer=True), partial(sp.Dummy, real=True)
    binding: dict[str, tuple[Callable[..., Any], Callable[[str], sp.Symbol]]] = {
        "sum": (_sum, whole),
        "product": (lambda body, k, first, last: Product(body, (k, first, last)), whole),
        "integral": (lambda body, x, a, b: Integral(body, (x, a, b)), real),
        "limit": (_limit, real),
        "at": (
            lambda body, x, value: sp.Subs(body, x, value) if body.has(Diff) else substituted(body, {x: value}),
            real,
        ),
        "stack": (stacked, whole),
    }
    functions = {name: partial(bound, build) for name, (build, _) in binding.items()}
    binders = {name: kind for name, (_, kind) in binding.items()}
    return Scope(scope.names, {**functions, "diff": _diff, **scope.functions}, {**binders, **scope.binders})


def _sum(body: sp.Expr, k: sp.Symbol, first: sp.Expr, last: sp.Expr) -> sp.Expr:
    return summed(body, k, first, last) if isinstance(body, Matrix) else Sum(body, (k, first, last))


def _limit(body: sp.Expr, x: sp.Symbol, point: sp.Expr, side: sp.Expr = sp.S.Zero) -> sp.Expr:
    if side not in (-1, 0, 1):
        raise InputError("the side of a limit is 1 (from above) or -1 (from below)")
    return Limit(body, x, point, -sp.sign(point) if point.is_infinite else side)


def _diff(body: sp.Expr, variable: sp.Symbol, order: sp.Expr = sp.S.One) -> sp.Expr:
    if not isinstance(variable, sp.Symbol):
        raise InputError("a derivative is taken in a declared name. Write diff(f, x) or diff(f, x, 2)")
    if not (order.is_Integer and 0 <= order <= MOST_DERIVATIVES):
        raise InputError(f"the order of a derivative is a whole number up to the limit of {MOST_DERIVATIVES}")
    return Diff(body, variable, order)


def written(expr: sp.Basic) -> str:
    """The expression in the claim language."""
    return to_text(_as_calls(expr))


def _as_calls(expr: Any) -> Any:
    def call(name: str, *arguments: Any) -> sp.Expr:
        return sp.Function(name)(*map(_as_calls, arguments))

    if isinstance(expr, sp.Dummy):
        return sp.Symbol(expr.name)
    if isinstance(expr, sp.Sum | sp.Product | sp.Integral):
        result = expr.function
        for limits in expr.limits:
            result = call(type(expr).__name__.lower(), result, *limits)
        return result
    if isinstance(expr, Limit):
        return call("limit", *expr.args[: 3 if expr.args[2].is_infinite or not expr.args[3] else 4])
    if isinstance(expr, Diff):
        return call("diff", *expr.args[: 2 if expr.args[2] == 1 else 3])
    if isinstance(expr, sp.Subs):
        return call("at", expr.expr, *expr.variables, *expr.point)
    if isinstance(expr, sp.Piecewise):
        return call("piecewise", *(part for piece in expr.args for part in piece if part is not sp.true))
    if isinstance(expr, Unknown):
        return _as_calls(_as_derivative(expr))
    return expr.func(*map(_as_calls, expr.args)) if expr.args else expr


def _as_derivative(call: Unknown) -> sp.Expr:
    name, orders, *arguments = call.args
    places = [
        a if a.is_Symbol or not k else sp.Dummy(f"s{i or ''}")
        for i, (a, k) in enumerate(zip(arguments, orders, strict=True))
    ]
    result = sp.Function(name.name)(*places)
    for place, argument, order in zip(places, arguments, orders, strict=True):
        result = Diff(result, place, order) if order else result
        result = result if place == argument else sp.Function("at")(result, place, argument)
    return result
