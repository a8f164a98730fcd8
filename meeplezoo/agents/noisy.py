"""`AGENT+noise:P`: any agent, made weaker by random moves."""

import dataclasses

import numpy as np

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.agents.decisions import Decisions, part_of
from meeplezoo.agents.outside import Guard
from meeplezoo.core.batch import Indices
from meeplezoo.core.streams import derive_all

_WHETHER_LABEL, _WHICH_LABEL = 1 << 41, 1 << 42


class NoisyAgent(Guard):
    """Epsilon-greedy. An agent that may have a memory is still shown every decision."""

    _chance: float

    def __init__(self, agent: Agent, chance: float, name: str, has_memory: bool) -> None:
        if type(agent) is NoisyAgent:  # Two layers of noise would draw the same random number.
            chance = 1 - (1 - chance) * (1 - agent._chance)
            has_memory, agent = agent._has_memory, agent._agent
        super().__init__(agent, name)
        self._chance, self._has_memory = chance, has_memory

    def act(self, decisions: Decisions) -> Indices:
        noise = decisions.noise
        at_random = derive_all(noise, _WHETHER_LABEL) >> np.uint64(11) < self._chance * 2**53
        throws = dataclasses.replace(decisions, noise=derive_all(noise, _WHICH_LABEL))
        actions, asked = CompiledAgent(RANDOM).act(throws), ~at_random | self._has_memory
        if asked.any():
            actions[~at_random] = super().act(part_of(decisions, asked))[~at_random[asked]]
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        own, even = super().weigh(decision), CompiledAgent(RANDOM).weigh(decision)
        mixed = (1 - self._chance) * own.probabilities + self._chance * even.probabilities
        return own._replace(probabilities=mixed)
