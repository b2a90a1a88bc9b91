"""Kernels, spectra and predictions with enough digits: in float64 where that will do, and else in big floats."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TypeVar

import numpy as np

from numerics import threads
from numerics.errors import DataError, OutOfReach
from numerics.estimate import log10_size, precision
from numerics.kernels import bigfloat, propagate
from numerics.kernels.answers import Extremes, Predicted, Singular, digits_of
from numerics.kernels.gram import Gram
from numerics.kernels.inputs import Inputs, rows_named
from numerics.kernels.solving import Solver
from numerics.kernels.wide import Wide
from numerics.network import Network, exactly

# With fewer digits than this, big floats are worth this many seconds.
_PATIENCE = ((8, 120.0), (10, 2.0))
LEAST_DIGITS = 2
# An entry near zero has fewer digits of its own than the kernel. For a few inputs, a moment in big floats mends that.
_FEW, _MOMENT = 50, 0.05
# Enough for the big-float scale of a float64 matrix, after a power as high as the greatest depth.
_SCALE_DIGITS = 28

Answer = TypeVar("Answer", Extremes, Predicted)


@contextmanager
def working() -> Iterator[None]:
    """The precision and the threads with which the methods of a `Problem` are to be called."""
    with precision(_SCALE_DIGITS), threads.taken_from_blas():
        yield


def _budget(digits: int) -> float:
    return next((seconds for enough, seconds in _PATIENCE if digits < enough), 0.0)


@dataclass(frozen=True)
class Problem:
    """`x` holds the training inputs, of which there are `train`, and then any test inputs."""

    network: Network
    x: np.ndarray
    train: int
    progress: propagate.Progress | None = None

    def inputs(self, shallowest: int) -> Inputs:
        propagate.check_size(self.network, self.x.shape, self.train)
        return Inputs.of(self.network, self.x, self.train, shallowest)

    def grams(
        self, inputs: Inputs, depths: Sequence[int], precise: bool = True, partly: bool = False
    ) -> Iterator[tuple[Gram, Gram]]:
        return propagate.grams(self.network, inputs, depths, precise, self.progress, partly)

    def kernels(self, depth: int) -> tuple[list[np.ndarray | Wide], int]:
        """The NNGP and the NTK, and their digits, counted from the size of the diagonal."""
        inputs, grams, digits, typical, reason = self.inputs(depth), None, 0, 0, None
        try:
            grams = next(self.grams(inputs, [depth], precise=False))
            digits, typical = entry_digits(grams), entry_digits(grams, margin=1)
        except OutOfReach as error:
            reason = error
        matrices, budget = [gram.dense(inputs) for gram in grams or ()], _budget(typical)
        if len(self.x) < _FEW and any(isinstance(m, np.ndarray) and np.abs(m).min() < 1e-2 * m.max() for m in matrices):
            budget = max(budget, _MOMENT)
        if found := bigfloat.settle(self.network, inputs, depth, lambda kernel: kernel, 40, budget):
            return [wide.array() if wide.fits else wide for wide in map(Wide.of_balls, found)], max(digits, 13)
        if digits < LEAST_DIGITS:
            raise self._refusal(reason or "rounding has spoilt the kernels")
        if grams and (rows := np.flatnonzero(np.isin(inputs.which, grams[0].aside))).size:
            parts, own_digits = Problem(self.network, self.x[rows], len(rows)).kernels(depth)
            return [_with_part(*pair, rows) for pair in zip(matrices, parts, strict=True)], min(digits, own_digits)
        return matrices, digits

    def _refusal(self, reason: object) -> OutOfReach:
        return OutOfReach(
            f"for {self.network.nonlinearity.name} on these inputs, {reason}. "
            "Big floats would not settle it in two minutes"
        )

    def spectra(self, depth: int, ridge: Fraction) -> list[Extremes]:
        question = bigfloat.extremes(partial(exactly, ridge))
        return self._answers(depth, ridge, Solver.extremes, question, lambda answer, _: bigfloat.as_extremes(answer))

    def predictions(self, depth: int, labels: np.ndarray, ridge: Fraction) -> list[Predicted]:
        question = bigfloat.predictions(labels, partial(exactly, ridge))
        return self._answers(depth, ridge, lambda solver: solver.predict(labels), question, bigfloat.as_predicted)

    def _answers(
        self,
        depth: int,
        ridge: Fraction,
        quickly: Callable[[Solver], Answer],
        question: bigfloat.Question,
        wrap: Callable[[np.ndarray, Inputs], Answer],
    ) -> list[Answer]:
        inputs, answers, lost = self.inputs(depth), [], 0.0
        reason: Exception | None = None
        try:
            for gram in next(self.grams(inputs, [depth])):
                lost = max(lost, digits_hidden(gram))
                try:
                    solver = Solver(gram, inputs, exactly(ridge))
                    answers.append(quickly(solver))
                    if answers[-1].digits < LEAST_DIGITS and solver.extremes().digits < LEAST_DIGITS:
                        reason = Singular(solver.weakest())
                    del solver
                except Singular as error:
                    reason = error
        except OutOfReach as error:
            reason = error
        digits = min(answer.digits for answer in answers) if len(answers) == 2 else 0
        try:
            found = bigfloat.settle(self.network, inputs, depth, question, 45 + int(lost), _budget(digits))
        except Singular as error:
            found, reason = None, reason if isinstance(reason, Singular) else error
        if found:
            return [wrap(answer, inputs) for answer in found]
        if digits >= LEAST_DIGITS:
            return answers
        if isinstance(reason, Singular):
            raise DataError(
                f"the kernel is singular to working precision, mostly through {rows_named(reason.rows, self.train)}: "
                "this network can hardly tell them from each other or from the rest. Remove some, or give a ridge"
            )
        advice = ". Deep networks keep more digits with normalised inputs" * (not self.network.normalize)
        raise self._refusal(reason or f"the predictions cannot be told from zero{advice}")


def _with_part(matrix: np.ndarray | Wide, part: np.ndarray | Wide, rows: np.ndarray) -> np.ndarray | Wide:
    where = np.ix_(rows, rows)
    if isinstance(matrix, np.ndarray) and isinstance(part, np.ndarray):
        matrix[where] = part
        return matrix
    whole, piece = (m if isinstance(m, Wide) else Wide.of(m) for m in (matrix, part))
    whole.mantissa[where], whole.exponent[where] = piece.mantissa, piece.exponent
    return whole


def entry_digits(grams: Sequence[Gram], margin: float = 10) -> int:
    """The noise is that of a typical entry, and a close pair of inputs can be a digit worse."""
    return digits_of(max(gram.drift + margin * gram.entry_noise() for gram in grams))


def digits_hidden(gram: Gram) -> float:
    """How many digits of a plain entry come before those that tell one pair of inputs from another."""
    rest = gram.rest_size()
    size = abs(gram.common) if gram.common != 0 else rest
    return max(0.0, log10_size(size / rest)) if rest > 0 else 0.0
