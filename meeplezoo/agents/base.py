"""What an agent is, and what it is given."""

import abc
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meeplezoo.agents.analysis import Analysis, Weighing
from meeplezoo.core.batch import Batch, Indices, batch_of_one
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.game import Game
from meeplezoo.core.streams import checked_seed, derive_all

_TRIALS = 32


@dataclass(frozen=True)
class Decisions:
    """The games of a batch in which one agent decides now."""

    batch: Batch
    games: Indices
    #: A random word for each decision: all the chance that the agent may use.
    noise: NDArray[np.uint64]
    #: True for a seat's first decision in a game.
    new: NDArray[np.bool_]

    def observe(
        self, hints: bool = False, planes: bool = False
    ) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        return self.batch.observe(self.games, hints=hints, planes=planes)


class Agent(abc.ABC):
    name: str
    #: For a checkpoint: the game's options in training, and the decisions it was trained on.
    trained_with: dict[str, Any] = {}  # noqa: RUF012
    trained_for: int | None = None
    #: For a user's network: the version of the game that it was trained on.
    trained_on: str | None = None

    @abc.abstractmethod
    def act(self, decisions: Decisions) -> Indices:
        """One legal action for each decision."""

    def warm_up(self, game: Game) -> None:  # noqa: B027
        """Compile now, where that would hold up the first decision for long."""

    def choose(self, game: Game, seed: int | None = None, new: bool = True) -> int:
        """The action for one game. `new` tells an agent with a memory to start afresh."""
        return int(self.act(_one_decision(game, seed, new, "choose"))[0])

    def analyse(self, game: Game, seed: int | None = 0) -> Analysis:
        """Each legal action's figures, from what the deciding seat sees."""
        return Analysis.of(self.name, game, self.weigh(_one_decision(game, seed, True, "analyse")))

    def win_chance(self, game: Game, value: float) -> float:
        """The deciding seat's, for a value from `analyse`."""
        return min(1.0, max(0.0, (1 + value * (game.num_players - 1)) / game.num_players))

    def weigh(self, decision: Decisions) -> Weighing:
        """For one decision. An agent with no figures of its own is asked many times over."""
        trials, games = Batch(decision.batch.setup, _TRIALS, 0), np.arange(_TRIALS)
        trials.states[:] = decision.batch.states
        noise, new = derive_all(decision.noise, games), np.ones(_TRIALS, np.bool_)
        picks = self.act(Decisions(trials, games, noise, new))
        return Weighing(np.bincount(picks, minlength=len(trials.rules.actions)) / _TRIALS)

    def actions(self, batch: Batch, seed: int | None = None, new: ArrayLike = False) -> Indices:
        """The action for each game of a batch, ready for `step`. It is 0 where the game is over.

        :param seed: of the agent's own chance. Give another at each step, or none.
        :param new: where an agent with a memory is to start afresh, for all games or for each.
        """
        if np.shape(new) not in ((), (len(batch),)):
            raise InputError(f"new must be one truth value, or one for each of {len(batch)} games")
        games, actions = np.flatnonzero(~batch.is_over), np.zeros(len(batch), np.int64)
        if len(games):
            noise = derive_all(checked_seed(seed), games)
            afresh = np.broadcast_to(np.asarray(new, np.bool_), len(batch))[games]
            actions[games] = self.act(Decisions(batch, games, noise, afresh))
        return actions


def _one_decision(game: Game, seed: int | None, new: bool, verb: str) -> Decisions:
    if not isinstance(game, Game):
        raise InputError(f"give a Game, such as env.unwrapped.game, not {shown(game)}")
    if game.is_over:
        raise InputError(f"the game is over, so there is nothing to {verb}")
    noise = derive_all(checked_seed(seed), 0)
    return Decisions(batch_of_one(game), np.zeros(1, np.int64), noise, np.full(1, new))
