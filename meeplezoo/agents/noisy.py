"""`AGENT+noise:P`: any agent, made weaker by random moves."""

import numpy as np

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.core.batch import Indices
from meeplezoo.core.game import Game
from meeplezoo.core.streams import derive_all

_WHETHER_LABEL, _WHICH_LABEL = 1 << 41, 1 << 42


class NoisyAgent(Agent):
    """Epsilon-greedy. An agent that may have a memory is still shown every decision."""

    def __init__(self, agent: Agent, chance: float, name: str, has_memory: bool) -> None:
        self.name, self._agent, self._chance, self._has_memory = name, agent, chance, has_memory
        self.trained_with, self.trained_on = agent.trained_with, agent.trained_on

    def act(self, decisions: Decisions) -> Indices:
        batch, games, noise = decisions.batch, decisions.games, decisions.noise
        at_random = derive_all(noise, _WHETHER_LABEL) >> np.uint64(11) < self._chance * 2**53
        throws = Decisions(batch, games, derive_all(noise, _WHICH_LABEL), decisions.new)
        actions, asked = CompiledAgent(RANDOM).act(throws), ~at_random | self._has_memory
        if asked.any():
            own = Decisions(batch, games[asked], noise[asked], decisions.new[asked])
            actions[~at_random] = self._agent.act(own)[~at_random[asked]]
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        own, even = self._agent.weigh(decision), CompiledAgent(RANDOM).weigh(decision)
        mixed = (1 - self._chance) * own.probabilities + self._chance * even.probabilities
        return own._replace(probabilities=mixed)

    def win_chance(self, game: Game, value: float) -> float:
        return self._agent.win_chance(game, value)

    def warm_up(self, game: Game) -> None:
        self._agent.warm_up(game)
