import signal
import time

import pytest

from derivations.timer import alarm

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timer of processor time")


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def test_an_alarm_that_falls_in_a_finaliser_rings_after_it():
    finished = []

    class Slow:
        def __del__(self):
            spin(0.1)
            finished.append(True)

    def ring():
        raise TimeoutError

    def work():
        Slow()
        spin(5)

    with pytest.raises(TimeoutError), alarm(0.02, ring):
        work()
    assert finished
