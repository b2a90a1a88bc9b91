"""Totals whose terms contain the index: Riemann sums, sums over a spectrum, and integrals with a peak.

The conditions of each method are shown in ball arithmetic, by bisection. Its expansion is then compared with
enclosures of the total as it was typed, at two indices. Their distance, over the remainder, must not grow.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import sympy as sp
from flint import acb, arb, fmpq

from derivations.errors import Abstain
from derivations.formulas.derived import from_sympy, name_of
from derivations.formulas.opaque import Opaque
from derivations.formulas.tree import INFINITY, Formula, call, number
from derivations.series.calculus import SlowScale
from derivations.series.series import monomial_at
from derivations.totals.laplace import laplace_integral
from derivations.totals.riemann import riemann_sum
from derivations.totals.spectral import spectral_sum
from derivations.totals.uniform import Approximation, Enclosures, N, X
from numerics.enclosures.detail import detail_of_waves, finest_detail
from numerics.enclosures.evaluation import BallEvaluator
from numerics.enclosures.monomials import Ray
from numerics.enclosures.tails import Tail, beside, variable
from numerics.enclosures.values import NoValue
from numerics.estimate import exactly, precision
from numerics.tolerances import DETAIL_ORDER
from verify.analysis.detail import within_limit
from verify.analysis.far import Contradicted
from verify.analysis.fitted_laws import cached
from verify.analysis.lowering import lower_derived
from verify.analysis.running_totals import Unenclosed, enclosure
from verify.tolerances import UNIFORM_GROWTH

# Pairs of indices. The second pair is for totals that are too steep or too wide to enclose at the first.
_COMPARED_AT, _COMPARED_DIGITS = ((200, 3200), (25, 400)), 70
_MOST_BOXES, _SURVEY_DIGITS = 4000, 30
# Next to a singular end, within 2^-200 of it or beyond 2^200, an expression is enclosed as a tail.
_TAIL_BITS, _TAIL_TERMS = 200, 8
# Boxes cannot follow an exponential or a cancellation that far, so a wider tail is tried first.
_WIDE_TAIL_BITS = 6
# Places in a range at which a part of an integrand is unlikely to be exactly 0.
_INNER_SHARES = (sp.Rational(19, 101), sp.Rational(47, 107), sp.Rational(79, 103))


@cached
def confirmed_approximation(total: Formula, index: str, is_whole: bool, order: int, digits: int) -> list[Approximation]:
    """Return the expansion of a total, or of the logarithm of a product. Raises `Abstain` unless it is confirmed."""
    with precision(digits):
        try:
            parts = _method(total, is_whole)(total, index, order, _BallEnclosures(digits))
        except SlowScale as error:  # more logarithms of the claim's index would not help
            raise Abstain(str(error)) from None
        for pair in _COMPARED_AT:
            points = (Fraction(n) + (0 if is_whole else Fraction(1, 2)) for n in pair)
            try:
                near, far = (_distance(total.substituted({index: number(n)}), n, parts) for n in points)
            except Unenclosed:
                continue
            if far.abs_lower() > UNIFORM_GROWTH * near.abs_upper():
                raise Contradicted("its values do not follow its expansion")
            if all(distance.rad() < abs(distance).max(1) / 100 for distance in (near, far)):
                return parts
    raise Abstain("it cannot be evaluated closely enough to confirm its expansion")


@cached
def integrand_digits(total: Formula, index: str, is_whole: bool) -> int:
    """Return the digits to which an integral in the expansion of a sum can pass for a closed form that it is not.

    That of exp(-(x - 20)^2) from 0 is sqrt(pi) to 175 digits, which the integrand shows at that end. That of
    exp(cos(x))*cos(100*x) over a period is 0 to 188 digits, which the number of its waves shows.
    """
    survey = _Survey(_SURVEY_DIGITS)
    with precision(_SURVEY_DIGITS), suppress(Abstain):  # the expansion itself says why there is none
        _method(total, is_whole)(total, index, 1, survey)
    return within_limit(survey.detail)


def _method(total: Formula, is_whole: bool) -> Callable[[Formula, str, int, Enclosures], list[Approximation]]:
    if total.head == "integral":
        return laplace_integral
    if total.head == "sum" and total.parts[3] is INFINITY:
        return spectral_sum
    if not is_whole:
        raise Abstain("its terms contain an index that is not whole")
    return riemann_sum


def _distance(total: Formula, n: Fraction, parts: Sequence[Approximation]) -> arb:
    """Return the total less its expansion, over the size of the remainder."""
    value = enclosure(total, _COMPARED_DIGITS)
    value, size = value.log() if total.head == "product" else value, arb(0)
    for part in parts:
        factor = enclosure(from_sympy(part.factor).substituted({name_of(N): number(n)}), _COMPARED_DIGITS)
        value -= factor * part.law.at(exactly(n))
        assert part.law.remainder is not None
        size += abs(factor) * monomial_at(part.law.remainder, exactly(n))
    return value / size


class _BallEnclosures:
    """The methods of `derivations.totals.uniform.Enclosures`."""

    def __init__(self, digits: int) -> None:
        self.digits = digits

    def integral(self, expr: sp.Expr, first: sp.Expr, last: sp.Expr) -> arb:
        return enclosure(call("integral", *map(from_sympy, (expr, X, first, last))), self.digits)

    def is_analytic(self, expr: sp.Expr, first: sp.Expr, last: sp.Expr, small: Sequence[sp.Symbol] = ()) -> bool:
        function, zeros = _on_complex_balls(expr, small), [acb(arb(0, 1e-20))] * len(small)
        return self._everywhere(lambda box: function(acb(box), *zeros).is_finite(), first, last)

    def is_bounded(self, expr: sp.Expr, first: sp.Expr, last: sp.Expr) -> bool:
        return any(
            self._beside(expr, first, 1, bits).is_finite()
            and self._beside(expr, last, -1, bits).is_finite()
            and self.is_analytic(expr, _inside(first, 1, bits), _inside(last, -1, bits))
            for bits in (_WIDE_TAIL_BITS, _TAIL_BITS)
        )

    def is_positive(self, expr: sp.Expr, first: sp.Expr, last: sp.Expr) -> bool:
        """It must stay away from zero too. At an end where it is not analytic, it is enclosed from inside."""
        function, ends = _on_complex_balls(expr), []
        for end, side in ((first, 1), (last, -1)):
            if end.is_finite and function(acb(self._value(end))).real > 0:
                ends.append(end)
            elif self._beside(expr, end, side) > 0:
                ends.append(_inside(end, side))
            else:
                return False
        return self._everywhere(lambda box: bool(function(acb(box)).real > 0), *ends)

    def _value(self, constant: sp.Expr) -> arb:
        return enclosure(from_sympy(constant), self.digits)

    def _beside(self, expr: sp.Expr, point: sp.Expr, side: int, bits: int = _TAIL_BITS) -> arb:
        """Return a ball around all values next to the point on one side, or NaN."""
        evaluator, ray = BallEvaluator(), Ray(2**bits, _TAIL_TERMS)
        if point.is_finite:
            x = beside(ray, evaluator.run(lower_derived([], [point]), ())[0], side)
        else:
            x = variable(ray) * fmpq(-side)
        try:
            return Tail.of(ray, evaluator.run(lower_derived([X], [expr]), [x])[0]).range
        except NoValue:
            return arb.nan()

    def _everywhere(self, holds: Callable[[arb], bool], first: sp.Expr, last: sp.Expr) -> bool:
        waiting = [(self._value(first).lower(), self._value(last).upper())]
        for _ in range(_MOST_BOXES):
            if not waiting:
                return True
            low, high = waiting.pop()
            if not holds(low.union(high)):
                middle = ((low + high) / 2).mid()
                waiting += [(low, middle), (middle, high)]
        return False


class _Survey(_BallEnclosures):
    """It takes no integral, and notes the finest detail of each integrand: at its ends, inside, and in its waves."""

    detail = 0.0

    def integral(self, expr: sp.Expr, first: sp.Expr, last: sp.Expr) -> arb:
        integrand = lower_derived([X], [expr])

        def details(points: Sequence[sp.Expr], order: int) -> Iterator[float]:
            for point in points:
                with suppress(NoValue):  # a singular end
                    yield finest_detail(BallEvaluator(), integrand, [self._value(point)], order)

        simple = (first, (first + last) / 2, last) if last.is_finite else (first, first + 1)
        inner = [first + share * (last - first if last.is_finite else 2) for share in _INNER_SHARES]
        # A part that is tiny throughout acts like a tiny number, of which a power may be all that is left.
        self.detail = max([self.detail, *details(simple, 1), min(details(inner, DETAIL_ORDER), default=0)])
        if expr.has(sp.sin, sp.cos) and last.is_finite:
            with suppress(NoValue):
                waves = detail_of_waves(BallEvaluator(), integrand, self._value(first), self._value(last))
                self.detail = max(self.detail, waves)
        return arb(1)


def _inside(end: sp.Expr, side: int, bits: int = _TAIL_BITS) -> sp.Expr:
    """Return where the tail next to an end begins."""
    return end + side * sp.S(2) ** -bits if end.is_finite else -side * sp.S(2) ** bits


def _on_complex_balls(expr: sp.Expr, others: Sequence[sp.Symbol] = ()) -> Callable[..., acb]:
    """Return a function of `X` and the others that is finite only on balls where the expression is analytic."""
    if expr.has(Opaque):
        raise Abstain("its terms have an average or a value of an orbit, which has no enclosure")
    function = lower_derived([X, *others], [expr]).bind(BallEvaluator().complex, eager=False)
    return lambda *arguments: function(*arguments)[0]
