"""The decisions between two updates of PPO, and the targets that follow from them."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import InputError
from meeplezoo.models import Network
from meeplezoo.train import Games, PPOSettings, Transition, turn_aware_advantages

#: Added to each decision's priority, as a share of the mean, so that the value learns from all.
_LEAST_PRIORITY = 0.15

Outcomes = Callable[[Batch], Mapping[str, ArrayLike]]


class Rollout:
    """Arrays of (steps, games, ...). Observations stay int8, and on the network's device."""

    def __init__(self, games: Games, network: Network, settings: PPOSettings) -> None:
        self._games, device = games, next(network.parameters()).device
        # One more step, for the values that the last decisions are bootstrapped from.
        shape, longer = (settings.rollout, len(games)), (settings.rollout + 1, len(games))
        actions = len(network.rules.actions)
        self.observations, self.masks = (
            torch.empty((*longer, width), dtype=torch.int8, device=device)
            for width in (network.layout.size, actions)
        )
        #: For a device: where the games write. A GPU copies from pinned memory by itself.
        self._staged = [
            torch.empty(each.shape[1:], dtype=torch.int8, pin_memory=each.is_cuda)
            for each in (self.observations, self.masks)
            if not each.is_cpu
        ]
        self.players, self.values = np.empty(longer, np.int64), np.empty(longer, np.float32)
        self.actions, self.log_probs = np.empty(shape, np.int64), np.empty(shape, np.float32)
        self.teachers_logits = np.empty((*shape, actions if settings.teacher else 0), np.float32)
        self.rewards = np.empty((*shape, games.seats), np.float32)
        self.own, self.ended, self.truncated = (np.empty(shape, np.bool_) for _ in range(3))
        #: By head: what it said, and each seat's outcome where a game ended.
        self._predictions: dict[str, np.ndarray] = {}
        self._outcomes: dict[str, np.ndarray] = {}

    def expect_outcomes(self, outcomes_of: Outcomes) -> None:
        batch = self._games.finals[0]
        for name, outcome in outcomes_of(batch).items():
            shape = np.shape(outcome)
            if shape[:2] != (len(batch), batch.num_players):
                raise InputError(f"the outcome {name} must be (games, seats, ...), not {shape}")
            self._predictions[name] = np.empty((*self.values.shape, *shape[2:]), np.float32)
            self._outcomes[name] = np.zeros((*self.rewards.shape, *shape[2:]), np.float32)

    def observe(self, step: int) -> np.ndarray:
        """Store what the deciding seats see. Returns their masks, on the CPU."""
        self.players[step] = self._games.players
        stored = self.observations[step], self.masks[step]
        observations, masks = self._staged or stored
        self._games.observe((observations.numpy(), masks.numpy()))
        for there, here in zip(stored, self._staged, strict=False):
            there.copy_(here, non_blocking=True)  # It is done by when the values are read.
        return masks.numpy().copy() if self._staged else masks.numpy()

    def inputs(self, steps: int | slice) -> tuple[Tensor, Tensor]:
        """As a network takes them."""
        return self.observations[steps], self.masks[steps].view(torch.bool)

    def keep_predictions(self, step: int, values: Tensor, heads: Mapping[str, Tensor]) -> None:
        self.values[step] = values.cpu().numpy()
        for name, predictions in self._predictions.items():
            if name not in heads or heads[name].shape != predictions[step].shape:
                raise InputError(
                    f"for the outcome {name}, the network must return a dict after its logits and "
                    f"values, with a head {name!r} of the shape {predictions[step].shape}"
                )
            predictions[step] = heads[name].cpu().numpy()

    def keep(self, step: int, made: Transition, outcomes_of: Outcomes) -> None:
        self.rewards[step], self.own[step] = made.rewards, made.own
        self.ended[step], self.truncated[step] = made.ended, made.truncated
        for final, part in zip(self._games.finals, self._games.parts, strict=True):
            if self._outcomes and (ended := made.ended[part]).any():
                for name, outcome in outcomes_of(final).items():
                    kept = self._outcomes[name][step, part, : final.num_players]
                    kept[ended] = np.asarray(outcome)[ended]

    def for_callbacks(self, step: int, masks: np.ndarray) -> dict[str, Any]:
        return {
            "action_masks": masks,
            "values": self.values[step],
            "log_probs": self.log_probs[step],
            "new_obs": self._games.observe()[0],
        }

    def split(self, size: int, by_game: bool) -> Iterator[tuple[Any, slice | None]]:
        """The rows of each minibatch of about that size; and its games, if it has them whole."""
        steps, games = self.actions.shape
        count = max(1, round(steps * games / size))
        if not by_game:  # Neighbouring rows are of different games, so slices are well mixed.
            yield from ((rows, None) for rows in _slices(steps * games, count))
            return
        rows = torch.arange(steps * games).view(steps, games)
        yield from ((rows[:, own].flatten(), own) for own in _slices(games, min(count, games)))

    def most_telling(
        self, advantages: np.ndarray, share: float, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """That share of the rows, shuffled, and for all rows the weights that undo the choice.

        A decision moves the policy by its advantage, and hardly at all if its action was certain.
        This is priority sampling (Duffield, Lund and Thorup, 2007), so means stay unbiased.
        """
        usable = np.isfinite(advantages).ravel()
        sizes = np.abs(np.nan_to_num(advantages) * (1.1 - np.exp(self.log_probs))).ravel()
        sizes = usable * (sizes + _LEAST_PRIORITY * sizes.mean() + 1e-12)
        priorities = sizes / (1 - random.random(len(sizes)))
        count = max(1, int(share * len(sizes)))
        order = np.argpartition(-priorities, count)
        weights = usable * np.maximum(1, priorities[order[count]] / np.maximum(sizes, 1e-12))
        return random.permutation(order[:count]), weights.astype(np.float32)

    def advantages(self, gamma: float, gae_lambda: float, zero_sum: bool = False) -> np.ndarray:
        """NaN where there is nothing to learn from. A truncated game is bootstrapped.

        With `zero_sum`, a duel is one seat's game, with the rival's values turned into its own.
        The last move of a turn is then judged before the rival's replies add their noise.
        """
        rewards: np.ndarray = self.rewards
        values, players, signs = self.values, self.players, np.ones_like(self.values)
        if zero_sum and self._games.seats == 2:
            signs = 1 - 2 * players.astype(np.float32)
            rewards, values, players = -np.diff(rewards) / 2, signs * values, 0 * players
        final_values = np.zeros_like(rewards)
        final_values[self.truncated] = np.nan
        advantages = self._along_seats(rewards, values, players, final_values, gamma, gae_lambda)
        return np.where(self.own, advantages * signs[:-1], np.nan)

    def targets(self, gae_lambda: float) -> dict[str, np.ndarray]:
        """Of each head. A truncated game counts as finished."""
        targets = {}
        for name, predictions in self._predictions.items():
            # Each entry of a head is like the value of a game of its own.
            said = predictions.reshape(len(predictions), -1)
            outcomes = np.moveaxis(self._outcomes[name], 2, -1)
            rewards = outcomes.reshape(len(outcomes), -1, self._games.seats)
            errors = np.nan_to_num(
                self._along_seats(rewards, said, self.players, None, 1.0, gae_lambda)
            )
            targets[name] = predictions[:-1] + errors.reshape(predictions[:-1].shape)
        return targets

    def _along_seats(
        self,
        rewards: np.ndarray,
        values: np.ndarray,
        players: np.ndarray,
        final_values: np.ndarray | None,
        gamma: float,
        gae_lambda: float,
    ) -> np.ndarray:
        """The network has valued only the deciding seat, so the others' last decisions get NaN."""
        entries = values.shape[1] // len(self._games)
        players = players.repeat(entries, axis=1)
        last_values = np.full(rewards.shape[1:], np.nan, np.float32)
        last_values[np.arange(len(last_values)), players[-1]] = values[-1]
        return turn_aware_advantages(
            rewards=rewards,
            values=values[:-1],
            players=players[:-1],
            ended=self.ended.repeat(entries, axis=1),
            last_values=last_values,
            final_values=final_values,
            gamma=gamma,
            gae_lambda=gae_lambda,
        )


def _slices(length: int, count: int) -> Iterator[slice]:
    edges = np.linspace(0, length, count + 1).astype(int)
    return itertools.starmap(slice, itertools.pairwise(edges))
