r"""TeX's tokens, from pylatexenc, with groups nested and with what only affects the look taken out.

No command is ever expanded or run. One that the grammar does not know, such as \input, is refused there.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pylatexenc import latexwalker
from pylatexenc.macrospec import LatexContextDb

from derivations import limits
from derivations.common.errors import InputError
from derivations.formulas.spelling import GREEK_NAMES, plain


@dataclass(frozen=True)
class Token:
    r"""A character, a command with its backslash, a `word` such as \mathrm{erf}, or a group in braces.

    It is `spaced` if a blank stands before it. `space` has the commands such as \, that do.
    `opened_by` has a \left. or a \partial_ that stood at its place and has no token of its own.
    """

    text: str
    group: tuple["Token", ...] | None = None
    word: bool = False
    font: str = ""
    spaced: bool = False
    space: str = ""
    opened_by: str = ""

    @property
    def apart(self) -> bool:
        return bool(self.space)

    def __str__(self) -> str:
        return self.text if self.group is None else f"{{{source(self.group)}}}"


Tokens = Sequence[Token]
END = Token("")
# A wide space, which sets a condition or another equation apart.
GAP = r"\quad"
NEW_LINE = "\\\\"
# The side from which each arrow comes to its point.
ARROWS = {r"\downarrow": "+", r"\searrow": "+", r"\uparrow": "-", r"\nearrow": "-"}
NOT_CONGRUENT = r"\nequiv"
UNSEEN_BRACKET = r"\left."
SHORT_PARTIAL = r"\partial_"
RELATIONS = (
    "=", "<", ">", "<=", ">=", "!=", "->", "~=", "≈", r"\simeq", r"\asymp", r"\equiv", NOT_CONGRUENT, r"\in", *ARROWS,
)  # fmt: skip


def _commands(names: str) -> set[str]:
    return {f"\\{name}" for name in names.split()}


_THIN_SPACES = {"\\ ", "\\\n", "~", *_commands(", ; : > enspace thinspace medspace thickspace space")}
_TYPE_SIZES = _commands("tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge")
_IGNORED = _TYPE_SIZES | _commands(
    "! displaystyle textstyle scriptstyle limits nolimits nonumber notag allowbreak mathstrut negthinspace strut "
    "qedhere qed noindent smallskip medskip bigskip displaybreak"
)
_IGNORED_WITH_ARGUMENT = _commands("label tag hspace phantom hphantom vphantom color textcolor vspace require")
_TRANSPARENT = _commands("mathop mathbin mathrel mathord ensuremath boxed smash mathclap")
_SIZES = re.compile(r"\\(left|right|middle|mleft|mright|[bB]igg?[lrm]?)")
_TEXTS = _commands("text textrm textit textnormal textup textbf textsf texttt textsc emph mbox hbox")
_UPRIGHT = _commands("mathrm operatorname mathit mathsf mathtt rm it")
_FONTS = _commands("mathcal mathscr mathbb mathfrak mathbf mathds mathbbm boldsymbol bm pmb cal bf") | _UPRIGHT
_SWITCHES = _commands("rm it cal bf")
_LAYOUTS = re.compile(
    r"\\(begin|end)\{(equation|subequations|(fl)?align|aligned|gather|gathered|split|multline|multlined|eqnarray"
    r"|displaymath|math|dmath)}"
)
_SAME = {
    **dict.fromkeys(_commands("dfrac tfrac cfrac nicefrac sfrac"), r"\frac"),
    **dict.fromkeys(_commands("dbinom tbinom"), r"\binom"),
    **dict.fromkeys(_commands("le leq leqslant leqq"), "<="),
    **dict.fromkeys(_commands("ge geq geqslant geqq"), ">="),
    **dict.fromkeys(_commands("ne neq"), "!="),
    **dict.fromkeys(_commands("to rightarrow longrightarrow"), "->"),
    **dict.fromkeys(_commands("Rightarrow Longrightarrow"), r"\implies"),
    **dict.fromkeys(_commands("coloneqq coloneq eqqcolon triangleq"), "="),
    **dict.fromkeys(_commands("ast star"), "*"),
    **dict.fromkeys(_commands("cdots ldots dots dotsb dotsc"), "..."),
    r"\lt": "<", r"\gt": ">", r"\sim": "~=", r"\thicksim": "~=", r"\approx": "≈", r"\vert": "|", r"\Vert": r"\|",
    r"\lbrace": r"\{", r"\rbrace": r"\}", r"\lbrack": "[", r"\rbrack": "]", r"\qquad": GAP,
    r"\hfill": GAP, r"\eqno": GAP, r"\cr": NEW_LINE,
    r"\widehat": r"\hat", r"\widetilde": r"\tilde", r"\overline": r"\bar", r"\intercal": r"\top", r"\div": "/",
    "−": "-", "–": "-", "·": r"\cdot", "⋅": r"\cdot", "×": r"\times", "≤": "<=", "≥": ">=", "≠": "!=", "→": "->",
    "∼": "~=", "∞": r"\infty", "ℓ": r"\ell", "′": "'", "’": "'", "∈": r"\in",
}  # fmt: skip
_PAIRS = {
    ("=", ":"): "=", ("<", "="): "<=", (">", "="): ">=", (":", "="): "=", (r"\colon", "="): "=", ("-", ">"): "->",
    (r"\not", "="): "!=", (r"\not", r"\equiv"): NOT_CONGRUENT,
}  # fmt: skip
# Commands of the packages physics and commath.
_FENCED = {r"\abs": "|", r"\norm": r"\|"}
_BARS = {"|": (r"\lvert", r"\rvert"), r"\|": (r"\lVert", r"\rVert")}
# The height of a line break, as in \\[4pt], \\[\jot] and \\[.5\baselineskip].
_HEIGHT = re.compile(
    r"(?<=\\\\)\[ *[-+]?(?:[\d.]+ *(?:pt|pc|bp|mm|cm|in|ex|em)"
    r"|[\d.]*\\(?:jot|baselineskip|(?:small|med|big)skipamount)) *]"
)
_DELIMITERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}


def is_latex(text: str) -> bool:
    return "$" in text or text.lstrip().startswith((r"\(", r"\[", r"\begin{"))


def source(tokens: Tokens) -> str:
    """Return the tokens as LaTeX again, for a message."""
    texts = (str(token).replace("~=", r"\sim") for token in tokens)
    return "".join(f"{text} " if re.fullmatch(r"\\[A-Za-z]+", text) else text for text in texts).strip()


def tokenize(text: str) -> list[Token]:
    """Return the tokens of the mathematics. Text outside the $ signs becomes words."""
    if len(text) > 4 * limits.FORMULA_CHARACTERS:
        raise InputError(f"it is longer than the limit of {4 * limits.FORMULA_CHARACTERS} characters")
    # In double quotes, TOML and Python turn the start of \frac, \beta, \theta, \right and \nu into a control character.
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|\r[a-z]", text) or (
        "\\" not in text and re.search(r"\t[a-z]|\n(u|eq?|abla|ot)(?![a-z])", text)
    ):
        raise InputError(
            "a backslash has become a control character. Put LaTeX in 'single quotes', or r\"...\" in Python"
        )
    if re.search(r"(?<!\\)\\\\[,;:!]", text):
        raise InputError("a backslash is doubled, as Markdown has it, which in LaTeX starts a new line. Write one")
    nested = _nested(_with_ellipses(_scanned(_HEIGHT.sub(" ", text))))
    return _mathematics(nested) if text.lstrip().startswith(r"\begin{") else _prose(nested)


def _scanned(text: str) -> Iterator[Token]:
    walker = latexwalker.LatexWalker(text, latex_context=LatexContextDb(), tolerant_parsing=False)
    state, position, spaced = walker.make_parsing_state(), 0, False
    while text[position:].strip():
        try:
            found = walker.get_token(position, parsing_state=state)
        except latexwalker.LatexWalkerError as error:
            raise InputError(f"it cannot be read near '{text[position:][:16].strip()}'") from error
        position = found.pos + found.len
        if found.tok == "comment" and not text[position:].strip():
            raise InputError("% starts a comment in LaTeX. Remove it, and write a percentage as a fraction")
        spaced = spaced or bool(found.pre_space)
        if found.tok != "comment" and (spelt := _spelt(found)).strip():
            yield Token(spelt, spaced=spaced)
            spaced = bool(found.post_space)


def _spelt(found: Any) -> str:
    if found.tok in ("begin_environment", "end_environment"):
        return f"\\{found.tok.removesuffix('_environment')}{{{found.arg.rstrip('*')}}}"
    text = f"\\{found.arg}" if found.tok == "macro" else str(found.arg)
    if text in _SAME or text.isascii():
        return _SAME.get(text, text)
    if (name := plain(text)) in GREEK_NAMES:
        return f"\\{name}"
    if "MATHEMATICAL ITALIC" in unicodedata.name(text[0], "") and name.isalpha():
        return name
    raise InputError(f"the character {text!r} is not read in LaTeX. Write its command")


def _with_ellipses(tokens: Iterator[Token]) -> Iterator[Token]:
    r"""Several points in a row are \ldots. One by one, they would be dropped as last full stops."""
    found = [END]
    point = None  # where a point stands that only spaces follow
    for token in tokens:
        if token.text == "." and point is not None:
            found[point:] = [replace(found[point], text="...")]
            continue
        if token.text not in _THIN_SPACES:
            # The point of \right. is a bracket that is not printed.
            point = len(found) if token.text == "." and not _SIZES.fullmatch(found[-1].text) else None
        found.append(token)
    yield from found[1:]


def _nested(tokens: Iterator[Token]) -> list[Token]:
    open_groups: list[tuple[Token, list[Token]]] = [(END, [])]
    for token in tokens:
        if token.text == "{":
            open_groups.append((token, []))
            if len(open_groups) > limits.FORMULA_NESTING:
                raise InputError(f"it is nested deeper than the limit of {limits.FORMULA_NESTING}")
        elif token.text == "}":
            if len(open_groups) == 1:
                raise InputError("a '}' has no '{'")
            opening, inside = open_groups.pop()
            open_groups[-1][1].append(replace(opening, group=tuple(inside)))
        else:
            open_groups[-1][1].append(token)
    if len(open_groups) > 1:
        raise InputError("a '{' has no '}'")
    return open_groups[0][1]


def _prose(tokens: Tokens) -> list[Token]:
    """Letters join into words, and what stands between $ signs is mathematics."""
    found: list[Token] = []
    position, after_formula = 0, False
    while position < len(tokens):
        token = tokens[position]
        position += 1
        if token.text in _DELIMITERS:
            ends = (i for i in range(position, len(tokens)) if tokens[i].text == _DELIMITERS[token.text])
            if (end := next(ends, None)) is None:
                raise InputError(f"a '{token.text}' is not closed. Put the whole formula between $ signs")
            if after_formula:
                found.append(Token(GAP))
            formula = _without_array(_mathematics(_with_cases(tokens[position:end])))
            if found and formula and found[-1].text == "," and token.spaced:  # so that $1$, $2$ is not 1,2
                formula[0] = replace(formula[0], spaced=True)
            found += formula
            position, after_formula = end + 1, True
            continue
        if after_formula and (token.text == "(" or token.text.isalnum()):  # text is no factor of the formula
            found.append(Token(GAP))
        after_formula = after_formula and token.text in _THIN_SPACES
        if not token.text.isalnum():
            if token.text not in (*",;.:()", *_THIN_SPACES):
                raise InputError(f"the sign {token} stands in text. Put the whole formula between $ signs, and no more")
            found += [] if token.text in _THIN_SPACES else [token]
        elif position > 1 and tokens[position - 2].text.isalnum() and not token.spaced:
            found[-1] = replace(found[-1], text=found[-1].text + token.text)
        else:
            found.append(replace(token, word=True, spaced=True))
    return found


def _with_cases(tokens: Tokens) -> Tokens:
    r"""After = \left\{, a `matrix` or an `aligned` that \right. closes stands for `cases`. So does a lone `matrix`."""
    texts = [token.text for token in tokens]
    for name in ("matrix", "aligned"):
        opening, closing = ["=", r"\left", r"\{", rf"\begin{{{name}}}"], [rf"\end{{{name}}}", r"\right", "."]
        if texts.count(opening[-1]) == texts.count(closing[0]) == 1:
            start, end = texts.index(opening[-1]), texts.index(closing[0])
            is_alone = name == "matrix" and texts[: start + 1] == opening[1:]
            if (is_alone or texts[max(start - 3, 0) : start + 1] == opening) and texts[end : end + 3] == closing:
                cases = Token(r"\begin{cases}"), *tokens[start + 1 : end], Token(r"\end{cases}")
                return [*tokens[: start - 2], *cases, *tokens[end + 3 :]]
    return tokens


def _without_array(formula: list[Token]) -> list[Token]:
    r"""An array around a whole formula only sets it out. One that ends it, after a lone \{, stands for `cases`."""
    texts = [token.text for token in formula]
    if texts.count(r"\begin{array}") != 1 or r"\end{array}" not in texts:
        return formula
    start, end = texts.index(r"\begin{array}"), texts.index(r"\end{array}")
    if end <= start + 1 or formula[start + 1].group is None or {*texts[end + 1 :]} - {",", "."}:
        return formula
    inside, after = formula[start + 2 : end], formula[end + 1 :]
    if start == 0:
        return [*(inside[0].group if len(inside) == 1 and inside[0].group else inside), *after]
    if texts[start - 1] == r"\{":
        return [*formula[: start - 1], Token(r"\begin{cases}"), *inside, Token(r"\end{cases}"), *after]
    return formula


def _mathematics(tokens: Tokens) -> list[Token]:
    waiting, found = list(reversed(tokens)), list[Token]()
    spaced, space, opening = False, "", ""
    while waiting:
        token = waiting.pop()
        spaced = spaced or token.spaced
        if token.text in _THIN_SPACES:
            space += token.text
            continue
        if len(re.findall(r"\\[; \n]|~", space)) > 1:  # as wide as a \quad
            found.append(Token(GAP))
            space = ""
        if waiting and token.text + waiting[-1].text == UNSEEN_BRACKET:
            opening = UNSEEN_BRACKET
        for made in _rewritten(token, waiting):
            pair = (
                _PAIRS.get((found[-1].text, made.text)) if found and (not spaced or found[-1].text == r"\not") else None
            )
            if pair:
                found[-1] = replace(found[-1], text=pair)
            else:
                found.append(replace(made, spaced=spaced or made.spaced, space=space or made.space, opened_by=opening))
            spaced, space, opening = False, "", ""
    return found


def _rewritten(token: Token, waiting: list[Token]) -> list[Token]:
    """Return what stands for the token. A command takes its argument off `waiting`."""
    text = token.text
    if token.group is not None:
        if len(token.group) == 2 and token.group[0].text in _TYPE_SIZES and token.group[1].text in (*"()[]|",):
            return [replace(token.group[1], spaced=False)]
        switch = next((t for t in token.group[:1] if t.text in _SWITCHES), None)
        inside = _in_font(switch.text, token.group[1:]) if switch else _mathematics(token.group)
        return [replace(token, group=tuple(inside))] if not switch or len(inside) > 1 else inside
    if text in _IGNORED or _LAYOUTS.fullmatch(text):
        return []
    if text in _DELIMITERS:
        raise InputError("it has a $ inside a formula")
    if text in _FENCED and waiting and (inner := waiting[-1].group):
        waiting.pop()
        opening, closing = _BARS[_FENCED[text]]
        return [Token(opening), *_mathematics(inner), Token(closing)]
    if not (text in {*_IGNORED_WITH_ARGUMENT, *_TRANSPARENT, *_TEXTS, *_FONTS} or _SIZES.fullmatch(text)):
        return [token]
    if not waiting:
        raise InputError(f"{text} has nothing after it")
    argument = waiting.pop()
    if text in (r"\operatorname", r"\tag", r"\hspace") and argument.text == "*" and waiting:
        argument = waiting.pop()
    if size := _SIZES.fullmatch(text):
        if argument.text in _BARS and size[1].endswith(("left", "l", "right", "r")):
            return [Token(_BARS[argument.text][size[1].endswith(("right", "r"))])]
        if argument.text not in ("(", ")", "[", "]", ".", "|", "/") and not argument.text.startswith("\\"):
            raise InputError(f"{text} needs a bracket after it")
        return [] if argument.text == "." else [replace(argument, spaced=False)]
    inside = [argument] if argument.group is None else [*argument.group]
    if text in _IGNORED_WITH_ARGUMENT:
        return [Token(GAP)] if text == r"\hspace" else []
    if text in _TRANSPARENT:
        found = _mathematics(inside)
        is_whole = len(found) < 2 or any(token.text in RELATIONS for token in found)
        return found if is_whole else [Token("{", tuple(found))]
    if text in _TEXTS and len(inside) == 1 and inside[0].text in ("+", "-", "="):
        return inside
    if text == r"\textbf" and len(inside) == 1:
        return _in_font(r"\mathbf", inside)
    if text in _TEXTS:
        return [_letter_or_word(word) if word.word else word for word in _prose(inside)]
    made = _in_font(text, inside)
    return made if len(made) < 2 else [Token("{", tuple(made))]


def _letter_or_word(word: Token) -> Token:
    return word if len(word.text) > 1 else Token(word.text, font="upright")


def _in_font(command: str, tokens: Tokens) -> list[Token]:
    """Upright letters make one word. In any other font each letter is a symbol of its own."""
    inside = _mathematics(tokens)
    joined = "".join(str(token) for token in inside).replace(r"\_", "_")
    if command in _UPRIGHT and re.fullmatch(r"[A-Za-z]\w+", joined) and "_" not in (t.text for t in inside):
        return [Token(joined, word=True)]
    font = "upright" if command in _UPRIGHT else command.removeprefix("\\").removeprefix("math")
    return [replace(token, font=font) for token in inside]
