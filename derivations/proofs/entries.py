"""Write out matrices of a stated size entry by entry, with a symbol for each free entry."""

from typing import Any

import sympy as sp
from sympy.matrices.expressions.kronecker import matrix_kronecker_product

from derivations.errors import Abstain
from derivations.formulas.matrices import Matrix, Reading

_MOST_ROWS, _MOST_TERMS = 16, 100


def by_entries(expr: sp.Expr) -> Any:
    if isinstance(expr, Matrix):
        return _matrix(expr)
    if isinstance(expr, Reading):
        return _reading(expr.operation, _matrix(expr.args[1]), *expr.args[2:])
    return expr.func(*map(by_entries, expr.args)) if expr.has(Reading) else expr


def _reading(operation: str, matrix: sp.Matrix, *indices: sp.Expr) -> sp.Expr:
    if not all(index.is_Integer and 1 <= index <= size for index, size in zip(indices, matrix.shape, strict=False)):
        raise Abstain("an index is not a stated number")
    if operation == "entry":
        return matrix[indices[0] - 1, indices[1] - 1]
    if operation != "eigenvalue":
        return matrix.det() if operation == "det" else matrix.trace()
    values = matrix.eigenvals(multiple=True)
    if sp.Tuple(*values).has(sp.I):
        raise Abstain("the eigenvalues have no real closed form")
    # The k-th largest is the greatest, over all choices of k values, of their least.
    return sp.Max(
        *{sp.Min(*chosen) for chosen in sp.utilities.iterables.multiset_combinations(values, int(indices[0]))}
    )


def _matrix(node: Matrix) -> sp.Matrix:
    if not all(size.is_Integer and size <= _MOST_ROWS for size in node.shape):
        raise Abstain("the size is not a small stated number")
    (rows, columns), operands = node.shape, node.operands
    if node.operation == "named":
        return _named(node)
    if node.operation in ("sum", "stack"):
        first, last = operands[2:] or (sp.S.One, rows)
        if not (first.is_Integer and last.is_Integer and last - first < _MOST_TERMS):
            raise Abstain("the range is not a short stated one")
        parts = [by_entries(operands[0].xreplace({operands[1]: first + i})) for i in range(last - first + 1)]
        return sum(parts, sp.zeros(rows, columns)) if node.operation == "sum" else sp.Matrix(parts)
    operations: dict[str, Any] = {
        "add": lambda a, b: a + b,
        "scale": lambda a, b: a * b,
        "multiply": lambda a, b: a * b,
        "power": lambda a, n: a ** int(n),
        "identity": lambda: sp.eye(rows),
        "ones": lambda: sp.ones(rows, columns),
        "transpose": lambda a: a.T,
        "inverse": lambda a: a.inv(),
        "literal": lambda *entries: sp.Matrix(rows, columns, entries),
        "diag": lambda a: sp.diag(*a),
        "hadamard": lambda a, b: a.multiply_elementwise(b),
        "kron": matrix_kronecker_product,
    }
    if node.operation == "power" and not operands[1].is_Integer:
        raise Abstain("the power is not a stated whole number")
    return operations[node.operation](*map(by_entries, operands))


def _named(node: Matrix) -> sp.Matrix:
    name, kind, *indices = node.operands

    def entry(i: int, j: int) -> sp.Expr:
        place = sorted((i, j)) if kind.name in ("symmetric", "positive") else [i, j]
        return sp.S.Zero if kind.name == "diagonal" and i != j else sp.Symbol(f"{name.name}{indices}{place}", real=True)

    if not all(index.is_number for index in indices):
        raise Abstain("an index is not a stated number")
    return sp.Matrix(*node.shape, entry)
