"""What `report` may say of runs. These are folders of settings and metrics, with no training."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.train import learning_curves, train
from meeplezoo.train.reporting.info import info
from meeplezoo.train.storage.metrics import Metrics

STUDY = Path(__file__).parents[1] / "stored" / "study"
RISING = {100: 0.2, 200: 0.4, 300: 0.6, 400: 0.8}


@pytest.fixture
def group(tmp_path):
    """Each seed is its win rates by steps. Its last evaluation is after a minute."""

    def made(name, seeds, against="random", logged=None, game="basilica_v0", **settings):
        for seed, rates in enumerate(seeds):
            folder = tmp_path / name / f"seed-{seed}"
            folder.mkdir(parents=True)
            stored = json.loads((STUDY / "seed-0" / "settings.json").read_text())
            stored["settings"] |= {"seed": seed, "steps": 400, "evaluation_games": 1000}
            stored["settings"] |= {"evaluate_against": against, **settings}
            (folder / "settings.json").write_text(json.dumps(stored | {"game": game}))
            metrics = Metrics()
            for steps, rate in rates.items():
                figures = {"seconds": 60 * steps / max(rates), f"eval/win_rate/{against}": rate}
                own = logged(seed, steps) if callable(logged) else logged or {}
                metrics.write(figures | own, {}, steps)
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
    assert "70.0 80.0 90.0" in curves.as_text()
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
        "“entropy=0.1” (against random) and “entropy=0.2” (against greedy) share no opponent, "
        "so their win rates cannot be compared."
    )


def test_groups_that_played_with_other_options_cannot_be_compared(group):
    two = group("a", [{400: 0.5}] * 3, game="own_v0", options={"num_players": 2})
    four = group("b", [{400: 0.25}] * 3, game="own_v0", options={"num_players": 4})
    assert verdicts(two, four).startswith("Groups with different options of the game are")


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
    assert curves.as_html().count('id="interval"') == 4  # Two axes, at two widths.
    for result in (curves, curves.curves[0]):
        assert len(repr(result)) < 100
        assert "<td>67.0 to 77.0</td>" in result._repr_html_()


def rated(*finals):
    return lambda seed, steps: {"eval/elo": -1600 + (finals[seed] + 1600) * steps / 400}


NEVER_WINS = [dict.fromkeys(RISING, 0)] * 3


def test_the_rating_decides_where_win_rates_cannot(group):
    good = group("a", NEVER_WINS, "greedy", rated(-928, -963, -900), entropy=0.1)
    poor = group("b", NEVER_WINS, "greedy", rated(-1424, -1367, -1300), entropy=0.2)
    curves = learning_curves([good, poor])
    first, second = curves.findings()
    assert first.startswith("By rating: “entropy=0.1” is better than “entropy=0.2” (433 Elo, p =")
    assert second.startswith("Against greedy: too few wins")
    assert ">rating (Elo)</text>" in curves.as_html()
    points = curves.to_pandas().query("metric == 'eval/elo' and by == 'steps' and at == 400")
    assert points["mean"].tolist() == pytest.approx([-930.33, -1363.67], abs=0.01)
    winner = group("c", [RISING] * 3, "greedy", rated(240, 250, 260), entropy=0.3)
    assert "By rating" not in verdicts(good, winner)


def test_an_opponent_that_is_nearly_always_beaten_is_too_weak(group):
    all_won = group("a", [{400: 1}] * 3, entropy=0.1)
    nearly = group("b", [{400: 0.9775}, {400: 1}, {400: 1}], entropy=0.2)
    assert "this opponent is too weak" in verdicts(all_won, nearly)


def test_a_report_repeats_a_diagnosis(group):
    curves = learning_curves(group("a", NEVER_WINS, "greedy", rated(-1600, -900, -900)))
    (warning,) = curves.warnings
    assert "seed-0: It did not learn: it ended at a rating of -1,600" in warning


def test_any_logged_figure_is_reported_by_its_whole_name_or_its_end(group):
    logged = {"train/loss": 3, "own/loss": 2}
    groups = [
        group(f"g{n}", [RISING] * 3, logged=logged | {"train/value_loss": n}, entropy=n)
        for n in (0, 1)
    ]
    curves = learning_curves(groups, "Value_Loss")
    assert [curve.last.tolist() for curve in curves.curves[::2]] == [[0] * 3, [1] * 3]
    assert curves.findings()[0].startswith("By train/value_loss: “entropy=1.0” ends higher")
    for name, complaint in (
        ("loss", "could be own/loss and train/loss"),
        ("los", "unknown metric"),
    ):
        with pytest.raises(InputError, match=complaint):
            learning_curves(groups, name)


def test_labels_are_short_or_the_users_own(group):
    many = {"entropy": 0.5, "gamma": 0.5, "epochs": 7, "learning_rate": 0.125, "rollout": 64}
    a, b = group("a", [RISING]), group("b", [RISING], network="conv", **many)
    assert [name.split("=")[0] for name in learning_curves([a, b]).groups] == ["network"] * 2
    c, d = (group(name, [RISING], starts=name * 70) for name in "cd")
    assert list(learning_curves([c, d]).groups) == ["c", "d"]
    assert list(learning_curves({"mine": a, "theirs": [b]}).groups) == ["mine", "theirs"]
    with pytest.raises(InputError, match="the runs of 'both' differ in network"):
        learning_curves({"both": [a, b]})


def test_seven_groups_get_seven_looks_a_short_opening_and_an_axis_that_ends_at_100(group):
    seeds = [[{200: 0.5, 400: 1 - n * s / 20} for s in (0, 1, 2)] for n in range(7)]
    curves = learning_curves([group(f"g{n}", seeds[n], entropy=n / 10) for n in range(7)])
    assert len(curves.findings()) <= 3
    (axes,) = curves._chart("steps").draw(240, 8).axes
    assert axes.get_ylim() == (0, 100)
    assert len({line.get_marker() for line in axes.lines}) == 7
    assert len({line.get_color() for line in axes.lines}) == 7


AWKWARD = r"[a]_b $x^2$ & <i>50%</i> | \input{x} ~#*"


def test_each_ending_gives_its_kind_of_file_and_names_stay_text(group, tmp_path, monkeypatch):
    runs = [str(group(name, [RISING] * 3, entropy=n)) for n, name in enumerate("ab")]
    monkeypatch.chdir(tmp_path)
    outputs = [f"--out=r.{end}" for end in ("pdf", "svg", "PNG", "tex", "md", "html")]
    assert main(["report", *runs, "--names", "_plain", AWKWARD, *outputs]) == 0
    assert Path("r.PNG").read_bytes().startswith(b"\x89PNG")
    assert re.search(rb"/MediaBox \[ 0 0 240 ", Path("r.pdf").read_bytes())
    assert b"/Type3" not in Path("r.pdf").read_bytes()
    for drawn in (Path("r.svg").read_text(), Path("r.html").read_text()):
        assert ">_plain</text>" in drawn
        assert "$x^2$ &amp; &lt;i&gt;50%" in drawn
    assert r"| \[a\]\_b \$x^2\$ \& \<i\>50%\</i\> \| \\input{x}" in Path("r.md").read_text()
    assert r"{[}a]\_b \$x\textasciicircum{}2\$ \& " in Path("r.tex").read_text()
    assert r"& 3 & 80.0 (76.9 to 83.1) \\" in Path("r.tex").read_text()
    assert main(["report", *runs, "--out", "r.docx"]) == 2
    assert main(["report", *runs, "--names", "one"]) == 2
    if shutil.which("pdflatex"):
        paper = (
            r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{r}\end{document}"
        )
        subprocess.run(["pdflatex", "-halt-on-error", paper], check=True, capture_output=True)


def test_each_variant_has_its_curve_and_a_held_out_one_changes_nothing_that_is_learned(tmp_path):
    small = {"steps": 256, "games": 16, "rollout": 8, "checkpoints": 2, "evaluation_games": 8}
    small |= {"options": {"max_rounds": 3, "num_players": 2}, "evaluate_against": "random"}
    small |= {"network": "mlp", "threads": 1}
    both, long = [{"num_players": 2}, {"num_players": 3}], [{"layout": "long"}]
    wide = train("istanbul", tmp_path / "wide", variants=both, held_out=long, **small)
    plain = train("istanbul", tmp_path / "plain", variants=both, **small)
    narrow = train("istanbul", tmp_path / "narrow", held_out=long, **small)
    for name in ("best", "latest"):
        files = (run.folder / f"{name}.safetensors" for run in (wide, plain))
        assert len({info(file)["checksum"] for file in files}) == 1
    columns = Metrics.load(wide.folder / "metrics.csv").rows[-1]
    assert "eval/variant/num_players=2,layout=long/random" in columns
    curves = learning_curves({"wide": wide, "narrow": narrow})
    found = curves.to_pandas().query("by == 'steps' and at == 256")
    assert found[["group", "variant", "held_out"]].values.tolist() == [
        ["wide", "", False],
        ["wide", "num_players=2,layout=short", False],
        ["wide", "num_players=3,layout=short", False],
        ["wide", "num_players=2,layout=long", True],
        ["narrow", "num_players=2,layout=short", False],
        ["narrow", "num_players=2,layout=long", True],
    ]
    assert "Against random with num_players=2, layout=long: too few" in " ".join(curves.findings())
    assert train("istanbul", wide, resume=True, steps=384).finished
    with pytest.raises(InputError, match="which the run trains on"):
        train("istanbul", tmp_path / "no", held_out=both, **small)


def test_a_held_out_curve_is_of_games_under_its_own_options(tmp_path):
    """The run's own games are too short to end, and nobody wins those."""
    small = {"steps": 128, "games": 16, "rollout": 8, "evaluation_games": 20, "checkpoints": 1}
    small |= {"start_from": "pretrained:plain", "options": {"max_rounds": 2, "num_players": 2}}
    run = train("istanbul", tmp_path, held_out=[{"max_rounds": 100}], **small)
    last = {curve.measure.variant: curve.last[0] for curve in learning_curves(run).curves}
    assert last["max_rounds=2"] == run.milestones[-1].win_rate == 0
    assert last["max_rounds=100"] > 0.8
