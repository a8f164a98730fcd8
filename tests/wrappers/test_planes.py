import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test
from sb3_contrib import MaskablePPO

from meeplezoo import basilica_v0
from meeplezoo.evaluate import evaluate
from meeplezoo.wrappers import shaped
from meeplezoo.wrappers.sb3 import SeatVecEnv


def test_a_batch_steps_with_them():
    flat, board = basilica_v0.batch(16, 0), basilica_v0.batch(16, 0, planes=True)
    flatten, ended = board.layout.flatten, 0
    for _ in range(200):
        actions = flat.random_actions()
        step, planes = flat.step(actions), board.step(actions)
        assert (flatten(planes.observation) == step.observation).all()
        assert (flatten(planes.final_observation) == step.final_observation)[step.ended].all()
        ended += len(step.ended)
    assert ended


@pytest.mark.filterwarnings("ignore")
def test_every_environment_has_them():
    api_test(shaped(basilica_v0.env(planes=True)), num_cycles=50)
    check_env(gymnasium.make("meeplezoo/Basilica-v0", planes=True).unwrapped)
    envs = shaped(gymnasium.make_vec("meeplezoo/Istanbul-v1", 3, planes=True))
    assert envs.reset(seed=0)[0] in envs.observation_space
    assert envs.observation_space.shape[:3] == (3, 4, 4)


def test_a_model_and_a_function_are_shown_planes():
    envs = SeatVecEnv("basilica", 2, planes=True)
    model = MaskablePPO("MlpPolicy", envs, n_steps=8, batch_size=16, n_epochs=1).learn(16)

    def player(observations, masks):
        assert observations.shape[1:] == envs.observation_space.shape
        return masks.argmax(axis=1)

    player.planes = True
    assert evaluate("basilica", model, player, games=2).results[0].games == 2
