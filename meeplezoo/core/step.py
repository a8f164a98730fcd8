"""What a batch returns."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.contract import Setup
from meeplezoo.core.forms import Form
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.state import FORFEITED
from meeplezoo.core.system.copying import OwnsArrays


@dataclass
class Step(OwnsArrays):
    """What a `Batch` returns, with one row for each game.

    Where a game ended and restarted, `observation`, `action_mask` and `player` are of the new
    game, and the rest is of the one that ended. `seed`, `scores`, `forfeited` and
    `final_observation` are zero for games that go on.
    """

    #: (games, *layout.shape), for the deciding seat: int8, or float32 with `scaled=True`.
    observation: NDArray[Any]
    #: (games, actions): 1 for each legal action.
    action_mask: NDArray[np.int8]
    #: (games): the seat that decides next.
    player: NDArray[np.int64]
    #: (games): true where the game ended by its rules or by a forfeit.
    terminated: NDArray[np.bool_]
    #: (games): true where it ended at a limit.
    truncated: NDArray[np.bool_]
    #: (games, seats), zero until a game ends.
    rewards: NDArray[np.float32]
    #: The indices of the games that ended.
    ended: NDArray[np.int64]
    #: The last state of each of `ended`, as bytes.
    final_states: NDArray[np.uint8]
    _setup: Setup
    _form: Form

    def __repr__(self) -> str:
        return (
            f"<step of {len(self.player):,} {self._setup.rules.name} games, {len(self.ended):,} "
            f"ended: observation {self.observation.shape}, action_mask {self.action_mask.shape}, "
            "player, rewards, terminated, truncated>"
        )

    def _final(self, name: str) -> NDArray:
        values = self.final_states.view(self._setup.rules.state)[:, 0][name]
        spread = np.zeros((len(self.player), *values.shape[1:]), values.dtype)
        spread[self.ended] = values
        return spread

    @property
    def seed(self) -> NDArray[np.uint64]:
        """With `new_game(seed=...)` and the same actions, this plays the ended game again."""
        return self._final("seed")

    @property
    def scores(self) -> NDArray[np.int16]:
        """(games, seats): the final scores."""
        return self._final("scores")[:, : self._setup.num_players]

    @property
    def forfeited(self) -> NDArray[np.bool_]:
        """(games): true where an illegal action ended the game."""
        return self._final("status") == FORFEITED

    @functools.cached_property
    def final_observation(self) -> NDArray[Any]:
        """(games, seats, *layout.shape): what each seat saw at the end."""
        seats, shape = self._setup.num_players, self.observation.shape[1:]
        rows = np.repeat(np.arange(len(self.ended)), seats)
        viewers = np.tile(np.arange(seats), len(self.ended))
        seen = np.empty((len(rows), math.prod(shape)), np.int8)
        masks = np.empty((len(rows), self.action_mask.shape[1]), np.int8)
        observe = batch_kernels_of(self._setup.rules).observe[self._form]
        observe(1, len(rows), self.final_states, rows, viewers, seen, masks)
        spread = np.zeros((len(self.player), seats, *shape), np.int8)
        spread[self.ended] = seen.reshape(-1, seats, *shape)
        is_scaled = self.observation.dtype == np.float32
        return self._setup.rules.layout(*self._form).scaled(spread) if is_scaled else spread
