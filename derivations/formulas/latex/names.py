"""Names as a mathematician writes them, and the check that users' notation is notation and nothing more."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import lru_cache

from derivations.common.errors import InputError
from derivations.formulas.latex.boxes import Binding, Box, at_least, scripted, width_of
from derivations.formulas.latex_reader.vocabulary import ACCENTS
from derivations.formulas.spelling import plain

_LETTERS = """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi
rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi
Omega ell"""
_LIKE_LATIN = {
    "Alpha": "A", "Beta": "B", "Epsilon": "E", "Zeta": "Z", "Eta": "H", "Iota": "I", "Kappa": "K", "Mu": "M",
    "Nu": "N", "Omicron": "O", "Rho": "P", "Tau": "T", "Chi": "X", "omicron": "o",
}  # fmt: skip
GREEK = {name: f"\\{name}" for name in _LETTERS.split()} | _LIKE_LATIN
_FIXED = {
    "oo": r"\infty", "inf": r"\infty", "infinity": r"\infty", "euler_gamma": r"\gamma_{\mathrm{E}}",
    "sigma_w2": r"\sigma_{w}^{2}", "sigma_b2": r"\sigma_{b}^{2}",
}  # fmt: skip
_RAISED = {"star": "*", "prime": r"\prime"}

# What notation may use. Nothing here reads a file, defines a command or leaves mathematics.
_SIGNS = "infty partial nabla star ast prime top dagger perp langle rangle | , ; !"
_FUNCTIONS = "max min sup inf log ln exp sin cos tan tanh det"
_OPERATORS = {"+", "-", "/", r"\pm", r"\cdot", r"\times", r"\circ", r"\odot", r"\otimes"}
_SYMBOLS = {*GREEK.values(), *(f"\\{name}" for name in f"{_SIGNS} {_FUNCTIONS}".split()), *_OPERATORS, *"()[],.*|;:=<>"}
_FONTS = "mathrm mathit mathbf mathsf mathtt mathcal mathbb mathfrak boldsymbol operatorname text"
_OF_ONE = {
    f"\\{name}" for name in (*_FONTS.split(), *ACCENTS, "sqrt", "vec", "check", "overline", "widehat", "widetilde")
}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_LONGEST_NOTATION = 160


def spelt_plainly(text: str) -> str:
    """With χ₁ as chi_1. Text that cannot be part of a formula stays as it is."""
    try:
        return plain(text)
    except InputError:
        return text


def _symbol(word: str) -> str | None:
    """One letter, perhaps with an accent, as in Tdot."""
    if len(word) == 1 or (word in GREEK and word not in _LIKE_LATIN):
        return GREEK.get(word, word)
    accent = next((a for a in ACCENTS if word.endswith(a) and _symbol(word.removesuffix(a))), None)
    return rf"\{accent}{{{_symbol(word.removesuffix(accent))}}}" if accent else None


def _subscript(word: str) -> str:
    if word in ("inf", "oo", "infinity"):
        return _FIXED[word]
    return _symbol(word) or (word if len(re.sub(r"\d", "", word)) <= 2 else rf"\mathrm{{{word}}}")


def _spelt(name: str) -> str:
    """q_ab_star has the subscript ab and a star; a0 is a_0; a name made of words stays as it is, upright."""
    if name in _FIXED:
        return _FIXED[name]
    head, *parts = re.sub(r"^([A-Za-z]+)(\d)", r"\1_\2", name).split("_")
    symbol = _symbol(head)
    if symbol is None or not all(parts):
        return r"\mathrm{" + name.replace("_", r"\_") + "}"
    for accent in (part for part in parts if part in ACCENTS):
        symbol = rf"\{accent}{{{symbol}}}"
    above = "".join(_RAISED[part] for part in parts if part in _RAISED)
    rest = [part for part in parts if part not in (*_RAISED, *ACCENTS)]
    # C_q_ab is the free constant of q_ab.
    below = _spelt("_".join(rest)) if head == "C" and len(rest) > 1 else ",".join(map(_subscript, rest))
    return symbol + "".join(f"{mark}{{{script}}}" for mark, script in (("_", below), ("^", above)) if script)


class _Notation:
    """Reads notation by a grammar that TeX is sure to accept, and writes it again with every argument in braces."""

    def __init__(self, latex: str) -> None:
        self.tokens = _TOKEN.findall(re.sub(r"'+", lambda primes: "^{" + r"\prime" * len(primes[0]) + "}", latex))[::-1]

    def sequence(self) -> list[str]:
        items = []
        while self.tokens and self.tokens[-1] != "}":
            item = self.atom()
            # TeX sees through the braces around an accent, and would find a double script.
            marks = set(item)
            while self.tokens and self.tokens[-1] in ("^", "_"):
                if (mark := self.tokens.pop()) in marks:
                    raise ValueError
                marks.add(mark)
                item += mark + self.argument()
            items.append(item)
        return items

    def argument(self) -> str:
        atom = self.atom()
        return atom if atom.startswith("{") else f"{{{atom}}}"

    def atom(self) -> str:
        token = self.tokens.pop()
        if token == "{":
            inner = self.sequence()
            self.tokens.pop()
            return f"{{{_joined(inner)}}}"
        if token in _OF_ONE:
            argument = self.argument()
            if token in (r"\text", r"\operatorname") and not re.fullmatch(r"\{[A-Za-z0-9,.-]+\}", argument):
                raise ValueError
            return token + argument
        if token in _SYMBOLS or (token.isascii() and token.isalnum()):
            return token
        raise ValueError


def _joined(items: list[str]) -> str:
    return "".join(f"{item} " if re.search(r"\\[A-Za-z]+$", item) else item for item in items).strip()


@lru_cache(maxsize=4096)
def notation_box(latex: str) -> Box | None:
    """None if it uses anything but letters, digits, accents, fonts, scripts and common signs."""
    reader = _Notation(latex[:_LONGEST_NOTATION].strip().strip("$"))
    try:
        items = reader.sequence()
    except (ValueError, IndexError):
        return None
    if reader.tokens or not items or len(latex) > _LONGEST_NOTATION:
        return None
    depth, outside = 0, []
    for item in items:
        if depth == 0 and item[0] not in "([":
            outside.append(item)
        depth += (item[0] in "([") - (item[0] in ")]")
    # Squared, neither 1 - c nor cos b can do without brackets.
    if _OPERATORS.intersection(outside):
        return _box(_joined(items), Binding.SUM)
    return _box(_joined(items), Binding.PRODUCT if len(outside) > 1 else None)


def _ungrouped(latex: str) -> str:
    while (shorter := re.sub(r"\{[^{}]*\}", "", latex)) != latex:
        latex = shorter
    return latex


def _box(latex: str, binding: Binding | None = None) -> Box:
    width = width_of(latex)
    raised = "^" in re.sub(r"_\{(?:[^{}]|\{[^{}]*\})*\}", "", latex)
    if binding is None:
        binding = Binding.POWER if raised else Binding.ATOM
    return Box(latex, width if latex.startswith(r"\mathrm") else 0.5 + 0.6 * width, binding)


def name_box(name: str, notation: Mapping[str, str], bound: Set[str] = frozenset()) -> Box:
    """Notation that is not allowed is passed over. A label that would seem to hold a `bound` letter is set upright."""
    if name.endswith("'"):
        stem = at_least(Binding.ATOM, name_box(name.rstrip("'"), notation, bound))
        return scripted(stem, above=Box(r"\prime" * name.count("'"), 1))
    box = (notation_box(notation[name]) if name in notation else None) or _box(_spelt(name))
    for label in name.split("_")[1:]:
        if not bound.isdisjoint(label):
            box = replace(box, latex=box.latex.replace(f"_{{{label}}}", rf"_{{\mathrm{{{label}}}}}"))
    return box


def at_index(names: Sequence[str], index: str, derived: Sequence[str] = ()) -> dict[str, str]:
    """Notation for the variables of a recursion: x_n, or x^{(n)} if any of them has a subscript of its own."""
    spelt, at = {name: _spelt(name) for name in (*names, *derived)}, _spelt(index)
    script = f"^{{({at})}}" if any("_" in _ungrouped(spelt[name]) for name in names) else f"_{{{at}}}"
    return {name: latex if script[0] in _ungrouped(latex) else latex + script for name, latex in spelt.items()}


def reindexed(box: Box, index: Callable[[str], str | None]) -> Box | None:
    """A variable at another index, if its notation shows one. `index` turns the old one into the new."""
    found = re.search(r"\^\{\(([a-z]|\\[a-z]+)\)\}", box.latex) or re.search(r"_\{([a-z]|\\ell)\}$", box.latex)
    if not found or (new := index(found[1])) is None:
        return None
    return Box(box.latex[: found.start(1)] + new + box.latex[found.end(1) :], box.width + 1.5, box.binding)
