"""Set up the relations of a claim in one case, in the forms that the proof and the search each need."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from derivations.claims.relations import Chain, Domain, Link
from derivations.errors import Abstain
from derivations.formulas.calculus import Diff, Unknown
from derivations.formulas.symbolic import Dual, symbol, symbolic
from derivations.proofs import networks
from derivations.proofs.calculus import differentiated
from derivations.proofs.effort import LONG, attempt
from derivations.proofs.facts import Condition, Facts, ordered
from derivations.proofs.orbits import Induction
from derivations.proofs.prover import Line, Proof, prove
from derivations.proofs.regions import Region, regions
from verify.context import Context


@dataclass(frozen=True)
class Problem:
    """`left relation right` where the `facts` hold, with "=", "<=" or "<". It is `flipped` if it had ">"."""

    text: str
    left: sp.Expr
    relation: str
    right: sp.Expr
    flipped: bool
    variables: tuple[sp.Symbol, ...]
    facts: Facts
    context: Context

    @property
    def goal(self) -> Condition:
        left, right = (self.right, self.left) if self.relation == "=" else (self.left, self.right)
        return Condition(right - left, self.relation.replace("<", ">"))

    @property
    def sides(self) -> sp.Tuple:
        return sp.Tuple(self.left, self.right)

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        """Only over the variables that matter."""
        recursion, names = self.context.case.recursion, self.sides.free_symbols
        if recursion and names & set(recursion.variables):
            names = names | {recursion.index} | sp.Tuple(*recursion.start, *recursion.rules).free_symbols
        tied = self.facts.about(sp.Tuple(*names))
        loose = [c for c in self.facts.conditions if not c.expr.free_symbols & set(self.variables)]
        facts = Facts(
            tuple(Condition(self.context.concrete(c.expr), c.relation) for c in (*tied.conditions, *loose)),
            self.facts.integers,
        )
        names = names.union(*(c.expr.free_symbols for c in facts.conditions))
        if recursion and any(c.expr.has(*recursion.variables) for c in facts.conditions):
            raise Abstain("a condition on a variable of the recursion cannot be sampled. Put it on the index")
        return (
            _regions(tuple(v for v in self.variables if v in names), facts)
            if _regions(self.variables, self.facts)
            else ()
        )

    def with_trial_functions(self, trial: int) -> tuple["Problem", list[tuple[sp.Expr, sp.Expr]]]:
        """With a definite function in place of each unknown one, and the list of those functions."""
        chosen: dict[sp.Expr, sp.Expr] = {}

        def definite(name: sp.Basic, orders: sp.Tuple, *arguments: sp.Expr) -> sp.Expr:
            places = sp.symbols(f"s1:{len(arguments) + 1}" if arguments[1:] else "s,")
            draw = random.Random(f"{name}{trial}")
            rates = [[sp.Rational(draw.choice((-7, -5, -3, 2, 4, 6)), q) for _ in arguments] for q in (5, 19, 11)]
            phase, sign = draw.randint(1, 5), draw.choice((-1, 1))
            chosen.setdefault(sp.Function(str(name))(*places), _trial(rates, phase, sign, [0] * len(places), places))
            return _trial(rates, phase, sign, orders, arguments)

        left, right = (side.replace(Unknown, definite) for side in self.sides)
        return replace(self, left=left, right=right), list(chosen.items())

    def proof(self, companions: Sequence["Problem"], *, thorough: bool) -> Proof | None:
        recursion, network = self.context.case.recursion, self.context.case.network
        if recursion:
            typed = dict(self.context.case.typed_values)
            recursion = replace(
                recursion,
                typed_start=tuple(x.substituted(typed) for x in recursion.typed_start),
                typed_rules=tuple(x.substituted(typed) for x in recursion.typed_rules),
            )
        known = networks.known_signs(self.context.field.phase) if network else []
        for tidy in [self._by_definitions, self._by_closed_form][: 2 if network and thorough else 1]:
            if tidy == self._by_closed_form and not sp.Tuple(self.sides, *(recursion.rules if recursion else ())).has(
                Dual
            ):
                break
            facts = Facts(
                tuple(Condition(tidy(c.expr), c.relation) for c in (*self.facts.conditions, *known)),
                self.facts.integers,
            )
            if thorough and recursion and self.sides.has(*recursion.variables):
                proof = Induction(recursion, tidy, facts).prove(self.goal, [other.goal for other in companions])
            else:
                proof = prove(Condition(tidy(self.goal.expr), self.goal.relation), facts, thorough=thorough)
            if proof:
                return [Line("The network's constants and T obey their definitions.")] * bool(network) + proof
        return None

    def _by_definitions(self, expr: sp.Expr) -> sp.Expr:
        network = self.context.case.network
        return networks.by_definitions(expr, network, self.context.field.phase) if network else expr

    def _by_closed_form(self, expr: sp.Expr) -> sp.Expr:
        return self._by_definitions(self.context.concrete(self._by_definitions(expr)))


def _trial(
    rates: list[list[sp.Rational]], phase: int, sign: int, orders: Sequence[int], arguments: Sequence[sp.Expr]
) -> sp.Expr:
    """A derivative of sin(a + phase) + exp(b) + sign*(c + 1)^3, where a, b and c are linear in the arguments."""
    a, b, c = (sp.Add(*(r * x for r, x in zip(row, arguments, strict=True))) for row in rates)
    da, db, dc = (sp.Mul(*(r**k for r, k in zip(row, orders, strict=True))) for row in rates)
    k = int(sum(orders))
    wave = (-1) ** (k // 2) * (sp.cos if k % 2 else sp.sin)(a + phase)
    return da * wave + db * sp.exp(b) + sign * dc * math.perm(3, k) * (c + 1) ** max(0, 3 - k)


def _regions(variables: tuple[sp.Symbol, ...], facts: Facts) -> tuple[Region, ...]:
    return _bounded("its conditions are too entangled. Split the claim", regions, variables, facts)


def _bounded(excuse: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a symbolic step that there is no way around."""

    def reasoned() -> object:
        try:
            return function(*arguments)
        except Abstain as error:
            return error

    result = attempt(3 * LONG, reasoned)
    if result is None or isinstance(result, Abstain):
        raise result or Abstain(excuse)
    return result


def over_ranges(domain: Domain, context: Context) -> tuple[Domain, Context]:
    """With the parameters that a recursion declares by their ranges as variables of the domain."""
    case = context.case
    names = {symbol(name) for relation in case.ranges for name in relation.names}
    links = (Link(part.parts[0], part.head, part.parts[1]) for part in case.ranges)
    wider = Domain((*ordered(names), *domain.variables), (*links, *domain.conditions), domain.integers)
    return wider, replace(context, case=replace(case, typed_values=case.others, ranges=()))


def problems(statement: Chain, domain: Domain, context: Context) -> list[Problem]:
    recursion, network = context.case.recursion, context.case.network
    measured, values = dict(recursion.measured) if recursion else {}, dict(context.case.values)

    def written_in(expr: sp.Expr) -> sp.Expr:
        found = sp.S(sp.S(expr.xreplace(measured)).xreplace(values))
        # T is known in closed form when its variances move, and only then has a derivative in them.
        moving = network and found.has(Diff) and any(len(call.args) > 2 for call in found.atoms(Dual))
        return context.concrete(found) if moving else found

    conditions = [
        Condition.of(Link(written_in(symbolic(c.left)), c.relation, written_in(symbolic(c.right))))
        for c in (*domain.conditions, *statement.conditions)
    ]
    variables, integers, rates = domain.variables, domain.integers, {}
    if recursion:
        conditions.append(Condition(recursion.index - recursion.first, ">="))
        variables = (recursion.index, *variables)
        if recursion.continuous:
            rates = {recursion.index: dict(zip(recursion.variables, map(written_in, recursion.rules), strict=True))}
        else:
            integers |= {recursion.index}
    facts = Facts(tuple(conditions), integers)

    def prepared(side: sp.Expr) -> sp.Expr:
        if side.has(Diff):
            if (
                recursion
                and not rates
                and any(d.args[1] == recursion.index and d.has(*recursion.variables) for d in side.atoms(Diff))
            ):
                raise Abstain("a recursion in steps has no derivative in its index. Write next(x) - x")
            # A parameter gets its value only after the derivative in it is taken.
            kept = {d.args[1]: sp.Dummy(real=True) for d in side.atoms(Diff) if d.args[1] in values}
            side = _bounded(
                "its derivatives are too large", differentiated, written_in(side.xreplace(kept)), facts, rates
            )
            side = side.xreplace({stand_in: name for name, stand_in in kept.items()})
        side = written_in(side)
        if side.has(sp.zoo, sp.nan, sp.I):
            raise Abstain("a side has no real value with these parameters")
        return side

    found = []
    for link in statement.links:
        flipped = link.relation.startswith(">")
        left, right = (prepared(symbolic(side)) for side in (link.left, link.right)[:: -1 if flipped else 1])
        found.append(
            Problem(link.text, left, link.relation.replace(">", "<"), right, flipped, variables, facts, context)
        )
    return found
