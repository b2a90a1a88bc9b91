r"""Notes, idle braces and rarer spellings, which are taken out of the tokens before the grammar sees them."""

import re
from dataclasses import replace

from derivations.common.errors import InputError
from derivations.formulas.functions import SPELLINGS
from derivations.formulas.latex_reader.symbols import (
    Cursor,
    flattened,
    is_one_bracket,
    letter_of,
    separators,
    split,
    starts_symbol,
)
from derivations.formulas.latex_reader.tokens import (
    END,
    GAP,
    NEW_LINE,
    NOT_CONGRUENT,
    RELATIONS,
    SHORT_PARTIAL,
    Token,
    Tokens,
    source,
    tokenize,
)
from derivations.formulas.latex_reader.vocabulary import ACCENTS

# The bar of F(x)|_0^1, which has no partner.
EVALUATED = r"\evaluated"
# The 1 of an indicator, which is no digit.
INDICATOR = r"\indicator"
_SETS = {f"\\{letter * count}": letter for letter in "RZN" for count in (1, 2)}
_STACKS = (r"\underset", r"\overset", r"\stackrel")
_BRACES = {r"\underbrace": "_", r"\overbrace": "^"}
_TAKING_ARGUMENTS = ("frac", "binom", "sqrt", "pmod", "underset", "overset", "stackrel", "dddot", *ACCENTS)
_BEFORE_A_TERM = ("", "+", "(", "[", "&", *RELATIONS)
_AFTER_A_TERM = ("", "+", "-", ")", "]", ",", ".", GAP, NEW_LINE, *RELATIONS)
# Above a relation: the mark of a definition or a question, or a label such as (a), (ii), (2.3) and \eqref{...}.
# A (d) could say that two laws are equal.
_LABEL = re.compile(r"def\.?|Delta|triangle|\?|\(([a-ce-h]|[ivx]+|[\d.]+|\*+)\)|\(?(eq|c|C)?ref.+")


def plain_tokens(text: str) -> list[Token]:
    kept = _plain(tokenize(text))
    # A lone arrow that opens the formula only ties it to the text before.
    openers = (r"\therefore", GAP, *([r"\implies"] if len(split(kept, r"\implies")) == 2 else []))
    while kept and kept[0].text in openers:
        kept.pop(0)
    if kept and kept[-1].text in (r"\square", r"\blacksquare", r"\Box") and len(kept) > 1 and kept[-2].text == GAP:
        kept.pop()
    first, *later = (_without_remark(line) for line in split(kept, NEW_LINE))
    return [*first, *(token for line in later for token in (Token(NEW_LINE), *line))]


def _without_remark(line: list[Token]) -> list[Token]:
    """Without a last (3.1) or (by induction) that a wide space sets apart from a relation."""
    starts = [i for i, token in enumerate(line) if token.text in (GAP, "&")]
    if (
        not starts
        or not separators(line[: starts[-1]], *RELATIONS)
        or line[starts[-1] - 1].text in ("+", "-", *RELATIONS)
    ):
        return line
    remark = line[starts[-1] + 1 :]
    words = [token.text for token in remark if token.text not in ("(", ")", ".")]
    is_reason = words[:1] == ["by"] and all(re.fullmatch(r"[A-Za-z]{2,}|\d+", word) for word in words)
    is_reason &= {"if", "for", "when", "as", "with", "where", "assuming", "taking", "letting"}.isdisjoint(words)
    # Older books write the modulus of a congruence so.
    is_number = re.fullmatch(r"\((\d+(\.\d+)*|\*+)\)", flattened(remark)) and not separators(line, r"\equiv")
    is_number = is_number and line[starts[-1]].text == GAP and line[starts[-1] - 1].text not in (r"\cdot", r"\times")
    if not (is_reason or is_number):
        return line
    line = line[: starts[-1]]
    while line[-1].text in (GAP, "&"):
        line.pop()
    return line


def _plain(tokens: Tokens) -> list[Token]:
    cursor = Cursor(
        [token if token.group is None else replace(token, group=tuple(_plain(token.group))) for token in tokens]
    )
    found: list[Token] = []
    while (token := cursor.peek()) is not END:
        made = _rewritten(cursor, found)
        found += [replace(own, spaced=token.spaced, space=token.space) for own in made[:1]] + made[1:]
    return found


def _rewritten(cursor: Cursor, before: Tokens) -> list[Token]:
    """Take the next token, with those that belong to it, and return what stands for them."""
    token = cursor.take()
    last = before[-1] if before else END
    if token.text in _BRACES:
        return _braced(cursor, _BRACES[token.text], last)
    if token.text in _STACKS and len(base := cursor.peek(1).group or (cursor.peek(1),)) == 1:
        note = cursor.peek().group or (cursor.peek(),)
        if base[0].text in RELATIONS and _LABEL.fullmatch(flattened(note)):
            cursor.position += 2
            return [*base]
        if token.text == r"\underset" and base[0].text in (r"\lim", "o", "O"):
            cursor.position += 2
            return [*base, Token("_"), Token("{", tuple(note))]
    if token.text in (r"\begin{alignat}", r"\end{alignat}"):
        cursor.position += token.text == r"\begin{alignat}" and flattened([cursor.peek()]).isdigit()
        return []
    if token.text == r"\partial" and (quotient := _short_partial(token, cursor)):
        return quotient
    if token.text == "1" and _is_indicator(token, cursor, last):
        return [Token(INDICATOR)]
    if token.text in _SETS and last.text == r"\in":
        return [Token(_SETS[token.text], font="bb")]
    if token.word and token.text == "lim":
        return [Token(r"\lim")]
    if token.group and last.text not in ("^", "_") and _is_idle(token.group, cursor.peek(), before):
        return [*token.group]
    if token.text == "(" and cursor.peek().text in ("mod", r"\mod", r"\bmod") and cursor.peek(1).text != "(":
        cursor.position -= 1
        return [Token(r"\pmod"), Token("{", tuple(cursor.take_bracket()[1:]))]
    if token.text == r"\mod":
        if not separators(before, r"\equiv", NOT_CONGRUENT):
            raise InputError("\\mod could state a congruence or a remainder. Write a \\equiv b \\pmod{m}, or \\bmod")
        return [Token(r"\pmod"), Token("{", tuple(_modulus(cursor)))]
    if token.text in ("|", r"\rvert") and cursor.peek().text in ("_", "^") and _has_no_partner(token, before):
        return [Token(EVALUATED)]
    if token.text == r"\in" and cursor.peek().text in ("[", "]", "("):
        _turn_brackets(cursor)
    return [token]


def _short_partial(partial: Token, cursor: Cursor) -> list[Token] | None:
    r"""Write \partial_x and \partial_x^2 as quotients."""
    ahead, scripts = Cursor(cursor.tokens[cursor.position : cursor.position + 5]), dict[str, Tokens]()
    while (mark := ahead.peek().text) in ("_", "^") and mark not in scripts:
        ahead.take()
        scripts[mark] = ahead.script() if mark == "^" else ahead.argument()
    if flattened(scripts.get("_", ())) not in ("x", "t"):
        return None
    cursor.position += ahead.position
    order = (Token("^"), Token("{", tuple(scripts["^"]))) if "^" in scripts else ()
    top, bottom = (partial, *order), (partial, *scripts["_"], *order)
    return [Token(r"\frac", opened_by=SHORT_PARTIAL), Token("{", top), Token("{", bottom)]


def _is_indicator(one: Token, cursor: Cursor, last: Token) -> bool:
    """Whether this 1 has a condition or an interval below it. A plain one could also end a number or be a script."""
    is_marked = one.font not in ("", "upright")
    if last.text in ("^", "_") or not (is_marked or last.text not in (*"0123456789.", r"\frac")):
        return False
    below = cursor.peek(1).group if cursor.peek().text == "_" else None
    if not below:
        return is_marked and cursor.peek().text == r"\{"
    is_interval = below[0].text in ("(", "[") and bool(separators(below[1:-1], ","))
    return is_interval or any(token.text in RELATIONS for token in below)


def _is_idle(group: Tokens, after: Token, before: Tokens) -> bool:
    r"""As the braces of {\sin^2} x, {a}_n, {f'}(x) and \int ... {dx}, which equation editors write."""
    if any(token.text.startswith("\\") and token.text[1:] in _TAKING_ARGUMENTS for token in before[-2:]):
        return False
    first, texts = group[0], [token.text for token in group]
    if first.text.removeprefix("\\") in (*SPELLINGS, "ln") and not letter_of(first) and first.text != r"\frac":
        return first.text != r"\sqrt" and (len(group) == 1 or (len(group) == 3 and texts[1] in ("^", "_")))
    if texts[0] == "d" and len(group) == 2 and starts_symbol(group[1]):
        return any(token.text == r"\int" for token in before) and after.text in (*_AFTER_A_TERM, "{", "d")
    if texts[0] == "(" and before and (letter_of(before[-1]) or before[-1].text == "'") and not before[-1].word:
        # SymPy writes f{\left(x \right)}.
        return texts.count("(") == texts.count(")") and is_one_bracket(group)
    is_bracket = after.text == "(" and "'" in texts
    return bool(letter_of(first)) and set(texts[1:]) <= {"'"} and (after.text == "_" or is_bracket)


def _modulus(cursor: Cursor) -> Tokens:
    start = cursor.position
    while cursor.peek().text not in ("", ",", ".", GAP, NEW_LINE, *RELATIONS) and not cursor.peek().word:
        cursor.take()
    return cursor.tokens[start : cursor.position]


def _has_no_partner(bar: Token, before: Tokens) -> bool:
    texts = [token.text for token in before]
    return texts.count("|") % 2 == 0 if bar.text == "|" else texts.count(r"\lvert") <= texts.count(r"\rvert")


def _turn_brackets(cursor: Cursor) -> None:
    """Write the open ends of ]0, 1[ with round brackets."""
    tokens, start = cursor.tokens, cursor.position
    end, depth = start + 1, 0
    while end < len(tokens) and (depth or tokens[end].text not in (")", "[", "]")):
        depth += (tokens[end].text == "(") - (tokens[end].text == ")")
        end += 1
    if end < len(tokens) and separators(tokens[start + 1 : end], ",", ";"):
        tokens[start] = Token("(") if tokens[start].text == "]" else tokens[start]
        is_last = end + 1 == len(tokens) or tokens[end + 1].text in (",", ".", ":", GAP) or tokens[end + 1].word
        tokens[end] = Token(")") if tokens[end].text == "[" and is_last else tokens[end]


def _braced(cursor: Cursor, mark: str, last: Token) -> list[Token]:
    """A note on a brace is dropped, unless it counts the equal terms that dots stand for."""
    inside = cursor.argument()
    note = cursor.argument() if cursor.skip(mark) else ()
    if cursor.peek().text in ("^", "_", "!", "'"):
        raise cursor.refusal("it is not clear what the script stands on. Add brackets")
    repeated = _repeated(inside, note)
    inside = repeated or inside
    is_sum = len(split(inside, "+", "-")) > 1
    stands_free = last.text in _BEFORE_A_TERM and cursor.peek().text in _AFTER_A_TERM
    if (is_sum and not stands_free) or last.text in ("/", "^", "_") or not inside:
        raise cursor.refusal(f"the brace over or under {source(inside)} could group it, or only label it. Add brackets")
    is_apart = inside[0].text == "-" or not (
        is_sum or inside[0].text == "(" or (len(inside) == 1 and starts_symbol(inside[0]))
    )
    return [Token("{", tuple(inside))] if is_apart or repeated else [*inside]


def _repeated(inside: Tokens, note: Tokens) -> list[Token] | None:
    r"""Write x \cdots x with the note 'n times' as a power, and x + \dots + x as a multiple."""
    count = [token for token in note if token.text not in ("times", "terms", "factors", "copies", GAP)]
    if (
        not count
        or not separators(inside, "...")
        or not re.fullmatch(r"\d*[ijklmnNMpqrd]?([-+]\d+)?", flattened(count))
    ):
        return None
    is_sum = bool(separators(inside, "+"))
    items = [item for item in split(inside, "...", *(["+"] if is_sum else [r"\cdot", r"\times"])) if item]
    if len(items) < 2 or len({*map(source, items)}) > 1 or separators(inside, "-", "/"):
        return None
    item = [Token("("), *items[0], Token(")")]
    if is_sum:
        return [Token("("), *count, Token(")"), Token(r"\cdot"), *item]
    # With no sign, 9 \ldots 9 is a row of digits, and in xy \cdots xy the note could count either letter.
    is_letter = len(items[0]) == 1 and starts_symbol(items[0][0])
    is_number = flattened(items[0]).isdigit() and separators(inside, r"\cdot", r"\times")
    is_bracket = items[0][0].text == "(" and is_one_bracket(items[0])
    return [*item, Token("^"), Token("{", tuple(count))] if is_letter or is_number or is_bracket else None
