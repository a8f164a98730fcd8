"""Basilica's rule-based players, and the judgements that search and shaping use."""

import math
from typing import Any, NamedTuple

from meeplezoo.core import bits
from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.memory import spare_array
from meeplezoo.core.state import NO_ACTION, RUNNING, State, count_legal, next_legal, reward
from meeplezoo.envs.basilica.actions import NUM_ACTIONS
from meeplezoo.envs.basilica.cathedral import builders_in_hand, open_cells, tokens_in_hand
from meeplezoo.envs.basilica.gains import lead
from meeplezoo.envs.basilica.grid import area_from, neighbours
from meeplezoo.envs.basilica.pieces import NUM_COLOURS, SEATS, STEPS_PER_SCORING
from meeplezoo.envs.basilica.planning import UNFILLED, turn_planner, turn_player

_GREEDY_WIDTH = 6
_POINTS_PER_REWARD = 40.0


@kernel
def score_difference(state: State, seat: int) -> float:
    """The seat's lead, with the cathedral scored as it stands."""
    banked = state.scores[seat] - state.scores[1 - seat]
    return float(banked + lead(state.cathedral, seat) if state.status == RUNNING else banked)


@kernel
def potential(state: State, seat: int) -> float:
    return score_difference(state, seat) / _POINTS_PER_REWARD


greedy = turn_player(score_difference, _GREEDY_WIDTH)
