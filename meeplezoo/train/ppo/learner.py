"""PPO that learns from every seat of games that it plays against itself."""

import contextlib
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from meeplezoo.agents.base import Agent
from meeplezoo.agents.network import NetworkAgent, infer, sample
from meeplezoo.core.errors import InputError
from meeplezoo.core.state import RUNNING
from meeplezoo.models.devices import is_quick_at_bfloat16
from meeplezoo.models.networks import Network, no_policy
from meeplezoo.train.algorithm import OnStep
from meeplezoo.train.clock import ACTING, SHUFFLING, Clock
from meeplezoo.train.optimizers import Updater
from meeplezoo.train.ppo.loss import Losses, Minibatch, masked_log_softmax, ppo_losses
from meeplezoo.train.ppo.rollout import Rollout
from meeplezoo.train.ppo.teacher import Teacher, teaching_loss
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings

_LAST_ENTROPY_SHARE = 0.1
_ACTIVATION_BYTES_PER_INPUT = 8


class PPO:
    def __init__(self, network: Network, games: SelfPlay, settings: Settings) -> None:
        if not network.has_policy:
            raise InputError(f"{no_policy('ppo')}; train it with the algorithm lookahead")
        self.network, self.games, self.settings = network, games, settings
        self.updater = Updater(
            settings.optimizer, network, settings.learning_rate, settings.schedule
        )
        self.teacher = (
            Teacher(games.teacher, settings.teacher_temperature, games) if games.teacher else None
        )
        self.rollout = Rollout(settings.rollout, games, network, self.teacher is not None)
        self._device = next(network.parameters()).device
        self.uses_bfloat16 = settings.bfloat16 and is_quick_at_bfloat16(self._device)
        self.rollout.observe(0)  # Compiles, off the clock.
        for table in games.tables:
            table.batch.potentials()

    @staticmethod
    def bytes_needed(network: Network, settings: Settings) -> int:
        row, samples = (
            network.layout.size + len(network.rules.actions),
            settings.games * settings.rollout,
        )
        row += 4 * len(network.rules.actions) * bool(settings.teacher)
        at_once = max(settings.games, min(settings.minibatch, samples))
        return row * (samples + settings.games + _ACTIVATION_BYTES_PER_INPUT * at_once)

    def agent(self) -> Agent:
        return NetworkAgent(self.network, "learner", best_move=True)

    def collect(self, clock: Clock, on_step: OnStep) -> bool:
        self.network.eval()
        rollout, shaping = self.rollout, self._shaping(clock)
        noise = clock.random(ACTING).integers(0, 2**64, rollout.actions.shape, np.uint64)
        _, masks = rollout.observe(0)
        for step in range(len(noise)):
            actions, rollout.log_probs[step] = sample(self._infer(step), masks, noise[step])
            rollout.actions[step] = actions
            if self.teacher and rollout.teachers_logits is not None:
                rollout.teachers_logits[step] = self.teacher.logits(noise[step])
            self._play(step, actions, shaping)
            episodes = self.games.restart()
            action_masks, (observations, masks) = masks, rollout.observe(step + 1)
            report = {
                "players": rollout.players[step],
                "actions": actions,
                "action_masks": action_masks,
                "values": rollout.values[step],
                "log_probs": rollout.log_probs[step],
                "seat_rewards": rollout.rewards[step],
                "episodes": episodes,
                "new_obs": observations,
            }
            if not on_step(report):
                return False
        self._infer(len(noise))
        return True

    def _infer(self, step: int) -> NDArray[np.float32]:
        rollout = self.rollout
        with self._autocast():
            logits, values = infer(self.network, rollout.observations[step], rollout.masks[step])
        rollout.values[step] = values
        return logits

    def _play(self, step: int, actions: NDArray[np.int64], shaping: float) -> None:
        """Shaping keeps the final potential, so that early on a wide margin pays more."""
        rollout = self.rollout
        for table in self.games.tables:
            batch, part = table.batch, table.part
            before = batch.potentials() if shaping else 0
            rollout.own[step, part] = table.play(actions[part])
            rollout.statuses[step, part] = batch.read("status")
            rewards = shaping * (batch.potentials() - before) if shaping else 0
            if (rollout.statuses[step, part] != RUNNING).any():
                rewards = rewards + batch.returns()
            rollout.rewards[step, part, : batch.num_players] = rewards

    def update(self, clock: Clock) -> dict[str, float]:
        self.network.train()
        settings, random = self.settings, clock.random(SHUFFLING)
        advantages = self.rollout.advantages(settings.gamma, settings.gae_lambda)
        minibatches = list(self.rollout.minibatches(advantages, settings.minibatch))
        figures = [
            self.gradient_step(minibatches[number], clock.annealed)
            for _ in range(settings.epochs)
            for number in random.permutation(len(minibatches))
        ]
        usable = np.isfinite(advantages)
        values = self.rollout.values[:-1][usable]
        return {
            **dict(
                zip(("loss", *Losses._fields), torch.stack(figures).mean(0).tolist(), strict=True)
            ),
            "explained_variance": explained_variance(values, values + advantages[usable]),
            "clip_range": settings.clip_range,
            "shaping": self._shaping(clock),
        }

    def gradient_step(self, batch: Minibatch, progress: float) -> Tensor:
        """Returns the losses as one tensor, since reading any of them would wait for a GPU."""
        settings = self.settings
        with self._autocast():
            logits, values = self.network(batch.observations, batch.masks)
        log_policy = masked_log_softmax(logits, batch.masks)
        losses = ppo_losses(log_policy, values, batch, settings.clip_range)
        entropy_weight = settings.entropy * (1 - (1 - _LAST_ENTROPY_SHARE) * min(1.0, progress))
        own_share = 1.0 if batch.teachers_logits is None else 1 - settings.teaching
        loss = own_share * losses.policy_gradient_loss + settings.value_weight * losses.value_loss
        loss = loss + own_share * entropy_weight * losses.entropy_loss
        if batch.teachers_logits is not None:
            loss = loss + settings.teaching * teaching_loss(
                log_policy, batch.teachers_logits, batch.masks
            )
        self.updater.step(loss, progress)
        return torch.stack([loss, *losses]).detach()

    def _shaping(self, clock: Clock) -> float:
        return self.settings.shaping * max(0.0, 1 - clock.annealed / self.settings.shaping_fade)

    def _autocast(self) -> contextlib.AbstractContextManager[Any]:
        if self.uses_bfloat16:
            return torch.autocast(self._device.type, torch.bfloat16)
        return contextlib.nullcontext()
