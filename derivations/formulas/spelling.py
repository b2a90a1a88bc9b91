"""Turn a formula as people type or paste it into one spelling, and refuse what could be read two ways."""

import re
import unicodedata

from derivations.errors import InputError

_SIGNS = {
    "−": "-", "–": "-", "—": "-", "‐": "-", "‑": "-", "·": "*", "⋅": "*", "×": "*", "∙": "*", "∗": "*", "÷": "/",
    "⁄": "/", "∕": "/", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "→": "->", "⟶": "->", "∼": "~",
    "∞": " oo ", "ℓ": "l", "𝒪": "O", "½": "(1/2)", "¼": "(1/4)", "¾": "(3/4)", "⅓": "(1/3)", "⅔": "(2/3)",
    "\u200b": "", "\ufeff": "", "\u2060": "",
}  # fmt: skip
_SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˡ⁽⁾ᐟ", "0123456789+-nl()/", strict=True))
_SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉ₐₙₗₖₘ", "0123456789anlkm", strict=True))

_AMBIGUOUS = (
    (r"\\|[{}$]|[\x00-\x08\x0b\x0c\x0e-\x1f]|\t(?=heta|an|imes|ext)", "LaTeX is not read. Write \\frac{a}{b} as a/b, and x^{n} as x^(n)"),
    (r"#", "'#' has no meaning in a formula. Put a comment outside the quotes"),
    (r"(?<!\*)\*\s*[-+]|(?<!\*)\*\s*(?:$|[)/^,=<>~])|\^\s*\*|\*\s+\*",
     "a star that is part of a name, as in q* - 1, cannot be told from a product. Write q_star, or q*(-1)"),
    (r"≈", "'≈' does not say how close. Write a ~ b for a ratio that tends to 1, or a = b + O(g)"),
    (r"≲|≳", "write a ≲ b as a = O(b), and a ≳ b as a = Omega(b)"),
    (r"!(?!=)", "write n! as factorial(n)"),
    (r"\|", "write |x| as abs(x)"),
    (r"\.\.\.|…", "'...' does not say how large the rest is. Write the remainder as O(g)"),
    (r"['\"′’]", "a prime or quote has no meaning in a formula. Write diff(f, x) or next(x)"),
    (r"%", "write a remainder after division as mod(a, b), and a percentage as a fraction"),
)  # fmt: skip

_NUMBER = r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_JUXTAPOSED = re.compile(rf"(?>{_NUMBER})\s*[A-Za-z_(]\w*|\)\s*[\w(]\w*|(?<![\w.])\w+\s+\w+")


def _letter(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character)
    match = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(plain[0], ""))
    if not match:
        return plain
    name = match[2].lower().replace("lamda", "lambda")
    return name.capitalize() if match[1] == "CAPITAL" else name


def plain(text: str) -> str:
    """ASCII for pasted symbols: χ₁ becomes chi_1, x² becomes x^(2), and √2 becomes sqrt(2)."""
    text = text.translate(str.maketrans(_SIGNS))
    text = re.sub(f"[{''.join(_SUPERSCRIPTS)}]+", lambda m: f"^({''.join(_SUPERSCRIPTS[c] for c in m[0])})", text)
    text = re.sub(f"_?([{''.join(_SUBSCRIPTS)}]+)", lambda m: f"_{''.join(_SUBSCRIPTS[c] for c in m[1])}", text)
    text = "".join(c if c.isascii() else _letter(c) for c in text)
    text = re.sub(r"√\s*(\d+\.?\d*|[A-Za-z_]\w*+(?!\s*\())", r"sqrt(\1)", text)
    return re.sub(r"√\s*\(", "sqrt(", text)


def normalise(text: str) -> str:
    """The formula in plain spelling on one line. Raises `InputError` if it could be misread."""
    text = plain(text)
    for pattern, remedy in _AMBIGUOUS:
        if re.search(pattern, text):
            raise InputError(remedy)
    text = " ".join(text.split())
    if stray := re.search(r"[^\x20-\x7e]", text):
        raise InputError(f"the character {stray[0]!r} has no meaning in a formula")
    if pair := _JUXTAPOSED.search(text):
        raise InputError(f"'{pair[0]}' has no operator. Write products with *, as in 2*x, and functions as log(x)")
    return text
