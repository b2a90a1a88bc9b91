"""Set an outline in HTML, with its mathematics in MathML, which browsers lay out by themselves."""

import base64
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup, escape

from derivations.formulas.latex import to_pieces
from derivations.formulas.latex.text import printable
from verify.reports.entries import Link, Sentence
from verify.reports.outline import MEANINGS, STRENGTHS, Outline
from verify.reports.prose import spans

_FUNCTION = r"\\(?:log|ln|(?:arc)?(?:sin|cos|tan|cot|sec)h?)(?![a-z])"
# Browsers space and slant only by the letter of MathML Core. These bring latex2mathml's output in line with TeX.
_BEFORE = (
    (rf"(?<=[\w}})]) (?={_FUNCTION})(?<!\\le )(?<!\\ge )(?<!\\to )(?<!\\sim )(?<!\\cdot )", r"\\,"),
    (rf"({_FUNCTION}(?:[_^]\{{\w+\}})*) ", r"\1\\,"),
    (r"\\([lr](?:floor|ceil))", r"\\\1 "),
)
_AFTER = (
    (r' xmlns="[^"]*" display="inline"', ""),
    (r"<mi>(&#x003(?:9.|A[0-9]);)</mi>", r'<mi mathvariant="normal">\1</mi>'),
    (r'<mn mathvariant="bold">1</mn>', "<mn>&#x1D7CF;</mn>"),
    (r"<m[io]>&#x0002F;</m[io]>", '<mo lspace="0" rspace="0" stretchy="false">/</mo>'),
    (r"<mo>&#x0002A;</mo>", '<mo lspace="0" rspace="0">&#x2217;</mo>'),
    (r"((?:&#x000(?:3[CDE]|2[8C])|&#x0(?:226[045]|223C|2192));</mo>)<mo>(&#x02212;)", r'\1<mo form="prefix">\2'),
)


@lru_cache(maxsize=16384)
def _mathml(latex: str, continued: bool, inline: bool) -> str:
    for pattern, replacement in _BEFORE:
        latex = re.sub(pattern, replacement, latex)
    mathml = convert(latex)
    for pattern, replacement in _AFTER:
        mathml = re.sub(pattern, replacement, mathml)
    # With nothing before it, an operator would be spaced as a sign.
    opening = "<math>" if inline else '<math displaystyle="true">'
    return mathml.replace("<math><mrow>", opening + "<mrow>" + "<mi></mi>" * continued, 1)


def _formula(text: str, notation: Mapping[str, str], inline: bool = True) -> Markup:
    """Browsers do not break a formula, so each piece is one of its own."""
    if not (pieces := to_pieces(text, notation, inline=inline)):
        return escape(printable(text))
    mathml = "<wbr>".join(_mathml(piece.latex, i > 0, inline) for i, piece in enumerate(pieces))
    return Markup('<span class="formula" title="{}">{}</span>').format(printable(text), Markup(mathml))


def _sentence(sentence: Sentence, notation: Mapping[str, str]) -> Markup:
    return Markup("").join(
        Markup('<a href="#{}">{}</a>').format(part.anchor, printable(part.text)) if isinstance(part, Link)
        else _formula(part.text, notation) if part.is_formula
        else printable(part.text)
        for part in sentence
    )  # fmt: skip


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("verify.reports"), undefined=StrictUndefined, autoescape=True, trim_blocks=True,
        lstrip_blocks=True, keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )  # fmt: skip
    environment.filters |= {"formula": _formula, "sentence": _sentence, "spans": spans}
    environment.globals |= {"meanings": MEANINGS, "strengths": STRENGTHS}
    return environment


def image_source(svg: bytes) -> Markup:
    """As an image, a figure keeps its ids and its styles to itself."""
    return Markup("data:image/svg+xml;base64," + base64.b64encode(svg).decode())


def report_html(outline: Outline, figures: Sequence[bytes]) -> str:
    template = templates().get_template("report.html")
    return template.render(outline=outline, run=outline.run, images=[image_source(svg) for svg in figures])
