"""Predictions and extreme eigenvalues from a `Gram`, in float64.

The training matrix is common * 11' + M, where the first term may outweigh the second by any factor. A reflection that
takes the vector of ones to the first axis confines it to one entry. That is Xiao et al.'s Woodbury form (eq. 123-131),
arranged so that what remains is positive definite and Cholesky's method applies.

Errors are estimated by sending random errors of the entries' size through the same solve.
"""

import math
from collections.abc import Callable
from functools import reduce
from operator import add

import numpy as np
from flint import arb
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from numerics import threads
from numerics.errors import DataError
from numerics.estimate import widen
from numerics.gaussian.array_quadrature import EPSILON
from numerics.kernels.answers import Extremes, Predicted, Singular
from numerics.kernels.gram import Gram
from numerics.kernels.inputs import Inputs, rows_named
from numerics.kernels.wide import Wide

# The estimates are of typical errors. With this factor they nearly always cover the error against big floats.
_SAFETY = 8
_PROBES = 6
_DENSE_EIGENVALUES = 150


def largest_eigenvalue(apply: Callable[[np.ndarray], np.ndarray], size: int) -> tuple[float, np.ndarray]:
    """With its vector, for a symmetric map that acts on columns."""
    if size <= _DENSE_EIGENVALUES:
        values, vectors = np.linalg.eigh(apply(np.eye(size)))
    else:
        operator = LinearOperator((size, size), matvec=lambda v: apply(v.reshape(size, 1)), dtype=float)
        start = np.random.default_rng(0).standard_normal(size)
        with threads.lent_to_blas(size):
            values, vectors = eigsh(operator, 1, which="LA", v0=start, tol=1e-12)
    return float(values[-1]), vectors[:, -1]


def blamed(direction: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.abs(direction) >= 0.2 * np.abs(direction).max())


class Solver:
    """Duplicates are merged, which divides their ridge by their number. Inputs whose kernel is zero are left out."""

    def __init__(self, gram: Gram, inputs: Inputs, ridge: arb) -> None:
        self.gram, self.inputs, self.ridge = gram, inputs, ridge
        self.which, columns = inputs.which[: inputs.train], inputs.columns
        self.extra = gram.dropped[:columns] + Wide.of(1, ridge)
        self.copies = np.bincount(self.which)
        self.live = (gram.root[:columns] > 0) & ((gram.own[:columns].mantissa != 0) | (gram.common != 0))
        self._check()
        self.kept = np.flatnonzero(self.live)
        self.rest = gram.rest[:columns] if self.live.all() else gram.rest[np.ix_(self.kept, self.kept)]
        self.root, self.size = gram.root[self.kept], len(self.kept)
        self.diagonal = gram.own[self.kept] + self.extra[self.kept] * (1 / (self.copies[self.kept] * self.root**2)) * (
            1 / gram.unit
        )
        self.top = max(self.diagonal.size().mid(), (gram.scale * float(np.abs(self.rest).max())).mid())
        self.top = self.top if self.top > 0 else gram.scale
        self.weight = float(gram.scale / self.top)
        self.noise = self.weight * gram.noise + 2 * EPSILON
        with threads.lent_to_blas(self.size):
            self._factor()

    def _check(self) -> None:
        unheld = self.extra.mantissa == 0
        if (zero := unheld & ~self.live).any() or not self.live.any():
            named = rows_named(np.flatnonzero((zero | ~self.live)[self.which]), self.inputs.train)
            remedy = "Give a bias or a ridge, or remove zero inputs" if self.live.any() else "Give a bias"
            raise DataError(f"{named}: the kernel is zero there, so it is singular. {remedy}")
        if (repeated := unheld & (self.copies > 1)).any():
            rows = np.flatnonzero(self.which == np.flatnonzero(repeated)[0])
            same = (self.inputs.given[rows] == self.inputs.given[rows[0]]).all()
            kind = "are equal" if same else "are parallel or opposite, and this network cannot tell them apart"
            more = f", and {repeated.sum() - 1} more such groups" if repeated.sum() > 1 else ""
            named = rows_named(rows, self.inputs.train)
            raise DataError(f"{named} {kind}{more}, so the kernel is singular. Remove the repeats, or give a ridge")

    def _reflect(self, columns: np.ndarray) -> np.ndarray:
        return columns - np.outer(self.mirror, self.mirror @ columns)

    def _matrix(self) -> np.ndarray:
        matrix = self.weight * self.rest
        matrix[np.diag_indices(self.size)] += self.diagonal.over(self.top)
        return matrix

    def _factor(self) -> None:
        mirror = np.full(self.size, self.size**-0.5)
        mirror[0] += 1
        self.mirror = mirror / math.sqrt(mirror[0])
        matrix = self._matrix().T
        image = matrix @ self.mirror
        image -= (self.mirror @ image) / 2 * self.mirror
        matrix = linalg.blas.dsyr2(-1.0, self.mirror, image, a=matrix, lower=True, overwrite_a=True)
        corner, self.edge = matrix[0, 0], np.append(0, matrix[1:, 0])
        matrix[:, 0] = np.eye(1, self.size)
        self.lower, failed = linalg.lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
        if failed:
            raise Singular(self._dependent(failed))
        self.through = self._inner(self.edge)
        self.corner = min(float(self.gram.common / self.top) * self.size, 1e300) + corner - self.edge @ self.through
        if not self.corner > 0:
            raise Singular(self._rows(self._reflect((np.eye(1, self.size)[0] - self.through)[:, None])[:, 0]))

    def _dependent(self, failed: int) -> np.ndarray:
        """The rows in the direction along which the factorisation broke down."""
        centred = self._reflect(self._reflect(self._matrix()).T)[1:failed, 1:failed]
        direction = np.zeros((self.size, 1))
        direction[1:failed] = linalg.eigh(centred, subset_by_index=(0, 0))[1]
        return self._rows(self._reflect(direction)[:, 0])

    def _rows(self, direction: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(self.which, self.kept[blamed(direction)]))

    def _inner(self, right: np.ndarray) -> np.ndarray:
        if right.size == self.size:  # for one column, the routines for vectors are several times quicker
            half = linalg.blas.dtrsv(self.lower, right.ravel(), lower=True)
            return linalg.blas.dtrsv(self.lower, half, lower=True, trans=1).reshape(right.shape)
        return linalg.cho_solve((self.lower, True), right, check_finite=False)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """The inverse of the training matrix, without roots and in units of `top`, on columns."""
        turned = self._reflect(right)
        first = (turned[0] - self.through @ turned) / self.corner
        result = self._inner(turned) - np.outer(self.through, first)
        result[0] = first
        return self._reflect(result)

    def weakest(self) -> np.ndarray:
        """The rows that make up the direction in which the kernel is smallest."""
        return self._rows(largest_eigenvalue(self.solve, self.size)[1])

    def extremes(self) -> Extremes:
        gram, root = self.gram, (self.root * np.sqrt(self.copies[self.kept]))[:, None]
        whole = max(self.top.mid(), abs(gram.common).mid())
        diagonal, common, weight = (
            self.diagonal.over(whole)[:, None],
            float(gram.common / whole),
            float(gram.scale / whole),
        )

        def times(v: np.ndarray) -> np.ndarray:
            v = root * v
            return root * (common * v.sum(axis=0) + diagonal * v + weight * (self.rest @ v))

        largest = largest_eigenvalue(times, self.size)[0] * whole * gram.unit
        inverse, direction = largest_eigenvalue(lambda v: self.solve(v / root) / root, self.size)
        smallest = self.top * gram.unit / inverse
        error = _SAFETY * self.noise * float(np.square(root[:, 0] * direction).sum()) * inverse
        shared = gram.drift + _SAFETY * (gram.own_noise + 4 * EPSILON)
        smallest = widen(smallest, smallest * (error + shared))
        # The differences between duplicates, and the inputs left out, have only the ridge and dropout.
        for extra in (self.extra[i : i + 1].size() for i in np.flatnonzero((self.copies > 1) | ~self.live)):
            smallest = smallest.min(widen(extra, extra * shared))
        return Extremes(widen(largest, largest * (shared + _SAFETY * (gram.drift + gram.entry_noise()))), smallest)

    def _unevenness(self) -> tuple[Wide, Wide, arb]:
        """How the summed equations' diagonal, and the root, differ from the first input's, and that diagonal."""
        gram, kept, found = self.gram, self.kept, self.gram.unevenness()
        at = int(np.argmax(gram.root > 0))
        own, extra = (part[at : at + 1] for part in (gram.own, gram.dropped + Wide.of(1, self.ridge)))
        uneven = found.own[kept] + gram.own[kept] * (self.copies[kept] - 1.0)
        uneven += (found.dropped[kept] - found.square[kept] * extra.size()) * self.root**-2 * (1 / gram.unit)
        tilt = found.square[kept] * (1 / (1 + self.root / gram.root[at]))
        return uneven, tilt, own.size() + extra.size() / gram.unit / gram.root[at] ** 2

    def predict(self, labels: np.ndarray) -> Predicted:
        """For the inputs after the training inputs, from labels shaped (training input, column)."""
        gram, inputs, kept = self.gram, self.inputs, self.kept
        test, sign = inputs.which[inputs.train :], inputs.sign[inputs.train :]
        sizes = 2.0 ** np.frexp(np.abs(labels).max(axis=0))[1].clip(-1000, 1000)
        signed, targets = (
            labels / sizes * inputs.sign[: inputs.train, None],
            np.zeros((inputs.columns, labels.shape[1])),
        )
        np.add.at(targets, self.which, signed)
        copies, first = self.copies[kept], gram.root[gram.root > 0][0]
        targets = targets[kept] / (copies * self.root / first)[:, None]
        alpha, lengths = self.solve(targets), np.linalg.norm(copies[:, None] * targets, axis=0)
        between = gram.rest[test] if self.live.all() else gram.rest[np.ix_(test, kept)]
        twin = np.where(np.isin(test, kept), np.searchsorted(kept, test), -1)

        # The sum of alpha is far smaller than alpha. The sum of the equations gives it without cancellation.
        uneven, tilt, reference = self._unevenness()
        share = gram.common / (int(copies.sum()) * gram.common + reference) if gram.common != 0 else arb(0)
        unevenness, tilted, sums = uneven.size(), tilt.size(), copies @ self.rest
        total = np.array([math.fsum(column) for column in signed[self.live[self.which]].T])

        def terms(alpha: np.ndarray) -> list[Wide]:
            own = gram.own[test][:, None] * (alpha[twin] * (twin >= 0)[:, None]) * (1 / self.top)
            rest = Wide.of(between @ alpha - float(share) * (sums @ alpha), gram.scale / self.top)
            return [own, rest, Wide.of(-uneven.over(unevenness) @ alpha, share * unevenness / self.top)]

        moved = Wide.of(-(tilt.over(tilted) * copies) @ targets, share * tilted)
        parts = [*terms(alpha), Wide.of(total, share), moved]
        length = np.linalg.norm(alpha, axis=0)
        probes = reduce(add, terms(self.solve(np.random.default_rng(0).standard_normal((self.size, _PROBES)))))
        spread = reduce(add, (abs(probes[:, k : k + 1]) for k in range(_PROBES))) * (self.noise / _PROBES)
        rounded = gram.root_noise + 2 * EPSILON * tilted
        own_noise = (
            gram.own_noise * gram.own.size()
            + 4 * EPSILON * unevenness
            + 2 * gram.root_noise * self.extra.size() / gram.unit / first**2
        )
        errors = spread * (length + lengths) + Wide.of(
            length, gram.scale / self.top * (gram.noise + EPSILON * float(np.abs(between).max()))
        )
        errors += Wide.of(lengths, share * rounded) + Wide.of(length, share * own_noise / self.top)
        # An error in the common term moves every column by the sum of its alpha, and hardly changes their order.
        summed = reduce(add, map(abs, parts[2:])) + Wide.of(np.abs(sums @ alpha), share * gram.scale / self.top)
        shift = summed * (gram.common_noise / abs(gram.common) * (1 - int(copies.sum()) * share) if share != 0 else 0.0)
        # With nothing added to the diagonal, a training input gets its own label back.
        open_ended = ((twin < 0) | (self.extra[kept[twin]].mantissa != 0))[:, None] * 1.0
        parts = [*(part * open_ended for part in parts), Wide.of(targets[twin] * (1 - open_ended))]
        outer, errors = (sign * gram.root[test] / first)[:, None], errors * (_SAFETY * open_ended)
        best, margin = _leaders([part * outer * sizes for part in parts], errors * np.abs(outer) * sizes)
        errors += abs(shift) * open_ended + reduce(add, map(abs, parts)) * (gram.drift * open_ended + 4 * EPSILON)
        return Predicted(reduce(add, parts) * outer * sizes, errors * np.abs(outer) * sizes, best, margin, twin < 0)


def _leaders(parts: list[Wide], errors: Wide) -> tuple[np.ndarray, np.ndarray]:
    """Each row's largest column, and its lead in units of the errors. A part that all columns share cancels exactly."""
    rows, columns = errors.mantissa.shape
    best, every = np.zeros(rows, dtype=int), np.arange(rows)
    parts = [part * np.ones((rows, columns)) for part in parts]
    for _ in range(columns + 1):
        lead = reduce(add, (part - part[every, best][:, None] for part in parts))
        ahead = np.where(lead.mantissa > 0, lead.log10(), -np.inf)
        if not (lead.mantissa > 0).any():
            break
        best = np.where((lead.mantissa > 0).any(axis=1), ahead.argmax(axis=1), best)
    with np.errstate(invalid="ignore"):
        margins = np.nan_to_num(lead.log10() - (errors + errors[every, best][:, None]).log10(), nan=-np.inf)
    margins[every, best] = np.inf
    return best, 10 ** margins.min(axis=1).clip(-20, 20)
