"""Check a certificate: first its tubes, then its statements, and last the enclosures and bounds that it states."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from flint import arb, ctx

from derivations.common.errors import InputError
from derivations.formulas.tree import Formula
from verify.certificates.abel import AbelFunction, read_abel, sharpened
from verify.certificates.balls import BallProgram, ball_of, rational
from verify.certificates.closed_forms import check_closed_form, exact_state
from verify.certificates.elementary import ElementaryField
from verify.certificates.expansions import TailEvaluator
from verify.certificates.forms import core, in_class
from verify.certificates.monomials import TailRing
from verify.certificates.orbits import enclosed_orbit, first_depth
from verify.certificates.reading import CertificateReader, StatedRecursion, decimal
from verify.certificates.record import DEEPEST, Certificate, OrbitSection, RecursionSection, Unproved, UnprovedZero
from verify.certificates.statements import (
    INEQUALITIES,
    Along,
    Assertion,
    has_no_rate,
    has_no_solution,
    holds,
    reduced,
    size_bounds,
)
from verify.certificates.tails import TailSum
from verify.certificates.tubes import Tube, TubeArithmetic, is_entered

# Where balls cannot tell the sides of an inequality apart, this many steps are taken in exact arithmetic.
_MOST_EXACT_STEPS = 8


def check(certificate: Certificate) -> None:
    """Return if it proves all that it says. Raise `Unproved` if it does not, and `InputError` if it is malformed."""
    intervals = {
        name: [rational(decimal(end)) for end in unknown.between]
        for name, unknown in certificate.unknowns.items()
        if unknown.between
    }
    constants = [rational(decimal(bound.constant)) for bound in certificate.bounds]
    if any(bound.statement >= len(certificate.statements) for bound in certificate.bounds):
        raise InputError("a bound belongs to no statement")
    with ctx.workprec(certificate.orbit.bits):
        proof = CheckedOrbit(certificate)
        if proof.verdict() != certificate.verdict:
            raise Unproved(f"its statements are shown {'to hold' if certificate.verdict == 'refuted' else 'to fail'}")
        for name, (low, high) in intervals.items():
            if certificate.verdict != "holds" or not low <= proof.enclosure(name) <= high:
                raise Unproved(f"{name} is not shown to lie in its interval")
        for bound, constant in zip(certificate.bounds, constants, strict=True):
            if not proof.supremum(bound.statement, bound.since)[1] <= constant:
                raise Unproved(f"the bound {bound.constant} is not shown from depth {bound.since} on")


@lru_cache(maxsize=32)
def _checked_tubes(
    dynamics: StatedRecursion, tubes: tuple[Tube, ...], plan: OrbitSection, abel: AbelFunction | None
) -> dict[str, arb]:
    """Check every hypothesis of the theorem, and return the enclosures of the roots and the free constants."""
    if sorted(tube.variable for tube in tubes) != sorted(dynamics.variables):
        raise InputError("each variable needs one tube")
    if abel and not tubes:
        raise InputError("an Abel function needs a tube")
    if plan.depth % plan.period or plan.depth < first_depth(dynamics) or (dynamics.continuous and plan.period > 1):
        raise Unproved("the depth does not fit the start and the period")
    orbit = enclosed_orbit(dynamics, plan.bits)
    known = dict(orbit.roots)
    field = ElementaryField(dynamics, {**known, **{key: box for tube in tubes for key, box in tube.box.items()}})
    ring = TailRing(field, plan.depth + plan.origin, plan.levels, plan.exact_levels)
    arithmetic = TubeArithmetic(dynamics, ring, plan.period, plan.origin)
    for i, tube in enumerate(tubes):
        if tube.radius is None:
            check_closed_form(arithmetic, tube, tubes[:i], orbit.roots, plan.depth)
            continue
        if not arithmetic.excess(tube, tubes[:i]) < 1:
            raise Unproved(f"the law of {tube.variable} misses the step by more than its tube allows")
        value = orbit.at(plan.depth)[dynamics.variables.index(tube.variable)]
        if not is_entered(tube, value, {**known, dynamics.index: arb(plan.depth)}):
            raise Unproved(f"{tube.variable} is not shown to be in its tube at depth {plan.depth}")
        known |= tube.box
    if abel:
        known[tubes[0].constant] = sharpened(dynamics, tubes[0], plan, known, abel)
    return known


@lru_cache(maxsize=128)
def _law(text: str, index: str, *constants: str) -> Formula:
    """A center or a radius. It is long, and the claims about one recursion share it."""
    return core(CertificateReader(RecursionSection(index, "0"), constants).formula(text))


class CheckedOrbit:
    """The orbit of a certificate whose tubes have been checked, and what follows from it. Use it at the plan's bits."""

    def __init__(self, certificate: Certificate) -> None:
        self.certificate, self.plan = certificate, certificate.orbit
        free = [tube.constant[0] for tube in self.plan.tubes if tube.constant]
        reader = CertificateReader(certificate.recursion, [*free, *certificate.unknowns])
        self.dynamics = reader.dynamics()
        self.tubes = tuple(self._tubes(reader))
        abel = read_abel(self.plan.abel, reader, free[:1]) if self.plan.abel else None
        self.constants = _checked_tubes(self.dynamics, self.tubes, self.plan, abel)
        given = {name: unknown.value for name, unknown in certificate.unknowns.items() if unknown.value}
        if len(given) != (len(certificate.unknowns) if certificate.verdict == "holds" else 0):
            raise InputError("each unknown has a value if the statements hold, and none if they are refuted")
        self.values = {name: core(reader.read(text, self.constants)) for name, text in given.items()}
        chains = [reader.statement(text) for text in certificate.statements]
        if any((left.names | right.names).intersection(free) for chain in chains for left, _, right in chain):
            raise InputError("a statement has a free constant that is not an unknown")
        # A statement such as 0 < x < 1 has several assertions.
        self._by_statement = [[reduced(*link).substituted(self.values) for link in chain] for chain in chains]
        self.assertions = [assertion for own in self._by_statement for assertion in own]
        if certificate.far < self.plan.depth or certificate.far % self.plan.period:
            raise Unproved("the statements are expanded from a depth at which the tubes are not known")
        self.field = ElementaryField(self.dynamics, self.constants)

    def _tubes(self, reader: CertificateReader) -> Iterator[Tube]:
        names = [self.dynamics.index, *reader.recursion.roots]
        for section in self.plan.tubes:
            if section.constant and not section.radius:
                raise InputError("a closed form has no free constant")
            names += section.constant[:1] if section.constant else ()
            tube = Tube(section.variable, _law(section.center, *names))
            if section.radius:
                tube = replace(tube, radius=_law(section.radius, *names))
            if section.constant:
                ends = tuple(rational(decimal(end)) for end in section.constant[1])
                tube = replace(tube, constant=section.constant[0], ends=ends)
            yield tube

    @cached_property
    def classes(self) -> list[Along]:
        ring = TailRing(self.field, self.certificate.far, self.plan.levels, self.plan.exact_levels)
        return residue_classes(self.dynamics, ring, self.tubes, self.plan.period)

    def verdict(self) -> str:
        unknowns = [name for name in self.certificate.unknowns if name not in self.values]
        doubt = Unproved("some other values of the unknowns are not ruled out") if unknowns else None
        for assertion in self.assertions:
            for along in self.classes if assertion.names.isdisjoint(unknowns) else ():
                try:
                    if not holds(assertion, along):
                        return "refuted"
                except Unproved as error:
                    doubt = error
        if unknowns and has_no_solution(self.assertions, unknowns, self.classes):
            return "refuted"
        for assertion, along in itertools.product(self.assertions, self.classes):
            if len(own := assertion.names.intersection(unknowns)) == 1 and has_no_rate(assertion, min(own), along):
                return "refuted"
        if doubt:
            raise doubt
        inequalities = [assertion for assertion in self.assertions if assertion.symbol in INEQUALITIES]
        return "holds" if all(map(self._holds_below_far, inequalities)) else "refuted"

    def enclosure(self, unknown: str) -> arb:
        return ball_of(self.values[unknown], self.constants)

    def supremum(self, position: int, since: int) -> tuple[arb, arb]:
        """A lower and an upper bound of the supremum of |left - right|/|g| from a depth on."""
        assertion, *others = self._by_statement[position]
        if others or [symbol for symbol, _ in assertion.remainders] != ["O"]:
            raise Unproved("a bound belongs to a statement with one remainder O(g)")
        ratio = assertion.gap / assertion.remainders[0][1]
        sizes = [size_bounds(along(ratio)) for along in self.classes]
        sizes += [(value.abs_lower(), value.abs_upper()) for _, value in self._below_far(ratio, since)]
        if not all(upper.is_finite() for _, upper in sizes):
            raise Unproved(f"the statement has no enclosure at some depth from {since} on")
        return max(lower.lower() for lower, _ in sizes), max(upper.upper() for _, upper in sizes)

    def _below_far(self, formula: Formula, since: int) -> Iterator[tuple[int, arb]]:
        far, dynamics = self.certificate.far, self.dynamics
        if since < far and (dynamics.continuous or far - since > DEEPEST or since < first_depth(dynamics)):
            raise Unproved(f"the depths from {since} to {far} cannot be tried one by one")
        program = BallProgram([formula], (dynamics.index, *dynamics.variables), self.constants)
        orbit = enclosed_orbit(dynamics, self.plan.bits)
        for n in range(since, far):
            yield n, program(arb(n), *orbit.at(n))[0]

    def _holds_below_far(self, inequality: Assertion) -> bool:
        first = first_depth(self.dynamics)
        since = first if self.certificate.since is None else self.certificate.since
        for n, gap in self._below_far(inequality.gap, since):
            if gap > 0 or (inequality.symbol == ">=" and gap >= 0):
                continue
            if gap < 0:
                return False
            if n - first > _MOST_EXACT_STEPS:
                raise UnprovedZero(f"the sides of the inequality are not told apart at depth {n}")
            try:
                sign = self.field.sign(self.field.value(inequality.gap.substituted(exact_state(self.dynamics, n))))
            except Unproved as error:
                raise UnprovedZero(f"at depth {n}, {error}") from error
            if sign < (0 if inequality.symbol == ">=" else 1):
                return False
        return True


def residue_classes(dynamics: StatedRecursion, ring: TailRing, tubes: tuple[Tube, ...], period: int) -> list[Along]:
    """For each residue of the index, the tail of a formula along the orbit."""
    arithmetic = TubeArithmetic(dynamics, ring, period, 0)
    evaluate = TailEvaluator(ring, arithmetic.inside(tubes, short=True))

    def along(residue: int, formula: Formula) -> TailSum:
        if not dynamics.continuous:
            formula = in_class(formula, dynamics.index, residue, period, ring.field.is_negative)
        return evaluate(formula.substituted(arithmetic.states[residue]))

    return [partial(along, residue) for residue in range(period)]
