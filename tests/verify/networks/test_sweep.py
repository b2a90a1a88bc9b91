import csv
import runpy
from pathlib import Path

import numpy as np
import pytest

import verify
from verify.networks.sweeps import grid

RANDOM = np.random.default_rng(4)
LABELS = np.arange(45) % 3
X = RANDOM.normal(size=(45, 6)) + np.eye(3, 6)[LABELS] * 2
DATA = (X[:30], LABELS[:30], X[30:], LABELS[30:])
GRID = {"activation": "erf", "normalize": True, "sigma_w2": "1,4", "sigma_b2": 0.5, "depth": "2,500", "ridge": "0,0.01"}


@pytest.fixture(scope="module")
def rows():
    return verify.sweep(*DATA, **GRID).rows


@pytest.fixture
def no_picture(monkeypatch):
    monkeypatch.setattr("verify.networks.sweeps.heatmap.draw", lambda *_: None)


def test_each_cell_is_what_the_single_commands_give(rows):
    assert len(rows) == 16
    for row in rows:
        options = GRID | {"sigma_w2": row.sigma_w2, "depth": row.depth, "ridge": row.ridge}
        kappa = getattr(verify.spectrum(DATA[0], **options), row.kernel).kappa
        predicted = verify.predict(*DATA[:3], classes=True, **options).predicted[row.kernel]
        assert float(row.kappa) == pytest.approx(float(kappa), rel=1e-5)
        assert row.accuracy == np.mean(predicted == DATA[3]) > 0.5


@pytest.mark.usefixtures("no_picture")
def test_it_resumes_after_an_interrupt_and_guards_other_results(rows, tmp_path):
    def interrupt(done, total, label):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        verify.sweep(*DATA, **GRID, output=tmp_path, progress=interrupt)
    with (tmp_path / "journal.jsonl").open("a") as journal:
        journal.write('[{"sigma_w2":"4","sig')
    resumed = verify.sweep(*DATA, **GRID, output=tmp_path)
    assert (resumed.resumed, resumed.rows) == (12, rows)
    with (tmp_path / "sweep.csv").open() as table:
        assert [line["kappa"] for line in csv.DictReader(table)] == [row.kappa for row in rows]
    with pytest.raises(verify.InputError, match="--force"):
        verify.sweep(*DATA, **GRID | {"activation": "sin"}, output=tmp_path)


def test_processes_give_the_same_rows(rows):
    assert verify.sweep(*DATA, **GRID, jobs=2).rows == rows


def test_a_dask_cluster_gives_the_same_rows(rows):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        assert verify.sweep(*DATA, **GRID, scheduler=cluster.scheduler_address).rows == rows
        assert cluster.scheduler.n_tasks >= 2


def test_a_singular_cell_has_a_note_and_the_rest_go_on():
    x = X.copy()
    x[1] = x[0]
    found = verify.sweep(x[:30], *DATA[1:], **GRID | {"sigma_w2": 1, "depth": 2}).rows
    assert [(row.kappa is None, "rows 1 and 2" in row.note) for row in found] == [(True, True)] * 2 + [
        (False, False)
    ] * 2


def test_ranges():
    assert grid.values("depth", "1:1000:4:log, 5") == ["1", "10", "100", "1000", "5"]
    assert grid.values("sigma_w2", "0.1:0.3:3,critical") == ["0.1", "0.2", "0.3", "critical"]
    with pytest.raises(verify.InputError, match="FIRST:LAST:COUNT"):
        grid.values("depth", "1:10")


def test_the_example_learns_the_digits(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "digits_sweep.py"))
    example["main"](str(tmp_path), per_class=10, depth="2,100", sigma_w2="1,3")
    assert float(capsys.readouterr().out.split()[2].rstrip(":")) > 0.75
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
