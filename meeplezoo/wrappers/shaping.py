"""Potential-based reward shaping.

A step earns `weight * (gamma * potential after - potential before)`, where a seat's potential is
its own less the mean of the others'. A finished game has potential zero, so shaping does not
change which policy is best (Ng, Harada and Russell, 1999). Set `weight` at any time to fade it.
"""

import copy
import dataclasses
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from numpy.typing import ArrayLike, NDArray
from pettingzoo import AECEnv
from pettingzoo.utils import BaseWrapper

from meeplezoo.core.batch import Batch, relative
from meeplezoo.core.errors import InputError, real_number, shown
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.step import Step
from meeplezoo.envs.aec import GameEnv
from meeplezoo.wrappers.single import SingleSeatEnv
from meeplezoo.wrappers.vector import SeatVectorEnv

SHAPING_SETTINGS = ("weight", "gamma", "keep_final")
_SHAPEABLE = Batch | GameEnv | SingleSeatEnv | SeatVectorEnv


def shaped(env: Any, weight: float = 1.0, gamma: float = 1.0, keep_final: bool = False) -> Any:
    """Wrap a batch, or an AEC, Gymnasium or Gymnasium vector environment of this package.

    :param weight: of the gain in potential. The wrapper's `weight` can be changed later.
    :param gamma: your learner's discount.
    :param keep_final: a finished game keeps its potential, so that a wide margin pays more than
        a narrow one. That does change the objective, until the weight has faded.
    :raises InputError: for any other kind of environment.
    """
    kinds = {
        Batch: ShapedBatch,
        ShapedBatch: ShapedBatch,
        AECEnv: ShapedAEC,
        gymnasium.Env: ShapedEnv,
        VectorEnv: ShapedVectorEnv,
    }
    is_ours = isinstance(getattr(env, "unwrapped", env), _SHAPEABLE)
    for kind, wrapper in kinds.items():
        if is_ours and isinstance(env, kind):
            wrapped = wrapper(env)
            wrapped.weight = real_number("weight", weight, 0, 1e6)
            wrapped.gamma = real_number("gamma", gamma, 0, 1)
            wrapped.keep_final = keep_final
            return wrapped
    advice = "; shape each environment inside it" if isinstance(env, VectorEnv) else ""
    raise InputError(f"cannot shape the rewards of {shown(env)}{advice}")


class _Shaping:
    weight, gamma, keep_final = 1.0, 1.0, False

    def _bonus(self, before: Any, after: Any, terminated: Any) -> Any:
        kept = np.logical_or(self.keep_final, np.logical_not(terminated))
        return self.weight * (self.gamma * after * kept - before)


class ShapedBatch(_Shaping):
    """Everything but `step` is the batch's own. Its copies are shaped too."""

    def __init__(self, batch: "Batch | ShapedBatch") -> None:
        vars(self)["_batch"] = batch

    @property
    def unwrapped(self) -> Batch:
        return getattr(self._batch, "unwrapped", self._batch)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_batch":
            raise AttributeError(name)
        return getattr(self._batch, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in SHAPING_SETTINGS:
            vars(self)[name] = value
        else:
            setattr(self._batch, name, value)

    def __len__(self) -> int:
        return len(self._batch)

    def clone(self) -> "ShapedBatch":
        return self._around(self._batch.clone())

    def resample(self, players: ArrayLike | None = None, seed: int | None = None) -> "ShapedBatch":
        return self._around(self._batch.resample(players, seed))

    def _around(self, batch: Batch) -> "ShapedBatch":
        twin = copy.copy(self)
        vars(twin)["_batch"] = batch
        return twin

    def step(self, actions: ArrayLike) -> Step:
        batch = self._batch
        before, was_running = batch.potentials(), ~batch.is_over
        step = batch.step(actions)
        after = batch.potentials()
        final = np.empty((len(step.ended), batch.num_players), np.float32)
        batch_kernels_of(batch.rules).potentials(1, len(final), step.final_states, final)
        after[step.ended] = relative(final)
        bonus = self._bonus(before, after, step.terminated[:, None]) * was_running[:, None]
        return dataclasses.replace(step, rewards=step.rewards + bonus)


class ShapedAEC(_Shaping, BaseWrapper):
    def __init__(self, env: AECEnv) -> None:
        BaseWrapper.__init__(self, env)

    def _potentials(self) -> NDArray[np.float32]:
        game = self.unwrapped.game
        return relative(np.array([game.potential(seat) for seat in range(game.num_players)]))

    def step(self, action: Any) -> None:
        inner = self.unwrapped
        mover = inner.agent_selection
        if not inner.agents or inner.terminations[mover] or inner.truncations[mover]:
            super().step(action)
            return
        before, earlier = self._potentials(), (inner.rewards, inner._cumulative_rewards)
        # The bonus goes on top of what this step pays, through whatever wrappers lie inside.
        inner.rewards = dict.fromkeys(inner.agents, 0.0)
        inner._cumulative_rewards = inner._cumulative_rewards | {mover: 0.0}
        owed = self.env._cumulative_rewards | {mover: 0.0}
        try:
            super().step(action)
        except InputError:
            inner.rewards, inner._cumulative_rewards = earlier
            raise
        bonus = self._bonus(before, self._potentials(), inner.terminations[mover])
        for agent, extra in zip(inner.possible_agents, bonus.tolist(), strict=True):
            self.env.rewards[agent] += extra
            # Summed in PettingZoo's order, since its `api_test` allows no rounding.
            self.env._cumulative_rewards[agent] = owed[agent] + self.env.rewards[agent]


class _Transparent:
    """Gymnasium's wrappers hide what they wrap, the action masks included."""

    def __getattr__(self, name: str) -> Any:
        inner = vars(self).get("env")
        while inner is not None and not name.startswith("_"):
            if hasattr(inner, name):
                return getattr(inner, name)
            inner = getattr(inner, "env", None)
        raise AttributeError(name)


class ShapedEnv(_Shaping, _Transparent, gymnasium.Wrapper[Any, Any, Any, Any]):
    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        if name in SHAPING_SETTINGS:
            return super().set_wrapper_attr(name, value, force=force)
        return self.env.set_wrapper_attr(name, value, force=force)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        potential = self.env.get_wrapper_attr("potential")
        before = potential()
        observation, reward, terminated, truncated, info = self.env.step(action)
        bonus = self._bonus(before, potential(), terminated)
        return observation, float(reward + bonus), terminated, truncated, info


class ShapedVectorEnv(_Shaping, _Transparent, VectorWrapper):
    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        games: Any = self.unwrapped
        before, restarting = games.potentials(), games.awaiting_restart.copy()
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        after = games.potentials()
        if games.autoreset_mode == AutoresetMode.SAME_STEP:
            after = np.where(terminated | truncated, games.final_potentials, after)
        bonus = self._bonus(before, after, terminated) * ~restarting
        return observations, rewards + bonus, terminated, truncated, infos
