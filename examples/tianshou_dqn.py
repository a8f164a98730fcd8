"""Tianshou's DQN learns Basilica against `random`, through its PettingZooEnv."""

import sys
from typing import Any

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as RandomPlayer
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from torch import nn

from meeplezoo import basilica_v0
from meeplezoo.evaluate import evaluate
from meeplezoo.wrappers import shaped

GAMES = 16
LAYOUT, ACTIONS = basilica_v0.rules.observation, len(basilica_v0.rules.actions)


class QNetwork(nn.Module):
    """The position's value, and what each action adds to it."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(LAYOUT.size, 64), nn.ReLU(), nn.Linear(64, 1 + ACTIONS)
        )
        nn.init.zeros_(self.layers[-1].weight)
        nn.init.zeros_(self.layers[-1].bias)

    def forward(self, observations: np.ndarray, state: Any = None, info: Any = None) -> Any:
        outputs = self.layers(torch.tensor(LAYOUT.scaled(observations)))
        return outputs[:, :1] + outputs[:, 1:], state


def make_env() -> PettingZooEnv:
    return PettingZooEnv(shaped(basilica_v0.env(), weight=10, keep_final=True))


def main(steps: int = 8_000) -> float:
    torch.manual_seed(0)
    np.random.seed(0)
    env, network = make_env(), QNetwork()
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.3)
    # Tianshou bootstraps from whichever seat decides next, and its multi-agent manager drops the
    # last reward of a loser that did not move last. So lean on the shaped rewards.
    learner = DQN(
        policy=policy, optim=AdamOptimizerFactory(lr=5e-4), gamma=0.5, n_step_return_horizon=4
    )
    both = MultiAgentOffPolicyAlgorithm(
        algorithms=[learner, RandomPlayer(env.action_space)], env=env
    )
    envs = DummyVectorEnv([make_env] * GAMES)
    envs.seed(0)
    collector = Collector(both, envs, VectorReplayBuffer(steps, GAMES), exploration_noise=True)
    both.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=None,
            collection_step_num_episodes=GAMES,
            update_step_num_gradient_steps_per_sample=0.02,
            batch_size=256,
            multi_agent_return_reduction=lambda returns: returns[:, 0],
            show_progress=False,
        )
    )

    def agent(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return np.where(masks, network(observations)[0].detach(), -np.inf).argmax(axis=1)

    return evaluate("basilica", agent, "random", games=400).results[0].win_rate


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
