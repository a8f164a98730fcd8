"""What each technique is worth: a run without it plays the defaults, at an equal budget.

    python benchmarks/ablations.py basilica --out runs/ablations

Each run gets one thread. What is already in the folder is kept.
"""

import argparse
from pathlib import Path
from typing import Any

from stock_ppo import REPORTING_SEED, two_players

from meeplezoo.core.registry import find_game
from meeplezoo.evaluate import evaluate
from meeplezoo.train import train


def changes(game: str) -> dict[str, dict[str, Any]]:
    network = find_game(game).training["network_options"]
    query = not network.get("query")
    return {
        "defaults": {},
        "another seed": {"seed": 2},
        "mlp": {"network": "mlp"},
        f"query {query}": {"network_options": network | {"query": query}},
        "no shaping": {"shaping": 0},
        "no league": {"league": 0},
        "float32": {"bfloat16": False},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=1)
    arguments = parser.parse_args()
    game = arguments.game
    budget = {"minutes": arguments.minutes, "seed": 1, "threads": 1, "options": two_players(game)}
    for name, change in changes(game).items():
        folder = arguments.out / name
        run = train(game, folder, resume=folder.exists(), progress_bar=False, **budget | change)
        if not run.finished:
            raise SystemExit("stopped; run it again to go on")
        rival = "greedy" if name == "defaults" else arguments.out / "defaults"
        (match,) = evaluate(game, folder, rival, seed=REPORTING_SEED, threads=1).results
        low, high = match.interval
        result = f"{match.win_rate:.1%} ({low:.1%} to {high:.1%}) against {Path(rival).name}"
        print(f"{name}: {run.steps:,} decisions, {result}", flush=True)


if __name__ == "__main__":
    main()
