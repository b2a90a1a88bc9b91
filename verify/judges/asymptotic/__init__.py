"""Judge an asymptotic statement. What a series says about it counts once an independent witness confirms that.

verdict     decides, and says which witnesses each kind of claim needs. Start here
sides       what the derivation says and what the blind fit says, each at the least effort that decides
witnesses   sets them against each other
outcome     what they came to, as a finding
confirm     checks either on the formulas as they were typed, in ball arithmetic
hidden      whether an average or a limit in a parameter may hide a term below its digits
towers      plain formulas that need a multiseries, such as towers of exponentials
two_ranges  fits of a measured quantity on separate ranges of depth
phases      subsequences on which a formula's waves stand still
correction  what is wrong with a false statement, and the depth from which its correction is useful
explain     the derivation and the evidence, for readers
plots       the scaled remainder along the orbit
constants   limits that are fitted blind to many digits

The series come from `verify.analysis`, and are compared with the statement by `derivations.asymptotics`.
"""

from verify.judges.asymptotic.verdict import judge

__all__ = ["judge"]
