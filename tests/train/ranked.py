"""Run under torchrun: trains, and has each rank write down its weights and its games."""

import json
import os
import sys
from pathlib import Path

import torch
from stable_baselines3.common.callbacks import BaseCallback

from meeplezoo.train import train


class Crash(BaseCallback):
    def _on_step(self):
        if os.environ["RANK"] == "1" and self.model.iteration == 12:
            os.kill(os.getpid(), 9)
        return True


out, how = Path(sys.argv[1]), sys.argv[2]
callback = Crash() if how == "crash" else None
run = train("basilica", out, resume=how == "resume", callback=callback, **json.loads(sys.argv[3]))
weights = torch.nn.utils.parameters_to_vector(run.model.network.parameters())
report = {"weights": weights.tolist(), "seeds": run.model.arenas[0].batch.read("seed").tolist()}
out.with_name(f"rank{os.environ['RANK']}.json").write_text(json.dumps(report))
