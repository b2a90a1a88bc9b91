"""The functions behind `verify phase`, `kernel`, `spectrum`, `predict` and `sweep`.

A network is described by the keywords of `options.network`: activation, sigma_w2, sigma_b2, normalize, dropout, conv,
readout, residual and layer_norm. Inputs and labels are arrays or the paths of files.
"""

import os
from fractions import Fraction
from typing import Any

import numpy as np

from derivations.errors import InputError
from numerics.kernels.compute import Problem, working
from numerics.kernels.propagate import Progress
from numerics.network import Network
from verify import files
from verify.networks import data, options
from verify.networks.data import Source
from verify.networks.options import Number
from verify.networks.phases import phase
from verify.networks.results import KERNELS, Kernels, Predictions, Spectra, Spectrum
from verify.networks.sweeps.run import sweep

__all__ = ["kernel", "phase", "predict", "spectrum", "sweep"]

Shape = str | tuple[int, ...] | None


def _checked(depth: Number, ridge: Number, keywords: dict[str, Any]) -> tuple[Network, int, Fraction]:
    network = options.network(**keywords)
    return network, options.depth(depth, network), options.fraction("ridge", ridge)


def kernel(
    x: Source,
    *,
    depth: Number,
    labels: str | None = None,
    shape: Shape = None,
    header: bool | None = None,
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **network: Any,
) -> Kernels:
    """The NNGP and the NTK between all inputs. `labels` names a column that is not an input.

    >>> kernel([[1, 0], [0, 1]], activation="relu", sigma_w2=2, depth=1).nngp.round(4).tolist()
    [[1.0, 0.3183], [0.3183, 1.0]]
    """
    built, layers, _ = _checked(depth, 0, network)
    if output is not None:
        files.check_target(output, overwrite=force)
    inputs = data.shaped(data.load(x, labels, header=header).x, built.filter is not None, shape)
    with working():
        matrices, digits = Problem(built, inputs, len(inputs), progress).kernels(layers)
    result = Kernels(dict(zip(KERNELS, matrices, strict=True)), digits)
    if output is not None:
        result.save(output, force=force)
    return result


def spectrum(
    x: Source,
    *,
    depth: Number,
    ridge: Number = 0,
    labels: str | None = None,
    shape: Shape = None,
    header: bool | None = None,
    progress: Progress | None = None,
    **network: Any,
) -> Spectra:
    """The extreme eigenvalues and the condition number of each kernel, with `ridge` added to its diagonal."""
    built, layers, added = _checked(depth, ridge, network)
    inputs = data.shaped(data.load(x, labels, header=header).x, built.filter is not None, shape)
    with working():
        return Spectra(*map(Spectrum.of, Problem(built, inputs, len(inputs), progress).spectra(layers, added)))


def predict(
    x: Source,
    labels: Source,
    test: Source,
    *,
    depth: Number,
    ridge: Number = 0,
    classes: bool = False,
    shape: Shape = None,
    header: bool | None = None,
    progress: Progress | None = None,
    **network: Any,
) -> Predictions:
    """The mean predictor K(test, x) (K(x, x) + ridge)^-1 labels, for each kernel.

    Numeric labels are regression targets as they are. Text labels, or any with `classes`, become one-hot targets.
    """
    built, layers, added = _checked(depth, ridge, network)
    train = data.load(x, labels, header=header)
    if train.labels is None:
        raise InputError("predictions need labels: an array, a file, or the name of a column")
    fresh = data.matched(
        train, data.load(test, test=True, header=header, inside=labels if isinstance(labels, str) else None)
    )
    inputs = data.shaped(np.concatenate([train.x, fresh]), built.filter is not None, shape)
    names, targets = data.one_hot(train.labels) if classes or train.labels.dtype.kind == "U" else (None, train.labels)
    with working():
        problem = Problem(built, inputs, len(train.x), progress)
        found = problem.predictions(layers, targets.reshape(len(targets), -1), added)
    return Predictions(dict(zip(KERNELS, found, strict=True)), targets.ndim == 1, names)
