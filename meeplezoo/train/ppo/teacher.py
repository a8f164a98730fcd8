"""Distillation: a policy learns from a lookahead's values for all legal actions at once."""

import os

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from meeplezoo.agents import make_agent
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.core.errors import InputError, shown
from meeplezoo.train.self_play import SelfPlay

_LOWEST_LOGIT = float(os.environ.get("X_LOW", -8.0))
REVERSE = float(os.environ.get("X_REV", 0))


class Teacher:
    """It looks one move ahead, unless its name asks for more with `+search:N`."""

    def __init__(self, name: str, temperature: float, games: SelfPlay) -> None:
        game = games.tables[0].batch.game(0)
        refusal = InputError(
            f"a teacher is a run or checkpoint of lookahead, and {shown(name)} is none"
        )
        if name.startswith("py:"):
            raise refusal
        agent = make_agent(name, game.rules)
        if not isinstance(agent, LookaheadAgent):
            raise refusal
        self._agent = agent if "+search:" in name else LookaheadAgent(agent.network, name, 1)
        self._agent.warm_up(game)
        self._temperature, self._games = temperature, games

    def logits(self, noise: NDArray[np.uint64]) -> NDArray[np.float32]:
        """(games, actions), with 0 for each game's best."""
        values = np.concatenate(
            [
                self._agent.action_values(
                    table.batch, np.arange(len(table.batch)), noise[table.part]
                )[0]
                for table in self._games.tables
            ]
        )
        return np.maximum(
            (values - values.max(axis=1, keepdims=True)) / self._temperature, _LOWEST_LOGIT
        )


def teaching_loss(log_policy: Tensor, teachers_logits: Tensor, masks: Tensor) -> Tensor:
    target = torch.where(masks, teachers_logits, -1e4).log_softmax(1)
    if REVERSE:
        return (log_policy.exp() * (log_policy - target)).sum() / len(masks)
    return -(target.exp() * log_policy).sum() / len(masks)
