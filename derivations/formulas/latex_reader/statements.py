r"""The grammar of whole statements: relations, the conditions after them, and several equations in one formula."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations import limits
from derivations.common.errors import InputError
from derivations.formulas.latex_reader.approaches import without_approach
from derivations.formulas.latex_reader.arithmetic import MONOTONE_LIMIT
from derivations.formulas.latex_reader.cases import CASES, CaseReader
from derivations.formulas.latex_reader.chains import refuse_spaced_condition
from derivations.formulas.latex_reader.increments import unclear_increment
from derivations.formulas.latex_reader.joints import Clause, with_plain_joints
from derivations.formulas.latex_reader.lists import with_whole_ranges
from derivations.formulas.latex_reader.operators import without_side
from derivations.formulas.latex_reader.ornaments import plain_tokens
from derivations.formulas.latex_reader.raised import raised_names, with_bracketed_indices
from derivations.formulas.latex_reader.symbols import Cursor, flattened, separators, split, starts_symbol
from derivations.formulas.latex_reader.tokens import (
    ARROWS,
    END,
    GAP,
    NEW_LINE,
    RELATIONS,
    Token,
    Tokens,
    source,
)
from derivations.formulas.latex_reader.vocabulary import Vocabulary

# The word of the claim language for each that may join two clauses.
_JOINTS = {
    **dict.fromkeys((",", ";"), ","),
    **dict.fromkeys((GAP, NEW_LINE), GAP),
    **dict.fromkeys(("with", "where"), "where"),
    **dict.fromkeys(("if", "If", "when", "whenever", "provided"), "if"),
    **dict.fromkeys(("for", "For", "forall", r"\forall"), "for"),
    "and": "and",
    **dict.fromkeys(("as", "As"), "as"),
}
# A condition in brackets is joined by "when".
_CONDITIONS = ("if", "for", "when")
# What ends a condition that opens the sentence.
_AFTER_OPENING = (":", "then", "have")
_FILLERS = ("all", "every", "each", "any", "we", "holds", "valid")
_SIGNS = {"~=": "~", r"\equiv": "="}
_CONTINUING = ("+", "-", r"\cdot", r"\times", *RELATIONS)


def translate(text: str, vocabulary: Vocabulary) -> str:
    """Return the formula in the claim language. Raises `InputError` if it is malformed or has two readings."""
    vocabulary = replace(vocabulary, sets_matrices=bool(re.search(r"\\mathbf\{?1|[pb]matrix", text)))
    try:
        tokens = plain_tokens(with_whole_ranges(text, vocabulary.whole_index))
        raised = vocabulary.raised
        if raised is None and vocabulary.sequences and not (vocabulary.is_statement or vocabulary.continuous):
            raised = raised_names([tokens], vocabulary)
        return _StatementReader([], vocabulary).statement(with_bracketed_indices(tokens, raised or set(), vocabulary))
    except RecursionError:
        raise InputError(f"it is nested deeper than the limit of {limits.FORMULA_NESTING}") from None


class _StatementReader(CaseReader):
    def statement(self, tokens: Tokens) -> str:
        self.tokens = list(tokens)
        text, read, is_conditional, follows_set = "", "", False, False
        tokens = _joined_lines(_without_layout(tokens))
        clauses = [*_clauses(_as_sentence(tokens) if self.vocabulary.is_statement else tokens)]
        clauses = _with_each_member(with_plain_joints(clauses, self.vocabulary))
        is_new = self.vocabulary.is_statement and "n" not in self.vocabulary and self.vocabulary.index != "n"
        has_natural_n = is_new and any(_is_natural_n(clause) for _, clause in clauses)
        joints = [joint for joint, _ in clauses]
        # In 'If A and B, then C' it is plain where the conditions end.
        is_condition_first = joints[1:] == [*["and"] * (len(joints) - 2), ","] and joints[0] in ("if", "for", "as")
        if is_condition_first and (
            (joints[0] == "if" and self.vocabulary.is_statement)
            or has_natural_n
            or not _is_opening_bound(joints[0], self.clause(without_approach(clauses[0][1])[0]))
        ):
            clauses = [clauses[-1], *clauses[:-1]]
        for joint, clause in _without_natural_n(clauses) if has_natural_n else clauses:
            clause, approach = without_approach(clause)
            if not text and self.vocabulary.is_statement and separators(clause, *ARROWS):
                raise InputError(MONOTONE_LIMIT)
            # The comma of m, n \to \infty stays, since the arrow could be about both names.
            is_listed = joint == "," and read.isidentifier() and not follows_set and read != text
            read = self.clause(clause, is_claimed=not text and self.vocabulary.is_statement)
            # The index that is left of n \in \mathbb{N} does not share the bound of the next name.
            if follows_set and joint == "," and self.is_bound_on_a_name(read):
                joint = "and"
            follows_set = read == self.vocabulary.index and len(clause) > 1
            if not text and joint != "," and len(clauses) > 1 and not _is_opening_bound(joint, read):
                raise InputError(f"it opens with '{joint} {read}'. Put that after the statement")
            is_arrow = text and joint != "and" and not is_listed and re.fullmatch(r"\w+ -> .*", read)
            if is_arrow and self.is_approach(clause):
                joint = "as"
            if joint == "where" and not is_conditional:
                joint = ","
            if text:
                is_conditional |= joint in _CONDITIONS
                text += ", " if joint == "," else f" {joint} "
            text += f"{read} as {self.clause(approach)}" if approach else read
        if not text:
            raise InputError("it is empty")
        self.check_cycle()
        self.check_ruled_out()
        self.refuse_last_word(clauses)
        if has_natural_n:  # an n with no stated start is whole, and is judged both from 0 and from 1
            text += " and n" if is_conditional else " for n"
        if shared := re.fullmatch(r"\w+ (real|integer)(?:, \w+ \1)+", text):  # as one entry of `given`
            return text.replace(f" {shared[1]},", ",")
        return text

    def refuse_last_word(self, clauses: Sequence[Clause]) -> None:
        """A remark such as (convexity) is no name."""
        joint, last = clauses[-1]
        word, *others = [token for token in last if token.text not in ("(", ")")] or [END]
        if clauses[1:] and joint == "," and word.word and not others and not self.is_known(word.text):
            raise InputError(f"the word '{word}' is not read. Remove it")

    def is_bound_on_a_name(self, clause: str) -> bool:
        found = re.fullmatch(r"(\w+)( (?:[<>]=?|!=) .*)?", clause)
        return bool(found and found[1] not in self.vocabulary.sequences)

    def is_approach(self, clause: Tokens) -> bool:
        return self.clause(split(clause, "->", *ARROWS)[0]) not in self.vocabulary.sequences

    def clause(self, tokens: Tokens, *, is_claimed: bool = False) -> str:
        if tokens[0].word and tokens[0].text in ("integer", "integers", "real") and tokens[1:]:
            if separators(tokens, *RELATIONS):
                return f"{tokens[0].text} {self.clause(tokens[1:])}"
            return f"{tokens[0].text.removesuffix('s')} {self.variable(tokens[1:])}"
        if (congruence := self.congruence(tokens, is_claimed=is_claimed)) is not None:
            return congruence.text
        tokens = self.without_idle_set(tokens)
        self.check_relations(tokens)
        sides = split(tokens, *RELATIONS)
        signs = separators(tokens, *RELATIONS)
        if not all(sides):
            raise InputError("a relation needs a formula on each side")
        refuse_spaced_condition(sides, signs)
        self.refuse_range_of_increment(sides, signs)
        if not ARROWS.keys().isdisjoint(signs):
            return self.one_sided_limit(sides, signs)
        if {"~=", "≈"} & {*signs} and any(map(_has_no_end, sides)):
            raise InputError("'...' does not say how large the rest is. Write the remainder as O(g)")
        if r"\simeq" in signs:
            raise InputError("\\simeq has several meanings. Write \\sim for a ratio that tends to 1, or \\approx")
        if signs == [r"\asymp"]:
            return f"{self.whole(sides[0]).text} = Theta({self.whole(sides[1]).text})"
        if signs == [r"\in"]:
            return self.membership(self.whole(sides[0]).text, sides[1], is_claimed=is_claimed)
        if is_claimed and signs == ["=", r"\in"] and sides[2][0].text in ("(", "["):
            equation = " = ".join(self.whole(side).text for side in sides[:2])
            if "<" in (text := self.membership(equation, sides[2])):
                return text
        if r"\in" in signs or r"\asymp" in signs:
            raise InputError("\\in and \\asymp cannot stand in a chain. Split the statement")
        text = self.whole(sides[0]).text
        for sign, side in zip(signs, sides[1:], strict=True):
            text += f" {_SIGNS.get(sign, sign)} {self.right_side(sign, side)}"
        return text

    def one_sided_limit(self, sides: Sequence[Tokens], signs: Sequence[str]) -> str:
        r"""Read x \downarrow 0 as x -> 0+. Of a sequence or a formula, the arrow would say that it is monotone."""
        name = self.whole(sides[0]).text
        if len(signs) > 1 or not name.isidentifier() or name in self.vocabulary.sequences:
            raise InputError(MONOTONE_LIMIT)
        point, side = self.point_and_side(signs[0], sides[1])
        return f"{name} -> {point.text}{side}"

    def refuse_range_of_increment(self, sides: Sequence[Tokens], signs: Sequence[str]) -> None:
        r"""The range \delta t > 0 or dt > 0 is meant of one name, and would declare two."""
        for side in sides if "=" not in signs else ():
            letter = flattened(side[:1])
            is_pair = len(side) == 2 and letter in ("delta", "d") and starts_symbol(side[1])
            is_range = len(sides) > 1 and not any(starts_symbol(own[0]) for own in sides if own is not side)
            if is_pair and is_range and letter not in self.vocabulary and not self.whole(side).text.isidentifier():
                raise InputError(f"near '{source(side)}', {unclear_increment(side)}")

    def right_side(self, sign: str, tokens: Tokens) -> str:
        if sign == "->":
            point, side = without_side(tokens)
            return self.right_side("=", point) + side
        if decimal := re.fullmatch(r"(-?\d*\.\d+)\.\.\.", flattened(tokens)):
            return f"{decimal[1]}..."
        if scaled := re.fullmatch(r"(-?\d*\.\d+\.\.\.)\\(?:times|cdot) 10\^(?:(\d)|\{(-?\d{1,4})\})", source(tokens)):
            return f"{scaled[1]}e{scaled[2] or scaled[3]}"
        return self.whole(tokens).text


def _has_no_end(side: Tokens) -> bool:
    return bool(re.search(r"[-+]\.\.\.(?![-+])", flattened(side)))


def _is_opening_bound(joint: str, clause: str) -> bool:
    """The word before the first clause is dropped. That loses nothing only in 'for n >= 2, ...' and its like."""
    number = r"-?[\d./]+"
    return joint != "as" and bool(
        re.fullmatch(rf"\w+ (integer|real)|(integer |real |{number} [<>]=? )?\w+( [<>]=? {number})?", clause)
    )


def _as_sentence(tokens: Tokens) -> Tokens:
    r"""Write A \implies B as 'if A then B'."""
    premise, *conclusions = split(tokens, r"\implies")
    if len(conclusions) != 1 or not conclusions[0]:
        return tokens
    if any(token.word or token.text in (":", r"\forall") for token in premise):
        return tokens
    conditions = split(premise, ",")
    if all(separators(condition, *RELATIONS) for condition in conditions):
        premise = [token for condition in conditions for token in (Token("and", word=True), *condition)][1:]
    return [Token("if", word=True), *premise, Token("then", word=True), *conclusions[0]]


def _is_natural_n(clause: Tokens) -> bool:
    return [token.text for token in clause] == ["n", r"\in", "N"] and bool(clause[-1].font)


def _without_natural_n(clauses: list[Clause]) -> list[Clause]:
    r"""Take n \in \mathbb{N} out of the conditions, unless another of them could give n a start below 0."""
    position = next(i for i, (_, clause) in enumerate(clauses) if _is_natural_n(clause))
    before, after = clauses[:position], clauses[position + 1 :]
    letters = (re.sub(r"\\[A-Za-z]+|^n>=?\d+$|^n->", "", source(clause)) for _, clause in (*before[1:], *after))
    if not before or before[0][0] != "," or any("n" in own for own in letters):
        return clauses
    if after and after[0][0] in (",", "and"):
        after[0] = (clauses[position][0], after[0][1])
    return before + after


def _with_each_member(clauses: list[Clause]) -> list[Clause]:
    r"""Write x, y \in I as x \in I, y \in I."""
    found: list[Clause] = []
    shared: list[Token] = []
    for joint, clause in reversed(clauses):
        if shared and not separators(clause, *RELATIONS):
            clause = [*clause, *shared]
        member, *sets = split(clause, r"\in")
        shared = clause[len(member) :] if sets and joint in (",", "and") else []
        found.insert(0, (joint, clause))
    return found


def _without_layout(tokens: Tokens) -> list[Token]:
    """Without alignment marks, the last full stop, and a brace around a whole system of equations."""
    kept = list(tokens)
    while kept and kept[-1].text in (",", ".", ";", GAP, NEW_LINE):
        kept.pop()
    if len(kept) == 1 and kept[0].group:
        return _without_layout(kept[0].group)
    if kept and kept[0].text in CASES and kept[-1].text == kept[0].text.replace("begin", "end"):
        rows = [split(row, "&") for row in split(kept[1:-1], NEW_LINE) if row]
        others = [cells for cells in rows if not _starts_with_equation(cells)]
        # A system may have rows that are only a range.
        if len(others) < len(rows) and all(separators(own[0], *RELATIONS) and not any(own[1:]) for own in others):
            return _without_layout(kept[1:-1])
    elif kept and kept[0].text == r"\{" and r"\}" not in (token.text for token in kept):
        kept = kept[1:]
    found: list[Token] = []
    cells = split(kept, "&")
    for cell in cells:
        is_joined = not found or not cell or found[-1].text in _CONTINUING or cell[0].text in _CONTINUING
        found += cell if is_joined else [Token(GAP), *cell]
    return found


def _starts_with_equation(cells: Sequence[Tokens]) -> bool:
    return bool(separators(cells[0], "=")) or (len(cells) > 1 and flattened(cells[1][:1]) == "=")


def _joined_lines(tokens: Tokens) -> list[Token]:
    """A line that starts with an operator or a relation, or follows one, goes on with the line before."""
    first, *later = split(tokens, NEW_LINE)
    found = list(first)
    for line in later:
        while line and line[0].text == GAP:
            line.pop(0)
        if line and line[0].text in ("+", "-") and len(split(line, *RELATIONS)) > 1:
            raise InputError("a line that starts with a sign could go on with the one before. Put a comma between them")
        if found and line and found[-1].text == line[0].text and line[0].text in ("+", "-"):
            raise InputError("a sign is repeated at the start of a line. Remove one")
        if found and line and found[-1].text == line[0].text == "=":
            line.pop(0)
        goes_on = not found or not line or found[-1].text in _CONTINUING or line[0].text in _CONTINUING
        found += line if goes_on else [Token(NEW_LINE), *line]
    return found


def _clauses(tokens: Tokens) -> Iterator[Clause]:
    """List each clause, with the word that joins it to the one before."""
    cursor, joint, clause = Cursor(tokens), ",", list[Token]()
    depth, is_opening = 0, _JOINTS.get(cursor.peek().text) in _CONDITIONS
    while (token := cursor.peek()) is not END:
        depth += token.text.startswith(r"\begin{") - token.text.startswith(r"\end{")
        inside = cursor.bracket() if not depth else None
        is_gap_in_formula = (
            token.text == GAP and bool(clause) and (clause[-1].text in _CONTINUING or cursor.peek(1).text in RELATIONS)
        )
        if (
            inside is not None
            and token.text == "("
            and len(split(inside, *RELATIONS)) > 1
            and not _ends_in_indicator(clause)
        ):
            # A condition in brackets, as in (n \to \infty).
            if clause:
                yield joint, clause
            for position, (own, inner) in enumerate(_clauses(cursor.take_bracket())):
                yield own if position or own != "," else "when", inner
            joint, clause = ",", []
        elif inside is not None:
            clause += cursor.tokens[cursor.position : cursor.position + len(inside) + 2]
            cursor.position += len(inside) + 2
        elif is_gap_in_formula or (token.word and token.text in _FILLERS):
            cursor.take()
            joint = "," if joint == GAP and not clause else joint
        elif not depth and is_opening and token.text in _AFTER_OPENING:
            cursor.take()
            if clause:
                yield joint, clause
            joint, clause, is_opening = ",", [], False
        elif not depth and token.text in _JOINTS and (token.word or not token.text.isalpha()):
            cursor.take()
            if clause:
                if token.text == "," and _is_inside_number(clause[-1], cursor.peek()):
                    raise cursor.refusal("a comma stands inside a number. Write decimals with a point")
                yield joint, clause
                joint, clause = GAP, []
            joint = _joined(joint, _JOINTS[token.text])
        else:
            clause.append(cursor.take())
    if clause:
        yield joint, clause


def _ends_in_indicator(clause: Tokens) -> bool:
    return bool(clause) and clause[-1].text in ("1", "I") and clause[-1].font not in ("", "upright")


def _joined(first: str, second: str) -> str:
    """Return the one joint that two in a row make."""
    if first == "and" and second in _CONDITIONS:
        return f"and {second}"
    return first if second == GAP or (second == "," and first != GAP) else second


def _is_inside_number(before: Token, after: Token) -> bool:
    return before.text.isdigit() and after.text.isdigit() and not (after.spaced or after.apart)
