"""How many digits it takes to tell an identity from a near miss.

tanh(500) and 1 agree to 434 digits, and the integral of exp(-x^2) from -30 to 30 is sqrt(pi) to 392. In each case a
part of the formula shows it: a tiny or huge value, a function far out on its plateau, or a body at the end of its
range. Agreement counts only well beyond the finest such detail.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from flint import arb, fmpq

from numerics.enclosures.evaluation import Evaluator
from numerics.enclosures.values import REALS, ZERO, Infinite, ball, sign_of
from numerics.estimate import log10_size
from numerics.program import Program

# A small number may act only through its cube, as in sin(x) = x.
_ORDER = 3
# By how many digits each function has reached its limit at a large x.
_PLATEAUS = {
    "tanh": lambda x: 2 * x / math.log(10),
    "erf": lambda x: x * x / math.log(10),
    "erfc": lambda x: x * x / math.log(10),
    "zeta": lambda x: x * math.log10(2),
}


@lru_cache(maxsize=256)
def _with_every_output(program: Program) -> Program:
    return replace(program, outputs=tuple(range(program.arguments + len(program.instructions))))


def _decades(value: Any) -> float:
    return abs(log10_size(ball(value))) if isinstance(value, REALS) and sign_of(value) else 0


def finest_detail(evaluator: Evaluator, program: Program, values: Sequence[Any], order: int = _ORDER) -> float:
    """In decimal digits, at this point."""
    registers = evaluator.run(_with_every_output(program), values)
    found = [order * _decades(value) for value in registers]
    for instruction in program.instructions:
        if instruction.operation == "rational":
            continue
        operands = [registers[i] for i in instruction.operands]
        if instruction.operation in _PLATEAUS and isinstance(operands[0], REALS):
            found.append(_PLATEAUS[instruction.operation](min(1e100, abs(float(ball(operands[0]))))))
        if instruction.body and instruction.operation in ("sum", "product", "integral"):
            first, last, *invariants = operands
            for place in _telling_places(first, last):
                found.append(finest_detail(evaluator, instruction.body, [*invariants, place], order=1))
            if instruction.operation == "sum" and last is Infinite.ABOVE:
                found.append(
                    _width(evaluator, instruction.body, invariants, first if isinstance(first, fmpq) else ZERO) ** 2
                )
    return max(found, default=0)


def _telling_places(first: Any, last: Any) -> Iterator[Any]:
    yield from (end for end in (first, last) if isinstance(end, REALS))
    if all(isinstance(gap, Infinite) or (isinstance(gap, REALS) and sign_of(gap) == 1) for gap in (-first, last)):
        yield ZERO


def _width(evaluator: Evaluator, body: Program, invariants: Sequence[Any], first: fmpq) -> float:
    """Twice the number of terms that stay near the first.

    By Poisson's formula, the sum of a smooth bump this wide equals its integral to about the square of that in digits.
    """

    def size(k: int) -> arb:
        value = evaluator.run(body, [*invariants, first + k])[0]
        return abs(ball(value)) if isinstance(value, REALS) else arb(0)

    steps = 1
    while steps < 2**20 and size(0) / 2 < size(steps) < size(0) * 2:
        steps *= 2
    # A geometric or power law starts with a slope, and a bump starts flat.
    is_flat = abs(size(1) - size(0)) * steps * 4 < size(0)
    return 3 * steps if is_flat else 0
