"""`verify expand`: the expansion of an orbit, exactly where that can be had."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import sympy as sp
from flint import arb

from derivations import limits
from derivations.claims.model import Case
from derivations.common.errors import InputError, Undecided
from derivations.common.validation import whole_number
from derivations.errors import Abstain
from derivations.expansion.display import merged, regime, wave_head, wave_regime, wave_terms
from derivations.expansion.solver import Expansion, constant_value
from derivations.formulas.printing import to_text
from derivations.formulas.symbolic import symbolic as to_sympy
from derivations.formulas.tree import Formula
from derivations.series.evaluation import sum_text
from derivations.series.exact import Symbolic
from derivations.series.logarithms import exponents_of
from derivations.series.scales import Monomial
from derivations.series.series import BeyondRemainder, Series, moved
from derivations.series.shifts import by_growth
from numerics.estimate import decimal, known_digits, precision
from verify.analysis import derived_laws
from verify.analysis.context import Context
from verify.analysis.law_checks import check_derived_law, require_visible_sums
from verify.analysis.problem import AsymptoticProblem
from verify.judges.asymptotic.hidden import expansion_hides_a_term
from verify.options import seconds_for
from verify.processes import bounded
from verify.recursions.source import Source, read_formula, read_source

# Cancellation in a formula can cost orders, so the solver is asked for up to this many more.
_SPARE_ORDERS = 5
# A plain formula must have a value at one of these indices. At the larger, a tower of exponentials overflows.
_PROBES, _PROBE_DIGITS = (10**6, 20), 200


@dataclass(frozen=True)
class Expansions:
    """Each variable is the sum of its `terms`, largest first, plus O(its remainder), or exactly that if it has none.

    `constants` has the values of the symbols that the start fixes, and `equations` what a fixed point solves.
    """

    terms: dict[str, list[sp.Expr]]
    remainders: dict[str, sp.Expr | None]
    regimes: dict[str, str]
    constants: dict[str, str]
    equations: dict[str, sp.Expr]
    exact: bool
    derived_at: dict[str, str]
    # How the user writes each name, as in x(n), and how the equations were read.
    labels: dict[str, str] = field(default_factory=dict)
    readings: tuple[str, ...] = ()
    # The limit in which each expansion holds, where the two sides of a point differ.
    sides: dict[str, str] = field(default_factory=dict)

    @property
    def expansions(self) -> dict[str, sp.Expr]:
        """As SymPy expressions in plain symbols, without the remainders."""
        return {name: _plain(sp.Add(*terms)) for name, terms in self.terms.items()}

    def statements(self) -> list[str]:
        lines = {
            name: f"{self.labels.get(name, name)} = {sum_text(terms, self.remainders[name])}"
            for name, terms in self.terms.items()
        }
        return [f"{line}, {self.sides[name]}" if name in self.sides else line for name, line in lines.items()]

    def latex(self) -> str:
        from derivations.formulas.latex import to_latex

        return " \\\\\n".join(
            to_latex(line) for line in (*self.statements(), *(f"{n} = {v}" for n, v in self.constants.items()))
        )

    def as_json(self) -> dict[str, Any]:
        """Powers are written with **, which both SymPy and claim files read."""
        return {
            "expansions": {name: sum_text(terms).replace("^", "**") for name, terms in self.terms.items()},
            "remainders": {
                name: None if r is None else to_text(r).replace("^", "**") for name, r in self.remainders.items()
            },
            "constants": self.constants,
            "equations": {name: f"{to_text(expr)} = 0" for name, expr in self.equations.items()},
            "regimes": self.regimes,
            "exact": self.exact,
            "derived_at": self.derived_at,
        }

    def __str__(self) -> str:
        lines = [*self.statements()]
        for name, value in self.constants.items():
            lines.append(
                f"{name} = {value}" + (f", where {to_text(self.equations[name])} = 0" if name in self.equations else "")
            )
        if self.derived_at:
            lines.append(
                f"The form and constants are those at {', '.join(f'{n} = {v}' for n, v in self.derived_at.items())}."
            )
        return "\n".join(lines)

    def _repr_latex_(self) -> str:
        return f"$$\\begin{{gathered}}{self.latex()}\\end{{gathered}}$$"


def _plain(expr: sp.Expr) -> sp.Expr:
    return expr.xreplace({s: sp.Symbol(s.name) for s in expr.free_symbols})


def expand(
    source: Any,
    *,
    as_: str | None = None,
    order: int = 3,
    digits: int = 20,
    symbolic: bool = False,
    recursion: str | None = None,
    start: object = None,
    first: object = 0,
    flow: bool = False,
    parameters: Mapping[str, object] | None = None,
    timeout: float | None = None,
) -> Expansions:
    """The expansion of the orbit at large index, `order` orders past its leading behaviour.

    `source` is a claim file, or equations with semicolons between them, or the formula of one step (of the derivative,
    with `flow`) with its `start` at the index `first`. With `as_`, it is a plain formula to expand in that limit.
    Swept parameters stay symbols, and with `symbolic` all do that can. Free constants get up to `digits` digits.

    >>> print(expand("x - x^2", start="1/2", order=1, digits=10))
    x = 1/n - log(n)/n^2 + C_x/n^2 + O(log(n)^2/n^3)
    C_x = -1.767993786
    >>> print(expand("log(1 + x)", as_="x -> 0", order=1))
    log(1 + x) = x - x^2/2 + O(x^3)
    """
    order, digits = whole_number("order", order, 0, limits.ORDER), whole_number("digits", digits, 1, limits.DIGITS)
    seconds = seconds_for(timeout, digits)
    if as_ is None:
        found = read_source(source, recursion=recursion, start=start, first=first, flow=flow, parameters=parameters)
        result = bounded(_expanded, found.cases[0], found.shown, order, digits, symbolic, seconds=seconds)
        return replace(result, labels=found.labels, readings=found.readings)
    if start is not None or flow or recursion:
        raise InputError("--as is for a plain formula. Leave out --start, --flow and --recursion")
    return bounded(_on_each_side, read_formula(source, str(as_), parameters), order, digits, symbolic, seconds=seconds)


def _on_each_side(source: Source, order: int, digits: int, symbolic: bool) -> Expansions:
    """Return one expansion if it is the same from both sides of the point, and otherwise each."""
    above, *below = (_expanded(case, source.shown, order, digits, symbolic) for case in source.cases)
    if not below or not source.recursion.has_hidden_index:
        return above
    ((name, terms),) = above.terms.items()
    remainders = [abs(side.remainders[name] or 0) for side in (above, below[0])]
    if sp.expand(sp.Add(*terms) - sp.Add(*below[0].terms[name])) == 0 and sp.expand(remainders[0] - remainders[1]) == 0:
        return above
    limit = source.recursion.name.strip()
    sides = {f"{name} as {limit}{mark}": (side, f"{limit}{mark}") for side, mark in ((above, "+"), (below[0], "-"))}
    return replace(
        above,
        terms={key: side.terms[name] for key, (side, _) in sides.items()},
        remainders={key: side.remainders[name] for key, (side, _) in sides.items()},
        regimes={key: side.regimes[name] for key, (side, _) in sides.items()},
        labels=dict.fromkeys(sides, name),
        sides={key: approach for key, (_, approach) in sides.items()},
    )


def _expanded(case: Case, formulas: dict[str, Formula], order: int, digits: int, symbolic: bool) -> Expansions:
    if not formulas:
        raise Abstain("it has only measured names, and no recursion to expand")
    outputs = {name: to_sympy(formula) for name, formula in formulas.items()}
    problem = AsymptoticProblem((), Context(case), extra=tuple(outputs.values()))
    symbols = frozenset(name for name, _ in case.values) if symbolic else case.free
    plan = _with_constants(problem.context, order, digits)
    if problem.recursion.variables:
        check_derived_law(problem.context.dynamics, plan)
    else:
        _require_real_value(problem, [*formulas.values()])
    model = derived_laws.expansion(problem.context.dynamics, plan)
    with precision(plan.digits):
        require_visible_sums(problem, model, [*outputs.values()])
        if model.waves:
            return _of_linear(problem, model, order, formulas)
        if expansion_hides_a_term(problem, formulas.values(), model):
            raise Abstain(
                "a remote kink, a wave or a plateau may leave a term that is too small for the digits to show"
            )
        try:
            shown, classes = _deep_enough(
                problem, outputs, order, lambda k: derived_laws.exact_expansion(problem.context, plan, k, symbols)
            )
        except Abstain:
            shown, classes = _deep_enough(
                problem,
                outputs,
                order,
                lambda k: derived_laws.expansion(problem.context.dynamics, replace(plan, order=max(k, plan.order))),
            )
        written = {name: _written(problem, series) for name, series in classes.items()}
        roots = shown.ring.domain.roots if isinstance(shown.ring.domain, Symbolic) else {}
        values = {name: constant_value(model, name) for name in model.constants} | {
            name: value for name, (value, _) in roots.items()
        }
        used = {s.name for terms, rest in written.values() for s in sp.Tuple(*terms, rest or 0).free_symbols}
        return Expansions(
            {name: terms for name, (terms, _) in written.items()},
            {name: remainder for name, (_, remainder) in written.items()},
            {name: regime(series[0], model.period) for name, series in classes.items()},
            {
                name: decimal(value, digits)
                for name, value in values.items()
                if name in used and value is not None and known_digits(value)
            },
            {name: equation for name, (_, equation) in roots.items() if name in used},
            isinstance(shown.ring.domain, Symbolic),
            case.parameters if symbols or case.network else {},
        )


def _require_real_value(problem: AsymptoticProblem, formulas: list[Formula]) -> None:
    """SymPy writes sqrt(x)^2 as x, so the formula is evaluated as it was typed, close to the limit."""
    with precision(_PROBE_DIGITS):
        function = problem.context.function([problem.recursion.index.name], formulas)
        if not any(all(value.is_finite() for value in function(arb(n))) for n in _PROBES):
            raise Abstain(
                "the formula has no real value near the limit. If it has on one side, write x -> 0+ or x -> 0-"
            )


def _written(problem: AsymptoticProblem, classes: list[Series]) -> tuple[list[sp.Expr], sp.Expr | None]:
    terms, remainder = merged(classes, problem.recursion.index)
    own = problem.printer.in_own_variable
    return [*map(own, terms)], None if remainder is None else own(remainder)


def _of_linear(
    problem: AsymptoticProblem, expansion: Expansion, order: int, shown: Mapping[str, Formula]
) -> Expansions:
    """For a solution of a linear recursion, whose constants are already in its coefficients."""
    ring, index, case = problem.ring(expansion.ring.order), problem.recursion.index, problem.context.case
    laws = {x.name: law.mapped(partial(moved, ring=ring)) for x, law in expansion.waves.items() if x.name in shown}
    written = {name: wave_terms(wave_head(law, order + 1), index) for name, law in laws.items()}
    return Expansions(
        {name: terms for name, (terms, _) in written.items()},
        {name: remainder for name, (_, remainder) in written.items()},
        {name: wave_regime(law) for name, law in laws.items()},
        {},
        {},
        False,
        case.parameters if case.free else {},
    )


def _with_constants(context: Context, order: int, digits: int) -> derived_laws.ExpansionPlan:
    """The plan of a big-float expansion that reaches the order, and gives the free constants their digits."""
    plan, earned = (
        derived_laws.first_plan(context, max(order + 1, derived_laws.FIRST_ORDER), digits if digits > 20 else 0),
        -1,
    )
    while True:
        model = derived_laws.expansion(context.dynamics, plan)
        with precision(plan.digits):
            values = [constant_value(model, name) for name in model.constants]
            before, earned = (
                earned,
                min((0 if value is None else known_digits(value) for value in values), default=digits),
            )
        if earned >= digits or earned <= before:
            return plan
        try:
            plan = derived_laws.first_plan(context, derived_laws.next_order(plan.order, earned, digits), digits)
        except Undecided:
            return plan


def _deep_enough(
    problem: AsymptoticProblem, outputs: Mapping[str, sp.Expr], order: int, derive: Callable[[int], Expansion]
) -> tuple[Expansion, dict[str, list[Series]]]:
    """Each variable in each class, cut at the order asked, with the first term left out as the remainder."""
    known = None
    # A plain formula is cheap to expand, and with more orders its remainder is the first term that is left out.
    first = max(order, 1) + (1 if problem.recursion.variables else _SPARE_ORDERS)
    for working in range(first, first + _SPARE_ORDERS - (1 if order else 2)):
        with suppress(BeyondRemainder):
            shown = derive(working)
            views = problem.derived(shown)
            known = shown, {name: [view(expr) for view in views] for name, expr in outputs.items()}
            return shown, {x: [_to_order(series, order) for series in classes] for x, classes in known[1].items()}
    # What stops it short, such as an oscillation, is in the remainder.
    if known is None or isinstance(known[0].ring.domain, Symbolic):
        raise BeyondRemainder("the expansion does not reach this order")
    return known


def _to_order(series: Series, order: int) -> Series:
    """An order is one power of n, one power of log(n) if those have no end, or one more rate of exponentials."""
    ring = series.ring
    moving = series - Series.term(ring, series.known()[ring.one])
    if moving and series.remainder and series.remainder.scale is moving.lead[0].scale:
        powers = [*dict.fromkeys(exponents_of(m.log)[0] for m, _ in moving)][: order + 1]
        omitted = next((m for m, _ in moving if exponents_of(m.log)[0] not in powers), None)
        if omitted is None:
            raise BeyondRemainder("the expansion does not reach this order")
        return series.cut(omitted)
    floor: Monomial | None = None
    for count, (factor, plain) in enumerate(by_growth(moving)):
        head = plain.lead[0].times(factor)
        if count > order:
            return series.cut(max(head, floor or head))
        last = Monomial(next(reversed(plain.blocks)))
        if floor is None and (
            last.scale < ring.one.scale
            or last.log
            or (series.remainder and series.remainder.scale.growth is factor.scale.growth)
        ):
            floor = Monomial(head.scale).times(ring.power_of_n(-order))
            break
    if floor is not None:
        omitted = next((m for m, _ in series if m.scale < floor.scale), series.remainder)
        if omitted is None or omitted.scale < floor.scale:
            return series.cut(omitted)
    elif series.remainder is None or len(by_growth(moving)) > order:
        return series
    raise BeyondRemainder("the expansion does not reach this order")
