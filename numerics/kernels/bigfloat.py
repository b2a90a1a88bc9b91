"""The last resort: the plain recursion and FLINT's matrices, at more and more digits until two runs agree."""

import math
from collections.abc import Callable

import numpy as np
from flint import arb, arb_mat

from numerics.estimate import precision, widen
from numerics.kernels import plain
from numerics.kernels.answers import Extremes, Predicted, Singular
from numerics.kernels.inputs import Inputs
from numerics.kernels.solving import blamed
from numerics.kernels.wide import Wide
from numerics.network import Network

_AGREEMENT = 1e-13
_ROUNDING = 2.0**-50
_CONFIRMING_DIGITS = 20

# From the kernel between all inputs and the training inputs, the numbers that are wanted.
Question = Callable[[np.ndarray], np.ndarray]


def seconds(network: Network, inputs: Inputs, depth: int, digits: int) -> float:
    """The rough cost of one run."""
    count, train, nonlinearity = len(inputs.given), inputs.train, network.nonlinearity
    positions = math.prod(inputs.grid)
    entries = (train * (train + 1) / 2 + (count - train) * (train + 1)) * positions ** (1 + network.pools)
    each = 1e-5 * (1 + (digits / 130) ** 1.6)
    if not nonlinearity.closed:
        each = (
            2e-7 * digits**2 + 2e-5 * digits**2.5 * count * positions / entries
            if nonlinearity.smooth
            else 2e-6 * digits**4
        )
    products = (count * positions) ** 2 * (inputs.given.shape[-1] * 1e-8 + 5e-6)
    return entries * (depth + 1) * each + products + train**3 * 2e-8 * (1 + digits / 50)


def settle(
    network: Network, inputs: Inputs, depth: int, question: Question, digits: int, budget: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The answer for the NNGP and for the NTK, or None if it would take more than `budget` seconds.

    Raises `Singular` if the answer keeps changing, or a solve fails, however many digits it has.
    """
    before, failure = None, None
    for digits_now in (digits, digits + _CONFIRMING_DIGITS, 2 * digits + 60, 2 * digits + 60 + _CONFIRMING_DIGITS):
        cost = seconds(network, inputs, depth, digits_now)
        if budget < (2 * cost if digits_now == digits else cost):
            return None
        budget -= cost
        with precision(digits_now):
            (kernels,) = plain.kernels(network, inputs.given, [depth], inputs.train)
            if not all(entry.is_finite() for kernel in kernels for entry in kernel.flat):
                # At a huge variance a closed form can cancel all of these digits under a root.
                before = None
                continue
            try:
                now = [question(kernel) for kernel in kernels]
            except Singular as error:
                before, failure = None, error
                continue
            if before and all(map(_agree, before, now)):
                return now[0], now[1]
            before = now
    if failure:
        raise failure
    return None


def _agree(old: np.ndarray, new: np.ndarray) -> bool:
    if not all(value.is_finite() for value in (*old.flat, *new.flat)):
        return False
    changes, sizes = (Wide.of_balls(part).log10() for part in (old - new, new))
    # An entry that is zero by symmetry never agrees with itself, and is judged by its column.
    return bool((changes <= np.maximum(sizes, sizes.max(axis=0) - 20) + math.log10(_AGREEMENT)).all())


def _scaled(matrix: np.ndarray) -> tuple[np.ndarray, arb]:
    wide = Wide.of_balls(matrix)
    return wide.over(wide.size()), wide.size()


def _solved(kernel: np.ndarray, ridge: arb, right: np.ndarray) -> np.ndarray:
    train = kernel.shape[1]
    matrix = arb_mat((kernel[:train] + np.eye(train, dtype=object) * ridge).tolist()).mid()
    try:
        return np.array(matrix.solve(arb_mat(right.tolist()), algorithm="approx").tolist(), dtype=object)
    except ZeroDivisionError:
        raise Singular(blamed(np.linalg.eigh(_scaled(kernel[:train])[0])[1][:, 0])) from None


def extremes(ridge: Callable[[], arb]) -> Question:
    def question(kernel: np.ndarray) -> np.ndarray:
        # Float64 finds the largest eigenvalue of any matrix, and the smallest is one over that of the inverse.
        (matrix, size), (inverse, inverse_size) = map(_scaled, (kernel, _solved(kernel, ridge(), np.eye(len(kernel)))))
        values = np.linalg.eigvalsh(inverse)
        smallest = 1 / (inverse_size * values[np.abs(values).argmax()])
        return np.array([[size * np.linalg.eigvalsh(matrix)[-1] + ridge(), smallest]])

    return question


def as_extremes(answer: np.ndarray) -> Extremes:
    return Extremes(*(widen(value.mid(), value * (_AGREEMENT / 10)) for value in answer[0]))


def predictions(labels: np.ndarray, ridge: Callable[[], arb]) -> Question:
    def question(kernel: np.ndarray) -> np.ndarray:
        alpha = _solved(kernel, ridge(), labels)
        return np.array(
            (arb_mat(kernel[len(labels) :].tolist()) * arb_mat(alpha.tolist())).mid().tolist(), dtype=object
        )

    return question


def as_predicted(answer: np.ndarray, inputs: Inputs) -> Predicted:
    values = Wide.of_balls(answer)
    floor = Wide(np.full(answer.shape[1], 1e-33), values.exponent.max(axis=0)) * (values.mantissa != 0).any(axis=0)
    best = np.array([max(range(len(row)), key=row.__getitem__) for row in answer])
    fresh = inputs.which[inputs.train :] >= inputs.columns
    return Predicted(values, abs(values) * _ROUNDING + floor, best, np.full(len(answer), np.inf), fresh)
