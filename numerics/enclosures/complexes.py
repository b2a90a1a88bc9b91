"""The functions on complex balls. Each is NaN on a ball where it may not be holomorphic, as FLINT's integrator asks.

On a real interval, a finite value thus shows that the formula is real and analytic there.
"""

from collections.abc import Callable
from typing import Any

from flint import acb, arb, fmpq

NAN = acb(arb.nan())


class Branches:
    """Which branch each abs, max, floor or piecewise takes, in the order in which a program meets them.

    Between two kinks a formula is one analytic function. Once `fixed`, that function is continued past the kinks.
    """

    def __init__(self) -> None:
        self.seen: list[Any] = []
        self.fixed: list[Any] | None = None
        # Within an integral, a derivative need not exist at the kink itself.
        self.in_sliver = False

    def choose(self, choice: Any) -> Any:
        self.seen.append(choice if self.fixed is None else self.fixed[len(self.seen)])
        return self.seen[-1]

    def select(self, test: acb, positive: acb, otherwise: acb) -> acb:
        sign = 1 if test.real > 0 else -1 if test.real < 0 or test.is_zero() else 0
        return (NAN, positive, otherwise)[self.choose(sign)]

    def select_zero(self, test: acb, zero: acb, otherwise: acb) -> acb:
        return zero if self.choose(test.is_zero() and not test.real.rad()) else self.select(test, otherwise, otherwise)

    def sign(self, x: acb) -> acb:
        return self.select(x, acb(1), acb(0) if x.is_zero() else acb(-1))

    def floor(self, x: acb) -> acb:
        rounded = x.real.floor() if abs(x.real) < 2**62 else arb.nan()
        return self.choose(acb(rounded) if rounded.is_exact() else NAN)


def _off_the_cut(name: str, is_clear: Callable[[acb], bool]) -> Callable[[acb], acb]:
    function = getattr(acb, name)
    return lambda z: function(z) if is_clear(z) else NAN


def _between_real_cuts(z: acb) -> bool:
    return abs(z.real) < 1 or not z.imag.contains(0)


def _between_imaginary_cuts(z: acb) -> bool:
    return abs(z.imag) < 1 or not z.real.contains(0)


_atan = _off_the_cut("atan", _between_imaginary_cuts)


def _atan2(y: acb, x: acb) -> acb:
    if x.real > 0:
        return _atan(y / x)
    return NAN if y.real.contains(0) else y.real.sgn() * acb.pi() / 2 - _atan(x / y)


def _power(base: acb, exponent: acb) -> acb:
    if exponent.is_exact() and exponent.imag.is_zero() and exponent.real.is_integer():
        if base.contains(0) and exponent.real > 0:
            radius = base.abs_upper() ** exponent.real
            return acb(arb(0, radius), arb(0, radius))
        return base**exponent
    return base.pow(exponent, analytic=True)


def _binomial(top: acb, bottom: acb) -> acb:
    if bottom.is_exact() and bottom.imag.is_zero() and bottom.real.is_integer() and 0 <= bottom.real < 10**4:
        count = int(bottom.real.fmpz())
        return (top - count + 1).rising(count) / arb.fac_ui(count)
    return (top + 1).gamma() * (bottom + 1).rgamma() * (top - bottom + 1).rgamma()


def functions(branches: Branches) -> dict[str, Callable[..., Any]]:
    meromorphic = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma", "digamma", "zeta")
    return {
        **{name: getattr(acb, name) for name in meromorphic},
        **{name: _off_the_cut(name, _between_real_cuts) for name in ("asin", "acos", "atanh")},
        "rational": lambda p, q: acb(fmpq(p, q)),
        "pi": acb.pi,
        "euler": lambda: acb(arb.const_euler()),
        "sqrt": lambda z: z.sqrt(analytic=True),
        "log": lambda z: z.log(analytic=True),
        "pow": _power,
        "atan": _atan,
        "atan2": _atan2,
        "asinh": _off_the_cut("asinh", _between_imaginary_cuts),
        "acosh": _off_the_cut("acosh", lambda z: z.real > 1),
        "loggamma": _off_the_cut("lgamma", lambda z: z.real > 0),
        "lambertw": _off_the_cut("lambertw", lambda z: z.real > -arb(-1).exp()),
        "polygamma": lambda order, z: z.polygamma(order),
        "binomial": _binomial,
        "select": branches.select,
        "select_zero": branches.select_zero,
        "abs": lambda z: branches.select(z, z, -z),
        "sign": branches.sign,
        "max": lambda a, b: branches.select(a - b, a, b),
        "min": lambda a, b: branches.select(a - b, b, a),
        "floor": branches.floor,
        "ceiling": lambda z: -branches.floor(-z),
        "near": lambda z: z,
        "clear": lambda z: NAN if z.is_zero() else branches.select(z, z, z),
        "given": lambda first, z: z if first.is_finite() else NAN,
    }
