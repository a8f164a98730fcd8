"""What a release stored keeps opening. Add to `stored/`, but change nothing there."""

import json
import shutil
from pathlib import Path

import margin_head
import numpy as np
import pytest
import torch
from connect_four import CONNECT_FOUR
from pig import PIG
from sb3_contrib import MaskablePPO

import meeplezoo
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.cli.flags import assignment
from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import InputError
from meeplezoo.core.game import Game
from meeplezoo.core.records import Record
from meeplezoo.core.registry import find_game
from meeplezoo.core.starts import Starts
from meeplezoo.evaluate import evaluate
from meeplezoo.models import load_checkpoint
from meeplezoo.models.tensors import read_tensors
from meeplezoo.train import register_algorithm, train

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("game", ["basilica", "istanbul"])
def test_stored_positions_and_records_open_whole(game):
    position = json.loads((STORED / f"{game}-position.json").read_text())
    assert Game.from_position(find_game(game), position).position() == position
    record = json.loads((STORED / f"{game}-record.json").read_text())
    assert Record.from_json(record).to_json() == record | {"format": 2}


def test_stored_starts_open_whole(tmp_path):
    Starts.load(STORED / "starts.json").save(tmp_path / "again.json")
    again, stored = tmp_path / "again.json", STORED / "starts.json"
    assert json.loads(again.read_text()) == json.loads(stored.read_text()) | {"format": 2}


def test_a_stored_run_plays_and_resumes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    stored = json.loads((STORED / "run-evaluation.json").read_text())
    (result,) = evaluate("istanbul", run, "random", games=4).to_json()["results"]
    assert result | {"agent": "run"} == stored["results"][0]
    resumed = train("istanbul", run, resume=True)
    assert (resumed.finished, resumed.steps, len(resumed.milestones)) == (True, 128, 2)
    assert resumed.game == "istanbul_v0"


def test_a_stored_state_of_soap_resumes(tmp_path):
    """Its tensors are named by the optimiser's library, which may rename them one day."""
    resumed = train("basilica", shutil.copytree(STORED / "soap-run", tmp_path / "run"), resume=True)
    header = read_tensors(resumed.folder / "resume.state", "state", 99)[1]
    assert (resumed.finished, header.get("updates")) == (True, 4)


def test_a_run_in_the_second_format_of_resume_state_resumes(tmp_path):
    resumed = train("istanbul", shutil.copytree(STORED / "run-2", tmp_path / "run"), resume=True)
    assert (resumed.game, resumed.resumed_at, resumed.steps) == ("istanbul_v1", 64, 128)


@pytest.mark.parametrize(("game", "network"), [(PIG, "general"), ("basilica", "value")])
def test_a_stopped_run_of_lookahead_resumes(tmp_path, game, network):
    run = shutil.copytree(STORED / f"lookahead-{network}-run", tmp_path / "run")
    resumed = train(game, run, resume=True)
    assert (resumed.model.network.kind, resumed.resumed_at, resumed.steps) == (network, 64, 128)


def test_a_run_that_stopped_on_its_detour_resumes(tmp_path):
    resumed = train(PIG, shutil.copytree(STORED / "detour-run", tmp_path / "run"), resume=True)
    assert (resumed.settings.detour, resumed.resumed_at, resumed.steps) == (0.3, 40, 128)


def test_a_stored_run_still_knows_its_game_and_its_network(tmp_path):
    """Its fingerprints are of Pig and of the example's network."""
    register_algorithm("margin_ppo", margin_head.MarginPPO, margin_head.MarginSettings)
    resumed = train(PIG, shutil.copytree(STORED / "run-4", tmp_path / "run"), resume=True)
    assert (resumed.resumed_at, resumed.steps) == (32, 64)


def test_a_stored_network_over_entities_values_positions_as_it_did():
    network = load_checkpoint(STORED / "entities-lookahead.safetensors").network
    batch = Batch(network.rules.setup(), 3, 0, entities=True)
    for _ in range(40):
        batch.step(batch.observe()[1].argmax(1))
    _, values = network(*map(torch.from_numpy, batch.observe()))
    assert values.tolist() == pytest.approx([0.21666, 0.24827, 0.18869], abs=1e-4)
    assert network.lead_weight == pytest.approx(0.067894, abs=1e-6)


@pytest.mark.parametrize(
    ("game", "name", "first_values"),
    [(CONNECT_FOUR, "groups-only", [-0.2744, -0.2744]), (PIG, "lead-in-score", [-0.1025, -0.2058])],
)
def test_a_stored_general_network_values_moves_as_it_did(game, name, first_values):
    network = load_checkpoint(STORED / f"{name}.safetensors", game).network
    batch = Batch(game.setup(), 1, 0)
    for _ in range(11):
        batch.step(batch.random_actions())
    agent = LookaheadAgent(network, name, expansions=1)
    values, _ = agent.action_values(batch, np.arange(1), np.zeros(1, np.uint64))
    assert values[0, :2].tolist() == pytest.approx(first_values, abs=2e-4)


def test_a_stored_export_plays_as_its_checkpoint_does():
    model, checkpoint = MaskablePPO.load(STORED / "export.zip"), load_checkpoint(STORED / "run-2")
    batch = Batch(checkpoint.network.rules.setup(), 16, 0, hints=checkpoint.network.hints)
    seen, masks = batch.observe()
    policy = model.policy.get_distribution(torch.from_numpy(seen), masks).distribution.probs
    torch.testing.assert_close(policy, checkpoint.network.probabilities(seen, masks))


def test_a_stored_export_of_an_unregistered_game_holds_that_game():
    rules = MaskablePPO.load(STORED / "export-of-own-game.zip").policy.network.rules
    game = Game.new(rules.setup(), 0)
    for column in (0, 1, 0, 1, 0, 1, 0):
        game.play(column)
    assert (rules.name, game.returns()) == ("c2_v0", [1, -1])


def test_a_stored_dataset_gives_every_position_of_its_game():
    pytest.importorskip("minari")
    starts = Starts.load(STORED / "dataset" / "pig" / "stored-v0")
    assert (starts.rules, len(starts)) == (PIG, 73)


@pytest.mark.parametrize("line", range(12))
def test_the_yardsticks_play_as_they_always_did(line):
    pinned = (STORED / "yardsticks.jsonl").read_text().splitlines()[line]
    game, options, agent, lengths, margins = json.loads(pinned).values()
    (match,) = evaluate(game, agent, "greedy", games=len(lengths), **options).results
    assert (match.lengths.ravel().tolist(), match.margins.ravel().tolist()) == (lengths, margins)


def test_the_imports_of_the_first_release_keep_working():
    assert (meeplezoo.Record, meeplezoo.Starts) == (Record, Starts)
    assert meeplezoo.InputError is InputError
    assert assignment("num_players=3") == ("num_players", 3)
