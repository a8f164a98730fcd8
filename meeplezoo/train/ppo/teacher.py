"""Distillation: a policy learns from a lookahead's values for all legal actions at once."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.train.self_play import SelfPlay, Table

# Also for the actions that a search does not try.
_LOWEST_LOGIT = -8.0


class Teacher:
    def __init__(self, agent: Agent, temperature: float, games: SelfPlay) -> None:
        assert isinstance(agent, LookaheadAgent)
        self._agent = agent
        agent.warm_up(games.tables[0].batch.game(0))
        self._temperature, self._games = temperature, games

    def logits(self, noise: NDArray[np.uint64]) -> NDArray[np.float32]:
        """(games, actions), with 0 for each game's best."""
        values = np.concatenate([self._values(table, noise) for table in self._games.tables])
        behind = values - values.max(axis=1, keepdims=True)
        return np.maximum(behind / self._temperature, _LOWEST_LOGIT)

    def _values(self, table: Table, noise: NDArray[np.uint64]) -> NDArray[np.float32]:
        games = np.arange(len(table.batch))
        return self._agent.action_values(table.batch, games, noise[table.part])[0]


def teaching_loss(log_policy: Tensor, teachers_logits: Tensor, masks: Tensor) -> Tensor:
    """The cross-entropy from the teacher's policy to the learner's."""
    target = torch.where(masks, teachers_logits, -1e4).softmax(1)
    return -(target * log_policy).sum() / len(masks)
