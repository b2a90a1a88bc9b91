"""What is known of elementary functions: their ranges, their branches, and where they are continuous."""

from collections.abc import Callable, Iterator

import sympy as sp

from derivations.proofs.facts import Condition

Holds = Callable[[sp.Expr, bool], bool]

INCREASING = (sp.exp, sp.log, sp.atan, sp.tanh, sp.sinh, sp.erf, sp.asin, sp.asinh, sp.atanh)
BRANCHING = (sp.Abs, sp.Max, sp.Min, sp.sign, sp.Piecewise)

_ENTIRE = (sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.asinh, sp.erf, sp.erfc)
# The least and greatest values, and whether they are never reached.
_RANGES = {
    sp.sin: (-1, 1, False), sp.cos: (-1, 1, False), sp.tanh: (-1, 1, True), sp.erf: (-1, 1, True),
    sp.erfc: (0, 2, True), sp.atan: (-sp.pi / 2, sp.pi / 2, True),
    sp.asin: (-sp.pi / 2, sp.pi / 2, False), sp.acos: (0, sp.pi, False), sp.cosh: (1, sp.oo, False),
    sp.exp: (0, sp.oo, True),
}  # fmt: skip


def outermost(expr: sp.Expr) -> list[sp.Expr]:
    """The parts that are not rational functions of the names."""
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return list(dict.fromkeys(part for argument in expr.args for part in outermost(argument)))
    return [expr] if expr.free_symbols and not expr.is_Symbol else []


def range_of(call: sp.Expr, value: sp.Symbol, holds: Holds, integers: frozenset[sp.Symbol]) -> Iterator[Condition]:
    """Conditions that `value` meets if it is the value of the call."""

    def with_sign_of(gap: sp.Expr, *tests: sp.Expr) -> Iterator[Condition]:
        for sign in (1, -1):
            for strict in (True, False):
                if all(holds(sign * test, strict) for test in tests):
                    yield Condition.positive(sign * gap, strict)
                    return

    if call.func in _RANGES:
        low, high, strict = _RANGES[call.func]
        yield from (Condition.positive(value - low, strict), Condition.positive(high - value, strict))
    if call.is_Pow:
        base, exponent = call.args
        if exponent.is_Rational or holds(base, False):
            yield Condition.positive(value, holds(base, True))
            for sign in (1, -1):
                if holds(sign * exponent, False):
                    yield from (Condition(sign * c.expr, ">=") for c in with_sign_of(value - 1, base - 1))
        return
    if not isinstance(call, sp.Function) or len(call.args) != 1:
        return
    x = call.args[0]
    if isinstance(call, sp.floor | sp.ceiling):
        lost = x - value if isinstance(call, sp.floor) else value - x
        top, bottom = x.xreplace({name: sp.Dummy(integer=True) for name in integers}).as_numer_denom()
        yield Condition(lost, ">=")
        yield (
            Condition(1 - 1 / bottom - lost, ">=") if top.is_integer and bottom.is_Integer else Condition(1 - lost, ">")
        )
    elif isinstance(call, sp.log):
        yield from with_sign_of(value, x - 1)
    elif isinstance(call, INCREASING):
        yield from with_sign_of(value - call.func(0), x)
    elif isinstance(call, sp.sin):
        yield from with_sign_of(value, x, x * (sp.pi - x) * (sp.pi + x))
    elif isinstance(call, sp.cos):
        yield from (
            Condition.positive(value, strict)
            for strict in (True, False)
            if holds(sp.pi / 2 - x, strict) and holds(sp.pi / 2 + x, strict)
        )


def branches(call: sp.Expr) -> list[tuple[sp.Expr, list[Condition]]]:
    """Each formula that a piecewise function can take, with conditions that hold when it does."""
    x = call.args[0]
    if isinstance(call, sp.Abs):
        return [(x, [Condition(x, ">=")]), (-x, [Condition(-x, ">=")])]
    if isinstance(call, sp.sign):
        return [
            (sp.S.One, [Condition(x, ">")]),
            (sp.S.NegativeOne, [Condition(-x, ">")]),
            (sp.S.Zero, [Condition(x, "=")]),
        ]
    if isinstance(call, sp.Max | sp.Min):
        sign = 1 if isinstance(call, sp.Max) else -1
        return [(a, [Condition(sign * (a - b), ">=") for b in call.args if b != a]) for a in call.args]
    tests = [test for _, test in call.args]
    return [(value, _implied(sp.And(test, *map(sp.Not, tests[:i])))) for i, (value, test) in enumerate(call.args)]


def switches(expr: sp.Basic) -> list[sp.Expr]:
    """The expressions whose signs choose a branch, other than inside sums and integrals."""
    calls = sorted(
        (call for call in expr.atoms(*BRANCHING) if call.free_symbols <= expr.free_symbols), key=sp.default_sort_key
    )
    tests = (condition.expr for call in calls for _, conditions in branches(call) for condition in conditions)
    return list(
        dict.fromkeys(-test if test.could_extract_minus_sign() else test for test in tests if test.free_symbols)
    )


def _implied(test: sp.Basic) -> list[Condition]:
    parts = [part for part in sp.And.make_args(sp.to_nnf(test)) if part.is_Relational]
    return [
        Condition(p.lhs - p.rhs, p.rel_op.replace("==", "="))
        if p.rel_op in ("==", "!=")
        else Condition.positive(p.gts - p.lts, "=" not in p.rel_op)
        for p in parts
    ]


def is_continuous(expr: sp.Expr, x: sp.Symbol, holds: Holds) -> bool:
    """Defined and continuous in x on the set that `holds` speaks of."""
    if expr == x or not expr.has(x):
        return True
    if not all(is_continuous(part, x, holds) for part in expr.args):
        return False
    inner = expr.args[0]
    if expr.is_Pow:
        if expr.exp.is_Integer:
            return bool(expr.exp > 0) or holds(inner, True) or holds(-inner, True)
        return holds(inner, not (expr.exp.is_number and expr.exp.is_positive))
    if isinstance(expr, sp.log):
        return holds(inner, True)
    if isinstance(expr, sp.asin | sp.acos | sp.atanh):
        return holds(1 - inner**2, isinstance(expr, sp.atanh))
    if isinstance(expr, sp.tan):
        return holds(sp.cos(inner), True)
    return isinstance(expr, _ENTIRE)
