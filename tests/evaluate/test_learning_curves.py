"""What `report` may say of runs. These are folders of settings and metrics, with no training."""

import json
import shutil
from pathlib import Path

import pytest

from meeplezoo.train import learning_curves
from meeplezoo.train.reporting.info import info
from meeplezoo.train.storage.metrics import Metrics

STUDY = Path(__file__).parents[1] / "stored" / "study"
RISING = {100: 0.2, 200: 0.4, 300: 0.6, 400: 0.8}


@pytest.fixture
def group(tmp_path):
    """Each seed is its win rates by steps. Its last evaluation is after a minute."""

    def made(name, seeds, against="random", logged=None, **settings):
        for seed, rates in enumerate(seeds):
            folder = tmp_path / name / f"seed-{seed}"
            folder.mkdir(parents=True)
            stored = json.loads((STUDY / "seed-0" / "settings.json").read_text())
            stored["settings"] |= {"seed": seed, "steps": 400, "evaluation_games": 1000}
            stored["settings"] |= {"evaluate_against": against, **settings}
            (folder / "settings.json").write_text(json.dumps(stored))
            metrics = Metrics()
            for steps, rate in rates.items():
                figures = {"seconds": 60 * steps / max(rates), f"eval/win_rate/{against}": rate}
                metrics.write(figures | (logged or {}), {}, steps)
            metrics.save(folder / "metrics.csv")
        return tmp_path / name

    return made


def verdicts(*groups):
    return " ".join(learning_curves(groups).findings())


@pytest.mark.parametrize("stopped", [{100: 0.2, 200: 0.4}, {}], ids=["half way", "at once"])
def test_a_group_with_a_stopped_seed_gets_no_verdict_and_the_others_do(group, stopped):
    broken = group("a", [RISING, RISING, RISING, stopped], entropy=0.1)
    whole = group("b", [RISING] * 3, entropy=0.2)
    assert verdicts(broken, whole) == (
        "No verdict on “entropy=0.1”: it has 1 unfinished run, "
        "and groups are compared at their ends."
    )
    worse = group("c", [{400: 0.3}] * 3, entropy=0.3)
    assert "“entropy=0.2” is better than “entropy=0.3”" in verdicts(broken, whole, worse)
    assert "entropy=0.1 (unfinished)" in learning_curves([broken, whole]).as_text()


def test_a_finished_run_counts_in_place_of_its_stopped_twin(group):
    curves = learning_curves([group("stopped", [{100: 0.2}]), group("whole", [RISING])])
    assert curves.curves[0].last.tolist() == [0.8]


def test_seeds_trained_for_minutes_end_with_their_own_last_values(group):
    timed = {"steps": None, "minutes": 1}
    seeds = [{50: 0.1, 100: 0.7}, {200: 0.2, 400: 0.8}, {300: 0.3, 600: 0.9}]
    fast = group("a", seeds, entropy=0.1, **timed)
    curves = learning_curves(fast)
    assert "100 to 600" in curves.as_text()
    assert "70% 80% 90%" in curves.as_text()
    by_steps = curves.curves[0]
    assert by_steps.win_rates.tolist() == [[0.1, 0.7], [0.2, 0.8], [0.3, 0.9]]
    assert by_steps.at == pytest.approx([550 / 3, 1100 / 3])
    even = group("b", [{200: 0.3, 400: 0.4}] * 3, entropy=0.2, **timed)
    assert "“entropy=0.1” is better than “entropy=0.2” (40.0 points" in verdicts(fast, even)


def test_different_budgets_are_named_in_the_verdict(group):
    short = group("a", [{200: 0.4}] * 3, steps=200)
    assert "each at the end of its own budget" in verdicts(short, group("b", [RISING] * 3))


def test_groups_that_share_no_opponent_cannot_be_compared(group):
    groups = group("a", [RISING] * 3, entropy=0.1), group("b", [RISING] * 3, "greedy", entropy=0.2)
    assert verdicts(*groups) == (
        "“entropy=0.1” (against random) cannot be compared with “entropy=0.2” (against greedy): "
        "they share no opponent."
    )


def test_groups_that_played_with_other_options_cannot_be_compared(group):
    two = group("a", [{400: 0.5}] * 3, options={"num_players": 2})
    four = group("b", [{400: 0.25}] * 3, options={"num_players": 4})
    assert verdicts(two, four).startswith("Groups with different options of the game cannot")


@pytest.mark.parametrize(("rate", "reason"), [(1.0, "too weak to tell"), (0.0, "too few wins")])
@pytest.mark.parametrize("seeds", [1, 3])
def test_an_opponent_that_all_beat_or_none_tells_nothing(group, rate, reason, seeds):
    groups = [group(name, [{400: rate}] * seeds, entropy=n) for n, name in enumerate("ab")]
    assert reason in verdicts(*groups)
    assert "few seeds" not in verdicts(*groups)


def test_truncated_evaluation_games_are_mentioned(group):
    curves = learning_curves(group("a", [RISING], logged={"eval/truncated/random": 0.25}))
    assert "25.0% of the last evaluation games" in curves.as_text()


def test_an_old_metrics_file_does_not_hide_the_end_of_a_run(tmp_path):
    run = shutil.copytree(STUDY / "seed-0", tmp_path / "run")
    true = learning_curves(run)
    assert true.warnings == []
    metrics = Metrics.load(run / "metrics.csv").up_to(32)
    metrics.save(run / "metrics.csv")
    mended = learning_curves(run)
    assert mended.as_text().splitlines()[:3] == true.as_text().splitlines()[:3]
    assert "lacks some evaluations" in mended.as_text()
    assert info(run)["evaluated_at"] == 64
    metrics.rows[0]["eval/win_rate/random"] = 0.123
    metrics.save(run / "metrics.csv")
    assert "has other win rates than resume.state" in learning_curves(run).as_text()


def test_a_curve_of_one_point_shows_its_interval(group):
    curves = learning_curves(group("a", [{400: 0.7}, {400: 0.72}, {400: 0.74}]))
    assert curves.as_html().count("data-interval") == 4  # Two axes, at two widths.
    for result in (curves, curves.curves[0]):
        assert len(repr(result)) < 100
        assert "<td>67.0% to 77.0%</td>" in result._repr_html_()
