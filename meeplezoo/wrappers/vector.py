"""One seat of many games as a Gymnasium vector environment, on the compiled batch."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, one_of
from meeplezoo.core.game import Game
from meeplezoo.core.system.copying import OwnsArrays
from meeplezoo.render.modes import (
    RENDER_METADATA,
    checked_render_mode,
    close_rendering,
    render_game,
)
from meeplezoo.wrappers.seats import SeatBatch

Infos = dict[str, Any]

ANSWERED_BY_GAME = ("action_masks", "render")


class SeatVectorEnv(OwnsArrays, VectorEnv):
    """The environment of `gymnasium.make_vec`: many `SingleSeatEnv`s, with the same `settings`.

    With the default next-step autoreset, the action for a game that has just ended is ignored.
    Its mask allows action 0 alone, so that a masked distribution is always valid.
    """

    def __init__(
        self,
        game: str | Rules,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self._seats = SeatBatch(game, num_envs, **settings)
        self.num_envs = num_envs
        self.render_mode = checked_render_mode(render_mode)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(
            one_of("autoreset mode", mode, (m.value for m in AutoresetMode))
        )
        self.metadata = {**RENDER_METADATA, "autoreset_mode": self.autoreset_mode}
        self.layout = self._seats.batch.layout
        self.single_observation_space = self._seats.observation_space
        self.single_action_space = self._seats.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._masks: NDArray[np.int8] | None = None
        self._of_each_game: dict[str, tuple[Any, ...]] = {}
        self.awaiting_restart = np.zeros(num_envs, np.bool_)
        #: The potential at the end of each game that the last step ended and restarted.
        self.final_potentials = np.zeros(num_envs, np.float32)

    def game(self, index: int) -> Game:
        """A copy of one game in progress."""
        return self._seats.batch.game(index)

    def set_opponent(self, opponent: Any = None, pool: Any = None) -> None:
        """Change the opponents, in each slot from its next game on."""
        self._seats.set_opponent(opponent, pool)

    def action_masks(self) -> NDArray[np.bool_]:
        """(games, actions): true for each legal one, as in `infos["action_mask"]`."""
        if self._masks is None:
            raise gymnasium.error.ResetNeeded("call reset() before using the environment")
        return self._masks.astype(np.bool_)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """As in Gymnasium's own vector environments: an attribute or a result for each game."""
        if name == "game":
            return tuple(self.game(index) for index in range(self.num_envs))
        if name in self._of_each_game:
            return self._of_each_game[name]
        found = getattr(self, name)
        answer = found(*args, **kwargs) if callable(found) else found
        return tuple(answer) if name in ANSWERED_BY_GAME else (answer,) * self.num_envs

    get_attr = call

    def set_attr(self, name: str, values: Any) -> None:
        """One value for all the games, or a list or tuple with one for each."""
        each = tuple(values) if isinstance(values, list | tuple) else (values,) * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(
                f"{name} needs one value, or one for each of the {self.num_envs} games"
            )
        if not hasattr(self, name):
            self._of_each_game[name] = each
        elif all(value is each[0] or np.array_equal(value, each[0]) for value in each):
            setattr(self, name, each[0])
        else:
            raise InputError(f"{name} is the same for the whole batch, so it takes one value")

    def potentials(self) -> NDArray[np.float32]:
        return self._seats.potentials()

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], Infos]:
        """`seed` is one for the whole series of games, or a list with each first game's own.

        `options={"reset_mask": mask}` resets only some games, and `{"position": ...}` starts
        those that are reset from a position.
        """
        wanted = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if wanted.shape != (self.num_envs,) or wanted.dtype != np.bool_:
            raise InputError(f"reset_mask must be a vector of {self.num_envs} booleans")
        games, first_seeds = np.flatnonzero(wanted | (self._masks is None)), None
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise InputError(f"a list of seeds needs one for each of the {self.num_envs} games")
            first_seeds = [seed[game] for game in games.tolist()]
        series: Any = seed if first_seeds is None else next(iter(first_seeds), None)
        self._seats.start(games, series, first_seeds, (options or {}).get("position"))
        if series is not None:
            super().reset(seed=int(series))
        self.awaiting_restart[games] = False
        return self._observe()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Infos]:
        if self._masks is None or (
            self.autoreset_mode == AutoresetMode.DISABLED and self.awaiting_restart.any()
        ):
            raise gymnasium.error.ResetNeeded("a game is not in progress; call reset()")
        outcome = self._seats.step(actions)
        ended = outcome.terminated | outcome.truncated
        results: Infos = {}
        if ended.any():
            results = _where(
                ended, is_success=outcome.rewards > 0, illegal_action=outcome.forfeited
            )
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            results = self._restart_now(ended, results) if ended.any() else {}
        else:
            if self.awaiting_restart.any():
                self._seats.deal(np.flatnonzero(self.awaiting_restart))
            self.awaiting_restart = ended.copy()
        observations, infos = self._observe()
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, infos | results

    def render(self) -> Any:
        """The window of the mode "human" shows the first game."""
        seats = self._seats.seats.tolist()
        if self.render_mode == "human":
            return (render_game(self.game(0), "human", seats[0]),) * self.num_envs
        return tuple(
            render_game(self.game(i), self.render_mode, seat) for i, seat in enumerate(seats)
        )

    def close_extras(self, **_: Any) -> None:
        close_rendering(self.render_mode)

    def _restart_now(self, ended: NDArray[np.bool_], results: Infos) -> Infos:
        games = np.flatnonzero(ended)
        last = np.full(self.num_envs, None, object)
        for game, observation in zip(games, self._seats.observe(games)[0], strict=True):
            last[game] = observation
        results |= _where(ended, seat=self._seats.seats.copy())
        self.final_potentials = self.potentials()
        self._seats.deal(games)
        return _where(ended, final_obs=last, final_info=results)

    def _observe(self) -> tuple[NDArray[np.float32], Infos]:
        observations, self._masks = self._seats.observe()
        self._masks[self.awaiting_restart, 0] = 1
        if self.render_mode == "human":
            self.render()
        everywhere = np.ones(self.num_envs, np.bool_)
        return observations, _where(
            everywhere, action_mask=self._masks.copy(), seat=self._seats.seats.copy()
        )


def _where(present: NDArray[np.bool_], **values: Any) -> Infos:
    """Gymnasium's vector infos give each key a twin that says which games have it."""
    return values | {f"_{key}": present.copy() for key in values}
