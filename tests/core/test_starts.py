import json

import gymnasium
import numpy as np
import pytest
import torch

from meeplezoo import basilica_v0, istanbul_v0, istanbul_v1
from meeplezoo.core import starts as module
from meeplezoo.core.errors import InputError
from meeplezoo.core.records import Record
from meeplezoo.core.starts import Starts
from meeplezoo.evaluate import evaluate
from meeplezoo.evaluate.datasets import make_dataset
from meeplezoo.train import train
from meeplezoo.wrappers.sb3 import SeatVecEnv
from tests.playing import positions
from tests.train.test_runs import TINY, Interrupt, weights

*RUNNING, OVER = positions(basilica_v0.rules.setup(), 0)
LATE = RUNNING[-20]


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_their_share_of_first_games_and_restarts_begin_there(share):
    batch = basilica_v0.batch(2000, 0, starts=LATE, start_share=share)
    seen = LATE.observe(LATE.player)["observation"]
    first = (batch.reset().observation == seen).all(axis=1)
    batch.play_out()
    step = batch.step(np.zeros(2000, int))
    again = (step.observation == seen).all(axis=1)
    assert (step.player[again] == LATE.player).all()
    assert (step.action_mask == batch.observe()[1]).all()
    assert (first.mean(), again.mean()) == pytest.approx((share, share), abs=0.03)


def test_what_is_hidden_is_redrawn_and_every_start_is_used():
    batch = basilica_v0.batch(200, 0, starts=RUNNING[:5])
    assert set(batch.read("decisions")) == set(range(5))
    assert len({bytes(deck) for deck in batch.read("deck")}) == 200


def test_the_vector_environments_restart_from_them():
    envs = gymnasium.make_vec("meeplezoo/Basilica-v0", 8, starts=[LATE.position()])
    _, infos = envs.reset(seed=0)
    endings = 0
    for _ in range(60):
        *_, terminated, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        endings += terminated.sum()
        assert all(game.state.king >= LATE.state.king for game in envs.call("game"))
    assert endings > 8


def test_a_bare_name_follows_their_version_and_players():
    envs = SeatVecEnv("istanbul", 2, starts=istanbul_v0.new_game(0, num_players=3))
    envs.reset()
    game = envs.get_attr("game")[0]
    assert (game.rules.name, game.num_players) == ("istanbul_v0", 3)


def test_records_and_datasets_supply_each_position_before_an_action(tmp_path):
    (match,) = evaluate("basilica", "random", "random", games=2, record=tmp_path / "games").results
    assert len(Starts.load(tmp_path / "games")) == match.lengths.sum()
    path = next((tmp_path / "games").iterdir())
    assert len(Starts.load(path)) == len(Record.load(path).actions)

    minari = pytest.importorskip("minari")
    folder = make_dataset("basilica", ["random"], "some-v0", root=tmp_path, games=2)
    shown = {
        bytes(row)
        for e in minari.MinariDataset(folder / "data")
        for row in e.observations["observation"][:-1]
    }
    assert {bytes(g.observe(g.player)["observation"]) for g in Starts.load(folder).games} == shown

    metadata = json.loads((folder / "data/metadata.json").read_text())
    del metadata["action_space"]
    (folder / "data/metadata.json").write_text(json.dumps(metadata))
    with pytest.raises(InputError, match="not made by meeplezoo"):
        Starts.load(folder)


def test_a_run_keeps_its_starts_and_resumes_exactly_without_the_file(tmp_path):
    file, lengths = tmp_path / "starts.json", []
    Starts(RUNNING[-12:]).save(file)

    def note(names, _):
        lengths.extend(info["episode"]["l"] for info in names["infos"] if info)
        return True

    whole = train("basilica", tmp_path / "whole", starts=file, callback=note, **TINY)
    assert len(lengths) > 5  # From a new deal, no game would have ended.
    train("basilica", tmp_path / "cut", starts=file, callback=Interrupt(2), **TINY)
    file.unlink()
    resumed = train("basilica", tmp_path / "cut", resume=True)
    assert torch.equal(weights(whole), weights(resumed))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ([LATE.position(), OVER.position()], "start 2 is of a game that is over"),
        (istanbul_v1.new_game(0).position(), "of istanbul_v1, not basilica_v0"),
        ([LATE.position(), istanbul_v1.new_game(0).position()], "start 2 is of istanbul_v1"),
        ([], "no positions"),
        (["starts.json"], "entry 1: a start is"),
        ([LATE.position() | {"king": 99}], "entry 1: .*king"),
        ({"format": 2, "starts": []}, "has format 2"),
        ([LATE.position()] * 4, "more starts than the limit"),
    ],
)
def test_bad_starts_are_refused_before_any_work(tmp_path, monkeypatch, content, complaint):
    monkeypatch.setattr(module, "MOST_STARTS", 3)
    (tmp_path / "starts.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=complaint):
        train("basilica", tmp_path / "run", starts=tmp_path / "starts.json")
    assert not (tmp_path / "run").exists()


def test_the_players_and_the_share_must_fit():
    with pytest.raises(InputError, match="has 2 players, not 4"):
        istanbul_v1.batch(1, starts=istanbul_v1.new_game(num_players=2), num_players=4)
    with pytest.raises(InputError, match="start_share must be a number from 0 to 1"):
        basilica_v0.batch(1, starts=LATE, start_share=2)
