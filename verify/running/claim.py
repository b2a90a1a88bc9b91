"""One claim's verdict, from the findings on its statement and its erratum in each of its cases."""

import dataclasses
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import sympy as sp
from msgspec.structs import replace

from derivations.claims.asymptotic import read_asymptotic, split
from derivations.claims.model import Case, Claim
from derivations.errors import Abstain, InputError, sentence
from derivations.formulas.functions import CONSTANTS
from derivations.formulas.parser import Scope, names_in
from derivations.formulas.printing import to_text
from derivations.formulas.symbolic import symbol
from numerics.errors import DataError, OutOfReach
from verify.context import Context
from verify.judges.asymptotic.constants import fit_constant
from verify.results import Correction, Finding, FittedConstant, Result, Step, Strength, Verdict

_WORST_FIRST = (Verdict.CONFLICT, Verdict.REFUTED, Verdict.UNDECIDED, Verdict.UNREFUTED, Verdict.HOLDS)
_PROBING_DIGITS = 8


@dataclass(frozen=True)
class Settings:
    engine: str = "flint"
    digits: int = 32
    accept: str = ""


def _finding(
    claim: Claim, kind: str, statements: Sequence[Any], unknowns: Sequence[sp.Symbol], context: Context
) -> Finding:
    try:
        finding = import_module(f"verify.judges.{kind}").judge(statements, unknowns, claim.domain, context)
    except (Abstain, OutOfReach) as error:
        finding = Finding(Verdict.UNDECIDED, sentence(error))
    except (InputError, DataError) as error:
        raise InputError(f"{claim.file}: [claim.{claim.id}] {error}") from error
    except (RecursionError, MemoryError):
        finding = Finding(Verdict.UNDECIDED, "Its formulas grow too large to work with.")
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        finding = Finding(Verdict.CONFLICT, f"The checker crashed in {place.name}: {error!r}. The fault is ours.")
    return replace(finding, parameters={**context.case.parameters, **finding.parameters})


def _over_cases(
    claim: Claim, kind: str, statements: Sequence[Any], unknowns: Sequence[sp.Symbol], settings: Settings
) -> tuple[Finding, list[Finding]]:
    """The finding that decides, and those of the cases tried. One case that refutes is enough."""
    findings: list[Finding] = []
    for case in claim.cases:
        findings.append(
            _finding(
                claim, kind, statements, unknowns, Context(case, settings.engine, settings.digits, brief=bool(findings))
            )
        )
        if findings[-1].verdict in _WORST_FIRST[:2]:
            break
    deciding = min(findings, key=lambda finding: _WORST_FIRST.index(finding.verdict))
    if len(claim.cases) == 1:
        return deciding, []
    if deciding.verdict != Verdict.HOLDS:
        where = claim.cases[findings.index(deciding)]
        if (
            kind == "asymptotic"
            and deciding.suggestion
            and not claim.erratum
            and not _fits_every_case(claim, deciding, settings)
        ):
            deciding = replace(deciding, reason=f"{deciding.reason} The true statement is for this case, not for all.")
        return replace(deciding, reason=f"At {where}: {deciding.reason}" if str(where) else deciding.reason), findings
    weakest = min(findings, key=lambda f: (-list(Strength).index(f.strength or Strength.PROVED), f.digits or 10**6))
    digits = min((f.digits for f in findings if f.digits is not None), default=None)
    sampled = ", drawn from the given range" * (kind == "asymptotic" and bool(claim.cases[0].ranges))
    reason = f"It holds in all {len(findings)} cases{sampled}. In the weakest: {weakest.reason}"
    return replace(deciding, reason=reason, strength=weakest.strength, digits=digits), findings


def _fits_every_case(claim: Claim, finding: Finding, settings: Settings) -> bool:
    """A formula in the parameters can change form at some of their values, as at a resonance."""
    left, relation, right = split(finding.suggestion)
    original = next(statement for statement in claim.statements if statement.left_text == left)
    scope = Scope().declaring(*(name for name in names_in(right) if name == "e" or name not in CONSTANTS))
    try:
        statement = dataclasses.replace(
            read_asymptotic(f"1 {relation} {right}", scope), left=original.left, typed_left=original.typed_left
        )
        unknowns = [symbol(name) for name in finding.suggestion_unknowns]
        contexts = (Context(case, settings.engine, _PROBING_DIGITS, brief=True) for case in claim.cases)
        return all(_finding(claim, claim.kind, [statement], unknowns, c).verdict == Verdict.HOLDS for c in contexts)
    except InputError:
        return False


def _setup(claim: Claim, case: Case) -> tuple[Step, ...]:
    steps = [Step("Definition", f"{name} = {text}") for name, text in claim.definitions]
    steps += [Step("Given", f"integer {name}") for name in sorted(claim.domain.integers, key=str)]
    steps += [Step("Given", declaration) for declaration in claim.domain.matrices]
    steps += [Step("Given", condition.text) for condition in claim.domain.conditions]
    if (
        (recursion := case.recursion)
        and not recursion.index.name.startswith("_")
        and (recursion.variables or recursion.measured)
    ):
        steps += [Step("Flow" if recursion.continuous else "Step", equation) for equation in recursion.equations()]
        steps += [
            Step(f"Start, at `{recursion.index}` = {recursion.first}", f"{x} = {to_text(v)}")
            for x, v in zip(recursion.variables, recursion.start, strict=True)
        ]
        used = {s for st in claim.statements for e in getattr(st, "expressions", ()) for s in e.free_symbols}
        steps += [Step("Measured", f"{name} = {to_text(expr)}") for name, expr in recursion.measured if name in used]
    elif recursion:
        steps.append(Step("As", recursion.name))
    return tuple(steps)


def result_of(claim: Claim, verdict: Verdict, reason: str, printed: Finding | None = None, **rest: Any) -> Result:
    return Result(
        claim.id,
        verdict,
        reason,
        claim.kind,
        tuple(s.text for s in claim.statements),
        printed or Finding(verdict, reason),
        setup=_setup(claim, claim.cases[0]),
        source=claim.source,
        note=claim.note,
        paper=claim.paper,
        covers=claim.covers,
        file=claim.file,
        **rest,
    )


def judge_claim(claim: Claim, settings: Settings) -> Result:
    printed, cases = _over_cases(claim, claim.kind, claim.statements, claim.unknowns, settings)
    verdict, reason, standing, correction = printed.verdict, printed.reason, printed, None
    accepting = Verdict.UNREFUTED in (claim.accept, settings.accept)
    if erratum := claim.erratum:
        amended = None
        if erratum.statements:
            amended, cases = _over_cases(claim, erratum.kind, erratum.statements, erratum.unknowns, settings)
        correction = Correction(
            erratum.why, tuple(s.text for s in erratum.statements), erratum.grade, erratum.cause, amended
        )
        verdict, reason = _with_erratum(printed, amended, accepting)
        standing = amended if amended and verdict == Verdict.CORRECTED else printed
    constants: tuple[FittedConstant, ...] = ()
    if verdict in (Verdict.HOLDS, Verdict.CORRECTED, Verdict.UNREFUTED):
        try:
            constants = tuple(
                fit_constant(claim.id, c, Context(case, settings.engine))
                for c in claim.constants
                for case in claim.cases
            )
        except (Abstain, OutOfReach) as error:
            verdict, reason = Verdict.UNDECIDED, sentence(error)
        if wrong := next((constant for constant in constants if not constant.agrees), None):
            verdict, reason = (
                Verdict.REFUTED,
                f"The limit of {wrong.limit_of} is {wrong.fitted[:24]}, not {wrong.predicted}.",
            )
    is_unrefuted = Verdict.UNREFUTED in (verdict, standing.verdict if verdict == Verdict.CORRECTED else None)
    brief = tuple(replace(finding, derivation=(), evidence=(), plot=None) for finding in cases)
    return result_of(
        claim,
        verdict,
        reason,
        printed,
        correction=correction,
        unknowns=standing.unknowns,
        constants=constants,
        cases=brief,
        accepted=accepting and is_unrefuted,
    )


def _with_erratum(printed: Finding, amended: Finding | None, accepting: bool) -> tuple[Verdict, str]:
    if amended and amended.verdict == Verdict.CONFLICT:
        return Verdict.CONFLICT, f"On the erratum: {amended.reason}"
    if printed.verdict == Verdict.HOLDS:
        return Verdict.REFUTED, "The erratum is wrong: the statement holds as printed."
    if printed.verdict == Verdict.UNREFUTED:
        if amended and amended.verdict == Verdict.REFUTED:
            return Verdict.REFUTED, f"The statement is unrefuted, and its erratum is refuted. {amended.reason}"
        return Verdict.UNREFUTED, f"Nothing shows that the erratum is needed. {printed.reason}"
    if printed.verdict != Verdict.REFUTED:
        return printed.verdict, printed.reason
    if amended is None:
        return Verdict.CORRECTED, f"Withdrawn. {printed.reason}"
    if amended.verdict == Verdict.HOLDS or (accepting and amended.verdict == Verdict.UNREFUTED):
        return Verdict.CORRECTED, printed.reason
    return amended.verdict, f"The statement is refuted, and its erratum is {amended.verdict}. {amended.reason}"
