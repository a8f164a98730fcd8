"""No figure rests on games without an end, unless its sentence says so."""

import csv
import dataclasses
import io
import json
import math
import re

import numpy as np
import pytest

from meeplezoo.evaluate import as_csv, as_html, as_text, compare, evaluate, tournament
from meeplezoo.evaluate.results import WIN

TWO = {"num_players": 2}


def every_output(result):
    in_json = json.dumps(result.to_json(), allow_nan=False)
    return [as_text(result), as_html(result), in_json, repr(result), result._repr_html_()]


def csv_rows(result):
    return list(csv.DictReader(io.StringIO(as_csv(result))))


@pytest.mark.parametrize("seats", [2, 3])
def test_a_comparison_of_truncated_games_has_no_verdict(seats):
    result = compare("istanbul", "greedy", "random", max_rounds=5, num_players=seats)
    assert (result.verdict, result.interval) == ("undecided", (-math.inf, math.inf))
    assert math.isnan(result.elo)
    assert "No verdict on greedy and random: all " in as_text(result)
    assert all("games were truncated" in output for output in every_output(result))
    assert {(row["verdict"], row["elo"]) for row in csv_rows(result)} == {("undecided", "")}


def test_agents_are_not_equal_while_truncated_games_could_hide_a_difference():
    result = compare("istanbul", "greedy", "greedy+noise:0.02", max_rounds=25, margin=60, **TWO)
    (match,) = result.results
    assert 0 < (match.outcomes == WIN).mean() < 0.3
    assert result.verdict == "undecided"
    assert "enough to hide a difference" in as_text(result)


def test_a_verdict_from_the_games_that_ended_says_how_many_did_not():
    result = compare("istanbul", "greedy", "random", max_rounds=28, **TWO)
    assert result.verdict == "stronger"
    assert re.search(r"is stronger .* \(\d+ of \d+ games were truncated\)", as_text(result))


def test_a_comparison_interrupted_at_once_gives_no_figure():
    def impatient(observations, masks):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        compare("basilica", impatient, "random")
    (result,) = stop.value.args
    assert result.to_json()["elo"] is None
    assert "No verdict" in as_text(result)


def test_a_tournament_rates_no_agent_on_truncated_games():
    result = tournament("istanbul", ["random", "greedy+noise:0.5"], games=4, max_rounds=5, **TWO)
    assert result.ratings == []
    assert "No rating for random and greedy+noise:0.5" in as_text(result)
    assert all("12 games were truncated" in output for output in every_output(result))
    assert "Seat advantage" not in as_html(result)
    assert {row["agent_elo"] for row in csv_rows(result)} == {""}


def test_a_match_in_which_no_game_ended_does_not_make_two_agents_equal():
    result = tournament("istanbul", ["random", "greedy+noise:0.99"], games=40, max_rounds=40, **TWO)
    assert result.results[-1].to_json()["truncated"] == 40
    assert [np.ptp(rating.interval) > 200 for rating in result.ratings] == [False, True, True]
    assert ">0%*<" in as_html(result)


def test_finished_games_need_no_remark_but_a_repeated_deal_does():
    result = evaluate("basilica", "random", "random", games=20)
    assert "notes" not in result.to_json()
    (match,) = result.results
    first = {name: getattr(match, name)[[0] * 10] for name in ("outcomes", "margins", "lengths")}
    repeated = dataclasses.replace(result, results=[dataclasses.replace(match, **first)])
    assert "one deal repeated" in as_text(repeated)


def test_the_seats_of_three_share_all_the_wins():
    page = as_html(evaluate("istanbul", "greedy", "greedy+noise:0.1", games=90, num_players=3))
    section = page[page.index("Seat advantage") : page.index("How each agent plays")]
    rates = [float(rate) for rate in re.findall(r'"win rate">([\d.]+)%', section)]
    assert len(rates) == 3
    assert sum(rates) == pytest.approx(100, abs=0.2)


def test_a_result_is_one_line_at_a_prompt_and_a_table_in_a_notebook():
    def player(observations, masks):
        return masks.argmax(axis=1)

    player.name = "<b>"
    evaluation = evaluate("basilica", player, "random", games=400)
    results = [
        evaluation,
        evaluation.results[0],
        compare("basilica", player, "random", games=4),
        tournament("basilica", [player, "random"], games=2),
    ]
    for result in results:
        assert len(repr(result)) < 250
        assert "<td>&lt;b&gt;</td>" in result._repr_html_()
    assert str(evaluation) == as_text(evaluation)
    many = dataclasses.replace(evaluation, results=evaluation.results * 100)
    assert "and 40 more rows" in many._repr_html_()
    assert repr(many) == "<Evaluation at basilica_v0: 100 matches>"
