"""First values that name their index or time, as in x(t = 0) = 1, in plain text and in LaTeX."""

import re

from derivations.common.errors import InputError

_NAMED = re.compile(
    r"(?<=[A-Za-z\d}'])(\s*(?:\\left)?\()\s*(\\?[A-Za-z]+)\s*=\s*"
    r"(?=(?:-?[\d./]+|\\?[A-Za-z]+(?:_\{?\d\}?)?)\s*(?:\\right)?\)[\s&]*=)"
)


def without_named_times(text: str, index: str | None = None) -> str:
    """Refuse another name than a known index. In y(a = 0), a could be a parameter.

    >>> without_named_times("x(t = 0) = 1", "t")
    'x(0) = 1'
    """

    def bracket(found: re.Match[str]) -> str:
        name = found[2].removeprefix("\\")
        if index is not None and index not in (name, "l" if name == "ell" else name):
            raise InputError(
                f"a first value names {name}, but the equations run over {index}. "
                "Write the same letter in the terms of the equations"
            )
        return found[1]

    return _NAMED.sub(bracket, text)
