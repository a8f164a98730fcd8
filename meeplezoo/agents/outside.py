"""Keeping real games from users' agents where they do not come as `Decisions`."""

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, answers, handed_to, is_outside, runs_users_code
from meeplezoo.agents.decisions import Decisions, one_way, redrawn_game
from meeplezoo.core.batch import Indices
from meeplezoo.core.game import Game
from meeplezoo.core.streams import FIRST_EVALUATION_SEED, derive_all


class Guard(Agent):
    """Stands in for an agent, whose own `choose` or `warm_up` could keep the real game."""

    def __init__(self, agent: Agent, name: str) -> None:
        self.name, self._agent = name, agent
        self.trained_with, self.trained_on = agent.trained_with, agent.trained_on
        self.wants_history, self._skips_forced = agent.wants_history, agent._skips_forced
        self._calls_user = runs_users_code(agent)

    @property
    def _why_illegal(self) -> str:  # type: ignore[override]
        return self._agent._why_illegal

    def act(self, decisions: Decisions) -> Indices:
        return answers(self._agent, decisions)

    def weigh(self, decision: Decisions) -> Weighing:
        return self._agent.weigh(handed_to(self._agent, decision))

    def warm_up(self, game: Game) -> None:
        self._agent.warm_up(self._handed(game))

    def win_chance(self, game: Game, value: float) -> float:
        return self._agent.win_chance(self._handed(game), value)

    def _handed(self, game: Game) -> Game:
        return redrawn_game(game) if is_outside(self._agent) else game


def guarded(agent: Agent) -> Agent:
    """An agent whose every method may be given a real game."""
    return Guard(agent, agent.name) if is_outside(agent) else agent


def shares_deals(*agents: Agent) -> bool:
    """Whether a match plays each deal from every seat. Otherwise each game is a deal of its own.

    A user's agent may have a memory. If it met a deal again, from another seat or against another
    rival, it would know the hands, the deck and the dice.
    """
    return not any(map(runs_users_code, agents))


def match_seeds(deals: NDArray[np.uint64], seats: int, *agents: Agent) -> NDArray[np.uint64]:
    """The seed of each game of a match: of each deal, with the first agent in each seat."""
    seeds = np.repeat(deals, seats)
    if shares_deals(*agents):
        return seeds
    rivals: tuple[str | None, ...] = tuple(agent.name for agent in agents)
    if len(agents) == 2:  # So two users' agents meet the same deals against one rival.
        pairs = zip(agents, rivals[::-1], strict=True)
        rivals = tuple(rival if runs_users_code(agent) else None for agent, rival in pairs)
    words = one_way(derive_all(seeds, np.arange(len(seeds)) % seats), f"deal {rivals}")
    return (words >> np.uint64(1)) | (seeds & np.uint64(FIRST_EVALUATION_SEED))
