"""PPO with one thing changed, and auxiliary heads."""

import weakref
from dataclasses import dataclass

import margin_head
import numpy as np
import onnxruntime
import pytest
import torch
from pig import PIG
from sb3_contrib import MaskablePPO

from meeplezoo.cli.main import build_parsers
from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import InputError
from meeplezoo.core.system.waits import collector_paused
from meeplezoo.envs.basilica.defaults import TRAINING
from meeplezoo.evaluate import evaluate
from meeplezoo.models import load_checkpoint
from meeplezoo.models.export import export_onnx, export_sb3
from meeplezoo.train import PPO, PPOSettings, Settings, register_algorithm, setting, train
from tests.train.test_low_scores import GOLF, ROUNDS
from tests.train.test_runs import TINY, Interrupt, StopAt
from tests.train.test_studies import rows, same_weights

MARGIN = TINY | {"algorithm": "margin_ppo", "network_options": {"width": 32}}


@pytest.fixture(autouse=True)
def _the_example_is_registered():
    register_algorithm("margin_ppo", margin_head.MarginPPO, margin_head.MarginSettings)


@dataclass(frozen=True)
class PenaltySettings(PPOSettings):
    penalty: float = setting(0.0, "on large logits", 0, 10)


class Penalised(PPO):
    def loss(self, batch, outputs):
        size = batch.mean(outputs.logits.square())
        self.log(logit_size=size)
        return super().loss(batch, outputs) + self.settings.penalty * size


def test_a_subclass_is_ppo_with_each_games_defaults_until_it_changes_something(tmp_path):
    register_algorithm("same", type("Same", (PPO,), {}))
    register_algorithm("penalised", Penalised, PenaltySettings)
    usual = train("basilica", tmp_path / "ppo", **TINY)
    same = train("basilica", tmp_path / "same", algorithm="same", **TINY)
    changed = train("basilica", tmp_path / "changed", algorithm="penalised", penalty=5, **TINY)
    assert same_weights(same, usual)
    assert not same_weights(changed, usual)
    assert (changed.settings.shaping, changed.settings.optimizer) == (TRAINING["shaping"], "soap")
    assert rows(changed)[0].keys() - rows(usual)[0].keys() == {"train/logit_size"}
    usage = " ".join(build_parsers()[1]["train"].format_help().split())
    assert "settings of penalised: --penalty X on large logits" in usage
    assert "with penalised" not in usage


def test_a_default_that_a_subclass_repeats_wins_over_the_games(tmp_path):
    @dataclass(frozen=True)
    class Repeating(PPOSettings):
        entropy: float = 0.04  # As in PPOSettings, but Basilica has another.
        network: str = "mlp"

    register_algorithm("repeating", PPO, Repeating)
    brief = {"steps": 1, "games": 2, "evaluation_games": 0}
    settings = train("basilica", tmp_path, algorithm="repeating", **brief).settings
    assert (settings.entropy, settings.network, settings.network_options) == (0.04, "mlp", {})
    assert settings.gae_lambda == TRAINING["gae_lambda"]
    with pytest.raises(InputError, match="must inherit from PPOSettings"):
        register_algorithm("bare", PPO, Settings)


def test_a_subclass_with_saved_state_finishes_its_rollout_and_resumes_exactly(tmp_path):
    class Counting(PPO):
        saved, rollouts = ("rollouts",), 0

        def collect(self):
            self.rollouts += 1
            super().collect()

        def value_loss(self, batch, outputs):
            return self.rollouts * super().value_loss(batch, outputs)

    register_algorithm("counting", Counting)
    whole = train(
        PIG, tmp_path / "whole", **TINY | {"algorithm": "counting", "network_options": {}}
    )
    settings = TINY | {"algorithm": "counting", "network_options": {}}
    assert train(PIG, tmp_path / "cut", callback=StopAt(100), **settings).steps == 128
    assert same_weights(train(PIG, tmp_path / "cut", resume=True), whole)


@pytest.mark.learns
def test_a_head_learns_an_outcome_that_no_rollout_reaches_from_the_start(tmp_path):
    class Predicting(margin_head.MarginPPO):
        def outcomes(self, games):
            return {"margin": games.read("scores") / 12}

        def policy_loss(self, batch, outputs):  # So that play stays random.
            return 0 * super().policy_loss(batch, outputs)

    register_algorithm("predicting", Predicting, margin_head.MarginSettings)
    settings = {
        "algorithm": "predicting",
        "games": 128,
        "steps": 150_000,
        "league": 0,
        "entropy": 1,
    }
    settings |= {"learning_rate": 0.01, "checkpoints": 1, "save_seconds": 99}
    assert MARGIN["rollout"] < 2 * ROUNDS
    network = train(GOLF, tmp_path, **MARGIN | settings).model.network
    # A turn costs 2 on average. These are a new game, and one with 3 and 9 points at half time.
    seen = torch.tensor([[0, 0, 0], [3, 9, ROUNDS], [9, 3, ROUNDS]], dtype=torch.int8)
    said = 12 * network(seen, torch.ones(3, 3, dtype=torch.bool))[2]["margin"]
    assert said.tolist() == pytest.approx([12, 9, 15], abs=1)


def test_a_head_may_have_several_entries_and_seats_may_differ_in_number(tmp_path):
    seen = []

    class Twice(margin_head.WithMargin):
        def forward(self, observations, masks):
            logits, values, heads = super().forward(observations, masks)
            return (
                logits,
                values,
                heads | {"both": heads["margin"][:, None] * torch.tensor([1, -2])},
            )

    class Watching(margin_head.MarginPPO):
        def outcomes(self, games):
            margins = super().outcomes(games)["margin"]
            return {"margin": margins, "both": margins[..., None] * [1, -2]}

        def loss(self, batch, outputs):
            seen.append(batch.targets)
            return super().loss(batch, outputs)

    margin_head.register_network("twice", Twice)
    register_algorithm("watching", Watching, margin_head.MarginSettings)
    settings = {"algorithm": "watching", "network": "twice", "steps": 4096, "rollout": 64}
    train(PIG, tmp_path, variants=[{"num_players": 2}, {"num_players": 3}], **MARGIN | settings)
    margins, both = (torch.cat([each[name] for each in seen]) for name in ("margin", "both"))
    assert margins.abs().max() > 3
    torch.testing.assert_close(both, margins[:, None] * torch.tensor([1, -2]), atol=1e-4, rtol=0)


def test_a_network_with_heads_resumes_searches_exports_and_trains_with_any_algorithm(tmp_path):
    whole = train(PIG, tmp_path / "whole", **MARGIN)
    train(PIG, tmp_path / "cut", callback=Interrupt(2), **MARGIN)
    assert same_weights(train(PIG, tmp_path / "cut", resume=True), whole)
    assert evaluate(PIG, f"{whole.folder}+search:2", whole, games=2).results[0].games == 2

    checkpoint, (observations, masks) = load_checkpoint(whole), Batch(PIG.setup(), 3, 0).observe()
    value = checkpoint.network(torch.from_numpy(observations), masks)[1].detach()
    export_onnx(checkpoint, tmp_path / "agent.onnx")
    inputs = {"observation": observations, "action_mask": masks}
    (exported,) = onnxruntime.InferenceSession(tmp_path / "agent.onnx").run(["value"], inputs)
    np.testing.assert_allclose(exported, value, atol=1e-5)
    export_sb3(checkpoint, tmp_path / "agent.zip")
    policy = MaskablePPO.load(tmp_path / "agent.zip").policy
    torch.testing.assert_close(policy.predict_values(torch.from_numpy(observations))[:, 0], value)

    for algorithm in ("ppo", "alphazero"):
        settings = MARGIN | {"algorithm": algorithm, "network": "with_margin", "steps": 1}
        assert train(PIG, tmp_path / algorithm, **settings).finished


def test_an_outcome_without_its_head_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a head 'margin' of the shape \(4,\)"):
        train(PIG, tmp_path, **MARGIN | {"network": "mlp", "network_options": {}})


@pytest.mark.parametrize("callback", [None, StopAt(40)], ids=["finished", "stopped"])
def test_a_rollouts_memory_is_free_as_soon_as_training_returns(tmp_path, callback):
    rollouts = []

    class Watched(PPO):
        def collect(self):
            rollouts.append(weakref.ref(self.rollout))
            super().collect()

    register_algorithm("watched", Watched)
    settings = TINY | {"algorithm": "watched", "network_options": {}, "callback": callback}
    train(PIG, tmp_path / "compiling", **settings)
    with collector_paused():
        train(PIG, tmp_path / "run", **settings)
        assert rollouts[-1]() is None
