"""Look past the last depth, or the longest sum, that a search can reach: an inequality may fail only out there."""

from flint import arb, fmpq

from numerics.errors import OutOfReach
from numerics.estimate import decimal, earned_digits, precision
from numerics.fit.blind import blind_fit
from numerics.fit.law import TRUSTED_DIGITS
from numerics.fit.samples import Samples
from numerics.pointwise import descent
from verify.judges.pointwise import wording
from verify.judges.pointwise.probe import FIT_DIGITS, Sample, State
from verify.judges.pointwise.problem import Problem
from verify.judges.pointwise.survey import Survey
from verify.results import Finding, Strength, Verdict

_FIT_TERMS = 56


def beyond_reach(problem: Problem, survey: Survey) -> Finding | None:
    """A refutation or a doubt, if the margin is heading below zero along an axis that the search had to cut short."""
    if problem.relation == "=" or survey.random or not (survey.too_far or survey.measured):
        return None
    axes = (
        i
        for i, axis in enumerate(survey.chart.axes)
        if axis.lower and not axis.upper and (axis.integer or survey.flowing)
    )
    return next(filter(None, (_Tail(problem, survey, axis).finding() for axis in axes)), None)


class _Tail:
    def __init__(self, problem: Problem, survey: Survey, axis: int) -> None:
        self.problem, self.survey, self.axis = problem, survey, axis

    def at(self, steps: int, digits: int) -> Sample | None:
        """That many steps beyond the lower end of the axis, with the other variables at a typical point."""
        point = tuple(
            fmpq(steps, steps + 1) if i == self.axis else u for i, u in enumerate(self.survey.typical[0].point)
        )
        return self.survey.at(point, min(digits, self.survey.most))

    def finding(self) -> Finding | None:
        survey, samples = self.survey, []
        for steps in (2**k for k in range(2, 6 if survey.measured else 13)):
            if not ((sample := self.at(steps, survey.digits)) and sample.state is State.ABOVE and sample.scale > 0):
                break
            samples.append(sample)
        with precision(survey.digits):
            margins = [(s.right - s.left) / s.scale for s in samples[-4:]]
            if len(margins) < 4 or not margins[-1] < margins[-2]:
                return None
            # A cheap formula that no law fits gets no benefit of the doubt.
            sinking = descent.may_sink_below_zero(margins, wary=not survey.dear)
        last = f"{survey.chart.names[self.axis].name} = {float(samples[-1].values[self.axis]):g}"
        try:
            lead = self._leading_coefficient(2 ** (len(samples) + 1), samples[0])
        except OutOfReach:
            reason = f"it holds up to {last}, but its margin is still falling, and may fall below zero"
            return Finding(Verdict.UNDECIDED, reason) if sinking else None
        if lead > 0:
            return None
        fit = f"a blind fit gives its relative margin the leading coefficient {decimal(lead, 4)}"
        reason = f"it holds up to {last} and fails far beyond: {fit}"
        witness = wording.refutation(self.problem, reason)
        return Finding(Verdict.REFUTED, reason, Strength.NUMERIC, sides={"numeric": Verdict.REFUTED}, witness=witness)

    def _leading_coefficient(self, deepest: int, first: Sample) -> arb:
        """The least over the classes of a period."""
        if self.survey.dear:
            raise OutOfReach("a fit takes too many values")
        start = int(first.values[self.axis].fmpz()) - 4

        def margin(n: int) -> arb:
            sample = self.at(n - start, FIT_DIGITS)
            return (sample.right - sample.left) / sample.scale if sample else arb.nan()

        leads = []
        with precision(min(FIT_DIGITS, self.survey.most)):
            samples = Samples(margin, start + 4, start + deepest, min(FIT_DIGITS, self.survey.most) - 10)
            for residue in range(period := samples.period()):
                law = blind_fit(samples, residue, period, _FIT_TERMS)
                lead = arb(law.sign) if law.sign else next((c for _, c in law.terms if not c.contains(0)), arb(0))
                if earned_digits(lead) < TRUSTED_DIGITS // 4:
                    raise OutOfReach("the fit has no leading term")
                leads.append(lead)
        return min(leads, key=arb.mid)
