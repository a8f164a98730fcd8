"""The decisions between two updates."""

import itertools
from collections.abc import Iterator

import numpy as np
import torch

from meeplezoo.core.state import RUNNING, TRUNCATED
from meeplezoo.models.networks import Network
from meeplezoo.train.ppo.gae import turn_aware_advantages
from meeplezoo.train.ppo.loss import Minibatch
from meeplezoo.train.self_play import SelfPlay


class Rollout:
    """Arrays of (steps, games, ...). Observations stay int8, and on the network's device."""

    def __init__(self, steps: int, games: SelfPlay, network: Network, is_taught: bool) -> None:
        self._games, self._hints = games, network.hints
        self._device = next(network.parameters()).device
        # One more step, for the values that the last decisions are bootstrapped from.
        shape, longer = (steps, len(games)), (steps + 1, len(games))
        self.observations, self.masks = (
            torch.empty((*longer, width), dtype=torch.int8, device=self._device)
            for width in (network.layout.size, len(network.rules.actions))
        )
        self.teachers_logits = (
            np.empty((*shape, self.masks.shape[2]), np.float32) if is_taught else None
        )
        self.players = np.empty(longer, np.int64)
        self.values = np.empty(longer, np.float32)
        self.actions = np.empty(shape, np.int64)
        self.log_probs = np.empty(shape, np.float32)
        self.rewards = np.zeros((*shape, games.most_seats), np.float32)
        self.statuses = np.empty(shape, np.int8)
        #: False where a member of the league decided.
        self.own = np.empty(shape, np.bool_)

    def observe(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """Store what the deciding seats see. Returns the same, on the CPU."""
        stored = self.observations[step], self.masks[step]
        seen, masks = (t if t.is_cpu else torch.empty_like(t, device="cpu") for t in stored)
        for table in self._games.tables:
            self.players[step, table.part] = table.batch.player
            table.observe(self._hints, seen.numpy()[table.part], masks.numpy()[table.part])
        if not stored[0].is_cpu:
            stored[0].copy_(seen)
            stored[1].copy_(masks)
        return seen.numpy(), masks.numpy()

    def advantages(self, gamma: float, gae_lambda: float) -> np.ndarray:
        """NaN where there is nothing to learn from.

        The network has only ever valued the deciding seat. Any other seat, at the end of the
        rollout or at a truncation, is bootstrapped from its own last decision.
        """
        last_values = np.full(self.rewards.shape[1:], np.nan, np.float32)
        last_values[np.arange(len(last_values)), self.players[-1]] = self.values[-1]
        final_values = np.zeros_like(self.rewards)
        final_values[self.statuses == TRUNCATED] = np.nan
        advantages = turn_aware_advantages(
            rewards=self.rewards,
            values=self.values[:-1],
            players=self.players[:-1],
            ended=self.statuses != RUNNING,
            last_values=last_values,
            final_values=final_values,
            gamma=gamma,
            gae_lambda=gae_lambda,
        )
        return np.where(self.own, advantages, np.nan)

    def minibatches(self, advantages: np.ndarray, size: int) -> Iterator[Minibatch]:
        """Neighbouring rows are of different games, so slices are as mixed as a shuffle."""
        small: tuple[np.ndarray, ...] = (
            self.actions,
            self.log_probs,
            np.nan_to_num(advantages),
            np.nan_to_num(advantages + self.values[:-1]),
            np.isfinite(advantages).astype(np.float32),
        )
        if self.teachers_logits is not None:
            small += (self.teachers_logits,)
        columns = (
            self.observations.flatten(0, 1),
            self.masks.flatten(0, 1).view(torch.bool),
            *(torch.from_numpy(column).flatten(0, 1).to(self._device) for column in small),
        )
        count = max(1, round(advantages.size / size))
        for start, stop in itertools.pairwise(
            np.linspace(0, advantages.size, count + 1).astype(int)
        ):
            yield Minibatch(*(column[start:stop] for column in columns))
