"""How a value network is searched in Istanbul. It values the ends of turns.

The game is treated as a race: a seat's payoff is its worth, less a share of its best rival's, less
what an average turn gains for each turn that it took.
"""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.lookahead import Inputs, Lookahead, Search
from meeplezoo.core.memory import spare_array, spare_record
from meeplezoo.core.state import (
    NO_ACTION,
    RUNNING,
    State,
    allow,
    allow_nothing,
    count_legal,
    is_legal,
    reward,
)
from meeplezoo.envs.istanbul.bots.evaluation import EXPERT, worth
from meeplezoo.envs.istanbul.bots.priors import best_by_prior
from meeplezoo.envs.istanbul.bots.win_chance import win_chance
from meeplezoo.envs.istanbul.defaults import LOOKAHEAD_TRAINING
from meeplezoo.envs.istanbul.features import odds, offers, value_inputs
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import has_tile, mover
from meeplezoo.envs.istanbul.rules.pieces import MAX_PLAYERS
from meeplezoo.envs.istanbul.rules.state import Player
from meeplezoo.envs.istanbul.rules.turns import play

_LIRA_PER_VALUE = 100.0
_RIVALS_SHARE = 0.5
# Without it, seats learn to put off the end for ever.
_TURN_COST = 0.0475
_WIN_BONUS = 0.05
# The expert's table leaps at the last ruby. A smaller leap makes quieter targets.
_LEAP_REMOVED = 28.0
# Stand-ins for a drawn card, good to poor, and the share of the deck that each stands for.
_TYPICAL_CARDS = (pieces.LIRA_CARD, pieces.GOOD_CARD, pieces.FAR_CARD)
_TYPICAL_SHARES = (6 / 26, 8 / 26, 12 / 26)
_DICE_FOR_JEWELRY = (1, 4, 5, 6)


@inline_kernel
def _standing(state: State, seat: int, worths: Any, turns: int) -> float:
    best = -1e9
    for other in range(state.num_players):
        has_finished = value_inputs.to_go(state, state.players[other]) == 0
        worths[other] = worth(state, other, EXPERT) - _LEAP_REMOVED * has_finished
        best = best if other == seat else max(best, worths[other])
    return (worths[seat] - _RIVALS_SHARE * best) / _LIRA_PER_VALUE - _TURN_COST * turns


@kernel
def describe(state: State, seat: int, inputs: Inputs) -> float:
    worths = spare_array(MAX_PLAYERS, 0.0)
    estimate = _standing(state, seat, worths, value_inputs.turns_taken(state, seat))
    value_inputs.describe_seat(state, seat, inputs)
    for other in range(state.num_players):
        if other != seat:
            value_inputs.describe_rival(state, seat, other, worths[other] - worths[seat], inputs)
    return estimate


@kernel
def payoff(state: State, seat: int) -> float:
    standing = _standing(state, seat, spare_array(MAX_PLAYERS, 0.0), state.round_number)
    return standing + _WIN_BONUS * (2 * max(0.0, reward(state, seat)) - 1)


@inline_kernel
def is_settled(state: State) -> bool:
    return state.last_player != state.player or state.last_action == NO_ACTION


@inline_kernel
def _forbid(state: State, first: int, count: int) -> None:
    for action in range(first, first + count):
        state.legal[action >> 6] &= ~(1 << (action & 63))


@inline_kernel
def _only(state: State, action: int) -> None:
    allow_nothing(state)
    allow(state, action)


@kernel
def narrow(state: State, is_root: bool) -> None:
    """Beyond the root, only the choices that shape a turn stay open. The priors make the rest."""
    player, phase = mover(state), state.phase
    if phase == phases.MOVING:
        _narrow_moves(state, player, is_root)
    elif is_root:
        return
    elif is_legal(state, do.PLAY_LIRA_CARD):
        _only(state, do.PLAY_LIRA_CARD)
    elif phase == phases.ADJUSTING_DICE:
        _only(state, do.KEEP_DICE)  # `force` has allowed for the tile.
    elif phase == phases.DRAWING or phase == phases.DISCARDING:
        return
    elif phase != phases.ACTING or not _narrow_acting(state, player):
        _forbid(state, do.PLAY_GOOD_CARD, pieces.NUM_GOODS)
        if count_legal(state) > 1:
            ties = spare_record(state.dice)
            ties.counter = 0
            _only(state, best_by_prior(state, EXPERT, ties))


@inline_kernel
def _narrow_moves(state: State, player: Player, is_root: bool) -> None:
    if player.stack > (1 if is_root else 0):
        _forbid(state, do.STOP_AT + 1, pieces.PLACES)
    if not (is_root and has_tile(player, pieces.FRUIT) and player.lira < pieces.FEE):
        _forbid(state, do.PLAY_LIRA_CARD, 1)  # It can wait until after the move.
    _forbid(state, do.PLAY_FAMILY_FOR_LIRA, 2)
    if not is_root and (player.stack > 0 or not is_settled(state)):
        _forbid(state, do.PLAY_ASSISTANT_CARD, 1)
        _forbid(state, do.USE_FRUIT_TILE, 1)


@kernel
def _narrow_acting(state: State, player: Player) -> bool:
    """False if the priors can choose."""
    place, good = state.turn.acting_at, _good_to_play(state, player)
    if good >= 0:
        _only(state, do.PLAY_GOOD_CARD + good)
    elif place == pieces.POLICE_STATION and player.family == place:
        allow_nothing(state)
        for other in range(1, pieces.PLACES + 1):
            means = offers.with_cards(player, 0)
            is_mosque = other == pieces.SMALL_MOSQUE or other == pieces.GREAT_MOSQUE
            could = offers.offer_at(state, player, other, means).possible or (
                is_mosque and means.good_cards > 0
            )
            if other != place and could:
                allow(state, do.SEND_FAMILY_TO + other)
    elif place == pieces.CARAVANSARY:
        if is_legal(state, do.PLAY_FAMILY_FOR_LIRA) or not is_legal(state, do.DRAW_FROM_PILE):
            return False
        _only(state, do.DRAW_FROM_DECK)
        allow(state, do.DRAW_FROM_PILE)
    elif place == pieces.TEA_HOUSE:
        _only(state, do.CALL + 7 + offers.luck(player) - pieces.LOWEST_CALL)
        for price in (state.gemstone_price + 0, pieces.EXTENSION_PRICE):
            if pieces.LOWEST_CALL <= price - player.lira <= 10:
                allow(state, do.CALL + price - player.lira - pieces.LOWEST_CALL)
    else:
        first = do.TAKE_TILE + (pieces.FABRIC if place == pieces.SMALL_MOSQUE else pieces.FRUIT)
        if not (is_legal(state, first) and is_legal(state, first + 1)):
            return False
        _only(state, first)
        allow(state, first + 1)
    return True


@inline_kernel
def _good_to_play(state: State, player: Player) -> int:
    """The good for a card, if such cards would bring a ruby or a tile here. Otherwise -1."""
    cards, place = player.cards[pieces.GOOD_CARD], state.turn.acting_at
    if cards == 0:
        return -1
    if place == pieces.SULTANS_PALACE:
        if places.can_deliver(state, player) or not offers.could_deliver(state, player, cards):
            return -1
        roomy = 0
        for good in range(pieces.NUM_GOODS):
            if player.goods[good] < pieces.SULTAN_DEMANDS[state.sultan_demand, good]:
                return good
            roomy = good if player.goods[good] < player.goods[roomy] else roomy
        return roomy
    if pieces.SMALL_MOSQUE <= place <= pieces.GREAT_MOSQUE and not places.tiles_within_reach(
        state, player, place
    ):
        first = pieces.FABRIC if place == pieces.SMALL_MOSQUE else pieces.FRUIT
        for good in range(first, first + 2):
            most = min(player.capacity, player.goods[good] + cards)
            if not has_tile(player, good) and 0 < places.tile_on_top(state, good) <= most:
                return good
    return -1


@kernel
def force(state: State, action: int, outcome: int) -> float:
    """The Tea House and the Black Market are exact. A drawn card is one of three typical ones."""
    player, turn = mover(state), state.turn
    is_call = do.CALL <= action < do.KEEP_DICE
    if is_call or action == do.ROLL_DICE or action == do.ROLL_AGAIN:
        luck = 0 if action == do.ROLL_AGAIN else offers.luck(player)
        state.loaded_count = 2
        if turn.acting_at == pieces.BLACK_MARKET:
            state.loaded_dice[0] = state.loaded_dice[1] = _DICE_FOR_JEWELRY[outcome]
            return odds.JEWELRY_CHANCES[luck, outcome]
        call = pieces.LOWEST_CALL + action - do.CALL if is_call else turn.call
        gain = odds.AVERAGE_LIRA[call, luck] - pieces.TEA_HOUSE_CONSOLATION
        success = gain / (call - pieces.TEA_HOUSE_CONSOLATION)
        state.loaded_dice[0] = state.loaded_dice[1] = 1 if outcome else 6
        return 1 - success if outcome else success
    draws = action == do.DRAW_FROM_DECK or action == do.MEET_GOVERNOR
    draws = draws or action == do.CATCH_FOR_CARD or action == do.PLAY_FAMILY_FOR_CARD
    if not draws or state.deck_size == 0:
        return 1.0
    if state.phase == phases.DRAWING:  # One of the Caravansary's two cards is enough to vary.
        state.deck[state.deck_size - 1] = pieces.GOOD_CARD
        return 1.0
    state.deck[state.deck_size - 1] = _TYPICAL_CARDS[outcome]
    return _TYPICAL_SHARES[outcome]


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
    search=Search(expansions=64, exploration=0.03, trust=0.7, certainty=2.0),
    training=LOOKAHEAD_TRAINING,
    win_chance=win_chance,
)
