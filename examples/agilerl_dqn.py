"""AgileRL's DQN learns Basilica against `random`, on the PettingZoo environment."""

import sys

import numpy as np
import torch
from agilerl.algorithms import DQN
from agilerl.components.data import Transition
from agilerl.components.replay_buffer import ReplayBuffer
from gymnasium import spaces

from meeplezoo import basilica_v0
from meeplezoo.evaluate import evaluate
from meeplezoo.wrappers import shaped

LAYOUT, BATCH = basilica_v0.rules.observation, 128


def main(steps: int = 8_000) -> float:
    torch.manual_seed(0)
    env, memory = shaped(basilica_v0.env(), weight=10, keep_final=True), ReplayBuffer(steps)
    scaled_space = spaces.Box(LAYOUT.scaled(LAYOUT.low), LAYOUT.scaled(LAYOUT.high))
    learner = DQN(
        scaled_space, env.action_space("player_0"), batch_size=BATCH, lr=1e-3, gamma=0.5, tau=0.02
    )
    env.action_space("player_1").seed(0)
    games = 0
    while len(memory) < steps:
        env.reset(seed=(games := games + 1))
        # Seats do not alternate, so a transition runs from one of our decisions to our next.
        pending = None
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, _ = env.last()
            mask, is_over = observation["action_mask"], terminated or truncated
            if agent != "player_0":
                env.step(None if is_over else env.action_space(agent).sample(mask))
                continue
            seen = LAYOUT.scaled(observation["observation"])[None]
            if pending:
                outcome = {"reward": np.array([reward]), "done": np.array([terminated])}
                step = Transition(**pending, next_obs=seen, **outcome, batch_size=[1])
                memory.add(step.to_tensordict())
            if len(memory) >= BATCH and len(memory) % 8 == 0:
                learner.learn(memory.sample(BATCH))
            if is_over:
                env.step(None)
            else:
                pending = {"obs": seen, "action": learner.get_action(seen, 0.3, mask[None])}
                env.step(pending["action"])

    def player(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return learner.get_action(LAYOUT.scaled(observations), action_mask=masks)

    return evaluate("basilica", player, "random", games=400).results[0].win_rate


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
