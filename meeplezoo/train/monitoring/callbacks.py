"""Users' Stable-Baselines3 callbacks, which see a run as they would see `MaskablePPO.learn`."""

import collections
import contextlib
import copy
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback

from meeplezoo.core.errors import InputError, shown
from meeplezoo.models.export import NetworkModel
from meeplezoo.train import distributed
from meeplezoo.train.clock import Clock
from meeplezoo.train.self_play import Episode, SelfPlay
from meeplezoo.wrappers.sb3 import SeatVecEnv

_EPISODES_REMEMBERED = 100


def checked_callbacks(given: Any) -> list[BaseCallback]:
    if given is None:
        return []
    listed = list(given) if isinstance(given, list | tuple) else [given]
    for callback in listed:
        if not isinstance(callback, BaseCallback) and not callable(callback):
            raise InputError(f"a callback is a BaseCallback or a function, not {shown(callback)}")
    return [each if isinstance(each, BaseCallback) else ConvertCallback(each) for each in listed]


class Callbacks:
    def __init__(self, callbacks: list[BaseCallback], model: NetworkModel, games: SelfPlay) -> None:
        self.model, self._games = model, games
        self._all = CallbackList(callbacks)
        self._step = 0
        #: Whether a callback has returned False.
        self.asks_to_stop = False

    @contextlib.contextmanager
    def training(self, clock: Clock) -> Iterator[None]:
        model, setup = self.model, self._games.tables[0].batch.setup
        model.ep_info_buffer = collections.deque(maxlen=_EPISODES_REMEMBERED)
        model.ep_success_buffer = collections.deque(maxlen=_EPISODES_REMEMBERED)
        model.start_time, model._num_timesteps_at_start = time.time_ns(), model.num_timesteps
        self.show_progress(clock)
        if self._all.callbacks:  # Some ask `training_env` for its spaces and size.
            model.n_envs, form = len(self._games), model.network.form._asdict()
            model.env = SeatVecEnv(setup.rules, model.n_envs, 0, **form, **setup.options)
        try:
            self._all.init_callback(model)
            names = {"self": model, "env": model.env, "total_timesteps": model._total_timesteps}
            self._all.on_training_start(names, {})
            yield
            self._all.on_training_end()
        finally:
            model.env, model.n_envs = None, 1

    def show_progress(self, clock: Clock) -> None:
        """With `minutes` the total is an estimate, and infinite until there is one."""
        estimate: Any = round(clock.steps / clock.progress) if clock.progress else math.inf
        self.model._total_timesteps = clock.settings.steps or estimate
        self.model._current_progress_remaining = max(0.0, 1 - clock.progress)

    def on_rollout_start(self, clock: Clock) -> None:
        self.model.iteration, self._step = clock.iteration, 0
        self._all.on_rollout_start()

    def on_step(self, report: Callable[[], dict[str, Any]], episodes: list[Episode]) -> bool:
        self.model.num_timesteps += len(self._games) * distributed.world_size()
        if self._all.callbacks and not self.asks_to_stop:
            self._all.update_locals(self._locals(report(), episodes))
            self._step += 1
            self.asks_to_stop = not self._all.on_step()
        return not self.asks_to_stop

    def on_rollout_end(self) -> None:
        self._all.on_rollout_end()

    def _locals(self, report: dict[str, Any], episodes: list[Episode]) -> dict[str, Any]:
        """Copies, since the rollout's own arrays are written over."""
        count = len(self._games)
        names: dict[str, Any] = copy.deepcopy(report)
        names |= {
            name: torch.from_numpy(names[name]) for name in {"values", "log_probs"} & {*names}
        }
        dones, infos = np.zeros(count, np.bool_), [dict[str, Any]() for _ in range(count)]
        for episode in episodes:
            dones[episode.slot], summary = True, {"r": episode.reward, "l": episode.decisions}
            infos[episode.slot] = {"episode": summary, "TimeLimit.truncated": episode.truncated}
            self.model.ep_info_buffer.append(summary)  # type: ignore[union-attr]
        rewards = names["seat_rewards"][np.arange(count), names["players"]]
        return names | {"rewards": rewards, "dones": dones, "infos": infos, "n_steps": self._step}
