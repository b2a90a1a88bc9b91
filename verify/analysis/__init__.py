"""What the judges and the API both stand on: the numbers of a case, and the laws of its orbit.

lowering          a formula as a program for the numeric side
integrands        a factor of an integrand as programs
averages          a Gaussian average as a sum of such factors' means
parameter_limits  an orbit at one depth, and a constant of a network, as functions of a parameter
nonlinearity      an activation as programs
meanfield         the constants of a network, and its dual activation T
context           one case of a claim: its parameters, its network and its orbit
detail            how fine the numbers of a recursion are, and how late its step changes
effort            how deep, how precise and to what order each side works
fitted_laws       the numeric side: blind fits of iterated values
indirect_laws     the symbolic side, where it needs other variables or the orbit far past its last step
derived_laws      the symbolic side: the expansion that solves the recursion
problem           either kind of law as a series for every name in a statement
far               checks a series against its formula, in balls at a very large index
real_values       whether a statement, or a term of a total, has a real value near its limit
stages            checks the leading term of a multiseries against its formula, one scale at a time
steps             checks a law against the step of the recursion, in balls at a very large index
late              checks that the step keeps its form past the depths that were read
continued_checks  the checks of `steps` and `late`, for a law that the orbit reaches only past its last step
law_checks        whether a law holds at all later depths, by `steps`, `late` and `continued_checks`
running_totals    the law of a running sum, product or integral, with its constant
uniform_totals    the expansion of a sum, product or integral whose terms contain the index
totals            a series for each sum, product and integral in a statement
closed_form       recognises a number, such as 9*pi^2/2
pointwise/        an identity or inequality, prepared for the search for a counterexample

A "law" is the asymptotic series of an orbit, whether it was derived or fitted.
"""
