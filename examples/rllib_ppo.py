"""RLlib's PPO learns Basilica by self-play: turn-based, with masks, and one shared policy."""

import sys
from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env
from torch import nn

from meeplezoo import basilica_v0
from meeplezoo.evaluate import evaluate

LAYOUT, ACTIONS = basilica_v0.rules.observation, len(basilica_v0.rules.actions)
BATCH = 2_000


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        self.layers = nn.Sequential(
            nn.Linear(LAYOUT.size, 64), nn.ReLU(), nn.Linear(64, 1 + ACTIONS)
        )

    def _outputs(self, batch: dict[str, Any]) -> torch.Tensor:
        return self.layers(batch[Columns.OBS]["observation"] * torch.tensor(LAYOUT.scale))

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        illegal = batch[Columns.OBS]["action_mask"] == 0
        return {Columns.ACTION_DIST_INPUTS: self._outputs(batch)[:, 1:].masked_fill(illegal, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self._outputs(batch)[:, 0]


def main(steps: int = 40_000) -> float:
    register_env("basilica", lambda _: PettingZooEnv(basilica_v0.env()))
    algorithm = (
        PPOConfig()
        .environment("basilica", disable_env_checking=True)  # Its check ignores masks.
        .env_runners(num_env_runners=0, batch_mode="complete_episodes")
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(lr=1e-3, train_batch_size_per_learner=BATCH, minibatch_size=250, num_epochs=3)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(steps // BATCH):
        algorithm.train()
    module = algorithm.get_module("shared")

    def agent(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        seen = {"observation": torch.tensor(observations), "action_mask": torch.tensor(masks)}
        return (
            module.forward_inference({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS]
            .argmax(1)
            .numpy()
        )

    wins = evaluate("basilica", agent, "random", games=400).results[0].win_rate
    algorithm.stop()
    return wins


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
