"""Functions of exact constants, in a normal form that makes their usual identities plain.

A logarithm is split over the factors of its argument, and an exponential over the terms of its argument. Every power is
exp(y*log(x)), and a rational multiple of a logarithm comes back from exp as a product of roots of prime degree.
"""

from collections.abc import Mapping
from typing import Any

from flint import arb, fmpq, fmpz

from derivations.formulas.tree import Formula
from verify.certificates import balls
from verify.certificates.constants import ConstantAtom, ConstantField, ExactConstant, enclosure
from verify.certificates.forms import SECOND, core
from verify.certificates.reading import StatedRecursion
from verify.certificates.record import Unproved

_HIGHEST_ROOT, _LONGEST_PRODUCT = 64, 200
# k*pi/12 has the sine sqrt(j)/2, for j = 0 to 4.
_TWELFTHS = (0, 2, 3, 4, 6)


class ElementaryField(ConstantField):
    """A field with the named roots of a recursion, whose `balls` enclose them. The other balls are free constants."""

    def __init__(self, dynamics: StatedRecursion, balls: Mapping[str, arb]) -> None:
        super().__init__()
        self.pi = self.atom("pi", None, arb.pi())
        self.names: dict[str, Any] = {}
        self._values: dict[Formula, Any] = {}
        self._calls: dict[tuple[str, str], Any] = {}
        for name, equation, _, _ in dynamics.roots:
            self.declare(name, balls[name])
            if type(zero := self.value(core(equation))) is ExactConstant:
                self.learn(zero.top)
            self._values.clear()
            self._calls.clear()
        for name in sorted(balls.keys() - self.names.keys()):
            self.declare(name, balls[name])

    def declare(self, name: str, ball: arb) -> None:
        self.names[name] = ball
        self.atom("name", None, ball, name)

    def named(self, value: Any) -> Formula:
        """A new name that stands for this constant."""
        node = Formula("name", label=f"#{len(self._values)}")
        self._values[node] = value
        return node

    def value(self, node: Formula) -> Any:
        """Of a formula in core form that has only the field's names."""
        if node not in self._values:
            self._values[node] = self._evaluated(node)
        return self._values[node]

    def is_negative(self, node: Formula) -> bool:
        return node.names <= self.names.keys() and bool(balls.ball_of(node, self.names) < 0)

    def _evaluated(self, node: Formula) -> Any:
        if node.head == "choose":
            return self.value(chosen(node, self.sign(self.value(node.parts[0]))))
        parts = [self.value(part) for part in node.parts]
        match node.head:
            case "number":
                return balls.rational(node.label)
            case "name" if node.label not in self.names:
                raise Unproved(f"{node.label} has no law")
            case "name" | "pi" | "euler_gamma":
                return self.atom(node.head, None, balls.ball_of(node, self.names), node.label)
            case "add":
                return sum(parts[1:], parts[0])
            case "mul":
                for part in parts[1:]:
                    parts[0] = parts[0] * part
                return parts[0]
            case "neg":
                return -parts[0]
            case "reciprocal":
                return self.inverse(*parts)
            case "pow":
                return self.power(*parts)
            case "approx":
                return enclosure(*parts)
        return self.function(node.head, *parts)

    def power(self, x: Any, y: Any) -> Any:
        if type(y) is fmpq and y.q == 1:
            return self.whole_power(x, int(y.p))
        if self.is_zero(x):
            if self.is_zero(y):
                return fmpq(1)
            return fmpq(0) if self.sign(y) > 0 else self.inverse(x)
        return self.function("exp", y * self.function("log", x))

    def function(self, head: str, x: Any) -> Any:
        if type(x) is arb:
            return balls.function(head, x)
        if (key := (head, str(self.parts(x)))) not in self._calls:
            self._calls[key] = self._of_exact(head, x)
        return self._calls[key]

    def _of_exact(self, head: str, x: Any) -> Any:
        if self.is_zero(x):
            x = fmpq(0)
        if head in ("log", "loggamma", "digamma") and self.sign(x) <= 0:
            raise Unproved("a root, a logarithm or a gamma function has an argument that is not positive")
        if head == "exp":
            return self._exp(x)
        if head == "tanh":
            return 1 - self.inverse(self._exp(x * 2) + 1) * 2
        if head == "log":
            top, bottom = self.parts(x)
            return self._log_size(top) - self._log_size(bottom)
        if head in ("loggamma", "digamma"):
            return self._gamma(head, x)
        if enclosure(x) < 0:
            return self.function(head, -x) * (1 if head == "cos" else -1)
        return self._special(head, x)

    def _plain(self, head: str, x: Any) -> Any:
        return self.atom(head, x, balls.function(head, enclosure(x)))

    def _special(self, head: str, x: Any) -> Any:
        """The sine, cosine, arcsine, arctangent or error function, with its values at simple points."""
        if head in ("sin", "cos") and type(turn := x * self.inverse(self.pi) * 12) is fmpq and turn.q == 1:
            k = (int(turn.p) + (6 if head == "cos" else 0)) % 24
            if (folded := min(k % 12, -k % 12)) in _TWELFTHS:
                return self.power(fmpq(_TWELFTHS.index(folded), 4), fmpq(1, 2)) * (1 if k < 12 else -1)
        if head in ("asin", "atan") and enclosure(x) >= 0:
            for j, k in enumerate(_TWELFTHS):
                if self.equal(4 * x * x, fmpq(j) if head == "asin" else j * (1 + x * x)):
                    return self.pi * fmpq(k, 12)
        return fmpq(0) if head == "erf" and self.is_zero(x) else self._plain(head, x)

    def _gamma(self, head: str, x: Any) -> Any:
        """log(gamma) or its derivative, with the argument moved down by whole steps."""
        top, bottom = self.parts(x)
        offset = sum((c for powers, c in (top // bottom).terms() if not any(powers)), fmpq(0))
        steps = int(offset.ceil()) - 1
        if 0 < abs(steps) < _LONGEST_PRODUCT and enclosure(x - steps) > 0:
            total, direction = self._gamma(head, x - steps), 1 if steps > 0 else -1
            for k in range(abs(steps)):
                factor = x - max(steps, 0) + k
                total += (self.function("log", factor) if head == "loggamma" else self.inverse(factor)) * direction
            return total
        if self.equal(x, fmpq(1)):
            return fmpq(0) if head == "loggamma" else -self.atom("euler_gamma", None, arb.const_euler())
        if head == "loggamma" and self.equal(x, fmpq(1, 2)):
            return self.function("log", self.pi) * fmpq(1, 2)
        return self._plain(head, x)

    def _log_size(self, polynomial: Any) -> Any:
        content, factors = polynomial.factor()
        total: Any = fmpq(0)
        for whole, direction in ((content.p, 1), (content.q, -1)):
            for prime, k in fmpz(abs(whole)).factor_smooth(16):
                total += self._plain("log", fmpq(prime)) * (direction * int(k))
        for factor, k in factors:
            value = self.quotient(factor)
            total += self._log_of_factor(value * self.sign(value, nonzero=True)) * int(k)
        return total

    def _log_of_factor(self, x: Any) -> Any:
        atom = self.as_atom(x)
        if atom and atom.head == "exp":
            return atom.argument
        if atom and atom.head == "root":
            return self.function("log", atom.argument) * fmpq(1, atom.label)
        # Algebraic numbers can be related without a common factor, as sqrt(5) + 1 and sqrt(5) - 1 are.
        for other in self.atoms if self._is_algebraic(x) else ():
            if other.head == "log" and self._is_algebraic(other.argument):
                for a, b in ((1, -1), (1, 1), (1, -2), (1, 2), (2, -1), (2, 1)):
                    product = self.whole_power(x, a) * self.whole_power(other.argument, b)
                    if not self._is_algebraic(product):
                        return (self.function("log", product) - self.quotient(other.generator) * b) * fmpq(1, a)
        return self._plain("log", x)

    def _is_algebraic(self, x: Any) -> bool:
        return any(atom.rule is not None for part in self.parts(x) for atom in self.atoms_in(part))

    def as_atom(self, x: Any) -> ConstantAtom | None:
        top, bottom = self.parts(x)
        return next((atom for atom in self.atoms if atom.generator == top and bottom.is_one()), None)

    def _exp(self, x: Any) -> Any:
        top, bottom = self.parts(x)
        result: Any = fmpq(1)
        for polynomial, below in zip(divmod(top, bottom), (self.one, bottom), strict=True):
            for powers, multiple in polynomial.terms():
                unit = self.quotient(polynomial.context().term(exp_vec=powers), below)
                if multiple.q > _HIGHEST_ROOT or abs(multiple) > _LONGEST_PRODUCT:
                    size = self._plain("exp", unit * abs(multiple))
                    result *= size if multiple > 0 else self.inverse(size)
                    continue
                atom = self.as_atom(unit)
                base = atom.argument if atom and atom.head == "log" else self._plain("exp", unit)
                result *= self._rational_power(base, multiple)
        return result

    def _rational_power(self, base: Any, exponent: fmpq) -> Any:
        """Of a positive base. The exponent is split into partial fractions, and a whole number."""
        result, rest = fmpq(1), exponent
        for prime, k in exponent.q.factor():
            degree, root = int(prime**k), base
            for _ in range(k):
                root = self.atom("root", root, balls.power(enclosure(root), 1 / arb(prime)), int(prime))
            share = int(exponent.p) * pow(int(exponent.q) // degree, -1, degree) % degree
            result, rest = result * self.whole_power(root, share), rest - fmpq(share, degree)
        return result * self.whole_power(base, int(rest.p))


def chosen(node: Formula, sign: int) -> Formula:
    """The branch that `choose` takes when its first part has this sign."""
    return node.parts[1] if sign > 0 or (sign == 0 and node.label != SECOND) else node.parts[2]
