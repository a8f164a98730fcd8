"""What each technique is worth: a run without it plays the defaults, after as many decisions.

    python benchmarks/ablations.py basilica --out runs/ablations

Each run gets one thread. Equal minutes would measure the machine's other load too. Runs that are
already in the folder are not trained again.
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
    return {
        "no league": {"league": 0},
        "adam": {"optimizer": "adam", "learning_rate": 1.5e-3, "minibatch": 1024},
        "no query": {"network_options": network | {"query": False}},
        "no layer norm": {"network_options": network | {"normalised": False}},
        "no shaping": {"shaping": 0},
    }


def trained(game: str, folder: Path, **settings: Any) -> Path:
    shared = {"threads": 1, "options": two_players(game), "evaluation_games": 0}
    if not train(game, folder, resume="auto", progress_bar=False, **shared, **settings).finished:
        raise SystemExit("stopped")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    game, out = arguments.game, arguments.out
    for name, change in changes(game).items():
        win_rates = []
        for seed in arguments.seeds:
            budget = {"steps": arguments.steps, "seed": seed}
            defaults = trained(game, out / "defaults" / str(seed), **budget)
            changed = trained(game, out / name / str(seed), **budget, **change)
            (match,) = evaluate(game, changed, defaults, seed=REPORTING_SEED, threads=1).results
            win_rates.append(f"{match.win_rate:.1%}")
        print(f"{name}: {', '.join(win_rates)} against the defaults", flush=True)


if __name__ == "__main__":
    main()
