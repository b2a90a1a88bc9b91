"""Kernels, spectra and predictions to the digits that users need: in float64 where that will do, and else in big floats."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TypeVar

import numpy as np

from numerics.errors import DataError, OutOfReach
from numerics.estimate import log10_size
from numerics.kernels import bigfloat, propagate
from numerics.kernels.answers import Extremes, Predicted, Singular, digits_of
from numerics.kernels.gram import Gram
from numerics.kernels.inputs import Inputs, rows_named
from numerics.kernels.solving import Solver
from numerics.kernels.wide import Wide
from numerics.network import Network, exactly

# With fewer digits than this, big floats are worth this many seconds.
_PATIENCE = ((9, 120.0), (10, 2.0))
LEAST_DIGITS = 2

Answer = TypeVar("Answer", Extremes, Predicted)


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
        """The NNGP and the NTK, and their digits, counted from the geometric mean of an entry's two diagonal entries."""
        inputs, grams, digits, reason = self.inputs(depth), None, 0, None
        try:
            grams = next(self.grams(inputs, [depth], precise=False))
            digits = digits_of(max(gram.entry_error() for gram in grams))
        except OutOfReach as error:
            reason = error
        if found := bigfloat.settle(self.network, inputs, depth, lambda kernel: kernel, 40, _budget(digits)):
            return [wide.array() if wide.fits else wide for wide in map(Wide.of_balls, found)], 13
        if grams is None or digits < LEAST_DIGITS:
            raise reason or OutOfReach("float64 cannot give these kernels, and big floats would take too long")
        return [gram.dense(inputs) for gram in grams], digits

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
                lost = max(lost, _digits_hidden(gram))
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
        raise reason or OutOfReach(
            "the predictions cancel to below the rounding of the kernel, and big floats would take too long or cannot "
            "tell them from zero. If the inputs are meant to have equal norms, pass --normalize, which makes them exact"
        )


def _digits_hidden(gram: Gram) -> float:
    """How many digits of a plain entry come before those that tell one pair of inputs from another."""
    rest = gram.rest_size()
    size = abs(gram.common) if gram.common != 0 else rest
    return max(0.0, log10_size(size / rest)) if rest > 0 else 0.0
