import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from meeplezoo import basilica_v0
from meeplezoo.agents import make_agent
from meeplezoo.core.errors import DivergedError, InputError
from meeplezoo.evaluate import as_html, evaluate, tournament
from meeplezoo.models import Network, load_checkpoint, register_network
from meeplezoo.train import exploit, train
from meeplezoo.train.league import League
from meeplezoo.train.storage.folder import RunFolder
from tests.playing import child, python, sample

SMALL = {
    "steps": 60_000,
    "games": 64,
    "minibatch": 256,
    "threads": 1,
    "league": 0.3,
    "checkpoints": 3,
    "evaluation_games": 8,
    "save_seconds": 0,
    "network_options": {"widths": [16], "action_width": 8},
}
TINY = SMALL | {"steps": 256, "games": 4, "rollout": 8, "checkpoints": 4, "evaluation_games": 0}


def weights(folder):
    return nn.utils.parameters_to_vector(load_checkpoint(folder).network.parameters())


def win_rate(game, agent, **options):
    return evaluate(game, agent, "random", games=100, **options).results[0].win_rate


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train("basilica", tmp_path_factory.mktemp("run"), **SMALL)


@pytest.mark.learns
def test_a_run_learns_and_fills_its_folder(run):
    assert run.finished
    assert win_rate("basilica", run.folder) > 0.9
    assert len(list(run.folder.glob("checkpoints/*"))) == 3
    assert list(run.folder.glob("tensorboard/events*"))
    best = max(run.milestones, key=lambda milestone: (milestone.win_rate, milestone.steps))
    assert load_checkpoint(run.folder / "best.safetensors").steps == best.steps
    assert json.loads((run.folder / "settings.json").read_text())["format"] == 1


def test_the_logs_have_the_usual_names_at_the_right_steps(run):
    logs = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    logged = [(point.step, point.value) for point in logs.Scalars("eval/win_rate")]
    assert logged == [(record.steps, record.win_rate) for record in run.milestones]
    assert {"train/loss", "rollout/ep_rew_mean", "time/fps"} < set(logs.Tags()["scalars"])
    assert logs.Scalars("train/loss")[-1].step == run.steps
    assert logs.Scalars("train/shaping")[-1].value < 0.06


def test_the_run_its_model_and_its_checkpoint_make_the_same_moves(run, tmp_path):
    run.model.save(tmp_path / "model")
    loaded, checkpoint = MaskablePPO.load(tmp_path / "model"), load_checkpoint(run.folder)
    agents = (run.folder, run, run.model, loaded, checkpoint, checkpoint.network)
    margins = [evaluate("basilica", each, "random", games=6).results[0].margins for each in agents]
    assert all((each == margins[0]).all() for each in margins)
    batch, agent = basilica_v0.batch(1, 0, hints=True), make_agent(run, "basilica", best_move=True)
    for _ in range(20):
        seen, masks = batch.observe()
        for given in (seen, batch.layout.scaled(seen)):
            predicted, _ = run.model.predict(given, action_masks=masks, deterministic=True)
            assert predicted == agent.choose(batch.game(0))
        batch.step(predicted)
    with pytest.raises(InputError, match="hints=True"):
        run.model.predict(batch.observe(hints=False)[0])
    with pytest.raises(InputError, match="outside the observation space"):
        run.model.predict(seen.astype(float))


@pytest.mark.parametrize(
    ("lost", "complaint"),
    [("resume.state", "resume.state is missing"), ("checkpoints", "league needs")],
)
def test_a_run_that_lacks_a_file_is_refused_and_left_alone(tmp_path, lost, complaint):
    train("basilica", tmp_path, callback=Interrupt(2), **TINY)
    (tmp_path / lost).rename(tmp_path / "elsewhere")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(InputError, match=f"{complaint}.*--start-from"):
        train("basilica", tmp_path, resume=True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_kill_between_the_files_of_a_save_loses_none(tmp_path):
    train("basilica", tmp_path, callback=Interrupt(1), **TINY)
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.safetensors")}
    for path in files:
        path.unlink()
    train("basilica", tmp_path, resume=True, callback=lambda *_: False)
    assert {path: path.read_bytes() for path in files} == files
    assert len(files) == 3


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"options": {"tiles": "mine.csv"}}, "not opened"), ({"opponents": ["py:this:s"]}, "--load")],
)
def test_a_run_folder_opens_no_other_file_and_imports_nothing(run, tmp_path, change, complaint):
    stored = json.loads((run.folder / "settings.json").read_text())
    stored["settings"] |= change
    (tmp_path / "settings.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=complaint):
        train("basilica", tmp_path, resume=True)


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a_nan_stops_the_run_and_the_last_good_save_stays(tmp_path, optimizer):
    def poison(names, _):
        if names["self"].iteration == 3:
            names["self"].network.value.bias.data.fill_(torch.nan)
        return True

    with pytest.raises(DivergedError, match="keeps its save of 96"):
        train("basilica", tmp_path, callback=poison, optimizer=optimizer, **TINY)
    assert load_checkpoint(tmp_path).steps == 96
    assert train("basilica", tmp_path, resume=True).finished


def test_games_in_progress_are_not_in_the_header_and_share_their_tiles(tmp_path):
    tiles = [{"vault": "red", "crown": True, "order": "move"}] * 96
    train("basilica", tmp_path, options={"tiles": tiles}, **TINY | {"games": 100, "steps": 1})
    content = (tmp_path / "resume.state").read_bytes()
    assert int.from_bytes(content[:8], "little") < 10_000
    assert content.count(b'"tiles"') == 1
    assert train("basilica", tmp_path, resume=True).finished


def test_every_checkpoint_of_a_run_can_be_rated(run):
    result = tournament("basilica", [run.folder], games=4)
    assert len(result.ratings) == 4
    assert "Strength over training" in as_html(result)


@pytest.mark.learns
def test_one_network_learns_several_player_counts(tmp_path):
    variants = [{"num_players": 2}, {"num_players": 5, "max_rounds": 30}]
    train(
        "istanbul",
        tmp_path,
        **SMALL
        | {"variants": variants, "steps": 150_000, "learning_rate": 5e-3, "save_seconds": 99},
    )
    assert win_rate("istanbul", tmp_path) > 0.8


def test_a_folder_is_never_overwritten_or_shared(run):
    before = weights(run.folder)
    with pytest.raises(InputError, match=r"already exists.*--resume"):
        train("basilica", run.folder, **SMALL)
    with pytest.raises(InputError, match="began with seed=0"):
        train("basilica", run.folder, resume=True, seed=1)
    with pytest.raises(InputError, match="not istanbul_v1"):
        train("istanbul", run.folder, resume=True)
    with RunFolder(run.folder).locked(), pytest.raises(InputError, match="another run"):
        train("basilica", run.folder, resume=True)
    assert train("basilica", run.folder, resume=True).steps == run.steps
    assert torch.equal(weights(run.folder), before)


def test_interrupted_three_ways_a_run_ends_with_the_same_weights(run, tmp_path):
    flags = [f"--{name.replace('_', '-')}={json.dumps(value)}" for name, value in SMALL.items()]
    command = ["-m", "meeplezoo", "train", "basilica", "--out", tmp_path, *flags]
    latest = tmp_path / "latest.safetensors"
    for steps, stop, code in ((5_000, signal.SIGINT, 130), (22_000, signal.SIGKILL, -9)):
        with child(*command, *["--resume"] * latest.exists(), stderr=subprocess.PIPE) as process:
            while process.poll() is None and not (
                latest.exists() and load_checkpoint(latest).steps > steps
            ):
                time.sleep(0.03)
            process.stderr.close()  # Ctrl-C ends `tee` too.
            process.send_signal(stop)
            assert process.wait() == code
    assert not train(
        "basilica", tmp_path, resume=True, callback=Interrupt(20, signal.SIGTERM)
    ).finished
    assert train("basilica", tmp_path, resume=True).finished
    assert torch.equal(weights(tmp_path), weights(run.folder))


@pytest.mark.learns
def test_two_ranks_stay_equal_learn_and_resume_after_one_is_killed(
    tmp_path, monkeypatch, learning_rate
):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torchrun = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1")
    torchrun += (
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        Path(__file__).with_name("ranked.py"),
    )
    settings = json.dumps(SMALL | {"steps": 100_000, "learning_rate": learning_rate(4e-3)})
    assert python(*torchrun, tmp_path / "run", "crash", settings, timeout=300).returncode != 0
    assert 0 < load_checkpoint(tmp_path / "run").steps < 100_000
    resumed = python(*torchrun, tmp_path / "run", "resume", settings, timeout=300)
    assert resumed.returncode == 0, resumed.stderr
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first["weights"] == second["weights"]
    assert first["actions"] != second["actions"]
    assert win_rate("basilica", tmp_path / "run") > 0.9


class Linear(Network):
    def __init__(self, rules, scale=0.1):
        super().__init__(rules)
        self.layer, self.scale = nn.Linear(self.layout.size, len(rules.actions) + 1), scale

    def forward(self, observations, masks):
        outputs = self.layer(self.scale * observations.float())
        return outputs[:, 1:], outputs[:, 0]


class StopAt(BaseCallback):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def _on_step(self):
        return self.num_timesteps < self.steps


def test_ones_own_network_and_callback(tmp_path):
    register_network("linear", Linear)
    own = {"network": "linear", "network_options": {"scale": 0.5}}
    done = train("basilica", tmp_path, callback=StopAt(5_000), **SMALL | own)
    assert (done.finished, 5_000 <= done.steps < 5_100) == (False, True)
    assert load_checkpoint(tmp_path).network.scale == 0.5


class WithSpareParts(Linear):
    def __init__(self, rules):
        super().__init__(rules)
        self.unused = nn.Linear(2, 2)
        self.layer.bias.requires_grad_(False)


class Restless(Linear):
    """With dropout, batch norm, a layer that is used twice and a default that is no JSON."""

    def __init__(self, rules, activation=nn.Tanh):
        super().__init__(rules)
        shared = nn.Linear(8, 8)
        inner = (nn.BatchNorm1d(8), shared, activation(), nn.Dropout(), shared)
        self.layer = nn.Sequential(nn.Linear(self.layout.size, 8), *inner, nn.Linear(8, 254))


def by_numpys_own_generator(observations, masks):
    return sample(masks, np.random)


def test_stopped_by_a_callback_any_network_resumes_exactly(tmp_path):
    register_network("restless", Restless)
    settings = TINY | {"network": "restless", "network_options": {}}
    settings |= {"league": 0.7, "opponents": [f"py:{__name__}:by_numpys_own_generator"]}
    before = torch.get_rng_state()
    whole = train("basilica", tmp_path / "whole", **settings)
    assert torch.equal(torch.get_rng_state(), before)
    cut = train("basilica", tmp_path / "cut", callback=StopAt(104), **settings)
    assert (cut.finished, cut.steps) == (False, 104)
    resumed = train(
        "basilica", tmp_path / "cut", resume=True, callback=lambda *_: torch.rand(1) >= 0
    )
    assert resumed.steps == whole.steps == 256
    assert torch.equal(weights(tmp_path / "cut"), weights(tmp_path / "whole"))


class Interrupt(BaseCallback):
    def __init__(self, iteration, number=signal.SIGINT):
        super().__init__()
        self.iteration, self.number = iteration, number

    def _on_rollout_start(self):
        if self.model.iteration == self.iteration:
            signal.raise_signal(self.number)

    def _on_step(self):
        return True


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_each_optimiser_resumes_exactly_with_unused_and_frozen_weights(tmp_path, optimizer):
    register_network("spare", WithSpareParts)
    own = {"network": "spare", "network_options": {}, "optimizer": optimizer}
    settings = SMALL | own | {"steps": 12_000, "minibatch": 128, "evaluation_games": 0}
    train("basilica", tmp_path / "whole", **settings)
    assert not train("basilica", tmp_path / "cut", callback=Interrupt(2), **settings).finished
    train("basilica", tmp_path / "cut", resume=True)
    assert torch.equal(weights(tmp_path / "cut"), weights(tmp_path / "whole"))


def test_a_run_refines_a_checkpoint_and_resumes_without_it(run, tmp_path):
    source = shutil.copy(run.folder / "latest.safetensors", tmp_path / "source.safetensors")
    brief = {"steps": 8_000, "games": 64, "learning_rate": 1e-4, "evaluation_games": 0}
    first = train("basilica", tmp_path / "run", start_from=source, callback=Interrupt(0), **brief)
    assert not first.finished
    source.unlink()
    assert train("basilica", tmp_path / "run", resume=True).finished
    assert 0 < (weights(tmp_path / "run") - weights(run.folder)).abs().max() < 0.01


def test_the_league_favours_hard_members():
    league = League(["easy", "hard"], str)
    for _ in range(500):
        league.record(0, 1)
        league.record(1, -0.2)
    assert league.chances()[1] > 0.9


@pytest.mark.learns
def test_a_best_response_exploits_a_weak_agent(tmp_path):
    (match,) = exploit("basilica", "greedy+noise:0.6", tmp_path, test_games=100, **SMALL).results
    assert match.opponent == "greedy+noise:0.6"
    assert match.win_rate > 0.6
