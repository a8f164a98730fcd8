"""One seat of a game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.contract import Rules
from meeplezoo.core.game import Game
from meeplezoo.render.modes import (
    RENDER_METADATA,
    checked_render_mode,
    close_rendering,
    render_game,
)
from meeplezoo.wrappers.seats import SeatBatch

_ONLY_GAME = np.zeros(1, np.int64)


class SingleSeatEnv(gymnasium.Env[NDArray[np.float32], Any]):
    """The environment of `gymnasium.make`: one seat of a game, against opponents.

    A step is one of the seat's decisions, and all the opponents' that follow it. The observation is
    float32 of `layout.shape`, scaled to about -1 to 1. `settings` are the game's options, those of
    `Batch` that choose the observation's form or the starts, and these:

    - `opponent`: an agent, or a list with one for each seat after yours. By default it is `random`.
    - `pool`: agents, or a mapping from agents to weights. Each opponent is drawn from it.
    - `seat`: yours. By default it is drawn at random for each game.
    - `illegal`: "forfeit" by default, since the standard environment checkers ignore masks.
    """

    metadata = RENDER_METADATA

    def __init__(self, game: str | Rules, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._seats = SeatBatch(game, 1, **settings)
        self.layout = self._seats.batch.layout
        self.observation_space = self._seats.observation_space
        self.action_space = self._seats.action_space
        self._mask = np.zeros(self.action_space.n, np.int8)
        self._running = False

    @property
    def game(self) -> Game:
        """A copy of the game in progress."""
        return self._seats.batch.game(0)

    @property
    def seat(self) -> int:
        """Your seat in this game."""
        return int(self._seats.seats[0])

    def set_opponent(self, opponent: Any = None, pool: Any = None) -> None:
        """Change the opponents, from the next reset on."""
        self._seats.set_opponent(opponent, pool)

    def action_masks(self) -> NDArray[np.bool_]:
        """(actions): true for each legal one."""
        return self._mask.astype(np.bool_)

    def potential(self) -> float:
        return float(self._seats.potentials()[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        position = options.get("position") if options else None
        self._seats.start(_ONLY_GAME, seed, None if seed is None else [seed], position)
        super().reset(seed=seed if seed is None else int(seed))
        self._running = True
        return self._observe()

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no game is in progress; call reset()")
        outcome = self._seats.step(np.reshape(action, -1))
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        observation, info = self._observe()
        if terminated or truncated:
            self._running = False
            info["is_success"] = bool(outcome.rewards[0] > 0)
            info["illegal_action"] = bool(outcome.forfeited[0])
        return observation, float(outcome.rewards[0]), terminated, truncated, info

    def render(self) -> Any:
        return render_game(self.game, self.render_mode, self.seat)

    def close(self) -> None:
        close_rendering(self.render_mode)

    def _observe(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        observations, masks = self._seats.observe()
        self._mask = masks[0]
        if self.render_mode == "human":
            self.render()
        return observations[0], {"action_mask": self._mask.copy(), "seat": self.seat}
