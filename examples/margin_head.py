"""PPO with an auxiliary head, which learns to predict the final margin. From this folder:

meeplezoo train istanbul --load margin_head --algorithm margin_ppo --out runs/margin --players 2
"""

from dataclasses import dataclass

import torch
from torch import nn

from meeplezoo.models import Network, register_network
from meeplezoo.train import PPO, PPOSettings, register_algorithm, setting


class WithMargin(Network):
    def __init__(self, rules, width=256):
        super().__init__(rules)
        self.register_buffer("scale", torch.tensor(self.layout.scale))
        first, second = nn.Linear(self.layout.size, width), nn.Linear(width, width)
        self.trunk = nn.Sequential(first, nn.ReLU(), second, nn.ReLU())
        self.heads = nn.Linear(width, 2 + len(rules.actions))

    def forward(self, observations, masks):
        outputs = self.heads(self.trunk(observations * self.scale))
        return outputs[:, 2:], outputs[:, 0], {"margin": outputs[:, 1]}


@dataclass(frozen=True)
class MarginSettings(PPOSettings):
    margin_weight: float = setting(1.0, "weight of the margin's loss", 0, 100)
    margin_unit: float = setting(5.0, "a typical margin, in the game's points", 0.1, 1000)
    network: str = "with_margin"


class MarginPPO(PPO):
    def outcomes(self, games):
        return {"margin": games.leads() / self.settings.margin_unit}  # For two, it is the lead.

    def loss(self, batch, outputs):
        error = batch.mean((outputs.heads["margin"] - batch.targets["margin"]).square())
        self.log(margin_loss=error)
        return super().loss(batch, outputs) + self.settings.margin_weight * error


register_network("with_margin", WithMargin)
register_algorithm("margin_ppo", MarginPPO, MarginSettings)
