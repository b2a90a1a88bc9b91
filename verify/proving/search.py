"""Find a certificate for statements about one recursion, and pass it through the checker.

The laws are raised in order until the statements are decided. The unknowns are then matched to the laws' constants.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from flint import arb, ctx
from msgspec.structs import replace

from derivations.formulas.tree import Formula, call, number, rational_value
from verify.certificates.checker import CheckedOrbit, check, residue_classes
from verify.certificates.closed_forms import exact_state
from verify.certificates.elementary import ElementaryField
from verify.certificates.forms import core
from verify.certificates.monomials import TailRing
from verify.certificates.orbits import enclosed_roots, first_depth
from verify.certificates.reading import CertificateReader, StatedRecursion
from verify.certificates.record import (
    BoundSection,
    Certificate,
    OrbitSection,
    RecursionSection,
    RootSection,
    TooFewTerms,
    UnknownSection,
    Unproved,
    UnprovedZero,
    ZeroDivisor,
)
from verify.certificates.statements import reduced
from verify.proving.abel import with_abel_function
from verify.proving.fitting import fitted_tubes
from verify.proving.laws import FAR_OUT, OrbitLaws, derive_laws
from verify.proving.matching import matched
from verify.proving.printing import decimal_text, interval_text, rounded, text_of, upper_text
from verify.proving.seeds import FormalOrbit

_ORDERS = (4, 6, 9, 13)
_SEARCH_BITS = 320
# A bound is sharp enough if it is within this factor of a value that is reached. Rounding it up adds at most a tenth.
_SHARP = 1.8
_LONGEST_GAP, _MOST_POLES = 20_000, 3
# Digits that tell a refuted constant from the true one.
_DIGITS_TO_REFUTE = 40


@dataclass(frozen=True)
class ProofGoal:
    """`verdict` is what the judge found, if anything, and `estimates` its values of the unknowns, as decimals."""

    recursion: RecursionSection
    statements: tuple[str, ...]
    unknowns: tuple[str, ...]
    verdict: str | None
    estimates: Mapping[str, str]
    digits: int
    since: int | None
    formal: Callable[[], FormalOrbit]


def find_certificate(goal: ProofGoal) -> Certificate:
    """A certificate that has passed the checker. Raises `Unproved` with what was missing."""
    for order in _ORDERS:
        try:
            certificate, is_sharp = _at_order(goal, order)
            break
        except Unproved as error:
            if not _may_help(error, order, _laws_for(goal, order)):
                raise
    if not is_sharp and order < _ORDERS[-2]:
        with suppress(Unproved):
            certificate, _ = _at_order(goal, _ORDERS[_ORDERS.index(order) + 1])
    check(certificate)
    return certificate


def _may_help(failure: Unproved, order: int, laws: OrbitLaws) -> bool:
    """Whether a higher order is worth its cost, which is steep for laws with logarithms."""
    if isinstance(failure, TooFewTerms):
        has_logs = any(call("log", laws.t) in tube.center.nodes("log") for tube in laws.tubes)
        return order < _ORDERS[-2 if has_logs else -1]
    return order == _ORDERS[0] and not isinstance(failure, UnprovedZero)


def forget() -> None:
    """Drop the laws and the tubes that are kept for later claims."""
    for kept in (_laws, _tubes, _with_abel):
        kept.cache_clear()


def _laws_for(goal: ProofGoal, order: int) -> OrbitLaws:
    recursion = goal.recursion
    names = (recursion.index, *recursion.rules, *recursion.define, *recursion.roots, *goal.unknowns)
    taken = tuple(sorted(key for key in names if key.startswith("C_") or key.endswith("_star")))
    laws = _laws(CertificateReader(recursion).dynamics(), goal.formal, order, taken)
    if isinstance(laws, Unproved):
        raise laws
    return laws


@lru_cache(maxsize=64)
def _laws(
    dynamics: StatedRecursion, formal: Callable[[], FormalOrbit], order: int, taken: tuple[str, ...]
) -> OrbitLaws | Unproved:
    """A failure is kept too, since the claims about a recursion would each meet it."""
    if not dynamics.variables:
        has_signs = not dynamics.continuous
        return OrbitLaws(dynamics, 2 if has_signs else 1, 0, order)
    try:
        with ctx.workprec(_SEARCH_BITS):
            return derive_laws(dynamics, formal(), order, taken)
    except Unproved as error:
        return error


@lru_cache(maxsize=64)
def _tubes(laws: OrbitLaws, digits: int, bits: int = 0) -> OrbitSection:
    with ctx.workprec(_SEARCH_BITS):
        return fitted_tubes(laws, digits, bits)


def _at_order(goal: ProofGoal, order: int) -> tuple[Certificate, bool]:
    """A certificate, and whether its bounds are sharp."""
    recursion = goal.recursion
    laws = _laws_for(goal, order)
    roots = {key: RootSection(text_of(f), (decimal_text(a), decimal_text(b))) for key, f, a, b in laws.dynamics.roots}
    plan = _tubes(laws, 0)
    certificate = Certificate(
        replace(recursion, roots=roots | recursion.roots), goal.statements, "refuted", plan, plan.depth,
        dict.fromkeys(goal.unknowns, UnknownSection()), since=_past_poles(goal),
    )  # fmt: skip
    try:
        certificate = _decided(_with_values(goal, certificate))
    except UnprovedZero:
        if goal.verdict != "refuted" or not laws.values:
            raise
        certificate = _decided(replace(certificate, orbit=_tubes(laws, _DIGITS_TO_REFUTE)))
    if certificate.verdict == "refuted":
        return certificate, True
    return _with_bounds(_with_enclosures(certificate, laws, goal))


def _past_poles(goal: ProofGoal) -> int | None:
    """The first depth of an inequality. A map's first depths are no part of the claim if it divides by zero there."""
    if goal.since is None or goal.recursion.continuous:
        return goal.since
    reader = CertificateReader(goal.recursion)
    dynamics, links = reader.dynamics(), [link for text in goal.statements for link in reader.statement(text)]

    def is_zero(divisor: Formula, depth: int) -> bool:
        field = ElementaryField(dynamics, enclosed_roots(dynamics))
        try:
            return field.is_zero(field.value(core(divisor).substituted(exact_state(dynamics, depth))))
        except Unproved:
            return False

    def is_pole(depth: int) -> bool:
        return all(any(is_zero(d, depth) for d in _typed_divisors(left - right)) for left, _, right in links)

    since = goal.since
    with ctx.workprec(_SEARCH_BITS):
        while since < first_depth(dynamics) + _MOST_POLES and is_pole(since):
            since += 1
    return since


def _typed_divisors(formula: Formula) -> list[Formula]:
    """What the formula divides by as it was typed. A division that only a rewriting brings in may be no pole."""
    if formula.has("piecewise"):
        return []
    powers = [node for node in formula.nodes("pow") if (rational_value(node.parts[1]) or 0) < 0]
    return [node.parts[0] for node in (*formula.nodes("reciprocal"), *powers)]


def _with_values(goal: ProofGoal, certificate: Certificate) -> Certificate:
    """With each unknown as a formula in the constants of the laws, unless the statements are to be refuted."""
    if goal.verdict == "refuted" or not goal.unknowns:
        return certificate
    if goal.estimates.keys() != set(goal.unknowns):
        raise UnprovedZero("an unknown has no value to start from")
    with ctx.workprec(certificate.orbit.bits):
        proof, plan = CheckedOrbit(certificate), certificate.orbit

        def expand(field: ElementaryField, values: dict[str, Formula]) -> None:
            ring = TailRing(field, FAR_OUT, plan.levels, plan.exact_levels)
            for along in residue_classes(proof.dynamics, ring, proof.tubes, plan.period):
                for assertion in (assertion.substituted(values) for assertion in proof.assertions):
                    for formula in (assertion.gap, *(assertion.gap / bound for _, bound in assertion.remainders)):
                        along(formula)

        units = {
            key: Decimal(text).as_tuple().exponent if Decimal(text) else -25 for key, text in goal.estimates.items()
        }
        balls = {key: arb(goal.estimates[key]) + arb(0, f"1e{int(unit) + 2}") for key, unit in units.items()}
        values = matched(proof.dynamics, proof.constants, balls, expand)
    # An unknown that nothing fixes keeps the value that it was given.
    free = {key: number(Fraction(text)) for key, text in goal.estimates.items() if key not in values}
    unknowns = {key: UnknownSection(text_of((values | free)[key].substituted(free))) for key in goal.unknowns}
    return replace(certificate, verdict="holds", unknowns=unknowns)


def _farther(certificate: Certificate) -> Iterator[Certificate]:
    """With the statements expanded from later and later depths."""
    plan = certificate.orbit
    nearest = max(plan.depth, 3, 4 * abs(plan.origin))
    usual = [far for far in (960, 3840, 15360) if far > nearest]
    for far in (nearest, *usual, max(FAR_OUT, nearest**2), 10**100):
        yield replace(certificate, far=far + -far % plan.period)


def _decided(certificate: Certificate) -> Certificate:
    """With its verdict, and the first depth from which the tails show it."""
    trials = [*_farther(certificate)]
    with ctx.workprec(certificate.orbit.bits):
        for trial in trials:
            try:
                verdict = CheckedOrbit(trial).verdict()
            except Unproved as error:
                if trial is trials[-1] or isinstance(error, UnprovedZero | TooFewTerms | ZeroDivisor):
                    raise
                continue
            if trial.unknowns and verdict != trial.verdict:
                raise Unproved("the values that were found for the unknowns do not fit")
            return replace(trial, verdict=verdict)
    raise AssertionError("the last trial raises")


def _with_enclosures(certificate: Certificate, laws: OrbitLaws, goal: ProofGoal) -> Certificate:
    """Each is narrower than 10^-digits, and than that part of the unknown, where the laws can be taken so far."""
    certificate, missing = _enclosed(certificate, goal.digits)
    if missing > 0:
        with suppress(Unproved):
            finer, lacking = _enclosed(_decided(replace(certificate, orbit=_with_abel(laws, goal.digits))), goal.digits)
            if lacking <= 0:
                return finer
    digits = goal.digits
    with suppress(Unproved):
        # Decimal terms settle slowly behind a short power series.
        if missing > 0 and not all(tube.radius is None or tube.radius.has("exp") for tube in laws.tubes):
            laws = max(laws, _laws_for(goal, _ORDERS[1]), key=lambda found: found.order)
        for _ in range(2):
            if missing <= 0:
                break
            finer, lacking = _enclosed(_decided(replace(certificate, orbit=_tubes(laws, digits))), goal.digits)
            if lacking < missing:
                certificate, missing = finer, lacking
            digits += math.ceil(lacking) + 2
    return certificate


@lru_cache(maxsize=16)
def _with_abel(laws: OrbitLaws, digits: int) -> OrbitSection:
    plan = _tubes(laws, 0, int(3.33 * digits) + 120)
    with ctx.workprec(plan.bits):
        return with_abel_function(laws, plan, digits)


def _enclosed(certificate: Certificate, digits: int) -> tuple[Certificate, float]:
    """With the intervals of its unknowns, and how many digits the widest of them lacks."""
    unknowns, missing = {}, 0.0
    with ctx.workprec(certificate.orbit.bits):
        proof = CheckedOrbit(certificate)
        for key, unknown in certificate.unknowns.items():
            ball = proof.enclosure(key)
            size = abs(rounded(ball.mid(), 1))
            unknowns[key] = replace(unknown, between=interval_text(ball, digits + 3 + max(0, size.adjusted())))
            if (width := 4 * ball.rad() / (abs(ball).min(1) if abs(ball) > 0 else 1)) > 0:
                missing = max(missing, float(width.log()) / math.log(10) + digits)
    return replace(certificate, unknowns=unknowns), missing


def _with_bounds(certificate: Certificate) -> tuple[Certificate, bool]:
    reader = CertificateReader(certificate.recursion, certificate.unknowns)
    links = [link for text in certificate.statements for link in reader.statement(text)]
    wanted = [i for i, link in enumerate(links) if [symbol for symbol, _ in reduced(*link).remainders] == ["O"]]
    best = certificate
    with ctx.workprec(certificate.orbit.bits):
        for trial in (
            [certificate, *(t for t in _farther(certificate) if t.far > certificate.far)][:2] if wanted else ()
        ):
            with suppress(Unproved):
                found = [_bound(proof := CheckedOrbit(trial), wanted[0]), *(_bound(proof, i) for i in wanted[1:])]
                is_sharp = all(sharp for _, sharp in found)
                if is_sharp or not best.bounds:
                    proof.verdict()
                    best = replace(trial, bounds=tuple(bound for bound, _ in found))
                if is_sharp:
                    return best, True
    return best, not wanted


def _bound(proof: CheckedOrbit, position: int) -> tuple[BoundSection, bool]:
    """From the first round depth at which it is sharp. That is at most 1000, unless the orbit starts slowly."""
    far, first = proof.certificate.far, first_depth(proof.dynamics)
    is_listed = not proof.dynamics.continuous and far - first < _LONGEST_GAP
    depths = [n for n in (10, 100, 1000) if first <= n < far and is_listed] + [far]
    found = []
    for since in depths:
        with suppress(Unproved):
            lower, upper = proof.supremum(position, since)
            constant = upper_text(upper, 2) if upper > 0 else "0"
            found.append(BoundSection(position, f"{Decimal(constant):f}" if 1e-4 < upper < 1e6 else constant, since))
            if upper <= _SHARP * lower and since <= max(1000, 5 * abs(proof.plan.origin)):
                return found[-1], True
    if not found:
        raise Unproved("the statement has no finite bound")
    return next((bound for bound in reversed(found) if bound.since <= 1000), found[0]), False
