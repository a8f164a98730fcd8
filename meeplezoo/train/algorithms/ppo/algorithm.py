"""PPO that learns from every seat of games that it plays against itself.

To change what it learns, subclass `PPO` and override `loss`, or one of the terms that it adds up.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from meeplezoo.agents import sample
from meeplezoo.core.batch import Batch
from meeplezoo.models import Network
from meeplezoo.train import Algorithm, Games
from meeplezoo.train.algorithms.ppo.memories import SeatMemories
from meeplezoo.train.algorithms.ppo.rollout import Rollout
from meeplezoo.train.algorithms.ppo.settings import PPOSettings
from meeplezoo.train.algorithms.ppo.teacher import Teacher

_ILLEGAL_LOGIT = -1e4
_LAST_ENTROPY_SHARE = 0.1
_ACTIVATION_BYTES_PER_INPUT = 8


class Minibatch(NamedTuple):
    """Decisions of the last rollout, a row each."""

    #: (rows, `layout.size`), int8.
    observations: Tensor
    #: (rows, actions), bool.
    masks: Tensor
    #: (rows): those that were played.
    actions: Tensor
    #: (rows): of those actions, when they were chosen.
    log_probs: Tensor
    #: (rows): by GAE, and not yet normalised.
    advantages: Tensor
    #: (rows): the value's target.
    returns: Tensor
    #: They sum to 1. A row has 0 if the league decided, or if its return is not known yet. With
    #: `keep` below 1, a row that was unlikely to be drawn stands for others, and has more.
    weights: Tensor
    #: For each head that `PPO.outcomes` names.
    targets: Mapping[str, Tensor]
    teachers_logits: Tensor | None
    #: For a network with a memory: the rows are all the steps of these games, step by step.
    games: slice | None = None

    def mean(self, per_row: Tensor) -> Tensor:
        """The mean of (rows, ...) by `weights`. Use it for your own terms of the loss."""
        return (per_row if per_row.dim() == 1 else per_row.flatten(1).mean(1)) @ self.weights


class Outputs(NamedTuple):
    """What the network says now, in float32."""

    #: (rows, actions), not masked.
    logits: Tensor
    #: The log of each action's probability, which is about -10,000 for an illegal one.
    log_policy: Tensor
    #: (rows)
    values: Tensor
    #: The dict that the network returns after its logits and values, if it does.
    heads: Mapping[str, Tensor]


class PPO(Algorithm):
    """The algorithm `ppo`. A subclass overrides `loss`, or one of the terms that it adds up."""

    settings_class = PPOSettings
    settings: PPOSettings
    can_replay_rollout = carries_memory = True

    def __init__(self, network: Network, games: Games, settings: PPOSettings) -> None:
        super().__init__(network, games, settings)
        self.teacher = Teacher(games, settings) if settings.teacher else None
        self.rollout = Rollout(games, network, settings)
        self.seat_memories: SeatMemories | None = None
        if size := network.memory_size:
            self.seat_memories = SeatMemories(len(games), games.seats, size, self.device)
            self.saved = (*self.saved, "seat_memories")
            for batch in games.batches:  # In a match, a network sees its forced decisions too.
                batch.skip_forced = False
        self._potential = Batch.leads if settings.shape_by_score else Batch.potentials
        self.rollout.observe(0)  # These two compile, before the clock starts.
        self._potential(games.batches[0])

    def loss(self, batch: Minibatch, outputs: Outputs) -> Tensor:
        """What each gradient step minimises."""
        settings = self.settings
        own_share = 1.0 if batch.teachers_logits is None else 1 - settings.teaching
        bonus = settings.entropy * (1 - (1 - _LAST_ENTROPY_SHARE) * min(1.0, self.progress))
        policy = self.policy_loss(batch, outputs)
        value = self.value_loss(batch, outputs)
        entropy = self.entropy_loss(batch, outputs)
        self.log(policy_gradient_loss=policy, value_loss=value, entropy_loss=entropy)
        loss = own_share * policy + settings.value_weight * value + own_share * bonus * entropy
        if batch.teachers_logits is None:
            return loss
        taught = torch.where(batch.masks, batch.teachers_logits, _ILLEGAL_LOGIT).softmax(1)
        return loss + settings.teaching * (-(taught * outputs.log_policy).sum() / len(taught))

    def policy_loss(self, batch: Minibatch, outputs: Outputs) -> Tensor:
        """The clipped surrogate objective, as in sb3-contrib's `MaskablePPO`."""
        advantages = batch.advantages - batch.mean(batch.advantages)
        advantages /= batch.mean(advantages.square()).sqrt() + 1e-8
        log_ratio = (
            outputs.log_policy.gather(1, batch.actions[:, None]).squeeze(1) - batch.log_probs
        )
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - self.settings.clip_range, 1 + self.settings.clip_range)
        self.log(
            approx_kl=batch.mean((ratio - 1 - log_ratio).detach()),
            clip_fraction=batch.mean((ratio != clipped).float()),
        )
        return batch.mean(-torch.min(advantages * ratio, advantages * clipped))

    def value_loss(self, batch: Minibatch, outputs: Outputs) -> Tensor:
        """The mean squared error of the values."""
        return batch.mean((outputs.values - batch.returns).square())

    def entropy_loss(self, batch: Minibatch, outputs: Outputs) -> Tensor:
        """The policy's mean entropy, negated."""
        return (outputs.log_policy.softmax(1) * outputs.log_policy).sum() / len(batch.masks)

    def outcomes(self, games: Batch) -> Mapping[str, ArrayLike]:
        """What heads should predict, by name: arrays of (games, seats, ...), read at a game's end.

        A game is far longer than a rollout. So a decision's target is a lambda-return, as the
        value's is: it mixes the outcome with what the head says at that seat's later decisions.
        """
        return {}

    def collect(self) -> None:
        rollout, steps = self.rollout, self.settings.rollout
        rollout.expect_outcomes(self.outcomes)
        if self.seat_memories:
            self.seat_memories.begin_rollout()
        for step in range(steps):
            masks, (logits, values, heads) = rollout.observe(step), self._look(step)
            noise = self.random.integers(0, 2**64, len(self.games), np.uint64)
            drawn = sample(logits, rollout.masks[step], noise)
            # The one wait for a device in a step, since the games need their actions.
            rollout.actions[step], rollout.log_probs[step] = (each.cpu().numpy() for each in drawn)
            rollout.keep_predictions(step, values, heads)
            if self.teacher:
                rollout.teachers_logits[step] = self.teacher.logits(noise)
            for_callbacks = functools.partial(rollout.for_callbacks, step, masks)
            made = self.games.step(
                rollout.actions[step], self.shaping, for_callbacks, self._potential
            )
            rollout.keep(step, made, self.outcomes)
            if self.seat_memories:
                self.seat_memories.move_on(made.ended)
        rollout.observe(steps)  # For the values that the last decisions are bootstrapped from.
        rollout.keep_predictions(steps, *self._look(steps)[1:])

    @torch.no_grad()
    def _look(self, step: int) -> tuple[Tensor, Tensor, Any]:
        inputs, players = self.rollout.inputs(step), self.rollout.players[step]
        if self.seat_memories:
            return self.seat_memories.look(self._forward, inputs, players)
        return self._forward(*inputs)

    def _forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Any]:
        with self.autocast():
            logits, values, *more = self.network(*inputs)
        heads = {name: head.float() for name, head in more[0].items()} if more else {}
        return logits.float(), values.float(), heads

    @property
    def shaping(self) -> float:
        return self.settings.shaping * max(0.0, 1 - self.progress / self.settings.shaping_fade)

    def update(self) -> dict[str, float]:
        settings = self.settings
        advantages = self.rollout.advantages(settings.gamma, settings.gae_lambda, settings.zero_sum)
        minibatches = list(self.minibatches(advantages))
        for _ in range(settings.epochs):
            for number in self.random.permutation(len(minibatches)):
                self.learn_from(minibatches[number])
        usable = np.isfinite(advantages)
        values = self.rollout.values[:-1][usable]
        return {
            "explained_variance": explained_variance(values, values + advantages[usable]),
            "clip_range": settings.clip_range,
            "shaping": self.shaping,
        }

    def learn_from(self, batch: Minibatch) -> None:
        inputs = batch.observations, batch.masks
        if self.seat_memories and batch.games:
            steps = batch.games, self.rollout.players, self.rollout.ended
            logits, values, heads = self.seat_memories.replay(self._forward, inputs, *steps)
        else:
            logits, values, heads = self._forward(*inputs)
        log_policy = torch.where(batch.masks, logits, _ILLEGAL_LOGIT).log_softmax(1)
        loss = self.loss(batch, Outputs(logits, log_policy, values, heads))
        self.learn(loss)
        self.log(loss=loss)

    def minibatches(self, advantages: np.ndarray) -> Iterator[Minibatch]:
        def column(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).flatten(0, 1).to(self.device)

        rollout, settings = self.rollout, self.settings
        observations, masks = (each.flatten(0, 1) for each in rollout.inputs(slice(None)))
        actions, log_probs = column(rollout.actions), column(rollout.log_probs)
        known = column(np.nan_to_num(advantages))
        returns = column(np.nan_to_num(advantages + rollout.values[:-1]))
        parts = rollout.split(settings.minibatch, bool(self.seat_memories))
        weights = np.isfinite(advantages).astype(np.float32)
        if settings.keep < 1 and not self.seat_memories:  # A memory needs its games whole.
            kept, weights = rollout.most_telling(advantages, settings.keep, self.random)
            count = max(1, round(len(kept) / settings.minibatch))
            parts = (
                (rows, None) for rows in torch.from_numpy(kept).to(self.device).tensor_split(count)
            )
        usable = column(weights.reshape(advantages.shape))
        targets = {k: column(v) for k, v in rollout.targets(settings.gae_lambda).items()}
        teachers_logits = column(rollout.teachers_logits)
        for rows, games in parts:
            yield Minibatch(
                observations=_rows(observations, rows),
                masks=_rows(masks, rows),
                actions=actions[rows],
                log_probs=log_probs[rows],
                advantages=known[rows],
                returns=returns[rows],
                weights=usable[rows] / usable[rows].sum().clamp(min=1),
                targets={name: target[rows] for name, target in targets.items()},
                teachers_logits=teachers_logits[rows] if self.teacher else None,
                games=games,
            )

    @classmethod
    def memory_needed(cls, network: Network, settings: PPOSettings) -> int:
        actions, samples = len(network.rules.actions), settings.games * settings.rollout
        row = network.layout.size + actions + 4 * actions * bool(settings.teacher)
        at_once = max(settings.games, min(settings.minibatch, samples))
        copied = int(samples * settings.keep) if settings.keep < 1 else 0
        return row * (samples + copied + settings.games + _ACTIVATION_BYTES_PER_INPUT * at_once)


def _rows(table: Tensor, rows: slice | Tensor) -> Tensor:
    """Plain indexing would copy bytes one by one."""
    return table[rows] if isinstance(rows, slice) else table.index_select(0, rows.to(table.device))
