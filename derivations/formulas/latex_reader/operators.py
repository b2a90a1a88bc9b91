"""The grammar of sums, products and limits."""

import re
from collections.abc import Set
from dataclasses import replace

from derivations import limits
from derivations.common.errors import InputError
from derivations.formulas.latex_reader.calls import COUNTING
from derivations.formulas.latex_reader.gradients import GradientReader
from derivations.formulas.latex_reader.parts import Level, Part, binding, called
from derivations.formulas.latex_reader.symbols import flattened, read_symbol, separators, split, starts_symbol
from derivations.formulas.latex_reader.tokens import ARROWS, END, RELATIONS, Token, Tokens

# The letters of a cyclic sum, and those that must not be declared beside them.
_CYCLES = {"abc": "dxyz", "abcd": "exyz", "xyz": "abctuvw"}
# Letters that may turn with those of the cycle, as the angles of a triangle do with its sides.
_COMPANIONS = (*map(set, ("ABC", "XYZ", "pqr", "uvw", "lmn")), {"alpha", "beta", "gamma"}, {"lambda", "mu", "nu"})
_UNCLEAR_CYCLE = (
    "it is not clear over which letters the cyclic sum runs. Declare just those under given, or write it out"
)
_NO_POINT = "a limit needs its variable and its point, as in n \\to \\infty"
_SIDES = {"+": "1", "-": "-1"}


class OperatorReader(GradientReader):
    def primary(self) -> Part:
        text = self.peek().text
        if text in (r"\sum", r"\prod"):
            return self.sum_or_product()
        if text == r"\lim":
            return self.limit()
        return super().primary()

    def scripts(self) -> tuple[Tokens, Tokens]:
        found: dict[str, Tokens] = {}
        while self.peek().text in ("_", "^") and self.peek().text not in found:
            mark = self.take().text
            is_multiple = self.peek().text in tuple("23456789") and not (self.peek(1).spaced or self.peek(1).apart)
            is_end = self.peek(1).text in (r"\pi", "n", "N") and self.peek(2).text not in ("^", "_")
            is_variable = flattened(found.get("_", ())).startswith(f"{self.peek(1).text}=")
            if mark == "^" and is_multiple and is_end and not is_variable:
                raise self.refusal("TeX takes only one character for the upper end. Put braces around all of it")
            # The summand follows at once, as in \sum_{k=1}^n 2^k, so these scripts may end before a digit.
            found[mark] = self.argument() if self.peek(1).spaced or self.peek().group is not None else self.script()
        return found.get("_", ()), found.get("^", ())

    def variable(self, tokens: Tokens) -> str:
        reader = self.reader(tokens)
        symbol = read_symbol(reader) if starts_symbol(reader.peek()) else None
        name = (
            symbol and symbol.above is None and (symbol.declared(self.vocabulary) or symbol.spelling(self.vocabulary))
        )
        if not name or reader.peek() is not END:
            raise self.refusal("one letter is needed as the variable")
        return name

    def is_operand(self) -> bool:
        """Whether the next operator is a divisor or the argument of a function, which may have scripts."""
        start = self.position
        while start > 2 and self.tokens[start - 2].text in ("^", "_"):
            start -= 2
        before = self.tokens[start - 1] if start else END
        return before.text == "/" or bool(self.function_named(before))

    def body(self, function: str, variable: str, *, is_operand: bool, counts: bool = True) -> Part:
        """Read the rest of the term, in which the variable runs, over whole numbers if it `counts`."""
        outer = self.bound, self.counters
        self.bound |= {variable}
        self.counters |= {variable} if counts else set()
        factors = self.factors()
        self.bound, self.counters = outer
        # Only a sum or a limit that stands free has the same value whether or not a last factor is inside it.
        if (function == "product" or is_operand) and any(variable not in part.names for _, part in factors[1:]):
            raise self.refusal(f"it is not clear how far the {function} reaches. Add brackets")
        return self.joined(factors)

    def sum_or_product(self) -> Part:
        is_operand = self.is_operand()
        function = "sum" if (operator := self.take()).text == r"\sum" else "product"
        below, above = self.scripts()
        if function == "sum" and not above and flattened(below) in ("cyc", "cycl", "cyclic") and not is_operand:
            return self.cyclic_sum()
        others = []
        if above and (twice := re.match(r"([i-n]),(?!\1)[i-n]=\d+$", flattened(below))) and len(below[0].text) == 1:
            # The inner operator of \sum_{i,j=1}^n is put before the summand.
            inner = Token("_"), Token("{", tuple(below[2:])), Token("^"), Token("{", tuple(above))
            self.tokens[self.position : self.position] = [operator, *inner]
            below, others = [Token(twice[1]), *below[3:]], [flattened(below[2:3])]
        variable, first, last = self.range_of(below, above)
        whole = binding(function, self.body(function, variable, is_operand=is_operand), variable, first, last)
        return replace(whole, running=frozenset([variable, *others]) - whole.names)

    def cyclic_sum(self) -> Part:
        """It runs over a, b, c, with d if that is declared, or over x, y, z, if no other letters could be meant."""
        numbers = self.vocabulary.names - self.vocabulary.varying - self.bound
        cycles = [cycle for cycle, others in _CYCLES.items() if {*cycle} <= numbers and numbers.isdisjoint(others)]
        body = self.term()
        if len(cycles) != 1 or body.names.isdisjoint(cycles[0]) or body.running:
            raise self.refusal(_UNCLEAR_CYCLE)
        cycle, terms = cycles[0], [body.at_least(Level.PRODUCT)]
        if turning := sorted(name for name in body.names if _may_turn(name, cycle, body.names, numbers)):
            raise self.refusal(f"{turning[0]} could stay fixed in the cyclic sum, or turn with it. Write the sum out")
        if len(terms[0]) > limits.FORMULA_CHARACTERS:
            raise self.refusal(f"the cyclic sum is longer than the limit of {limits.FORMULA_CHARACTERS} characters")
        self.glyphs["\\cyc"] = cycle
        following = dict(zip(cycle, cycle[1:] + cycle[0], strict=True))
        for _ in cycle[1:]:
            terms.append(re.sub(rf"\b[{cycle}]\b", lambda found: following[found[0]], terms[-1]))
        return Part(f"({' + '.join(terms)})", names=body.names | {*cycle}, running=frozenset(cycle))

    def check_cycle(self) -> None:
        """For a formula that has been read to its end, since a later condition can declare one more letter."""
        if not self.glyphs.keys().isdisjoint(_CYCLES.get(self.glyphs.get("\\cyc", ""), "")):
            raise InputError(_UNCLEAR_CYCLE)

    def range_of(self, below: Tokens, above: Tokens) -> tuple[str, Part, Part]:
        sides, signs = split(below, *RELATIONS), [token.text for token in below if token.text in RELATIONS]

        def end(tokens: Tokens, sign: str, step: str) -> Part:
            part = self.whole(tokens)
            if sign not in "<>":
                return called("ceil", part) if step == "+" and re.search(r"[/.]|\w\(", part.text) else part
            if not self.is_whole(part):
                part = called("floor" if step == "+" else "ceil", part)
            return Part(f"{part.text} {step} 1", Level.SUM, part.names)

        if not above and any(flattened(side) == "p" for side in sides) and "p" not in self.vocabulary:
            raise self.refusal("p could run over the primes, which are not known. For whole numbers, rename it")
        if signs == ["="] and above:
            if len(ends := split(above, "=")) == 2 and flattened(ends[0]) == flattened(sides[0]):
                above = ends[1]
            return self.variable(sides[0]), self.whole(sides[1]), self.whole(above)
        if signs in ([">="], [">"]) and not above:
            return self.variable(sides[0]), end(sides[1], signs[0], "+"), Part("oo")
        if len(signs) == 2 and set(signs) <= {"<", "<="} and not above:
            return self.variable(sides[1]), end(sides[0], signs[0], "+"), end(sides[2], signs[1], "-")
        raise self.refusal("a sum or a product needs both its ends, as in \\sum_{k=1}^{n}")

    def is_whole(self, part: Part) -> bool:
        """Whether it is a polynomial with whole coefficients in the index and the variables of sums."""
        counters = {*self.counters, self.vocabulary.whole_index, "oo"}
        return all(word.isdigit() or word in counters for word in re.findall(r"\w+|[^-+*() ]", part.text))

    def limit(self) -> Part:
        is_operand = self.is_operand()
        self.take()
        below, above = self.scripts()
        if above:
            raise self.refusal("a limit has no superscript")
        is_implied = not below and bool(self.vocabulary.index) and not self.vocabulary.continuous
        if is_implied:
            variable, point, side = self.vocabulary.index, Part("oo"), ""
        elif len(below) == 1 and flattened(below) in COUNTING:
            variable, point, side = self.variable(below), Part("oo"), ""
        else:
            variable, point, side = self.approach(below)
        body = self.body("limit", variable, is_operand=is_operand, counts=variable in COUNTING and point.text == "oo")
        if is_implied and (variable not in body.names or body.names.isdisjoint(self.vocabulary.sequences)):
            raise self.refusal(_NO_POINT)
        whole = binding("limit", body, variable, point, *([Part(side)] if side else []))
        return replace(whole, running=frozenset([variable]))

    def approach(self, tokens: Tokens) -> tuple[str, Part, str]:
        r"""Read x \to 0^+ as the variable, the point, and the side: "1", "-1" or none."""
        arrows = separators(tokens, "->", *ARROWS)
        if len(arrows) != 1:
            raise self.refusal(_NO_POINT)
        variable, point = split(tokens, *arrows)
        end, side = self.point_and_side(arrows[0], point)
        return self.variable(variable), end, _SIDES.get(side, "")

    def point_and_side(self, arrow: str, tokens: Tokens) -> tuple[Part, str]:
        """Return the point after an arrow, and "+" or "-" if it is finite and has a side."""
        end, written = without_side(tokens)
        point = self.whole(end)
        if arrow not in ARROWS:
            return point, written
        of_infinity = {"oo": "-", "-oo": "+"}.get(point.text, "")
        if {written, of_infinity} - {"", ARROWS[arrow]}:
            raise InputError(f"{arrow} comes to {point.text}{written} from the wrong side. Write \\to")
        return point, "" if of_infinity else ARROWS[arrow]


def _may_turn(name: str, cycle: str, used: Set[str], declared: Set[str]) -> bool:
    """As h_a does, or A beside a declared B and C. The exponents of a^p b^q c^r are all in the term, so they stay."""
    stem, _, script = name.partition("_")
    groups = (*_COMPANIONS, {f"{stem}_{i + 1}" for i in range(len(cycle))})
    is_in_group = any(name in group and group <= declared and not group <= used for group in groups)
    return is_in_group or bool(script and {*script} <= {*cycle, *cycle.upper()})


def without_side(tokens: Tokens) -> tuple[Tokens, str]:
    """Take the + or - off 0^+, 1-, 1 - 0 or +0."""
    if [token.text for token in tokens[-2:]] in (["+", "0"], ["-", "0"]):
        return tokens[:-2] or tokens[-1:], tokens[-2].text
    if len(tokens) > 1 and (side := flattened(tokens[-1:])) in ("+", "-"):
        return tokens[: -2 if tokens[-2].text == "^" else -1], side
    return tokens, ""
