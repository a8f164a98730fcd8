"""Over a finished game, shaping adds only minus the first potential."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.utils import OrderEnforcingWrapper

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core.errors import InputError
from meeplezoo.wrappers import SeatVectorEnv, SingleSeatEnv, shaped
from tests.playing import sample


def test_a_batch():
    batch = shaped(basilica_v0.batch(8, 0, restart=False), weight=3)
    paid = np.array([batch.step(batch.random_actions()).rewards for _ in range(150)])
    assert np.count_nonzero(paid) > 16
    assert paid.sum(axis=0) == pytest.approx(batch.returns(), abs=1e-4)


def test_an_aec_environment_and_a_truncation_which_keeps_its_potential():
    env, chance = shaped(istanbul_v1.env(num_players=2, max_rounds=5)), np.random.default_rng(0)
    env.reset(seed=0)
    game, paid = env.unwrapped.game, 0
    first = game.potential(0) - game.potential(1)
    for agent in env.agent_iter():
        seen, reward, _, truncated, _ = env.last()
        paid += reward * (agent == "player_0")
        env.step(None if truncated else sample(seen["action_mask"], chance))
    assert paid == pytest.approx(game.potential(0) - game.potential(1) - first)


def test_what_last_reports_is_exactly_the_sum_of_the_steps_rewards():
    env, chance = shaped(shaped(basilica_v0.env()), weight=0.3), np.random.default_rng(0)
    for seed in range(20):
        env.reset(seed=seed)
        owed = dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            seen, reward, terminated, *_ = env.last()
            assert reward == owed[agent]
            owed[agent] = 0.0
            env.step(None if terminated else sample(seen["action_mask"], chance))
            owed |= {seat: owed[seat] + paid for seat, paid in env.rewards.items()}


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


def test_a_shaped_batch_keeps_all_that_it_wraps():
    once, twice = shaped(basilica_v0.batch(8, 0), 3), shaped(shaped(basilica_v0.batch(8, 0), 1), 2)
    twins = [once.clone(), twice.clone(), twice.resample(seed=0), pickle.loads(pickle.dumps(twice))]
    twice.threads = 3
    assert (len(twice), twice.unwrapped.threads) == (8, 3)
    for action in (0, 180):
        paid = once.step([action] * 8).rewards
        assert all(twin.step([action] * 8).rewards == pytest.approx(paid) for twin in twins)
    assert paid.any()


def test_shaping_adds_to_what_the_wrappers_inside_pay():
    envs = shaped(basilica_v0.env(), 3), shaped(OrderEnforcingWrapper(shaped(basilica_v0.env())), 2)
    chance, paid = np.random.default_rng(0), []
    for env in envs:
        env.reset(seed=0)
    for _ in envs[0].agent_iter():
        (seen, reward, over, *_), other = (env.last() for env in envs)
        paid.append((reward, other[1]))
        action = None if over else sample(seen["action_mask"], chance)
        for env in envs:
            env.step(action)
    assert np.count_nonzero(paid) > 6
    assert np.allclose(*np.transpose(paid))


def test_shaped_environments_keep_their_methods():
    env = shaped(gymnasium.wrappers.RecordEpisodeStatistics(SingleSeatEnv("basilica")))
    envs = shaped(RecordEpisodeStatistics(SeatVectorEnv("basilica", 2)))
    for each in (env, envs):
        each.set_opponent("greedy")
        each.reset(seed=0)
        assert (each.action_masks().any(), each.episode_count) == (True, 0)
    assert len(envs.call("game")) == 2
    with pytest.raises(InputError, match="shape each environment inside it"):
        shaped(gymnasium.vector.SyncVectorEnv([lambda: SingleSeatEnv("basilica")]))
