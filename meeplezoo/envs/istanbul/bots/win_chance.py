"""From lookahead's value to a chance of winning, as `benchmarks/win_chances.py` fits it."""

import math

import numpy as np

from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules.pieces import RUBIES_TO_END

_LONG_GAME = 30
#: By the number of players.
_WEIGHTS = dict.fromkeys(range(2, 6), (0,) * 9)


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
