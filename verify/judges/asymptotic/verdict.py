"""Join what the two witnesses say."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from flint import arb

from derivations.claims.asymptotic import Asymptotic
from derivations.errors import Abstain, sentence
from numerics.estimate import decimal, precision
from numerics.orbit import GUARD_DIGITS
from verify.closed_form import closed_form_text
from verify.context import Context
from verify.judges.asymptotic import account, formal
from verify.judges.asymptotic.correction import correction
from verify.judges.asymptotic.effort import fine_digits
from verify.judges.asymptotic.ruling import Ruling
from verify.judges.asymptotic.testimony import (
    Testimony,
    known_digits,
    numeric_testimony,
    rule_out_transients,
    symbolic_testimony,
)
from verify.judges.asymptotic.witnesses import Subject, stand_in
from verify.results import Finding, Step, Strength, Verdict


def judge(statements: Sequence[Asymptotic], unknowns: Sequence[sp.Symbol], domain: Any, context: Context) -> Finding:
    subject = Subject(tuple(statements), context)
    fine = fine_digits(context, *(e for e in subject.expressions if not e.is_infinite))
    symbolic = symbolic_testimony(subject, unknowns, fine)
    with precision(subject.effort(0).digits + GUARD_DIGITS + 2 * fine):
        numeric = numeric_testimony(subject, unknowns, fine, unaided=symbolic.ruling is None)
        if not subject.is_modelled and _disagreement(subject, symbolic, numeric):
            try:
                rule_out_transients(subject, 0, numeric.laws or {})
            except Abstain as error:
                numeric = Testimony(doubt=str(error))
        return _joined(subject, symbolic, numeric)


def _disagreement(subject: Subject, symbolic: Testimony, numeric: Testimony) -> str:
    """Where the two sides differ by more than their errors, if they do."""
    if symbolic.plan and numeric.laws and not subject.is_modelled:
        try:
            fitted = subject.fitted(numeric.laws)
            derived = subject.derived(formal.expansion(subject.context.dynamics, symbolic.plan), fitted[0].ring)
            for k in range(max(len(fitted), len(derived))):
                for expr, laws in numeric.laws.items():
                    gap = fitted[k % len(fitted)](stand_in(expr)) - derived[k % len(derived)](expr)
                    # A term off the fitted lattice counts as zero only to the fit's digits.
                    if gap and abs(gap.lead[1]) > arb(10) ** -laws[k % len(laws)].digits:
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
