"""A recurrent policy with masks learns Basilica against `random`, by advantage actor-critic."""

import sys

import gymnasium
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor, nn

from meeplezoo import basilica_v0
from meeplezoo.agents import sample
from meeplezoo.evaluate import evaluate
from meeplezoo.wrappers import shaped

LAYOUT, ACTIONS = basilica_v0.rules.observation, len(basilica_v0.rules.actions)
GAMES, ROLLOUT, WIDTH, GAMMA = 32, 8, 64, 0.9


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Linear(LAYOUT.size, WIDTH)
        self.cell = nn.GRUCell(WIDTH, WIDTH)
        self.heads = nn.Linear(WIDTH, 1 + ACTIONS)

    def forward(
        self, seen: np.ndarray, masks: np.ndarray, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        memory = self.cell(self.encoder(torch.tensor(seen)).relu(), memory)
        outputs = self.heads(memory)
        logits = outputs[:, 1:].masked_fill(torch.tensor(masks) == 0, -1e9)
        return logits.log_softmax(1), outputs[:, 0], memory


class Player:
    """As an agent, it keeps a memory for each slot, and forgets it where a new game begins."""

    def __init__(self, network: Recurrent) -> None:
        self.network, self.memories = network, {}

    @torch.no_grad()
    def act(
        self, observations: np.ndarray, masks: np.ndarray, slots: np.ndarray, new: np.ndarray
    ) -> np.ndarray:
        self.memories |= dict.fromkeys(slots[new], torch.zeros(WIDTH))
        memory = torch.stack([self.memories[slot] for slot in slots])
        policy, _, memory = self.network(LAYOUT.scaled(observations), masks, memory)
        self.memories |= dict(zip(slots, memory, strict=True))
        return policy.argmax(1).numpy()


def main(steps: int = 40_000) -> float:
    torch.manual_seed(0)
    envs = gymnasium.make_vec(
        "meeplezoo/Basilica-v0", GAMES, autoreset_mode=AutoresetMode.SAME_STEP
    )
    envs, network = shaped(envs, weight=5, keep_final=True), Recurrent()
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)
    (seen, info), memory = envs.reset(seed=0), torch.zeros(GAMES, WIDTH)

    for _ in range(steps // (GAMES * ROLLOUT)):
        memory, taken = memory.detach(), []  # Gradients reach back to the rollout's start.
        for _ in range(ROLLOUT):
            policy, value, memory = network(seen, info["action_mask"], memory)
            action, _ = sample(policy, info["action_mask"])
            log_prob = policy[range(GAMES), action]  # Unlike that of `sample`, it has a gradient.
            seen, reward, terminated, truncated, info = envs.step(action.numpy())
            goes_on = torch.tensor(~(terminated | truncated))
            memory = memory * goes_on[:, None]
            taken.append((log_prob, value, torch.tensor(reward), goes_on))
        target, loss = network(seen, info["action_mask"], memory)[1].detach(), 0
        for log_prob, value, reward, goes_on in reversed(taken):
            target = reward + GAMMA * target * goes_on
            loss += (0.5 * (target - value).square() - log_prob * (target - value.detach())).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return evaluate("basilica", Player(network), "random", games=400).results[0].win_rate


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
