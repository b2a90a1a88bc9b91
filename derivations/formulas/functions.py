"""The functions and constants that every formula may use."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from derivations.formulas.bounds import check_small, exponential

CONSTANTS: dict[str, sp.Expr] = {
    "pi": sp.pi, "e": sp.E, "oo": sp.oo, "inf": sp.oo, "infinity": sp.oo, "euler_gamma": sp.EulerGamma,
}  # fmt: skip


def _small(function: Callable[..., Any]) -> Callable[..., Any]:
    """SymPy works these functions out exactly at once, which for a large argument never ends."""

    def guarded(*arguments: sp.Expr) -> Any:
        check_small(*arguments)
        return function(*arguments)

    return guarded


def _piecewise(*parts: Any) -> sp.Expr:
    """piecewise(value, condition, ..., otherwise)."""
    pieces: Sequence[Any] = [*parts, True] if len(parts) % 2 else parts
    return sp.Piecewise(*zip(pieces[::2], pieces[1::2], strict=True))


_ELEMENTARY = ("sin", "cos", "tan", "asin", "acos", "atan", "asinh", "acosh", "atanh", "tanh", "erf", "erfc", "sign")

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(sp, name) for name in _ELEMENTARY},
    **{f"arc{name[1:]}": getattr(sp, name) for name in _ELEMENTARY if name.startswith("a")},
    **{name: _small(getattr(sp, name)) for name in ("sinh", "cosh", "gamma", "loggamma", "factorial", "binomial")},
    "harmonic": _small(lambda n: sp.harmonic(n)),
    "zeta": _small(lambda s: sp.zeta(s)),
    "sqrt": lambda x: sp.sqrt(x),
    "cbrt": lambda x: sp.cbrt(x),
    "exp": exponential,
    "expm1": lambda x: exponential(x) - 1,
    "log": sp.log,
    "ln": lambda x: sp.log(x),
    "log1p": lambda x: sp.log(1 + x),
    "log2": lambda x: sp.log(x, 2),
    "log10": lambda x: sp.log(x, 10),
    "cot": sp.cot,
    "coth": sp.coth,
    "sec": lambda x: 1 / sp.cos(x),
    "sech": _small(lambda x: 1 / sp.cosh(x)),
    "atan2": sp.atan2,
    "lambertw": lambda x: sp.LambertW(x),
    "abs": sp.Abs,
    "Abs": sp.Abs,
    "min": sp.Min,
    "max": sp.Max,
    "floor": sp.floor,
    "ceil": sp.ceiling,
    "mod": sp.Mod,
    "piecewise": _piecewise,
}
