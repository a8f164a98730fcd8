"""REINFORCE learns Basilica against `random`, through TorchRL's PettingZooWrapper."""

import sys

import numpy as np
import torch
from tensordict import TensorDict
from torch import Tensor, nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical

from meeplezoo import basilica_v0
from meeplezoo.evaluate import evaluate

LEARNER, OPPONENT = "player_0", "player_1"
LAYOUT, ACTIONS = basilica_v0.rules.observation, len(basilica_v0.rules.actions)


def main(steps: int = 8_000) -> float:
    torch.manual_seed(0)
    env = PettingZooWrapper(basilica_v0.env(), use_mask=True, seed=0)
    network = nn.Sequential(nn.Linear(LAYOUT.size, 64), nn.Tanh(), nn.Linear(64, ACTIONS))
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)

    def choices(observations: Tensor, masks: Tensor) -> MaskedCategorical:
        return MaskedCategorical(network(observations * torch.tensor(LAYOUT.scale)), mask=masks)

    def act(step: TensorDict) -> TensorDict:
        """TorchRL wants an action for every seat, and plays that of the one that decides."""
        own = step[LEARNER]
        own["action"] = choices(own["observation", "observation"], own["action_mask"]).sample()
        step[OPPONENT, "action"] = step[OPPONENT, "action_mask"].float().multinomial(1)[:, 0]
        return step

    baseline = 0.0
    while steps > 0:
        with torch.no_grad():
            game = env.rollout(10_000, act)
        own = game[LEARNER][game[LEARNER, "mask"]]
        reward = float(game["next", LEARNER, "reward"][-1])
        policy = choices(own["observation", "observation"], own["action_mask"])
        optimizer.zero_grad()
        ((baseline - reward) * policy.log_prob(own["action"]).sum()).backward()
        optimizer.step()
        baseline += 0.1 * (reward - baseline)
        steps -= len(game)

    def agent(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return choices(torch.tensor(observations), torch.tensor(masks == 1)).mode.numpy()

    return evaluate("basilica", agent, "random", games=400).results[0].win_rate


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
