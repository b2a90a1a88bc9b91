"""A formula as it was typed. Building one computes nothing, so x/x and sqrt(x)^2 keep the points that they exclude.

Both witnesses start from this tree and share nothing after it. `symbolic` turns it into SymPy's expression, and
`verify.analysis.lowering` into a program for the numeric side.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias
from weakref import WeakValueDictionary

# In these, the second part is a name that runs within the first, as k does in sum(f, k, a, b).
BINDERS = ("sum", "product", "integral", "limit", "at", "stack")
# Labels of a limit at infinity: its variable takes whole values, or its name leaves that open.
WHOLE, EITHER = "whole", "either"
RELATIONS = ("<", "<=", ">", ">=", "=", "!=")

Operand: TypeAlias = "Formula | int | Fraction"


class Formula:
    """`head` applied to `parts`. Equal formulas are one object, so a shared part is stored and visited once.

    `head` is a function's name, a relation, or "number", "name", "add", "neg", "mul", "reciprocal" or "pow".
    `label` is the number or the name, also of an unknown "function", a "quantity" or a "named" matrix.
    `names` are the free names. `size` and `depth` are those of the formula written out.
    """

    __slots__ = ("__weakref__", "depth", "head", "heads", "label", "names", "parts", "size")
    _known: ClassVar[WeakValueDictionary[Any, "Formula"]] = WeakValueDictionary()

    head: str
    parts: tuple["Formula", ...]
    label: Any
    names: frozenset[str]
    heads: frozenset[str]
    size: int
    depth: int

    def __new__(cls, head: str, parts: tuple["Formula", ...] = (), label: Any = None) -> "Formula":
        key = (head, parts, label)
        if (known := cls._known.get(key)) is not None:
            return known
        self = cls._known[key] = super().__new__(cls)
        self.head, self.parts, self.label = key
        if head == "name":
            self.names = frozenset([label])
        elif head in BINDERS:
            self.names = (parts[0].names - parts[1].names).union(*(part.names for part in parts[2:]))
        else:
            self.names = frozenset().union(*(part.names for part in parts))
        self.heads = frozenset([head]).union(*(part.heads for part in parts))
        self.size = 1 + sum(part.size for part in parts)
        self.depth = 1 + max((part.depth for part in parts), default=0)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.head, self.parts, self.label)

    def __repr__(self) -> str:
        """SymPy tells two opaque functions apart by this text, so it leaves nothing out."""
        if self.label is None:
            return f"{self.head}{list(self.parts)}"
        return f"{self.head}({self.label!r}){list(self.parts)}" if self.parts else str(self.label)

    def __add__(self, other: Operand) -> "Formula":
        return call("add", self, other)

    def __radd__(self, other: Operand) -> "Formula":
        return call("add", other, self)

    def __neg__(self) -> "Formula":
        return call("neg", self)

    def __sub__(self, other: Operand) -> "Formula":
        return call("add", self, call("neg", other))

    def __rsub__(self, other: Operand) -> "Formula":
        return call("add", other, -self)

    def __mul__(self, other: Operand) -> "Formula":
        return call("mul", self, other)

    def __rmul__(self, other: Operand) -> "Formula":
        return call("mul", other, self)

    def __truediv__(self, other: Operand) -> "Formula":
        return call("mul", self, call("reciprocal", other))

    def __rtruediv__(self, other: Operand) -> "Formula":
        return call("mul", other, call("reciprocal", self))

    def __pow__(self, other: Operand) -> "Formula":
        return call("pow", self, other)

    def has(self, *heads: str) -> bool:
        return not self.heads.isdisjoint(heads)

    def with_parts(self, parts: Iterator["Formula"] | tuple["Formula", ...]) -> "Formula":
        return Formula(self.head, tuple(parts), self.label)

    def nodes(self, *heads: str) -> list["Formula"]:
        """Each distinct part, inner ones first. With `heads`, only those that have one of them."""
        found: dict[Formula, None] = {}

        def visit(node: Formula) -> None:
            if node not in found and (not heads or node.has(*heads)):
                for part in node.parts:
                    visit(part)
                found[node] = None

        visit(self)
        return [node for node in found if not heads or node.head in heads]

    def rewritten(self, head: str, rule: Callable[["Formula"], "Formula"]) -> "Formula":
        """With `rule` applied to each part that has this head, inner ones first."""
        done: dict[Formula, Formula] = {}

        def visit(node: Formula) -> Formula:
            if head in node.heads and node not in done:
                rebuilt = node.with_parts(map(visit, node.parts))
                done[node] = rule(rebuilt) if node.head == head else rebuilt
            return done.get(node, node)

        return visit(self)

    def substituted(self, values: Mapping[str, "Formula"]) -> "Formula":
        """With values in place of free names, all at once. A derivative is taken before its variable gets a value."""
        done: dict[Formula, Formula] = {}

        def visit(node: Formula) -> Formula:
            if node.names.isdisjoint(values):
                return node
            if node not in done:
                if node.head == "name":
                    done[node] = values[node.label]
                elif node.head in BINDERS:
                    done[node] = node.with_parts((*_in_body(node, values), *map(visit, node.parts[2:])))
                elif node.head == "diff" and _touches(values, node):
                    at = call("at", node, node.parts[1], node.parts[1])
                    done[node] = at.with_parts((*_in_body(at, values), visit(node.parts[1])))
                else:
                    done[node] = node.with_parts(map(visit, node.parts))
            return done[node]

        return visit(self)


def _touches(values: Mapping[str, Formula], derivative: Formula) -> bool:
    """Whether the values replace the variable of the derivative, or would bring it into the body."""
    x = derivative.parts[1].label
    return x in values or any(x in values[key].names for key in derivative.names if key in values)


def _in_body(binder: Formula, values: Mapping[str, Formula]) -> tuple[Formula, Formula]:
    """The body and the variable. The variable is renamed if a value that is written in uses its name."""
    body, variable = binder.parts[:2]
    inner = {key: value for key, value in values.items() if key in body.names and key != variable.label}
    if any(variable.label in value.names for value in inner.values()):
        fresh = unused(variable.label, body, *inner.values())
        body, variable = renamed(body, variable.label, fresh), fresh
    return body.substituted(inner), variable


def renamed(formula: Formula, old: str, new: Formula) -> Formula:
    """With a name that it does not use in place of every occurrence of another, bound ones too."""
    return formula.rewritten("name", lambda node: new if node.label == old else node)


def unused(stem: str, *formulas: Formula) -> Formula:
    """A name that none of the formulas has, bound or free."""
    taken = {node.label for formula in formulas for node in formula.nodes("name")}
    while stem in taken:
        stem += "_"
    return name(stem)


@lru_cache(maxsize=1024)
def number(value: int | Fraction) -> Formula:
    return Formula("number", (), Fraction(value))


def name(text: str) -> Formula:
    return Formula("name", (), text)


def call(head: str, *parts: Operand, label: Any = None) -> Formula:
    return Formula(head, tuple(part if isinstance(part, Formula) else number(part) for part in parts), label)


def signed_terms(formula: Formula) -> list[Formula]:
    """The terms of a sum, with the sums among them opened."""
    if formula.head == "add":
        return [term for part in formula.parts for term in signed_terms(part)]
    return [-term for term in signed_terms(formula.parts[0])] if formula.head == "neg" else [formula]


@lru_cache(maxsize=16384)
def rational_value(formula: Formula) -> Fraction | None:
    """The value, if the formula is only sums, products and quotients of numbers."""
    if not formula.heads <= {"number", "add", "neg", "mul", "reciprocal"}:
        return None
    if formula.head == "number":
        return formula.label
    total = Fraction(formula.head == "mul")
    for part in formula.parts:
        value = rational_value(part)
        if value is None or (formula.head == "reciprocal" and not value):
            return None
        if formula.head == "reciprocal":
            return 1 / value
        total = total * value if formula.head == "mul" else total + value
    return -total if formula.head == "neg" else total


ZERO, ONE = number(0), number(1)
PI, E, INFINITY = call("pi"), call("e"), call("oo")
