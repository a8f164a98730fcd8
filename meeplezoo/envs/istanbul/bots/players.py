"""Istanbul's rule-based players, and the priors and values that search and shaping use."""

import math
from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.memory import copy_into, spare_array, spare_record
from meeplezoo.core.state import NO_ACTION, RUNNING, State, count_legal, next_legal, reward
from meeplezoo.envs.istanbul.bots.evaluation import EXPERT, MONEY, Weights, worth
from meeplezoo.envs.istanbul.bots.priors import best_by_prior, prior
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import has_tile, mover
from meeplezoo.envs.istanbul.rules.legal import list_legal
from meeplezoo.envs.istanbul.rules.turns import play

_LIRA_PER_REWARD = 100.0
_ROUTE_TURNS, _ROUTE_WIDTH = 5, 10
_ROUTES_HELD = 2 * _ROUTE_WIDTH  # This turn's and the next's.
_UNFILLED = -1e9
_EARLIER_TURNS = 0.35  # The weight of a route's merit so far, beside its worth after this turn.
_ROLLOUT_ROUNDS = 2
_LIRA_PER_LOGIT = 20.0
_LIRA_PER_PRIOR_LOGIT = 5.0
_HIGHEST_PRIOR = 20.0  # In lira.


@kernel
def potential(state: State, seat: int) -> float:
    return worth(state, seat, EXPERT) / _LIRA_PER_REWARD


@kernel
def greedy(state: State) -> int:
    """A money player, who turns to carts and mosques only when the dealer has sold out."""
    if not places.dealer_has_rubies(state):
        return best_by_prior(state, EXPERT, state.dice)
    return best_by_prior(state, MONEY, state.dice)


@kernel
def expert(state: State) -> int:
    return plan_route(state, EXPERT)


@kernel
def plan_route(state: State, weights: Weights) -> int:
    """The first action of the best of the routes that a beam search finds for the next turns.

    The others stand still meanwhile. A route counts its worth after every turn, so that of two
    routes to the same ruby the quicker wins.
    """
    gambling = state.phase == phases.ACTING and state.turn.acting_at == pieces.TEA_HOUSE
    if gambling or state.phase == phases.ADJUSTING_DICE or count_legal(state) == 1:
        return best_by_prior(state, weights, state.dice)
    seat, trial = state.player, spare_record(state)
    routes = spare_array(_ROUTES_HELD, state)
    merits, openings = spare_array(_ROUTES_HELD, 0.0), spare_array(_ROUTES_HELD, 0)
    for index in range(_ROUTES_HELD):
        merits[index] = _UNFILLED
    copy_into(routes[0], state)
    merits[0], old, new = 0.0, 0, _ROUTE_WIDTH
    for turn in range(_ROUTE_TURNS):
        for index in range(new, new + _ROUTE_WIDTH):
            merits[index] = _UNFILLED
        for route in range(old, old + _ROUTE_WIDTH):
            if merits[route] <= _UNFILLED:
                continue
            action = next_legal(routes[route], NO_ACTION)
            while action != NO_ACTION:
                if turn == 0 or _is_worth_trying(routes[route], action):
                    copy_into(trial, routes[route])
                    _finish_turn_alone(trial, action, weights)
                    merit = _EARLIER_TURNS * merits[route] + worth(trial, seat, weights)
                    worst = new
                    for index in range(new, new + _ROUTE_WIDTH):
                        worst = index if merits[index] < merits[worst] else worst
                    if merit > merits[worst]:
                        copy_into(routes[worst], trial)
                        merits[worst] = merit
                        openings[worst] = action if turn == 0 else openings[route]
                action = next_legal(routes[route], action)
        old, new = new, old
    best = old
    for index in range(old, old + _ROUTE_WIDTH):
        best = index if merits[index] > merits[best] else best
    return openings[best]


@inline_kernel
def _is_worth_trying(state: State, action: int) -> bool:
    stops = do.STOP_AT < action <= do.STOP_AT + pieces.PLACES
    return not stops or mover(state).stack == 0


@kernel
def _finish_turn_alone(state: State, action: int, weights: Weights) -> None:
    """Play out a turn with middling dice, and then begin the same seat's next."""
    seat, this_round = state.player, state.round_number
    ties = spare_record(state.dice)
    ties.counter = 0
    while True:
        if do.CALL <= action < do.KEEP_DICE:
            # Certain lira close to the average: 5, or 7 with the fabric tile.
            call = 7 if has_tile(mover(state), pieces.FABRIC) else 5
            action = do.CALL + call - pieces.LOWEST_CALL
        state.loaded_dice[0], state.loaded_dice[1] = 2, 5
        state.loaded_count = 2
        play(state, action)
        if state.status != RUNNING or state.player != seat or state.round_number != this_round:
            break
        action = best_by_prior(state, weights, ties)
    state.status, state.winners, state.round_number = RUNNING, 0, this_round
    state.player = state.turn_owner = seat
    list_legal(state)


@kernel
def appraise(state: State, out: Any) -> None:
    """Play a short way on by the priors, and turn the seats' worth into chances of winning."""
    seats, ties = state.num_players, spare_record(state.dice)
    ties.counter = state.dice.counter + state.shuffles.counter
    # Stop between rounds, when all have had as many turns.
    last_round = state.round_number + _ROLLOUT_ROUNDS - 1
    while state.status == RUNNING and state.round_number <= last_round:
        play(state, best_by_prior(state, EXPERT, ties))
    total = 0.0
    for seat in range(seats):
        out[seat] = math.exp(worth(state, seat, EXPERT) / _LIRA_PER_LOGIT)
        total += out[seat]
    for seat in range(seats):
        chance = out[seat] / total
        out[seat] = reward(state, seat) if state.winners else chance - (1 - chance) / (seats - 1)


@kernel
def write_priors(state: State, out: Any) -> None:
    action = next_legal(state, NO_ACTION)
    while action != NO_ACTION:
        out[action] = min(prior(state, action, EXPERT), _HIGHEST_PRIOR) / _LIRA_PER_PRIOR_LOGIT
        action = next_legal(state, action)
