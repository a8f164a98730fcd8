"""`lookahead` with any torch network."""

import numpy as np
import pytest
import torch
from pig import PIG

from meeplezoo import basilica_v0
from meeplezoo.agents import make_agent
from meeplezoo.core.errors import InputError
from meeplezoo.core.game import Game
from meeplezoo.evaluate import evaluate
from meeplezoo.models import build_network, load_checkpoint
from meeplezoo.models.export import export_onnx
from meeplezoo.train import train
from tests.agents.small_games import WAGER, true_chance
from tests.train.test_runs import Interrupt
from tests.train.test_studies import same_weights

BRIEF = {"algorithm": "lookahead", "network": "mlp", "threads": 1, "evaluation_games": 0}
BRIEF |= {"network_options": {"widths": [32, 32]}, "checkpoints": 1, "progress_bar": False}


def valuing_only_the_lead(rules, weight):
    network = build_network(rules, "mlp", widths=[4])
    torch.nn.init.zeros_(network.value.weight)
    network.lead_weight = weight
    return make_agent(network, rules)


@pytest.mark.parametrize("needed", [5, 7, 11])
def test_dice_are_averaged_exactly(needed):
    game = Game.new(WAGER.setup(needed=needed), 0)
    values = {
        each.text: each.value for each in valuing_only_the_lead(WAGER, 0.0).analyse(game).actions
    }
    expected = 2 * true_chance("two dice", needed) - 1
    assert values == pytest.approx({"decline": 0, "bet": 0.25 * expected}, abs=1e-5)


def test_the_search_plans_a_whole_turn():
    tiles = [{"vault": "red", "crown": True, "order": "recall"}] * 40
    game = basilica_v0.new_game(0, tiles=tiles)
    while game.state.king < 8:
        game.play(game.legal_actions()[0])
    game.state.actions_left, seat = 3, game.player
    agent = valuing_only_the_lead(basilica_v0.rules, 1.0)
    # Only a vault, a builder and then the tenth crown score anything in this turn.
    assert agent.analyse(game).value == 10
    for _ in range(3):
        game.play(agent.choose(game, 0))
    assert (game.scores()[seat], game.scores()[1 - seat]) == (10, 0)


def test_the_search_values_every_legal_action_and_reads_no_secret():
    batch, agent = basilica_v0.batch(16, 0), valuing_only_the_lead(basilica_v0.rules, 1.0)
    for _ in range(40):
        batch.step(batch.random_actions())
    games, noise = np.arange(16), np.arange(16, dtype=np.uint64)
    deep = agent.action_values(batch, games, noise)[0]
    assert (agent.action_values(batch.resample(seed=1), games, noise)[0] == deep).all()
    assert (np.isfinite(deep) == batch.observe()[1]).all()


@pytest.mark.learns
def test_it_learns_pig_and_every_form_of_the_run_looks_ahead(tmp_path):
    run = train(PIG, tmp_path, steps=150_000, learning_rate=0.01, **BRIEF)
    assert evaluate(PIG, run, "greedy", games=1000).results[0].win_rate > 0.42
    agents = (run.folder, run.model, load_checkpoint(run).network)
    margins = [evaluate(PIG, agent, "greedy", games=8).results[0].margins for agent in agents]
    assert all((each == margins[0]).all() for each in margins)
    with pytest.raises(InputError, match="needs a policy"):
        export_onnx(load_checkpoint(run), tmp_path / "agent.onnx")
    with pytest.raises(InputError, match="needs a policy"):
        run.model.predict(np.zeros(5, np.int8))


def test_it_resumes_exactly_and_can_teach(tmp_path):
    settings = BRIEF | {"steps": 2048, "games": 8, "rollout": 64}
    settings |= {"variants": [{"num_players": 2}, {"num_players": 3}]}
    whole = train(PIG, tmp_path / "whole", **settings)
    assert not train(PIG, tmp_path / "cut", callback=Interrupt(1), **settings).finished
    assert same_weights(train(PIG, tmp_path / "cut", resume=True), whole)
    assert train(
        PIG, tmp_path / "taught", teacher=whole, steps=1, games=4, evaluation_games=0
    ).finished
