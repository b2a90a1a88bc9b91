"""Activations by name or formula, their kinks, and the closed forms of their duals T = E[phi(u) phi(v)]."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from itertools import pairwise

import sympy as sp

from derivations.errors import InputError, suggestion
from derivations.formulas.derived import from_sympy
from derivations.formulas.parser import Scope, parse_scalar
from derivations.formulas.symbolic import symbol, symbolic
from derivations.formulas.tree import Formula

X = symbol("x")
# The variances of u and v, and their covariance.
Q1, Q2 = sp.symbols("q1 q2", positive=True)
Q12 = symbol("q12")

MOST_KINKS = 8
_USUAL_LEAK = sp.Rational(1, 100)
# With these, selu takes a standard normal input to mean 0 and variance 1, to 31 digits (Klambauer et al. 2017).
_SELU_SCALE = sp.Rational("1.0507009873554804934193349852946")
_SELU_ALPHA = sp.Rational("1.6732632423543772848170429916717")


def _sigmoid(x: sp.Expr) -> sp.Expr:
    return (1 + sp.tanh(x / 2)) / 2


def _leaky_relu(x: sp.Expr, slope: sp.Expr = _USUAL_LEAK) -> sp.Expr:
    return sp.Piecewise((x, x > 0), (slope * x, True))


def _elu(x: sp.Expr, scale: sp.Expr = sp.S.One) -> sp.Expr:
    return sp.Piecewise((x, x > 0), (scale * (sp.exp(x) - 1), True))


def _selu(x: sp.Expr) -> sp.Expr:
    return sp.Piecewise((_SELU_SCALE * x, x > 0), (_SELU_SCALE * _SELU_ALPHA * (sp.exp(x) - 1), True))


def _softplus(x: sp.Expr) -> sp.Expr:
    return sp.log(1 + sp.exp(x))


_NAMED: dict[str, Callable[..., sp.Expr]] = {
    "relu": lambda x: sp.Max(x, 0),
    "leaky_relu": _leaky_relu,
    "abs": lambda x: sp.Abs(x),
    "linear": lambda x: x,
    "identity": lambda x: x,
    "erf": lambda x: sp.erf(x),
    "gelu": lambda x: x * (1 + sp.erf(x / sp.sqrt(2))) / 2,
    "sin": lambda x: sp.sin(x),
    "cos": lambda x: sp.cos(x),
    "tanh": lambda x: sp.tanh(x),
    "sigmoid": _sigmoid,
    "softplus": _softplus,
    "silu": lambda x: x * _sigmoid(x),
    "swish": lambda x: x * _sigmoid(x),
    "mish": lambda x: x * sp.tanh(_softplus(x)),
    "elu": _elu,
    "selu": _selu,
    "hardtanh": lambda x: sp.Max(-1, sp.Min(1, x)),
}


def _two_slopes(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """Cho and Saul's arc-cosine kernel, for phi = left*x + (right - left)*relu(x)."""
    c = Q12 / sp.sqrt(Q1 * Q2)
    arc_cosine = sp.sqrt(Q1 * Q2) * (sp.sqrt(1 - c**2) + (sp.pi - sp.acos(c)) * c) / (2 * sp.pi)
    return left * right * Q12 + (right - left) ** 2 * arc_cosine


def _gelu_dual() -> sp.Expr:
    scale = sp.sqrt((1 + Q1) * (1 + Q2))
    z = Q12 / scale
    root = sp.sqrt(1 - z**2)
    return (Q12 * (sp.pi / 2 + sp.asin(z)) + (z**2 / root + Q1 * Q2 * root) / scale) / (2 * sp.pi)


_SMOOTH_DUALS = {
    "erf": 2 / sp.pi * sp.asin(2 * Q12 / sp.sqrt((1 + 2 * Q1) * (1 + 2 * Q2))),
    "gelu": _gelu_dual(),
    "sin": sp.exp(-(Q1 + Q2) / 2) * sp.sinh(Q12),
}


@dataclass(frozen=True)
class Activation:
    """A continuous function that is `pieces[i]` between `kinks[i - 1]` and `kinks[i]`."""

    name: str
    phi: sp.Expr
    kinks: tuple[sp.Expr, ...]
    pieces: tuple[sp.Expr, ...]

    @property
    def smooth(self) -> bool:
        return not self.kinks

    @property
    def slopes(self) -> tuple[sp.Expr, sp.Expr] | None:
        """The slopes left and right of zero, if phi(s*x) = s*phi(x) for all s > 0."""
        left, right = sp.expand(self.pieces[0] / X), sp.expand(self.pieces[-1] / X)
        return (left, right) if self.kinks in ((), (0,)) and left.is_number and right.is_number else None

    @property
    def parity(self) -> int:
        """1 for an even function, -1 for an odd one, and 0 if it is not known to be either."""
        if self.kinks != tuple(-kink for kink in reversed(self.kinks)):
            return 0
        mirrored = [piece.subs(X, -X) for piece in reversed(self.pieces)]
        signs = (s for s in (1, -1) if all(a - s * b == 0 for a, b in zip(self.pieces, mirrored, strict=True)))
        return next(signs, 0)

    def dual(self, q1: sp.Expr, q2: sp.Expr, q12: sp.Expr) -> sp.Expr | None:
        """E[phi(u) phi(v)] in closed form, or None. By Price's theorem, its derivative in q12 is the dual of phi'.

        >>> activation("relu").dual(1, 1, 0)
        1/(2*pi)
        """
        closed = _closed_form(self)
        return None if closed is None else closed.xreplace({Q1: sp.S(q1), Q2: sp.S(q2), Q12: sp.S(q12)})


@cache
def _closed_form(of: Activation) -> sp.Expr | None:
    if of.slopes:
        return _two_slopes(*of.slopes)
    # a*f(b*x) has the dual of f, rescaled.
    for name, closed in _SMOOTH_DUALS.items():
        (inner,) = _NAMED[name](X).atoms(sp.erf, sp.sin)
        for stretch in filter(
            lambda b: b.is_number, (call.args[0] / inner.args[0] for call in of.phi.atoms(inner.func))
        ):
            factor = sp.factor_terms(of.phi) / sp.factor_terms(_NAMED[name](stretch * X))
            if factor.is_number:
                return factor**2 * closed.xreplace({q: stretch**2 * q for q in (Q1, Q2, Q12)})
    return None


def _on_formulas(function: Callable[..., sp.Expr]) -> Callable[..., Formula]:
    return wraps(function)(lambda *arguments: from_sympy(function(*map(symbolic, arguments))))


_SCOPE = Scope(functions={name: _on_formulas(function) for name, function in _NAMED.items()}).declaring("x")


@cache
def activation(text: str) -> Activation:
    """From a name, such as `tanh` or `leaky_relu(0.2)`, or from a formula in x, in which the names are functions."""
    name = text.strip()
    try:
        phi = parse_scalar(_as_formula(name), _SCOPE)
        kinks = _kinks(phi)
        pieces = tuple(_branch(phi, point) for point in _between(kinks))
        _check(kinks, pieces)
    except InputError as error:
        raise InputError(f"the activation '{name}': {error}") from error
    real = [i for i in range(len(kinks)) if pieces[i] != pieces[i + 1] or pieces[i].has(sp.Pow)]
    return Activation(name, phi, tuple(kinks[i] for i in real), (pieces[0], *(pieces[i + 1] for i in real)))


def _as_formula(text: str) -> str:
    call = re.fullmatch(r"([A-Za-z][A-Za-z_-]+)\s*(?:\(([^x]*)\))?", text)
    if not call:
        return text
    by_letters = {name.replace("_", ""): name for name in _NAMED}
    name = by_letters.get(re.sub("[_-]", "", call[1]).lower())
    if name:
        return f"{name}(x, {call[2]})" if call[2] else f"{name}(x)"
    if call[2] is None and "-" not in text:
        advice = suggestion(text, _NAMED) or f" The names are {', '.join(_NAMED)}."
        raise InputError(f"there is none of that name.{advice} A formula in x will do, too")
    return text


def _kinks(phi: sp.Expr) -> tuple[sp.Expr, ...]:
    """Every point where a branch may change. Inner switches are found first, and split the line for outer ones."""
    if phi.has(sp.floor, sp.ceiling, sp.Mod):
        raise InputError(f"it has more than the limit of {MOST_KINKS} kinks")
    found: list[sp.Expr] = []
    for node in sp.postorder_traversal(phi):
        for test in _switches(node):
            ends = pairwise([-sp.oo, *found, sp.oo])
            for point, (low, high) in zip(_between(tuple(found)), ends, strict=True):
                found = sorted({*found, *_zeros(_branch(test, point), sp.Interval.open(low, high))})
            if len(found) > MOST_KINKS:
                raise InputError(f"it has more than the limit of {MOST_KINKS} kinks")
    return tuple(found)


def _switches(node: sp.Basic) -> list[sp.Expr]:
    if isinstance(node, sp.Abs | sp.sign):
        return [node.args[0]]
    if isinstance(node, sp.Max | sp.Min):
        return [a - b for i, a in enumerate(node.args) for b in node.args[:i]]
    return [node.lhs - node.rhs] if isinstance(node, sp.Rel) else []


def _zeros(test: sp.Expr, domain: sp.Interval) -> list[sp.Expr]:
    zeros = sp.solveset(test, X, domain) if test.has(X) else sp.S.EmptySet
    if zeros is not sp.S.EmptySet and not isinstance(zeros, sp.FiniteSet):
        raise InputError(f"its kinks, where {test} = 0, cannot be listed. Write it with piecewise(..., x < a, ...)")
    return list(zeros)


def _between(kinks: tuple[sp.Expr, ...]) -> list[sp.Expr]:
    """One point inside each piece."""
    ends = [kinks[0] - 1, *kinks, kinks[-1] + 1] if kinks else [sp.S.Zero, sp.S.One]
    return [(low + high) / 2 for low, high in pairwise(ends)]


def _branch(expr: sp.Expr, point: sp.Expr) -> sp.Expr:
    """The formula without switches that agrees with `expr` near `point`."""
    if isinstance(expr, sp.Piecewise):
        value = next((value for value, condition in expr.args if condition.subs(X, point)), None)
        if value is None:
            raise InputError(f"it has no value at x = {point}")
        return _branch(value, point)
    if not expr.has(X) or expr == X:
        return expr
    parts = [_branch(part, point) for part in expr.args]
    if isinstance(expr, sp.Abs | sp.sign):
        sign = sp.sign(parts[0].subs(X, point))
        return sign * parts[0] if isinstance(expr, sp.Abs) else sign
    if isinstance(expr, sp.Max | sp.Min):
        return (max if isinstance(expr, sp.Max) else min)(parts, key=lambda part: part.subs(X, point).n(30))
    # Rebuilding a power may bring a switch back, as sqrt(x^2) does.
    rebuilt = expr.func(*parts)
    return _branch(rebuilt, point) if rebuilt != expr and rebuilt.has(sp.Abs, sp.sign) else rebuilt


def _check(kinks: tuple[sp.Expr, ...], pieces: tuple[sp.Expr, ...]) -> None:
    if not any(piece.has(X) for piece in pieces) and len(set(pieces)) == 1:
        raise InputError("it does not depend on x")
    for kink, (left, right) in zip(kinks, pairwise(pieces), strict=True):
        gap = (left - right).subs(X, kink).n(30, chop=True)
        if gap != 0:
            raise InputError(f"it jumps at x = {kink}, so chi_1 and the NTK are infinite")
    for point in map(sp.Integer, (0, 1, -1, 3, -3)):
        value = pieces[sum(bool(point > kink) for kink in kinks)].evalf(15, subs={X: point})
        if not value.is_real:
            raise InputError(f"it has no finite real value at x = {point}")
