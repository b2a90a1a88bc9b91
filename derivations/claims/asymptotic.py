"""Read an asymptotic statement: a = b + O(g) (or o, Omega, Theta), a ~ b, or a -> b."""

import re
from dataclasses import dataclass
from functools import partial

import sympy as sp

from derivations.errors import InputError
from derivations.formulas import tree
from derivations.formulas.parser import Scope, read, read_scalar
from derivations.formulas.spelling import normalise
from derivations.formulas.symbolic import symbol, symbolic
from derivations.formulas.tree import Formula

LANDAU = ("O", "o", "Omega", "Theta")


@dataclass(frozen=True)
class Remainder:
    """`symbol`(`bound`). If it stands inside a nonlinear function, `curvature` is the second-order term."""

    symbol: str
    bound: sp.Expr
    curvature: sp.Expr = sp.S.Zero


@dataclass(frozen=True)
class Asymptotic:
    """left - right is the sum of the remainders. `relation` is "=", "~" or "->"; a limit may be infinite.

    `typed_left` and `typed_right` are the sides as they were typed, the right one with its remainders in place.
    """

    text: str
    left: sp.Expr
    relation: str
    right: sp.Expr
    remainders: tuple[Remainder, ...]
    typed_left: Formula
    typed_right: Formula

    @property
    def expressions(self) -> list[sp.Expr]:
        return [self.left, self.right, *(remainder.bound for remainder in self.remainders)]

    @property
    def left_text(self) -> str:
        return split(self.text)[0]


def split(text: str) -> list[str]:
    """The left side, the relation and the right side."""
    parts = [part.strip() for part in re.split(r"(->|~|==?)", normalise(text))]
    if len(parts) != 3 or re.search(r"[<>!]$", parts[0]):
        raise InputError("an asymptotic statement has one relation. Write a = b + O(g), a ~ b or a -> b")
    return [parts[0], parts[1].replace("==", "="), parts[2]]


def read_asymptotic(text: str, scope: Scope) -> Asymptotic:
    left_text, relation, right_text = split(text)
    marks: dict[sp.Symbol, tuple[str, sp.Expr]] = {}

    def remainder_of(name: str, bound: Formula) -> Formula:
        """Each remainder is labelled, since two that are written alike are different functions."""
        size = symbolic(bound)
        if not isinstance(size, sp.Expr) or size == 0 or bound.has(*LANDAU, "oo"):
            raise InputError(f"{name}(...) needs a plain, nonzero bound, such as {name}(1/n)")
        mark = f"_remainder{len(marks)}"
        marks[symbol(mark)] = (name, size)
        return tree.call("remainder", tree.name(mark), tree.call(name, bound))

    scope = scope.with_functions({name: partial(remainder_of, name) for name in LANDAU})
    typed_left = read_scalar(left_text, scope)
    if marks:
        raise InputError("the remainder belongs on the right. Write a = b + O(g)")
    infinite = relation == "->" and re.fullmatch(r"[-+]? ?(oo|inf|infinity)", right_text)
    typed_right = read(right_text, scope) if infinite else read_scalar(right_text, scope)
    left, right = symbolic(typed_left), symbolic(typed_right)
    if left.has(sp.oo, -sp.oo) or (right.has(sp.oo, -sp.oo) and not infinite):
        raise InputError("infinity can only be a limit. Write a -> oo")
    if relation != "=":
        if marks:
            raise InputError(f"'{relation}' takes no remainder. Write a = b + O(g)")
        if relation == "~" and right == 0:
            raise InputError("nothing is equivalent to 0. Write a -> 0")
        remainder = Remainder("o", right if relation == "~" else sp.S.One)
        return Asymptotic(text, left, relation, right, (remainder,), typed_left, typed_right)
    if not marks:
        raise InputError("it has no remainder. Add one, as in a = b + O(1/n), or make it an identity")
    if len(marks) > 1 and any(name in ("Omega", "Theta") for name, _ in marks.values()):
        raise InputError("Omega and Theta cannot be added to other remainders. Split the statement")
    at_zero = dict.fromkeys(marks, sp.S.Zero)
    remainders = tuple(
        Remainder(name, right.diff(m).xreplace(at_zero) * bound, right.diff(m, 2).xreplace(at_zero) * bound**2)
        for m, (name, bound) in marks.items()
    )
    main = right.xreplace(at_zero)
    if any(r.bound == 0 or sp.Tuple(r.bound, main).has(sp.zoo, sp.nan, sp.oo, -sp.oo) for r in remainders):
        raise InputError("the remainder must be a correction to the rest. Write it as a = b + O(g)")
    return Asymptotic(text, left, relation, main, remainders, typed_left, typed_right)


def read_approach(text: str, scope: Scope) -> tuple[str, Formula, tuple[int, ...]]:
    """`x -> 0+` as the variable's name, the point, and the sides from which it comes."""
    match = re.fullmatch(r"(\w+) ?-> ?(.+?)(?: ?\^?\(?([-+])\)?)?", normalise(text))
    if not match:
        raise InputError("write it as x -> 0+, x -> 1-, x -> 0 or n -> oo")
    point = read(match[2], scope)
    if not isinstance(value := symbolic(point), sp.Expr):
        raise InputError("the point must be a number or oo")
    if value.is_infinite:
        return match[1], tree.INFINITY if value is sp.oo else -tree.INFINITY, (1,)
    return match[1], point, {"+": (1,), "-": (-1,), None: (1, -1)}[match[3]]
