import pytest

from numerics.threads import one_thread


@pytest.fixture(autouse=True)
def single_threaded():
    with one_thread():
        yield
