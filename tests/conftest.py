import os

import pytest
from hypothesis import HealthCheck, settings

from meeplezoo.core.registry import find_game
from meeplezoo.train.registry import ALGORITHMS
from tests.without_learning import switch_learning_off

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

#: These also run on Windows.
QUICK = (
    "envs/*/test_*.py",
    "envs/test_aec.py",
    "envs/test_seeds.py",
    "envs/test_symmetries.py",
    "evaluate/test_statistics.py",
    "train/test_advantages.py",
    "train/test_ppo.py",
    "train/test_settings.py",
    "wrappers/test_shaping.py",
    "test_promises.py",
)

TABLES = {
    "basilica": ("basilica", {}),
    "istanbul-2": ("istanbul", {"num_players": 2, "max_rounds": 20}),
    "istanbul-3": ("istanbul", {"num_players": 3, "max_rounds": 40, "layout": "long"}),
    "istanbul-4": ("istanbul", {"num_players": 4, "max_rounds": 12, "layout": "random"}),
    "istanbul-5": ("istanbul", {"num_players": 5, "max_rounds": 10}),
}


@pytest.fixture
def learning_rate(request):
    """For a process that a test starts, which `--without-learning` does not reach."""
    return lambda usual: 1e-8 if request.config.getoption("--without-learning") else usual


@pytest.fixture(autouse=True)
def _only_our_algorithms():
    """A registered algorithm adds flags, which would reach the tests that run after it."""
    for name in ALGORITHMS.keys() - {"ppo", "lookahead", "alphazero"}:
        del ALGORITHMS[name]


@pytest.fixture(params=TABLES)
def setup(request):
    """Every game at every player count."""
    game, options = TABLES[request.param]
    return find_game(game).setup(**options)


@pytest.fixture(params=["basilica", "istanbul"])
def rules(request):
    return find_game(request.param)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run the quick part of the tests")
    parser.addoption(
        "--without-learning",
        action="store_true",
        help="run the tests marked `learns` with every learning rate at 0; each must then fail",
    )


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--quick") and collection_path.match("test_*.py"):
        return not any(collection_path.match(f"tests/{pattern}") for pattern in QUICK)
    return None


def pytest_collection_modifyitems(config, items):
    if config.getoption("--without-learning"):
        switch_learning_off()
        items[:] = [item for item in items if item.get_closest_marker("learns")]
        for item in items:
            item.add_marker(pytest.mark.xfail(raises=AssertionError, strict=True))
