import os
import sys
import time

import pytest

from protolearn.runtime.forks import with_helpers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_a_helper_does_the_last_job(tmp_path):
    done = tmp_path / "done"

    def wait():
        # A helper takes the last job first, so its result is sent before the second one starts.
        for _ in range(3000):
            if done.exists():
                break
            time.sleep(0.01)
        time.sleep(0.5)
        return os.getpid()

    first, _, last = with_helpers([wait, done.touch, os.getpid], 1)
    assert first == os.getpid() != last


def test_a_helper_that_hangs_or_fails_costs_no_result():
    here = os.getpid()

    def hangs():
        return "hung" if os.getpid() == here else time.sleep(600)

    def fails():
        return 1 / (os.getpid() == here)

    assert list(with_helpers([lambda: 0, hangs, fails], 2)) == [0, "hung", 1]
