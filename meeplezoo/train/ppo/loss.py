"""PPO's clipped surrogate objective, as in sb3-contrib's `MaskablePPO`."""

from typing import NamedTuple

import torch
from torch import Tensor

_ILLEGAL_LOGIT = -1e4


class Minibatch(NamedTuple):
    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    #: 1 for the learner's decisions whose outcome is known, and 0 for the rest.
    usable: Tensor
    teachers_logits: Tensor | None = None


class Losses(NamedTuple):
    """Named as Stable-Baselines3 logs them."""

    policy_gradient_loss: Tensor
    value_loss: Tensor
    entropy_loss: Tensor
    approx_kl: Tensor
    clip_fraction: Tensor


def masked_log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    return torch.where(masks, logits.float(), _ILLEGAL_LOGIT).log_softmax(1)


def ppo_losses(log_policy: Tensor, values: Tensor, batch: Minibatch, clip_range: float) -> Losses:
    count = batch.usable.sum()
    shares = batch.usable / count.clamp(min=1)
    advantages = batch.advantages - batch.advantages @ shares
    advantages /= (advantages.square() @ shares).sqrt() + 1e-8

    log_ratio = log_policy.gather(1, batch.actions.unsqueeze(1)).squeeze(1) - batch.log_probs
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    return Losses(
        policy_gradient_loss=-torch.min(advantages * ratio, advantages * clipped) @ shares,
        value_loss=(values.float() - batch.returns).square() @ shares,
        entropy_loss=(log_policy.softmax(1) * log_policy).sum() / len(ratio),
        approx_kl=(ratio - 1 - log_ratio).detach() @ shares,
        clip_fraction=(ratio != clipped).float() @ shares,
    )
