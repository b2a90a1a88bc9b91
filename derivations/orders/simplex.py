"""Linear programs in exact rationals, by the simplex method with Bland's rule, which cannot cycle."""

from collections.abc import Sequence
from fractions import Fraction

from flint import fmpq

Vector = Sequence[Fraction]


def cheapest_combination(columns: Sequence[Vector], target: Vector, costs: Sequence[int]) -> list[Fraction] | None:
    """Weights >= 0 that combine the columns into the target at the least cost, or None. No cost is negative."""
    size = len(columns)
    rows = [
        [(-1 if goal < 0 else 1) * fmpq(x.numerator, x.denominator) for x in (*(c[i] for c in columns), goal)]
        for i, goal in enumerate(target)
    ]
    # A basic variable numbered past the columns is artificial.
    basis = list(range(size, size + len(rows)))

    def pivot(row: int, column: int) -> None:
        rows[row] = lead = [x / rows[row][column] for x in rows[row]]
        for i, other in enumerate(rows):
            if i != row and other[column]:
                rows[i] = [a - other[column] * b if b else a for a, b in zip(other, lead, strict=True)]
        basis[row] = column

    def minimise(prices: Sequence[int]) -> None:
        while True:
            priced = [(prices[b], row) for b, row in zip(basis, rows, strict=True) if prices[b]]
            column = next(
                (
                    j
                    for j in range(size)
                    if prices[j] < sum((price * row[j] for price, row in priced if row[j]), fmpq())
                ),
                None,
            )
            if column is None:
                return
            pivot(min((row[-1] / row[column], basis[i], i) for i, row in enumerate(rows) if row[column] > 0)[2], column)

    minimise([0] * size + [1] * len(rows))
    for i in (i for i, b in enumerate(basis) if b >= size):
        if rows[i][-1]:
            return None
        if (column := next((j for j in range(size) if rows[i][j]), None)) is not None:
            pivot(i, column)
    minimise([*costs, *[0] * len(rows)])
    weights = dict(zip(basis, (Fraction(int(row[-1].p), int(row[-1].q)) for row in rows), strict=True))
    return [weights.get(j, Fraction(0)) for j in range(size)]


def smallest_point(rows: Sequence[tuple[Vector, Fraction]], prices: Sequence[int]) -> list[Fraction] | None:
    """The x with the least sum of price * |x| such that row . x >= bound for each (row, bound), or None."""
    size = len(prices)
    columns = [[sign * row[j] for row, _ in rows] for sign in (1, -1) for j in range(size)]
    columns += [[Fraction(-(i == k)) for i in range(len(rows))] for k in range(len(rows))]
    weights = cheapest_combination(columns, [bound for _, bound in rows], [*prices, *prices, *[0] * len(rows)])
    return None if weights is None else [weights[j] - weights[size + j] for j in range(size)]
