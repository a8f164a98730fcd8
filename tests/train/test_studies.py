"""Several seeds, longer runs, and what runs say about themselves."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
import torch

from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.models import load_checkpoint
from meeplezoo.train import learning_curves, train, train_seeds
from meeplezoo.train.reporting.info import info
from meeplezoo.train.storage.metrics import Metrics

STORED = Path(__file__).parents[1] / "stored"
TINY = {
    **{"network": "mlp", "network_options": {"widths": [8]}, "optimizer": "adam", "threads": 1},
    **{"games": 4, "rollout": 8, "steps": 128, "checkpoints": 2, "progress_bar": False},
    **{"evaluate_against": "random", "evaluation_games": 2},
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def same_weights(first, second):
    weights = [load_checkpoint(run).network.state_dict() for run in (first, second)]
    return all(torch.equal(weights[0][name], weights[1][name]) for name in weights[0])


def rows(run):
    return Metrics.load(Path(run) / "metrics.csv").rows


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name, entropy in (("a", 0.01), ("b", 0.1)):
        train_seeds("basilica", folder / name, [0, 1, 2], entropy=entropy, **TINY)
    return folder


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study, tmp_path / "study")


def test_an_extended_run_on_a_constant_schedule_is_the_unbroken_one(tmp_path):
    settings = TINY | {"schedule": "constant", "league": 0.5}
    whole = train("basilica", tmp_path / "whole", **settings | {"steps": 256, "checkpoints": 4})
    train("basilica", tmp_path / "parts", **settings | {"checkpoints": 2})
    train("basilica", tmp_path / "parts", resume=True, steps=192)
    parts = train("basilica", tmp_path / "parts", resume=True, steps=256)
    assert same_weights(whole, parts)
    assert [record.steps for record in parts.milestones] == [64, 128, 192, 256]
    assert [row["steps"] for row in rows(parts)] == list(range(32, 257, 32))
    assert len({row["train/shaping"] for row in rows(parts)}) == 1
    assert [launch["from_steps"] for launch in info(parts.folder)["launches"]] == [0, 128, 192]


def test_an_extended_run_learns_again_and_keeps_its_new_budget_when_stopped(copy):
    run = copy / "a" / "seed-0"
    assert not train("basilica", run, resume=True, steps=512, callback=lambda *_: False).finished
    longer = train("basilica", run, resume=True)
    assert (longer.steps, [record.steps for record in longer.milestones]) == (
        512,
        [64, 128, 256, 512],
    )
    assert [row["train/learning_rate"] > 0 for row in rows(run)[4:]] == [True] * 12
    assert train("basilica", run, resume=True, minutes=(longer.seconds + 0.3) / 60).steps > 512


def test_a_run_of_the_first_release_is_extended_and_reported(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    assert info(run)["launches"] == []
    assert info(run / "latest.safetensors")["seed"] is None
    assert train("istanbul", run, resume=True, steps=256).steps == 256
    assert rows(run)[-1]["steps"] == 256


def test_a_stored_study_reports_and_goes_on(tmp_path):
    stored = shutil.copytree(STORED / "study", tmp_path / "study")
    written = learning_curves(stored).as_csv(), (STORED / "study.csv").read_text()
    ours, theirs = ([row[1:8] for row in csv.reader(text.splitlines())] for text in written)
    assert ours == theirs
    assert info(stored)["runs"]["seed-1"]["launches"][0]["versions"]["meeplezoo"] == "0.1.0"
    assert [run.steps for run in train_seeds("basilica", stored, resume=True, steps=96)] == [96, 96]


@pytest.mark.parametrize("budget", [{"steps": 64}, {"minutes": 0.001}], ids=str)
def test_a_budget_that_is_already_spent_changes_nothing(copy, budget):
    train("basilica", copy / "a" / "seed-2", resume=True, minutes=0.02)
    before = contents(copy)
    with pytest.raises(InputError, match="already spent"):
        train_seeds("basilica", copy / "a", resume=True, **budget)
    assert contents(copy) == before


def test_seeds_that_were_stopped_all_resume_as_if_unbroken(study, tmp_path):
    stop = lambda names, _: names["self"].iteration < 2  # noqa: E731
    assert len(train_seeds("basilica", tmp_path, [0, 1], entropy=0.01, callback=stop, **TINY)) == 1
    assert main(["train", "basilica", "--out", str(tmp_path), "--resume"]) == 0
    train_seeds("basilica", tmp_path, [2], resume=True)
    assert all(same_weights(tmp_path / f"seed-{n}", study / "a" / f"seed-{n}") for n in range(3))
    assert not same_weights(tmp_path / "seed-0", tmp_path / "seed-1")
    with pytest.raises(InputError, match=r"name one, such as .*seed-0"):
        load_checkpoint(tmp_path)


def test_evaluation_takes_several_opponents_and_a_checkpoint_names_its_origin(
    study, tmp_path, capsys
):
    parent, several = str(study / "a" / "seed-0"), {"evaluate_against": ["random", "greedy"]}
    run = train("basilica", tmp_path, start_from=parent, seed=7, **TINY | several)
    assert run.milestones[-1].win_rates == {
        name: rows(run)[-1][f"eval/win_rate/{name}"] for name in ("random", "greedy")
    }
    assert train("basilica", tmp_path, resume=True).milestones == run.milestones
    assert main(["info", str(tmp_path / "best.safetensors"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["seed"], printed["parent"]) == (7, parent)
    assert main(["info", str(tmp_path)]) == 0
    assert torch.__version__ in capsys.readouterr().out


def set_final_rates(group, rates):
    for run, rate in zip(sorted(group.iterdir()), rates, strict=True):
        metrics = Metrics.load(run / "metrics.csv")
        metrics.rows[-1]["eval/win_rate/random"] = rate
        metrics.save(run / "metrics.csv")
        stored = json.loads((run / "settings.json").read_text())
        stored["settings"]["evaluation_games"] = 1000
        (run / "settings.json").write_text(json.dumps(stored))


def test_a_report_groups_runs_and_says_what_their_seeds_can_tell(copy):
    set_final_rates(copy / "a", [0.7, 0.72, 0.74])
    set_final_rates(copy / "b", [0.5, 0.52, 0.54])
    curves = learning_curves([copy / "a", copy / "b", copy / "a" / "seed-0"])
    assert {name: len(runs) for name, runs in curves.groups.items()} == {
        "entropy=0.01": 3,
        "entropy=0.1": 3,
    }
    assert "“entropy=0.01” is better than “entropy=0.1” (20.0 points" in curves.as_html()
    points = [row for row in csv.DictReader(io.StringIO(curves.as_csv())) if row["by"] == "steps"]
    figures = [float(points[1][key]) for key in ("at", "win_rate", "interval_low", "interval_high")]
    assert figures == pytest.approx([128, 0.72, 0.6703, 0.7697], abs=1e-4)
    assert "too few seeds" in learning_curves([copy / "a", copy / "b" / "seed-0"]).as_text()
    set_final_rates(copy / "b", [0.5, 0.6, 0.8])
    assert "too few seeds" in learning_curves([copy / "a", copy / "b"]).as_text()


def test_a_folder_without_metrics_and_one_saved_by_a_spreadsheet_give_the_same_curves(copy):
    def by_steps():
        return [
            line for line in learning_curves(copy / "a").as_csv().splitlines() if ",steps," in line
        ]

    before, file = by_steps(), copy / "a" / "seed-0" / "metrics.csv"
    file.write_text(
        "\ufeffMy run\n\n" + file.read_text().replace(",", ";").replace("steps", "Steps")
    )
    (copy / "a" / "seed-1" / "metrics.csv").unlink()
    assert by_steps() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-60],
        lambda text: "",
        lambda text: text.replace("1,64,", "1,sixty,"),
        lambda text: text.replace("1,64,", "1,nan,"),
        lambda text: text + text.splitlines()[1],
        str.upper,
    ],
)
def test_damaged_metrics_get_one_error_and_nothing_changes(copy, damage, capsys):
    file = copy / "a" / "seed-2" / "metrics.csv"
    file.write_text(damage(file.read_text()))
    before = contents(copy)
    assert main(["report", str(copy / "a"), "--out", str(copy / "report.html")]) == 2
    assert main(["train", "basilica", "--out", str(copy / "a"), "--resume", "--steps", "256"]) == 2
    assert capsys.readouterr().err.count("metrics.csv is damaged") == 2
    assert contents(copy) == before


def test_a_report_is_of_one_game_and_writes_over_no_other_file(copy, capsys):
    words = ["report", str(copy / "a"), "--out", str(copy / "r.html")]
    assert main([*words[:2], str(STORED / "run"), *words[2:]]) == 2
    assert "a report is of one game" in capsys.readouterr().err
    assert main([*words, "--csv", str(copy / "a" / "seed-0" / "metrics.csv")]) == 2
    assert [main(words), main(words)] == [0, 0]
    (copy / "r.csv").write_text("my,own\n")
    assert (main(words), (copy / "r.csv").read_text()) == (2, "my,own\n")
