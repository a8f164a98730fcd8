"""PPO in plain torch learns Basilica against `random`, on the Gymnasium vector environment."""

import sys

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn

from meeplezoo.agents import sample
from meeplezoo.evaluate import evaluate

GAMES, ROLLOUT, EPOCHS, MINIBATCH = 128, 32, 2, 256
GAMMA, LAMBDA, CLIP = 0.99, 0.95, 0.2


def judge(network: nn.Module, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """The log of the policy, and the value."""
    outputs = network(observations)
    return outputs[:, 1:].masked_fill(masks == 0, -1e9).log_softmax(1), outputs[:, 0]


def main(steps: int = 60_000) -> float:
    torch.manual_seed(0)
    envs = gymnasium.make_vec("meeplezoo/Basilica-v0", GAMES, opponent="random")
    inputs, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    network = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 1 + actions))
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    observation, info = envs.reset(seed=0)
    ended = torch.zeros(GAMES, dtype=torch.bool)

    for _ in range(steps // (GAMES * ROLLOUT)):
        taken, outcomes = [], []
        with torch.no_grad():
            for step in range(ROLLOUT + 1):
                seen, mask = torch.tensor(observation), torch.tensor(info["action_mask"])
                policy, value = judge(network, seen, mask)
                if step == ROLLOUT:
                    break
                action, log_prob = sample(policy, mask)
                # The step after a game's end only resets it, so there is nothing to learn from it.
                taken.append((seen, mask, action, log_prob, value, ~ended))
                observation, reward, terminated, truncated, info = envs.step(action.numpy())
                ended = torch.tensor(terminated | truncated)
                outcomes.append((torch.tensor(reward), torch.tensor(terminated), ended))

        seen, mask, action, old_log_prob, values, real = map(torch.stack, zip(*taken, strict=True))
        advantages, later = torch.zeros_like(values), 0.0
        for step, (reward, terminated, over) in reversed(list(enumerate(outcomes))):
            td_error = reward + GAMMA * value * ~terminated - values[step]
            advantages[step] = later = td_error + GAMMA * LAMBDA * later * ~over
            value = values[step]

        for _ in range(EPOCHS):
            for chosen in real.nonzero()[torch.randperm(int(real.sum()))].split(MINIBATCH):
                rows = tuple(chosen.T)
                policy, value = judge(network, seen[rows], mask[rows])
                ratio = (policy.gather(1, action[rows][:, None])[:, 0] - old_log_prob[rows]).exp()
                advantage = advantages[rows] / advantages.std()
                gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
                error = value - (values + advantages)[rows]
                entropy = -(policy.exp() * policy).sum(1)
                optimizer.zero_grad()
                (0.5 * error.square() - gain - 0.01 * entropy).mean().backward()
                optimizer.step()

    def agent(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        scaled = torch.tensor(envs.unwrapped.layout.scaled(observations))
        return judge(network, scaled, torch.tensor(masks))[0].argmax(1).numpy()

    return evaluate("basilica", agent, "random", games=400).results[0].win_rate


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
