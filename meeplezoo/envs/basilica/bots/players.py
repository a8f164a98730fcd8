"""Basilica's rule-based players, and the priors and values that search and shaping use."""

import math
from typing import Any

from meeplezoo.core.compiling import kernel
from meeplezoo.core.memory import spare_array
from meeplezoo.core.state import NO_ACTION, RUNNING, State, next_legal, reward
from meeplezoo.envs.basilica.bots.beam_search import UNFILLED, beam_search
from meeplezoo.envs.basilica.bots.evaluation import EXPERT, evaluate
from meeplezoo.envs.basilica.features import score_deltas
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules.cathedral import builders_in_hand
from meeplezoo.envs.basilica.rules.grid import CELLS
from meeplezoo.envs.basilica.rules.pieces import ACTIONS_PER_TURN
from meeplezoo.envs.basilica.rules.scoring import steps_to_scoring
from meeplezoo.envs.basilica.rules.state import ACTION
from meeplezoo.envs.basilica.rules.turns import play

_GREEDY_WIDTH = 6
_EXPERT_WIDTH, _EXPERT_ENDINGS, _REPLY_WIDTH = 10, 8, 2
_POINTS_PER_REWARD = 40.0
_POINTS_PER_PRIOR_LOGIT = 1.5
# For the prior, in points. A builder costs more the longer it must wait for the next scoring.
_BUILDER_COST_PER_STEP, _BUILDER_BONUS = 0.15, 1.5
_SHARE_OF_LATER_GAIN = 0.7  # For a vault that pays only once a builder is put on it.


@kernel
def score_difference(state: State, seat: int, _: Any) -> float:
    """The seat's lead, with the cathedral scored as it stands."""
    banked = state.scores[seat] - state.scores[1 - seat]
    if state.status != RUNNING:
        return float(banked)
    return float(banked + score_deltas.lead(state.cathedral, seat))


@kernel
def potential(state: State, seat: int) -> float:
    return score_difference(state, seat, 0) / (2 * _POINTS_PER_REWARD)


_plan_for_points = beam_search(score_difference, _GREEDY_WIDTH, 1)
_plan_turn = beam_search(evaluate, _EXPERT_WIDTH, _EXPERT_ENDINGS)
_plan_reply = beam_search(evaluate, _REPLY_WIDTH, 1)


@kernel
def greedy(state: State) -> int:
    """Heads for the best score difference at the end of its turn."""
    first_actions = spare_array(1, 0)
    _plan_for_points(state, 0, spare_array(1, state), spare_array(1, 0.0), first_actions)
    return first_actions[0]


@kernel
def expert(state: State) -> int:
    """Plans its best few turns, and takes the one that stands up best to the opponent's reply."""
    seat = state.player
    ends, values = spare_array(_EXPERT_ENDINGS, state), spare_array(_EXPERT_ENDINGS, 0.0)
    first_actions = spare_array(_EXPERT_ENDINGS, 0)
    _plan_turn(state, EXPERT, ends, values, first_actions)
    reply, reply_value = spare_array(1, state), spare_array(1, 0.0)
    best = 0
    for index in range(_EXPERT_ENDINGS):
        if values[index] > UNFILLED and ends[index].status == RUNNING:
            _plan_reply(ends[index], EXPERT, reply, reply_value, spare_array(1, 0))
            # The reply rests on one guess at the deck, so the evaluation before it counts too.
            answered = reply_value[0] if ends[index].player == seat else -reply_value[0]
            values[index] = (values[index] + answered) / 2
        if values[index] > values[best]:
            best = index
    return first_actions[best]


@kernel
def _prior(state: State, action: int) -> float:
    """The points that an action gains at once, less a little for using up a builder."""
    cathedral, seat = state.cathedral, state.player
    builder_cost = _BUILDER_COST_PER_STEP * steps_to_scoring(state)
    if action >= do.PLACE_BUILDER:
        gain = float(score_deltas.action_gain(state, action))
        return gain - builder_cost + _BUILDER_BONUS if action == do.PLACE_BUILDER else gain
    tile = state.tiles[state.vault_slots[action // CELLS]]
    alone, with_builder, _ = score_deltas.vault_gains(cathedral, seat, action % CELLS, tile.colours)
    scores_now = tile.crown and steps_to_scoring(state) == 1
    if state.actions_left == 1 or scores_now or builders_in_hand(cathedral, seat) == 0:
        return float(alone)
    return max(alone, _SHARE_OF_LATER_GAIN * (with_builder - builder_cost))


@kernel
def write_priors(state: State, out: Any) -> None:
    action = next_legal(state, NO_ACTION)
    while action != NO_ACTION:
        # There are many more vaults than other actions; this evens the odds.
        out[action] = _prior(state, action) / _POINTS_PER_PRIOR_LOGIT - (action < do.PLACE_BUILDER)
        action = next_legal(state, action)


@kernel
def appraise(state: State, out: Any) -> None:
    """Finish the turn by the highest priors, and evaluate the position there."""
    owner = state.turn_owner
    begun = state.actions_left < ACTIONS_PER_TURN or state.phase != ACTION
    while begun and state.status == RUNNING and state.turn_owner == owner:
        best, best_gain, action = NO_ACTION, UNFILLED, next_legal(state, NO_ACTION)
        while action != NO_ACTION:
            gain = _prior(state, action)
            if gain > best_gain:
                best, best_gain = action, gain
            action = next_legal(state, action)
        play(state, best)
    if state.status == RUNNING:
        out[0] = math.tanh(evaluate(state, 0, EXPERT) / _POINTS_PER_REWARD)
    else:
        out[0] = reward(state, 0)
    out[1] = -out[0]
