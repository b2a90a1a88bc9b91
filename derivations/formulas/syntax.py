"""Turn a formula's text into Python's syntax tree, which is only ever inspected and never run."""

import ast
import keyword
import re
import warnings
from collections.abc import Set

from derivations import limits
from derivations.common.errors import InputError
from derivations.formulas.spelling import normalise
from derivations.formulas.tree import BINDERS

# Python's keywords (lambda above all) are good names in mathematics, so they are marked while Python parses.
_MARK = "__kw"
_PRIME = "__prime"
_KEYWORD = re.compile(rf"\b({'|'.join(keyword.kwlist)})\b")
TOO_DEEP = f"it is nested deeper than the limit of {limits.FORMULA_NESTING}"


def names_in(text: str) -> list[str]:
    """The names that a formula uses as values, in order of appearance."""
    syntax = syntax_tree(text)[1]
    called = {id(node.func) for node in ast.walk(syntax) if isinstance(node, ast.Call)}
    for call in ast.walk(syntax):
        if variables := averaged_over(call):
            inside = (*ast.walk(call.args[0]), *variables)  # type: ignore[attr-defined]
            called |= {id(n) for n in inside if isinstance(n, ast.Name) and n.id in {v.id for v in variables}}
    found = [node for node in ast.walk(syntax) if isinstance(node, ast.Name) and id(node) not in called]
    return list(dict.fromkeys(unmarked(node.id).rstrip("'") for node in sorted(found, key=lambda n: n.col_offset)))


def depends_on(node: ast.AST, names: Set[str]) -> bool:
    """Whether one of the names stands in it as a value, outside any sum or the like that runs over that name."""
    match node:
        case ast.Name(id=name):
            return unmarked(name).rstrip("'") in names
        case ast.Call(func=ast.Name(id=head), args=[body, ast.Name(id=variable), *ends]) if head in BINDERS:
            return depends_on(body, names - {unmarked(variable)}) or any(depends_on(end, names) for end in ends)
        case ast.Call(args=arguments):
            return any(depends_on(argument, names) for argument in arguments)
        case ast.Subscript(slice=index):
            return depends_on(index, names)
    return any(depends_on(child, names) for child in ast.iter_child_nodes(node))


def unmarked(source: str) -> str:
    return source.replace("**", "^").replace(_MARK, "").replace(_PRIME, "'")


def source_of(source: str, node: ast.expr) -> str:
    """The text of a node of `syntax_tree`."""
    return unmarked(source[node.col_offset : node.end_col_offset])


def _depth(text: str) -> int:
    return text.count("(") - text.count(")")


def syntax_tree(text: str) -> tuple[str, ast.expr]:
    source = _KEYWORD.sub(rf"\1{_MARK}", normalise(text)).replace("^", "**").replace("'", _PRIME)
    if "piecewise" in source:
        source = re.sub(r"(?<![<>=!])=(?!=)", lambda sign: "==" if _depth(source[: sign.start()]) else "=", source)
    if not source:
        raise InputError("it is empty")
    if source.count("(") != source.count(")"):
        raise InputError(f"it has {source.count('(')} '(' and {source.count(')')} ')'")
    try:
        with warnings.catch_warnings(action="ignore"):
            return source, ast.parse(source, mode="eval").body
    except SyntaxError as error:
        near = unmarked(source[max(0, (error.offset or 1) - 8) :])[:16]
        if "too many nested" in str(error):
            raise InputError(TOO_DEEP) from error
        if re.search(r"(?<![<>=!])=(?!=)", source):
            raise InputError("a formula is needed here, not an equation. Give only its right side") from error
        raise InputError(f"it cannot be read near '{near}'") from error
    except (RecursionError, MemoryError, ValueError) as error:
        raise InputError(TOO_DEEP) from error


def averaged_over(node: ast.AST) -> list[ast.Name]:
    """The variables of a call to gaussian(...), if the node is one with the right number of arguments."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "gaussian"):
        return []
    places = node.args[1 : {3: 2, 6: 3}.get(len(node.args), 1)]
    variables = [place for place in places if isinstance(place, ast.Name)]
    return variables if len(variables) == len(places) else []
