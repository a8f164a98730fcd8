"""From lookahead's value to a chance of winning, as `benchmarks/win_chances.py` fits it."""

import math

import numpy as np

from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules.pieces import RUBIES_TO_END

_LONG_GAME = 30
#: By the number of players.
_WEIGHTS = {
    2: (2.39, 5.11, 4.7, 0.22, 0.97, 0.3, 0.43, 1.12, 0.74),
    3: (1.45, 4.96, 5.07, 0.63, -0.04, -0.32, -0.48, 1.38, 2.64),
    4: (1.3, 5.4, 4.12, -0.04, -0.44, -0.29, 0.29, 0.52, 0.9),
    5: (1.27, 5.76, 3.92, -0.62, 1.05, -0.41, -0.4, 1.29, 3.52),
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
