"""Keep SymPy's automatic evaluation short. It works out 9^9^9 exactly, and reading happens in the user's own process.

What can run away inside one call to a C library is refused beforehand, by size. A timer stops the rest.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from derivations import limits
from derivations.common.errors import InputError
from derivations.formulas.functions import BY_SYMPY_NAME
from derivations.timer import alarm

_WORKED_OUT_EXACTLY = tuple(getattr(sp, name) for name, f in BY_SYMPY_NAME.items() if f.worked_out_exactly)
# SymPy writes 24^(p/q) as the q-th root of a number with about q digits.
_PLAIN_ROOT = 1000
_TOO_LONG = f"a number has more than the limit of {limits.NUMBER_DIGITS} digits"


class _Spent(BaseException):
    """Not an `Exception`, so that no handler inside SymPy swallows it."""


def _stop() -> None:
    raise _Spent


@contextmanager
def bounded_reading() -> Iterator[None]:
    """Refuse what takes more than `limits.READING_SECONDS` of CPU time, where that can be timed."""
    try:
        with alarm(limits.READING_SECONDS, _stop):
            yield
    except (_Spent, MemoryError):
        raise InputError(f"reading it takes more than the limit of {limits.READING_SECONDS} s. Simplify it") from None
    except RecursionError:
        raise InputError(f"it is nested deeper than the limit of {limits.FORMULA_NESTING}") from None


def checked(value: Any) -> Any:
    """Each expression is checked as it is built, so that no operation ever starts from one that is past a limit."""
    if isinstance(value, sp.Basic):
        _measure(value)
    return value


@lru_cache(maxsize=65536)
def _measure(expr: sp.Basic) -> tuple[int, int]:
    if expr is sp.zoo or expr is sp.nan or isinstance(expr, sp.AccumBounds):
        raise InputError("it divides by zero or is otherwise undefined")
    if expr.is_Rational and _digits(expr) > limits.NUMBER_DIGITS:
        raise InputError(_TOO_LONG)
    parts = [_measure(part) for part in expr.args if isinstance(part, sp.Basic)]
    nodes, depth = 1 + sum(part[0] for part in parts), 1 + max((part[1] for part in parts), default=0)
    if nodes > limits.FORMULA_NODES:
        raise InputError(f"written out, it has more than the limit of {limits.FORMULA_NODES} parts")
    if depth > limits.FORMULA_NESTING:
        raise InputError(f"written out, it is nested deeper than the limit of {limits.FORMULA_NESTING}")
    return nodes, depth


def _digits(number: sp.Rational) -> float:
    return math.log10(max(abs(number.p), number.q))


def _size(value: Any) -> sp.Expr:
    """|value| for a plain finite number, and 0 for anything else."""
    if not (isinstance(value, sp.Expr) and value.is_number) or value.has(ExprWithLimits):
        return sp.S.Zero
    size = abs(value if value.is_Rational else value.n(5))
    return size if size.is_Number and size.is_finite else sp.S.Zero


def check_arguments(*arguments: Any) -> None:
    """To find exp(x), sin(x) or floor(x), SymPy needs as many digits as x has before its point."""
    if any(_size(argument) > sp.Float(10) ** limits.NUMBER_DIGITS for argument in arguments):
        raise InputError(_TOO_LONG)


def check_small(*arguments: Any) -> None:
    """For functions such as factorial, which SymPy works out exactly."""
    if any(_size(argument) > limits.EXPONENT for argument in arguments):
        raise InputError(f"an argument is past the limit of {limits.EXPONENT} for this function")


def _check_power(base: sp.Expr, exponent: sp.Expr, most: float = limits.EXPONENT) -> None:
    """Only the exponent's rational part counts: SymPy leaves 2^(1e9*x) alone, but may split 2^(x + 1e9)."""
    for factor in sp.Mul.make_args(base):
        root, inner = (factor, sp.S.One) if factor.is_Rational else factor.as_base_exp()
        size = _size((inner * exponent).as_coeff_Add()[0])
        if root.is_Rational and size * _digits(root) > limits.NUMBER_DIGITS:
            raise InputError(f"a power has more than the limit of {limits.NUMBER_DIGITS} digits")
        if size > most and root not in (0, 1, -1, sp.E):
            raise InputError(f"an exponent is past the limit of {limits.EXPONENT}")


def exponential(argument: sp.Expr) -> sp.Expr:
    check_arguments(argument)
    # SymPy turns k*log(a) into log(a^k) anywhere inside an exp.
    for product in argument.atoms(sp.Mul):
        for logarithm in (factor for factor in product.args if isinstance(factor, sp.log)):
            _check_power(logarithm.args[0], product / logarithm, most=math.inf)
    return sp.exp(argument)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E:
        return exponential(exponent)
    check_arguments(exponent)
    _check_power(base, exponent)
    coefficient, rest = base.as_coeff_Mul()
    if exponent.is_Rational and exponent.q > _PLAIN_ROOT and coefficient.is_Rational and abs(coefficient) not in (0, 1):
        primes = sp.factorrat(abs(coefficient), limit=2**15)
        return (
            sp.Mul(*(sp.S(p) ** (k * exponent) for p, k in primes.items())) * (sp.sign(coefficient) * rest) ** exponent
        )
    return base**exponent


def substituted(expr: sp.Basic, values: Mapping[Any, Any]) -> Any:
    """`expr.xreplace(values)`, under the limits that hold for a formula which is typed out."""
    done = dict(values)
    builders: dict[Any, Callable[..., Any]] = {sp.Pow: power, sp.exp: exponential}

    def rebuilt(node: sp.Basic) -> Any:
        if node not in done:
            parts = tuple(map(rebuilt, node.args))
            if parts == node.args:
                done[node] = node
                return node
            if isinstance(node, sp.Function):
                (check_small if isinstance(node, _WORKED_OUT_EXACTLY) else check_arguments)(*parts)
            try:
                done[node] = checked(builders.get(node.func, node.func)(*parts))
            except InputError:
                raise
            except (TypeError, ValueError, ArithmeticError) as error:
                raise InputError("with the values written in, it is not a real number") from error
        return done[node]

    return rebuilt(expr)
