"""Work on one recursion or sequence, with no claim to judge: expand it, iterate it, or fit it.

source     the recursion, from a claim file, from equations or from a formula
expanding  `expand`
direct     values by plain iteration
zeros      which zeros of a plain iteration are only rounding
jump       values at any depth, from the expansion
iterating  `iterate`, which chooses between `direct` and `jump`
fitting    `fit`
"""
