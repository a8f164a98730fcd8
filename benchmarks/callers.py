"""The batch's speed in the loop that a user would write, beside Pgx's Connect Four.

One of our games is Connect Four too, so that its rows compare the engines.

    pip install ".[peers]" && python benchmarks/callers.py

Run it on an idle machine. It prints a Markdown table.
"""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import peers
import torch
from speed import BATCH, GAMES, Race, print_races, run_races

from meeplezoo.agents import sample
from meeplezoo.core.batch import Batch
from meeplezoo.core.registry import find_game
from meeplezoo.core.step import Step
from meeplezoo.envs.aec import GameEnv
from meeplezoo.testing.speed import Work, aec_work, batch_work, connect_four_work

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


@numba.njit
def nth_legal(masks: np.ndarray, state: np.uint64) -> np.ndarray:
    """Counts the legal actions, and then scans the mask for a random one of them."""
    actions, half = np.empty(len(masks), np.int64), np.uint64(32)
    for game in range(len(masks)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1)
        left = np.int64((state >> half) * np.uint64(masks[game].sum()) >> half)
        for action in range(masks.shape[1]):
            left -= masks[game, action]
            if left < 0:
                actions[game] = action
                break
    return actions


def numba_sampler(choose: Callable[..., np.ndarray]) -> Caller:
    random = np.random.default_rng(0)
    return lambda step: choose(step.action_mask, random.integers(2**64, dtype=np.uint64))


def network_sizes(batch: Batch) -> tuple[int, int, int]:
    return batch.layout.size, 64, len(batch.rules.actions)


def small_network(batch: Batch) -> Caller:
    sizes = network_sizes(batch)
    network = torch.nn.Sequential(
        torch.nn.Linear(*sizes[:2]), torch.nn.ReLU(), torch.nn.Linear(*sizes[1:])
    )

    @torch.inference_mode()
    def choose(step: Step) -> np.ndarray:
        logits = network(torch.from_numpy(step.observation))
        return sample(logits, step.action_mask)[0].numpy()

    return choose


def work_of(batch: Batch, caller: Caller) -> Work:
    step = batch.reset()

    def advance() -> int:
        nonlocal step
        step = batch.step(caller(step))
        return BATCH

    return advance


def works_of(game: str) -> tuple[dict[str, Work], list[Race]]:
    def batch(planes: bool = False) -> Batch:
        return Batch(find_game(game).setup(), BATCH, 0, planes=planes)

    for_torch = Batch(find_game(game).setup(), BATCH, 0, scaled=True)
    works = {
        "our sampler": batch_work(batch()),
        "our sampler, planes": batch_work(batch(planes=True)),
        "Numba, by rejection": work_of(batch(), numba_sampler(any_legal)),
        "Numba, by scanning": work_of(batch(), numba_sampler(nth_legal)),
    }
    races = [Race(name, name, "Pgx") for name in works]
    works |= {
        "a torch network": work_of(for_torch, small_network(for_torch)),
        "Pgx, equal network": peers.pgx_work(BATCH, network_sizes(for_torch)),
        "AEC loop": aec_work(GameEnv(for_torch.setup)),
    }
    races += [
        Race("a torch network", "a torch network", "Pgx, equal network"),
        Race("AEC loop", "AEC loop", "PettingZoo"),
    ]
    return works, races


def main() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    games = (*GAMES, importlib.import_module("connect_four").CONNECT_FOUR.name)
    peer_works = {"Pgx": peers.pgx_work(BATCH), "PettingZoo": connect_four_work()}
    print_races(run_races(works_of, peer_works, rounds=21, seconds=0.06, games=games))


if __name__ == "__main__":
    main()
