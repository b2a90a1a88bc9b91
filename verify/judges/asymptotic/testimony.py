"""Hear each witness, with as much effort as its ruling needs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul

import sympy as sp
from flint import arb

from derivations.claims.asymptotic import Asymptotic, Remainder
from derivations.errors import Abstain
from derivations.expansion.equation import derivative_of
from derivations.series.series import BeyondRemainder
from derivations.series.shifts import derivative, shift
from numerics.errors import OutOfReach
from numerics.estimate import earned_digits, log10_size, precision
from numerics.fit.law import TRUSTED_DIGITS, Law
from numerics.orbit import LeavesDomain
from verify.judges.asymptotic import formal
from verify.judges.asymptotic.effort import LEVELS, fine_digits
from verify.judges.asymptotic.ruling import Ruling, View, residual_of
from verify.judges.asymptotic.unknowns import rule_with_unknowns
from verify.judges.asymptotic.witnesses import Subject, stand_in

_VERDICT_DIGITS = 20
_NOT_SMOOTH = (sp.Min, sp.Max, sp.Piecewise, sp.floor, sp.ceiling, sp.Mod, sp.sign, sp.Abs)


@dataclass(frozen=True)
class Testimony:
    """A witness's ruling, or why it has none, and what it rests on."""

    ruling: Ruling | None = None
    doubt: str = ""
    plan: formal.Plan | None = None
    laws: dict[sp.Expr, list[Law]] | None = None


def known_digits(value: arb) -> int:
    """Significant digits, or decimal places for a number that cannot be told from zero."""
    return earned_digits(value) if not value.contains(0) else int(min(1e4, -log10_size(value.rad())))


def symbolic_testimony(subject: Subject, unknowns: Sequence[sp.Symbol], fine: int) -> Testimony:
    """At the lowest order that decides, and then at whatever order gives the unknowns their digits."""
    context, wanted = subject.context, 0 if subject.is_modelled else subject.context.digits
    # Where nothing is subtracted, nothing can cancel by accident.
    enough = _VERDICT_DIGITS if any(residual_of(s).has(sp.Add) for s in subject.statements) else TRUSTED_DIGITS
    best, order, digits, margin = Testimony(), formal.FIRST_ORDER, 0, 0
    while True:
        try:
            plan = formal.first_plan(context, order, digits)
            order, best = plan.order, best if best.ruling else Testimony(plan=plan)
            with precision(plan.digits + 2 * fine * (context.most_digits() is None)):
                views = subject.derived(formal.expansion(context.dynamics, plan))
                try:
                    ruling = rule_with_unknowns(subject.statements, unknowns, views)
                except BeyondRemainder as error:
                    order = formal.raised(order, error)
                    continue
        except LeavesDomain:
            raise
        except (Abstain, OutOfReach) as error:
            best = best if best.ruling else replace(best, doubt=str(error))
            break
        # A verdict too needs digits, more than the statement's finest detail, if a constant of the orbit decides it.
        needs = [
            (ruling.digits, enough + fine),
            *((known_digits(v), wanted) for v in ruling.unknowns.values()),
        ]
        earned, needed = min(needs, key=lambda need: need[0] - need[1])
        if best.ruling and earned - needed <= margin:
            break
        best, margin = Testimony(ruling, plan=plan), earned - needed
        if not ruling.holds or margin >= 0:
            break
        order, digits = formal.next_order(order, earned + 2 * (not digits), needed), max(digits, needed)
    if best.ruling and best.ruling.holds and best.ruling.digits < max(fine + 2, TRUSTED_DIGITS):
        return Testimony(doubt=_too_few(best.ruling.digits), plan=best.plan)
    return best


def _too_few(digits: int) -> str:
    return f"the two sides agree to {digits} digits, which is too few to tell"


def numeric_testimony(subject: Subject, unknowns: Sequence[sp.Symbol], fine: int, *, unaided: bool) -> Testimony:
    """A witness that stands alone tries harder: deeper fits, and fits of the statement's own sides."""
    best, alone = Testimony(), unaided or subject.is_modelled
    for level, (statements, exprs) in _attempts(subject, unknowns, alone):
        if level and subject.recursion.is_flow and best.laws is None:
            break  # more digits are dear in a flow, and will not find a law where there was none
        laws = None
        try:
            laws = subject.laws(level, exprs)
            ruling = _rule_on_laws(subject, statements, unknowns, laws)
            if ruling.holds and ruling.digits < max(TRUSTED_DIGITS, (fine + 2) * unaided):
                raise Abstain(_too_few(ruling.digits))
            if alone and not subject.is_modelled:
                rule_out_transients(subject, level, laws)
        except LeavesDomain:
            raise
        except (Abstain, OutOfReach) as error:
            best = best if best.ruling or best.doubt else Testimony(doubt=str(error), laws=laws)
            continue
        best = Testimony(ruling, laws=laws)
        short = any(known_digits(value) < subject.context.digits for value in ruling.unknowns.values())
        if subject.is_modelled or not ruling.holds or not short:
            break
    return best


def _rule_on_laws(
    subject: Subject, statements: Sequence[Asymptotic], unknowns: Sequence[sp.Symbol], laws: dict[sp.Expr, list[Law]]
) -> Ruling:
    """An oscillation is only a remainder to a series, but an upper bound that fails at its peaks is refuted."""
    views = subject.fitted(laws)
    try:
        return rule_with_unknowns(statements, unknowns, views)
    except BeyondRemainder:
        swinging = [own for own in laws.values() if any(law.swing is not None for law in own)]
        if len(swinging) != 1 or any(r.symbol not in ("O", "o") for s in statements for r in s.remainders):
            raise
        peaks = [view for sign in (1, -1) for view in subject.fitted(laws, views[0].ring, sign)]
        if (ruling := rule_with_unknowns(statements, unknowns, peaks)).holds:
            raise
        plain = [view.given(ruling.unknowns) for view in views]
        return replace(ruling, views=plain, view=plain[ruling.view.residue])


def _attempts(
    subject: Subject, unknowns: Sequence[sp.Symbol], alone: bool
) -> Iterator[tuple[int, tuple[Sequence[Asymptotic], Sequence[sp.Expr]]]]:
    """What to fit: the observables, or each left side, or each residual over its bound."""
    statements, ways = subject.statements, []
    if subject.recursion.variables or subject.is_modelled:
        ways.append((statements, subject.observables))
    orbit = [] if subject.is_approach else subject.observables
    if not any(s.left.has(*unknowns) or s.right.has(*orbit) for s in statements):
        rest = sp.Tuple(*(expr for s in statements for expr in s.expressions[1:]))
        whole = tuple(replace(s, left=stand_in(s.left)) for s in statements)
        ways.append((whole, [*(s.left for s in statements), *filter(rest.has, subject.observables)]))
    if not subject.expressions.has(*unknowns) and all(
        len(s.remainders) == 1 and not s.right.is_infinite for s in statements
    ):
        ways.append((tuple(map(_scaled, statements)), [*map(_ratio, statements)]))
    for level in range(LEVELS - 1 if alone else 1):
        yield from ((level, way) for way in ways[: None if alone and not level else 1])


def _ratio(statement: Asymptotic) -> sp.Expr:
    return residual_of(statement) / statement.remainders[0].bound


def _scaled(statement: Asymptotic) -> Asymptotic:
    remainder = Remainder(statement.remainders[0].symbol, sp.S.One)
    return replace(statement, left=stand_in(_ratio(statement)), relation="=", right=sp.S.Zero, remainders=(remainder,))


def rule_out_transients(subject: Subject, level: int, laws: dict[sp.Expr, list[Law]]) -> None:
    """A fit sees only finite depths. With no derivation behind it, it must at least be a law the recursion allows."""
    recursion, fine = subject.recursion, fine_digits(subject.context.dynamics)
    digits = min((law.digits for own in laws.values() for law in own if law.terms), default=math.inf)
    # The detail may act only through its square.
    if fine and 2 * fine + 5 > digits:
        raise Abstain(f"the recursion has detail at {fine} digits, so what the fit sees may be a transient")
    contradiction = unstable = None
    try:
        views = subject.fitted(subject.laws(level, recursion.variables))
        for view, following in zip(views, [*views[1:], views[0]], strict=True):
            for x, step in zip(recursion.variables, recursion.rules, strict=True):
                known = following(x)
                change = derivative(known).cut(known.remainder) if recursion.continuous else shift(known, 1)
                residual = view(step) - change
                contradiction = contradiction or (x if residual else None)
                # A step that is known only up to O(1), as floor(log2(n)) is, confirms nothing smaller.
                if residual.remainder and view.prepared(step).has(sp.floor, sp.ceiling, sp.Mod):
                    raise BeyondRemainder("the step jumps")
        unstable = next((x for x in recursion.variables if _is_repelled(subject, x, views)), None)
    except (Abstain, OutOfReach):
        if sp.Tuple(*recursion.rules).has(*_NOT_SMOOTH) or digits < 2 * TRUSTED_DIGITS:
            raise Abstain("the fitted law cannot be checked against the recursion, so it may be a transient") from None
    if contradiction is not None:
        raise Abstain(f"the law that {contradiction} follows so far does not solve its recursion, so it is a transient")
    if unstable is not None:
        raise Abstain(f"{unstable} is near a solution that repels it in the end, so what the fit sees is a transient")


def _is_repelled(subject: Subject, x: sp.Symbol, views: Sequence[View]) -> bool:
    """Whether a bounded law of a variable that feeds back on no other is unstable, and the orbit not exactly on it."""
    recursion, ring = subject.recursion, views[0].ring
    rules = dict(zip(recursion.variables, recursion.rules, strict=True))
    if any(y != x and rules[x].has(y) and rules[y].has(x) for y in rules) or (views[0](x).size or ring.one) > ring.one:
        return False
    slopes = [view(derivative_of(rules[x], x)) for view in views]
    product = reduce(mul, slopes)
    excess = slopes[0] if recursion.continuous else product * product - 1
    if not excess or excess.lead[0] < ring.one or excess.sign < 0:
        return False
    orbit, early = subject.context.orbit(subject.effort(0).digits), int(sp.ceiling(recursion.first)) + 8
    now, later = (orbit.at(n)[recursion.variables.index(x)] for n in (early, early + len(views)))
    return not now.overlaps(later)
