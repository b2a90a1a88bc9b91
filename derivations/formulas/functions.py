"""The functions and constants that every formula may use."""

from collections.abc import Callable
from fractions import Fraction

from derivations.formulas.tree import INFINITY, PI, E, Formula, call

CONSTANTS = {
    "pi": PI,
    "e": E,
    "oo": INFINITY,
    "inf": INFINITY,
    "infinity": INFINITY,
    "euler_gamma": call("euler_gamma"),
}

# Each back end computes these by itself.
PRIMITIVE = (
    "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh",
    "acosh", "atanh", "erf", "erfc", "gamma", "loggamma", "binomial", "zeta", "lambertw",
    "abs", "sign", "min", "max", "floor", "ceil", "piecewise",
)  # fmt: skip

DEFINITIONS: dict[str, Callable[..., Formula]] = {
    "cbrt": lambda x: x ** Fraction(1, 3),
    "expm1": lambda x: call("exp", x) - 1,
    "log1p": lambda x: call("log", 1 + x),
    "log2": lambda x: call("log", x) / call("log", 2),
    "log10": lambda x: call("log", x) / call("log", 10),
    "cot": lambda x: call("cos", x) / call("sin", x),
    "coth": lambda x: 1 / call("tanh", x),
    "sec": lambda x: 1 / call("cos", x),
    "sech": lambda x: 1 / call("cosh", x),
    "factorial": lambda x: call("gamma", x + 1),
    "harmonic": lambda x: call("digamma", x + 1) + CONSTANTS["euler_gamma"],
    "mod": lambda a, b: a - b * call("floor", a / b),
}

# By the name that is typed.
FUNCTIONS = {
    **{name: name for name in (*PRIMITIVE, *DEFINITIONS)},
    **{f"arc{name[1:]}": name for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")},
    "ln": "log",
    "Abs": "abs",
}


def in_primitives(node: Formula) -> Formula:
    """The same value, with a primitive function or an operator outermost."""
    if node.head in DEFINITIONS:
        return DEFINITIONS[node.head](*node.parts)
    if node.head == "log" and len(node.parts) == 2:
        return call("log", node.parts[0]) / call("log", node.parts[1])
    if node.head == "pow" and node.parts[0] is E:
        return call("exp", node.parts[1])
    return call("exp", 1) if node is E else node


def written_in_primitives(formula: Formula) -> Formula:
    """The same value, with only primitive functions and operators."""
    for head in sorted(formula.heads):
        formula = formula.rewritten(head, in_primitives)
    return formula
