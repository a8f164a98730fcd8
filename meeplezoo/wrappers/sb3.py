"""One seat of many games as a Stable-Baselines3 `VecEnv`, on the compiled batch."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError
from meeplezoo.wrappers.shaping import SHAPING_SETTINGS, shaped
from meeplezoo.wrappers.vector import ANSWERED_BY_GAME, SeatVectorEnv


class SeatVecEnv(VecEnv):
    """Many `SingleSeatEnv`s as a Stable-Baselines3 `VecEnv`, with the same `settings`.

    A game that ends restarts in the same step.

    :param shaping: the weight of reward shaping, which `set_attr("weight", ...)` changes.
    """

    def __init__(
        self,
        game: str | Rules,
        num_envs: int,
        seed: int | None = None,
        shaping: float = 0.0,
        **settings: Any,
    ) -> None:
        self._games = SeatVectorEnv(
            game, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings
        )
        self._outermost: VectorEnv = shaped(self._games, shaping) if shaping else self._games
        super().__init__(
            num_envs, self._games.single_observation_space, self._games.single_action_space
        )
        self._actions: Any = None
        if seed is not None:
            self.seed(seed)

    def reset(self) -> NDArray[np.float32]:
        alike = all(options == self._options[0] for options in self._options)
        for_all = self._options[0] if alike else None
        observations, infos = self._outermost.reset(seed=self._seeds[0], options=for_all)
        for game, options in enumerate(self._options):
            if options and not alike:
                only_it = {"reset_mask": np.arange(self.num_envs) == game}
                observations, infos = self._outermost.reset(options=options | only_it)
        self.reset_infos = _each_game(infos)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, infos = self._outermost.step(self._actions)
        ended, each = terminated | truncated, _each_game(infos)
        for game in np.flatnonzero(ended):
            self.reset_infos[game], final = each[game], infos["final_info"]
            each[game] = {
                **{
                    key: final[key][game].item() for key in ("seat", "is_success", "illegal_action")
                },
                "action_mask": np.zeros_like(each[game]["action_mask"]),
                "terminal_observation": infos["final_obs"][game],
                "TimeLimit.truncated": bool(truncated[game]),
            }
        return observations, rewards, ended, each

    def action_masks(self) -> NDArray[np.bool_]:
        """(games, actions): true for each legal one."""
        return self._games.action_masks()

    def set_opponent(self, opponent: Any = None, pool: Any = None) -> None:
        """Change the opponents, in each slot from its next game on."""
        self._games.set_opponent(opponent, pool)

    def close(self) -> None:
        self._outermost.close()

    def _holder(self, name: str) -> Any:
        return self._outermost if name in SHAPING_SETTINGS else self._games

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        games = list(self._get_indices(indices))
        if attr_name == "game":
            return [self._games.game(game) for game in games]
        return [getattr(self._holder(attr_name), attr_name)] * len(games)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_every_game(attr_name, indices)
        setattr(self._holder(attr_name), attr_name, value)

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        method = getattr(self._holder(method_name), method_name)
        if method_name in ANSWERED_BY_GAME:
            answers = method()
            return [answers[game] for game in self._get_indices(indices)]
        self._require_every_game(method_name, indices)
        return [method(*method_args, **method_kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Any:
        return self.env_method("render")

    def _require_every_game(self, name: str, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f"{name} applies to the whole batch, so it takes no indices")


def _each_game(infos: dict[str, Any]) -> list[dict[str, Any]]:
    pairs = zip(infos["action_mask"], infos["seat"].tolist(), strict=True)
    return [
        {"action_mask": mask, "seat": seat, "TimeLimit.truncated": False} for mask, seat in pairs
    ]
