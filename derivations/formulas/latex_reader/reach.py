r"""What may follow a function in a product, so that it is plain where the function's argument ends.

\cos n\arccos x, \ln x/\sin x and \sin(n + 1)x each have two readings in print. The forms here have one, and the reader
refuses all others.
"""

import re
from collections.abc import Set
from dataclasses import dataclass

from derivations.formulas.latex_reader.parts import Call, Level, Part

HYPERBOLIC = ("sinh", "cosh", "tanh", "coth")
WAVES = ("sin", "cos", "tan", "cot", "sec", "csc", *HYPERBOLIC)
LOGARITHMS = ("log", "ln", "log2", "log10")
# What a factor may start with, besides a function by its name.
REMAINDER, POWER_OF_E, OPERATOR = "O(", "e^", "sum"
_ANGLES = {"x", "y", "z", "t", "theta", "phi", "varphi"}


@dataclass(frozen=True)
class NextFactor:
    """`sign` is "*", "/" or none. `function` is the one that it starts with. `apart` says that a gap is before it."""

    part: Part
    sign: str
    function: str | None
    apart: bool


def ends_before(call: Call, factor: NextFactor, varying: Set[str]) -> bool:
    """Whether the factor is plainly outside the call. `varying` has the names of the sequences and functions."""
    if factor.function == REMAINDER:
        return True
    if call.has_brackets:
        return _bracket_ends(call, factor, varying)
    if factor.sign == "/":
        return _is_outer_divisor(call, factor)
    if _family(factor.function) == _family(call.function):
        return True
    if factor.sign == "*" or (factor.apart and factor.function not in (None, OPERATOR)):
        return call.function not in (*WAVES, "exp") or _is_no_multiplier(call.argument, factor.part, varying)
    return _starts_another_function(call, factor) or _follows_an_angle(call, factor, varying)


def is_multiple(start: Part, factor: Part, varying: Set[str]) -> bool:
    r"""Whether the factor goes on with an argument, as in \sin n\pi x but not \ln 2\zeta(3) or \cos n\pi x^n."""
    call = re.match(r"(\w+)'*\(", factor.text)
    if call and call[1] not in (*varying, "factorial"):
        return False
    counters = start.names - {"pi"}
    return "pi" not in start.text.split("*") or counters.isdisjoint(factor.names)


def _family(function: str | None) -> str | None:
    return "sin" if function in WAVES else "log" if function in LOGARITHMS else function


def _is_no_multiplier(argument: Part, factor: Part, varying: Set[str]) -> bool:
    r"""As in \sin x \cdot a and \cos n\pi \cdot 2^n, but not \sin 2\pi \cdot x."""
    return bool(argument.names & {*_ANGLES, *varying, *factor.names} or factor.names & varying)


def _bracket_ends(call: Call, factor: NextFactor, varying: Set[str]) -> bool:
    r"""Only in a sine and its like can a bracket be a multiple of the angle that follows, as in \sin(n + 1)x."""
    argument = call.argument
    may_be_angle = factor.function is None or factor.function.startswith(("arc", "asin", "acos", "atan"))
    if call.function not in WAVES or factor.sign or factor.apart or not may_be_angle or argument.names & varying:
        return True
    if argument.level == Level.SUM:
        return False
    return argument.level >= Level.POWER or _is_no_multiplier(argument, factor.part, varying)


def _is_outer_divisor(call: Call, factor: NextFactor) -> bool:
    r"""As in \log n/\sqrt{n}, \sin x/\cos x and \ln 2/\ln x, but not \ln 1/\ln x or \ln\sin x/\cos x."""
    argument = call.argument
    base = re.sub(r"^sqrt\((.*)\)$", r"\1", factor.part.text).partition("^")[0]
    if base == argument.text:
        return True
    if _family(factor.function) != _family(call.function):
        return False
    if argument.names - {"pi"}:
        return True
    return argument.text != "1" if call.function in LOGARITHMS else not factor.part.names and argument.is_number


def _starts_another_function(call: Call, factor: NextFactor) -> bool:
    r"""As in \sin x\ln x, \log n\sum_{k=1}^n and \sin x e^{-t}, but not \cos t\ln n, \exp x\ln x or \ln xe^x."""
    argument = call.argument
    if not factor.function or call.function == "exp" or not re.fullmatch(r"[\w*]+", argument.text):
        return False
    if factor.function == POWER_OF_E:
        return call.function in WAVES and bool(argument.names & {*_ANGLES, *factor.part.names})
    return bool(argument.names) and argument.names <= factor.part.names


def _follows_an_angle(call: Call, factor: NextFactor, varying: Set[str]) -> bool:
    r"""As in \cos y\,\dot y, \sin x\,f'(x) and \sin x(1 + \cos x), but not \cos\theta\,x or \sin x(1 + x)."""
    angle, part = call.argument, factor.part
    if call.function not in WAVES or angle.names.isdisjoint({*_ANGLES, *varying}):
        return False
    if part.inside:
        return part.inside.level == Level.SUM and any(f"{wave}({angle.text})" in part.text for wave in WAVES)
    term = re.match(r"(\w+)('*)\(", part.text)
    if not term or term[1] not in varying or not (factor.apart or term[2]):
        return False
    return angle.names <= part.names or bool(term[2] and angle.names & varying)
