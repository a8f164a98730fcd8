"""Reward shaping from a game's potential.

A step earns `weight * (gamma * potential after - potential before)`, where a seat's potential is
its own less the mean of the others'. A finished game has potential zero, so shaping does not
change which policy is best (Ng, Harada and Russell, 1999). Set `weight` at any time to fade it.
"""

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


def shaped(env: Any, weight: float = 1.0, gamma: float = 1.0, keep_final: bool = False) -> Any:
    """Wrap a batch, or an AEC, Gymnasium or Gymnasium vector environment of this package.

    :param keep_final: a finished game keeps its potential, so that a wide margin pays more than
        a narrow one. That does change the objective, until the weight has faded.
    """
    kinds = {
        Batch: ShapedBatch,
        AECEnv: ShapedAEC,
        gymnasium.Env: ShapedEnv,
        VectorEnv: ShapedVectorEnv,
    }
    for kind, wrapper in kinds.items():
        if isinstance(env, kind):
            wrapped = wrapper(env)
            wrapped.weight = real_number("weight", weight, 0, 1e6)
            wrapped.gamma = real_number("gamma", gamma, 0, 1)
            wrapped.keep_final = keep_final
            return wrapped
    raise InputError(f"cannot shape the rewards of {shown(env)}")


class _Shaping:
    weight, gamma, keep_final = 1.0, 1.0, False

    def _bonus(self, before: Any, after: Any, terminated: Any) -> Any:
        kept = np.logical_or(self.keep_final, np.logical_not(terminated))
        return self.weight * (self.gamma * after * kept - before)


class ShapedBatch(_Shaping):
    """Everything but `step` is the batch's own."""

    def __init__(self, batch: Batch) -> None:
        self.unwrapped = batch

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "unwrapped":
            raise AttributeError(name)
        return getattr(self.unwrapped, name)

    def step(self, actions: ArrayLike) -> Step:
        batch = self.unwrapped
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
        if inner.game.is_over:
            super().step(action)
            return
        before, mover = self._potentials(), inner.agent_selection
        owed = inner._cumulative_rewards | {mover: 0.0}
        super().step(action)
        bonus = self._bonus(before, self._potentials(), inner.terminations[mover])
        for agent, result, extra in zip(inner.agents, inner.game.returns(), bonus, strict=True):
            inner.rewards[agent] = result + float(extra)
            inner._cumulative_rewards[agent] = owed[agent] + inner.rewards[agent]


class ShapedEnv(_Shaping, gymnasium.Wrapper[Any, Any, Any, Any]):
    def action_masks(self) -> NDArray[np.bool_]:
        return self.env.get_wrapper_attr("action_masks")()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        potential = self.env.get_wrapper_attr("potential")
        before = potential()
        observation, reward, terminated, truncated, info = self.env.step(action)
        bonus = self._bonus(before, potential(), terminated)
        return observation, float(reward + bonus), terminated, truncated, info


class ShapedVectorEnv(_Shaping, VectorWrapper):
    def action_masks(self) -> NDArray[np.bool_]:
        return self._games.action_masks()

    @property
    def _games(self) -> Any:
        return self.unwrapped

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        games = self._games
        before, restarting = games.potentials(), games.awaiting_restart.copy()
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        after = games.potentials()
        if games.autoreset_mode == AutoresetMode.SAME_STEP:
            after = np.where(terminated | truncated, games.final_potentials, after)
        bonus = self._bonus(before, after, terminated) * ~restarting
        return observations, rewards + bonus, terminated, truncated, infos
