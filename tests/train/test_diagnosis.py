import pytest
from pig import PIG

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.evaluate.matches import play_match
from meeplezoo.train import PPOSettings, Settings, train
from meeplezoo.train.monitoring import monitor
from meeplezoo.train.monitoring.diagnosis import diagnosis
from meeplezoo.train.monitoring.rough_rating import RoughScale
from meeplezoo.train.storage.metrics import Metrics
from tests.train.test_runs import TINY, weights

LADDER = {"random": -1600, "greedy": 0}
RATED = TINY | {"evaluation_games": 100, "checkpoints": 1, "league": 0}


def said(ratings, last_row=None, **settings):
    rows = [{"steps": 1000 * n, "eval/elo": elo} for n, elo in enumerate(ratings)]
    rows[-1] |= {"eval/win_rate": 0.0} | (last_row or {})
    return diagnosis(rows, LADDER, PPOSettings(**{"minutes": 5} | settings))


@pytest.mark.parametrize("rung", ["random", "greedy+noise:0.75", "greedy+noise:0.3", "greedy"])
def test_the_rough_rating_finds_a_rung_where_the_scale_has_it(rung):
    setup = basilica_v0.rules.setup()
    agent, scale = make_agent(rung, "basilica"), RoughScale.of(setup)
    rating = scale.rate(lambda opponent: play_match(setup, agent, opponent, 100, 0), {})
    assert rating == pytest.approx(scale.ladder[rung], abs=130)


def test_any_other_game_is_rated_against_random_play():
    assert RoughScale.of(PIG.setup()).ladder == {"random": 0}


def test_there_is_no_rating_for_other_options_or_from_truncated_games(tmp_path):
    run = train("istanbul", tmp_path, options={"max_rounds": 10}, **RATED | {"steps": 32})
    assert "eval/elo" not in (tmp_path / "metrics.csv").read_text()
    assert run.diagnosis == ""
    usual, short = istanbul_v1.rules.setup(), istanbul_v1.rules.setup(max_rounds=2)
    agent = make_agent("random", "istanbul")
    assert RoughScale.of(usual).rate(lambda rung: play_match(short, agent, rung, 8, 0), {}) is None


def test_a_gain_before_the_first_checkpoint_counts():
    assert said([-1800, -1020, -1000]) == ""
    late = [{"steps": steps, "eval/elo": -1000, "eval/win_rate": 0} for steps in (100, 1000)]
    assert diagnosis(late, LADDER, Settings()) == ""


def test_slow_learning_and_luck_at_the_top_are_not_called_failures():
    assert said([-1500, -1300, -1100]) == ""
    assert said([300, 900, 500], {"eval/win_rate": 0.95}) == ""
    assert said([-100, -90], {"eval/win_rate": 0.37}) == ""


def test_a_collapse_is_told_with_its_figures_and_a_lower_rate():
    sentence = said([-900, -200, -800], learning_rate=0.02)
    assert "collapsed: its rating fell from -200 after 1,000 decisions to -800" in sentence
    assert "--learning-rate 0.005" in sentence


@pytest.mark.parametrize(
    ("last_row", "settings", "remedy"),
    [
        ({"train/approx_kl": 1e-6}, {}, "--learning-rate 0.01, since"),
        ({"train/approx_kl": 0.5}, {}, "--learning-rate 0.00025, since"),
        ({"train/approx_kl": 0.01}, {"shaping": 0}, "--shaping 1"),
        ({}, {}, "--minutes 50"),
    ],
)
@pytest.mark.parametrize("ratings", [[-1600, -1550], [-1000, -1020, -980]])
def test_a_run_that_did_not_learn_is_told_what_to_try(ratings, last_row, settings, remedy):
    assert said(ratings, last_row, **settings).startswith("It did not learn")
    assert remedy in said(ratings, last_row, **settings)


def test_a_run_says_so_when_it_learned_nothing(tmp_path):
    frozen = {"network": "mlp", "network_options": {"widths": [8]}, "learning_rate": 1e-8}
    run = train("basilica", tmp_path, **RATED | frozen | {"checkpoints": 4})
    assert "It did not learn" in str(run)
    assert "hardly changed the policy" in run.diagnosis


def test_ratings_between_checkpoints_leave_the_run_as_it_would_be(tmp_path, monkeypatch):
    def ratings(run):
        return [row for row in Metrics.load(run.folder / "metrics.csv").rows if "eval/elo" in row]

    seldom = train("basilica", tmp_path / "seldom", **RATED | {"steps": 96})
    monkeypatch.setattr(monitor.Monitor, "is_rating_due", True)
    often = train("basilica", tmp_path / "often", **RATED | {"steps": 96})
    assert (len(ratings(seldom)), len(ratings(often))) == (2, 4)
    assert ratings(seldom)[0]["steps"] == 0
    assert (weights(seldom) == weights(often)).all()
