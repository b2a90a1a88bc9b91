"""Carry out derivatives, gather sums and integrals over one range, and put them in closed form."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.simplify.fu import TR8

from derivations.errors import Abstain
from derivations.formulas.calculus import At, Diff, Integral, Limit, Sum, Unknown, written
from derivations.formulas.matrices import Matrix
from derivations.proofs.facts import Condition, Facts, linear, ordered
from derivations.proofs.normal import vanishes
from derivations.proofs.signs import nonzero, positive, resolved

OPERATORS = (sp.Sum, sp.Product, sp.Integral, Limit)
_MOST_TERMS = 100
_MOST_NODES = 200_000


def differentiated(expr: sp.Expr, facts: Facts, rates: dict[sp.Symbol, dict[sp.Symbol, sp.Expr]]) -> sp.Expr:
    """`rates[t]` has the derivative in t of each variable that moves with it."""

    def derivative(body: sp.Expr, x: sp.Symbol, order: sp.Integer) -> sp.Expr:
        body = _without_kinks(body, facts)
        for _ in range(order):
            moving = {x: sp.S.One, **rates.get(x, {})}
            jumps = [
                call
                for part in body.atoms(sp.Integral)
                for call in part.atoms(sp.Piecewise, sp.sign)
                if call.has(*moving)
            ]
            if jumps or any(part.has(*moving) for part in body.atoms(Matrix, Limit)):
                raise Abstain(f"the derivative of {written(body)} is out of reach")
            body = sp.Add(*(_slope(body, name) * rate for name, rate in moving.items()))
            # Away from its kink, a function has its ordinary derivative.
            body = body.replace(sp.DiracDelta, lambda *_: sp.S.Zero)
            if body.has(sp.Derivative, sp.nan) or sum(1 for _ in sp.preorder_traversal(body)) > _MOST_NODES:
                raise Abstain(f"the derivative in {x.name} is out of reach")
        return body

    def step(node: Any) -> sp.Expr:
        return derivative(*node.args) if isinstance(node, Diff) else node.args[0].xreplace({node.args[1]: node.args[2]})

    return expr.replace(lambda e: isinstance(e, Diff | At), step)


@lru_cache(maxsize=4096)
def _slope(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The derivative. Sums, products and Leibniz's rule are done here, which is many times quicker than in SymPy."""
    if not expr.has(x):
        return sp.S.Zero
    if expr.is_Add:
        return sp.Add(*(_slope(term, x) for term in expr.args))
    if expr.is_Mul:
        return sp.Add(
            *(sp.Mul(*expr.args[:i], _slope(factor, x), *expr.args[i + 1 :]) for i, factor in enumerate(expr.args))
        )
    if isinstance(expr, sp.Integral):
        body, (z, a, b) = innermost_first(expr)
        ends = (sign * body.xreplace({z: end}) * _slope(end, x) for sign, end in ((-1, a), (1, b)) if end.has(x))
        return sp.Add(*ends) + (Integral(inside, (z, a, b)) if (inside := _slope(body, x)) != 0 else 0)
    if isinstance(expr, Unknown):
        return sp.Add(*(expr.fdiff(i) * _slope(argument, x) for i, argument in enumerate(expr.args[2:], 3)))
    return expr.fdiff() * _slope(expr.args[0], x) if isinstance(expr, sp.sin | sp.cos | sp.exp) else expr.diff(x)


def _without_kinks(expr: sp.Expr, facts: Facts) -> sp.Expr:
    return expr.replace(lambda e: isinstance(e, sp.Integral), lambda e: _split_at_kinks(e, facts))


def _split_at_kinks(integral: sp.Integral, facts: Facts) -> sp.Expr:
    if len(integral.limits) > 1:
        return integral
    body, (z, a, b) = integral.function, integral.limits[0]
    for size in ordered(body.atoms(sp.Abs, sp.sign)):
        if (line := linear(size.args[0], z)) and line[0].is_Number:
            root, rising = -line[1] / line[0], sp.sign(line[0]) * (size.args[0] if isinstance(size, sp.Abs) else 1)
            if positive(root - a, False, facts) and positive(b - root, False, facts):
                parts = (
                    Integral(body.xreplace({size: -rising}), (z, a, root)),
                    Integral(body.xreplace({size: rising}), (z, root, b)),
                )
                return sp.Add(*(_split_at_kinks(part, facts) for part in parts))
    return integral


def innermost_first(node: Any) -> tuple[sp.Expr, sp.Tuple]:
    """The body and the outermost limits, since SymPy merges nested sums and integrals into one."""
    return node.func(node.function, *node.limits[:-1]) if len(node.limits) > 1 else node.function, node.limits[-1]


def _is_forward(first: sp.Expr, last: sp.Expr, facts: Facts) -> bool:
    """SymPy gives a backward range a negative sum, and our sums over one are empty."""
    whole = all(end.is_infinite or end.xreplace(facts.assumed).is_integer for end in (first, last))
    return whole and (last is sp.oo or first is -sp.oo or bool(positive(last + 1 - first, False, facts)))


def unrolled(expr: sp.Expr, facts: Facts) -> sp.Expr:
    """Short sums and products written out, and one that ends at n + 2 as one that ends at n and two more terms."""

    def terms(node: Any) -> sp.Expr:
        body, (k, first, last) = innermost_first(node)
        join = sp.Add if isinstance(node, sp.Sum) else sp.Mul
        if (last - first).is_Integer and last - first < _MOST_TERMS:
            return join(*(unrolled(body.xreplace({k: first + i}), facts) for i in range(last - first + 1)))
        extra, end = last.as_coeff_Add()
        for kept in range(extra if extra.is_Integer and extra < _MOST_TERMS and end != 0 else 0):
            if _is_forward(first, end + kept, facts):
                return join(
                    node.func(body, (k, first, end + kept)),
                    *(body.xreplace({k: end + i}) for i in range(kept + 1, extra + 1)),
                )
        return node

    return expr.replace(lambda e: isinstance(e, sp.Sum | sp.Product), terms)


def gathered(expr: sp.Expr, facts: Facts) -> tuple[sp.Expr, list[Any]]:
    """The part outside all sums and integrals, and one sum or integral for each range, unless its body vanishes."""
    if not expr.has(sp.Sum, sp.Integral):
        return expr, []
    expr = _without_kinks(expr, facts)
    names = {node: sp.Dummy(real=True) for node in ordered(expr.atoms(sp.Sum, sp.Integral))}
    hidden = expr.xreplace(names)
    bodies: dict[tuple[Any, ...], sp.Expr] = defaultdict(lambda: sp.S.Zero)
    variables: dict[tuple[Any, ...], sp.Symbol] = {}
    for node, name in names.items():
        weight = hidden.diff(name)
        if weight.has(*names.values()) or not hidden.is_polynomial(name):
            return expr, []
        body, (z, a, b) = innermost_first(node)
        key = (node.func, sp.expand(a), sp.expand(b))
        bodies[key] += weight * body.xreplace({z: variables.setdefault(key, z)})
    outside, left = sp.S(hidden.xreplace(dict.fromkeys(names.values(), sp.S.Zero))), []
    for (kind, a, b), body in bodies.items():
        z = variables[kind, a, b]
        if vanishes(body.xreplace(facts.assumed)):
            continue
        if kind is Sum and (b - a).is_finite and not (constant := sp.expand(body)).has(z) and _is_forward(a, b, facts):
            outside += (b - a + 1) * constant
        else:
            left.append(kind(body, (z, a, b)))
    return outside, left


def within(node: Any, facts: Facts) -> Facts | None:
    """The facts inside a sum or an integral, if its range runs upwards."""
    z, a, b = node.limits[-1]
    if isinstance(node, sp.Integral) and not (b is sp.oo or a is -sp.oo or positive(b - a, False, facts)):
        return None
    inside = facts.plus(*(Condition.positive(gap, isinstance(node, sp.Integral)) for gap in (z - a, b - z)))
    return Facts(inside.conditions, inside.integers | ({z} if z.is_integer else set()))


def in_closed_form(expr: sp.Expr, facts: Facts) -> sp.Expr:
    """With each sum, product, integral and limit that SymPy can do replaced by its value."""

    def value(node: Any) -> sp.Expr:
        if node.has(Matrix) or (node.has(Unknown) and not isinstance(node, sp.Integral)):
            return node
        if isinstance(node, Limit):
            body, x, point, side = node.xreplace(facts.assumed).args
            result = sp.limit(body, x, point, {1: "+", -1: "-", 0: "+-"}[int(side)])
        elif isinstance(node, sp.Integral):
            result = _of_waves(node, facts)
            result = node.xreplace(facts.assumed).doit() if result is None and not node.has(Unknown) else result
        elif all(_is_forward(first, last, facts) for _, first, last in node.limits):
            result = node.xreplace(facts.assumed).doit()
        else:
            return node
        if result is None or result.has(sp.Limit, sp.AccumBounds, sp.nan, sp.zoo, sp.I):
            return node
        return resolved(facts.plain(result), facts)

    return _without_kinks(expr, facts).replace(lambda e: isinstance(e, OPERATORS), value)


def _of_waves(integral: sp.Integral, facts: Facts) -> sp.Expr | None:
    """The integral of a polynomial times sines and cosines, on which SymPy's general method takes seconds."""
    body, (z, a, b) = innermost_first(integral)
    waves = {call: sp.Dummy() for call in body.atoms(sp.sin, sp.cos) if linear(call.args[0], z)}
    if a.is_infinite or b.is_infinite or not body.xreplace(waves).is_polynomial(z, *waves.values()):
        return None
    before = None
    while body != before:
        before, body = body, sp.Add(*map(TR8, sp.Add.make_args(sp.expand(body, power_base=False))))
    primitive = sp.S.Zero
    for term in sp.Add.make_args(body):
        factor, wave = term.as_independent(*(call for call in term.atoms(sp.sin, sp.cos) if call.has(z)), as_Add=False)
        if wave == 1 or not wave.has(z):
            primitive += sp.Poly(term, z).integrate().as_expr()
            continue
        if not isinstance(wave, sp.sin | sp.cos) or not nonzero(rate := wave.args[0].diff(z), facts):
            return None
        while factor != 0:  # by parts
            wave = -wave.diff(z) / rate**2
            primitive, factor = primitive + factor * wave, -factor.diff(z)
    return primitive.xreplace({z: b}) - primitive.xreplace({z: a})
