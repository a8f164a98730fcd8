import os

import pytest
from hypothesis import HealthCheck, settings

from meeplezoo.core.registry import find_game
from meeplezoo.train.settings import ALGORITHMS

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

TABLES = {
    "basilica": ("basilica", {}),
    "istanbul-2": ("istanbul", {"num_players": 2, "max_rounds": 20}),
    "istanbul-3": ("istanbul", {"num_players": 3, "max_rounds": 40, "layout": "long"}),
    "istanbul-4": ("istanbul", {"num_players": 4, "max_rounds": 12, "layout": "random"}),
    "istanbul-5": ("istanbul", {"num_players": 5, "max_rounds": 10}),
}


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
