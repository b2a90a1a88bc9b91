"""Decide an asymptotic statement for every value in a range of parameters.

The orbit's law is derived with the parameters as symbols. Each step that needs a sign (is this rate below that one, is
this divisor nonzero) asks the cell of parameters that it works in. If the sign changes within the cell, the cell is
cut there and the derivation starts again in each part. So the range ends up in pieces on which the law has one form,
and the cuts are the values at which it changes.

    numbers     exact signs and roots
    cells       sets of parameter values, and signs on them
    sums        asymptotic sums whose rates, exponents and coefficients hold parameters
    expander    a formula as such a sum
    domains     whether a step has a value all along an orbit
    linear      the law of a linear recursion
    pairs       that of two variables that drive each other linearly
    basins      the limit of a nonlinear recursion, for every start in the cell
    nonlinear   its law near that limit
    laws        the law of each variable of a system
    statements  whether a statement follows from the laws
    analysis    the pieces of a range, and the outcome on each
    special     more values at which a law may change, also where none of this applies
    points      simple values to try in a cell

Nothing here iterates, and nothing uses the expansions that judge a single case.
"""
