"""A resumed run is the run that was asked for."""

import dataclasses
import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from meeplezoo import authoring as mz
from meeplezoo import basilica_v0
from meeplezoo.core.errors import InputError
from meeplezoo.core.starts import Starts
from meeplezoo.models import (
    Checkpoint,
    build_network,
    load_checkpoint,
    register_network,
    save_checkpoint,
)
from meeplezoo.models.shipped import shipped_path
from meeplezoo.train import exploit, train, train_seeds
from tests.agents.small_games import LAST_STONE, play_stones
from tests.train.test_runs import Interrupt, Linear
from tests.train.test_studies import STORED, TINY, same_weights


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put_policy(path):
    """A new one each time, as if its run had trained on."""
    network = build_network(basilica_v0.rules, "mlp", widths=[8])
    network.policy.weight.data *= 1000
    Path(path).parent.mkdir(exist_ok=True)
    save_checkpoint(path, Checkpoint(network, {}))


def edit_settings(run, **changes):
    stored = json.loads((Path(run) / "settings.json").read_text())
    stored["settings"] |= changes
    (Path(run) / "settings.json").write_text(json.dumps(stored))


def as_of_an_earlier_release(run):
    stored = json.loads((Path(run) / "settings.json").read_text())
    del stored["sources"]
    (Path(run) / "settings.json").write_text(json.dumps(stored))
    shutil.rmtree(Path(run) / "agents")


def fill_disk_at(monkeypatch, ending):
    def replace(draft, target, replace=os.replace):
        if str(target).endswith(ending):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(draft, target)

    monkeypatch.setattr(os, "replace", replace)


@pytest.mark.parametrize("file", ["seed-0/starts.json", "seed-1/settings.json"])
def test_seeds_that_met_a_full_disk_all_resume_from_another_folder(tmp_path, monkeypatch, file):
    Starts([basilica_v0.new_game(3)]).save("openings.json")
    put_policy("rival.safetensors")
    named = {"starts": "openings.json", "opponents": ["rival.safetensors"]}
    with monkeypatch.context() as full:
        fill_disk_at(full, file)
        with pytest.raises(OSError, match="No space"):
            train_seeds("basilica", "study", [0, 1, 2], **TINY | named)
    monkeypatch.chdir("study")
    runs = train_seeds("basilica", ".", resume=True)
    assert [(run.settings.seed, run.steps) for run in runs] == [(0, 128), (1, 128), (2, 128)]
    assert sorted(os.listdir()) == ["seed-0", "seed-1", "seed-2"]


def test_every_seed_remembers_a_new_budget(monkeypatch):
    train_seeds("basilica", "study", [0, 1], **TINY)
    train_seeds("basilica", "study", resume=True, steps=160, callback=lambda *_: False)
    assert [run.steps for run in train_seeds("basilica", "study", resume=True)] == [160, 160]
    with monkeypatch.context() as full:
        fill_disk_at(full, "seed-1/settings.json")
        with pytest.raises(OSError, match="No space"):
            train_seeds("basilica", "study", resume=True, steps=192)
    assert [run.steps for run in train_seeds("basilica", "study", resume=True)] == [192, 192]


def test_a_stored_request_for_seeds_is_finished():
    shutil.copytree(STORED / "study", "study")
    shutil.copy(STORED / "seeds.json", "study/.seeds.json")
    assert [run.steps for run in train_seeds("basilica", "study", resume=True)] == [96, 96, 96]


def test_a_teacher_that_was_trained_further_or_moved_is_still_the_same(tmp_path, monkeypatch):
    os.mkdir("teacher")
    shutil.copy(shipped_path("master", basilica_v0.rules), "teacher/latest.safetensors")
    shutil.copytree("teacher", "moved")
    whole = train("basilica", tmp_path / "whole", teacher="teacher", **TINY)
    train("basilica", "cut", teacher="teacher", callback=Interrupt(0), **TINY)
    further = load_checkpoint("teacher")
    further.network.output.data.neg_()
    save_checkpoint("teacher/latest.safetensors", further)
    train("basilica", "cut", resume=True, teacher="teacher", callback=Interrupt(1))
    monkeypatch.chdir("cut")
    with pytest.raises(InputError, match="not the agent that it was then"):
        train("basilica", ".", resume=True, teacher="../teacher")
    train("basilica", ".", resume=True, callback=Interrupt(2))
    shutil.rmtree("agents")
    with pytest.raises(InputError, match="teacher 'teacher' is gone or has changed"):
        train("basilica", ".", resume=True)
    assert same_weights(train("basilica", ".", resume=True, teacher="../moved"), whole)


def test_opponents_and_the_start_stay_the_same_for_every_seed_and_launch():
    put_policy("rival/latest.safetensors")
    named = {"opponents": ["rival+noise:0.1", "pretrained:plain"], "league": 1.0}
    named |= {"evaluate_against": "rival", "evaluation_games": 8, "start_from": "rival"}
    whole = train("basilica", "whole", seed=1, **TINY | named)
    train_seeds("basilica", "cut", [0, 1], callback=Interrupt(0), **TINY | named)
    put_policy("rival/latest.safetensors")
    put_policy("pretrained:plain/latest.safetensors")  # A local folder hides a shipped name.
    resumed = train_seeds("basilica", "cut", resume=True)[1]
    assert same_weights(resumed, whole)
    assert rates_of(resumed) == rates_of(whole)


def rates_of(run):
    return [record.win_rates for record in run.milestones]


def test_exploit_tests_the_agent_that_it_trained_against():
    put_policy("frozen.safetensors")
    settings = TINY | {"test_games": 8, "resume": "auto"}
    whole = exploit("basilica", "frozen.safetensors", "whole", **settings)
    exploit("basilica", "frozen.safetensors", "cut", callback=Interrupt(0), **settings)
    os.remove("frozen.safetensors")
    (match,) = exploit("basilica", "frozen.safetensors", "cut", **settings).results
    assert match.opponent == "frozen.safetensors"
    assert (match.margins == whole.results[0].margins).all()


def test_a_run_of_an_earlier_release_takes_a_new_path_and_keeps_it(capsys):
    put_policy("rival.safetensors")
    train("basilica", "run", opponents=["rival.safetensors"], callback=Interrupt(0), **TINY)
    as_of_an_earlier_release("run")
    os.rename("rival.safetensors", "moved.safetensors")
    with pytest.raises(InputError, match="began with opponents"):
        train("basilica", "run", resume=True, opponents=["greedy"])
    train("basilica", "run", resume=True, opponents=["moved.safetensors"], callback=Interrupt(1))
    assert "had no copy of rival.safetensors" in capsys.readouterr().err
    os.remove("moved.safetensors")
    assert train("basilica", "run", resume=True).finished


def test_a_change_in_an_opponents_code_is_refused(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("rival_code.py").write_text("def play(seen, masks): return masks.argmax(axis=1)\n")
    train("basilica", "run", opponents=["py:rival_code:play"], callback=Interrupt(0), **TINY)
    Path("rival_code.py").write_text("def play(seen, masks): ...\n")
    with pytest.raises(InputError, match="module of py:rival_code:play has changed"):
        train("basilica", "run", resume=True)


def test_a_runs_path_is_never_read_as_an_agents_name():
    put_policy("rival.safetensors")
    league = {"league": 1.0, "opponents": ["rival.safetensors+noise:0.5"], "steps": 1024}
    out = "runs/master+search:4"
    train("basilica", out, callback=Interrupt(2), **TINY | league | {"checkpoints": 16})
    assert train("basilica", out, resume=True).finished


def test_an_edited_budget_is_trained_and_any_other_edit_is_refused():
    train("basilica", "run", **TINY)
    edit_settings("run", steps=192)
    assert train("basilica", "run", resume=True, steps=192).steps == 192
    edit_settings("run", steps=64)
    with pytest.raises(InputError, match="already spent"):
        train("basilica", "run", resume=True)
    edit_settings("run", steps=256, entropy=0.5)
    with pytest.raises(InputError, match="was edited: the run began with another entropy"):
        train("basilica", "run", resume=True)

    shutil.copytree(STORED / "study" / "seed-0", "old")
    edit_settings("old", steps=96, teacher="", teaching=0.9, start_share=0.5)
    assert train("basilica", "old", resume=True, teaching=0.9).steps == 96


@mz.kernel
def play_to_lose(state, action):
    play_stones(state, action)
    if state.status == mz.FINISHED:
        state.winners ^= 0b11


def test_a_run_does_not_go_on_under_other_rules():
    train(LAST_STONE, "run", callback=Interrupt(1), **TINY)
    inverted = dataclasses.replace(LAST_STONE, play=play_to_lose)
    with pytest.raises(InputError, match=r"rules.* of last_stone_v0 have changed.*--start-from"):
        train(inverted, "run", resume=True)
    assert train(dataclasses.replace(LAST_STONE, summary="Take."), "run", resume=True).finished


def test_a_run_does_not_go_on_with_other_starts():
    train("basilica", "run", starts=[basilica_v0.new_game(3)], callback=Interrupt(1), **TINY)
    Starts([basilica_v0.new_game(4)]).save("run/starts.json")
    with pytest.raises(InputError, match=r"starts\.json has changed"):
        train("basilica", "run", resume=True)


def test_a_run_does_not_go_on_with_other_code_for_its_network():
    class Negated(Linear):
        def forward(self, observations, masks):
            return super().forward(-observations, masks)

    register_network("linear", Linear)
    own = {"network": "linear", "network_options": {}}
    train("basilica", "run", callback=Interrupt(1), **TINY | own)
    register_network("linear", Negated)
    with pytest.raises(InputError, match="code of the network linear has changed"):
        train("basilica", "run", resume=True)
