"""`rate` for a game or options that scale 1 does not cover."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pig import HOLD, PIG, ROLL

from meeplezoo import istanbul_v1
from meeplezoo.cli.main import main
from meeplezoo.core.compiling import kernel
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import as_text, rate
from meeplezoo.evaluate.elo import expected_share
from meeplezoo.evaluate.results import LOSS, WIN, Match, blank_columns
from meeplezoo.evaluate.scale import building

STORED = Path(__file__).parents[1] / "stored" / "pig_v0.scale.json"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(building, "_SIMULATIONS", (10,))


def test_a_game_without_a_scale_gets_one_and_uses_it_again(capsys):
    assert main(["rate", "pig", "greedy+noise:0.3", "--json"]) == 0
    first = capsys.readouterr()
    assert "Wrote pig_v0.scale.json" in first.err
    rating = json.loads(first.out)
    assert (rating["games"], rating["anchor"]) == (1100, "greedy")
    rungs = json.loads(Path("pig_v0.scale.json").read_text())["rungs"]
    assert rungs["random"] < rating["interval"][0] < rating["interval"][1] < rungs["greedy"] == 0

    assert main(["rate", "pig", "greedy+noise:0.3", "--json"]) == 0
    again = capsys.readouterr()
    assert (again.out, again.err) == (first.out, "Using the scale in pig_v0.scale.json.\n")
    assert rate(PIG, "greedy+noise:0.3", scale="built again.json", threads=2).to_json() == rating
    low, high = rate(PIG, "greedy").interval
    assert -60 < low < 0 < high < 60


def test_a_game_without_policies_is_anchored_on_random():
    rating = rate(dataclasses.replace(PIG, policies={}), "mcts:10", games=200)
    assert rating.interval[0] > 0
    assert "where random is 0" in as_text(rating)


def test_other_options_have_their_own_scale_and_its_file_brings_them_along():
    rating = rate(PIG, "greedy", num_players=3, games=30)
    (file,) = Path().glob("pig_v0-*.scale.json")
    assert rate(PIG, "greedy", scale=file, games=30).to_json() == rating.to_json()
    with pytest.raises(InputError, match="is for num_players=3, not 4"):
        rate(PIG, "greedy", scale=file, num_players=4)


def test_a_stored_scale_opens_under_the_name_that_it_had():
    assert rate("pig", "random", scale=STORED, games=2).scale == "pig_v0-a540a7f2"


def test_scale_one_is_only_for_the_usual_rules_and_options():
    assert rate("istanbul", "random", games=2, num_players=2, layout="short").scale == 1
    other_bots = dataclasses.replace(istanbul_v1.rules, policies={})
    other_search = dataclasses.replace(istanbul_v1.rules, appraise=None)
    games = [("istanbul_v0", {}), ("istanbul", {"layout": "long"})]
    for game, options in [*games, (other_bots, {}), (other_search, {})]:
        with pytest.raises(InputError, match="usual rules and options"):
            rate(game, "random", scale=1, **options)


def test_a_game_that_has_changed_refuses_its_old_scale():
    @kernel
    def timid(state):
        return HOLD if state.at_stake >= 10 else ROLL

    with pytest.raises(InputError, match="not those that it was built with"):
        rate(dataclasses.replace(PIG, policies={"greedy": timid}), "random", scale=STORED)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        *(
            ({"rungs": {"greedy": 0, name: 5}}, "a rung is random, greedy or mcts:N")
            for name in ("py:os:getcwd", "runs/pig", "pretrained", "mcts:99999", "random+noise:2")
        ),
        ({"rungs": {"greedy": 0, "random": "weak"}}, "rungs.random must be a whole number"),
        ({"rungs": {"greedy": 0, "random": -(10**9)}}, "from -4000 to 4000"),
        ({"rungs": {f"mcts:{n}": 0 for n in range(1, 200)}}, "1 to 100 rungs"),
        ({"rungs": ["greedy"]}, "must be an object"),
        ({"anchor": "random"}, "anchor must be a rung with the rating 0"),
        ({"game": "basilica_v0"}, "it is for 'basilica_v0', not for pig_v0"),
        ({"options": {"sides": 8}}, "unknown option"),
        ({"format": 2}, "upgrade meeplezoo"),
        ({"rung": {}}, "did you mean 'rungs'"),
    ],
)
def test_a_bad_scale_file_is_refused_with_its_name(change, complaint):
    Path("theirs.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(InputError, match=f"theirs.json.*{complaint}"):
        rate("pig", "greedy", scale="theirs.json")


def test_a_rung_is_never_taken_for_a_path():
    shutil.copy(STORED, "pig_v0.scale.json")
    before = rate("pig", "mcts:2", games=40).to_json()
    for rung in json.loads(STORED.read_text())["rungs"]:
        Path(rung).mkdir()
    assert rate("pig", "mcts:2", games=40).to_json() == before


def test_nothing_is_built_for_a_request_that_is_refused():
    for request in ({"games": 1}, {"scale": "no/folder.json"}, {"scale": 2}, {"resume": True}):
        with pytest.raises(InputError):
            rate(PIG, "greedy", **request)
    assert list(Path().iterdir()) == []


@pytest.fixture
def modelled_games(monkeypatch):
    """Matches drawn from given strengths, where noise takes a player down to `random` at 0."""

    def install(strengths, lengths):
        chance = np.random.default_rng(0)

        def elo(name):
            player, _, noise = name.partition("+noise:")
            return strengths.get(player, 0) * (1 - float(noise or 0))

        def play_match(setup, agent, opponent, games, seed, threads):
            shape = games // 2, 2
            won = chance.random(shape) < expected_share(elo(agent.name) - elo(opponent.name), 2)
            won = np.ones(shape) if lengths(shape).std() == 0 and seed == 0 else won
            played = {"outcomes": np.where(won, WIN, LOSS), "lengths": lengths(shape)}
            return Match(agent.name, opponent.name, **blank_columns(setup.rules, shape) | played)

        monkeypatch.setattr(building, "play_match", play_match)
        return elo

    return install


def test_wide_gaps_are_filled_with_noise_and_twins_are_dropped(modelled_games):
    varied = lambda shape: np.arange(np.prod(shape)).reshape(shape)  # noqa: E731
    elo = modelled_games({"greedy": 1500, "mcts:10": 1500}, varied)
    ladder = building.build_scale(PIG.setup(), 1, False).ladder
    assert "mcts:10" not in ladder
    assert 0 < np.diff(list(ladder.values())).min() < np.diff(list(ladder.values())).max() < 450
    assert list(ladder.values()) == pytest.approx([elo(name) - 1500 for name in ladder], abs=150)


def test_in_a_game_without_chance_a_policy_gets_a_little_noise(modelled_games):
    modelled_games({"greedy": 200}, np.ones)
    assert building.build_scale(PIG.setup(), 1, False).anchor == "greedy+noise:0.05"


def test_no_scale_is_built_from_truncated_games(monkeypatch):
    monkeypatch.setattr(building, "_CHOOSING_GAMES", 2)
    with pytest.raises(InputError, match="every game of istanbul_v1 was truncated"):
        rate("istanbul", "greedy", num_players=2, max_rounds=1)
    assert list(Path().iterdir()) == []
