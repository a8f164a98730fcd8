import contextlib

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from meeplezoo import basilica_v0
from meeplezoo.core.batch import Batch
from meeplezoo.models import build_network, devices, load_checkpoint, networks
from meeplezoo.train import optimizers
from meeplezoo.train.algorithms.ppo.algorithm import Minibatch, Outputs
from meeplezoo.train.build_algorithm import build_algorithm
from meeplezoo.train.optimizers import Updater
from meeplezoo.train.plan import plan_new_run
from meeplezoo.train.storage.folder import RunFolder
from meeplezoo.wrappers.sb3 import SeatVecEnv


def our_ppo(folder, device="cpu", **settings):
    asked = {"games": 8, "rollout": 8, "minibatch": 32, "league": 0} | settings
    plan = plan_new_run("basilica", RunFolder(folder), [asked], {})
    return build_algorithm(plan, torch.device(device), 1)[0]


def test_the_loss_is_that_of_sb3_contrib(tmp_path):
    rows = 256
    model = MaskablePPO("MlpPolicy", SeatVecEnv("basilica", 4), 0.0, 64, rows, 1, seed=0).learn(
        rows
    )
    buffer, chance = model.rollout_buffer, np.random.default_rng(0)
    buffer.log_probs += chance.normal(0, 0.3, buffer.log_probs.shape)  # So that clipping matters.
    model.set_logger(Logger(None, []))
    model.train()

    (data,) = buffer.get()
    masks = data.action_masks.bool()
    logits = model.policy.get_distribution(data.observations).distribution.logits
    columns = (data.actions.long().flatten(), data.old_log_prob, data.advantages, data.returns)
    batch = Minibatch(data.observations, masks, *columns, torch.ones(rows) / rows, {}, None)
    values, ppo = model.policy.predict_values(data.observations).flatten(), our_ppo(tmp_path)
    ppo.loss(batch, Outputs(logits, logits.masked_fill(~masks, -1e4).log_softmax(1), values, {}))
    ours = {name: figure.item() for name, (figure,) in ppo._logged.items()}
    # They normalise advantages by the sample's deviation, and we by the population's.
    ours["policy_gradient_loss"] *= (1 - 1 / rows) ** 0.5
    assert len(ours) == 5
    for name, value in ours.items():
        assert value == pytest.approx(model.logger.name_to_value[f"train/{name}"], rel=1e-4)
    assert 0.2 < ours["clip_fraction"] < 0.8


def test_soap_on_a_device_that_lacks_it_steps_on_the_cpu_to_the_same_weights(monkeypatch):
    def trained():
        torch.manual_seed(0)
        network = build_network(basilica_v0.rules, "mlp", widths=[4])
        updater, inputs = Updater("soap", network, 0.1), basilica_v0.batch(8, 0).observe()
        for _ in range(5):
            updater.step(network(*map(torch.from_numpy, inputs))[1].square().sum(), 0)
        return network.value.weight, updater.optimizer.state

    weight, state = trained()
    monkeypatch.setattr(optimizers, "_DEVICES_WITHOUT_SOAP", ("cpu",))
    other, state_of_twins = trained()
    assert torch.equal(weight, other)
    assert (weight in state, other in state_of_twins) == (True, False)


def test_each_rank_takes_its_own_gpu(monkeypatch):
    monkeypatch.setattr(devices, "_try_out", lambda device: None)
    monkeypatch.setenv("LOCAL_RANK", "3")
    named = [str(devices.checked_device(name)) for name in ("cuda", "cuda:1", "cpu")]
    assert named == ["cuda:3", "cuda:1", "cpu"]


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a_gradient_step_reads_nothing_back_from_the_device(tmp_path, optimizer, monkeypatch):
    """Tensors on the meta device hold no values, so whatever would wait for a GPU fails there."""
    # Autocast does not know that device.
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda _: False)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: contextlib.nullcontext())
    ppo = our_ppo(tmp_path, "meta", optimizer=optimizer)
    minibatch = next(ppo.minibatches(np.zeros((8, 8), np.float32)))
    assert all(column.is_meta for column in minibatch if torch.is_tensor(column))
    for _ in range(3):
        ppo.learn_from(minibatch)
    assert [loss.is_meta for loss in ppo._logged["loss"]] == [True] * 3


def test_scoring_every_action_as_on_a_gpu_gives_the_same_policy(rules, monkeypatch):
    network, batch = load_checkpoint("pretrained", rules).network, Batch(rules.setup(), 32, 0)
    for _ in range(30):
        batch.step(batch.random_actions())
    seen = batch.observe(hints=True)
    usual = network.probabilities(*seen)
    monkeypatch.setattr(networks, "_actions_to_score", lambda masks: torch.arange(masks.numel()))
    torch.testing.assert_close(network.probabilities(*seen), usual)


def test_kept_decisions_are_the_telling_ones_and_their_weighted_mean_is_that_of_all(tmp_path):
    rollout, chance = our_ppo(tmp_path, games=32).rollout, np.random.default_rng(0)
    rollout.log_probs[:] = np.log(chance.random((8, 32)))
    advantages = np.where(chance.random((8, 32)) < 0.2, np.nan, chance.laplace(size=(8, 32)))
    sizes, drawn, totals = np.abs(advantages).ravel(), [], np.zeros(256)
    for _ in range(2000):
        rows, weights = rollout.most_telling(advantages, 0.25, chance)
        assert len(set(rows)) == 64
        drawn.append(sizes[rows].mean())
        totals[rows] += weights[rows] / 2000
    assert np.mean(drawn) > 1.4 * np.nanmean(sizes)
    assert totals == pytest.approx(1.0 * np.isfinite(sizes), abs=0.4)
    assert totals[sizes < 0.3].mean() == pytest.approx(1, abs=0.03)


def test_in_a_zero_sum_duel_a_move_is_judged_by_the_value_of_whoever_decides_next(tmp_path):
    rollout = our_ppo(tmp_path, games=1).rollout
    rollout.players[:, 0] = [0, 0, 1, 1, 0, 1, 0, 0, 1]
    rollout.values[:, 0] = [0.1, 0.2, -0.5, -0.4, 0.3, 0.6, 0, 0, 0.25]
    rollout.rewards[:], rollout.own[:], rollout.ended[:], rollout.truncated[:] = 0, True, 0, 0
    rollout.rewards[5], rollout.ended[5] = (-1, 1), True
    one_step = [0.1, 0.3, 0.1, 0.1, -0.9, 0.4, 0, -0.25]
    assert rollout.advantages(1, 0, True)[:, 0] == pytest.approx(one_step)
    to_the_end = [-1.1, -1.2, 1.5, 1.4, -1.3, 0.4, -0.25, -0.25]
    assert rollout.advantages(1, 1, True)[:, 0] == pytest.approx(to_the_end)
