"""Fit a limit blind, from iterated values alone, and only then compare it with the prediction."""

from flint import arb

from derivations.claims.model import Constant
from derivations.errors import Abstain
from derivations.formulas.printing import to_text
from numerics.errors import OutOfReach
from numerics.estimate import decimal, earned_digits, precision
from numerics.orbit import GUARD_DIGITS
from verify.context import Context
from verify.judges.asymptotic.effort import LEVELS
from verify.judges.asymptotic.witnesses import Subject
from verify.results import FittedConstant

# What each level of effort can be expected to earn on a power law with logarithms. It is no use to start lower.
_REACH = (18, 40)


def fit_constant(claim_id: str, constant: Constant, context: Context) -> FittedConstant:
    """Raises `OutOfReach` if the digits asked for are not earned."""
    limit = constant.limit
    subject = Subject((limit,), context)
    earned = 0
    for level in range(sum(constant.digits > reach for reach in _REACH), LEVELS):
        with precision(subject.effort(level).digits + GUARD_DIGITS):
            try:
                classes = [view(limit.left) for view in subject.fitted(subject.laws(level, subject.observables))]
                if any(series.above(series.ring.one) for series in classes):
                    raise OutOfReach(f"{limit.left_text} has no finite limit")
                values: list[arb] = [series[series.ring.one] for series in classes]
            except Abstain:
                continue
            if (earned := min(map(earned_digits, values))) >= constant.digits:
                agrees = all(value.overlaps(context.value(limit.right)) for value in values)
                return FittedConstant(
                    claim_id,
                    limit.left_text,
                    to_text(limit.right),
                    context.case.parameters,
                    decimal(values[0], earned),
                    earned,
                    agrees,
                )
    raise OutOfReach(
        f"the limit of {limit.left_text} is fitted to {earned} digits, short of the {constant.digits} asked for"
    )
