"""Limits on users' input. Each is far above real use, and going past one gets a quick refusal."""

FILE_BYTES = 1_000_000
FORMULA_CHARACTERS = 4000
# Depth and nodes of a formula once its definitions are written out. SymPy spends several stack frames on each level.
FORMULA_NESTING = 80
FORMULA_NODES = 20_000
# CPU time to read one claim, recursion or formula. A real one takes hundredths of a second.
READING_SECONDS = 3
# Decimal digits of a number, counting its exponent: 1e1000 has a thousand.
NUMBER_DIGITS = 2000
EXPONENT = 10_000
FIRST_INDEX = 10**6
CASES = 200
DIGITS = 1000
ORDER = 30
DEPTH_DIGITS = 1000
DIRECT_DEPTH = 10**9
