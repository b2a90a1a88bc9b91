"""A limit that is noted on a relation or on a remainder. It is the limit of the whole statement."""

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.symbols import OPENING, Cursor, flattened, separators, split
from derivations.formulas.latex_reader.tokens import ARROWS, END, RELATIONS, Token, Tokens


def without_approach(clause: Tokens) -> tuple[list[Token], Tokens]:
    r"""Take the limit out of \xrightarrow{x \to 0}, \underset{x \to 0}{\sim}, \sim_{x \to 0} or o_{x \to 0}."""
    cursor, kept = Cursor(clause), list[Token]()
    notes: list[Tokens] = []
    while cursor.peek() is not END:
        token = cursor.take()
        approach: Tokens = ()
        if token.text == r"\xrightarrow":
            below = cursor.take_bracket() if cursor.peek().text in OPENING else ()
            approach, token = cursor.argument(), Token("->")
            notes += [below] if below else []
        elif token.text in (r"\underset", r"\overset", r"\stackrel"):
            note, relation = cursor.argument(), cursor.argument()
            if len(relation) != 1 or relation[0].text not in RELATIONS:
                raise cursor.refusal(f"{token} is read only on a relation")
            approach, token = () if flattened(note) == "def" else note, relation[0]
        elif token.text in RELATIONS and cursor.skip("_"):
            approach = cursor.argument()
        elif token.text in ("o", "O") and cursor.peek().text == "_" and separators(cursor.peek(1).group or (), "->"):
            cursor.take()
            approach = cursor.argument()
            if cursor.peek().text != "(":
                raise cursor.refusal("a remainder needs its argument in round brackets")
        kept.append(token)
        notes += [approach] if approach else []
    if any(len(split(note, "->", *ARROWS)) != 2 for note in notes):
        raise InputError("a note on a relation is read only if it is a limit, as in n \\to \\infty")
    if len({*map(flattened, notes)}) > 1:
        raise InputError("it notes two different limits. Give a statement for each")
    return kept, notes[0] if notes else ()
