r"""The gradient of a function of one variable, which is its derivative, and inner products with it."""

from dataclasses import replace

from derivations.formulas.latex_reader.families import FamilyReader
from derivations.formulas.latex_reader.parts import Level, Part, called, times
from derivations.formulas.latex_reader.symbols import flattened, read_symbol, split, starts_symbol


class GradientReader(FamilyReader):
    def primary(self) -> Part:
        if self.skip(r"\nabla"):
            return self.gradient()
        return self.inner_product() if self.peek().text == r"\langle" else super().primary()

    def gradient(self) -> Part:
        order = 2 if flattened([self.peek(), self.peek(1)]) == "^2" else 1
        self.position += 2 * (order - 1)
        symbol = read_symbol(self) if starts_symbol(self.peek()) else None
        if not symbol or symbol.primes or not (gradient := self.derivative_of_function(replace(symbol, primes=order))):
            raise self.refusal("\\nabla is read only before a declared function of one variable, as in \\nabla f(x)")
        if flattened([self.peek(), self.peek(1)]) == "^T":  # even beside a declared T
            self.position += 2
            return replace(called("transpose", gradient), level=Level.POWER)
        return gradient

    def inner_product(self) -> Part:
        """Only a gradient shows that the brackets hold no pair, no mean, and no two functions to integrate."""
        sides = split(self.bracket() or (), ",")
        has_gradient = any(token.text == r"\nabla" for side in sides for token in side)
        if len(sides) != 2 or not has_gradient or self.vocabulary.matrices:
            raise self.unexpected()
        self.take_bracket()
        product = times(self.whole(sides[0]), self.whole(sides[1]))
        return Part(f"({product.text})", names=product.names)
