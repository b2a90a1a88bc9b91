"""Read a formula's text into its tree. Nothing in a formula is ever run as code."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from derivations import limits
from derivations.common.errors import InputError, suggestion
from derivations.formulas import tree
from derivations.formulas.averages import average
from derivations.formulas.bounds import bounded_reading
from derivations.formulas.functions import CONSTANTS, FUNCTIONS, SPELLINGS
from derivations.formulas.latex_reader import Vocabulary, is_latex, translate
from derivations.formulas.printed import from_printed
from derivations.formulas.spelling import EXPECTATION
from derivations.formulas.symbolic import symbolic
from derivations.formulas.syntax import TOO_DEEP, averaged_over, names_in, source_of, syntax_tree
from derivations.formulas.tree import Formula

_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=", ast.NotEq: "!="}


class UndeclaredName(InputError):
    name = ""


@dataclass(frozen=True)
class Definition:
    """A function that a formula defines in these `variables`."""

    variables: tuple[str, ...]
    applied: Callable[..., Formula]

    def __call__(self, *arguments: Formula) -> Formula:
        return self.applied(*arguments)


@dataclass(frozen=True)
class Scope:
    """The names that a formula may use, beyond the built-in ones, which they hide.

    A function in `binders` declares its second argument for use in its first, as in sum(k^2, k, 1, n).

    `sequences` has, for each name that takes an index as in x(n + 1), its formula at the `index` itself. `resolve` puts
    the variables of the recursion in place of such terms. With `as_printed`, the forms of `printed` are read too.
    `notation` has a file's LaTeX for its names. `raised` has the sequences that the equations write as x^k.
    """

    names: Mapping[str, Formula] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Formula]] = field(default_factory=dict)
    binders: frozenset[str] = frozenset()
    sequences: Mapping[str, Formula] = field(default_factory=dict)
    index: str = ""
    continuous: bool = False
    resolve: Callable[[Formula], Formula] | None = None
    as_printed: bool = False
    notation: Mapping[str, str] = field(default_factory=dict)
    raised: frozenset[str] = frozenset()

    @property
    def vocabulary(self) -> Vocabulary:
        names = {*self.names, *filter(None, [self.index])}
        defined = {name: f.variables if isinstance(f, Definition) else () for name, f in self.functions.items()}
        return Vocabulary(
            names, set(self.functions), set(self.sequences), defined=defined,
            abbreviations={name for name, value in self.names.items() if value.names - {name}},
            index=self.index, continuous=self.continuous, notation=self.notation, raised=self.raised,
        )  # fmt: skip

    def declaring(self, *names: str) -> "Scope":
        return self.with_names({name: tree.name(name) for name in names})

    def with_names(self, names: Mapping[str, Formula]) -> "Scope":
        return replace(self, names={**self.names, **names})

    def with_functions(self, functions: Mapping[str, Callable[..., Formula]]) -> "Scope":
        return replace(self, functions={**self.functions, **functions})


def reading_of(text: str, vocabulary: Vocabulary, *, as_printed: bool = False) -> str:
    """Return the text in the claim language, if it is LaTeX or uses the forms of `printed`."""
    if is_latex(text):
        return translate(text, vocabulary)
    return from_printed(text, vocabulary) if as_printed and len(text) <= limits.FORMULA_CHARACTERS else text


def read(text: str, scope: Scope | None = None) -> Formula:
    """The formula that `text` spells. Decimals are exact, and ^ is a power.

    >>> read("0.5*π^2")
    mul[1/2, pow[pi[], 2]]
    """
    scope = scope or Scope()
    with bounded_reading():
        source, syntax = syntax_tree(translate(text, scope.vocabulary) if is_latex(text) else text)
        formula = _Reader(source).read(syntax, scope, 0)
        return scope.resolve(formula) if scope.resolve else formula


def read_scalar(text: str, scope: Scope | None = None) -> Formula:
    """As `read`, for places that need one real, finite number."""
    formula = read(text, scope)
    if not isinstance(expr := symbolic(formula), sp.Expr) or expr.is_Matrix:
        raise InputError("a formula with one value is needed here. Use a decimal point, and ( ) for grouping")
    with bounded_reading():
        if not is_real_and_finite(expr):
            raise InputError("its value is not a finite real number")
    return formula


def parse(text: str, scope: Scope | None = None) -> Any:
    """SymPy's expression for the text, for what is no part of a claim: an option, or an activation."""
    return symbolic(read(text, scope))


def parse_scalar(text: str, scope: Scope | None = None) -> sp.Expr:
    return symbolic(read_scalar(text, scope))


def is_real_and_finite(expr: sp.Expr) -> bool:
    """As far as can be seen without values for its names."""
    if expr.has(ExprWithLimits):
        return not expr.has(sp.I)
    return not (expr.has(sp.I, sp.oo, -sp.oo) or (expr.is_number and expr.is_real is False))


# Each operator's head, and what it does to its right operand.
_OPERATORS = {ast.Add: ("add", None), ast.Sub: ("add", "neg"), ast.Mult: ("mul", None), ast.Div: ("mul", "reciprocal")}


def _head_of(node: ast.expr) -> str | None:
    return _OPERATORS[type(node.op)][0] if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS else None


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source

    def text(self, node: ast.expr) -> str:
        return source_of(self.source, node)

    def read(self, node: ast.expr, scope: Scope, depth: int) -> Formula:
        if depth > limits.FORMULA_NESTING:
            raise InputError(TOO_DEEP)
        formula = self.build(node, scope, depth)
        symbolic(formula)  # which refuses parts that do not fit together
        return formula

    def build(self, node: ast.expr, scope: Scope, depth: int) -> Formula:
        def inner(child: ast.expr) -> Formula:
            return self.read(child, scope, depth + 1)

        def operand(child: ast.expr) -> Formula:
            if not isinstance(symbolic(value := inner(child)), sp.Expr):
                raise InputError(f"'{self.text(child)}' is not a number. Use ( ) for grouping")
            return value

        match node:
            case ast.Constant():
                return self.number(node)
            case ast.Name():
                return self.name(self.text(node), scope)
            case ast.UnaryOp(op=ast.USub()):
                return -operand(node.operand)
            case ast.UnaryOp(op=ast.UAdd()):
                return operand(node.operand)
            case ast.BinOp(op=ast.Pow(), left=ast.Name(id="e")) if _hides_constant("e", scope):
                # Beside a sequence e, e^(-t) is still the exponential, and e^2 is the square of a term.
                exponent = operand(node.right)
                if exponent.names and scope.index not in exponent.names:
                    raise InputError(
                        f"in '{self.text(node)}', e could be the sequence. Write exp(...) or e({scope.index})"
                    )
                return (CONSTANTS["e"] if exponent.names else operand(node.left)) ** exponent
            case ast.BinOp(op=ast.Pow()):
                return operand(node.left) ** operand(node.right)
            case ast.BinOp() if head := _head_of(node):
                # A long sum is a chain down the left of Python's tree, and does not count as nesting.
                chain = [node]
                while isinstance(left := chain[-1].left, ast.BinOp) and _head_of(left) == head:
                    chain.append(left)
                parts = [operand(left)]
                for link in reversed(chain):
                    inverse = _OPERATORS[type(link.op)][1]
                    parts.append(tree.call(inverse, operand(link.right)) if inverse else operand(link.right))
                return tree.call(head, *parts)
            case ast.Subscript(value=ast.Name()) if self.text(node.value).rstrip("'") in scope.sequences:
                return self.term(self.text(node.value), operand(node.slice), scope)
            case ast.Call(func=ast.Name(), args=[argument], keywords=[]) if self.is_term(node, scope):
                if isinstance(argument, ast.Name) and (letter := self.text(argument)) not in scope.vocabulary:
                    self.refuse_stray_index(self.text(node.func), letter, scope)
                return self.term(self.text(node.func), operand(argument), scope)
            case ast.Call(func=ast.Name(), args=[*fixed, argument], keywords=[]) if self.text(node.func).endswith("'"):
                return self.derivative(self.text(node.func), [*map(operand, fixed)], operand(argument), scope)
            case ast.Subscript(value=ast.Name(id="E")) | ast.Call(func=ast.Name(id="E")) if "E" not in scope.vocabulary:
                raise InputError(EXPECTATION)
            case ast.Call(func=ast.Name(), keywords=[]):
                return self.call(node, scope, depth)
            case ast.List():
                return tree.call("list", *map(inner, node.elts))
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                sides = [operand(side) for side in (node.left, *node.comparators)]
                pairs = zip(node.ops, sides, sides[1:], strict=False)
                links = [tree.call(_COMPARISONS[type(op)], a, b) for op, a, b in pairs]
                return links[0] if len(links) == 1 else tree.call("and", *links)
            case ast.Tuple():
                raise InputError(f"'{self.text(node)}' has a stray comma. Write decimals with a point")
            case ast.Attribute(attr=name) | ast.Call(func=ast.Attribute(attr=name)) if name in {*SPELLINGS, *CONSTANTS}:
                raise InputError(f"'{self.text(node)}' has a prefix. Write {name} by itself")
            case ast.Subscript(value=ast.Name(id=name)) if name.lower() in SPELLINGS:
                raise InputError(f"'{self.text(node)}' has square brackets. Write {name.lower()}(...)")
            case ast.Subscript():
                raise InputError(f"'{self.text(node)}' has an index, but is no sequence of a recursion")
        raise InputError(f"'{self.text(node)}' is not arithmetic")

    def number(self, node: ast.Constant) -> Formula:
        text = self.text(node)
        if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
            raise InputError(f"'{text}' is not a decimal number")
        mantissa, _, exponent = text.lower().partition("e")
        if len(exponent) > 8 or len(mantissa) + abs(int(exponent or 0)) > limits.NUMBER_DIGITS:
            raise InputError(f"a number has more than the limit of {limits.NUMBER_DIGITS} digits")
        return tree.number(Fraction(Decimal(text)))

    def name(self, name: str, scope: Scope) -> Formula:
        known = {**CONSTANTS, **scope.names}
        if _hides_constant(name, scope) and not scope.continuous:
            raise InputError(
                f"'{name}' could be the sequence or the constant. Write {name}({scope.index}), or rename the sequence"
            )
        if name in known:
            return known[name]
        if name.endswith("'"):
            return self.term(name, tree.name(scope.index), scope)
        if name in scope.sequences:
            raise InputError(f"'{name}' is a sequence, and needs its index. Write {name}({scope.index})")
        if name in SPELLINGS or name in scope.functions:
            raise InputError(f"'{name}' is a function here. Write {name}(...), or declare it as a name")
        if name == "i":
            raise InputError(
                "'i' is not declared, and complex numbers are not read. State the real and imaginary parts apart, "
                "or if i is a variable, give its range, as in 'integer i >= 1'"
            )
        declared = f" Declared names: {', '.join(scope.names)}." if scope.names else ""
        error = UndeclaredName(f"'{name}' is not declared.{suggestion(name, known) or declared}")
        error.name = name
        raise error

    def refuse_stray_index(self, name: str, letter: str, scope: Scope) -> None:
        if letter not in CONSTANTS:
            raise InputError(
                f"{name} runs over {scope.index}, and '{letter}' is not declared. Write {name}({scope.index}), "
                f"or for the value at a depth that grows, add the limit {letter} -> oo"
            )

    def is_term(self, node: ast.Call, scope: Scope) -> bool:
        """A sequence named Theta or O leaves that name to the remainder, unless the argument is the bare index."""
        name = self.text(node.func).rstrip("'")
        if name not in scope.sequences or name not in scope.functions:
            return name in scope.sequences
        if self.text(node.args[0]) == scope.index:
            raise InputError(f"'{self.text(node)}' could be a term or a remainder. Write the term as {name}[...]")
        return False

    def term(self, spelt: str, argument: Formula, scope: Scope) -> Formula:
        name, order = spelt.rstrip("'"), spelt.count("'")
        at_index = scope.sequences.get(name)
        if at_index is None or (order and not scope.continuous):
            raise InputError(f"a prime on {name} has no meaning here. Write diff(f, x) or next(x)")
        if order and at_index.head == "term":
            at_index = tree.call("term", *at_index.parts, label=(at_index.label[0], at_index.label[1] + order))
        elif order:
            at_index = tree.call("diff", at_index, tree.name(scope.index), order)
        return at_index.substituted({scope.index: argument})

    def derivative(self, spelt: str, fixed: list[Formula], argument: Formula, scope: Scope) -> Formula:
        """f'(a), for a function of one argument. Only a subscript, as the order in besselj'(0, x), may be `fixed`."""
        name, order = spelt.rstrip("'"), tree.number(spelt.count("'"))
        function = scope.functions.get(name) if not fixed else None
        built_in = FUNCTIONS[SPELLINGS[name]] if name in SPELLINGS and name not in scope.vocabulary else None
        if built_in and len(fixed) == built_in.subscripted and built_in.takes(len(fixed) + 1):
            function = partial(tree.call, built_in.name, *fixed)
        if not (function and _takes(function, [argument]) and {"diff", "at"} <= scope.functions.keys()):
            raise InputError(f"a prime on {name} has no meaning here. Write diff(f, x) or next(x)")
        diff, at = scope.functions["diff"], scope.functions["at"]
        s = tree.unused("s", argument, function(tree.name("_")))
        if argument.head == "name" and argument.label not in function(s).names:
            return diff(function(argument), argument, order)
        return at(diff(function(s), s, order), s, argument)

    def average(self, node: ast.Call, scope: Scope, depth: int) -> Formula:
        bound = [self.text(variable) for variable in averaged_over(node)]
        if not bound or len(set(bound)) < len(bound):
            raise InputError("write an average as gaussian(f, z, K) or gaussian(f, u, v, K_uu, K_vv, K_uv)")
        sequences = {name: term for name, term in scope.sequences.items() if name not in bound}
        inner = replace(scope.declaring(*bound), sequences=sequences).with_functions({"diff": _derivative_in_average})
        body = self.read(node.args[0], inner, depth + 1)
        covariances = [self.read(argument, scope, depth + 1) for argument in node.args[1 + len(bound) :]]
        if not isinstance(expr := symbolic(body), sp.Expr) or not expr.is_commutative:
            raise InputError("the first argument of gaussian(...) must be a formula with one value")
        return average(body, [*map(tree.name, bound)], covariances)

    def check_bare_terms(self, node: ast.Call, bound: str, scope: Scope) -> None:
        """A bare x is x(t). But under an integral in s that may run over the orbit, a paper means x(s) by it."""
        body = [*ast.walk(node.args[0])]
        indexed = {part.func for part in body if isinstance(part, ast.Call)}
        indexed |= {part.value for part in body if isinstance(part, ast.Subscript)}
        names = {self.text(part) for part in body if isinstance(part, ast.Name) and part not in indexed}
        may_run = bound not in names or any(scope.index in names_in(self.text(end)) for end in node.args[2:])
        for x in sorted(names - {bound, "e"}) if may_run else ():
            if x.rstrip("'") in scope.sequences:
                raise InputError(
                    f"in '{self.text(node)}', {x} could be {x}({bound}) or {x}({scope.index}). Write which"
                )

    def call(self, node: ast.Call, scope: Scope, depth: int) -> Formula:
        name, known = self.text(node.func), {**SPELLINGS, **scope.functions}
        if name == "gaussian" and name not in (*scope.functions, *scope.names):
            return self.average(node, scope, depth)
        # With gamma declared, gamma(1 - x) is more likely a product than the gamma function.
        if name not in scope.functions and (name in scope.names or name in CONSTANTS):
            raise InputError(
                f"'{name}' is a name here, not a function. Write {name} alone, or a product as {name}*(...)"
            )
        if name not in known:
            raise InputError(f"there is no function '{name}'.{suggestion(name, known)}")
        unsuited = InputError(f"the arguments in '{self.text(node)}' do not suit {name}")
        scopes = [scope] * len(node.args)
        if name in scope.binders:
            if len(node.args) < 2 or not isinstance(node.args[1], ast.Name):
                raise unsuited
            bound = self.text(node.args[1])
            if bound not in scope.names and any(bound in names_in(self.text(end)) for end in node.args[2:]):
                raise InputError(f"the limits use {bound}, which runs between them. Rename it")
            if scope.as_printed and name in ("sum", "product", "integral") and bound != scope.index:
                self.check_bare_terms(node, bound, scope)
            # A parameter of the same name may come into the body through a function, and must not be caught.
            is_hiding = scope.as_printed and bound in scope.names and bound != scope.index and name != "at"
            running = f"_{bound}{depth}" if is_hiding else bound
            scopes[:2] = [scope.with_names({bound: tree.name(running)})] * 2
        arguments = [self.read(argument, own, depth + 1) for argument, own in zip(node.args, scopes, strict=True)]
        if name in scope.binders and running != bound:
            if bound in arguments[0].names:
                raise InputError(f"in '{self.text(node)}', {bound} both runs and is a parameter. Rename one")
            arguments[:2] = [part.substituted({running: tree.name(bound)}) for part in arguments[:2]]
        if name not in scope.functions:
            if not arguments:
                raise unsuited
            return tree.call(SPELLINGS[name], *arguments)
        if not _takes(scope.functions[name], arguments):
            raise unsuited
        return scope.functions[name](*arguments)


def _hides_constant(name: str, scope: Scope) -> bool:
    """Whether equations have made a sequence of a name such as e."""
    return scope.as_printed and name in CONSTANTS and name in scope.sequences and scope.sequences[name].head == "term"


def _derivative_in_average(body: Formula, variable: Formula, order: Formula = tree.ONE) -> Formula:
    symbolic(tree.call("diff", body, variable, order))
    return tree.call("diff", body, variable, int(symbolic(order)))


def _takes(function: Callable[..., Formula], arguments: list[Formula]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True
