"""Beam search over the rest of one seat's turn.

A turn has tens of thousands of endings, so the search is a beam: after each action it keeps
the best few positions. A vault and its builder count as one step, so that a vault which only
pays off with a builder on it is not dropped.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.memory import copy_into, spare_array
from meeplezoo.core.state import NO_ACTION, RUNNING, State, is_legal, next_legal
from meeplezoo.core.streams import fraction
from meeplezoo.envs.basilica.rules.actions import DECLINE, PLACE_BUILDER
from meeplezoo.envs.basilica.rules.pieces import ACTIONS_PER_TURN
from meeplezoo.envs.basilica.rules.state import ACTION, OFFER
from meeplezoo.envs.basilica.rules.turns import play

#: `evaluate(state, seat, weights)`: how good a position is for a seat.
Evaluate = Callable[[State, int, Any], float]

UNFILLED = -1e9
_TIE_BREAK = 1e-4
_DEEPEST_ORDER = 4  # The position, and one for each of slot, target and second choice.


class Pool(NamedTuple):
    """Positions that are kept, each with its value and the first action on the way to it."""

    positions: Any
    values: Any
    first_actions: Any


def beam_search(evaluate: Evaluate, width: int, endings: int) -> Callable[..., None]:
    """A kernel `plan(state, weights, ends, values, first_actions)` that finds the best endings.

    The opponent is taken to decline paid orders. A seat that is deciding out of turn plans only
    to the end of its paid order.
    """
    kept = (ACTIONS_PER_TURN - 1) * width

    @inline_kernel
    def keep(state: State, value: float, first: int, pool: Pool, start: int, stop: int) -> None:
        positions, values, first_actions = pool
        worst = start
        for index in range(start, stop):
            if values[index] < values[worst]:
                worst = index
        if value > values[worst]:
            copy_into(positions[worst], state)
            values[worst], first_actions[worst] = value, first

    @kernel
    def expand(origin: State, first: int, weights: Any, ties: Any, beam: Pool, ends: Pool) -> None:
        """Try every way to finish one action."""
        seat, in_turn = origin.player, origin.player == origin.turn_owner
        most_left = ACTIONS_PER_TURN if first == NO_ACTION else origin.actions_left
        path, tried = spare_array(_DEEPEST_ORDER, origin), spare_array(_DEEPEST_ORDER, 0)
        copy_into(path[0], origin)
        depth, tried[0] = 0, NO_ACTION
        while depth >= 0:
            action = tried[depth] = next_legal(path[depth], tried[depth])
            if action == NO_ACTION:
                depth -= 1
                continue
            if action == PLACE_BUILDER and first != NO_ACTION:
                continue  # It was tried together with its vault.
            state = path[depth + 1]
            copy_into(state, path[depth])
            while action != NO_ACTION:
                play(state, action)
                if state.phase == OFFER:
                    action = DECLINE
                    continue
                # A house rule may ask for more choices, or grant more actions, than there is
                # room for. The plan then ends here.
                is_too_deep = depth + 2 == _DEEPEST_ORDER and state.status == RUNNING
                if state.phase != ACTION and not is_too_deep:
                    depth += 1
                    tried[depth] = NO_ACTION
                    break
                opening = tried[0] if first == NO_ACTION else first
                value = evaluate(state, seat, weights) + _TIE_BREAK * fraction(ties)
                goes_on = in_turn and state.status == RUNNING and state.turn_owner == seat
                if not goes_on or state.phase != ACTION or state.actions_left >= most_left:
                    keep(state, value, opening, ends, 0, endings)
                    break
                level = state.actions_left - 1
                keep(state, value, opening, beam, level * width, (level + 1) * width)
                action = PLACE_BUILDER if is_legal(state, PLACE_BUILDER) else NO_ACTION

    @kernel
    def plan(state: State, weights: Any, positions: Any, values: Any, first_actions: Any) -> None:
        beam = Pool(spare_array(kept, state), spare_array(kept, 0.0), spare_array(kept, 0))
        ends = Pool(positions, values, first_actions)
        for index in range(kept):
            beam.values[index] = UNFILLED
        for index in range(endings):
            values[index], first_actions[index] = UNFILLED, next_legal(state, NO_ACTION)
        # Basilica rolls no dice, so that stream is free to break ties.
        expand(state, NO_ACTION, weights, state.dice, beam, ends)
        for index in range(kept - 1, -1, -1):
            if beam.values[index] > UNFILLED:
                position, first = beam.positions[index], beam.first_actions[index]
                expand(position, first, weights, state.dice, beam, ends)

    return plan
