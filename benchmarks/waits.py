"""A newcomer's three waits with an empty compile cache, beside those of an earlier commit if given.

    python benchmarks/waits.py [COMMIT]

Each wait is the wall time of a new Python process, imports included. The commits take turns.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
WAITS = {
    "first step": """
from meeplezoo import {game} as game
env = game.env()
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
""",
    "first update": """
import os
from stable_baselines3.common.callbacks import BaseCallback
from meeplezoo.train import train

class LeaveAfterUpdate(BaseCallback):
    def _on_step(self):
        return True

    def _on_rollout_start(self):
        if self.n_calls:
            os._exit(0)

train("{game}", "run", callback=LeaveAfterUpdate(), progress_bar=False)
""",
    "master's first move": """
from meeplezoo import {game} as game
from meeplezoo.agents import make_agent
make_agent("master", game.rules).choose(game.new_game(0), 0)
""",
}


def seconds(script: str, source: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        variables = os.environ | {"PYTHONPATH": str(source), "MEEPLEZOO_CACHE_DIR": scratch}
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", script], cwd=scratch, env=variables, check=True)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as earlier:
        sources = {"now": ROOT}
        if arguments.commit:
            archive = subprocess.check_output(["git", "archive", arguments.commit], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
            sources[arguments.commit] = Path(earlier)
        for game in ("basilica_v0", "istanbul_v1"):
            for name, script in WAITS.items():
                rounds = [
                    [seconds(script.format(game=game), source) for source in sources.values()]
                    for _ in range(arguments.rounds)
                ]
                medians = map(statistics.median, zip(*rounds, strict=True))
                waits = (
                    f"{when} {wait:.1f} s" for when, wait in zip(sources, medians, strict=True)
                )
                print(f"{game}, {name}: {', '.join(waits)}", flush=True)


if __name__ == "__main__":
    main()
