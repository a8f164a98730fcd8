"""A `Network` as a Stable-Baselines3 policy."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from meeplezoo.core.errors import InputError
from meeplezoo.models.networks import Network, no_policy, require_width


class NetworkPolicy(MaskableActorCriticPolicy):
    """It takes the scaled floats of the single-seat environments, or the game's own integers."""

    scale: Tensor
    limit: Tensor

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        network: Network,
    ) -> None:
        super().__init__(observation_space, action_space, lr_schedule, net_arch=[])
        self.network = network
        layout = network.layout
        self.register_buffer("scale", torch.from_numpy(layout.scale.copy()))
        limit = torch.from_numpy(np.maximum(layout.high, -layout.low))
        self.register_buffer("limit", limit, persistent=False)
        # For stock `learn`, and because `load` wants one. Our own training does not use it.
        self.optimizer = torch.optim.Adam(network.parameters(), lr_schedule(1))

    def obs_to_tensor(self, observation: Any) -> tuple[Any, bool]:
        if isinstance(observation, np.ndarray):
            require_width(self.network, observation.shape[-1])
        return super().obs_to_tensor(observation)

    def _unscaled(self, observations: Tensor) -> Tensor:
        if observations.is_floating_point():
            observations = (observations / self.scale).round()
            if (observations.abs() > self.limit).any():
                raise InputError(
                    "these floats are outside the observation space; give the scaled observations "
                    "of a single-seat environment, or the game's own as integers"
                )
        return observations.to(torch.int8)

    def _build(self, lr_schedule: Schedule) -> None:
        """The network replaces the stock layers."""

    def _policy_and_value(
        self, observations: Any, masks: Any
    ) -> tuple[MaskableDistribution, Tensor]:
        if not self.network.has_policy:
            raise no_policy("prediction from an observation")
        shape = len(observations), len(self.network.rules.actions)
        legal = torch.ones(shape) if masks is None else torch.as_tensor(masks).reshape(shape)
        legal = legal.to(self.device, torch.bool)
        logits, values, *_ = self.network(self._unscaled(observations), legal)
        distribution = self.action_dist.proba_distribution(action_logits=logits)
        distribution.apply_masking(legal)
        return distribution, values.unsqueeze(1)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._policy_and_value(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._policy_and_value(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self._policy_and_value(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._policy_and_value(obs, None)[1]
