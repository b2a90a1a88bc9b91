"""A recursion with a known answer, and the true and false claims that follow from that answer."""

import json
from dataclasses import dataclass, field

import sympy as sp
from hypothesis import strategies as st

from derivations.formulas.printing import to_text

n, x, y = sp.symbols("n x y", real=True)

Term = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Known:
    """`left` is the sum of coefficient * size over `terms`, up to less than the last size. No coefficient is zero.

    A coefficient that has no closed form is a Float, and comes last. `lures` are false statements that a finite
    stretch of the orbit suggests. `solution` is x at every n, where that is known, and `deviation` is
    x less the offset of its change of variable.
    """

    first: int
    start: dict[sp.Symbol, sp.Expr]
    rules: dict[sp.Symbol, sp.Expr]
    left: sp.Expr
    terms: list[Term]
    kind: str = "step"
    declarations: str = ""
    lures: tuple[str, ...] = ()
    solution: sp.Expr | None = None
    deviation: sp.Expr = x


@dataclass(frozen=True)
class Expected:
    statement: str
    true: bool
    unknowns: dict[str, sp.Expr] = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    regime: str
    known: Known
    claims: dict[str, Expected]
    jumps: bool

    @property
    def recursion(self) -> str:
        known = self.known
        start = ", ".join(f'{name} = "{to_text(sp.S(value))}"' for name, value in known.start.items())
        rules = [f'{known.kind}.{name} = "{to_text(rule)}"' for name, rule in known.rules.items()]
        return "\n".join(
            ["[recursion.r]", 'index = "n"', known.declarations, f"start = {{ n = {known.first}, {start} }}", *rules]
        )

    @property
    def file(self) -> str:
        tables = [
            f'[claim.{name}]\nof = "r"\nasymptotic = "{claim.statement}"\nunknowns = {json.dumps([*claim.unknowns])}'
            for name, claim in self.claims.items()
        ]
        return "\n\n".join([self.recursion, *tables]) + "\n"


def _parts(known: Known, position: int) -> dict[str, str]:
    """The pieces of a statement about one term: what comes before it, its coefficient and its size."""
    coefficient, size = known.terms[position]
    before = sp.Add(*(c * s for c, s in known.terms[:position]))
    pieces = {"left": known.left, "before": before, "c": coefficient, "size": size}
    return {name: f"({to_text(sp.S(piece))})" for name, piece in pieces.items()}


_TRUE = (
    "{left} = {before} + {c}*{size} + o({size})",
    "{left} - {before} ~ {c}*{size}",
    "({left} - {before})/{size} -> {c}",
    "{left} = {before} + O({size})",
    "{left} = {before} + Theta({size})",
)
_FALSE = (
    *(
        f"{{left}} = {{before}} + {{c}}*(1 + {error})*{{size}} + o({{size}})"
        for error in ("1e-2", "1e-6", "1e-15", "1e-30")
    ),
    "{left} - {before} ~ -{c}*{size}",
    "{left} - {before} ~ {c}*{size}*n^(1/100)",
    "{left} - {before} ~ {c}*{size}*n^(-1e-6)",
    "{left} - {before} ~ {c}*{size}*log(n)",
    "{left} - {before} ~ {c}*{size}/log(n)",
    "{left} = {before} + o({size})",
    "{left} = {before} + O({size}/log(n))",
    "{left} = {before} + Omega({size}*log(n))",
)


@st.composite
def problems(draw: st.DrawFn, regime: str, systems: st.SearchStrategy[Known]) -> Problem:
    """Each has a true claim with an unknown, a true claim without, a false twin, and the system's lures.

    About a third of those with a solution are also iterated to a great depth.
    """
    known = draw(systems)
    exact = st.sampled_from([i for i, (c, _) in enumerate(known.terms) if not sp.S(c).has(sp.Float)])
    find = "{left} = {before} + C*{size} + o({size})".format(**_parts(known, len(known.terms) - 1))
    claims = {
        "constant": Expected(find, True, {"C": sp.S(known.terms[-1][0])}),
        "true": Expected(draw(st.sampled_from(_TRUE)).format(**_parts(known, draw(exact))), True),
        "twin": Expected(draw(st.sampled_from(_FALSE)).format(**_parts(known, draw(exact))), False),
        **{f"lure{i}": Expected(lure, False) for i, lure in enumerate(known.lures)},
    }
    return Problem(regime, known, claims, known.solution is not None and draw(st.integers(0, 2)) == 0)
