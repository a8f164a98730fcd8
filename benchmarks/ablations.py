"""What each technique is worth: a run without it plays the defaults, after as many decisions.

    python benchmarks/ablations.py basilica --out runs/ablations

Each run gets one thread. Equal minutes would measure the machine's other load too.
"""

import argparse
import time
from pathlib import Path
from typing import Any

from stock_ppo import REPORTING_SEED, two_players

from meeplezoo.core.registry import find_game
from meeplezoo.evaluate import evaluate
from meeplezoo.train import train


def changes(game: str) -> dict[str, dict[str, Any]]:
    network = find_game(game).training["network_options"]
    return {
        "defaults": {},
        "another seed": {"seed": 2},
        "mlp": {"network": "mlp"},
        "adam": {"optimizer": "adam", "learning_rate": 1.5e-3, "minibatch": 1024},
        "no query": {"network_options": network | {"query": False}},
        "no layer norm": {"network_options": network | {"normalised": False}},
        "no shaping": {"shaping": 0},
        "no league": {"league": 0},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=1_000_000)
    arguments = parser.parse_args()
    game = arguments.game
    shared = {"seed": 1, "threads": 1, "options": two_players(game), "evaluation_games": 0}
    for name, change in changes(game).items():
        folder, started = arguments.out / name, time.process_time()
        run = train(game, folder, steps=arguments.steps, progress_bar=False, **shared | change)
        seconds = time.process_time() - started
        if not run.finished:
            raise SystemExit("stopped")
        rival = "greedy" if name == "defaults" else arguments.out / "defaults"
        (match,) = evaluate(game, folder, rival, seed=REPORTING_SEED, threads=1).results
        low, high = match.interval
        result = f"{match.win_rate:.1%} ({low:.1%} to {high:.1%}) against {Path(rival).name}"
        print(f"{name}: {seconds:.0f} processor seconds, {result}", flush=True)


if __name__ == "__main__":
    main()
