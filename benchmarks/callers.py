"""The batch's speed in the loop that a user would write, beside Pgx's Connect Four.

    pip install ".[peers]" && python benchmarks/callers.py

Run it on an idle machine. It prints a Markdown table.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import peers
import torch
from speed import BATCH, GAMES, print_table, thousands

from meeplezoo.core.batch import Batch
from meeplezoo.core.registry import find_game
from meeplezoo.core.step import Step
from meeplezoo.evaluate.speed import Work, batch_work, measure

Caller = Callable[[Step], Any]


@numba.njit
def any_legal(masks: np.ndarray, state: np.uint64) -> np.ndarray:
    """Rejection sampling, from a linear congruential generator."""
    actions, half = np.empty(len(masks), np.int64), np.uint64(32)
    for game in range(len(masks)):
        while True:
            state = state * np.uint64(6364136223846793005) + np.uint64(1)
            action = (state >> half) * np.uint64(masks.shape[1]) >> half
            if masks[game, action]:
                break
        actions[game] = action
    return actions


def numba_sampler() -> Caller:
    random = np.random.default_rng(0)
    return lambda step: any_legal(step.action_mask, random.integers(2**64, dtype=np.uint64))


def small_network(batch: Batch) -> Caller:
    sizes = batch.layout.size, 64, len(batch.rules.actions)
    network = torch.nn.Sequential(
        torch.nn.Linear(*sizes[:2]), torch.nn.ReLU(), torch.nn.Linear(*sizes[1:])
    )

    @torch.inference_mode()
    def choose(step: Step) -> np.ndarray:
        logits = network(torch.from_numpy(batch.layout.scaled(step.observation)))
        return logits.masked_fill(torch.from_numpy(step.action_mask) == 0, -1e9).argmax(1).numpy()

    return choose


def work_of(batch: Batch, caller: Caller) -> Work:
    step = batch.reset()

    def advance() -> int:
        nonlocal step
        step = batch.step(caller(step))
        return BATCH

    return advance


def works_of(game: str) -> dict[str, Work]:
    def batch(planes: bool = False) -> Batch:
        return Batch(find_game(game).setup(), BATCH, 0, planes=planes)

    for_torch = batch()
    return {
        f"{game}, our sampler": batch_work(batch()),
        f"{game}, our sampler, planes": batch_work(batch(planes=True)),
        f"{game}, a Numba sampler": work_of(batch(), numba_sampler()),
        f"{game}, a torch network": work_of(for_torch, small_network(for_torch)),
    }


def main() -> None:
    works = {"Pgx": peers.pgx_work(BATCH)}
    for game in GAMES:
        works |= works_of(game)
    rates = measure(works, rounds=25, seconds=0.08)
    print_table(
        ["Caller", "Thousand steps a second", "Times Pgx"],
        (
            [name, thousands(r), f"{r.median / rates['Pgx'].median:.2f}"]
            for name, r in rates.items()
        ),
    )


if __name__ == "__main__":
    main()
