"""Plan a sweep, skip what is done already, and write the table and the picture."""

import csv
import io
import os
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict, dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from derivations.errors import InputError
from numerics.kernels.compute import Problem, working
from numerics.kernels.propagate import Progress
from verify import files
from verify.networks import data, options
from verify.networks.data import Source
from verify.networks.results import KERNELS
from verify.networks.sweeps import grid, workers
from verify.networks.sweeps.cells import Row, Study, Task
from verify.networks.sweeps.journal import Journal

TABLE, PICTURE = "sweep.csv", "sweep.png"
_HELD_OUT = 0.25


@dataclass(frozen=True)
class Sweep:
    """`resumed` counts the rows that an earlier run had finished. `files` lists what was written."""

    rows: list[Row]
    resumed: int
    files: list[str]

    def summary(self) -> dict[str, Any]:
        return asdict(self)

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, [field.name for field in fields(Row)], lineterminator="\n")
        writer.writeheader()
        for row in self.rows:
            # A spreadsheet would run a cell that starts with one of these.
            writer.writerow({k: f"'{v}" if str(v).startswith(tuple("=+-@")) else v for k, v in asdict(row).items()})
        return text.getvalue()


def _study(
    x: Source,
    labels: Source,
    test: Source,
    test_labels: Source,
    shape: Any,
    header: bool | None,
    network: dict[str, Any],
) -> Study:
    train = data.load(x, labels, header=header)
    if train.labels is None:
        raise InputError("a sweep needs labels: an array, a file, or the name of a column")
    if test is None:
        if test_labels is not None or len(train.x) < 4:
            raise InputError(
                "without --test, a quarter of the inputs is held out. That needs four, and no --test-labels"
            )
        order = np.random.default_rng(0).permutation(len(train.x))
        inputs, y, count = train.x[order], train.labels[order], len(order) - int(_HELD_OUT * len(order))
    else:
        held = data.load(
            test, test_labels, test=True, header=header, inside=labels if isinstance(labels, str) else None
        )
        if held.labels is None:
            raise InputError("the test inputs have no labels. Pass --test-labels")
        if held.labels.dtype.kind != train.labels.dtype.kind or held.labels[0].size != train.labels[0].size:
            raise InputError("the test labels are not of the same kind and width as the training labels")
        inputs, count = np.concatenate([train.x, data.matched(train, held)]), len(train.x)
        y = np.concatenate([part.reshape(len(part), -1) for part in (train.labels, held.labels)])
    inputs, y = data.shaped(inputs, network.get("conv") is not None, shape), y.reshape(len(y), -1)
    if y.shape[1] > 1:
        return Study(inputs, y[:count], y[count:], y[count:].argmax(axis=1), network)
    if y.dtype.kind != "U" and (
        (y != y.round()).any() or len(np.unique(y)) > max(2, min(count // 2, data.MOST_CLASSES))
    ):
        return Study(inputs, y[:count], y[count:], None, network)
    classes, targets = data.one_hot(y[:count])
    matches = y[count:] == classes
    return Study(
        inputs, targets, matches.astype(float), np.where(matches.any(axis=1), matches.argmax(axis=1), -1), network
    )


def sweep(
    x: Source,
    labels: Source,
    test: Source | None = None,
    test_labels: Source | None = None,
    *,
    depth: Any,
    sigma_w2: Any,
    sigma_b2: Any = 0,
    ridge: Any = 0,
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    shape: str | tuple[int, ...] | None = None,
    header: bool | None = None,
    progress: Progress | None = None,
    **network: Any,
) -> Sweep:
    """The condition number and test accuracy of both kernels at every combination of the four lists.

    Labels that are text, or whole numbers that repeat, are classes. With several columns, the largest is the class.
    With `output`, a folder, the table and the heat maps go there, and a sweep that was interrupted resumes.
    """
    weights, biases, ridges = (
        grid.values(*axis) for axis in (("sigma_w2", sigma_w2), ("sigma_b2", sigma_b2), ("ridge", ridge))
    )
    built = [options.network(sigma_w2=w, sigma_b2=biases[0], **network) for w in weights]
    built += [options.network(sigma_w2=weights[0], sigma_b2=b, **network) for b in biases]
    depths = sorted({options.depth(text, built[0]) for text in grid.values("depth", depth)})
    ridges.sort(key=lambda text: options.fraction("ridge", text))
    if len(weights) * len(biases) * len(depths) * len(ridges) > grid.MOST_CELLS:
        raise InputError(f"the grid has more than the limit of {grid.MOST_CELLS:,} points")
    jobs = None if jobs is None else options.whole("jobs", jobs, 1, 1024)
    given = {
        name: value if isinstance(value, bool) else str(value)
        for name, value in network.items()
        if value is not None and value is not False
    }
    study = _study(x, labels, test, test_labels, shape, header, given)
    with working():
        Problem(built[0], study.x, len(study.targets)).inputs(depths[0])  # faults of the data show before any work

    journal = None if output is None else Journal(Path(output), study, [TABLE, PICTURE], force)
    keys = list(product(weights, biases, depths, ridges, KERNELS))
    done = {_key(row): row for row in (journal.rows if journal else [])}
    resumed = finished = sum(key in done for key in keys)
    tasks = _tasks([key for key in keys if key not in done])
    batches = (
        workers.on_cluster(study, tasks, scheduler) if scheduler and tasks else workers.locally(study, tasks, jobs)
    )
    with closing(batches):  # type: ignore[type-var]
        for rows in batches:
            if journal:
                journal.add(rows)
            finished += sum(_key(row) not in done for row in rows)
            done |= {_key(row): row for row in rows}
            if progress:
                progress(
                    finished,
                    len(keys),
                    f"sigma_w2 {rows[-1].sigma_w2}, sigma_b2 {rows[-1].sigma_b2}, depth {rows[-1].depth}",
                )

    result = Sweep(
        [done[key] for key in keys], resumed, [] if output is None else [str(Path(output, n)) for n in (TABLE, PICTURE)]
    )
    if output is not None:
        from verify.networks.sweeps.heatmap import draw

        files.write_text(result.files[0], result.csv(), overwrite=True)
        draw(result.rows, given, result.files[1])
    return result


Key = tuple[str, str, int, str, str]


def _key(row: Row) -> Key:
    return row.sigma_w2, row.sigma_b2, row.depth, row.ridge, row.kernel


def _tasks(missing: list[Key]) -> list[Task]:
    groups: dict[tuple[str, str], list[Key]] = defaultdict(list)
    for key in missing:
        groups[key[:2]].append(key)
    return [
        Task(*variances, tuple(sorted({key[2] for key in keys})), tuple(dict.fromkeys(key[3] for key in keys)))
        for variances, keys in groups.items()
    ]
