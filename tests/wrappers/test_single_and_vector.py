import copy
import multiprocessing
import pickle
import threading

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import DummyVecEnv

from meeplezoo import basilica_v0
from meeplezoo.core.errors import InputError
from meeplezoo.models.devices import torch_threads
from meeplezoo.wrappers import SeatVectorEnv, SingleSeatEnv
from meeplezoo.wrappers.sb3 import SeatVecEnv
from tests.envs.basilica.table import table
from tests.playing import PATIENCE, sample

SHORT = {"num_players": 3, "max_rounds": 3, "opponent": "greedy"}


@pytest.mark.filterwarnings("ignore:an illegal action")
@pytest.mark.parametrize("name", ["meeplezoo/Basilica-v0", "meeplezoo/Istanbul-v1"])
def test_both_libraries_checkers(name):
    check_env(gymnasium.make(name, opponent="greedy"))
    env_checker.check_env(gymnasium.make(name))


def test_a_game_that_ends_in_the_opponents_turn_pays_the_caller():
    start = table(vaults=["red", "red crown", "red crown"], king=29, actions_left=1, scores=[0, 30])
    env = SingleSeatEnv("basilica", opponent="expert", seat=0)
    env.reset(options={"position": start.position()})
    _, reward, terminated, truncated, info = env.step(0)
    assert (reward, terminated, truncated, info["is_success"]) == (-1, True, False, False)
    assert env.game.position()["last_move"]["seat"] == 1
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_an_illegal_action_forfeits_and_warns_once():
    env = gymnasium.make("meeplezoo/Basilica-v0", seat=0)
    with pytest.warns(UserWarning, match="forfeited") as caught:
        outcomes = [(env.reset(), env.step(252))[1] for _ in range(2)]
    assert len(caught) == 1
    assert (outcomes[1][1], outcomes[1][4]["illegal_action"]) == (-1, True)


def test_seats_are_random_unless_chosen():
    assert set(SeatVectorEnv("istanbul", 64).reset(seed=0)[1]["seat"]) == {0, 1, 2, 3}
    assert set(SeatVectorEnv("istanbul", 64, seat=2).reset(seed=0)[1]["seat"]) == {2}


def test_opponents_by_seat_from_a_pool_and_changed_later():
    asked = {"a": 0, "b": 0}

    def counting(name):
        def agent(observations, masks):
            asked[name] += len(masks)
            return masks.argmax(axis=1)

        return agent

    envs = SeatVectorEnv(
        "istanbul", 200, num_players=3, seat=1, opponent=[counting("a"), counting("b")]
    )
    envs.reset(seed=0)
    assert (asked["a"], asked["b"] > 0) == (0, True)
    asked["b"] = 0
    envs.set_opponent(pool={counting("a"): 3, counting("b"): 1})
    envs.reset(seed=0)
    assert 2 < asked["a"] / asked["b"] < 4.5
    with pytest.raises(InputError, match="one for each other seat"):
        envs.set_opponent(["random"])


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        for key in theirs.keys() - {"action_mask"}:  # The mask of an ended game differs by design.
            present = theirs.get(f"_{key}", ...)
            nested = isinstance(theirs[key], dict) or present is ...
            if key != "_action_mask":
                assert_same(
                    *(side[key] if nested else list(side[key][present]) for side in (ours, theirs))
                )
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("game", "settings"), [("basilica", {}), ("istanbul", SHORT)])
def test_the_vector_environment_does_what_gymnasiums_own_does(game, settings, mode):
    ours = SeatVectorEnv(game, 1, autoreset_mode=mode, **settings)
    theirs = SyncVectorEnv([lambda: SingleSeatEnv(game, **settings)], autoreset_mode=mode)
    assert_same(ours.reset(seed=[5]), theirs.reset(seed=[5]))
    chance, games = np.random.default_rng(0), 0
    while games < 3:
        masks = np.array(ours.call("action_masks"))
        assert masks.any()
        actions = sample(masks, chance)
        step = ours.step(actions)
        assert_same(step, theirs.step(actions))
        if (ended := step[2] | step[3]).any():
            assert step[3].any() == (game == "istanbul")
            games += 1
            if mode == AutoresetMode.DISABLED:
                assert_same(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))


@pytest.mark.parametrize(("game", "settings"), [("basilica", {}), ("istanbul", SHORT)])
def test_the_vec_env_does_what_stable_baselines_own_does(game, settings):
    ours, theirs = (
        SeatVecEnv(game, 1, **settings),
        DummyVecEnv([lambda: SingleSeatEnv(game, **settings)]),
    )
    chance, games = np.random.default_rng(0), 0
    for envs in (ours, theirs):
        envs.seed(5)
    ours.reset()
    for envs in (ours, theirs):
        envs.set_options({"position": ours.get_attr("game")[0].position()})
    theirs.reset()
    ours.seed(5)
    ours.reset()
    while games < 1:
        assert_same(ours.env_method("action_masks"), theirs.env_method("action_masks"))
        actions = sample(ours.action_masks(), chance)
        step, expected = ours.step(actions), theirs.step(actions)
        games += step[2][0]
        assert_same(step[1:] if games else step, expected[1:] if games else expected)
    assert ours.has_attr("action_masks")
    assert not ours.has_attr("nothing")


def test_gymnasiums_vector_wrappers_fit():
    envs = gymnasium.make_vec("meeplezoo/Basilica-v0", num_envs=8)
    assert isinstance(envs, SeatVectorEnv)
    envs, chance = RecordEpisodeStatistics(NormalizeObservation(envs)), np.random.default_rng(0)
    infos = envs.reset(seed=0)[1]
    while "episode" not in infos:
        _, rewards, _, _, infos = envs.step(sample(infos["action_mask"], chance))
    assert (infos["episode"]["r"] == rewards).all()


def test_every_game_of_a_vector_can_start_from_a_position():
    envs, position = SeatVectorEnv("basilica", 3), basilica_v0.new_game(9).position()
    envs.reset(options={"position": position})
    assert [game.position() for game in envs.call("game")] == [position] * 3


def through_read_only_memory(env):
    """As Ray and joblib hand it to a worker."""
    buffers = []
    pickled = pickle.dumps(env, 5, buffer_callback=buffers.append)
    return pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, through_read_only_memory])
@pytest.mark.parametrize(
    "make",
    [
        lambda: SingleSeatEnv("istanbul", opponent="greedy"),
        lambda: SingleSeatEnv("basilica", opponent="pretrained"),
        lambda: SeatVectorEnv("istanbul", 3),
        lambda: SeatVecEnv("istanbul", 3, shaping=1),
    ],
    ids=["single", "against a network", "vector", "VecEnv"],
)
def test_a_copy_in_the_middle_of_a_game_plays_the_same(make, duplicate):
    env = make()
    env.reset()
    env.step(env.action_masks().argmax(axis=-1))
    twin = duplicate(env)
    for _ in range(10):
        actions = env.action_masks().argmax(axis=-1)
        assert_same(twin.step(actions)[:3], env.step(actions)[:3])


def test_a_vector_environment_draws_for_a_human_and_takes_attributes(monkeypatch):
    frames = []
    monkeypatch.setattr("meeplezoo.render.window.show", lambda pixels, *_: frames.append(pixels))
    envs = gymnasium.make_vec("meeplezoo/Basilica-v0", 2, render_mode="human")
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    assert len(frames) == 2
    envs.set_attr("label", ["a", "b"])
    envs.set_attr("render_mode", "ansi")
    assert (envs.get_attr("label"), "Basilica" in envs.render()[1]) == (("a", "b"), True)
    with pytest.raises(ValueError, match="one for each"):
        envs.set_attr("label", ["a"])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_network_opponent_in_a_forked_child_after_torch_has_used_its_threads():
    with torch_threads(2):
        torch.ones(1_000_000).sum()
        timer = threading.Timer(
            PATIENCE, lambda: [c.kill() for c in multiprocessing.active_children()]
        )
        timer.start()
        try:
            how = {"vectorization_mode": "async", "vector_kwargs": {"context": "fork"}}
            envs = gymnasium.make_vec(
                "meeplezoo/Basilica-v0", 1, opponent="pretrained", seat=1, **how
            )
            assert envs.reset(seed=0)[1]["action_mask"].any()
            envs.close()
        finally:
            timer.cancel()
