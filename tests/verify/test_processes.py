import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import verify
from verify import processes
from verify.options import seconds_for

HALVING = partial(verify.iterate, "x/2", start=1, depth=3, digits=3)


def test_bounded_work_returns_raises_or_is_given_up():
    assert processes.bounded(divmod, 7, 2) == (3, 1)
    with pytest.raises(verify.InputError, match="timeout"):
        processes.bounded(seconds_for, -1)
    with pytest.raises(verify.OutOfReach, match="time budget"):
        processes.bounded(time.sleep, 600, seconds=0.2)
    with pytest.raises(verify.OutOfReach, match="worker died"):
        processes.bounded(os._exit, 1)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_the_api_works_in_a_worker_of_a_pool(method, tmp_path):
    (path := tmp_path / "a.toml").write_text('[claim.a]\nidentity = "1 + 1 = 2"')
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(HALVING).text == {"x": "0.125"}
        assert pool.apply(verify.check, [path]).exit_code == 0
        assert pool.apply(processes.default_jobs) == 1
        with pytest.raises(verify.InputError, match="too short"):
            pool.apply(verify.fit, [[1, 2]])


def test_the_api_works_in_dask_tasks(dask_cluster):
    with dask_cluster(n_workers=1, threads_per_worker=2).get_client() as client:
        futures = [client.submit(HALVING, depth=depth) for depth in (1, 2, 3)]
        assert [values.text["x"] for values in client.gather(futures)] == ["0.500", "0.250", "0.125"]


def test_threads_do_not_disturb_each_others_precision():
    def value(digits):
        return verify.iterate("sin(x)", start=1, depth=100_000, direct=True, digits=digits).text

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(value, (5, 40))) == [value(5), value(40)]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="the system has no affinity")
def test_only_the_cores_that_the_process_may_use_count():
    allowed = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(allowed)})
        assert processes.default_jobs() == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert processes.default_jobs() == len(allowed)


@pytest.mark.parametrize("options", [{"direct": True, "depth": 10**9}, {"depth": 10**7, "digits": 1000}])
def test_a_timeout_binds_a_long_iteration(options):
    with pytest.raises(verify.OutOfReach, match="time budget of 1 s"):
        verify.iterate("x + sin(n^2)", start=1, timeout=1, **options)
    assert multiprocessing.active_children() == []


def test_progress_is_shown_under_a_timeout():
    seen = []
    verify.iterate("x + 1", start=0, depth=200_000, direct=True, timeout=600, progress=lambda *step: seen.append(step))
    assert [done for done, _, _ in seen] == [0, 100_000, 200_000]
