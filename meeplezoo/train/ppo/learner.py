"""MaskablePPO, changed to learn from every seat of games that it plays against itself."""

import time
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from meeplezoo.agents.network import infer, sample
from meeplezoo.core.state import RUNNING, TRUNCATED
from meeplezoo.models.networks import Network
from meeplezoo.models.policy import NetworkPolicy
from meeplezoo.train import distributed
from meeplezoo.train.openmp_bridge import on_torch_threads
from meeplezoo.train.optimizers import make_optimizer
from meeplezoo.train.ppo.gae import turn_aware_advantages
from meeplezoo.train.self_play import Arena
from meeplezoo.train.settings import Settings

_ILLEGAL_LOGIT = -1e4
_LAST_ENTROPY_SHARE = 0.1
_WARM_UP_UPDATES = 100
# A rate that suits a short run kills ReLUs in a long one, so after this it also falls as 1 / sqrt.
_QUICK_UPDATES = 8_000


class Rollout:
    """Arrays of (steps, games, ...). Observations stay int8, a quarter of the stock buffer."""

    def __init__(
        self, steps: int, observation_space: Any, action_space: Any, *_: Any, n_envs: int, **__: Any
    ) -> None:
        shape = (steps, n_envs)
        # One more step, for the values that the last decisions are bootstrapped from.
        self.observations = np.empty((steps + 1, n_envs, *observation_space.shape), np.int8)
        self.action_masks = np.empty((steps + 1, n_envs, action_space.n), np.int8)
        self.players = np.empty((steps + 1, n_envs), np.int64)
        self.values = np.empty((steps + 1, n_envs), np.float32)
        self.actions = np.empty(shape, np.int64)
        self.log_probs = np.empty(shape, np.float32)
        self.advantages = np.empty(shape, np.float32)


def _is_quick_at_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class SelfPlayPPO(MaskablePPO):
    """`progress`, from 0 to 1, drives every schedule. Whoever runs it keeps that up to date."""

    rollout_buffer: Any
    policy: NetworkPolicy

    def __init__(self, network: Network, arenas: list[Arena], settings: Settings) -> None:
        super().__init__(
            NetworkPolicy,
            None,  # type: ignore[arg-type]
            learning_rate=settings.learning_rate,
            n_steps=settings.rollout,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            vf_coef=settings.value_weight,
            rollout_buffer_class=Rollout,  # type: ignore[arg-type]
            policy_kwargs={"network": network},
            device=settings.device,
            _init_setup_model=False,
        )
        self.network, self.arenas, self.settings = network, arenas, settings
        self.uses_bfloat16 = settings.bfloat16 and _is_quick_at_bfloat16(self.device)
        self.progress = 0.0
        self.iteration = 0
        #: Where the time went, by name.
        self.seconds: dict[str, float] = defaultdict(float)
        sizes = [len(arena.batch) for arena in arenas]
        self._parts = [
            slice(stop - size, stop) for size, stop in zip(sizes, np.cumsum(sizes), strict=True)
        ]
        self.n_envs = sum(sizes)
        self.observation_space = spaces.Box(network.layout.low, network.layout.high, dtype=np.int8)
        self.action_space = spaces.Discrete(len(network.rules.actions))
        self._setup_model()
        self.policy.optimizer = make_optimizer(settings.optimizer, network)

    def _setup_learn(
        self, total_timesteps: int, callback: Any = None, *args: Any, **kwargs: Any
    ) -> tuple[int, BaseCallback]:
        """As the stock one, less resetting a `VecEnv`: the arenas take its place."""
        self.env, self.start_time = self.arenas, time.time_ns()  # type: ignore[assignment]
        self.ep_info_buffer = self.ep_success_buffer = []  # type: ignore[assignment]
        self._total_timesteps, self._num_timesteps_at_start = total_timesteps, self.num_timesteps
        return total_timesteps, self._init_callback(callback)

    def random(self, purpose: int) -> np.random.Generator:
        """Seeded by the iteration, so that a resumed run draws what an unbroken one would."""
        return np.random.default_rng(
            [self.settings.seed, distributed.rank(), self.iteration, purpose]
        )

    @property
    def shaping(self) -> float:
        return self.settings.shaping * max(0.0, 1 - self.progress / self.settings.shaping_fade)

    def collect_rollouts(
        self,
        env: Any,
        callback: BaseCallback,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        callback.on_rollout_start()
        self.policy.set_training_mode(False)
        buffer, shape = rollout_buffer, (n_rollout_steps, self.n_envs)
        seats = max(arena.batch.num_players for arena in self.arenas)
        rewards, statuses = np.zeros((*shape, seats), np.float32), np.empty(shape, np.int8)
        own = np.empty(shape, np.bool_)
        noise = self.random(0).integers(0, 2**64, shape, np.uint64)
        for step in range(n_rollout_steps):
            if not callback.on_step():
                return False
            logits = self._look(step)
            actions, buffer.log_probs[step] = sample(logits, buffer.action_masks[step], noise[step])
            buffer.actions[step] = actions
            for arena, part in zip(self.arenas, self._parts, strict=True):
                own[step, part] = arena.overrule(actions[part])
            started = time.perf_counter()
            for arena, part in zip(self.arenas, self._parts, strict=True):
                paid, statuses[step, part] = arena.step(actions[part], self.shaping)
                rewards[step, part, : paid.shape[1]] = paid
            self.seconds["simulation"] += time.perf_counter() - started
            self.num_timesteps += self.n_envs * distributed.world_size()
            callback.update_locals(
                {"actions": actions, "rewards": rewards[step], "dones": statuses[step] != RUNNING}
            )
        self._look(n_rollout_steps)
        self._estimate_advantages(rewards, statuses)
        buffer.advantages[~own] = np.nan
        callback.on_rollout_end()
        return True

    def _look(self, step: int) -> NDArray[np.float32]:
        buffer, started = self.rollout_buffer, time.perf_counter()
        observations, masks = buffer.observations[step], buffer.action_masks[step]
        jobs, shares = [], -(-torch.get_num_threads() // len(self.arenas))
        for arena, part in zip(self.arenas, self._parts, strict=True):
            buffer.players[step, part] = arena.batch.player
            jobs += arena.observers(observations[part], masks[part], shares)
        on_torch_threads(jobs)
        self.seconds["simulation"] += time.perf_counter() - started
        with self._arithmetic():
            logits, buffer.values[step] = infer(self.network, observations, masks)
        return logits

    def _arithmetic(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bfloat16)

    def _estimate_advantages(
        self, rewards: NDArray[np.float32], statuses: NDArray[np.int8]
    ) -> None:
        # The network has only ever judged the deciding seat. Any other seat, at the end of the
        # rollout or at a truncation, is bootstrapped from its own last decision.
        buffer = self.rollout_buffer
        last_values = np.full(rewards.shape[1:], np.nan, np.float32)
        last_values[np.arange(self.n_envs), buffer.players[-1]] = buffer.values[-1]
        final_values = np.zeros_like(rewards)
        final_values[statuses == TRUNCATED] = np.nan
        buffer.advantages = turn_aware_advantages(
            *(rewards, buffer.values[:-1], buffer.players[:-1], statuses != RUNNING),
            *(last_values, final_values),
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
        )

    def train(self) -> None:
        self.policy.set_training_mode(True)
        buffer, random = self.rollout_buffer, self.random(1)
        advantages, values = buffer.advantages.ravel(), buffer.values[:-1].ravel()
        usable, returns = ~np.isnan(advantages), advantages + values
        columns = (
            buffer.observations.reshape(-1, buffer.observations.shape[2]),
            buffer.action_masks.reshape(-1, buffer.action_masks.shape[2]).view(np.bool_),
            *(buffer.actions.ravel(), buffer.log_probs.ravel()),
            *(np.nan_to_num(advantages), np.nan_to_num(returns), usable.astype(np.float32)),
        )
        # Neighbouring rows are of different games, so a slice is as mixed as a shuffle would be,
        # and needs no copy.
        count = max(1, round(len(advantages) / self.settings.minibatch))
        bounds = np.linspace(0, len(advantages), count + 1).astype(int)
        losses = []
        for _ in range(self.n_epochs):
            for number in random.permutation(count):
                rows = slice(bounds[number], bounds[number + 1])
                minibatch = (torch.from_numpy(column[rows]).to(self.device) for column in columns)
                losses.append(self._descend(*minibatch))
        self.iteration += 1
        names = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")
        for name, value in zip(names, torch.stack(losses).mean(0).tolist(), strict=True):
            self.logger.record(f"train/{name}", value)
        self.logger.record(
            "train/explained_variance", explained_variance(values[usable], returns[usable])
        )
        self.logger.record("train/learning_rate", self._learning_rate())
        self.logger.record("train/shaping", self.shaping)
        self.logger.record("train/n_updates", self._n_updates)

    def _learning_rate(self) -> float:
        updates = self._n_updates + 1
        warmth = min(1.0, updates / _WARM_UP_UPDATES, (_QUICK_UPDATES / updates) ** 0.5)
        return self.settings.learning_rate * warmth * max(0.0, 1 - self.progress)

    def _descend(
        self,
        observations: Tensor,
        masks: Tensor,
        actions: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
        usable: Tensor,
    ) -> Tensor:
        """One step of PPO's clipped objective, over the decisions whose outcome is known."""
        with self._arithmetic():
            logits, values = self.network(observations, masks)
        shares = usable / usable.sum().clamp(min=1)
        log_chances = torch.where(masks, logits.float(), _ILLEGAL_LOGIT).log_softmax(1)
        log_ratio = log_chances.gather(1, actions.unsqueeze(1)).squeeze(1) - old_log_probs
        ratio, clip = log_ratio.exp(), self.settings.clip_range
        advantages = advantages - advantages @ shares
        advantages /= (advantages.square() @ shares).sqrt() + 1e-8
        gains = torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip))
        policy_loss = -gains @ shares
        value_loss = (values.float() - returns).square() @ shares
        entropy_loss = (log_chances.softmax(1) * log_chances).sum() / len(actions)
        entropy_weight = self.ent_coef * (1 - (1 - _LAST_ENTROPY_SHARE) * min(1.0, self.progress))

        optimizer = self.policy.optimizer
        optimizer.zero_grad(set_to_none=False)
        (policy_loss + self.vf_coef * value_loss + entropy_weight * entropy_loss).backward()
        distributed.average_gradients(self.network)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.max_grad_norm, foreach=True)
        optimizer.param_groups[0]["lr"] = self._learning_rate()
        optimizer.step()
        self._n_updates += 1
        with torch.no_grad():
            drift = (ratio - 1 - log_ratio).mean()
            clipped = ((ratio - 1).abs() > clip).float().mean()
            return torch.stack([policy_loss, value_loss, entropy_loss, drift, clipped])
