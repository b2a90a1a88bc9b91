"""Strengthen a finding by a certificate, or say what was missing for one.

The judge runs first. A certificate that passes the checker makes the strength `proved`, and one that contradicts the
judge makes the verdict a `conflict`. Without a certificate, the judge's verdict and strength stand.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from dataclasses import replace as with_fields
from functools import cache, lru_cache, partial
from typing import NoReturn

import msgspec
import sympy as sp
from flint import arb
from msgspec.structs import replace

from derivations.claims.asymptotic import Asymptotic, without_conditions
from derivations.claims.model import Claim, Statement
from derivations.claims.relations import Chain, Link
from derivations.common.errors import Undecided
from derivations.formulas.tree import name, rational_value
from derivations.timer import alarm
from numerics.estimate import decimal, earned_digits, precision
from verify.analysis.context import Context
from verify.certificates.record import Certificate, Unproved
from verify.proving.lemma import lemma
from verify.proving.search import ProofGoal, find_certificate
from verify.proving.seeds import FormalOrbit, formal_orbit
from verify.proving.writing import Relation, written
from verify.results import ExplicitBound, Finding, Strength, Verdict

# An enclosure has at least these digits. A judge is asked for no more, if a certificate can give the rest.
_USUAL_DIGITS = 32
_REFUTED = "A certificate shows that it fails, though perhaps only at depths past those that were iterated."


class _OutOfTime(BaseException):
    """No `Exception`, so that nothing on the way takes it for a failure of its own."""


@dataclass(frozen=True)
class CertificateAttempt:
    """Statements in one case of a claim, for which a certificate is sought.

    `seconds()` is the time that the search may take. With `keeps`, the finding holds the certificate itself.
    """

    claim: Claim
    statements: Sequence[Statement]
    unknowns: Sequence[sp.Symbol]
    context: Context
    seconds: Callable[[], float]
    keeps: bool

    def finding(self, judge: Callable[[int], Finding]) -> Finding:
        """Call `judge` with the digits wanted of the unknowns, and add what a certificate proves to its finding."""
        digits = self.context.digits
        if not self._is_in_scope():
            return judge(digits)
        found = judge(min(digits, _USUAL_DIGITS) if self.unknowns else digits)
        certificate = self._certificate(found) if _is_worth_proving(found, self.statements) else None
        if found.unknowns and digits > _USUAL_DIGITS and not _has_digits(certificate, digits):
            found = judge(digits)
        if isinstance(certificate, Certificate):
            return self._proved(found, certificate)
        if certificate and (found.strength == Strength.FORMAL or found.verdict == Verdict.UNREFUTED):
            return replace(found, reason=f"{found.reason.rstrip('.')}. No certificate was found: {certificate}.")
        return found

    def _is_in_scope(self) -> bool:
        """Whether a certificate can express the statements at all. If not, none is sought and no reason is given."""
        case = self.context.case
        if case.recursion is None:
            return False
        own = [f for statement in self.statements if isinstance(statement, Asymptotic) for f in statement.formulas]
        # The checker has no enclosure of these. A kinked T with no closed form is an average too.
        has_estimates = any(f.has("gaussian", "depth", "constant") for f in (*own, *case.recursion.typed_rules))
        if has_estimates or (case.network and not case.network.activation.smooth and self.context.field.most_digits):
            return False
        if isinstance(self.statements[0], Asymptotic):
            erratum = self.claim.erratum.statements if self.claim.erratum else ()
            parts = [s for s in (*self.claim.statements, *erratum) if isinstance(s, Asymptotic)]
            if any(statement.decimal for statement in parts):
                return False
            # A function that was undone, as in exp(-Omega(n)), leaves conditions of sign that a certificate lacks.
            if any(isinstance(statement, Asymptotic) and statement.is_undone for statement in self.statements):
                return False
            # One certificate must cover all that shares an unknown: every statement, and both sides of a point.
            if len({statement.conditions for statement in parts}) > 1:
                return False
            return not self.unknowns or len({other.recursion for other in self.claim.cases}) == 1
        links = [link for chain in self.statements if isinstance(chain, Chain) for link in chain.links]
        names = {key for link in links for key in link.left.names | link.right.names}
        is_inequality = all(link.relation != "=" for link in links)
        return is_inequality and not case.ranges and not names.isdisjoint(case.recursion.state_names)

    def _certificate(self, found: Finding) -> Certificate | str:
        """The certificate, or what was missing."""

        def time_is_up() -> NoReturn:
            raise _OutOfTime

        context = with_fields(self.context, digits=max(self.context.digits, _USUAL_DIGITS))
        try:
            with alarm(max(self.seconds(), 1e-3), time_is_up):
                return find_certificate(proof_goal(self.claim, self.statements, self.unknowns, context, found))
        except _OutOfTime:
            return "the search ran out of time"
        except Undecided as error:
            return str(error).rstrip(".")
        except Exception as error:  # The verdict stands without a proof, and a fault in the search must not cost it.
            return f"the search failed with {error!r}"

    def _proved(self, found: Finding, certificate: Certificate) -> Finding:
        verdict, recursion = Verdict(certificate.verdict), self.context.case.required_recursion
        if found.verdict in (Verdict.HOLDS, Verdict.REFUTED) and found.verdict != verdict:
            reason = f"A certificate shows that it {verdict.replace('refuted', 'fails')}, against the other evidence."
            return Finding(Verdict.CONFLICT, f"{reason} The fault is ours.", sides=found.sides)
        if verdict == Verdict.HOLDS:
            reason = "Proved by a certificate."
            reason += f" {found.reason}" if found.verdict == verdict else ""
        else:
            reason = found.reason if found.verdict == verdict else _REFUTED
        enclosures = {key: unknown.between for key, unknown in certificate.unknowns.items() if unknown.between}
        values, digits = dict(found.unknowns), self.context.digits
        with precision(digits + 50):
            for key in values.keys() & enclosures.keys():
                if earned_digits(ball := _ball(enclosures[key])) >= digits:
                    values[key] = decimal(ball, digits)
        return replace(
            found,
            verdict=verdict,
            reason=reason,
            strength=Strength.PROVED,
            unknowns=values,
            enclosures=enclosures,
            bounds=tuple(
                ExplicitBound(self.statements[b.statement].text, b.constant, b.since) for b in certificate.bounds
            ),
            lemma=tuple(lemma(certificate, self.statements, recursion)) if verdict == Verdict.HOLDS else (),
            certificate=msgspec.to_builtins(certificate) if self.keeps else None,
        )


def _is_worth_proving(found: Finding, statements: Sequence[Statement]) -> bool:
    """Whether to search. An undecided asymptotic claim qualifies only if the derivation reached a verdict."""
    if found.strength == Strength.PROVED or found.verdict == Verdict.CONFLICT:
        return False
    if isinstance(statements[0], Asymptotic):
        return found.verdict != Verdict.UNDECIDED or "symbolic" in found.sides
    return found.verdict != Verdict.REFUTED


def _ball(ends: tuple[str, str]) -> arb:
    return arb(ends[0]).union(arb(ends[1]))


def _has_digits(certificate: Certificate | str | None, digits: int) -> bool:
    if not isinstance(certificate, Certificate):
        return False
    with precision(digits + 50):
        balls = [_ball(unknown.between) for unknown in certificate.unknowns.values() if unknown.between]
        return all(ball.is_zero() or earned_digits(ball) >= digits for ball in balls)


def proof_goal(
    claim: Claim, statements: Sequence[Statement], unknowns: Sequence[sp.Symbol], context: Context, finding: Finding
) -> ProofGoal:
    typed: list[tuple[str, list[Relation]]] = []
    conditions = [*claim.domain.conditions] if claim.domain else []
    for statement in statements:
        text = without_conditions(statement.text)[0]
        if isinstance(statement, Asymptotic):
            typed.append((text, [(statement.typed_left, statement.relation, statement.typed_right)]))
        else:
            typed.append((text, [link[:3] for link in statement.links]))
    since = _first_claimed(context, conditions, statements) if isinstance(statements[0], Chain) else None
    names = tuple(unknown.name for unknown in unknowns)
    recursion, texts = written(claim, context, typed, names)
    verdict = finding.verdict.value if finding.verdict in (Verdict.HOLDS, Verdict.REFUTED) else None
    formal = _formal(Context(context.dynamics.case, context.engine))
    return ProofGoal(recursion, texts, names, verdict, finding.unknowns | finding.chosen, context.digits, since, formal)


@lru_cache(maxsize=64)
def _formal(dynamics: Context) -> Callable[[], FormalOrbit]:
    """One object for each recursion, by which the search knows the laws that it has."""
    return cache(partial(formal_orbit, dynamics))


def _first_claimed(context: Context, conditions: Sequence[Link], chains: Sequence[Statement]) -> int:
    """The first depth of an inequality whose only conditions are lower bounds on the index.

    A flow is claimed between the whole times too, so its bound is rounded down.
    """
    recursion = context.case.required_recursion
    index, firsts = name(recursion.index.name), set()
    for chain in chains:
        assert isinstance(chain, Chain)
        first = int(sp.ceiling(recursion.first))
        for left, relation, right, _ in (*conditions, *chain.conditions):
            above, below = (left, right) if ">" in relation else (right, left)
            bound = rational_value(context.written_in(below))
            if relation in ("=", "!=") or above is not index or bound is None:
                raise Unproved("it has a condition that is no lower bound on the index")
            if recursion.continuous:
                first = max(first, math.floor(bound))
            else:
                first = max(first, math.ceil(bound) if "=" in relation else math.floor(bound) + 1)
        firsts.add(first)
    if len(firsts) > 1:
        raise Unproved("its statements start at different depths")
    return firsts.pop()
