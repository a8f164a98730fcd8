"""Each algorithm from the rules alone, with its best network, and three seeds on one core each.

    python benchmarks/baselines.py --out runs/baselines --chart baselines.svg

What is already in the folder is kept, so a run that was cut off goes on.
"""

import argparse
from pathlib import Path

from stock_ppo import REPORTING_SEED, two_players

from meeplezoo.evaluate import evaluate, rate
from meeplezoo.render.charts import Line, LineChart, Panel, picture_file
from meeplezoo.train import learning_curves, train_seeds

GAMES, SEEDS = ("basilica", "istanbul"), [1, 2, 3]
#: Each algorithm's settings, and what follows a run's name when it plays with a search.
ALGORITHMS = {
    "lookahead": ({"network": "general"}, ""),
    "alphazero": ({"network": "entities", "network_options": {"width": 32}}, "+search:64"),
    "ppo": ({"network": "entities", "shaping": 0, "league": 0}, ""),
}
CHANGES = {
    ("basilica", "lookahead"): {
        "network_options": {"cells": False, "part_width": 128},
        "learning_rate": 0.01,
    },
    # Random games of Istanbul never end, so wins alone would give PPO no reward.
    ("istanbul", "ppo"): {"shaping": 0.5, "shape_by_score": True},
    # A search calls its network so often that the quicker one learns more in the time.
    ("istanbul", "alphazero"): {"network": "mlp", "network_options": {"widths": [128, 128]}},
}


def train_and_test(game: str, algorithm: str, out: Path, minutes: float) -> None:
    settings, search = ALGORITHMS[algorithm]
    runs = train_seeds(
        game,
        out / f"{game}-{algorithm}",
        SEEDS,
        resume="auto",
        algorithm=algorithm,
        minutes=minutes,
        threads=1,
        options=two_players(game),
        checkpoints=5,
        evaluation_games=100,
        progress_bar=False,
        **settings | CHANGES.get((game, algorithm), {}),
    )
    if len(runs) < len(SEEDS) or not all(run.finished for run in runs):
        raise SystemExit("stopped; run it again to go on")
    for run in runs:
        agent = f"{run.folder}{search}"
        print(f"{run.folder}: {run.steps:,} decisions")
        print(evaluate(game, agent, ["greedy", "expert"], seed=REPORTING_SEED, threads=1))
        print(rate(game, agent, games=400, threads=1).conclusion(), flush=True)


def line(folder: Path, name: str) -> Line:
    (curve,) = (each for each in learning_curves(folder, "win_rate").curves if each.by == "seconds")
    percent = 100 * curve.win_rates
    bands = list(zip(percent.min(axis=0).tolist(), percent.max(axis=0).tolist(), strict=True))
    return Line(name, (curve.at / 60).tolist(), percent.mean(axis=0).tolist(), bands)


def chart(out: Path) -> bytes:
    panels = []
    for game in GAMES:
        lines = [line(out / f"{game}-{algorithm}", algorithm) for algorithm in ALGORITHMS]
        panels.append(Panel(f"{game.title()}: % won against greedy", lines, (0, 100)))
    return picture_file(LineChart(panels, "core-minutes"), ".svg", columns=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--games", nargs="*", default=GAMES, help="to train on")
    parser.add_argument("--chart", type=Path, help="write the curves as an SVG file")
    arguments = parser.parse_args()
    for game in arguments.games:
        for algorithm in ALGORITHMS:
            train_and_test(game, algorithm, arguments.out, arguments.minutes)
    if arguments.chart:
        arguments.chart.write_bytes(chart(arguments.out))


if __name__ == "__main__":
    main()
