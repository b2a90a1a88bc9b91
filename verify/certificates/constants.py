"""Exact constants: quotients of polynomials over the rationals, in atoms such as pi, sqrt(2), q_star and C.

Each atom has a ball, and may have a rule: a polynomial in it and in earlier atoms that is known to vanish, as r^2 - 2
does for r = sqrt(2). A numerator is kept reduced by the rules, and a denominator is never zero. A constant is zero when
its numerator reduces to the zero polynomial. A ball that contains 0 shows nothing. So the test may miss a zero, and
then a proof fails, but it never finds one that is not there.

A free constant is an atom whose ball is its whole interval. What is shown then holds for each value in that interval.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

from flint import arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.certificates.record import TooFewTerms, Unproved, UnprovedZero, ZeroDivisor

_MOST_ATOMS, _MOST_TERMS, _LARGEST_POWER = 32, 20_000, 20_000

# An arb stands for a number of which only that enclosure is known.
Scalar: TypeAlias = "fmpq | ExactConstant | arb"


def enclosure(value: "Scalar | int") -> arb:
    if type(value) is ExactConstant:
        return value.ball
    return value if type(value) is arb else arb(value)  # type: ignore[arg-type]


@dataclass(eq=False)
class ConstantAtom:
    """`head` of `argument`. The `label` is a name, or the degree of a root. `lead` leads the `rule` in this atom."""

    head: str
    argument: Any
    label: Any
    ball: arb
    position: int
    generator: fmpq_mpoly
    rule: Any = None
    degree: int = 0
    lead: Any = None


class ExactConstant:
    """top/bottom, which lies in `ball`. One that is plainly rational is an fmpq instead."""

    __slots__ = ("ball", "bottom", "field", "top")

    def __init__(self, field: "ConstantField", top: Any, bottom: Any, ball: arb) -> None:
        self.field, self.top, self.bottom, self.ball = field, top, bottom, ball

    def __add__(self, other: Any) -> Any:
        if type(other) is arb:
            return self.ball + other
        if type(other) is not ExactConstant:
            top = self.top + self.bottom * other if other else self.top
            return ExactConstant(self.field, top, self.bottom, self.ball + other)
        return self.field.lowest_terms(*_sum(self.top, self.bottom, other.top, other.bottom), self.ball + other.ball)

    def __mul__(self, other: Any) -> Any:
        if type(other) is arb:
            return self.ball * other
        if type(other) is ExactConstant:
            return self.field.quotient(self.top * other.top, self.bottom * other.bottom, self.ball * other.ball)
        return ExactConstant(self.field, self.top * other, self.bottom, self.ball * other) if other else fmpq(0)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return ExactConstant(self.field, -self.top, self.bottom, -self.ball)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other


def _sum(top: Any, bottom: Any, other_top: Any, other_bottom: Any) -> tuple[Any, Any]:
    """Of two quotients, over their least common denominator."""
    if bottom == other_bottom:
        return top + other_top, bottom
    common = bottom.gcd(other_bottom)
    mine, theirs = bottom / common, other_bottom / common
    return top * theirs + other_top * mine, mine * other_bottom


class ConstantField:
    """The atoms of one computation, with their rules."""

    def __init__(self) -> None:
        # Later atoms come first in the order of terms, so that dividing by a rule lowers the power of its own atom.
        self._context = fmpq_mpoly_ctx.get(("a", _MOST_ATOMS), "lex")
        self.one = self._context.constant(1)
        self.atoms: list[ConstantAtom] = []
        self._ruled: list[ConstantAtom] = []
        self._interned: dict[Any, Scalar] = {(0, 1): fmpq(0)}

    def atom(self, head: str, argument: Any, ball: arb, label: Any = None) -> Any:
        """The value of the one atom for this function of this argument. A root gets its rule."""
        for known in self.atoms:
            if (known.head, known.label) == (head, label) and (
                argument is None or self.equal(known.argument, argument)
            ):
                return self.quotient(known.generator, ball=known.ball)
        if len(self.atoms) == _MOST_ATOMS or not ball.is_finite():
            raise Unproved("the constants are too many, or one has no finite real value")
        position = _MOST_ATOMS - 1 - len(self.atoms)
        self.atoms.append(new := ConstantAtom(head, argument, label, ball, position, self._context.gen(position)))
        if head == "root":
            top, bottom = self.parts(argument)
            self._set_rule(new, new.generator**label * bottom - top)
        return self.quotient(new.generator)

    def parts(self, value: Any) -> tuple[Any, Any]:
        return (value.top, value.bottom) if type(value) is ExactConstant else (self.one * value, self.one)

    def quotient(self, top: Any, bottom: Any = None, ball: arb | None = None) -> Any:
        """top/bottom, for a bottom whose value is not zero."""
        top, scale = self._reduced(top)
        if bottom is None:
            return self.lowest_terms(top, scale, ball)
        return self.lowest_terms(top, bottom if scale is self.one else bottom * scale, ball)

    def lowest_terms(self, top: Any, bottom: Any, ball: arb | None) -> Any:
        if top.is_zero():
            return fmpq(0)
        if len(top) + len(bottom) > _MOST_TERMS:
            raise Unproved("the exact constants grow too long")
        if not bottom.is_one() and not (common := top.gcd(bottom) * bottom.leading_coefficient()).is_one():
            top, bottom = top / common, bottom / common
        if len(top) == 1 and bottom.is_one() and top.is_constant():
            return top.leading_coefficient()
        return ExactConstant(self, top, bottom, self.enclosed(top) / self.enclosed(bottom) if ball is None else ball)

    def dot(self, pairs: list[tuple[Any, Any]]) -> Any:
        """The sum of the products. Those with one denominator are added up first, and only the whole is reduced."""
        total: Any = fmpq(0)
        groups: list[list[Any]] = []
        for a, b in pairs:
            if type(a) is not ExactConstant:
                a, b = b, a
            if type(a) is not ExactConstant or type(b) is arb:
                total += a * b
                continue
            if type(b) is ExactConstant:
                top, ball = a.top * b.top, a.ball * b.ball
                bottom = a.bottom if b.bottom.is_one() else a.bottom * b.bottom
            else:
                top, bottom, ball = a.top * b, a.bottom, a.ball * b
            for group in groups:
                if group[1] == bottom:
                    group[0], group[2] = group[0] + top, group[2] + ball
                    break
            else:
                groups.append([top, bottom, ball])
        if not groups:
            return total
        top, bottom, ball = groups[0]
        for group in groups[1:]:
            (top, bottom), ball = _sum(top, bottom, *group[:2]), ball + group[2]
        return total + self.quotient(top, bottom, ball)

    def enclosed(self, polynomial: Any) -> arb:
        atoms, total = self.atoms_in(polynomial), arb(0)
        for powers, coefficient in polynomial.terms():
            factors = (atom.ball for atom in atoms for _ in range(powers[atom.position]))
            total += math.prod(factors, start=arb(coefficient))
        return total

    def atoms_in(self, polynomial: Any) -> list[ConstantAtom]:
        degrees = polynomial.degrees()
        return [atom for atom in self.atoms if degrees[atom.position] > 0]

    def inverse(self, value: Any) -> Any:
        """Atoms with rules are cleared from the denominator, so that equal constants have one form."""
        self.sign(value, nonzero=True)
        if type(value) is not ExactConstant:
            return 1 / value
        top, bottom = value.bottom, value.top
        while (cofactor := self.cofactor(bottom)) is not None:
            bottom, scale = self._reduced(bottom * cofactor)
            top, bottom = self.parts(self.quotient(top * cofactor * scale, bottom, value.ball))
        return self.quotient(top, bottom, 1 / value.ball)

    def whole_power(self, value: Any, k: int) -> Any:
        if abs(k) > _LARGEST_POWER:
            raise Unproved("an exponent is too large")
        if k < 0:
            return self.whole_power(self.inverse(value), -k)
        if k < 2:
            return value if k else fmpq(1)
        half = self.whole_power(value, k // 2)
        return half * half * value if k % 2 else half * half

    def is_zero(self, value: Any) -> bool:
        """True only if it is. A nonzero cofactor shows zeros such as sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)."""
        if type(value) is not ExactConstant:
            return bool(value.is_zero() if type(value) is arb else value == 0)
        if not value.ball.contains(0):
            return False
        top = self._reduced(value.top)[0]
        if top.is_zero():
            return True
        if (direct := self.enclosed(value.top) / self.enclosed(value.bottom)).rad() < value.ball.rad():
            value.ball = direct
        if not value.ball.contains(0) or (cofactor := self.cofactor(top)) is None:
            return False
        if is_zero := self.is_zero(self.quotient(top * cofactor)):
            self.learn(top)
        return is_zero

    def equal(self, a: Any, b: Any) -> bool:
        return enclosure(a).overlaps(enclosure(b)) and self.is_zero(a - b)

    def sign(self, value: Any, *, nonzero: bool = False) -> int:
        is_zero, ball = self.is_zero(value), enclosure(value)
        if is_zero and not nonzero:
            return 0
        if is_zero:
            raise ZeroDivisor("a divisor is zero")
        if type(value) is ExactConstant and ball.contains(0):
            raise UnprovedZero("a coefficient that decides is 0 to many digits, and is not shown to be exactly 0")
        if not (ball > 0 or ball < 0):
            raise TooFewTerms("the term that decides lies inside a remainder")
        return 1 if ball > 0 else -1

    def interned(self, value: Any) -> Any:
        """One object for all the constants that are shown to be equal."""
        if type(value) is arb:
            raise Unproved("an exponent is not known exactly")
        if type(value) is fmpq:
            return self._interned.setdefault((int(value.p), int(value.q)), value)
        if id(value) in self._interned:
            return value
        known = next((known for known in self._interned.values() if self.equal(known, value)), None)
        return self._interned.setdefault(id(value), value) if known is None else known

    def learn(self, polynomial: Any) -> None:
        """Make a rule of a polynomial whose value is known to be zero."""
        candidates = [factor for factor, _ in polynomial.factor()[1] if self.enclosed(factor).contains(0)]
        if len(candidates) != 1:
            return
        atom = self.atoms_in(candidates[0])[-1]
        lead = leading(candidates[0], atom)[1]
        if self.enclosed(lead).contains(0):
            return
        old = atom.rule
        self._set_rule(atom, self.parts(self.quotient(candidates[0]) * self.inverse(self.quotient(lead)))[0])
        if old is not None and not (rest := self._reduced(old)[0]).is_zero() and atom not in self.atoms_in(rest):
            self.learn(rest)

    def _set_rule(self, atom: ConstantAtom, rule: Any) -> None:
        degree, lead = leading(rule, atom)
        if degree > 0 and abs(self.enclosed(lead)) > 0:
            scale = lead.leading_coefficient()
            atom.rule, atom.degree, atom.lead = rule / scale, degree, lead / scale
            self._ruled = [atom for atom in reversed(self.atoms) if atom.rule is not None]

    def _reduced(self, polynomial: Any) -> tuple[Any, Any]:
        """A polynomial whose value is `scale` times this one's, and that nonzero scale."""
        scale = self.one
        for atom in self._ruled:
            if not atom.lead.is_one():
                factor = atom.lead ** max(0, polynomial.degrees()[atom.position] - atom.degree + 1)
                polynomial, scale = polynomial * factor, scale * factor
            polynomial %= atom.rule
        return polynomial, scale

    def cofactor(self, polynomial: Any) -> Any:
        """A nonzero multiplier that lowers the degree in the last atom with a rule: the rule's pseudo-quotient."""
        atom = next((atom for atom in reversed(self.atoms_in(polynomial)) if atom.rule is not None), None)
        if atom is None:
            return None
        (degree, lead), quotient, rest = leading(polynomial, atom), self.one * 0, atom.rule
        while (top := leading(rest, atom))[0] >= degree:
            term = top[1] * atom.generator ** (top[0] - degree)
            quotient, rest = quotient * lead + term, rest * lead - term * polynomial
        return quotient if abs(self.enclosed(quotient)) > 0 else None


def leading(polynomial: Any, atom: ConstantAtom) -> tuple[int, Any]:
    """The degree in one atom, and the coefficient of that power."""
    degree = int(polynomial.degrees()[atom.position])
    return degree, polynomial // atom.generator ** max(degree, 0)
