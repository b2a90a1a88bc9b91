"""Weigh the proof and the search for each relation of a claim, and join the findings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from msgspec import structs

from derivations.claims.relations import Chain, Domain
from derivations.errors import Abstain
from derivations.formulas.calculus import Unknown, written
from derivations.formulas.matrices import Matrix
from derivations.proofs import prover
from derivations.proofs.calculus import OPERATORS
from derivations.proofs.effort import BRIEF, attempt
from derivations.proofs.normal import is_plainly_nonzero
from numerics.errors import OutOfReach
from verify.context import Context
from verify.judges.pointwise import exact, phases, tails, wording
from verify.judges.pointwise.evaluation import Evaluator
from verify.judges.pointwise.probe import LEAST_DIGITS, Sample, State
from verify.judges.pointwise.problem import Problem, over_ranges, problems
from verify.judges.pointwise.survey import Survey
from verify.results import Finding, Step, Strength, Verdict

_TRIAL_FUNCTIONS = 4
# A statistical error bar must be below half of the value for an agreement to mean anything.
_LEAST_MEASURED_AGREEMENT = math.log10(2)


def judge(statements: Sequence[Chain], unknowns: Sequence[sp.Symbol], domain: Domain, context: Context) -> Finding:
    finding = _judged(statements, domain, context)
    if finding.verdict != Verdict.HOLDS or not context.case.ranges:
        return finding
    # The case is one sample of the ranges of the recursion's parameters, and the claim is about all of them.
    finding = _judged_once(tuple(statements), *over_ranges(domain, context))
    if finding.verdict == Verdict.HOLDS:
        return finding
    return structs.replace(
        finding, reason=f"it holds here, but over the whole range of the parameters, {finding.reason}"
    )


def _judged(statements: Sequence[Chain], domain: Domain, context: Context) -> Finding:
    evaluator = Evaluator(context)
    found = [problem for statement in statements for problem in problems(statement, domain, context)]
    hearings = [_Hearing(problem, found, evaluator) for problem in found]
    # A look at every relation comes before any proof, since one counterexample settles the claim.
    hearings.sort(key=lambda hearing: not hearing.glance())
    findings = []
    for hearing in hearings:
        findings.append(finding := hearing.finding())
        if (finding.verdict, finding.strength) != (Verdict.HOLDS, Strength.PROVED) and len(found) > 1:
            findings[-1] = structs.replace(finding, reason=f"{hearing.problem.text}: {finding.reason}", suggestion="")
        if finding.verdict in (Verdict.REFUTED, Verdict.CONFLICT):
            return findings[-1]
    return joined(findings)


_judged_once = lru_cache(maxsize=8)(_judged)


def joined(findings: Sequence[Finding]) -> Finding:
    """The finding on several statements, none of which is refuted: it is as good as the weakest."""
    if undecided := next((finding for finding in findings if finding.verdict != Verdict.HOLDS), None):
        return undecided
    weakest = max(findings, key=lambda finding: list(Strength).index(finding.strength or Strength.PROVED))
    return structs.replace(
        weakest,
        digits=min((finding.digits for finding in findings if finding.digits is not None), default=None),
        sides={
            side: Verdict.HOLDS
            for side in ("symbolic", "numeric")
            if all(side in finding.sides for finding in findings)
        },
        derivation=tuple(step for finding in findings for step in finding.derivation),
        evidence=tuple(step for finding in findings for step in finding.evidence),
    )


class _Hearing:
    """One relation before the two witnesses."""

    def __init__(self, problem: Problem, companions: Sequence[Problem], evaluator: Evaluator) -> None:
        self.problem, self.companions, self.evaluator = problem, companions, evaluator
        self.surveys: list[Survey] = []
        self.searched: list[Survey] = []
        self.functions: dict[Survey, list[tuple[sp.Expr, sp.Expr]]] = {}
        self.trouble = ""
        self.abstract = problem.sides.has(Unknown)
        self.measured = problem.context.quantities(problem.sides)
        self.statistical = any(quantity.statistical for quantity in self.measured)

    def glance(self, problem: Problem | None = None) -> bool:
        """Whether a first look finds a counterexample."""
        problem = problem or self.problem
        try:
            for trial in range(_TRIAL_FUNCTIONS if self.abstract and problem.relation != "=" else 1):
                definite, functions = problem.with_trial_functions(trial) if self.abstract else (problem, [])
                for region in self.problem.regions:
                    left, right = map(problem.context.concrete, definite.sides)
                    survey = Survey(left, problem.relation, right, region, self.evaluator)
                    survey.glance()
                    self.surveys.append(survey)
                    self.functions[survey] = functions
                    self.trouble = survey.trouble or self.trouble
                    if survey.failure:
                        return True
        except (Abstain, OutOfReach) as error:
            self.trouble = str(error)
        return False

    @property
    def failed(self) -> Survey | None:
        return next((survey for survey in self.surveys if survey.failure), None)

    def typical(self, *states: State) -> list[tuple[Survey, Sample]]:
        return [(survey, sample) for survey in self.surveys for sample in survey.typical if sample.state in states]

    def finding(self) -> Finding:
        problem = self.problem
        if not problem.regions:
            return Finding(Verdict.UNDECIDED, "no point meets its conditions")
        if self.failed:
            return self._refuted(self._proof(thorough=False))
        gaps = [(survey, sample) for survey, sample in self.typical(State.UNDEFINED) if not survey.exhaustive]
        if problem.relation == "=" and {problem.left, problem.right} & {sp.oo, -sp.oo}:
            return self._infinite()
        proof = self._proof(thorough=True)
        plain = [survey for survey in self.surveys if survey.rigorous and not survey.random and not self.abstract]
        if not proof and problem.relation != "=" and len(plain) == len(problem.regions):
            proof = exact.by_boxes(problem, plain)
        if not proof:
            self._search()
            if self.failed:
                return self._refuted(None)
        evaluated = self.typical(State.ABOVE, State.TIE)
        for survey, sample in gaps or self.typical(State.UNDEFINED) * (not evaluated):
            if not (proof and survey.estimated):
                place = wording.where(survey, sample)
                cause = "a side has no real value" + ". Narrow the domain under given" * bool(place)
                cause = "a sum, integral, limit or quantity could not be computed" if survey.estimated else cause
                return Finding(Verdict.UNDECIDED, wording.located(place, cause))
        # With no point found inside the domain, a proof may be of nothing.
        hindered = self.trouble or any(survey.too_far or survey.typical for survey in self.surveys)
        if not evaluated and not (proof and hindered):
            return Finding(
                Verdict.UNDECIDED, self.trouble or "no point that meets its conditions could be found and evaluated"
            )
        return self._proved(proof) if proof else self._unproved()

    def _proof(self, *, thorough: bool) -> prover.Proof | None:
        """Nothing can be proved of a measured quantity."""
        return None if self.measured else self.problem.proof(self.companions, thorough=thorough)

    def _infinite(self) -> Finding:
        """No ball holds infinity, so SymPy is the only witness."""
        left, right = (prover.closed_form(side, self.problem.facts) for side in self.problem.sides)
        if left is None or right is None or (left != right and sp.Tuple(left, right).has(sp.Piecewise, sp.sign)):
            return Finding(Verdict.UNDECIDED, "no closed form was found, and numbers cannot show an infinite value")
        verdict, reason = (
            Verdict.HOLDS if left == right else Verdict.REFUTED,
            f"in closed form, the sides are {written(left)} and {written(right)}",
        )
        step = Step(f"I{reason[1:]}:", self.problem.text)
        return Finding(
            verdict,
            reason,
            Strength.FORMAL,
            sides={"symbolic": verdict},
            derivation=(step,),
            witness=None if left == right else step,
        )

    def _search(self) -> None:
        problem, searched = self.problem, 0
        if problem.sides.has(*OPERATORS) and not (
            self.abstract or self.measured or self.failed or problem.sides.has(Matrix)
        ):
            # A closed form can be searched far more widely than a sum or an integral.
            left, right = (prover.closed_form(side, problem.facts) for side in problem.sides)
            if left is not None and right is not None and not sp.Tuple(left, right).has(sp.oo, -sp.oo):
                searched = len(self.surveys)
                self.glance(replace(problem, left=left, right=right))
        self.searched = self.surveys[searched:] or self.surveys
        for survey in self.searched:
            if not self.failed:
                survey.search()

    def _strength(self, survey: Survey) -> Strength:
        return Strength.STATISTICAL if self.statistical else Strength.PROVED if survey.rigorous else Strength.NUMERIC

    def _refuted(self, proof: prover.Proof | None) -> Finding:
        problem, survey = self.problem, self.failed
        assert survey
        sample = survey.witness()
        chosen = [f"{written(call)} = {written(value)}" for call, value in self.functions[survey]]
        place = ", ".join(filter(None, [wording.where(survey, sample), *chosen]))
        reason = wording.located(place, wording.sides(problem, sample))
        witness = wording.refutation(problem, reason)
        if proof:
            sides = {"symbolic": Verdict.HOLDS, "numeric": Verdict.REFUTED}
            return Finding(
                Verdict.CONFLICT,
                f"it has a proof, but {reason}",
                sides=sides,
                witness=witness,
                derivation=wording.derivation(problem, proof),
            )
        finding = Finding(
            Verdict.REFUTED, reason, self._strength(survey), sides={"numeric": Verdict.REFUTED}, witness=witness
        )
        left_over = (
            prover.residual(problem.goal.expr, problem.facts) if problem.relation == "=" and not self.measured else None
        )
        if left_over is None or not (shown := wording.short(left_over)):
            return finding
        free = not survey.moving and not survey.chart.region.solved and not problem.context.case.network
        nonzero = free and attempt(BRIEF, is_plainly_nonzero, left_over)
        simpler = sp.count_ops(left_over) < sp.count_ops(problem.sides) / 2 and not problem.context.case.free
        return structs.replace(
            finding,
            sides={**finding.sides, "symbolic": Verdict.REFUTED} if nonzero else finding.sides,
            derivation=(Step("The left side less the right side is", shown),),
            suggestion=f"{problem.text} + ({shown})" if simpler and nonzero else "",
        )

    def _digits(self) -> int | None:
        ties = [sample.agreement for _, sample in self.typical(State.TIE)]
        return max(0, math.floor(min(ties))) if ties and self.problem.relation == "=" else None

    def _evidence(self) -> tuple[str, tuple[Step, ...]]:
        if not self.typical(State.ABOVE, State.TIE):
            return "", ()
        survey = max(self.surveys, key=lambda s: len(s.samples))
        summary = wording.summary(self.problem, survey, self._digits(), trial=self.abstract)
        steps = [Step(f"In ball arithmetic, {summary}:", self.problem.text)]
        skipped = next(
            (s for s in survey.samples.values() if s.state is State.UNDEFINED and survey.is_moderate(s.point)), None
        )
        if skipped and (place := wording.where(survey, skipped)):
            steps.append(Step(f"Points where a side has no value are left out, such as {place}."))
        return summary, tuple(steps)

    def _proved(self, proof: prover.Proof) -> Finding:
        summary, evidence = self._evidence()
        sides = {"symbolic": Verdict.HOLDS, **({"numeric": Verdict.HOLDS} if summary else {})}
        reason = f"proved, and {summary}" if summary else "proved, with no numeric check"
        return Finding(
            Verdict.HOLDS,
            reason,
            Strength.PROVED,
            self._digits(),
            sides,
            derivation=wording.derivation(self.problem, proof),
            evidence=evidence,
        )

    def _unproved(self) -> Finding:
        problem = self.problem
        if self.abstract and problem.relation != "=":
            return Finding(Verdict.UNDECIDED, "no proof was found, and a few trial functions cannot stand for all")
        if problem.relation == "<" and (finding := exact.touching(problem, self.surveys)):
            return finding
        for survey, sample in self.typical(State.TIE):
            least = _LEAST_MEASURED_AGREEMENT if survey.measured and problem.relation == "=" else LEAST_DIGITS
            # Measured values may be tiny, and then two error bars about zero say nothing of each other.
            unseen = (survey.measured or survey.by_quadrature) and not sample.scale > 0
            if sample.agreement < least or (unseen and not (sample.left.is_zero() or sample.right.is_zero())):
                cause = f"the error bars are too wide to compare the sides: {wording.sides(problem, sample)}"
                return Finding(Verdict.UNDECIDED, wording.located(wording.where(survey, sample), cause))
        if any(survey.trouble and survey.measured for survey in self.surveys):
            return Finding(Verdict.UNDECIDED, self.trouble or "a quantity is out of reach at some of the points")
        if later := next(
            filter(None, (tails.beyond_reach(problem, survey) for survey in self.searched if survey.typical)), None
        ):
            return later
        for survey in self.searched:
            if name := survey.sinks_along:
                cause = f"its margin is still falling at the most extreme {name.name} tried, and may fall below zero"
                return Finding(Verdict.UNDECIDED, f"no counterexample was found, but {cause}")
            if name := phases.fails_in_some_phase(survey):
                cause = f"it would fail far out in {name.name} if its waves could take any phases"
                return Finding(Verdict.UNDECIDED, f"no counterexample was found, but {cause}")
        summary, evidence = self._evidence()
        complete = all(s.exhaustive and s.rigorous for s in self.surveys) and not self.typical(State.TIE)
        strength = (
            Strength.STATISTICAL
            if self.statistical
            else Strength.PROVED
            if complete and not self.abstract
            else Strength.NUMERIC
        )
        return Finding(Verdict.HOLDS, summary, strength, self._digits(), {"numeric": Verdict.HOLDS}, evidence=evidence)
