import copy
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from pettingzoo import test as conformance
from pettingzoo.test.state_test import state_test
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.envs.aec import GameEnv
from tests.playing import python, sample

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")


def test_pettingzoos_own_tests(setup):
    conformance.api_test(GameEnv(setup), num_cycles=300)
    conformance.seed_test(lambda: GameEnv(setup), num_cycles=50)
    parallel = turn_based_aec_to_parallel(GameEnv(setup, illegal="forfeit"))
    state_test(GameEnv(setup, illegal="forfeit"), parallel)


def test_pettingzoos_render_test(rules):
    conformance.render_test(lambda render_mode: GameEnv(rules.setup(), render_mode))


def test_the_registrations():
    assert pettingzoo.make("aec", "meeplezoo/basilica-v0").possible_agents == [
        "player_0",
        "player_1",
    ]
    assert len(pettingzoo.make("aec", "meeplezoo/istanbul-v1", num_players=5).possible_agents) == 5


def test_the_environment_and_the_batch_play_the_same_game(setup):
    batch, env, chance = Batch(setup, 3, seed=0), GameEnv(setup), np.random.default_rng(0)
    step, seed = batch.reset(), batch.game(1).seed
    env.reset(seed=seed)
    while 1 not in step.ended:
        seen = env.last()[0]
        assert env.agent_selection == f"player_{step.player[1]}"
        assert (seen["observation"] == step.observation[1]).all()
        assert (seen["action_mask"] == step.action_mask[1]).all()
        actions = sample(step.action_mask, chance)
        env.step(actions[1])
        step = batch.step(actions)
    assert (step.seed[1], step.scores[1].tolist()) == (seed, env.game.scores())
    assert step.rewards[1] == pytest.approx(list(env.rewards.values()))
    for seat, agent in enumerate(env.agents):
        assert (step.final_observation[1, seat] == env.observe(agent)["observation"]).all()
        assert (env.terminations[agent], env.truncations[agent]) == (
            step.terminated[1],
            step.truncated[1],
        )


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alone_from_the_middle_of_a_game(rules, duplicate):
    env = GameEnv(rules.setup())
    env.reset(seed=0)
    env.step(env.game.legal_actions()[0])
    twin, action = duplicate(env), env.game.legal_actions()[-1]
    twin.step(action)
    assert twin.game.position() != env.game.position()
    env.step(action)
    assert twin.game.position() == env.game.position()


def test_an_illegal_action_raises_or_forfeits():
    env = basilica_v0.env()
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="builder"):
        env.step(env.game.rules.action_numbers["builder"])
    env = istanbul_v1.env(illegal="forfeit", num_players=3)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(132)
    assert list(env.rewards.values()) == [-1, 0.5, 0.5]
    assert env.infos["player_0"]["illegal_action"]


def test_reset_from_a_position():
    position = istanbul_v1.new_game(5, num_players=3).position()
    env = istanbul_v1.env(num_players=3)
    env.reset(options={"position": position})
    assert env.unwrapped.game.position() == position
    with pytest.raises(InputError, match="3 players"):
        istanbul_v1.env().reset(options={"position": position})


def test_misuse_is_named():
    with pytest.raises(gymnasium.error.ResetNeeded):
        basilica_v0.env().step(0)
    with pytest.raises(InputError, match="did you mean 'tiles'"):
        basilica_v0.env(tile="mine.csv")


def test_an_environment_loads_neither_torch_nor_a_drawing_library():
    script = (
        "import sys; from meeplezoo import basilica_v0, istanbul_v1;"
        "basilica_v0.env(render_mode='rgb_array').reset();"
        "print({'torch', 'resvg_py', 'PIL', 'pygame', 'flask'} & set(sys.modules))"
    )
    assert python("-c", script).stdout == "set()\n"


def test_an_action_is_played_or_refused_for_its_type_and_never_forfeits():
    env = basilica_v0.env(illegal="forfeit")
    for action in (np.array([0]), torch.tensor([0]), torch.tensor(0), np.uint8(0)):
        env.reset(seed=0)
        env.step(action)
        assert env.game.position()["last_move"]["action"] == "vault 1 a1"
    for action in (np.float32(1), torch.tensor([1.0]), np.array([1, 2]), [1], None, True):
        with pytest.raises(IllegalActionError, match="an action is an integer"):
            env.step(action)
    assert not env.game.is_over
