"""The games of a run, as an algorithm sees them: all at once, whatever their variants."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meeplezoo.agents.base import Agent
from meeplezoo.core.batch import Batch, first_illegal
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.core.state import RUNNING, TRUNCATED
from meeplezoo.core.symmetry import Symmetry
from meeplezoo.envs.module import GameModule
from meeplezoo.train.self_play import SelfPlay

Observed = tuple[NDArray[np.int8], NDArray[np.int8]]


class Transition(NamedTuple):
    """One step of all the games."""

    #: (games): the seat that decided.
    players: NDArray[np.int64]
    #: (games): the action that was played.
    actions: NDArray[np.int64]
    #: (games): false where the league decided, and the algorithm's action was not used.
    own: NDArray[np.bool_]
    #: (games, seats). Without shaping, they are zero until a game ends.
    rewards: NDArray[np.float32]
    #: (games, seats): each score minus the mean of the other seats' scores, after the step. It is
    #: negated where the lowest score wins.
    leads: NDArray[np.float32]
    #: (games): true where the game ended, by its rules or by truncation. A new one is in its place.
    ended: NDArray[np.bool_]
    #: (games): true where that was by truncation.
    truncated: NDArray[np.bool_]


class Games:
    """The games of a run, as an `Algorithm` sees them. `len(games)` is their number.

    No game is ever over: one that ends is dealt anew. Forced decisions are made unasked.
    """

    def __init__(self, self_play: SelfPlay, agents: Mapping[str, list[Agent]]) -> None:
        self._self_play = self_play
        #: The games in order, with a batch for each of `variants`. Search them or copy them, but
        #: play only through `step`.
        self.batches: list[Batch] = [table.batch for table in self_play.tables]
        #: Which of all the games each batch holds.
        self.parts: list[slice] = [table.part for table in self_play.tables]
        #: Like `batches`. Where the last step ended a game, they hold that game as it ended.
        self.finals: list[Batch] = [batch.clone() for batch in self.batches]
        #: The most seats that any game has. A game with fewer has zeros for the others.
        self.seats: int = max(batch.num_players for batch in self.batches)
        #: The agents that each of the algorithm's own settings names.
        self.agents = agents

    def __len__(self) -> int:
        return len(self._self_play)

    @property
    def players(self) -> NDArray[np.int64]:
        """The seat that decides in each game."""
        return np.concatenate([batch.player for batch in self.batches])

    @property
    def own_seats(self) -> NDArray[np.bool_]:
        """(games, seats): those that the algorithm plays. The league has the others."""
        own = np.zeros((len(self), self.seats), np.bool_)
        for table in self._self_play.tables:
            own[table.part, : table.batch.num_players] = table.own_seats
        return own

    def observe(self, out: Observed | None = None) -> Observed:
        """The deciding seats' observations, in the form that the network reads, and their masks.

        :param out: two int8 arrays to fill in place.
        """
        first = self.batches[0]
        sizes = first.layout.size, len(first.rules.actions)
        observations, masks = out or (np.empty((len(self), size), np.int8) for size in sizes)
        for batch, part in zip(self.batches, self.parts, strict=True):
            batch.observe(out=(observations[part], masks[part]))
        return observations, masks

    def symmetries(self) -> list[Symmetry]:
        """Those that every variant has, the identity first. Only the flat form has others."""
        first = self.batches[0]
        if first.layout is not first.rules.observation:
            return [Symmetry.identity(first.layout.size, len(first.rules.actions))]
        module = GameModule(first.rules)
        shared, *others = (module.symmetries(**batch.setup.options) for batch in self.batches)
        for symmetries in others:
            shared = [one for one in shared if any(_are_equal(one, two) for two in symmetries)]
        return shared

    def step(
        self,
        actions: ArrayLike,
        shaping: float = 0.0,
        for_callbacks: Callable[[], dict[str, Any]] = dict,
        potential: Callable[[Batch], NDArray[np.float32]] = Batch.potentials,
    ) -> Transition:
        """Make one legal action in every game.

        :param actions: (games) integers.
        :param shaping: each seat is also paid so much of its gain in the game's potential. A game
            that ends keeps its potential, so a wide margin pays more than a narrow one.
        :param for_callbacks: gives more entries for their `locals`, if the run has any callbacks.
        :param potential: what shaping pays for, as (games, seats). `Batch.leads` is the score.
        :raises IllegalActionError: for an illegal action in one of `own_seats`.
        """
        count = len(self)
        made = Transition(
            players=self.players,
            actions=self._checked(actions),
            own=np.empty(count, np.bool_),
            rewards=np.zeros((count, self.seats), np.float32),
            leads=np.zeros((count, self.seats), np.float32),
            ended=np.empty(count, np.bool_),
            truncated=np.empty(count, np.bool_),
        )
        for table, final in zip(self._self_play.tables, self.finals, strict=True):
            batch, part = table.batch, table.part
            rewards = made.rewards[part, : batch.num_players]
            before = potential(batch) if shaping else 0
            made.own[part] = table.play(made.actions[part])
            if shaping:
                rewards += shaping * (potential(batch) - before)
            made.leads[part, : batch.num_players] = batch.leads()
            status = batch.read("status")
            made.ended[part], made.truncated[part] = status != RUNNING, status == TRUNCATED
            if len(ended := np.flatnonzero(made.ended[part])):
                rewards += batch.returns()
                final.states[ended] = batch.states[ended]

        def report() -> dict[str, Any]:
            played = {"players": made.players, "actions": made.actions}
            return played | {"seat_rewards": made.rewards} | for_callbacks()

        self._self_play.finish_step(report)
        return made

    def _checked(self, actions: ArrayLike) -> NDArray[np.int64]:
        given = np.asarray(actions)
        if given.shape != (len(self),) or given.dtype.kind not in "iu":
            raise InputError(
                f"step takes one integer for each of the {len(self)} games, "
                f"not {given.dtype} of shape {given.shape}"
            )
        checked = given.astype(np.int64)
        for table in self._self_play.tables:
            games = np.flatnonzero(table.own_seats[np.arange(len(table.batch)), table.batch.player])
            chosen = checked[table.part][games]
            if (row := first_illegal(table.batch, games, chosen)) is not None:
                refusal = table.batch.game(games[row]).refusal(int(chosen[row]))
                raise IllegalActionError(f"game {table.part.start + games[row]}: {refusal}")
        return checked


def _are_equal(one: Symmetry, other: Symmetry) -> bool:
    same_observation = np.array_equal(one.observation, other.observation)
    return same_observation and np.array_equal(one.actions, other.actions)
