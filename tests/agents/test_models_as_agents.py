"""Each kind of model gets the input that it was trained on."""

import re

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation, TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from meeplezoo import basilica_v0
from meeplezoo.agents import make_agent
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.models import Checkpoint, build_network
from meeplezoo.models.export import export_onnx
from meeplezoo.wrappers import SingleSeatEnv
from tests.playing import positions

AEC_SPACE = basilica_v0.env().observation_space("player_0")
LAYOUT = basilica_v0.rules.observation
GAMES = list(positions(basilica_v0.rules.setup(), 0, "random"))[:-1:4]


def with_space(space):
    return TransformObservation(SingleSeatEnv("basilica"), lambda _: space.sample(), space)


def assert_plays_as_it_predicts(model, prepare):
    agent = make_agent(model, "basilica", best_move=True)
    for game in GAMES:
        seen = game.observe(game.player)
        predicted, _ = model.predict(
            prepare(seen), action_masks=seen["action_mask"], deterministic=True
        )
        assert agent.choose(game) == predicted


@pytest.mark.parametrize(
    ("space", "prepare"),
    [
        (
            SingleSeatEnv("basilica").observation_space,
            lambda seen: LAYOUT.scaled(seen["observation"]),
        ),
        (AEC_SPACE["observation"], lambda seen: seen["observation"]),
        (AEC_SPACE, lambda seen: seen),
    ],
    ids=["scaled", "int8", "dict"],
)
def test_a_stock_model_plays_as_it_predicts(space, prepare):
    policy = "MultiInputPolicy" if isinstance(space, gymnasium.spaces.Dict) else "MlpPolicy"
    model = MaskablePPO(policy, with_space(space), n_steps=64, seed=0)
    assert_plays_as_it_predicts(model, prepare)
    with pytest.raises(InputError, match="not trained on istanbul_v1"):
        evaluate("istanbul", model)


def test_vec_normalize_is_applied_and_its_absence_refused(tmp_path):
    envs = VecNormalize(DummyVecEnv([lambda: SingleSeatEnv("basilica")]))
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(64)
    assert_plays_as_it_predicts(
        model, lambda seen: envs.normalize_obs(LAYOUT.scaled(seen["observation"]))
    )
    model.save(tmp_path / "model")
    with pytest.raises(InputError, match="VecNormalize"):
        make_agent(MaskablePPO.load(tmp_path / "model"), "basilica")


def test_a_model_whose_input_is_unknown_is_refused():
    with pytest.raises(InputError, match="a wrapper had changed"):
        make_agent(
            MaskablePPO("MlpPolicy", NormalizeObservation(SingleSeatEnv("basilica"))), "basilica"
        )
    with pytest.raises(InputError, match="knows no action masks"):
        make_agent(PPO("MlpPolicy", SingleSeatEnv("basilica")), "basilica")


def test_a_network_plays_without_dropout_and_is_left_as_it_was():
    network = build_network(basilica_v0.rules, "mlp", widths=[16])
    network.trunk.append(torch.nn.Dropout(0.9))
    first, second = (evaluate("basilica", network, "random", games=4).results[0] for _ in range(2))
    assert np.array_equal(first.margins, second.margins)
    assert network.trunk[-1].training
    with pytest.raises(InputError, match="plays 'basilica_v0', not istanbul_v1"):
        evaluate("istanbul", network)


def test_stacked_or_transposed_planes_are_refused_by_their_shape():
    stacked = VecFrameStack(DummyVecEnv([lambda: SingleSeatEnv("basilica", planes=True)]), 2)
    transposed = with_space(gymnasium.spaces.Box(0, 1, (64, 12, 5)))
    for env, shape in ((stacked, "(12, 5, 128)"), (transposed, "(64, 12, 5)")):
        model = MaskablePPO("MlpPolicy", env, n_steps=64, policy_kwargs={"net_arch": []})
        with pytest.raises(InputError, match=f"{re.escape(shape)}.*{re.escape('(12, 5, 64)')}"):
            evaluate("basilica", model)


def test_a_network_on_another_device_is_exported_from_a_copy_on_the_cpu(monkeypatch, tmp_path):
    """The device "meta" stands in for a GPU. It holds no data, so its weights arrive empty."""
    network = build_network(basilica_v0.rules, "mlp", widths=[4]).to("meta")
    monkeypatch.setattr(torch.nn.Module, "cpu", lambda module: module.to_empty(device="cpu"))

    def export(module, inputs, **_):
        tensors = [*module.parameters(), *module.buffers(), *inputs]
        raise LookupError({tensor.device.type for tensor in tensors})

    monkeypatch.setattr(torch.onnx, "export", export)
    with pytest.raises(LookupError, match=r"^\{'cpu'\}$"):
        export_onnx(Checkpoint(network, {}), tmp_path / "model.onnx")
    assert (next(network.parameters()).device.type, network.training) == ("meta", True)
