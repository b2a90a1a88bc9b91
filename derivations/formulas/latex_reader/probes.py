"""What the reader can tell about a part before it is parsed. The parser imports the reader, so it cannot be asked."""

import ast
import cmath
import math
import operator
import zlib
from collections.abc import Callable
from typing import Any

from derivations.common.errors import InputError
from derivations.formulas.syntax import syntax_tree

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def are_equal(first: str, second: str) -> bool:
    try:
        return cmath.isclose(*(value_of(syntax_tree(text)[1]) for text in (first, second)), rel_tol=1e-12)
    except (InputError, ArithmeticError, ValueError, TypeError):
        return False


def value_of(node: ast.AST) -> Any:
    """The value where each name, and each function but a factorial or a root, stands for an arbitrary one."""
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name):
            return 1 + zlib.crc32(name.encode()) / 2**32
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -value_of(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](value_of(left), value_of(right))
        case ast.Call(func=ast.Name(id="factorial"), args=[argument]):
            return math.gamma(value_of(argument) + 1)
        case ast.Call(func=ast.Name(id="sqrt"), args=[argument]):
            return math.sqrt(value_of(argument))
        case ast.Call(func=function, args=arguments):
            return 2 + math.sin(sum(value_of(part) * math.sqrt(i) for i, part in enumerate([function, *arguments], 2)))
    raise ValueError
