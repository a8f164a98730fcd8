"""Algorithms from outside, and `alphazero`, which is written like one."""

import ast
import collections
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import klent
import numpy as np
import pytest
import torch
from pig import PIG

from meeplezoo import agents, models
from meeplezoo import train as training
from meeplezoo.cli.main import build_parsers, main
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.train import (
    Algorithm,
    Settings,
    learning_curves,
    register_algorithm,
    setting,
    train,
    train_seeds,
)
from meeplezoo.train.algorithms.alphazero import algorithm as alphazero
from meeplezoo.train.registry import ALGORITHMS
from meeplezoo.train.storage.own_state import OwnState
from tests.train.test_runs import Interrupt, StopAt
from tests.train.test_studies import STORED, rows, same_weights

BRIEF = {"threads": 1, "checkpoints": 1, "evaluation_games": 0, "progress_bar": False}
TINY = BRIEF | {"games": 4, "rollout": 8, "minibatch": 16, "steps": 256}
NARROW = {"network_options": {"widths": [8]}}


@pytest.fixture(autouse=True)
def _klent_is_registered():
    register_algorithm("klent", klent.Klent, klent.KlentSettings)


def against_holding_at_twenty(run):
    return evaluate(PIG, run, "greedy", games=1000).results[0].win_rate


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        ({"algorithm": "klent", "network_options": {"width": 32}}, 400_000),
        (
            {"algorithm": "alphazero", "network_options": {"widths": [32]}, "margin": 1}
            | {"games": 64, "rollout": 32, "buffer": 4096, "value_lambda": 0.5},
            150_000,
        ),
    ],
    ids=["klent", "alphazero"],
)
@pytest.mark.learns
def test_it_learns_pig(tmp_path, settings, steps):
    untrained = train(PIG, tmp_path / "a", steps=1, learning_rate=1e-8, **BRIEF | settings)
    trained = train(PIG, tmp_path / "b", steps=steps, learning_rate=0.01, **BRIEF | settings)
    assert against_holding_at_twenty(untrained) < 0.3
    assert against_holding_at_twenty(trained) > 0.38


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "klent", "league": 0.5},
        {"algorithm": "alphazero", "buffer": 100, "simulations": 2, **NARROW},
    ],
    ids=["klent", "alphazero"],
)
def test_its_buffer_resumes_exactly_after_a_signal_and_a_callback(tmp_path, settings):
    settings = TINY | settings | {"variants": [{"num_players": 2}, {"num_players": 3}]}
    settings |= {"steps": 1024}
    whole = train(PIG, tmp_path / "whole", **settings)
    train(PIG, tmp_path / "cut", callback=Interrupt(2), **settings)
    stopped = train(PIG, tmp_path / "cut", resume=True, callback=StopAt(900))
    assert (stopped.finished, stopped.steps) == (False, 928)
    assert same_weights(train(PIG, tmp_path / "cut", resume=True), whole)


def test_a_stored_run_with_a_replay_buffer_resumes(tmp_path):
    run = train(PIG, shutil.copytree(STORED / "alphazero-run", tmp_path / "run"), resume=True)
    assert (run.resumed_at, run.steps, run.settings.buffer) == (64, 128, 48)


def test_alphazero_imports_only_what_a_user_may():
    packages = {"agents": agents, "models": models, "train": training}
    public = {f"{name}.{each}" for name, package in packages.items() for each in package.__all__}
    public.add("train.algorithms.alphazero.settings.AlphaZeroSettings")
    for node in ast.walk(ast.parse(Path(alphazero.__file__).read_text())):
        if isinstance(node, ast.ImportFrom):
            module = node.module.removeprefix("meeplezoo.")
            assert {f"{module}.{each.name}" for each in node.names} <= public
        elif isinstance(node, ast.Import):
            assert {each.name for each in node.names} <= {"numpy", "torch"}
        elif isinstance(node, ast.Attribute):
            assert node.attr == "__init__" or not node.attr.startswith("_")


def test_own_settings_are_flags_and_keys_and_group_a_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    usage = " ".join(build_parsers()[1]["train"].format_help().split())
    assert "settings of klent: --entropy-weight X bonus for the improved" in usage
    Path("run.toml").write_text('algorithm = "klent"\nmemory = 3\nkl_weight = 0.5\nrollout = 8\n')
    line = "train pig --load klent --config run.toml --games 4 --steps 64 --evaluation-games 2"
    assert main(f"{line} --out a --kl-weight 0.2".split()) == 0
    assert main(f"{line} --out b --seeds 0 1".split()) == 0
    stored = json.loads(Path("a/settings.json").read_text())["settings"]
    assert (stored["memory"], stored["kl_weight"], stored["minibatch"]) == (3, 0.2, 512)
    assert rows("a")[0]["train/value_loss"] > 0
    assert main("train pig --out a --resume --memory 4".split()) == 2
    assert "began with memory=3" in capsys.readouterr().err

    del ALGORITHMS["klent"]
    groups = learning_curves(["a", "b"]).groups
    assert {name: len(runs) for name, runs in groups.items()} == {
        "kl_weight=0.2": 1,
        "kl_weight=0.5": 2,
    }
    assert main("info a --json".split()) == 0
    assert '"kl_weight": 0.2' in capsys.readouterr().out
    assert main("train pig --out a --resume".split()) == 2
    assert "--load MODULE" in capsys.readouterr().err


class AtRandom(Algorithm):
    def collect(self):
        for _ in range(self.settings.rollout):
            masks = self.games.observe()[1]
            self.last = self.games.step((masks * (1 + self.random.random(masks.shape))).argmax(1))

    def update(self):
        return None


@dataclass(frozen=True)
class Own(Settings):
    entropy: float = 5.0
    simulations: str = "many"
    limit: int | None = setting(None, "100% optional", 1, 9)


def test_a_setting_may_share_its_name_with_another_algorithms(tmp_path):
    register_algorithm("own", AtRandom, Own)
    line = f"train pig --out {tmp_path} --algorithm own --games 2 --steps 1 --evaluation-games 0"
    assert main(f"{line} --entropy 7 --simulations few --limit 3".split()) == 0
    settings = train(PIG, tmp_path, resume=True).settings
    assert (settings.entropy, settings.simulations, settings.limit) == (7, "few", 3)
    assert "100% optional" in build_parsers()[1]["train"].format_help()


def test_a_default_may_depend_on_the_network_that_the_run_ends_up_with(tmp_path):
    @dataclass(frozen=True)
    class Depending(Settings):
        def defaults_for(self, rules):
            return {"network": "action_values", "epochs": 2 if self.network == "mlp" else 3}

    def epochs(out, **settings):
        return train(PIG, tmp_path / out, algorithm="own", **TINY | settings).settings.epochs

    register_algorithm("own", AtRandom, Depending)
    assert (epochs("a"), epochs("b", network="mlp"), epochs("c", epochs=4)) == (3, 2, 4)
    assert epochs("d", start_from=tmp_path / "b") == 2


def test_a_transition_tells_who_played_and_how_games_ended(tmp_path):
    steps = []

    class Watching(AtRandom):
        def collect(self):
            for _ in range(300):
                masks = self.games.observe()[1]
                holds = self.random.random(len(masks)) < 0.3
                steps.append(self.games.step(masks[:, 1] * holds))

    register_algorithm("watching", Watching)
    variants = [{"num_players": 2}, {"num_players": 3}]
    run = train(PIG, tmp_path, algorithm="watching", variants=variants, league=0.5, **TINY)
    assert run.steps == 1200
    ended, own = np.stack([step.ended for step in steps]), np.stack([step.own for step in steps])
    rewards, margins = np.stack([s.rewards for s in steps]), np.stack([s.leads for s in steps])
    assert 0.5 < own.mean() < 1
    assert ended.any()
    assert not rewards[~ended].any()
    assert (rewards[ended].argmax(1) == margins[ended].argmax(1)).all()
    assert not margins[:, :2, 2].any()


def test_every_kind_of_state_comes_back_as_it_was(tmp_path):
    made = []

    class Hoarding(AtRandom):
        saved = ("things", "twin", "optimizer")

        def __init__(self, network, games, settings):
            super().__init__(network, games, settings)
            self.things, self.twin = {}, torch.nn.Linear(2, 2)
            self.optimizer = torch.optim.Adam(self.twin.parameters())
            made.append(self)

        def update(self):
            self.optimizer.zero_grad()
            self.twin(torch.rand(2)).sum().backward()
            self.optimizer.step()
            table = self.random.integers(2**64, size=(2, 3), dtype=np.uint64)
            self.things[len(self.things)] = (table.T, table[0, 0], [torch.rand(1), np.nan, "x"])

    register_algorithm("hoarding", Hoarding)
    train(PIG, tmp_path / "whole", algorithm="hoarding", **TINY)
    train(PIG, tmp_path / "cut", algorithm="hoarding", callback=Interrupt(3), **TINY)
    train(PIG, tmp_path / "cut", resume=True)
    whole, _, resumed = made
    assert repr(resumed.things) == repr(whole.things)
    assert torch.equal(resumed.twin.weight, whole.twin.weight)
    Hoarding.saved = ("things",)
    with pytest.raises(InputError, match=r"now saves \['things'\]"):
        train(PIG, tmp_path / "cut", resume=True)


@pytest.mark.parametrize("make", [torch.nn.Parameter, torch.Tensor.requires_grad_])
def test_what_an_optimiser_or_a_view_refers_to_goes_on_after_a_resume(tmp_path, make):
    made, shared = [], np.zeros(1)

    class Tempered(AtRandom):
        saved = ("alphas", "alpha_optimizer", "counts", "last")

        def __init__(self, network, games, settings):
            super().__init__(network, games, settings)
            self.alphas, self.counts = {"log": make(torch.zeros(1))}, np.zeros(2)
            self.alpha_optimizer = torch.optim.Adam(self.alphas.values(), 0.1)
            self.view, self.last = self.counts[1:], shared
            made.append(self)

        def collect(self):
            super().collect()
            self.last = self.random.random(1)

        def update(self):
            self.alpha_optimizer.zero_grad()
            (self.alphas["log"] - 5).square().backward()
            self.alpha_optimizer.step()
            self.view += 1

    register_algorithm("tempered", Tempered)
    train(PIG, tmp_path / "whole", algorithm="tempered", **TINY)
    train(PIG, tmp_path / "cut", algorithm="tempered", callback=Interrupt(3), **TINY)
    train(PIG, tmp_path / "cut", resume=True)
    whole, _, resumed = made
    assert resumed.alphas["log"].item() == whole.alphas["log"].item() > 0.7
    assert (resumed.counts.tolist(), shared.tolist()) == ([0, 8], [0])


def test_saved_tensors_follow_the_run_to_another_device():
    def holder(device):
        on_device = torch.zeros(1, device=device)
        owner = SimpleNamespace(kept=on_device, replaced=on_device + 1, grown=[])
        return owner, OwnState(owner, tuple(vars(owner)), torch.device(device))

    before, state = holder("cpu")
    before.replaced = torch.ones(2)
    before.grown.append(torch.ones(3))
    after, other_state = holder("meta")
    other_state.restore(state.encode(), "state")
    tensors = (after.kept, after.replaced, after.grown[0])
    assert [tensor.device.type for tensor in tensors] == ["meta"] * 3


def with_state(value):
    class Keeping(AtRandom):
        saved, kept = ("kept",), value

    return Keeping


def collecting(collect):
    return type("Faulty", (AtRandom,), {"collect": collect})


@pytest.mark.parametrize(
    ("algorithm", "complaint"),
    [
        (with_state({"queue": collections.deque()}), r"kept\['queue'\] cannot be saved"),
        (with_state(np.zeros(3 << 30, np.int8)), "a save is limited"),
        ("json:Absent", "is not at 'json:Absent'"),
        ("json:JSONDecoder", "a subclass of Algorithm"),
        (collecting(lambda self: None), "never called games.step"),
        (collecting(lambda self: self.games.step([0])), "one integer for each of the 4 games"),
        (type("Lone", (AtRandom,), {"__init__": lambda *_: None}), "must call super"),
        (type("Wordy", (AtRandom,), {"update": lambda _: {"a": "b"}}), "a dict of numbers"),
        (type("Late", (AtRandom,), {"update": AtRandom.collect}), "only in collect"),
    ],
)
def test_a_mistake_in_an_algorithm_is_named(tmp_path, algorithm, complaint):
    register_algorithm("faulty", algorithm)
    with pytest.raises(InputError, match=complaint):
        train(PIG, tmp_path, algorithm="faulty", **TINY)


def test_an_illegal_action_is_refused_and_forfeits_nothing(tmp_path):
    register_algorithm("faulty", collecting(lambda self: self.games.step([1] * 4)))
    with pytest.raises(IllegalActionError, match="game 0"):
        train(PIG, tmp_path, algorithm="faulty", **TINY)


def settings_with(annotations, **defaults):
    body = {"__annotations__": annotations, **defaults}
    return dataclass(frozen=True)(type("Faulty", (Settings,), body))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("ppo", AtRandom), "one of meeplezoo's own"),
        (("own", dict), "a subclass of Algorithm"),
        (("own", Algorithm), "lacks collect and update"),
        (("own", AtRandom, type("Bare", (Settings,), {})), "under @dataclass"),
        (("own", AtRandom, settings_with({}, games=8)), "without a type annotation"),
        (("own", AtRandom, settings_with({"out": str}, out="")), "train uses it already"),
        (("own", AtRandom, settings_with({"sizes": tuple}, sizes=())), "must be one of bool"),
        (("own", AtRandom, settings_with({"games": int}, games=0)), "default of games must"),
    ],
)
def test_a_mistake_in_registering_is_named(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        register_algorithm(*arguments)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"simulations": 8}, "a setting of alphazero"),
        ({"algorithm": "alphazero", "entropy": 0.1}, "a setting of ppo"),
        ({"algorithm": "alphazero", "simulations": 0}, "simulations must be a whole number"),
        ({"algorithm": "alphazero", "network": "value"}, "needs a policy"),
        ({"algorithm": "klent", "network": "mlp"}, "needs a network with action values"),
    ],
)
def test_a_bad_setting_leaves_no_folder(tmp_path, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        train_seeds(PIG, tmp_path / "run", [0, 1], **settings)
    assert not (tmp_path / "run").exists()
