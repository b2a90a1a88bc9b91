"""Give formulas their numbers in one case: parameters, network constants, T and quantities."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import sympy as sp
from flint import arb
from sympy.core.function import AppliedUndef

from derivations.claims.model import Case
from derivations.errors import Abstain
from derivations.network import CONSTANTS, Dual, Network
from numerics.estimate import precision, to_mpf
from numerics.orbit import Orbit, System
from numerics.program import Program, Table
from numerics.tables import ENGINES, FLINT
from verify.lowering import lower
from verify.quantities import Quantity, quantities

if TYPE_CHECKING:
    from verify.networks.meanfield import MeanField


@cache
def _mean_field(network: Network) -> "MeanField":
    from verify.networks.meanfield import MeanField

    return MeanField(network.activation, network.sigma_w2, network.sigma_b2)


@dataclass(frozen=True)
class Context:
    """`engine` is the function table that iterates orbits. `digits` is how many an unknown should get.

    With `brief`, a finding that holds needs no derivation, evidence or plot, since only its verdict is kept.
    """

    case: Case
    engine: str = "flint"
    digits: int = 30
    brief: bool = dataclasses.field(default=False, compare=False)

    @property
    def field(self) -> "MeanField":
        if self.case.network is None:
            raise Abstain("it needs a network: add network = { activation = ..., sigma_w2 = ..., sigma_b2 = ... }")
        return _mean_field(self.case.network)

    def most_digits(self, *exprs: sp.Basic) -> int | None:
        """The most working digits that the network and the quantities in `exprs` can afford, if there is a limit."""
        caps = [q.most_digits for q in self.quantities(*exprs)] + [
            self.field.most_digits if self.case.network else None
        ]
        return min((cap for cap in caps if cap), default=None)

    def concrete(self, expr: sp.Basic) -> Any:
        """With measured names, the parameters' values and T's closed form written in."""
        return _concrete(self.case, sp.S(expr))

    def quantities(self, *exprs: sp.Basic) -> list[Quantity]:
        names = {call.name for expr in exprs for call in self.concrete(expr).atoms(AppliedUndef)}
        return [quantities()[name] for name in sorted(names) if name in quantities()]

    def function(self, arguments: Sequence[sp.Symbol], outputs: Sequence[sp.Expr]) -> Callable[..., tuple[arb, ...]]:
        """The outputs as a function of balls, bound to the current precision. NaN marks a point outside the domain."""
        return self._bound(self._program(tuple(arguments), tuple(outputs)), FLINT)

    def value(self, expr: sp.Expr) -> arb:
        return self.function((), (expr,))()[0]

    def orbit(self, digits: int) -> Orbit:
        """The case's orbit at `digits` working digits. Cases that differ only in unused parameters share it."""
        return _orbit(self.dynamics, digits)

    @cached_property
    def dynamics(self) -> "Context":
        """This context, less everything that has no effect on the orbit."""
        recursion = self.case.recursion
        assert recursion is not None
        used = sp.Tuple(*recursion.start, *recursion.rules).free_symbols
        bare = type(recursion)(
            recursion.name,
            recursion.index,
            recursion.first,
            recursion.continuous,
            recursion.variables,
            recursion.start,
            recursion.rules,
        )
        values = tuple((name, value) for name, value in self.case.values if name in used)
        return Context(Case(bare, values, self.case.network, self.case.free), self.engine)

    def system(self) -> System:
        recursion = self.case.recursion
        assert recursion is not None
        rule = self._program((recursion.index, *recursion.variables), recursion.rules)
        start = self._program((), recursion.start)
        return System(
            rule[0],
            start[0],
            partial(self._environment, rule[1] | start[1]),
            (int(recursion.first.p), int(recursion.first.q)),
            recursion.continuous,
        )

    def _program(
        self, arguments: tuple[sp.Symbol, ...], outputs: tuple[sp.Expr, ...]
    ) -> tuple[Program, frozenset[str]]:
        return _lowered(self, arguments, outputs)

    def _bound(self, lowered: tuple[Program, frozenset[str]], table: Table) -> Callable[..., tuple[Any, ...]]:
        return lowered[0].bind(self._environment(lowered[1], table))

    def _environment(self, names: frozenset[str], table: Table) -> Table:
        """The table, with the named constants, derivatives of T and quantities. Those always compute in FLINT."""

        def on_balls(name: str) -> Callable[..., arb]:
            if name in CONSTANTS and self.case.network:
                return partial(self.field.constant, name)
            if name.startswith("_dual"):
                return self.field.dual(int(name.removeprefix("_dual")))
            return lambda *arguments: quantities()[name].measure(self, *map(_whole_if_exact, arguments))

        def on_table(function: Callable[..., arb]) -> Callable[..., Any]:
            return function if table is FLINT else lambda *arguments: to_mpf(function(*map(arb, arguments)))

        return {**table, **{name: on_table(on_balls(name)) for name in names}}


@lru_cache(maxsize=4096)
def _concrete(case: Case, expr: sp.Basic) -> Any:
    expr = expr.xreplace(dict(case.recursion.measured) if case.recursion else {}).xreplace(dict(case.values))
    return case.network.with_closed_form(expr) if case.network else expr


def _whole_if_exact(ball: arb) -> int | arb:
    return int(ball.unique_fmpz() or 0) if ball.is_integer() else ball


@lru_cache(maxsize=4096)
def _lowered(
    context: Context, arguments: tuple[sp.Symbol, ...], outputs: tuple[sp.Expr, ...]
) -> tuple[Program, frozenset[str]]:
    """The program, and the names that it needs beyond a plain function table."""
    exprs = sp.Tuple(*map(context.concrete, outputs))
    if context.case.network:
        exprs = exprs.replace(Dual, lambda order, x: sp.Function(f"_dual{order}", real=True)(x))
        exprs = exprs.xreplace({s: sp.Function(s.name, real=True)() for s in CONSTANTS.values() if s not in arguments})
    return lower(arguments, exprs), frozenset(call.name for call in exprs.atoms(AppliedUndef))


@lru_cache(maxsize=32)
def _orbit(context: Context, digits: int) -> Orbit:
    orbit = Orbit(context.system(), ENGINES[context.engine], digits)
    with precision(digits):
        orbit.replay(ENGINES["mpmath" if context.engine == "flint" else "flint"])
    return orbit
