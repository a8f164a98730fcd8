"""Our defaults beside stock MaskablePPO trained against greedy, head to head.

    python benchmarks/stock_ppo.py basilica --out runs/versus-stock

Each side gets one thread and the same minutes, for each of three seeds. What is already in the
folder is kept, so a run that was cut off goes on.
"""

import argparse
import time
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

from meeplezoo.core.registry import find_game
from meeplezoo.evaluate import as_text, evaluate
from meeplezoo.train import train
from meeplezoo.wrappers import SingleSeatEnv

#: Nothing was tuned on the deals of this seed.
REPORTING_SEED = 2026


class ProcessorBudget(BaseCallback):
    """Counts processor time, so that a busy machine costs the stock side nothing."""

    def __init__(self, minutes: float) -> None:
        super().__init__()
        self._deadline = time.process_time() + 60 * minutes

    def _on_step(self) -> bool:
        return time.process_time() < self._deadline


def two_players(game: str) -> dict[str, int]:
    return {"num_players": 2} if "num_players" in find_game(game).option_names else {}


def train_stock(game: str, seed: int, minutes: float, path: Path) -> None:
    settings = {"game": game, "opponent": "greedy", **two_players(game)}
    envs = make_vec_env(SingleSeatEnv, 8, seed, env_kwargs=settings)
    envs.reset()  # Compiles, outside the budget.
    model = MaskablePPO("MlpPolicy", envs, seed=seed)
    model.learn(10**12, ProcessorBudget(minutes)).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--our-minutes", type=float, help="default: the same")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    game, options = arguments.game, two_players(arguments.game)
    torch.set_num_threads(1)
    for seed in arguments.seeds:
        ours, stock = arguments.out / f"ours-{seed}", arguments.out / f"stock-{seed}.zip"
        minutes = arguments.our_minutes or arguments.minutes
        run = train(
            game,
            ours,
            progress_bar=False,
            minutes=minutes,
            seed=seed,
            threads=1,
            options=options,
            resume=ours.exists(),
        )
        if not run.finished:
            raise SystemExit("stopped; run it again to go on")
        if not stock.exists():
            train_stock(game, seed, arguments.minutes, stock)
        model = MaskablePPO.load(stock)
        print(f"seed {seed}: the stock model took {model.num_timesteps:,} steps")
        print(as_text(evaluate(game, ours, model, seed=REPORTING_SEED, threads=1)), flush=True)


if __name__ == "__main__":
    main()
