import importlib
import json
from pathlib import Path

import pytest
from pettingzoo.test import api_test
from pig import PIG, pig_v0

from meeplezoo.core.records import Record
from meeplezoo.evaluate import evaluate
from meeplezoo.wrappers import SingleSeatEnv
from tests.playing import python

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("example", "library", "steps", "bar"),
    [
        ("sb3_maskable_ppo", "sb3_contrib", 6_000, 0.9),
        ("torch_ppo", "torch", 30_000, 0.65),
        ("torch_recurrent", "torch", 10_000, 0.65),
        ("sb3_self_play", "sb3_contrib", 16_000, 0.9),
        pytest.param("tianshou_dqn", "tianshou", 6_000, 0.65, marks=pytest.mark.dev),
        pytest.param("torchrl_reinforce", "torchrl", 3_000, 0.65, marks=pytest.mark.dev),
    ],
)
@pytest.mark.learns
def test_a_client_learns(example, library, steps, bar):
    pytest.importorskip(library, reason=f"{library} comes with the extra 'clients'")
    assert importlib.import_module(example).main(steps) > bar


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
def test_a_game_from_outside_gets_every_environment():
    api_test(pig_v0.env(num_players=3), num_cycles=200)
    batch = pig_v0.batch(50, 0)
    assert batch.play_out() > 50
    assert (batch.read("scores").max(axis=1) >= 100).all()
    assert SingleSeatEnv("pig", opponent="greedy").reset(seed=0)[1]["action_mask"].tolist() == [
        1,
        0,
    ]


def test_it_gets_search_and_records(tmp_path):
    assert (
        evaluate(PIG, "mcts:200", "random", games=100, record=tmp_path).results[0].interval[0]
        > 0.55
    )
    assert Record.load(next(tmp_path.iterdir())).final().is_over


@pytest.mark.learns
def test_it_gets_training_and_evaluation_from_the_command_line(tmp_path, learning_rate):
    def meeplezoo(command, *words):
        return python("-m", "meeplezoo", command, "pig", *words, "--load", "pig", cwd=EXAMPLES)

    briefly = "--steps", 200_000, "--games", 64, "--minibatch", 256
    briefly += "--learning-rate", learning_rate(0.003)
    assert meeplezoo("train", "--out", tmp_path, *briefly).returncode == 0
    printed = meeplezoo("evaluate", tmp_path, "--against", "greedy", "--json").stdout
    assert json.loads(printed)["results"][0]["win_rate"] > 0.35
