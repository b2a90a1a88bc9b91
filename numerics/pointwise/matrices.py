"""Ball matrices for checking identities: random ones with a property, and what FLINT does not offer by name."""

import operator
import random
from collections.abc import Callable

from flint import acb_mat, arb, arb_mat, fmpq, fmpq_mat


def filled(rows: int, columns: int, entry: Callable[[int, int], arb | int]) -> arb_mat:
    return arb_mat([[entry(i, j) for j in range(columns)] for i in range(rows)])


def drawn(rows: int, columns: int, kind: str, seed: str, *, uneven: bool = False) -> fmpq_mat:
    """A random rational matrix that is symmetric, positive, orthogonal, diagonal or, with no `kind`, anything.

    An `uneven` one has entries of very different sizes, so it is close to a sparse or a singular matrix.
    """
    draw = random.Random(seed)
    plain = fmpq_mat(rows, columns, [draw.choice((-1, 1)) * draw.randint(1, 99) for _ in range(rows * columns)]) / 32
    if uneven:
        share = draw.choice((0.15, 0.3, 0.6))
        sizes = [fmpq(1, 1 if draw.random() < share else 10 ** draw.choice((3, 6))) for _ in plain.entries()]
        plain = fmpq_mat(rows, columns, [entry * size for entry, size in zip(plain.entries(), sizes, strict=True)])
    if not kind:
        return plain

    def diagonal(entry: Callable[[int], fmpq | int]) -> fmpq_mat:
        return fmpq_mat(rows, rows, [entry(i) if i == j else 0 for i in range(rows) for j in range(rows)])

    unit, skew = diagonal(lambda _: 1), plain - plain.transpose()
    return {
        "symmetric": lambda: plain + plain.transpose(),
        "positive": lambda: plain * plain.transpose() + unit / (10**12 if uneven else 32),
        "diagonal": lambda: diagonal(lambda i: plain[i, i]),
        # Cayley's transform, and reflections so that the determinant takes both signs.
        "orthogonal": lambda: (unit - skew) * (unit + skew).inv() * diagonal(lambda _: draw.choice((-1, 1))),
    }[kind]()


def inverse(matrix: arb_mat) -> arb_mat:
    return matrix.inv(nonstop=True)


def power(matrix: arb_mat, exponent: int) -> arb_mat:
    return (matrix if exponent >= 0 else inverse(matrix)) ** abs(exponent)


def hadamard(a: arb_mat, b: arb_mat) -> arb_mat:
    return filled(a.nrows(), a.ncols(), lambda i, j: a[i, j] * b[i, j])


def kron(a: arb_mat, b: arb_mat) -> arb_mat:
    rows, columns = b.nrows(), b.ncols()
    return filled(
        a.nrows() * rows, a.ncols() * columns, lambda i, j: a[i // rows, j // columns] * b[i % rows, j % columns]
    )


def eigenvalue(matrix: arb_mat, rank: int) -> arb:
    """The `rank`-th largest, or NaN if the eigenvalues are not all real."""
    if not 1 <= rank <= matrix.nrows() or not all(entry.is_finite() for entry in matrix.entries()):
        return arb.nan()
    values = acb_mat(matrix).eig(multiple=True, nonstop=True)
    if not all(value.is_finite() and value.imag.contains(0) for value in values):
        return arb.nan()
    low, high = (sorted(ends)[-rank] for ends in zip(*((v.real.lower(), v.real.upper()) for v in values), strict=True))
    return low.union(high)


def operations(rows: int, columns: int) -> dict[str, Callable[..., arb_mat]]:
    """By name, those whose result has this shape."""
    return {
        "add": operator.add,
        "scale": lambda number, matrix: matrix * number,
        "multiply": operator.mul,
        "identity": lambda: filled(rows, rows, lambda i, j: int(i == j)),
        "ones": lambda: filled(rows, columns, lambda i, j: 1),
        "transpose": arb_mat.transpose,
        "inverse": inverse,
        "literal": lambda *entries: arb_mat(rows, columns, entries),
        "diag": lambda column: filled(rows, rows, lambda i, j: column[i, 0] if i == j else 0),
        "hadamard": hadamard,
        "kron": kron,
    }
