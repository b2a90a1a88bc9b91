r"""Functions that are made of declared ones: a member f_n(x) of a family, and the composition (f \circ g)(x)."""

import re
from dataclasses import replace

from derivations.formulas.latex_reader.calls import COUNTING
from derivations.formulas.latex_reader.increments import IncrementReader
from derivations.formulas.latex_reader.parts import Part, called, names_of
from derivations.formulas.latex_reader.symbols import Symbol, flattened, read_symbol, split, starts_symbol
from derivations.formulas.latex_reader.tokens import END, Tokens


class FamilyReader(IncrementReader):
    def primary(self) -> Part:
        inside = self.bracket() if self.peek().text == "(" else None
        if not inside or self.peek(len(inside) + 2).text != "(":
            return super().primary()
        functions = [self.lone_function(tokens) for tokens in split(inside, r"\circ")]
        if len(functions) < 2 or not all(functions):
            if any(map(self.lone_function, split(inside, "+", "-", "/", r"\cdot"))):
                raise self.refusal("write each function with its own argument, as in f(x) + g(x)")
            return super().primary()
        self.take_bracket()
        arguments = self.own_arguments()
        for function in reversed(functions):
            arguments = [called(function, *arguments)]
        return arguments[0]

    def lone_function(self, tokens: Tokens) -> str:
        """Return the declared function that these tokens name, if they do and it is nothing else."""
        reader = self.reader(tokens)
        symbol = read_symbol(reader) if starts_symbol(reader.peek()) else None
        return self.function_of(symbol) if symbol and reader.peek() is END else ""

    def function_of(self, symbol: Symbol) -> str:
        name = symbol.declared(self.vocabulary) or ""
        is_function = name in self.vocabulary.functions and not self.vocabulary.is_value(name)
        return name if is_function and name not in self.bound and symbol.above is None else ""

    def symbol(self, symbol: Symbol) -> Part:
        name = self.function_of(replace(symbol, below=None))
        if not name or self.peek().text != "(":
            return super().symbol(symbol)
        if symbol.below is None:
            self.note_arguments(name, len(split(self.bracket() or (), ",", ";")), "")
        elif symbol.declared(self.vocabulary) is None and not self.peek().apart:
            if name in self.vocabulary.defined or not self.counts(symbol.below):
                raise self.refusal(f"{name} is declared with no subscript. Write all its arguments in the brackets")
            return self.member(name, symbol)
        return super().symbol(symbol)

    def counts(self, below: Tokens) -> bool:
        """Whether it is a whole number, or a known letter that counts, give or take a whole number."""
        found = re.fullmatch(r"\d+|([A-Za-z])([-+]\d+)?", flattened(below))
        letters = {
            self.vocabulary.whole_index,
            *self.counters,
            *filter(self.vocabulary.is_value, ("i", *COUNTING, "N")),
        }
        return bool(found and (found[1] is None or found[1] in letters) and below[0].font == "")

    def member(self, name: str, symbol: Symbol) -> Part:
        """Nothing is known of the function, so the number of the member can be its first argument."""
        self.note_glyph(symbol, name)
        number, arguments = self.whole(symbol.below or ()), self.own_arguments()
        if len(arguments) > 1 and (number.is_number or number.names <= names_of(arguments)):
            raise self.refusal(f"the subscript could number {name}, or mark a partial derivative")
        self.note_arguments(name, len(arguments) + 1, "_")
        return called(name, number, *arguments)

    def note_arguments(self, name: str, count: int, place: str) -> None:
        if self.glyphs.setdefault(f"{name}/{count}", place) != place:
            raise self.refusal(f"it is not clear which argument of {name} its subscript is. Write it in the brackets")
