"""Judge statements about every point of a domain: by a proof, and by enclosures of the formulas as they were typed.

problem    one relation of a claim, in one case
chart      the points of a region
functions  formulas compiled for a case
orbits     the variables of a recursion at a point
probe      the two sides at one point
survey     the search for a counterexample: typical points, boundaries and valleys
critical   ... the zeros of divisors and branch conditions, and special matrices
depths     ... far along an orbit
argument   the proof with its side conditions, and the hypothesis that a claim is missing
exact      proofs by boxes, and points at which a strict inequality is an equality
agreement  when agreement to many digits counts as an identity
verdicts   weighs all of it
wording    puts it into words
"""
