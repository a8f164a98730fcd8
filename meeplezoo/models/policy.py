"""A `Network` as a Stable-Baselines3 policy."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from meeplezoo.models.networks import Network


class NetworkPolicy(MaskableActorCriticPolicy):
    """It takes the game's own int8 observations, so `predict` works on those of a batch."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        network: Network,
    ) -> None:
        super().__init__(observation_space, action_space, lr_schedule, net_arch=[])
        self.network = network
        self.optimizer = torch.optim.Adam(network.parameters(), lr_schedule(1))

    def _build(self, lr_schedule: Schedule) -> None:
        """The network replaces the stock layers."""

    def _judge(self, observations: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        shape = len(observations), len(self.network.rules.actions)
        legal = torch.ones(shape) if masks is None else torch.as_tensor(masks).reshape(shape)
        legal = legal.to(self.device, torch.bool)
        logits, values = self.network(observations.to(torch.int8), legal)
        distribution = self.action_dist.proba_distribution(action_logits=logits)
        distribution.apply_masking(legal)
        return distribution, values.unsqueeze(1)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._judge(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._judge(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self._judge(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._judge(obs, None)[1]
