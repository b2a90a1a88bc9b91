"""Print expressions as text that the parser reads back, and as LaTeX."""

import re
from collections.abc import Mapping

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


def _symbol_latex(name: str) -> str:
    stem, star = re.subn(r"_star(?=_|$)", "", name)
    base, *subscripts = stem.split("_")
    head = sp.latex(sp.Symbol(base)) if base else ""
    if head == base and len(base) > 1:
        head = rf"\mathrm{{{base}}}"
    if subscripts:
        head = f"{{{head}}}" if "_" in head else head
        head += "_{" + ",".join(sp.latex(sp.Symbol(s)) if s.isalpha() and len(s) < 3 else rf"\mathrm{{{s}}}" for s in subscripts) + "}"
    return f"{{{head}^{{*}}}}" if star else head


def to_latex(expr: sp.Basic, notation: Mapping[str, str] | None = None) -> str:
    """`notation` gives the paper's LaTeX for a name."""
    names = {s: (notation or {}).get(s.name) or _symbol_latex(s.name) for s in expr.atoms(sp.Symbol)}
    return str(sp.latex(expr, symbol_names=names, inv_trig_style="full", ln_notation=False))
