r"""\Delta t and \delta t, which are one name only where Delta_t or delta_t is declared."""

from dataclasses import replace

from derivations.formulas.latex_reader.calls import BRACKETS
from derivations.formulas.latex_reader.names import NameReader
from derivations.formulas.latex_reader.parts import Part
from derivations.formulas.latex_reader.symbols import Symbol, flattened, read_symbol, starts_symbol
from derivations.formulas.latex_reader.tokens import Tokens


def unclear_increment(pair: Tokens) -> str:
    name = "_".join(flattened([token]) for token in pair)
    is_read = name.startswith(("Delta_", "delta_")) and name.isidentifier()
    step = f"declare {name}, as in '{name} > 0' under given" if is_read else "write one letter such as h"
    return (
        f"this could be a difference, one name or a product. For one name, {step}. "
        "Write a difference out, as in x_{n+1} - x_n, and a product with \\cdot"
    )


class IncrementReader(NameReader):
    def symbol(self, symbol: Symbol) -> Part:
        letter, token = symbol.letter, self.peek()
        if not (symbol.is_bare and letter in ("Delta", "delta") and starts_symbol(token) and not token.apart):
            return super().symbol(symbol)
        ahead = self.reader(self.tokens[self.position :])
        second = read_symbol(ahead)
        is_applied = second.declared(self.vocabulary) in self.vocabulary.varying and (
            ahead.peek().text in BRACKETS or (second.above is not None and not flattened(second.above).isdigit())
        )
        is_pair = symbol.above is None and second.is_bare and not is_applied
        joined = replace(symbol, below=[token], above=second.above)
        if not (is_pair and (name := joined.declared(self.vocabulary))):
            if letter == "Delta" and not (letter in self.vocabulary.sequences and symbol.raised_bracket):
                raise self.refusal(unclear_increment([symbol.token, token] if is_pair else []))
            return super().symbol(symbol)
        cause = f"beside {letter} itself, this could be a product or the one name {name}. Write \\cdot, or a subscript"
        if self.is_known(letter):
            raise self.refusal(cause)
        self.rule_out(letter, cause)
        self.note_glyph(second, name, key=f"step {name}")
        self.position += ahead.position
        return super().symbol(joined)
