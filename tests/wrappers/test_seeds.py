"""Seeds mean the same in every kind of environment."""

import copy
import pickle

import pytest

from meeplezoo import basilica_v0
from meeplezoo.wrappers import SeatVectorEnv, SingleSeatEnv
from meeplezoo.wrappers.sb3 import SeatVecEnv

PARTIAL = {"game": "basilica_v0", "format": 1, "king": 20}
KINDS = {
    "AEC": (basilica_v0.env, lambda env: [env.game]),
    "single": (lambda: SingleSeatEnv("basilica"), lambda env: [env.game]),
    "vector": (lambda: SeatVectorEnv("basilica", 3), lambda env: env.call("game")),
    "VecEnv": (lambda: SeatVecEnv("basilica", 3), lambda env: env.get_attr("game")),
    "batch": (lambda: basilica_v0.batch(3), lambda env: map(env.game, range(3))),
}


def decks(kind, env):
    return [tuple(game.position()["deck"]) for game in KINDS[kind][1](env)]


@pytest.mark.parametrize("kind", ["AEC", "single", "vector", "VecEnv"])
def test_the_seed_deals_whatever_a_position_omits(kind):
    def dealt(seed, position=PARTIAL):
        if kind == "VecEnv":
            env.seed(seed)
            env.set_options({"position": position})
        env.reset(**({} if kind == "VecEnv" else {"seed": seed, "options": {"position": position}}))
        assert {game.position()["king"] for game in KINDS[kind][1](env)} == {20}
        return decks(kind, env)

    env = KINDS[kind][0]()
    first, second = dealt(1), dealt(2)
    assert len({*first, *second}) == 2 * len(first)
    assert dealt(1) == first
    own = PARTIAL | {"random": {"seed": "5"}}
    assert len({*dealt(1, own), *dealt(2, own)}) == 1


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("kind", KINDS)
def test_copies_of_an_environment_that_was_never_seeded_deal_different_games(kind, duplicate):
    env = KINDS[kind][0]()
    twin = duplicate(env)
    env.reset()
    twin.reset()
    assert not set(decks(kind, env)) & set(decks(kind, twin))
