"""Memory and start-up time, each in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

_LEAK_STEPS = 10_000_000
_MEMORY = """
import psutil
from meeplezoo import {game} as game

def resident():
    return psutil.Process().memory_info().rss

def play(batch, steps):
    for _ in range(steps):
        step = batch.step(batch.random_actions())
    return resident()

play(game.batch(256, 0), 3)
before = resident()
batch = game.batch({games}, 0)
settled = play(batch, 1000 if {games} < 10_000 else 500)
print(settled - before, play(batch, {steps}) - settled)
"""
_FIRST_STEP = """
from meeplezoo import {game} as game
env = game.env()
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
"""


def _python(*words: str, **variables: str) -> str:
    environment = os.environ | variables
    return subprocess.check_output([sys.executable, *words], env=environment, text=True)


def _seconds(repeats: int, *words: str, **variables: str) -> float:
    def once() -> float:
        started = time.perf_counter()
        _python(*words, **variables)
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(repeats))


def memory(game: str) -> dict[str, float]:
    figures = {}
    for games in (1_024, 10_000, 100_000):
        steps = -(-_LEAK_STEPS // games) if games == 1_024 else 0
        script = _MEMORY.format(game=game, games=games, steps=steps)
        held, grown = map(int, _python("-c", script).split())
        figures[f"bytes a game, among {games:,}"] = held / games
        if steps:
            figures[f"bytes gained in {_LEAK_STEPS:,} steps"] = grown
    return figures


def start_up(game: str) -> dict[str, float]:
    script = _FIRST_STEP.format(game=game)
    with tempfile.TemporaryDirectory() as cache:
        return {
            "seconds to the first step ever": _seconds(1, "-c", script, MEEPLEZOO_CACHE_DIR=cache),
            "seconds to a first step later": _seconds(5, "-c", script, MEEPLEZOO_CACHE_DIR=cache),
            "seconds for --help": _seconds(5, "-m", "meeplezoo", "--help"),
        }
