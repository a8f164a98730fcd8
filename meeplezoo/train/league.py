"""The opponents of the current policy, chosen by how hard they are."""

from collections.abc import Callable

import numpy as np

from meeplezoo.agents.base import Agent

_MEMORY = 0.995  # For each game against a member, how much of its record is kept.
_FLOOR = 0.01


class League:
    """Members are named; `load` turns a name into an agent when it is first needed."""

    def __init__(self, names: list[str], load: Callable[[str], Agent]) -> None:
        self.names: list[str] = []
        #: The learner's recent mean reward against each member, from -1 to 1.
        self.results: list[float] = []
        self.current = 0
        self._load = load
        self._agents: dict[int, Agent] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self.names.append(name)
        self.results.append(0.0)

    def agent(self, member: int) -> Agent:
        if member not in self._agents:
            self._agents[member] = self._load(self.names[member])
        return self._agents[member]

    def record(self, member: int, reward: float) -> None:
        self.results[member] = _MEMORY * self.results[member] + (1 - _MEMORY) * reward

    def chances(self) -> np.ndarray:
        """Prioritised fictitious self-play: the square of the share of games not won."""
        hardness = ((1 - np.array(self.results)) / 2) ** 2 + _FLOOR
        return hardness / hardness.sum()

    def pick(self, random: np.random.Generator) -> None:
        """New games face one member at a time, so that its decisions batch well."""
        if self.names:
            self.current = int(random.choice(len(self.names), p=self.chances()))
