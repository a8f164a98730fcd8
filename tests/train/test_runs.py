import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import as_html, evaluate, tournament
from meeplezoo.models import Network, load_checkpoint, register_network
from meeplezoo.train import exploit, train
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.league import League
from tests.playing import python

SMALL = {
    **{"steps": 60_000, "games": 64, "minibatch": 256, "threads": 1, "league": 0.3},
    **{"checkpoints": 3, "evaluation_games": 8, "save_seconds": 0},
    "network_options": {"widths": [16], "action_width": 8},
}


def weights(folder):
    return nn.utils.parameters_to_vector(load_checkpoint(folder).network.parameters())


def win_rate(game, agent, **options):
    return evaluate(game, agent, "random", games=100, **options).results[0].win_rate


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train("basilica", tmp_path_factory.mktemp("run"), **SMALL)


def test_a_run_learns_and_fills_its_folder(run):
    assert run.finished
    assert win_rate("basilica", run.folder) > 0.9
    assert len(list(run.folder.glob("checkpoints/*"))) == 3
    assert list(run.folder.glob("tensorboard/events*"))
    best = max(run.milestones, key=lambda milestone: (milestone.win_rate, milestone.steps))
    assert load_checkpoint(run.folder / "best.safetensors").steps == best.steps
    assert (
        run.model.shaping,
        json.loads((run.folder / "settings.json").read_text())["format"],
    ) == (0, 1)


def test_every_checkpoint_of_a_run_can_be_rated(run):
    result = tournament("basilica", [run.folder], games=4)
    assert len(result.ratings) == 4
    assert "Strength over training" in as_html(result)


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
    with pytest.raises(InputError, match="not istanbul_v0"):
        train("istanbul", run.folder, resume=True)
    with RunFolder(run.folder).locked(), pytest.raises(InputError, match="another run"):
        train("basilica", run.folder, resume=True)
    assert train("basilica", run.folder, resume=True).steps == run.steps
    assert torch.equal(weights(run.folder), before)


def test_interrupted_three_ways_a_run_ends_with_the_same_weights(run, tmp_path):
    flags = [f"--{name.replace('_', '-')}={json.dumps(value)}" for name, value in SMALL.items()]
    command = [sys.executable, "-m", "meeplezoo", "train", "basilica", "--out", tmp_path, *flags]
    latest = tmp_path / "latest.safetensors"
    for steps, stop, code in (
        (5_000, signal.SIGINT, 130),
        (22_000, signal.SIGKILL, -9),
        (36_000, signal.SIGTERM, 130),
    ):
        process = subprocess.Popen(command + ["--resume"] * latest.exists())
        while process.poll() is None and not (
            latest.exists() and load_checkpoint(latest).steps > steps
        ):
            time.sleep(0.03)
        process.send_signal(stop)
        assert process.wait() == code
    assert train("basilica", tmp_path, resume=True).finished
    assert torch.equal(weights(tmp_path), weights(run.folder))


def test_two_ranks_stay_equal_learn_and_resume_after_one_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torchrun = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1")
    torchrun += (
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        Path(__file__).with_name("ranked.py"),
    )
    settings = json.dumps(SMALL | {"steps": 100_000})
    assert python(*torchrun, tmp_path / "run", "crash", settings, timeout=300).returncode != 0
    assert 0 < load_checkpoint(tmp_path / "run").steps < 100_000
    resumed = python(*torchrun, tmp_path / "run", "resume", settings, timeout=300)
    assert resumed.returncode == 0, resumed.stderr
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first["weights"] == second["weights"]
    assert not set(first["seeds"]) & set(second["seeds"])
    assert win_rate("basilica", tmp_path / "run") > 0.9


class Linear(Network):
    def __init__(self, rules, scale=0.1):
        super().__init__(rules)
        self.layer, self.scale = nn.Linear(self.layout.size, len(rules.actions) + 1), scale

    def forward(self, observations, masks):
        outputs = self.layer(self.scale * observations.float())
        return outputs[:, 1:], outputs[:, 0]


class StopEarly(BaseCallback):
    def _on_step(self):
        return self.num_timesteps < 5_000


def test_ones_own_network_and_callback(tmp_path):
    register_network("linear", Linear)
    own = {"network": "linear", "network_options": {"scale": 0.5}}
    done = train("basilica", tmp_path, callback=StopEarly(), **SMALL | own)
    assert (done.finished, 5_000 <= done.steps < 5_100) == (False, True)
    assert load_checkpoint(tmp_path).network.scale == 0.5


class WithSpareParts(Linear):
    def __init__(self, rules):
        super().__init__(rules)
        self.unused = nn.Linear(2, 2)
        self.layer.bias.requires_grad_(False)


class Interrupt(BaseCallback):
    def __init__(self, iteration):
        super().__init__()
        self.iteration = iteration

    def _on_rollout_start(self):
        if self.model.iteration == self.iteration:
            signal.raise_signal(signal.SIGINT)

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


def test_a_best_response_exploits_a_weak_agent(tmp_path):
    (match,) = exploit("basilica", "random", tmp_path, test_games=100, **SMALL).results
    assert (match.opponent, match.win_rate > 0.9) == ("random", True)
