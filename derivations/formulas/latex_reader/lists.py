"""Lists of whole numbers with dots, as in n = 1, 2, ..., written as ranges. Plain text has them too."""

import re

from derivations.common.errors import InputError
from derivations.formulas.latex_reader.tokens import is_latex

_LISTED_INDICES = re.compile(
    r"(?<![\w_^{])(\\ell|[A-Za-z])\s*=\s*(-?\d{1,9}(?:\s*,\s*-?\d{1,9})*)\s*,?\s*(?:\.\.\.|…|\\[lc]?dots[bc]?)"
    # The last index, if the list has one.
    r"(?:\s*,?\s*(\\infty|∞|\w+(?:\s*[-+]\s*\d+)?)"
    r"(?=(?:\s|~|\\[ ,;:!])*(?:$|[,;$)]|\.(?!\d)|\\(?:\\|\]|\)|end\b|right\)|q?quad|label|nonumber|(?:no)?tag\b))"
    r"|\s+(?:and|if|with|where)\s))?"
)
# The j of 'for j, k = 1, 2, ...'.
_OTHER_NAME = re.compile(
    r"(?:quad|forall|for[ a-z]*\}|\\text\w*\{[^{}]*\}|(?<!\\)[,(&])(?:\s|~|\\[ ,;:])*[A-Za-z]\s*,\s*$"
)
_RELATION = re.compile(r"[=<>≤≥∈]|\\(?:[lgn]eq?|[lg]eqslant|in|to|forall)(?![a-z])")


def with_lowest_index(text: str, index: str | None = None) -> str:
    """Write n = 1, 2, ... as n >= 1, and n = 1, ..., 5 as 1 <= n <= 5.

    Any other list is refused, and so is one of another name than a known index.
    """

    def as_bound(found: re.Match[str]) -> str:
        if index is not None and not _is_index(found[1], index):
            raise InputError(f"in '{found[0]}', {found[1]} is not the index. List its values under parameters")
        first, last = _ends(found)
        return f"{first} <= {found[1]} <= {last}" if last else f"{found[1]} >= {first}"

    return _LISTED_INDICES.sub(as_bound, _without_set_braces(text))


def with_whole_ranges(text: str, index: str) -> str:
    """As `with_lowest_index`, for a claim. A listed name that is not the index is declared whole."""

    def as_bound(found: re.Match[str]) -> str:
        first, last = _ends(found)
        if _is_index(found[1], index):
            return with_lowest_index(found[0])
        whole, joint = (r"\text{integer }", r"\text{ and }") if is_latex(text) else ("integer", "and")
        return f"{whole} {found[1]} >= {first}" + (f" {joint} {found[1]} <= {last}" if last else "")

    return _LISTED_INDICES.sub(as_bound, _without_set_braces(text))


def _without_set_braces(text: str) -> str:
    return re.sub(r"(?:\\in|∈| in )\s*\\?\{(\s*-?\d[^{}]*?(?:\.\.\.|…|dots)[^{}]*?)\s*\\?\}", r" = \1", text)


def _is_index(written: str, index: str) -> bool:
    return written == index or (written == "\\ell" and index in ("l", "ell"))


def _ends(listed: re.Match[str]) -> tuple[int, str]:
    """Return the first of the listed numbers, and the last if there is one."""
    first, *later = map(int, listed[2].split(","))
    if later != [*range(first + 1, first + 1 + len(later))]:
        raise InputError(f"'{listed[0]}' does not go up in steps of 1. Write the cases with piecewise(...) or mod(...)")
    if is_latex(listed.string) and _OTHER_NAME.search(listed.string[: listed.start()][-40:]):
        raise InputError(f"'{listed[0]}' could be about the name before it too. Give each name its own range")
    if listed[3] not in (None, "oo", "∞", "\\infty"):
        return first, listed[3]
    rest = listed.string[listed.end() :]
    has_other_end = re.match(r"\s*,(?:\s|\\[ ,;])*(?:[\w({]|\\(?!end|label|right|nonumber|(?:no)?tag\b)[a-z])", rest)
    has_other_end = has_other_end if is_latex(listed.string) and not _RELATION.search(rest) else None
    if (not listed[3] and has_other_end) or re.match(r"[\w.]", rest.removeprefix(".")):
        raise InputError(f"it is not clear where '{listed[0]}' ends. Write the range with <=")
    return first, ""
