"""Over a finished game, shaping adds only minus the first potential."""

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from meeplezoo import basilica_v0, istanbul_v0
from meeplezoo.wrappers import SeatVectorEnv, SingleSeatEnv, shaped
from tests.playing import sample


def test_a_batch():
    batch = shaped(basilica_v0.batch(8, 0, restart=False), weight=3)
    paid = np.array([batch.step(batch.random_actions()).rewards for _ in range(150)])
    assert np.count_nonzero(paid) > 16
    assert paid.sum(axis=0) == pytest.approx(batch.returns(), abs=1e-4)


def test_an_aec_environment_and_a_truncation_which_keeps_its_potential():
    env, chance = shaped(istanbul_v0.env(num_players=2, max_rounds=5)), np.random.default_rng(0)
    env.reset(seed=0)
    game, paid = env.unwrapped.game, 0
    first = game.potential(0) - game.potential(1)
    for agent in env.agent_iter():
        seen, reward, _, truncated, _ = env.last()
        paid += reward * (agent == "player_0")
        env.step(None if truncated else sample(seen["action_mask"], chance))
    assert paid == pytest.approx(game.potential(0) - game.potential(1) - first)


def test_one_seat_and_a_weight_that_fades():
    env, chance = (
        shaped(SingleSeatEnv("basilica", opponent="greedy", seat=0)),
        np.random.default_rng(0),
    )
    for env.weight in (1, 0):
        env.reset(seed=0)
        paid = []
        while not env.unwrapped.game.is_over:
            paid.append(env.step(sample(env.action_masks(), chance))[1])
        assert (sum(paid), any(paid[:-1])) == (pytest.approx(-1, abs=1e-4), bool(env.weight))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_vector_environment_over_two_games(mode):
    envs = shaped(SeatVectorEnv("basilica", 1, opponent="greedy", seat=0, autoreset_mode=mode))
    envs.reset(seed=0)
    chance, paid, games = np.random.default_rng(0), 0, 0
    while games < 2:
        _, rewards, terminated, _, _ = envs.step(sample(envs.action_masks(), chance))
        paid, games = paid + rewards[0], games + terminated[0]
    assert paid == pytest.approx(-2, abs=1e-4)
