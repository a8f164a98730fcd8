"""From lookahead's value to a chance of winning, as `benchmarks/win_chances.py` fits it."""

import math

import numpy as np

from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules.pieces import RUBIES_TO_END

_LONG_GAME = 30
#: By the number of players.
_WEIGHTS = {
    2: (0.19, 4.78, 5.7, -0.25, 2.38, 0.46, -1.12, -0.52, 1.17),
    3: (0.01, 6.72, 3.85, -0.7, 0.25, -0.41, -0.05, -0.59, 1.32),
    4: (-0.38, 6.11, 4.31, -1.16, 0.23, 0.06, -0.84, 0.27, 3.22),
    5: (-0.09, 6.45, 2.71, -1.84, 0.68, -0.38, -0.29, 0.29, 3.76),
}


def terms(state: State, value: float) -> list[float]:
    """The value also rises when the game is quick for all, which the other terms take out."""
    rubies = state.scores[: state.num_players].tolist()
    own, goal = rubies.pop(state.player), RUBIES_TO_END[state.num_players]
    lateness, rounds = min(1, max(own, *rubies) / goal), min(1, state.round_number / _LONG_GAME)
    standing = [own / goal, max(rubies) / goal, (own - max(rubies)) / goal * lateness]
    return [
        1,
        value,
        value * lateness,
        rounds,
        rounds**2,
        state.player / state.num_players,
        *standing,
    ]


def win_chance(state: State, value: float) -> float:
    return (1 + math.tanh(np.dot(_WEIGHTS[state.num_players], terms(state, value)) / 2)) / 2
