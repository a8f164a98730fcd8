"""Every algorithm trains, resumes, plays and exports on the stand-in device. Run as a script."""

import sys
from pathlib import Path

import torch

from meeplezoo.evaluate import evaluate
from meeplezoo.models import Checkpoint, Network, register_network
from meeplezoo.models.export import export_onnx, export_sb3
from meeplezoo.train import PPO, register_algorithm, train
from tests.train.stand_in_device import Factories, waits

OUT = Path(sys.argv[1])
SMALL = {"games": 8, "rollout": 8, "minibatch": 16, "evaluation_games": 2, "checkpoints": 1}
SMALL |= {"threads": 1, "device": "standin", "progress_bar": False, "bfloat16": False}
ENTITIES = {"network": "entities", "network_options": {"width": 8, "widths": [8]}}


class Recurrent(Network):
    memory_size = 4

    def __init__(self, rules):
        super().__init__(rules)
        self.layer = torch.nn.Linear(self.layout.size + 4, len(rules.actions) + 5)

    def forward(self, observations, masks, memory):
        outputs = self.layer(torch.cat([observations / 8, memory], 1))
        return outputs[:, 5:], outputs[:, 4], {"memory": outputs[:, :4].tanh()}


class Counting(PPO):
    def collect(self):
        waits.clear()
        super().collect()
        assert waits["writes"] == 0, waits
        assert waits["reads"] <= 3 * self.settings.rollout + 1, (
            waits
        )  # All at one moment of a step.

    def learn_from(self, batch):
        waits.clear()
        super().learn_from(batch)
        assert waits.total() == 0, waits


register_network("recurrent", Recurrent)
register_algorithm("counting", Counting)
RUNS = {
    "default": {"algorithm": "counting", "network_options": {"widths": [8]}, "league": 0},
    "entities": ENTITIES | {"league": 1, "opponents": ["pretrained"], "optimizer": "adam"},
    "memory": {"network": "recurrent", "optimizer": "adam"},
    "alphazero": {"algorithm": "alphazero", "simulations": 2, "epochs": 1, "buffer": 64},
    "lookahead": {"algorithm": "lookahead"},
    "beam": ENTITIES | {"algorithm": "lookahead", "optimizer": "adam", "evaluation_games": 0},
}

with Factories():
    try:
        torch.ones(2, device="standin") + torch.ones(2)
    except RuntimeError as error:
        print(error)
    for name, settings in RUNS.items():
        train("basilica", OUT / name, steps=64, **SMALL | settings)
        run = train("basilica", OUT / name, steps=128, resume=True, progress_bar=False)
        assert next(run.model.network.parameters()).device.type == "standin"
        print(name, run.steps, flush=True)
        if name == "default":
            trained = Checkpoint(run.model.network, {})
    evaluate("basilica", f"{OUT / 'default'}+search:2", "random", games=1, device="standin")
    export_sb3(trained, OUT / "agent.zip")
export_onnx(trained, OUT / "agent.onnx")
