"""The games of a run, as an algorithm sees them: all at once, whatever their variants."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meeplezoo.core.batch import Batch, first_illegal
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.core.state import TRUNCATED
from meeplezoo.core.symmetry import Symmetry
from meeplezoo.envs.module import GameModule
from meeplezoo.train.self_play import SelfPlay


class Transition(NamedTuple):
    """One step of all the games. Arrays are (games) or (games, seats)."""

    #: The seat that decided, and the action that was played.
    players: NDArray[np.int64]
    actions: NDArray[np.int64]
    #: False where a member of the league decided, and the algorithm's action was not used.
    own: NDArray[np.bool_]
    #: Each seat's reward, which is zero until a game ends.
    rewards: NDArray[np.float32]
    #: How far each seat's score is ahead of the mean of the other seats', after the step.
    leads: NDArray[np.float32]
    #: True where the game ended, by its rules or by truncation. A new one is in its place.
    ended: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Games:
    """No game is ever over: one that ends is dealt anew. Forced decisions are made unasked."""

    def __init__(self, self_play: SelfPlay, on_step: Callable[[dict[str, Any]], None]) -> None:
        self._self_play, self._on_step = self_play, on_step
        #: The games in order, with a batch for each of `variants`. Search them or copy them, but
        #: play only through `step`.
        self.batches: list[Batch] = [table.batch for table in self_play.tables]
        #: The most seats that any game has. A game with fewer has zeros for the others.
        self.seats: int = self_play.most_seats

    def __len__(self) -> int:
        return len(self._self_play)

    def observe(self) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """The deciding seats' observations, in the form that the network reads, and their masks."""
        observations, masks = zip(*(batch.observe() for batch in self.batches), strict=True)
        return np.concatenate(observations), np.concatenate(masks)

    def symmetries(self) -> list[Symmetry]:
        """Those that every variant has, the identity first. With hints there is no other."""
        first = self.batches[0]
        if first.layout.size != first.rules.observation.size:
            return [Symmetry.identity(first.layout.size, len(first.rules.actions))]
        module = GameModule(first.rules)
        shared, *others = (module.symmetries(**batch.setup.options) for batch in self.batches)
        for symmetries in others:
            shared = [one for one in shared if any(_are_equal(one, two) for two in symmetries)]
        return shared

    def step(self, actions: ArrayLike) -> Transition:
        """Make one legal action in every game."""
        count = len(self)
        made = Transition(
            players=np.concatenate([batch.player for batch in self.batches]),
            actions=self._checked(actions),
            own=np.empty(count, np.bool_),
            rewards=np.zeros((count, self.seats), np.float32),
            leads=np.zeros((count, self.seats), np.float32),
            ended=np.empty(count, np.bool_),
            truncated=np.empty(count, np.bool_),
        )
        for table in self._self_play.tables:
            batch, part, seats = table.batch, table.part, table.batch.num_players
            made.own[part] = table.play(made.actions[part])
            made.rewards[part, :seats] = batch.returns()
            made.leads[part, :seats] = batch.leads()
            made.ended[part] = batch.is_over
            made.truncated[part] = batch.read("status") == TRUNCATED
        report = {"players": made.players, "actions": made.actions, "seat_rewards": made.rewards}
        self._on_step(report | {"episodes": self._self_play.restart()})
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
            batch, own = table.batch, checked[table.part]
            if (row := first_illegal(batch, np.arange(len(batch)), own)) is not None:
                refusal = batch.game(row).refusal(int(own[row]))
                raise IllegalActionError(f"game {table.part.start + row}: {refusal}")
        return checked


def _are_equal(one: Symmetry, other: Symmetry) -> bool:
    same_observation = np.array_equal(one.observation, other.observation)
    return same_observation and np.array_equal(one.actions, other.actions)
