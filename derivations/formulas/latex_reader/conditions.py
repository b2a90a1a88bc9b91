"""The grammar of conditions: comparisons, congruences and membership of a set."""

import re

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.brackets import refuse_idle_brackets
from derivations.formulas.latex_reader.parts import Level, Part, names_of
from derivations.formulas.latex_reader.symbols import flattened, is_one_bracket, separators, split
from derivations.formulas.latex_reader.tokens import GAP, NOT_CONGRUENT, RELATIONS, Tokens, source
from derivations.formulas.latex_reader.values import ValueReader

_SETS = {"R": "real", "Z": "integer"}
# Sets of positive numbers. Plain N and R_+ have 0 in some books and not in others.
_HALF_LINES = {
    **dict.fromkeys(("N_0", "Z_>=0"), "integer {} >= 0"),
    **dict.fromkeys(("N^*", "N^+", "N_+", "N_>0", "Z^+", "Z_>0", "Z_>=1"), "integer {} >= 1"),
    **dict.fromkeys(("R^+", "R_>0", "R_++", "R_+^*", "R^*_+", "R^+*"), "{} > 0"),
    "R_>=0": "{} >= 0",
}


class ConditionReader(ValueReader):
    def congruence(self, tokens: Tokens, *, is_claimed: bool = False) -> Part | None:
        r"""Read a \equiv b \pmod m. Return None if these tokens are no congruence."""
        relation, *moduli = split(tokens, r"\pmod")
        if not moduli:
            return None
        sides = split(relation, r"\equiv", "=", NOT_CONGRUENT)
        if len(sides) != 2 or [*map(len, moduli)] != [1]:
            raise self.refusal("write a congruence as a \\equiv b \\pmod{m}")
        left, right, modulus = map(self.whole, (*sides, moduli[0][0].group or moduli[0]))
        difference = f"{left.text} - {right.at_least(Level.PRODUCT)}"
        remainder = f"mod({difference}, {modulus.text})"
        may_be_fraction = (
            re.search(r"/|\^\(-|harmonic", difference) or names_of((left, right)) & self.vocabulary.varying
        )
        if is_claimed and may_be_fraction and not re.search(r"^1$|[/.]|\bpi\b", modulus.text):
            # In number theory 1/2 is the inverse of 2. That agrees with the remainder only for a whole difference.
            remainder = f"piecewise({remainder}, frac({difference}) = 0)"
        text = f"abs({remainder}) > 0" if separators(relation, NOT_CONGRUENT) else f"{remainder} = 0"
        return Part(text, names=names_of((left, right, modulus)))

    def check_relations(self, tokens: Tokens) -> None:
        """Refuse a relation that its author may have meant as another."""
        for mark, sign, value in zip(tokens, tokens[1:], tokens[2:], strict=False):
            # No factorial is 0.
            if (mark.text, sign.text) == ("!", "=") and not sign.spaced and (mark.spaced or value.text == "0"):
                raise self.refusal("!= could be a factorial before =, or mean 'not equal'. Write \\ne, or n! = ...")
        last, signs = split(tokens, *RELATIONS)[-1], separators(tokens, *RELATIONS)
        if NOT_CONGRUENT in signs:
            raise self.refusal("\\not\\equiv is read only in a congruence, with \\pmod{m}")
        for side in split(tokens, *RELATIONS) if signs and r"\in" not in signs else ():
            refuse_idle_brackets(side)
        residue, *moduli = split(last, r"\bmod")
        if moduli and (signs[-1:] == [r"\equiv"] or (signs[-1:] == ["="] and flattened(residue).isdigit())):
            raise self.refusal(
                "this could be a congruence or a remainder. Write a \\equiv b \\pmod{m}, or a = (b \\bmod m)"
            )

    def condition(self, tokens: Tokens) -> Part:
        if tokens and tokens[-1].word and tokens[-1].text in ("even", "odd"):
            number = self.whole(trimmed(tokens[:-1]))
            return Part(f"mod({number.text}, 2) = {int(tokens[-1].text == 'odd')}", names=number.names)
        if (congruence := self.congruence(tokens)) is not None:
            return congruence
        if tokens and tokens[0].text == "(" and is_one_bracket(tokens):
            return self.condition(tokens[1:-1])
        if len(sides := split(tokens, r"\in")) == 2 and sides[1] and sides[1][0].text in ("(", "["):
            member = self.whole(sides[0])
            ends = [self.whole(end) for end in split(sides[1][1:-1], ",", ";")]
            if "<" in (text := self.membership(member.text, sides[1])):
                return Part(text, names=names_of([member, *ends]))
        self.check_relations(tokens)
        signs = ("=", "<", ">", "<=", ">=", "!=")
        parts = [self.whole(side) for side in split(tokens, *signs)]
        if not (found := separators(tokens, *signs)):
            raise self.refusal("a case needs a comparison as its condition")
        later = (f" {sign} {part.text}" for sign, part in zip(found, parts[1:], strict=True))
        return Part(parts[0].text + "".join(later), names=names_of(parts))

    def without_idle_set(self, tokens: Tokens) -> Tokens:
        r"""In \lim a_n = L \in \mathbb{R}, the set says nothing more of a declared L."""
        if len(tokens) > 4 and [t.text for t in (tokens[-4], *tokens[-2:])] == ["=", r"\in", "R"] and tokens[-1].font:
            name = self.whole(tokens[-3:-2]).text
            if name in self.vocabulary.names - self.vocabulary.matrices:
                return tokens[:-2]
        return tokens

    def membership(self, name: str, tokens: Tokens, *, is_claimed: bool = False) -> str:
        first, last = tokens[0], tokens[-1]
        if len(tokens) == 1 and first.font and first.text in _SETS:
            return (
                f"integer {name}"
                if (first.text, name) == ("Z", self.vocabulary.index)
                else f"{name} {_SETS[first.text]}"
            )
        if len(tokens) == 1 and first.font and first.text == "N":
            # With 0 or without it. In a recursion's equations it says no more than that they hold from the start.
            if name == self.vocabulary.index:
                return name
            raise InputError("the natural numbers start at 0 or at 1. Write n \\in \\mathbb{Z}, and n \\ge 0")
        if first.font and (half_line := _HALF_LINES.get(re.sub("[{} ]", "", source(tokens)))):
            is_time = self.vocabulary.continuous and name == self.vocabulary.index
            return "real " * (first.text == "R" and not is_time) + half_line.format(name)
        is_new_name = name.isidentifier() and name not in self.vocabulary.varying and not is_claimed
        if first.font and is_new_name and re.fullmatch(r"R(setminus|backslash)\{0\}", flattened(tokens)):
            return f"real {name} != 0"
        if re.fullmatch(r"\{-?\d{1,9}(,-?\d{1,9})+\}", flattened(tokens)) and first.text == r"\{":
            values = [int(value) for value in flattened(tokens[1:-1]).split(",")]
            is_name = name.isidentifier() and name not in self.vocabulary.sequences and not is_claimed
            if not is_name or values != [*range(values[0], values[0] + len(values))]:
                raise InputError("a list is read only as the consecutive whole values of a name, after the statement")
            return f"integer {name} >= {values[0]} and {name} <= {values[-1]}"
        # Where a comma marks decimals, a semicolon parts the ends.
        ends = split(tokens[1:-1], ";" if separators(tokens[1:-1], ";") else ",")
        if separators(tokens, r"\cup", r"\setminus", r"\backslash"):
            raise InputError(
                "a union or a difference of sets is not read. Give a statement for each interval, or write \\ne"
            )
        if first.text in "([" and last.text in ")]" and len(ends) == 2:
            low, high = (self.whole(end).text for end in ends)
            relations = ["<" if bracket.text in "()" else "<=" for bracket in (first, last)]
            above = f" {relations[1]} {high}" if high != "oo" else ""
            return f"{low} {relations[0]} {name}{above}" if low != "-oo" else f"{name}{above or ' real'}"
        if re.match(r"(O|o|Omega|Theta)\(", remainder := self.whole(tokens).text):
            return f"{name} = {remainder}"
        raise InputError("\\in needs an interval, \\mathbb{R} or \\mathbb{Z}")


def trimmed(tokens: Tokens) -> Tokens:
    """Without the punctuation and the words that stand around a case."""
    kept, idle = list(tokens), (",", ".", ";", ":", GAP, "if", "for", "when", "is")
    while kept and kept[0].text in idle and kept[0].text != ".":
        kept.pop(0)
    while kept and kept[-1].text in idle:
        kept.pop()
    return kept
