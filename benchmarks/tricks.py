"""What each speed trick is worth beside the plain way, with torch running between steps.

python benchmarks/tricks.py
"""

import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

import learners
import numpy as np
import torch

from meeplezoo.core.batch import Batch
from meeplezoo.core.jit.buffer_pool import BufferPool
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.limits import keep_freed_memory
from meeplezoo.testing.speed import Work, measure

GAMES = ("basilica", "istanbul")
_HELPER, _OURS = ThreadPoolExecutor(1), ParallelKernel.__call__


def on_an_executor(kernel: ParallelKernel, threads: int, games: int, *arguments: Any) -> None:
    """Half of the games each, with no spinning."""
    if games // kernel._grain < 2:
        return _OURS(kernel, 1, games, *arguments)
    board, passed = np.zeros(10, np.int64), np.ones(8, np.int64)
    other = _HELPER.submit(kernel._compiled, board, passed, 1, 2, games, arguments)
    kernel._compiled(board, passed, 2, 2, games, arguments)
    return other.result()


def users_loop(game: str, games: int, patch: Any) -> Work:
    batch = Batch(find_game(game).setup(), games, 0, hints=True, threads=2)
    inputs, actions = batch.rules.observation.size, len(batch.rules.actions)
    network = torch.nn.Sequential(
        torch.nn.Linear(inputs, 64), torch.nn.ReLU(), torch.nn.Linear(64, actions)
    )
    step = batch.reset()

    @torch.no_grad()
    def play() -> int:
        nonlocal step
        logits = network(torch.from_numpy(step.observation)[:, :inputs].float())
        chosen = logits.masked_fill_(torch.from_numpy(step.action_mask) == 0, -1e9).argmax(1)
        with patch:
            step = batch.step(chosen.numpy())
        return games

    return play


def gain(game: str, games: int, owner: type, name: str, plain: Any) -> float:
    ways = {"ours": getattr(owner, name), "plain": plain}
    works = {
        way: users_loop(game, games, mock.patch.object(owner, name, call))
        for way, call in ways.items()
    }
    rates = measure(works, 15, 0.3)
    return rates["ours"].median / rates["plain"].median - 1


def gain_of_mallopt(game: str) -> float:
    """It cannot be undone, so each way gets processes of its own, in turn."""
    rounds = [
        [
            float(subprocess.check_output([sys.executable, __file__, game, way]))
            for way in ("ours", "plain")
        ]
        for _ in range(5)
    ]
    return statistics.median(ours / plain for ours, plain in rounds) - 1


def training_rate(game: str, way: str) -> float:
    if way == "ours":
        keep_freed_memory()
    return measure({"": learners.our_work(learners.our_learner(game))}, 3, 0.1)[""].median


def main() -> None:
    for game in GAMES:
        pool = gain(game, 1024, ParallelKernel, "__call__", on_an_executor)
        buffers = gain(
            game, 16_384, BufferPool, "take", lambda self: np.empty(self._shape, self._dtype)
        )
        print(f"{game}: thread pool {pool:+.0%}, buffer pool {buffers:+.0%}", end=", ")
        print(f"mallopt {gain_of_mallopt(game):+.0%}", flush=True)


if __name__ == "__main__":
    print(training_rate(*sys.argv[1:])) if sys.argv[1:] else main()
