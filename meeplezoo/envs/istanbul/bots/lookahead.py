"""How a value network is searched in Istanbul. It values whole turns.

A seat's payoff is its lead in worth over its rivals, of whom the best count most, less a little
for each turn that it took.
"""

import math
from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.lookahead import Inputs, Lookahead, Search
from meeplezoo.core.memory import spare_array, spare_record
from meeplezoo.core.state import RUNNING, State, reward
from meeplezoo.envs.istanbul.bots.evaluation import EXPERT, worth
from meeplezoo.envs.istanbul.bots.narrowing import is_settled, narrow
from meeplezoo.envs.istanbul.bots.outcomes import force
from meeplezoo.envs.istanbul.bots.priors import best_by_prior
from meeplezoo.envs.istanbul.bots.win_chance import win_chance
from meeplezoo.envs.istanbul.defaults import LOOKAHEAD_TRAINING
from meeplezoo.envs.istanbul.features import value_inputs
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import rubies_to_go
from meeplezoo.envs.istanbul.rules.pieces import MAX_PLAYERS
from meeplezoo.envs.istanbul.rules.turns import play

_LIRA_PER_VALUE = 100.0
# In lira, of the soft maximum over the rivals.
_SOFTNESS = 30.0
# Without it, seats learn to put off the end for ever.
_TURN_COST = 0.02
# Small, because the result is a much noisier target than the lead.
_WIN_BONUS = 0.05
# The expert's table leaps at the last ruby. A smaller leap makes quieter targets.
_LEAP_REMOVED = 28.0
# What the estimate adds for a lira card that the seat knows it holds, and for a meeting to come.
_LIRA_CARD_EXTRA, _MEETING = 2.0, 2.0


@inline_kernel
def _standing(state: State, seat: int, worths: Any, turns: int) -> float:
    rivals = 0.0
    for other in range(state.num_players):
        has_finished = rubies_to_go(state, state.players[other]) == 0
        worths[other] = worth(state, other, EXPERT) - _LEAP_REMOVED * has_finished
        rivals += 0.0 if other == seat else math.exp(worths[other] / _SOFTNESS)
    lead = worths[seat] - _SOFTNESS * math.log(rivals / (state.num_players - 1))
    return lead / _LIRA_PER_VALUE - _TURN_COST * turns


@kernel
def describe(state: State, seat: int, inputs: Inputs) -> float:
    worths = spare_array(MAX_PLAYERS, 0.0)
    estimate = _standing(state, seat, worths, value_inputs.turns_taken(state, seat))
    extra = _LIRA_CARD_EXTRA * state.players[seat].cards[pieces.LIRA_CARD]
    extra += _MEETING * (state.phase == phases.MEETING and seat == state.player)
    value_inputs.describe_seat(state, seat, inputs)
    for other in range(state.num_players):
        if other != seat:
            value_inputs.describe_rival(state, seat, other, worths[other] - worths[seat], inputs)
    return estimate + extra / _LIRA_PER_VALUE


@kernel
def payoff(state: State, seat: int) -> float:
    standing = _standing(state, seat, spare_array(MAX_PLAYERS, 0.0), state.round_number)
    return standing + _WIN_BONUS * (2 * max(0.0, reward(state, seat)) - 1)


@kernel
def skip_others(state: State, seat: int) -> None:
    ties = spare_record(state.dice)
    ties.counter = state.dice.counter
    while state.status == RUNNING and state.player != seat:
        state.last_player = state.player
        play(state, best_by_prior(state, EXPERT, ties))


LOOKAHEAD = Lookahead(
    whole=value_inputs.WHOLE,
    part=value_inputs.PART,
    inputs=value_inputs.INPUTS,
    describe=describe,
    payoff=payoff,
    is_settled=is_settled,
    narrow=narrow,
    force=force,
    skip_others=skip_others,
    search=Search(
        expansions=96,
        exploration=0.03,
        trust=0.7,
        certainty=2.0,
        nodes=16,
        spread=0.32,
        optimism=0.012,
    ),
    training=LOOKAHEAD_TRAINING,
    win_chance=win_chance,
)
