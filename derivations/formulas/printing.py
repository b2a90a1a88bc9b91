"""Print expressions as text that the parser reads back."""

import re

import sympy as sp
from sympy.printing.str import StrPrinter

_SPELLINGS = {"Abs": "abs", "Min": "min", "Max": "max", "Mod": "mod", "ceiling": "ceil", "LambertW": "lambertw"}


class _Text(StrPrinter):
    def _print_Exp1(self, expr: sp.Expr) -> str:
        return "exp(1)"

    def _print_EulerGamma(self, expr: sp.Expr) -> str:
        return "euler_gamma"


def to_text(expr: sp.Basic) -> str:
    text = _Text().doprint(expr).replace("**", "^")
    return re.sub(rf"\b({'|'.join(_SPELLINGS)})\(", lambda match: f"{_SPELLINGS[match[1]]}(", text)
