"""The tolerances of the symbolic side that decide a verdict or a printed digit, each with its reason."""

from fractions import Fraction

# ---- Series and expansions

# A coefficient with fewer bits than the first is not known to be nonzero, and ends the series. One with fewer than
# the second (8 digits) is the last that is kept, so that whatever cancels later does so to at least that accuracy.
NONZERO_BITS = 10
TRUSTED_BITS = 27
# The gap between the constants that two depths give is the error of the shallower one. That of the deeper one is
# smaller unless the truncation decays very slowly, for which this factor allows.
CONSTANT_SAFETY = 30
# How closely the orbit must follow a solution, relative to how far it moves: at the lowest orders, and in the end.
ROUGH_FIT, CLOSE_FIT = 0.1, 1e-6
# Up to this order a rough fit is put down to the terms left out, and past it to the orbit.
ROUGH_ORDER = 6
# Newton's method has left the orbit for good if a free constant grows by this factor in each of two passes running.
DIVERGING_GROWTH = 1e30
# An orbit has settled on a limit that its start decides once it moves by less than this share of its size.
SETTLED_ERROR = 1e-18
# A drift could hide in that error if a part of the step were past this or its reciprocal, or if the argument
# of a function such as erf were past the second number, where 1 - erf is 1e-17.
MODERATE_PART, SATURATING_ARGUMENT = 1e16, 6
# Values of an unknown that have no simple relation to the numbers of a claim. In (0, 1), roots and logarithms are real.
GENERIC_VALUES = (0.6180917342, 0.2957461803)


# A phase is frozen only if it is known this well. The ball of a rougher sine could hold 0, and so count as 0.
PHASE_ERROR = 1e-20
# The constant of a solution with its own rate of growth is zero only if it is so to this many times the usual digits:
# 80, and four times the finest detail of the recursion's numbers.
ZERO_RATE_POWER = 4
# Near an attracting fixed point, the nonlinear terms are the square of the distance times a power of the index. That
# is less than this power of the distance, which decays exponentially.
NONLINEAR_POWER = Fraction(19, 10)

# The integrals in an average's series at large variance are taken only if the integrand's numbers are within this
# factor of 1. Its features then lie where both sides sample it.
FAR_CONSTANT = 500
# Along a flow, each stride keeps this many digits. The factor allows for the errors that one coefficient of the series
# hands to the next.
FLOW_DIGITS, FLOW_SAFETY = 37, 100
# A flow is given up where a variable moves by less than this share of itself, since its error could soon hide the rest.
FLOW_STANDSTILL = 1e-18
# Detail at more than this many digits may be lost in the error of a flow.
FLOW_DETAIL = 25
# An orbit may be nearer to its limit than its last step by this power, as under Newton's or Halley's method.
CONVERGENCE_ORDER = 4
# Beyond these arguments, each function or its reciprocal is within about that share of a constant.
FLOW_PLATEAUS = {"exp": 40, "cosh": 40, "sinh": 40, "tanh": 20, "erf": 6, "erfc": 6}

# ---- Proofs and ranges

# A goal is dropped if it is below minus this at an example point, where it has 15 digits. An error only loses a proof.
EXAMPLE_ROUNDING = 1e-9
# A number counts as nonzero if its values at these two precisions agree to half of the lower one. What is left of a
# true 0 is rounding, which shrinks with the precision.
NUMBER_SIGN_DIGITS = (40, 120)
