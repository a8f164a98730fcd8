"""From lookahead's value to a chance of winning, as `benchmarks/win_chances.py` fits it."""

import math

import numpy as np

from meeplezoo.core.state import State
from meeplezoo.envs.basilica.rules.pieces import LAST_STEP

_WEIGHTS = (2.9, 1.02, 2.02)


def terms(state: State, value: float) -> list[float]:
    """A lead is safer, the later it is."""
    lateness = state.king / LAST_STEP
    return [value, value * lateness, value * lateness**4]


def win_chance(state: State, value: float) -> float:
    return (1 + math.tanh(np.dot(_WEIGHTS, terms(state, value)) / 2)) / 2
