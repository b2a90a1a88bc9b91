"""Run a `Program` on float64 arrays."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from numerics.program import Instruction, Program, Table

_SAME_NAME = (
    "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh",
    "asinh", "acosh", "atanh", "floor", "abs", "sign", "pow", "atan2",
)  # fmt: skip

NUMPY: Table = {
    **{name: getattr(np, name) for name in _SAME_NAME},
    **{name: getattr(special, name) for name in ("erf", "erfc", "gamma", "zeta", "digamma")},
    "rational": lambda p, q: np.float64(Fraction(p, q)),
    "number": np.float64,
    "settle": lambda value: value,
    "pi": lambda: math.pi,
    "euler": lambda: np.euler_gamma,
    "ceiling": np.ceil,
    "min": np.minimum,
    "max": np.maximum,
    "loggamma": special.gammaln,
    "lambertw": lambda x: special.lambertw(x).real,
    "select": lambda test, positive, otherwise: np.where(test > 0, positive, otherwise),
}

_OPERATORS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "neg": np.negative}


def only(program: Program, output: int) -> Program:
    """The program for one of its outputs. Instructions after it are cut, and those it does not need do nothing."""
    first, last = program.arguments + program.constants, program.outputs[output]
    needed, kept = {last}, []
    for register in range(last, first - 1, -1):
        instruction = program.instructions[register - first]
        kept.append(instruction if register in needed else Instruction("rational", (0, 1)))
        if register in needed and instruction.operation != "rational":
            needed.update(instruction.operands)
    return replace(program, instructions=tuple(reversed(kept)), outputs=(last,))


def in_place(program: Program) -> Callable[..., list[np.ndarray]]:
    """As `program.bind(NUMPY)`, for a last argument that is a large array and others that broadcast against it.

    Each result overwrites an operand that is no longer needed, which keeps the work inside the processor's cache.
    """
    first = program.arguments
    last_use = {
        r: i for i, step in enumerate(program.instructions) if step.operation != "rational" for r in step.operands
    }
    large = {first - 1}
    steps: list[tuple[Callable[..., Any], tuple[int, ...], int | None]] = []
    for i, instruction in enumerate(program.instructions):
        function = _OPERATORS.get(instruction.operation) or NUMPY[instruction.operation]
        if instruction.operation == "rational":
            steps.append((partial(np.float64, function(*instruction.operands)), (), None))
            continue
        spent = [r for r in instruction.operands if r in large and r >= first and last_use[r] == i]
        spent = [r for r in spent if r not in program.outputs and isinstance(function, np.ufunc)]
        steps.append((function, instruction.operands, spent[0] if spent else None))
        if large.intersection(instruction.operands):
            large.add(first + i)

    def run(*arguments: np.ndarray) -> list[np.ndarray]:
        registers = list(arguments)
        for function, operands, target in steps:
            values = [registers[r] for r in operands]
            registers.append(function(*values) if target is None else function(*values, out=registers[target]))
        return [registers[r] for r in program.outputs]

    return run
