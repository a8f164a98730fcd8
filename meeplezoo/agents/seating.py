"""Agents in the seats of a batch."""

from collections.abc import Callable, Iterator

import numpy as np

from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.copying import OwnsArrays
from meeplezoo.core.state import RUNNING
from meeplezoo.core.streams import derive

CALLER = -1


class Seating(OwnsArrays):
    """`seats[game, seat]` is a key of `agents`, or CALLER.

    An agent's chance comes from the game's seed, the agent's key and the number of the decision,
    so a game does not depend on its neighbours in the batch or on the number of threads.
    """

    def __init__(self, batch: Batch, agents: dict[int, Agent]) -> None:
        self.batch = batch
        self.agents = agents
        self.seats = np.full((batch.num_games, batch.num_players), CALLER)
        self._new = np.ones(self.seats.shape, np.bool_)

    def sit(self, games: Indices, seats: Indices) -> None:
        """Seat agents for games that are just beginning."""
        self.seats[games] = seats
        self._new[games] = True

    def choices(self) -> Iterator[tuple[Indices, Indices]]:
        """For each agent that has to decide somewhere: those games, and its actions."""
        states = self.batch.states.view(self.batch.rules.state)[:, 0]
        running = np.flatnonzero(states["status"] == RUNNING)
        players = states["player"][running]
        deciders = self.seats[running, players]
        for key, agent in self.agents.items():
            theirs = deciders == key
            if theirs.any():
                games, seats = running[theirs], players[theirs]
                labels = states["decisions"][games] + np.int64(key + 1 << 32)
                noise = derive(states["seed"][games], labels)
                new = self._new[games, seats]
                self._new[games, seats] = False
                yield games, agent.act(Decisions(self.batch, games, noise, new))

    def play_round(self, watch: Callable[[Indices, Indices], None] | None = None) -> bool:
        """One decision in each game where an agent is to decide. False if there was none."""
        played = False
        for games, actions in self.choices():
            if watch:
                watch(games, actions)
            self.batch.play(actions, games)
            played = True
        return played

    def play_to_caller(self) -> None:
        while self.play_round():
            pass
