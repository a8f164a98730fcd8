import json
import warnings
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import pytest
import torch

from meeplezoo import basilica_v0, istanbul_v0, istanbul_v1
from meeplezoo.core import starts as module
from meeplezoo.core.errors import GameError, InputError
from meeplezoo.core.game import Game
from meeplezoo.core.records import Record
from meeplezoo.core.starts import Starts
from meeplezoo.datasets.minari import make_dataset
from meeplezoo.envs.basilica.rules.tiles import default_tiles
from meeplezoo.evaluate import evaluate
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


def test_records_and_datasets_supply_each_position_before_an_action(tmp_path, monkeypatch):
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

    with monkeypatch.context() as broken:
        broken.setattr(Game, "play", mock.Mock(side_effect=GameError("play", "is wrong")))
        with pytest.raises(GameError, match=r"^the game's play is wrong$"):
            Starts.load(folder)

    metadata = json.loads((folder / "data/metadata.json").read_text())
    for damage in ({"total_episodes": 5}, {"total_episodes": "all"}, {"data_format": "csv"}):
        (folder / "data/metadata.json").write_text(json.dumps(metadata | damage))
        with pytest.raises(InputError, match=r"^dataset .*some-v0 is incomplete or damaged: .+$"):
            Starts.load(folder)
    (folder / "data/metadata.json").write_text(json.dumps(metadata))
    data = folder / "data/main_data.hdf5"
    for damage in (lambda: data.write_bytes(data.read_bytes()[:5000]), data.unlink):
        damage()
        with pytest.raises(InputError, match=r"^dataset .*some-v0 is incomplete or damaged: .+$"):
            Starts.load(folder)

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
        ({"format": 3, "starts": []}, "has format 3"),
        ({"format": 2, "starts": ["builder"]}, "entry 1: a start is"),
        ({"format": 2, "starts": [LATE.position(), "fly"]}, "entry 2: illegal action 'fly'"),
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


@pytest.mark.parametrize(
    ("own", "given", "named"),
    [
        ({"layout": "long"}, {}, "layout"),
        ({"layout": "random"}, {"layout": "long"}, "layout"),
        ({}, {"max_rounds": 7}, "max_rounds"),
        ({"layout": "long", "max_rounds": 7}, {"layout": "long", "max_rounds": 7}, None),
        ({"layout": "long"}, {"layout": "random"}, None),
    ],
)
def test_a_start_with_other_options_than_those_given_is_warned_of(own, given, named):
    game = istanbul_v1.new_game(0, **own)
    for begin in (
        lambda: istanbul_v1.batch(1, starts=game, **given),
        lambda: istanbul_v1.batch(1, starts=game.position(), **given),
        lambda: istanbul_v1.env(**given).reset(options={"position": game.position()}),
    ):
        with warnings.catch_warnings(record=True, action="always") as caught:
            begin()
        assert [f"with its own: {named}=" in str(w.message) for w in caught] == [True] * bool(named)


def test_so_is_one_with_other_tiles():
    tiles = [face.as_row() for face in default_tiles()[:20]]
    with pytest.warns(UserWarning, match="start 2 has other options.*tiles="):
        basilica_v0.batch(1, starts=[LATE, basilica_v0.new_game(0, tiles=tiles)])


def test_a_large_set_spells_out_only_the_starts_that_follow_no_other(setup, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_MOST_SPELLED_OUT", 3)
    games = list(positions(setup, 0))[:30]
    del games[10]
    games[20] = games[20].resample(0, 1)
    Starts(games).save(tmp_path / "starts.json")
    entries = json.loads((tmp_path / "starts.json").read_text())["starts"]
    assert [n for n, entry in enumerate(entries) if isinstance(entry, dict)] == [0, 10, 20, 21]
    loaded = Starts.load(tmp_path / "starts.json")
    assert [game.position() for game in loaded.games] == [game.position() for game in games]
    assert repr(loaded) == f"<29 starts of {setup.rules.name}>"


def test_the_second_formats_of_starts_and_records_open_whole():
    stored = Path(__file__).parents[1] / "stored"
    record = json.loads((stored / "forfeited-record.json").read_text())
    assert Record.from_json(record).to_json() == record
    *before, forfeited = Record.from_json(record).replay()
    assert forfeited.returns()[forfeited.player] == -1
    starts = Starts.load(stored / "starts-2.json").games
    assert [game.position() for game in starts] == [game.position() for game in before]
