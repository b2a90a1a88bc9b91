r"""The grammar of products with dots, such as 1 \cdot 2 \cdots n, and of the double factorial."""

import re
from collections.abc import Sequence
from dataclasses import replace

from derivations.formulas.latex_reader.dots import DOTS_VARIABLES, Dots
from derivations.formulas.latex_reader.neighbours import NeighbourReader
from derivations.formulas.latex_reader.parts import Level, Part, names_of, times
from derivations.formulas.latex_reader.probes import linear, linear_text, tree_of

# Each with the sign before it: "*", "/", or none.
Factors = Sequence[tuple[str, Part]]


class DotsReader(NeighbourReader):
    def dots(self, function: str, parts: list[Part], position: int, sign: str = "+") -> Dots:
        taken = {name for name in DOTS_VARIABLES if self.is_known(name)}
        whole = {*self.counters, self.vocabulary.whole_index}
        return Dots(function, parts[:position], parts[position], parts[position + 1 :], taken, whole, sign)

    def dotted_product(self, before: Factors, sign: str, after: Factors) -> Part:
        r"""The dots take in the whole term. In 2 \cdot 4 \cdots 2n, factors with no sign between them are one.

        `sign` is the one beside the dots, if there is one.
        """
        signs = {sign, *(own for own, _ in (*before, *after))}
        # As in k = 1 \dots n.
        is_range = not sign and len(before) == 1 and re.fullmatch(r"[\w.]+", before[0][1].text)
        # In 1 \cdot 2 \cdots n - 1, the last factor could be n - 1.
        is_open = self.peek().text in ("+", "-") and not after[-1][1].text.endswith(")")
        has_matrix = not names_of(_each([*before, *after])).isdisjoint(self.vocabulary.matrices)
        readings = {}
        for group in () if "/" in signs or is_range or is_open or has_matrix else (_each, _runs):
            listed, later = group(before), group(after)
            read = self.dots("product", [*listed, *later], len(listed)).read()
            if read and read[1] == len(later) - 1:
                readings[read[0].text] = read[0]
        if len(readings) != 1:
            raise self.refusal("it is not clear which factors the dots stand for. Write \\prod")
        return replace(readings.popitem()[1], level=Level.PRODUCT)

    def double_factorial(self, part: Part) -> Part:
        """By the gamma function, which also gives (-1)!! = 1 and (-3)!! = -1."""
        terms = linear(tree_of(part.text))
        if terms is None or self.peek().text == "!":
            raise self.refusal("!! is read only on a whole number or a sum such as 2n - 1. Write a product")
        constant, whole = terms.pop("", 0), (part.inside or part).text
        if any(multiple % 2 for multiple in terms.values()):
            half = f"{part.text}/2"
            even, odd = f"2^({half})*factorial({half})", f"2^({half})*factorial({half})*sqrt(2/pi)"
            return Part(f"piecewise({even}, mod({whole}, 2) = 0, {odd}, mod({whole}, 2) = 1)", names=part.names)
        half = linear_text({name: multiple // 2 for name, multiple in terms.items()} | {"": (constant + 1) // 2})
        rest = f"factorial({half} - 1/2)/sqrt(pi)" if constant % 2 else f"factorial({half})"
        return Part(f"(2^({half})*{rest})", names=part.names)


def _each(factors: Factors) -> list[Part]:
    return [part for _, part in factors]


def _runs(factors: Factors) -> list[Part]:
    """Join the factors that have no sign between them."""
    runs = [factors[0][1]]
    for sign, part in factors[1:]:
        runs.append(part if sign else times(runs.pop(), part))
    return runs
