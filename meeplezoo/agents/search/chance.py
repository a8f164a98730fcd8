"""Chance for any game, sampled without bias from its random streams.

The samples are stratified: each falls in its own cell of a grid over an action's first draws, at a
random point of that cell. So up to three dice are averaged exactly, and all else fairly.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.memory import copy_into, spare_record
from meeplezoo.core.state import State
from meeplezoo.core.streams import Stream, below, derive, next_word

_STRATA_OF_ONE_DRAW, _STRATA_OF_EACH_DRAW = 12, 6
_DRAWS_AT_ROOT, _DRAWS = 3, 2


def sampler_of(rules: Rules) -> Callable[[State, int, int, bool], float]:
    """A `force` for a game that has none. All actions from one state get the same samples."""
    decide = transitions_of(rules).decide

    @kernel
    def sample_streams(state: State, action: int, outcome: int, is_root: bool) -> float:
        trial = spare_record(state)
        copy_into(trial, state)
        decide(trial, action)
        most = _DRAWS_AT_ROOT if is_root else _DRAWS
        if trial.dice.counter != state.dice.counter:
            return _stratify(state.dice, state.shuffles, trial.dice, outcome, most)
        if trial.shuffles.counter != state.shuffles.counter:
            return _stratify(state.shuffles, state.dice, trial.shuffles, outcome, 1)
        return 1.0

    return sample_streams


@kernel
def _stratify(stream: Stream, other: Stream, after: Stream, outcome: int, most: int) -> float:
    """Move both streams to a sample of this outcome's cell, and give the cell's probability."""
    seed, draws = derive(stream.counter, outcome), 0
    while draws < most and stream.counter != after.counter:
        next_word(stream)
        draws += 1
    strata = _STRATA_OF_ONE_DRAW if draws == 1 else _STRATA_OF_EACH_DRAW
    attempt = np.uint64(1)
    while not _falls_in(stream, derive(seed, attempt), outcome, strata, draws):
        attempt += np.uint64(1)
    stream.counter, other.counter = derive(seed, attempt), derive(seed, 0)
    return 1 / strata**draws


@inline_kernel
def _falls_in(stream: Stream, counter: Any, cell: int, strata: int, draws: int) -> bool:
    stream.counter = counter
    for _ in range(draws):
        if below(stream, strata) != cell % strata:
            return False
        cell //= strata
    return True
