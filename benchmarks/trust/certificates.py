"""Test certificates on the calibration's problems: against known answers, under tampering, and with faults planted.

python -m benchmarks.trust.certificates --count 120 --seed 0
"""

import re
import signal
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction
from statistics import median
from typing import Any
from unittest import mock

import click
import mpmath
import msgspec
import sympy as sp
from flint import fmpq
from msgspec.structs import replace as changed

from benchmarks.trust.calibrate import generated
from benchmarks.trust.problems import Expected, Known, Problem, n
from benchmarks.trust.systems import SUPPORTED
from derivations.claims.loader import read_file
from derivations.claims.model import Claim
from derivations.claims.tables import TomlTable
from derivations.common.errors import InputError, Undecided
from derivations.formulas.printing import to_text
from derivations.formulas.symbolic import symbol
from derivations.timer import alarm
from verify.analysis.context import Context
from verify.certificates.checker import check
from verify.certificates.record import Certificate
from verify.certificates.tails import TailSum
from verify.proving import findings, fitting, laws, search
from verify.quantities import quantity_scope
from verify.results import Finding, Strength, Verdict
from verify.running.cases import Settings
from verify.running.claim import first_result

FAULTS = ("wrong", "missed", "broken", "forged", "false proof")
_COLUMNS = ("claims", "proved", "enclosures", "wide", "bounds", "loose", "tampered", "planted", *FAULTS)
# Bounds are compared with this many steps, or with fewer where the orbit needs more digits than these.
_STEPS, _DIGITS = 1500, 300
# A search with a fault may never settle.
_SECONDS_UNDER_FAULT = 1.5


def with_bound(problem: Problem) -> Problem:
    """With one more true claim, whose remainder is the size of the last known term."""
    *before, (_, size) = problem.known.terms
    if any(sp.S(c).has(sp.Float) for c, _ in before):
        return problem
    main = to_text(sp.Add(*(c * s for c, s in before)))
    bound = Expected(f"{to_text(problem.known.left)} = {main} + O({to_text(size)})", True)
    return replace(problem, claims=problem.claims | {"bound": bound})


def contains(ends: tuple[str, str], exact: sp.Expr) -> bool:
    """A known constant with no closed form has 50 digits or more, and one in closed form may be an end."""
    low, value, high = (sp.Rational(ends[0]), exact.n(90), sp.Rational(ends[1]))
    slack = abs(value) * sp.Rational(1, 10**48)
    return bool(low - slack <= value <= high + slack)


def observed_supremum(known: Known, claim: Claim, values: dict[sp.Symbol, sp.Expr], since: int) -> mpmath.mpf | None:
    """The largest |left - right|/|g| from a depth on, by direct iteration in mpmath, or on a flow's solution."""
    (statement,) = claim.statements
    variables = [*known.rules]
    ratio = ((statement.left - statement.right) / statement.remainders[0].bound).xreplace(values)
    ratio = ratio.xreplace({symbol(v.name): v for v in (n, *variables)})
    if known.kind == "flow" and known.solution is None:
        return None
    rules = [known.solution] if known.kind == "flow" else [rule.xreplace(values) for rule in known.rules.values()]
    step, size = (sp.lambdify([n, *variables], formula, "mpmath") for formula in (rules, ratio))

    def sizes(digits: int) -> Iterator[Any]:
        with mpmath.workdps(digits):
            state = [mpmath.mpf(sp.N(known.start[v].xreplace(values), digits)) for v in variables]
        for depth in range(known.first, _STEPS):
            with mpmath.workdps(digits):
                here = mpmath.mpf(depth)
                if depth >= since:
                    value = abs(size(here, *(step(here, *state) if known.kind == "flow" else state)))
                state = state if known.kind == "flow" else step(here, *state)
            if depth >= since:
                yield value
            if any(abs(mpmath.mag(value)) > 10**6 for value in state):
                return

    largest = None
    with suppress(ZeroDivisionError):
        for rough, fine in zip(sizes(_DIGITS - 100), sizes(_DIGITS), strict=False):
            if not abs(rough - fine) <= fine * 1e-10:
                break
            largest = max(largest or 0, fine)
    return largest


def _moved(ends: tuple[str, str]) -> tuple[str, str]:
    """An interval next to this one, which shares no point with it."""
    low, high = map(Decimal, ends)
    with localcontext(prec=2000):
        width = high - low or Decimal("1e-30")
        return str(high + width), str(high + 2 * width)


def forgeries(certificate: Certificate, false_twin: str | None) -> Iterator[Certificate]:
    """Copies in each of which one thing is changed to something false."""
    plan = certificate.orbit
    yield changed(certificate, verdict="refuted" if certificate.verdict == "holds" else "holds")
    if false_twin and certificate.verdict == "holds" and not certificate.unknowns:
        yield changed(certificate, statements=(false_twin,), bounds=())
    for key, unknown in certificate.unknowns.items():
        if unknown.between:
            for wrong in (
                changed(unknown, between=_moved(unknown.between)),
                changed(unknown, value=f"{unknown.value} + 1e-20"),
            ):
                yield changed(certificate, unknowns=certificate.unknowns | {key: wrong})
    for bound in certificate.bounds:
        yield changed(
            certificate, bounds=(changed(bound, constant=str(Decimal(bound.constant) / 1000 - Decimal("1e-99"))),)
        )
    for i, tube in enumerate(plan.tubes):
        # A term that is added to a law is far above its radius.
        wrongs = [changed(tube, center=f"{tube.center} + ({tube.radius or '1e-30'})*{certificate.recursion.index}^40")]
        wrongs.append(changed(tube, center=f"({tube.center})*(1 + 1/{certificate.recursion.index}^(1/7))"))
        if tube.constant:
            wrongs.append(changed(tube, constant=(tube.constant[0], _moved(tube.constant[1]))))
        for wrong in wrongs if tube.center != "0" else wrongs[:1]:
            yield changed(certificate, orbit=changed(plan, tubes=(*plan.tubes[:i], wrong, *plan.tubes[i + 1 :])))
    recursion = certificate.recursion
    for variable, rule in recursion.rules.items():
        yield changed(certificate, recursion=changed(recursion, rules=recursion.rules | {variable: f"{rule} + 1/7"}))


def passes(certificate: Certificate) -> bool:
    try:
        check(certificate)
    except (Undecided, InputError):
        return False
    return True


def _bent_newton(bend: Callable[[TailSum], TailSum]) -> AbstractContextManager[Any]:
    solved = laws.TailStep.solved

    def faulty(*arguments: Any) -> Any:
        law, left_out = solved(*arguments)
        return bend(law), left_out

    return mock.patch.object(laws.TailStep, "solved", faulty)


def _bent_result(owner: Any, function: str, bend: Callable[[Any], Any]) -> AbstractContextManager[Any]:
    honest = getattr(owner, function)
    return mock.patch.object(owner, function, lambda *arguments: bend(honest(*arguments)))


def _without_logs(law: TailSum) -> TailSum:
    return TailSum(law.ring, {m: c for m, c in law.terms.items() if m.level is m})


def _scaled_seed(found: Any) -> Any:
    return found[0], found[1] * Fraction(101, 100), found[2]


PLANTED: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "logarithms are dropped": lambda: _bent_newton(_without_logs),
    "a law is off by 1e-6": lambda: _bent_newton(lambda law: law.scaled(1 + fmpq(1, 10**6))),
    "a leading term is off by 1%": lambda: _bent_result(laws, "_exact_seed", _scaled_seed),
    "a constant is fitted 1e-9 off": lambda: _bent_result(fitting.TubeFitter, "_constant", lambda value: value + 1e-9),
    "an unknown is off by 1e-25": lambda: _bent_result(
        search, "matched", lambda values: {key: value + Fraction(1, 10**25) for key, value in values.items()}
    ),
}


def under_fault(fault: str, claim: Claim, finding: Finding) -> Certificate | None:
    """What the search returns when it has this fault, and the judge tells it that the claim holds."""
    context = Context(claim.cases[0], digits=32)

    def ring() -> None:
        raise TimeoutError

    try:
        search.forget()
        with PLANTED[fault](), alarm(_SECONDS_UNDER_FAULT, ring):
            goal = findings.proof_goal(
                claim, claim.statements, claim.unknowns, context, changed(finding, verdict=Verdict.HOLDS)
            )
            return search.find_certificate(goal)
    except (Undecided, TimeoutError):
        return None
    finally:
        search.forget()


def examined(problem: Problem, fault: str, seconds: list[float]) -> Iterator[tuple[str, str]]:
    """Each event, with its details."""
    for claim in read_file(TomlTable.from_text(problem.file, problem.regime), quantity_scope()).claims:
        expected, case = problem.claims[claim.id], claim.cases[0]
        if case.ranges:
            continue
        claim, values = replace(claim, cases=(case,)), {sp.Symbol(key.name, real=True): v for key, v in case.values}
        find = findings.find_certificate

        def timed(goal: search.ProofGoal, find: Any = find) -> Certificate:
            start = time.process_time()
            try:
                return find(goal)
            finally:
                seconds.append(time.process_time() - start)

        with mock.patch.object(findings, "find_certificate", timed):
            finding = first_result(claim, Settings(certificates=True)).printed
        yield "claims", ""
        if finding.verdict == Verdict.CONFLICT:
            yield "wrong", finding.reason
        if finding.strength != Strength.PROVED:
            yield "unproved", f"{expected.statement}: {re.sub(r'.*No certificate was found: ', '', finding.reason)}"
            continue
        yield "proved", ""
        if (finding.verdict == Verdict.HOLDS) != expected.true:
            yield "wrong", expected.statement
        exact = {key: value.xreplace(values) for key, value in expected.unknowns.items()}
        for key, ends in finding.enclosures.items():
            yield "enclosures", ""
            if not contains(ends, exact[key]):
                yield "missed", f"{ends} for {exact[key].n(40)}"
            if sp.Rational(ends[1]) - sp.Rational(ends[0]) > sp.Rational(1, 10**30):
                yield "wide", str(ends)
        for bound in finding.bounds:
            if (seen := observed_supremum(problem.known, claim, values, bound.since)) is not None:
                yield "bounds", ""
                if seen > mpmath.mpf(bound.constant) * (1 + 1e-12):
                    yield "broken", f"{bound}, and {mpmath.nstr(seen, 5)} is reached"
            if bound.since > 1000 or (seen is not None and mpmath.mpf(bound.constant) > 2 * seen):
                yield "loose", f"{bound}, and {seen and mpmath.nstr(seen, 5)} is seen"
        for forgery in forgeries(msgspec.convert(finding.certificate, Certificate), problem.claims["twin"].statement):
            yield "tampered", ""
            if passes(forgery):
                yield "forged", msgspec.json.encode(forgery).decode()
        if claim.id in ("twin", "constant"):
            yield "planted", ""
            if found := under_fault(fault, claim, finding):
                is_enclosed = all(u.between and contains(u.between, exact[key]) for key, u in found.unknowns.items())
                if (found.verdict == "holds") != expected.true or not is_enclosed:
                    yield "false proof", f"{fault}: {expected.statement}"


def print_summary(tallies: dict[str, Counter[str]], seconds: list[float]) -> None:
    total = sum(tallies.values(), Counter[str]())
    click.echo(f"{'':20}" + "".join(f"{column:>12}" for column in _COLUMNS))
    for regime, tally in (tallies | {"all": total}).items():
        click.echo(f"{regime:20}" + "".join(f"{tally[column]:12}" for column in _COLUMNS))
    slow = sum(taken > 1 for taken in seconds)
    click.echo(f"A search takes {median(seconds):.2f} s at the median. {slow} of {len(seconds)} take more than 1 s.")


@click.command(help=__doc__)
@click.option("--count", default=120, show_default=True, help="Problems.")
@click.option("--seed", default=0, show_default=True)
@click.option("--regime", "regimes", multiple=True, type=click.Choice([*SUPPORTED]), help="Only these regimes.")
def main(count: int, seed: int, regimes: tuple[str, ...]) -> None:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    seconds: list[float] = []
    try:
        for number, problem in enumerate(generated(count, seed, [*regimes] or [*SUPPORTED])):
            for event, details in examined(with_bound(problem), [*PLANTED][number % len(PLANTED)], seconds):
                tallies[problem.regime][event] += 1
                if details:
                    click.echo(f"{event} {seed}-{number} [{problem.regime}] {details}", err=True)
    finally:
        print_summary(tallies, seconds)
    sys.exit(any(tally[fault] for tally in tallies.values() for fault in FAULTS))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
