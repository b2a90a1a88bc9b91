"""Print expressions as text that the parser reads back."""

import re
from functools import lru_cache

import sympy as sp
from mpmath.libmp import prec_to_dps, to_str
from sympy.printing.str import StrPrinter

_SPELLINGS = {"Abs": "abs", "Min": "min", "Max": "max", "Mod": "mod", "ceiling": "ceil", "LambertW": "lambertw"}


class _Text(StrPrinter):
    def _print_Exp1(self, expr: sp.Expr) -> str:
        return "exp(1)"

    def _print_Float(self, expr: sp.Float) -> str:
        """With exactly the digits that it was given."""
        return str(to_str(expr._mpf_, prec_to_dps(expr._prec), strip_zeros=False)).rstrip(".").replace(".e", "e")

    def _print_EulerGamma(self, expr: sp.Expr) -> str:
        return "euler_gamma"


@lru_cache(maxsize=4096)
def to_text(expr: sp.Basic) -> str:
    text = _Text().doprint(expr).replace("**", "^")
    return re.sub(rf"\b({'|'.join(_SPELLINGS)})\(", lambda match: f"{_SPELLINGS[match[1]]}(", text)
