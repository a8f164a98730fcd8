import resource

import psutil
import pytest

from meeplezoo import basilica_v0
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.train import train


@pytest.fixture(autouse=True)
def _five_gibibytes():
    before = resource.getrlimit(resource.RLIMIT_AS)
    used = psutil.Process().memory_info().vms
    resource.setrlimit(resource.RLIMIT_AS, (used + (5 << 30), before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def test_work_that_cannot_fit_is_refused_and_its_setting_named(tmp_path):
    with pytest.raises(InputError, match=r"games=65536 .* needs about \d\d\.\d GiB"):
        train("basilica", tmp_path / "run", games=65536)
    with pytest.raises(InputError, match="network_options"):
        train("basilica", tmp_path / "run", network_options={"widths": [4096] * 16})
    assert not (tmp_path / "run").exists()
    with pytest.raises(InputError, match="1,000,000 simulations with threads=16"):
        evaluate("basilica", "mcts:1000000", threads=16)
    with pytest.raises(InputError, match="a batch of 10,000,000 games"):
        basilica_v0.batch(10_000_000)
