"""Steps per second under random legal play. Choosing the action is part of the work."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from meeplezoo.core.batch import Batch

#: Does a little work, and returns how many decisions it made.
Work = Callable[[], int]


class Rate(NamedTuple):
    median: float
    lowest: float
    highest: float


def aec_work(env: Any) -> Work:
    """One whole game, with the observation and the mask read at each step."""
    random = np.random.default_rng(0)
    env.reset(seed=0)

    def play_game() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            legal = observation["action_mask"].nonzero()[0]
            env.step(int(legal[int(random.random() * len(legal))]))
            decisions += 1
        return decisions

    return play_game


def batch_work(batch: Batch) -> Work:
    """One step, which writes every observation and mask."""
    batch.reset()
    return lambda: len(batch.step(batch.random_actions()).observation)


def connect_four_work() -> Work:
    # It imports pygame, which it needs only for drawing, and which may not be installed.
    with mock.patch.dict(sys.modules, pygame=sys.modules.get("pygame") or mock.Mock()):
        env = importlib.import_module("pettingzoo.classic.connect_four.connect_four").env()
    return aec_work(env)


def measure(works: Mapping[str, Work], rounds: int, seconds: float) -> dict[str, Rate]:
    """The works take turns, so that a busy moment of the machine falls on all alike."""
    rates: dict[str, list[float]] = {name: [] for name in works}
    for work in works.values():
        work()
    for _ in range(rounds):
        for name, work in works.items():
            started, decisions = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - started) < seconds or not decisions:
                decisions += work()
            rates[name].append(decisions / elapsed)
    return {name: Rate(statistics.median(own), min(own), max(own)) for name, own in rates.items()}
