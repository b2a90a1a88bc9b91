"""What the reader can tell about a part before it is parsed. The parser imports the reader, so it cannot be asked."""

import ast
import cmath
import math
import operator
import re
import zlib
from collections.abc import Callable
from typing import Any

from derivations.common.errors import InputError
from derivations.formulas.syntax import syntax_tree, unmarked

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


# The whole multiple of each name in a formula, with its constant term under "".
Linear = dict[str, int]


def tree_of(text: str) -> ast.expr | None:
    try:
        return syntax_tree(text)[1]
    except InputError:
        return None


def text_of(node: ast.AST) -> str:
    return re.sub(r" ([*/^]) ", r"\1", unmarked(ast.unparse(node))).replace("==", "=")


def linear(node: ast.AST | None) -> Linear | None:
    """Return the multiples, if it is a sum of such terms as 3, n and 2*n. A product of numbers is none."""
    match node:
        case ast.Constant(value=int() as number):
            return {"": number}
        case ast.Name(id=name):
            return {name: 1}
        case ast.BinOp(left=ast.Constant(value=int() as number), op=ast.Mult(), right=ast.Name(id=name)):
            return {name: number}
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as op, right=right):
            if (first := linear(left)) is not None and (second := linear(right)) is not None:
                return combined(first, second, 1 if isinstance(op, ast.Add) else -1)
    return None


def combined(first: Linear, second: Linear, factor: int) -> Linear:
    """Return first + factor*second, without the terms that are 0."""
    sums = {name: first.get(name, 0) + factor * second.get(name, 0) for name in (*first, *second)}
    return {name: multiple for name, multiple in sums.items() if multiple}


def linear_text(terms: Linear) -> str:
    ordered = sorted(terms.items(), key=lambda term: (term[1] < 0, not term[0]))
    texts = (f"{multiple}*{name}" if name else str(multiple) for name, multiple in ordered if multiple)
    return re.sub(r"\b1\*", "", " + ".join(texts)).replace("+ -", "- ") or "0"
