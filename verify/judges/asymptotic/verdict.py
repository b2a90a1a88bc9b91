"""Hear both witnesses, and join what they say."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from flint import arb

from derivations.claims.asymptotic import Asymptotic, Remainder
from derivations.errors import Abstain, sentence
from derivations.series.calculus import derivative, shift
from derivations.series.series import BeyondRemainder
from numerics.errors import OutOfReach
from numerics.estimate import decimal, earned_digits, log10_size, precision
from numerics.fit.law import TRUSTED_DIGITS, Law
from numerics.orbit import GUARD_DIGITS, LeavesDomain
from verify.closed_form import closed_form_text
from verify.context import Context
from verify.judges.asymptotic import account, formal
from verify.judges.asymptotic.correction import correction
from verify.judges.asymptotic.effort import LEVELS, fine_digits
from verify.judges.asymptotic.ruling import Ruling, residual_of
from verify.judges.asymptotic.unknowns import rule_with_unknowns
from verify.judges.asymptotic.witnesses import Subject
from verify.results import Finding, Step, Strength, Verdict

_VERDICT_DIGITS = 20
_NOT_SMOOTH = (sp.Min, sp.Max, sp.Piecewise, sp.floor, sp.ceiling, sp.Mod, sp.sign, sp.Abs)


@dataclass(frozen=True)
class Testimony:
    """A witness's ruling, or why it has none, and what it rests on."""

    ruling: Ruling | None = None
    doubt: str = ""
    plan: formal.Plan | None = None
    laws: dict[sp.Expr, list[Law]] | None = None


def judge(statements: Sequence[Asymptotic], unknowns: Sequence[sp.Symbol], domain: Any, context: Context) -> Finding:
    subject = Subject(tuple(statements), context)
    fine = fine_digits(context, *(e for e in subject.expressions if not e.is_infinite))
    symbolic = _symbolic(subject, unknowns, fine)
    with precision(subject.effort(0).digits + GUARD_DIGITS + 2 * fine):
        numeric = _numeric(subject, unknowns, fine, unaided=symbolic.ruling is None)
        if not subject.is_modelled and _disagreement(subject, symbolic, numeric):
            try:
                _rule_out_transients(subject, 0, numeric.laws or {})
            except Abstain as error:
                numeric = Testimony(doubt=str(error))
        return _joined(subject, symbolic, numeric)


def known_digits(value: arb) -> int:
    """Significant digits, or decimal places for a number that cannot be told from zero."""
    return earned_digits(value) if not value.contains(0) else int(min(1e4, -log10_size(value.rad())))


def _symbolic(subject: Subject, unknowns: Sequence[sp.Symbol], fine: int) -> Testimony:
    """At the lowest order that decides, and then at whatever order gives the unknowns their digits."""
    context, wanted = subject.context, 0 if subject.is_modelled else subject.context.digits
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
            (ruling.digits, _VERDICT_DIGITS + fine),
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


def _numeric(subject: Subject, unknowns: Sequence[sp.Symbol], fine: int, *, unaided: bool) -> Testimony:
    """A witness that stands alone tries harder: deeper fits, and fits of the statement's own sides."""
    best, alone = Testimony(), unaided or subject.is_modelled
    for level, (statements, exprs) in _attempts(subject, unknowns, alone):
        if level and subject.recursion.continuous and best.laws is None:
            break  # more digits are dear in a flow, and will not find a law where there was none
        laws = None
        try:
            laws = subject.laws(level, exprs)
            ruling = _rule_on_laws(subject, statements, unknowns, laws)
            if ruling.holds and ruling.digits < max(TRUSTED_DIGITS, (fine + 2) * unaided):
                raise Abstain(_too_few(ruling.digits))
            if alone and not subject.is_modelled:
                _rule_out_transients(subject, level, laws)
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
    if not any(s.left.has(*unknowns) or s.right.has(*subject.observables) for s in statements):
        bounds = sp.Tuple(*(r.bound for s in statements for r in s.remainders))
        ways.append((statements, [*(s.left for s in statements), *filter(bounds.has, subject.observables)]))
    if not subject.expressions.has(*unknowns) and all(
        len(s.remainders) == 1 and not s.right.is_infinite for s in statements
    ):
        scaled = tuple(map(_scaled, statements))
        ways.append((scaled, [s.left for s in scaled]))
    for level in range(LEVELS - 1 if alone else 1):
        yield from ((level, way) for way in ways[: None if alone and not level else 1])


def _scaled(statement: Asymptotic) -> Asymptotic:
    (remainder,) = statement.remainders
    ratio = residual_of(statement) / remainder.bound
    return Asymptotic(statement.text, ratio, "=", sp.S.Zero, (Remainder(remainder.symbol, sp.S.One),))


def _rule_out_transients(subject: Subject, level: int, laws: dict[sp.Expr, list[Law]]) -> None:
    """A fit sees only finite depths. With no derivation behind it, it must at least be a law the recursion allows."""
    recursion, fine = subject.recursion, fine_digits(subject.context.dynamics)
    digits = min((law.digits for own in laws.values() for law in own if law.terms), default=math.inf)
    # The detail may act only through its square.
    if fine and 2 * fine + 5 > digits:
        raise Abstain(f"the recursion has detail at {fine} digits, so what the fit sees may be a transient")
    contradiction = None
    try:
        views = subject.fitted(subject.laws(level, recursion.variables))
        for view, following in zip(views, [*views[1:], views[0]], strict=True):
            for x, step in zip(recursion.variables, recursion.rules, strict=True):
                known = following(x)
                change = derivative(known).cut(known.remainder) if recursion.continuous else shift(known, 1)
                contradiction = contradiction or (x if view(step) - change else None)
    except (Abstain, OutOfReach):
        if sp.Tuple(*recursion.rules).has(*_NOT_SMOOTH) or digits < 2 * TRUSTED_DIGITS:
            raise Abstain("the fitted law cannot be checked against the recursion, so it may be a transient") from None
    if contradiction is not None:
        raise Abstain(f"the law that {contradiction} follows so far does not solve its recursion, so it is a transient")


def _disagreement(subject: Subject, symbolic: Testimony, numeric: Testimony) -> str:
    """Where the two sides differ by more than their errors, if they do."""
    if symbolic.plan and numeric.laws and not subject.is_modelled:
        try:
            fitted = subject.fitted(numeric.laws)
            derived = subject.derived(formal.expansion(subject.context.dynamics, symbolic.plan), fitted[0].ring)
            for k in range(max(len(fitted), len(derived))):
                for expr in numeric.laws:
                    if gap := fitted[k % len(fitted)](expr) - derived[k % len(derived)](expr):
                        return f"the fitted and the derived {expr} differ by {account.term_text(subject, gap)}"
        except Abstain:
            pass
    if symbolic.ruling and numeric.ruling and symbolic.ruling.holds != numeric.ruling.holds:
        # An error finer than the fit's digits is one that only the derivation can see.
        residual = symbolic.ruling.residual
        if symbolic.ruling.holds or (
            subject.is_modelled and (not residual or abs(residual.lead[1]) > 10.0 ** (3 - numeric.ruling.digits))
        ):
            return "one side finds that it holds, and the other refutes it"
    return ""


def _verdict(ruling: Ruling) -> Verdict:
    return Verdict.HOLDS if ruling.holds else Verdict.REFUTED


def _joined(subject: Subject, symbolic: Testimony, numeric: Testimony) -> Finding:
    rulings = {side: t.ruling for side, t in (("symbolic", symbolic), ("numeric", numeric)) if t.ruling}
    common: dict[str, Any] = {"sides": {side: _verdict(ruling) for side, ruling in rulings.items()}}
    if explained := not (subject.context.brief and rulings and all(ruling.holds for ruling in rulings.values())):
        common["derivation"] = account.derivation(subject, symbolic.plan, symbolic.doubt)
        common["evidence"] = account.evidence(subject, numeric.laws, numeric.doubt)
    if conflict := _disagreement(subject, symbolic, numeric):
        return Finding(Verdict.CONFLICT, f"The two sides disagree: {conflict}. The fault is ours.", **common)
    # A model stands in for what is measured only as long as the measurement bears it out.
    deciding = (symbolic.ruling if numeric.ruling or not subject.is_modelled else None) or numeric.ruling
    if deciding is None:
        reasons = f"Symbolic side: {symbolic.doubt or 'it has only a model'}. Numeric side: {numeric.doubt}."
        return Finding(
            Verdict.UNDECIDED, reasons if symbolic.doubt != numeric.doubt else sentence(numeric.doubt), **common
        )
    strength = Strength.FORMAL if deciding is symbolic.ruling and not subject.is_modelled else Strength.NUMERIC
    digits = numeric.ruling.digits if numeric.ruling and numeric.ruling.holds == deciding.holds else None
    shown = numeric.ruling if numeric.ruling and subject.is_modelled and digits is not None else deciding
    common |= {"strength": strength, "digits": digits, "plot": account.plot(subject, shown) if explained else None}
    if not deciding.holds:
        fix = correction(subject, deciding, symbolic.plan if deciding is symbolic.ruling else None)
        return Finding(
            Verdict.REFUTED, fix.reason, witness=Step(f"{fix.witness}{account.growth(common['plot'])}", fix.term),
            suggestion=fix.statement, suggestion_unknowns=fix.unknowns, good_from=fix.good_from, **common,
        )  # fmt: skip
    values = dict(shown.unknowns)
    for name, value in numeric.ruling.unknowns.items() if numeric.ruling else ():
        if name in values and value.overlaps(values[name]) and known_digits(value) > known_digits(values[name]):
            values[name] = value
    return Finding(
        Verdict.HOLDS,
        account.support(symbolic.ruling is not None, subject.is_modelled, digits),
        unknowns={name.name: decimal(value, subject.context.digits) for name, value in values.items()},
        closed_forms={name.name: form for name, value in values.items() if (form := closed_form_text(value))},
        **common,
    )
