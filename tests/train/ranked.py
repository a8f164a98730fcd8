"""Run under torchrun: trains, and has each rank write down its weights and its games."""

import json
import os
import sys
from pathlib import Path

import torch
from stable_baselines3.common.callbacks import BaseCallback

from meeplezoo.train import train


class Watch(BaseCallback):
    def _on_step(self):
        if how == "crash" and os.environ["RANK"] == "1" and self.model.iteration == 12:
            os.kill(os.getpid(), 9)
        return True


# As on a machine with a GPU, which torch would otherwise choose the only backend for.
torch._C._get_accelerator = lambda *_: torch.device("cuda")
out, how, watch = Path(sys.argv[1]), sys.argv[2], Watch()
settings = json.loads(sys.argv[3]) | {"threads": 1 + int(os.environ["RANK"])}  # They round apart.
run = train("basilica", out, resume=how == "resume", callback=watch, **settings)
weights = torch.nn.utils.parameters_to_vector(run.model.network.parameters())
report = {"weights": weights.tolist(), "actions": watch.locals["actions"].tolist()}
out.with_name(f"rank{os.environ['RANK']}.json").write_text(json.dumps(report))
