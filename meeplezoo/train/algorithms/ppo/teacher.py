"""Distillation: a policy learns from a lookahead's values for all legal actions at once."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.agents.search.beam import BeamAgent
from meeplezoo.core.errors import InputError, shown
from meeplezoo.train import Games, PPOSettings

# Also for the actions that a search does not try.
_LOWEST_LOGIT = -8.0


class Teacher:
    """It looks one move ahead, unless its name asks for more with `+search:N`."""

    def __init__(self, games: Games, settings: PPOSettings) -> None:
        (agent,), name = games.agents["teacher"], str(settings.teacher)
        if not isinstance(agent, LookaheadAgent | BeamAgent):
            raise InputError(
                f"a teacher is a run or checkpoint of lookahead, and {shown(name)} is none"
            )
        searches = re.search(r"\+search:\d+$", name)
        kind: Any = type(agent)
        self._agent = agent if searches else kind(agent.network, name, 1)
        self._agent.choose(games.batches[0].game(0), 0)  # Compiles.
        self._games, self._temperature = games, settings.teacher_temperature

    def logits(self, noise: NDArray[np.uint64]) -> NDArray[np.float32]:
        """(games, actions), with 0 for each game's best."""
        values = np.concatenate(
            [
                self._agent.action_values(batch, np.arange(len(batch)), noise[part])[0]
                for batch, part in zip(self._games.batches, self._games.parts, strict=True)
            ]
        )
        behind = values - values.max(axis=1, keepdims=True)
        return np.maximum(behind / self._temperature, _LOWEST_LOGIT)
