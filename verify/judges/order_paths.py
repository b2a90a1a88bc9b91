"""The numeric witness to an order claim: the ratio of its sides as they were typed, in balls, far along a path."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from flint import arb, fmpq

from derivations.claims.relations import Link
from derivations.formulas.functions import written_in_primitives
from derivations.formulas.symbolic import symbolic
from derivations.formulas.tree import ONE, Formula, call, signed_terms
from derivations.orders.cone import Path
from numerics.estimate import log10_size, precision
from verify.context import Context

_LANDAU = ("O", "Omega", "Theta")
# log(log(log(t))) at the two ends of a path, and the working digits. On the first stretch t is so large that any power
# of it outweighs any power of its logarithm. The second, from about 1e11 to 1e700, is for sides whose terms cancel.
_STRETCHES = ((3, 5, 200), (1.17, 2, 8000))
# A ratio that cancels to less than this does not grow.
_VANISHING = 1e-20


@dataclass(frozen=True)
class Ratio:
    """The side of a relation that should be small, over the other, with constants set to 1."""

    formula: Formula
    context: Context

    @classmethod
    def of(cls, link: Link, left_is_small: bool, context: Context) -> "Ratio":
        left, right = (written_in_primitives(context.written_in(side)) for side in (link.left, link.right))
        if link.relation == "=" and right.has(*_LANDAU):  # a = b + O(c) is about a - b
            terms = signed_terms(right)
            left = call("add", left, *(-term for term in terms if not term.has(*_LANDAU)))
            right = call("add", *(term for term in terms if term.has(*_LANDAU)))
        left, right = _size(left), _size(right)
        ratio = left / right if left_is_small else right / left
        # a = O(b) is about the size of a, but a negative a satisfies a <= b.
        return cls(call("abs", ratio) if link.relation == "=" else call("max", 0, ratio), context)

    def along(self, path: Path) -> Callable[[arb], arb]:
        """As a function of log(log(log(t))). A name that the path leaves out stays at 1."""
        names = [name.name for name in path]
        fixed = dict.fromkeys(self.formula.names.difference(names), ONE)
        function = self.context.function(names, [self.formula.substituted(fixed)])

        def ratio(depth: arb) -> arb:
            logs = [depth.exp().exp(), depth.exp(), depth]
            exponents = (
                (x * fmpq(k.numerator, k.denominator) for x, k in zip(logs, powers, strict=True))
                for powers in path.values()
            )
            return function(*(sum(parts, arb(0)).exp() for parts in exponents))[0]

        return ratio

    def rise(self, path: Path) -> float | None:
        """log10 of the factor by which it grows between two far points of the path. None if it has no value there."""
        for near, far, digits in _STRETCHES:
            with precision(digits):
                ratio = self.along(path)
                first, last = ratio(arb(near)), ratio(arb(far))
                if last.is_zero():
                    return -math.inf
                if first.is_zero() and last > 1:
                    continue
                if (factor := last / first).is_finite() and factor.rel_accuracy_bits() > 20:
                    return log10_size(factor) - 1e-3  # less the rounding
                if abs(last) < _VANISHING:
                    return -math.inf
        return None


def _size(side: Formula) -> Formula:
    for symbol in _LANDAU:
        side = side.rewritten(symbol, lambda bound: bound.parts[0])
    return side.rewritten("log", _lifted)


def _lifted(logarithm: Formula) -> Formula:
    """A logarithm counts as at least 1, so that it is not 0 where a name stays at 1. Only log(1 + x) may be small."""
    x = logarithm.parts[0]
    may_be_small = not x.names or symbolic(x).as_coeff_Add()[0] == 1
    return logarithm if may_be_small else call("max", 1, logarithm)
