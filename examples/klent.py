"""A training algorithm from outside the package. It is model-free: it never searches.

After KLENT (arXiv 2602.10894). A network learns a value for each action, from lambda-returns. The
policy that plays, and that the network's own policy learns, is the best one for those values
under a bonus for entropy and a penalty for leaving the network's policy. From this folder:

    meeplezoo train pig --load pig --load klent --algorithm klent --out runs/klent --minutes 1
    meeplezoo evaluate pig runs/klent --load pig --load klent
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from meeplezoo import InputError
from meeplezoo.models import Network, register_network
from meeplezoo.train import (
    Algorithm,
    Settings,
    Transition,
    register_algorithm,
    setting,
    turn_aware_advantages,
)

ILLEGAL_LOGIT = -1e4


@dataclass(frozen=True)
class KlentSettings(Settings):
    # Its own settings. Each becomes a flag, a key of the TOML file and an argument of `train`.
    entropy_weight: float = setting(0.03, "bonus for the improved policy's entropy", 0, 10)
    kl_weight: float = setting(0.1, "penalty for leaving the network's policy", 1e-3, 10)
    return_lambda: float = setting(0.88, "lambda of the returns", 0, 1)
    memory: int = setting(2, "how many of the newest rollouts are learned from", 1, 100)

    # Its defaults for common settings.
    network: str = "action_values"
    games: int = 256
    minibatch: int = 512
    learning_rate: float = 3e-3
    league: float = 0.0


class ActionValueNetwork(Network):
    def __init__(self, rules, width=128):
        super().__init__(rules)
        self.register_buffer("scale", torch.tensor(self.layout.scale), persistent=False)
        self.layers = nn.Sequential(
            nn.Linear(self.layout.size, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 2 * len(rules.actions)),
        )

    def heads(self, observations, masks):
        """The log of the policy, and each action's value."""
        logits, action_values = self.layers(observations * self.scale).chunk(2, dim=1)
        return torch.where(masks, logits, ILLEGAL_LOGIT).log_softmax(1), action_values

    def forward(self, observations, masks):
        """The logits and the value, with which the run folder plays."""
        log_policy, action_values = self.heads(observations, masks)
        return log_policy, (log_policy.exp() * action_values).sum(1)


class Klent(Algorithm):
    saved = ("rollouts",)  # So a resumed run has them too.

    def __init__(self, network, games, settings):
        if not hasattr(network, "heads"):
            raise InputError(f"klent needs a network with action values, not {network.kind}")
        super().__init__(network, games, settings)
        self.rollouts = []

    @torch.no_grad()
    def improved_policy(self, observations, masks):
        """And the deciding seat's value under it."""
        seen = torch.as_tensor(observations, device=self.device)
        legal = torch.as_tensor(masks, device=self.device).bool()
        log_policy, action_values = self.network.heads(seen, legal)
        kl_weight, entropy_weight = self.settings.kl_weight, self.settings.entropy_weight
        logits = (action_values + kl_weight * log_policy) / (kl_weight + entropy_weight)
        policy = torch.where(legal, logits, -torch.inf).softmax(1)
        return policy.cpu(), (policy * action_values).sum(1).cpu().numpy()

    def collect(self):
        steps = []
        for _ in range(self.settings.rollout):
            observations, masks = self.games.observe()
            policy, values = self.improved_policy(observations, masks)
            transition = self.games.step(torch.multinomial(policy, 1)[:, 0])
            steps.append((observations, masks, policy.numpy(), values, *transition))
        observations, masks, policies, values, *played = map(np.stack, zip(*steps, strict=True))
        rollout = Transition(*played)  # Each array is now (steps, games, ...).

        unknown = np.full((len(self.games), self.games.seats), np.nan)
        returns = values + turn_aware_advantages(
            rollout.rewards,
            values,
            rollout.players,
            rollout.ended,
            last_values=unknown,
            gae_lambda=self.settings.return_lambda,
        )
        usable = rollout.own & np.isfinite(returns)  # Each seat's last decision has no return yet.
        columns = (observations, masks.astype(bool), rollout.actions, policies, returns)
        self.rollouts.append([column[usable] for column in columns])
        del self.rollouts[: -self.settings.memory]

    def update(self):
        settings = self.settings
        columns = [np.concatenate(parts) for parts in zip(*self.rollouts, strict=True)]
        # Every rank takes the same number of steps, however many decisions it could use.
        count = max(1, settings.epochs * settings.rollout * len(self.games) // settings.minibatch)
        for _ in range(count):
            rows = self.random.integers(len(columns[0]), size=settings.minibatch)
            observations, masks, actions, policies, returns = (
                torch.as_tensor(column[rows], device=self.device) for column in columns
            )
            log_policy, action_values = self.network.heads(observations, masks)
            policy_loss = -(policies * log_policy).sum(1).mean()
            value_loss = (action_values.gather(1, actions[:, None])[:, 0] - returns).square().mean()
            self.learn(policy_loss + value_loss)
        return {"policy_loss": policy_loss, "value_loss": value_loss}


register_network("action_values", ActionValueNetwork)
register_algorithm("klent", Klent, KlentSettings)
