"""The other elementary and special functions of a series: at regular points, at branch points, and at infinity."""

import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import sympy as sp
from flint import arb_series, ctx

from derivations.errors import Abstain
from derivations.series.balls import Balls
from derivations.series.calculus import exp, integrated, log, power, split, taylor, wave
from derivations.series.scales import Ring
from derivations.series.series import Series

HALF = Fraction(1, 2)


def _pi(ring: Ring, multiple: Fraction | int = 1) -> Series:
    return Series.term(ring, ring.domain.named(sp.pi)).scaled(multiple)


def _is_large(x: Series) -> bool:
    return bool(x) and x.lead[0] > x.ring.one


def _tends_to(x: Series, value: int) -> bool:
    return not _is_large(x) and x.ring.domain.is_zero(x[x.ring.one] - x.ring.domain.number(value))


def _from_slope(
    x: Series, name: str, slope: Callable[[Series], Series], next_one: Callable[[Any, int, Any, Any], Any]
) -> Series:
    """f(x), where the Taylor coefficients d of f' at the limit a obey d[k+1] = next_one(a, k, d[k], d[k-1])."""
    domain = x.ring.domain
    _, point, small = split(x)

    def coefficients() -> Iterator[Any]:
        yield domain.apply(name, point)
        before, now = domain.number(0), slope(Series.term(x.ring, point))[x.ring.one]
        for k in itertools.count():
            yield now / domain.number(k + 1)
            before, now = now, next_one(point, k, now, before) / domain.number(k + 1)

    return integrated(coefficients(), small, lambda: slope(x))


def _inverse_trigonometric(x: Series, name: str, sign: int, exponent: Fraction | int) -> Series:
    """The function whose derivative is (1 + sign * x^2)^exponent."""
    domain = x.ring.domain
    number = domain.number

    def base(a: Any) -> Any:
        return number(1) + number(sign) * a * a

    def next_one(a: Any, k: int, now: Any, before: Any) -> Any:
        return (number(2 * sign * (exponent - k)) * a * now + number(sign * (2 * exponent - k + 1)) * before) / base(a)

    return _from_slope(x, name, lambda y: power((y * y).scaled(sign) + 1, exponent), next_one)


def asin(x: Series) -> Series:
    for sign in (1, -1):
        if _tends_to(x, sign):
            angle = asin(power((-x.scaled(sign) + 1).scaled(HALF), HALF)).scaled(2)
            return (_pi(x.ring, HALF) - angle).scaled(sign)
    if _is_large(x):
        raise Abstain("asin is taken outside its real domain")
    return _inverse_trigonometric(x, "asin", -1, -HALF)


def atan(x: Series) -> Series:
    if _is_large(x):
        return _pi(x.ring, HALF * x.sign) - atan(power(x, -1))
    return _inverse_trigonometric(x, "atan", 1, -1)


def erf(x: Series) -> Series:
    ring, domain = x.ring, x.ring.domain
    number = domain.number
    scale = domain.power(domain.named(sp.pi), number(-HALF))
    if _is_large(x):  # DLMF 7.12.1
        coefficients = itertools.accumulate(itertools.count(), lambda c, k: c * number(-k - HALF), initial=number(1))
        return Series.term(ring, x.sign) - (exp(-x * x) * power(x, -1) * taylor(coefficients, power(x, -2))).scaled(
            scale
        )
    return _from_slope(
        x,
        "erf",
        lambda y: exp(-y * y).scaled(number(2) * scale),
        lambda a, _, now, before: number(-2) * (a * now + before),
    )


def _wave(x: Series, quarter_turns: int) -> Series:
    ring, domain = x.ring, x.ring.domain
    if x.size and x.size > ring.one:
        return Series(ring, {}, ring.one)
    _, point, small = split(x)
    sine, cosine = domain.apply("sin", point), domain.apply("cos", point)
    cycle = (sine, cosine, -sine, -cosine)
    return wave([*cycle[quarter_turns:], *cycle[:quarter_turns]], small)


def tanh(x: Series) -> Series:
    sign = x.sign if _is_large(x) else 1
    decay = exp(x.scaled(-2 * sign))
    return ((-decay + 1) * power(decay + 1, -1)).scaled(sign)


def asinh(x: Series) -> Series:
    sign = x.sign if _is_large(x) else 1
    return log(x.scaled(sign) + power(x * x + 1, HALF)).scaled(sign)


def _bernoulli(k: int) -> Fraction:
    number = sp.bernoulli(2 * k)
    return Fraction(int(number.p), int(number.q))


def _at_regular_point(name: str, x: Series) -> Series:
    """By FLINT's own Taylor series, so only over big floats."""
    _, point, small = split(x)
    if small.is_zero:
        return Series.term(x.ring, x.ring.domain.apply(name, point))
    if not isinstance(x.ring.domain, Balls) or _is_large(x):
        raise Abstain(f"{name} has no expansion here")

    def coefficients() -> Iterator[Any]:
        for length in (8 * 2**k for k in itertools.count()):
            saved, ctx.cap = ctx.cap, length  # the cap overrides a series' own length
            try:
                series = getattr(arb_series([point, 1], prec=length), {"loggamma": "lgamma"}.get(name, name.lower()))()
            finally:
                ctx.cap = saved
            yield from (series[k] for k in range(length // 2 if length > 8 else 0, length))

    return taylor(coefficients(), small)


def loggamma(x: Series) -> Series:
    if not _is_large(x):
        return _at_regular_point("loggamma", x)
    ring = x.ring
    stirling = (ring.domain.number(_bernoulli(k) / (2 * k * (2 * k - 1))) for k in itertools.count(1))  # DLMF 5.11.1
    return (x - HALF) * log(x) - x + log(_pi(ring, 2)).scaled(HALF) + power(x, -1) * taylor(stirling, power(x, -2))


def digamma(x: Series) -> Series:
    if not _is_large(x):
        raise Abstain("digamma is expanded only at infinity")
    coefficients = (x.ring.domain.number(_bernoulli(k) / (2 * k) if k else 0) for k in itertools.count())  # DLMF 5.11.2
    return log(x) - power(x, -1).scaled(HALF) - taylor(coefficients, power(x, -2))


def floor(x: Series) -> Series:
    ring = x.ring
    if _is_large(x):
        return x.cut(ring.one)
    _, point, small = split(x)
    nearest = round(float(ring.domain.ball(point)))
    return Series.term(ring, nearest - ((Series.term(ring, point) - nearest + small).sign < 0))


def dual(order: int, x: Series) -> Series:
    domain = x.ring.domain
    large, point, small = split(x)
    if large:
        raise Abstain("T is taken outside its domain")
    return taylor((domain.dual(order + k, point) / domain.number(math.factorial(k)) for k in itertools.count()), small)


FUNCTIONS: dict[Any, Callable[..., Series]] = {
    sp.exp: exp,
    sp.log: log,
    sp.sin: lambda x: _wave(x, 0),
    sp.cos: lambda x: _wave(x, 1),
    sp.tan: lambda x: _wave(x, 0) * power(_wave(x, 1), -1),
    sp.cot: lambda x: _wave(x, 1) * power(_wave(x, 0), -1),
    sp.asin: asin,
    sp.acos: lambda x: _pi(x.ring, HALF) - asin(x),
    sp.atan: atan,
    sp.sinh: lambda x: (exp(x) - exp(-x)).scaled(HALF),
    sp.cosh: lambda x: (exp(x) + exp(-x)).scaled(HALF),
    sp.tanh: tanh,
    sp.coth: lambda x: power(tanh(x), -1),
    sp.asinh: asinh,
    sp.acosh: lambda x: log(x + power(x * x - 1, HALF)),
    sp.atanh: lambda x: (log(x + 1) - log(-x + 1)).scaled(HALF),
    sp.erf: erf,
    sp.erfc: lambda x: -erf(x) + 1,
    sp.loggamma: loggamma,
    sp.gamma: lambda x: exp(loggamma(x)) if _is_large(x) else _at_regular_point("gamma", x),
    sp.harmonic: lambda x: digamma(x + 1) + Series.term(x.ring, x.ring.domain.named(sp.EulerGamma)),
    sp.zeta: lambda x: _at_regular_point("zeta", x),
    sp.LambertW: lambda x: _at_regular_point("LambertW", x),
    sp.Abs: lambda x: x.scaled(x.sign) if x else x,
    sp.sign: lambda x: Series.term(x.ring, x.sign),
    sp.Heaviside: lambda x, *_: Series.term(x.ring, HALF * (x.sign + 1)),
    sp.DiracDelta: lambda x, *_: Series(x.ring, {}, None if x.lead else x.remainder),
    sp.floor: floor,
    sp.ceiling: lambda x: -floor(-x),
    sp.Max: lambda *xs: _extreme(xs, 1),
    sp.Min: lambda *xs: _extreme(xs, -1),
}


def _extreme(candidates: tuple[Series, ...], sign: int) -> Series:
    best = candidates[0]
    for other in candidates[1:]:
        gap = other - best
        best = best.cut(gap.remainder) if not gap else other if gap.sign == sign else best
    return best
