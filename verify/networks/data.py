"""Turn what users give as inputs and labels, whether arrays or files, into checked arrays."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from derivations.errors import InputError
from verify import datafiles
from verify.datafiles import Table

# An array, or the path of a file. An array in a .npz file is named as in data.npz:x_train.
Source = Any

_INPUT_NAMES = {False: ("x", "x_train", "train_x", "data", "images", "inputs"), True: ("x_test", "test_x", "test")}
_LABEL_NAMES = {False: ("y", "y_train", "train_y", "labels", "label", "target", "targets"), True: ("y_test", "test_y")}
_LABEL_COLUMNS = ("label", "labels", "target", "class")
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Dataset:
    """`columns` names the features, where they came from a table with a header."""

    x: np.ndarray
    labels: np.ndarray | None = None
    columns: list[str] | None = None


def _is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _open(source: Source, header: bool | None) -> tuple[Table | dict[str, np.ndarray], str | None]:
    """The file's content, and the name after a colon, if there is one."""
    path, colon, key = os.fspath(source).rpartition(":")
    if colon and not Path(source).exists() and Path(path).is_file():
        return datafiles.read(path, header=header), key
    return datafiles.read(source, header=header), None


def _pick(arrays: dict[str, np.ndarray], source: Source, key: str | None, usual: tuple[str, ...]) -> np.ndarray:
    by_name = {name.casefold(): array for name, array in arrays.items()}
    if key is None and len(arrays) == 1:
        return next(iter(arrays.values()))
    for name in usual if key is None else [key.casefold()]:
        if name in by_name:
            return arrays.get(key or "", by_name[name])
    if not arrays or "" in arrays:
        raise InputError(f"{source}: there is no array of that name in the file")
    raise InputError(
        f"{source}: the file holds {', '.join(arrays)}. Name one of them, as in FILE.npz:{next(iter(arrays))}"
    )


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"their type is {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from error
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} must have at least one row and one column, but the shape is {array.shape}")
    if not np.isfinite(array).all():
        row = np.flatnonzero(~np.isfinite(array.reshape(len(array), -1)).all(axis=1))[0] + 1
        raise InputError(f"{name}, row {row} (counting from 1): a value is missing or not finite")
    return array


def _label_cells(table: Table, columns: list[int]) -> np.ndarray:
    cells = [row[columns[0]] for row in table.rows]
    if len(columns) > 1 or not all(cells) or 2 * sum(map(datafiles.is_number, cells)) > len(cells):
        return table.numbers(columns)[:, 0] if len(columns) == 1 else table.numbers(columns)
    return np.array(cells)


def _labels_apart(source: Source, count: int, test: bool) -> np.ndarray:
    if not _is_path(source):
        array = np.asarray(source, dtype=object if isinstance(source, list | tuple) else None)
        return (
            array.astype(str)
            if array.size and isinstance(array.flat[0], str | bytes)
            else _numbers(array, "the labels")
        )
    found, key = _open(source, header=False)
    if not isinstance(found, Table):
        return _labels_apart(_pick(found, source, key, _LABEL_NAMES[test] + _LABEL_NAMES[False]), count, test)
    # The number of inputs tells pandas' header 0 from a first label.
    found = found.settled(len(found.rows) == count + 1)
    width = len(found.rows[0])
    if len(found.rows) == 1 and width == count > 1:
        found, width = Table(found.name, None, [[cell] for cell in found.rows[0]], found.lines * width), 1
    labels = _label_cells(found, [found.column(key)] if key else list(range(width)))
    # Above names of classes, a header looks like one more name.
    return (
        labels[1:] if labels.dtype.kind == "U" and len(labels) == count + 1 and labels[0] not in labels[1:] else labels
    )


def load(
    source: Source,
    labels: Source | None = None,
    *,
    test: bool = False,
    inside: str | None = None,
    header: bool | None = None,
) -> Dataset:
    """`labels` is an array, a file, or the name of a column or array in `source`.

    `inside` names a column or array that holds labels if it is there at all, as in test data.
    `header` says whether a table's first row is a header, where that is in doubt.
    """
    found, key = _open(source, header) if _is_path(source) else (None, None)
    names = [name.casefold() for name in (found.header or [] if isinstance(found, Table) else found or [])]
    if labels is None and inside and inside.strip().casefold() in names and not {*names} & {*_INPUT_NAMES[True]}:
        labels = inside
    within = isinstance(labels, str) and (
        labels.strip().casefold() in names or (isinstance(found, Table) and _is_name(labels))
    )
    y = columns = None
    if isinstance(found, Table):
        label_column = found.column(str(labels)) if within else None
        features = [i for i in range(len(found.rows[0])) if i != label_column]
        columns = found.header and [found.header[i].casefold() for i in features]
        if taken := [name for name in columns or [] if name in _LABEL_COLUMNS]:
            raise InputError(
                f"{found.name} has a column '{taken[0]}', which would count as an input. Pass --labels {taken[0]}"
            )
        x = found.numbers(features)
        y = None if label_column is None else _label_cells(found, [label_column])
    elif found is not None:
        if test and key is None and len(found) > 1 and "x_train" in names and "x_test" not in names:
            key = "x_test"
        rest = {
            name: array for name, array in found.items() if not (within and name.casefold() == str(labels).casefold())
        }
        x = _pick(rest, source, key, _INPUT_NAMES[test] + _INPUT_NAMES[False])
        if within:
            y = _labels_apart(_pick(found, source, str(labels), ()), len(x), test)
        elif labels is None and test and (usual := next((n for n in _LABEL_NAMES[True] if n in names), None)):
            y = _labels_apart(_pick(found, source, usual, ()), len(x), test)
    else:
        x = source
    x = _numbers(x, str(source) if found is not None else "the test inputs" if test else "the inputs")
    if labels is not None and not within:
        y = _labels_apart(labels, len(x), test)
    if y is not None and (len(y) != len(x) or y.ndim > 2):
        raise InputError(f"there are {len(x)} {'test ' * test}inputs, but the labels have the shape {y.shape}")
    return Dataset(x, y, columns)


def _is_name(text: str) -> bool:
    """Whether it can only be meant as the name of a column."""
    return not Path(text).exists() and not Path(text).suffix and not any(mark in text for mark in "/:\\")


def shaped(x: np.ndarray, convolves: bool, shape: str | tuple[int, ...] | None) -> np.ndarray:
    """(batch, channel) for a fully connected network, and (batch, position..., channel) for a convolution."""
    if shape is not None:
        try:
            sizes = [
                int(size) for size in (shape.lower().replace("x", ",").split(",") if isinstance(shape, str) else shape)
            ]
            x = x.reshape(len(x), *sizes)
        except (ValueError, TypeError) as error:
            raise InputError(
                f"each input has {x[0].size} numbers, which do not make the shape {shape}, as in 8,8,1"
            ) from error
    if not convolves:
        return x.reshape(len(x), -1)
    if x.ndim not in (3, 4):
        raise InputError(
            f"a convolution takes inputs shaped (batch, position, channel) or (batch, height, width, channel), "
            f"not {x.shape}. Give the shape of one input, as in --shape 8,8,1"
        )
    return x


def matched(train: Dataset, test: Dataset) -> np.ndarray:
    """The test inputs, with their columns in the order of the training inputs."""
    x, ours, theirs = test.x, train.columns, test.columns
    if x.shape == train.x.shape[1:] and x.ndim:
        x = x[None]
    if x[0].size != train.x[0].size or (x.ndim == train.x.ndim and x.shape[1:] != train.x.shape[1:]):
        raise InputError(f"a training input has the shape {train.x.shape[1:]}, but a test input has {x.shape[1:]}")
    if ours and theirs and ours != theirs:
        if sorted(ours) != sorted(theirs) or len(set(ours)) < len(ours):
            odd = sorted(set(ours) ^ set(theirs)) or ours
            raise InputError(f"the training and test inputs have different columns, such as '{odd[0]}'")
        x = x[:, [theirs.index(name) for name in ours]]
    return x.reshape(len(x), *train.x.shape[1:])


def one_hot(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and for each label a row with a 1 in its class's column and 0 in the others."""
    classes, which = np.unique(labels.ravel(), return_inverse=True)
    if labels.size != len(labels) or not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(f"classes need one column of labels with 2 to {MOST_CLASSES} different values")
    if classes.dtype.kind == "U" and len({normalize("NFKC", name).casefold().rstrip(". ") for name in classes}) < len(
        classes
    ):
        raise InputError(
            f"some classes differ only in letter case or spelling: {', '.join(classes[:12])}. Spell each one way"
        )
    return classes, np.eye(len(classes))[which]
