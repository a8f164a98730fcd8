import functools
import sys
import threading

import pytest
import torch

from meeplezoo.train.openmp_bridge import on_torch_threads


@pytest.fixture(autouse=True)
def _two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_each_job_runs_once_and_a_failure_is_raised():
    done = []
    on_torch_threads([functools.partial(done.append, number) for number in range(99)])
    assert sorted(done) == list(range(99))
    with pytest.raises(ZeroDivisionError):
        on_torch_threads([lambda: 1 / 0] * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="torch's threads are lent only on Linux")
def test_two_jobs_run_at_once():
    meeting, arrivals = threading.Barrier(2), []
    on_torch_threads([lambda: arrivals.append(meeting.wait(60))] * 2)
    assert sorted(arrivals) == [0, 1]
