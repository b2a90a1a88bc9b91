"""Arithmetic: numbers, sums, products, fractions and powers, with only the brackets that they need."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from derivations.common.errors import InputError
from derivations.formulas.latex.boxes import (
    BREAK,
    WIDE,
    Binding,
    Box,
    at_least,
    bracketed,
    break_if_wide,
    listed,
    row,
    scripted,
    sign,
)  # fmt: skip
from derivations.formulas.latex.calls import call, power_of_call
from derivations.formulas.latex.names import name_box
from derivations.formulas.syntax import source_of
from derivations.formulas.tree import BINDERS

RELATIONS = {
    "=": "=", "==": "=", "~": r"\sim", "≈": r"\approx",
    "->": r"\to", "<=": r"\le", ">=": r"\ge", "<": "<", ">": ">", "!=": r"\ne",
}  # fmt: skip
_COMPARISONS = {ast.Eq: "=", ast.NotEq: "!=", ast.LtE: "<=", ast.GtE: ">=", ast.Lt: "<", ast.Gt: ">"}
# More digits than this are set in fives, as in tables of constants.
_UNGROUPED_DIGITS = 14


def relation(text: str) -> Box:
    return sign(f" {BREAK}{RELATIONS[text]} ", 2.5)


def number(text: str) -> Box:
    if not (parts := re.fullmatch(r"(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?)0*(\d+))?", text)):
        raise InputError(f"'{text}' is not a decimal number")
    whole, decimals, exponent_sign, exponent = parts[1] or "0", parts[2] or "", parts[3], parts[4]
    width = len(whole) + len(decimals)
    if width > _UNGROUPED_DIGITS:
        gap = r"\," + break_if_wide(width)
        whole, decimals = re.sub(r"\B(?=(\d{5})+$)", lambda _: gap, whole), gap.join(re.findall(r"\d{1,5}", decimals))
    digits = Box(f"{whole}.{decimals}" if decimals else whole, width)
    if exponent is None:
        return digits
    scale = scripted(Box("10", 2), above=Box(exponent_sign.strip("+") + exponent, len(exponent) + 1))
    return scale if digits.latex == "1" else row(Binding.PRODUCT, digits, sign(r" \times "), scale)


@dataclass(frozen=True)
class Setter:
    """With `slashes`, fractions stay on the line, as in running text, in a script or inside another fraction."""

    source: str
    notation: Mapping[str, str]
    slashes: bool
    # The variables of the sums and integrals around what is set.
    bound: frozenset[str] = frozenset()

    @property
    def small(self) -> "Setter":
        return replace(self, slashes=True)

    def text(self, node: ast.expr) -> str:
        return source_of(self.source, node)

    def set(self, node: ast.expr) -> Box:
        match node:
            case ast.Constant():
                return number(self.text(node))
            case ast.Name():
                return name_box(self.text(node), self.notation, self.bound)
            case ast.Subscript(value=ast.Name()):
                return scripted(at_least(Binding.ATOM, self.set(node.value)), below=self.small.set(node.slice))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self._sum(node)
            case ast.UnaryOp(op=ast.USub(), operand=ast.BinOp(op=ast.Mult() | ast.Div())):
                return row(Binding.SIGNED, sign("-", 1.5), bracketed(self.set(node.operand)))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self._signed(node.op, node.operand)
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                unary, rest = _without_sign(node)
                if unary:
                    return self._signed(unary, rest)
                return self._product(node) if isinstance(node.op, ast.Mult) else self.quotient(node.left, node.right)
            case ast.BinOp(op=ast.Pow()):
                return self.power(node.left, node.right)
            case ast.Call(func=ast.Name(id=head), args=[_, ast.Name() as variable, *_], keywords=[]) if head in BINDERS:
                return call(replace(self, bound=self.bound | {self.text(variable)}), head, node.args)
            case ast.Call(func=ast.Name(), keywords=[]):
                return call(self, self.text(node.func), node.args)
            case ast.List():
                return bracketed(listed([self.set(item) for item in node.elts]), "[", "]")
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                links = zip(node.ops, node.comparators, strict=True)
                rest_of_chain = [x for op, side in links for x in (relation(_COMPARISONS[type(op)]), self.set(side))]
                return row(Binding.RELATION, self.set(node.left), *rest_of_chain)
        raise InputError(f"'{self.text(node)}' is not arithmetic")

    def _signed(self, operator: ast.unaryop, operand: ast.expr) -> Box:
        mark = sign("-" if isinstance(operator, ast.USub) else "+", 1.5)
        return row(Binding.SIGNED, mark, at_least(Binding.OPEN, self.set(operand)))

    def _sum(self, node: ast.expr) -> Box:
        parts: list[Box] = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            mark = "+" if isinstance(node.op, ast.Add) else "-"
            parts += [at_least(Binding.OPEN, self.set(node.right)), sign(f" {BREAK}{mark} ", 2.4)]
            node = node.left
        return row(Binding.SUM, at_least(Binding.SUM, self.set(node)), *reversed(parts))

    def _product(self, node: ast.expr) -> Box:
        nodes: list[ast.expr] = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            nodes.insert(0, node.right)
            node = node.left
        *leading, last = map(self.set, [node, *nodes])
        is_open = last.binding == Binding.OPEN and not isinstance(nodes[-1], ast.BinOp)
        # Brackets around a product are kept, since they say in which order matrices are multiplied.
        factors = [at_least(Binding.FRACTION, box) for box in leading] + [
            last if is_open else at_least(Binding.FRACTION, last)
        ]
        found = _juxtaposed(factors, Binding.OPEN if is_open else Binding.PRODUCT)
        if is_open and last.closed:
            return replace(found, closed=_juxtaposed([*factors[:-1], last.closed], Binding.PRODUCT))
        return found

    def quotient(self, numerator: ast.expr, denominator: ast.expr) -> Box:
        above, below = self.small.set(numerator), self.small.set(denominator)
        if not self.slashes and (width := max(above.width, below.width)) <= 1.5 * WIDE:
            return Box(rf"\frac{{{above.whole}}}{{{below.whole}}}", width + 0.5, Binding.FRACTION, tall=True)
        slash = sign("/" + break_if_wide(above.width + below.width), 1)
        return row(Binding.SLASH, at_least(Binding.PRODUCT, above), slash, at_least(Binding.POWER, below))

    def power(self, base: ast.expr, exponent: ast.expr) -> Box:
        above = self.small.set(exponent)
        if isinstance(base, ast.Call) and above.latex.isdigit() and (found := power_of_call(self, base, above)):
            return found
        box = self.set(base)
        return scripted(box if box.binding == Binding.ATOM else bracketed(box), above=above)


def _without_sign(node: ast.expr) -> tuple[ast.unaryop | None, ast.expr]:
    """Python reads -a*b/c as ((-a)*b)/c, and a reader expects the sign in front of the fraction."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        is_of_product = isinstance(node.operand, ast.BinOp) and isinstance(node.operand.op, ast.Mult | ast.Div)
        return (None, node) if is_of_product or isinstance(node.operand, ast.UnaryOp) else (node.op, node.operand)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        unary, rest = _without_sign(node.left)
        if unary:
            return unary, ast.BinOp(rest, node.op, node.right)
    return None, node


def _juxtaposed(factors: list[Box], binding: Binding) -> Box:
    may_break = break_if_wide(sum(factor.width for factor in factors))
    parts = [factors[0]]
    for before, factor in pairwise(factors):
        after_number = before.latex.isdigit()
        # Side by side, 2 and 3 would read as 23, and 2 and a half as a mixed number.
        if factor.latex[0].isdigit() or (before.latex[-1].isdigit() and factor.binding == Binding.FRACTION):
            parts.append(sign(rf" {may_break}\cdot "))
        elif factor.binding == Binding.OPEN and not may_break:
            parts.append(sign(" ", 0.3))
        else:
            parts.append(
                sign("" if after_number and not factor.latex.startswith(r"\mathrm") else rf"\,{may_break}", 0.3)
            )
        parts.append(factor)
    return row(binding, *parts)
