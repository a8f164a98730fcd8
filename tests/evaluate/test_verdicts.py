"""`compare`, `rate`, and what reports say of an order."""

import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import pytest

from meeplezoo.evaluate import as_csv, as_html, as_text, compare, evaluate, rate, tournament
from meeplezoo.evaluate.reports.labels import short_names
from meeplezoo.evaluate.results import LOSS, WIN, Match
from meeplezoo.evaluate.scale.ladders import SCALE_FILE

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize(("game", "options"), [("basilica", {}), ("istanbul", {"num_players": 3})])
def test_a_clear_difference_is_found_in_few_games_from_either_side(game, options):
    agents = "greedy", "greedy+noise:0.4"
    ahead, behind = (compare(game, *pair, **options) for pair in (agents, agents[::-1]))
    assert (ahead.verdict, behind.verdict) == ("stronger", "weaker")
    assert behind.interval[1] < 0 < ahead.interval[0] < ahead.elo < ahead.interval[1]
    assert ahead.games == ahead.to_json()["games"] < 400
    assert "greedy is stronger than greedy+noise:0.4" in as_text(ahead)
    assert "stronger" in as_csv(ahead)
    assert "is stronger than" in as_html(ahead)


def test_equals_are_equal_and_too_few_games_leave_it_undecided():
    assert compare("basilica", "random", "random", margin=60).verdict == "equal"
    short = compare("basilica", "random", "random", games=20)
    assert (short.verdict, short.games) == ("undecided", 20)
    json.dumps(compare("basilica", "greedy", "random", games=2).to_json(), allow_nan=False)


def test_a_comparison_plays_each_of_evaluates_deals_once(tmp_path):
    (ours,) = compare("basilica", "random", "random", games=70, margin=1, record=tmp_path).results
    (plain,) = evaluate("basilica", "random", "random", games=70).results
    assert (ours.margins == plain.margins).all()
    assert len(list(tmp_path.iterdir())) == 70


def test_an_interrupted_comparison_keeps_its_whole_rounds():
    def tiring(observations, masks):
        if len(masks) > 18:
            raise KeyboardInterrupt
        return (np.random.default_rng(masks.sum()).random(masks.shape) * masks).argmax(1)

    with pytest.raises(KeyboardInterrupt) as stop:
        compare("basilica", tiring, tiring, margin=1)
    (result,) = stop.value.args
    assert (result.partial, result.verdict) == (True, "undecided")
    assert result.games > 0


def test_a_rating_is_the_same_for_everyone_and_spends_its_games_near_the_agent():
    rating = rate("istanbul", "greedy+noise:0.35", num_players=2, threads=1)
    assert rating.to_json() == json.loads((STORED / "rating-with-probes.json").read_text())
    assert round(rating.elo) == json.loads((STORED / "rating.json").read_text())["elo"]
    close = sum(match.games for match in rating.results if 0.15 < match.win_rate < 0.85)
    assert close > 0.75 * rating.games


def test_the_scale_never_changes_and_each_ladder_rises():
    assert SCALE_FILE.read_text() == (STORED / SCALE_FILE.name).read_text()
    for ladders in json.loads(SCALE_FILE.read_text())["ladders"].values():
        for ladder in ladders.values():
            assert ladder["greedy"] == 0
            assert (np.diff(list(ladder.values())) > 0).all()


def test_a_rung_is_rated_where_the_scale_has_it():
    low, high = rate("istanbul", "greedy", num_players=2).interval
    assert -60 < low < 0 < high < 60


def test_a_tournament_says_when_an_order_is_certain_although_intervals_overlap():
    result = tournament("istanbul", ["greedy+noise:0.4", "greedy+noise:0.5"], num_players=2)
    _, upper, lower = result.ratings
    assert upper.stronger_than_next > 0.99
    assert lower.stronger_than_next is None
    assert "over 99%" in as_text(result)


def test_a_tournament_names_its_leader_first_and_only_bounds_an_agent_that_never_won():
    result = tournament("basilica", ["random", "greedy+noise:0.15"], games=40)
    leader, middle, hopeless = result.ratings
    assert result.notices()[0].startswith("greedy leads. Its Elo is 0, and the chance")
    assert re.search(r'</h1>\s*<p class="notice">greedy leads', as_html(result))
    assert np.isfinite([*leader.interval, *middle.interval]).all()
    assert hopeless.elo == hopeless.interval[0] == -np.inf < hopeless.interval[1] < middle.elo
    assert re.search(r"random +below -\d+ +unbounded to -\d+", as_text(result))
    printed = json.loads(json.dumps(result.to_json(), allow_nan=False))["ratings"][2]
    assert (printed["elo"], printed["interval"][0]) == (None, None)


def test_a_tournament_says_when_agents_beat_each_other_in_a_ring():
    played = tournament("basilica", ["random", "greedy+noise:1"], games=2)
    won = np.where(np.arange(200).reshape(100, 2) % 10, WIN, LOSS)
    names = [rating.agent for rating in played.ratings]
    ring = [Match(a, b, *[won] * 6) for a, b in zip(names, np.roll(names, 1), strict=True)]
    equals = [dataclasses.replace(rating, elo=0) for rating in played.ratings]
    result = dataclasses.replace(played, results=ring, ratings=equals)
    assert "(90%, for 50% by the ratings)" in " ".join(result._own_notes())


def test_sampling_and_habits_are_reported():
    result = evaluate("basilica", "greedy", "random", games=2, best_move=False)
    assert all("networks sample" in written(result) for written in (as_text, as_html))
    printed = result.to_json()
    assert printed["best_move"] is False
    assert printed["habits"]["greedy"]["glass orders"] > 0


def test_unrelated_runs_make_no_curve_and_checkpoints_get_names_that_differ():
    page = as_html(
        tournament("istanbul", [STORED / "run", STORED / "run-2"], games=1, max_rounds=100)
    )
    assert "Strength over training" not in page
    assert re.search(r">run-2</text>", page)
    paths = [
        f"runs/{run}/checkpoints/{n:013d}.safetensors" for run in ("a/x", "b/x") for n in (5, 1000)
    ]
    assert list(short_names([*paths, "greedy", "runs/c/seed-0"]).values()) == [
        *("a/x at 5", "a/x at 1,000", "b/x at 5", "b/x at 1,000", "greedy", "c/seed-0"),
    ]
