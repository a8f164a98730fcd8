"""Which of a turn's choices lookahead tries. The priors make the rest.

Cards are held until they are of use: one that is played lies on the pile for a rival to take, and
at the Caravansary it can be played and drawn back.
"""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.memory import spare_record
from meeplezoo.core.state import NO_ACTION, State, allow, allow_nothing, count_legal, is_legal
from meeplezoo.envs.istanbul.bots.evaluation import EXPERT
from meeplezoo.envs.istanbul.bots.priors import best_by_prior
from meeplezoo.envs.istanbul.features import offers
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import has_tile, mover
from meeplezoo.envs.istanbul.rules.state import Player
from meeplezoo.envs.istanbul.rules.turns import is_last_round

_NO_GOOD = -1
# Calls at the Tea House. With the fabric tile, the usual one is one higher.
_USUAL_CALL, _BOLDEST_CALL = 7, 10


@inline_kernel
def _begins_turn(state: State) -> bool:
    return state.last_player != state.player or state.last_action == NO_ACTION


@kernel
def is_settled(state: State) -> bool:
    """The network values the start of a turn, and the moment before its meetings.

    Stopping there keeps the meetings' choices from multiplying those of the turn's action.
    """
    if state.phase != phases.MEETING:
        return _begins_turn(state)
    player, last = mover(state), state.last_action
    # Playing a card must not lead to another guess at the same meeting, which may look better.
    is_aside = last >= do.PLAY_GOOD_CARD and last != do.ACT_AGAIN
    is_aside = is_aside or do.BRING_BACK_FROM < last <= do.BRING_BACK_FROM + pieces.PLACES
    if is_aside or places.has_card_to_repeat(state, player) or is_last_round(state):
        return False
    return _has_meeting(state)


@inline_kernel
def _has_meeting(state: State) -> bool:
    return (
        is_legal(state, do.CATCH_FOR_LIRA)
        or is_legal(state, do.MEET_GOVERNOR)
        or is_legal(state, do.SMUGGLE)
    )


@inline_kernel
def _forbid(state: State, first: int, count: int) -> None:
    for action in range(first, first + count):
        state.legal[action >> 6] &= ~(1 << (action & 63))


@inline_kernel
def _only(state: State, action: int) -> None:
    allow_nothing(state)
    allow(state, action)


@kernel
def _by_prior(state: State) -> None:
    if count_legal(state) > 1:
        ties = spare_record(state.dice)
        ties.counter = 0
        _only(state, best_by_prior(state, EXPERT, ties))


@kernel
def narrow(state: State, is_root: bool) -> None:
    player, phase = mover(state), state.phase
    if phase == phases.MOVING:
        _narrow_moves(state, player, is_root)
    elif is_root or phase == phases.DISCARDING or phase == phases.PAYING_GOVERNOR:
        return
    elif phase == phases.PAYING:
        if is_legal(state, do.PAY):
            _only(state, do.PAY)
        elif is_legal(state, do.PLAY_LIRA_CARD):
            _only(state, do.PLAY_LIRA_CARD)
        else:
            _only(state, do.END_TURN)
    elif phase == phases.ACTING:
        _narrow_acting(state, player)
    elif phase == phases.MEETING:
        _narrow_meeting(state, player)
    elif phase == phases.ADJUSTING_DICE:
        _only(state, do.KEEP_DICE)  # `force` has allowed for the tile.
    elif phase == phases.DRAWING:
        if state.last_action == do.DRAW_FROM_DECK:  # The search also tries the pile first.
            _only(state, do.DRAW_FROM_DECK)
    elif phase != phases.PAYING_SMUGGLER:
        _by_prior(state)


@inline_kernel
def _narrow_moves(state: State, player: Player, is_root: bool) -> None:
    if player.stack > (1 if is_root else 0):
        _forbid(state, do.STOP_AT + 1, pieces.PLACES)
    if not (is_root and has_tile(player, pieces.FRUIT) and player.lira < pieces.FEE):
        _forbid(state, do.PLAY_LIRA_CARD, 1)  # It can wait until after the move.
    _forbid(state, do.PLAY_FAMILY_FOR_LIRA, 2)
    if not is_root and (player.stack > 0 or not _begins_turn(state)):
        _forbid(state, do.PLAY_ASSISTANT_CARD, 1)
        _forbid(state, do.USE_FRUIT_TILE, 1)


@kernel
def _narrow_acting(state: State, player: Player) -> None:
    place, good = state.turn.acting_at, _good_to_play(state, player)
    has_family_card = is_legal(state, do.PLAY_FAMILY_FOR_LIRA)
    _forbid(state, do.PLAY_GOOD_CARD, do.PLAY_MARKET_CARD - do.PLAY_GOOD_CARD)
    _forbid(state, do.USE_FRUIT_TILE, 1)
    if _needs_lira_card(state, player):
        _only(state, do.PLAY_LIRA_CARD)
    elif good != _NO_GOOD:
        _only(state, do.PLAY_GOOD_CARD + good)
    elif place == pieces.POLICE_STATION and has_family_card:
        _only(state, do.PLAY_FAMILY_FOR_LIRA)
        allow(state, do.PLAY_FAMILY_FOR_CARD)
    elif place == pieces.POLICE_STATION and player.family == place:
        _allow_errands(state, player)
    elif place == pieces.CARAVANSARY and is_legal(state, do.DRAW_FROM_DECK):
        _allow_draws(state, player, has_family_card)
    elif place == pieces.TEA_HOUSE:
        _only(state, do.CALL + _USUAL_CALL + offers.luck(player) - pieces.LOWEST_CALL)
        for price in (state.gemstone_price + 0, pieces.EXTENSION_PRICE):
            short = price - offers.with_cards(player, 0).lira
            if pieces.LOWEST_CALL <= short <= _BOLDEST_CALL:
                allow(state, do.CALL + short - pieces.LOWEST_CALL)
    elif places.is_market(place):
        _by_prior(state)
        good = _good_to_sell(state, player)
        if good != _NO_GOOD:
            allow(state, do.PLAY_GOOD_CARD + good)
    else:
        first, second = places.mosque_goods(place)
        if is_legal(state, do.TAKE_TILE + first) and is_legal(state, do.TAKE_TILE + second):
            _only(state, do.TAKE_TILE + first)
            allow(state, do.TAKE_TILE + second)
        else:
            _by_prior(state)


@inline_kernel
def _needs_lira_card(state: State, player: Player) -> bool:
    """Whether the player can pay at this place with its lira cards, but not without them."""
    with_cards = offers.with_cards(player, 0).lira
    return _can_pay_here(state, player, with_cards) and not _can_pay_here(
        state, player, player.lira
    )


@inline_kernel
def _can_pay_here(state: State, player: Player, lira: int) -> bool:
    place = state.turn.acting_at
    if place == pieces.WAINWRIGHT:
        return places.can_extend_cart(player, lira)
    if place == pieces.GEMSTONE_DEALER:
        return places.can_buy_ruby(state, lira)
    return places.is_warehouse(place) and has_tile(player, pieces.SPICE) and lira >= pieces.FEE


@inline_kernel
def _allow_errands(state: State, player: Player) -> None:
    """The places where the family member could act."""
    allow_nothing(state)
    means = offers.with_cards(player, 0)
    for place in range(1, pieces.PLACES + 1):
        can_act = offers.offer_at(state, player, place, means).possible
        may_reach_tile = places.is_mosque(place) and means.good_cards > 0
        if place != pieces.POLICE_STATION and (can_act or may_reach_tile):
            allow(state, do.SEND_FAMILY_TO + place)


@inline_kernel
def _allow_draws(state: State, player: Player, has_family_card: bool) -> None:
    """First the cards that can be drawn back, in one order: family, a good, lira."""
    last = state.last_action
    if has_family_card:
        _only(state, do.PLAY_FAMILY_FOR_LIRA)
        return
    _forbid(state, do.END_TURN, 1)
    _forbid(state, do.SKIP_ACTION, 1)
    if player.cards[pieces.LIRA_CARD]:
        _only(state, do.PLAY_LIRA_CARD)
    is_first = not do.PLAY_GOOD_CARD <= last < do.PLAY_LIRA_CARD
    if player.cards[pieces.GOOD_CARD] and is_first:
        best = pieces.JEWELRY
        if bazaar.room_for(player, best) == 0:
            for good in range(pieces.JEWELRY):
                if player.goods[good] < player.goods[best]:
                    best = good
        if bazaar.room_for(player, best) > 0:
            allow(state, do.PLAY_GOOD_CARD + best)


@kernel
def _narrow_meeting(state: State, player: Player) -> None:
    if places.has_card_to_repeat(state, player):
        good = _good_to_play(state, player)
        if is_legal(state, do.ACT_AGAIN):
            _only(state, do.ACT_AGAIN)
            return
        if _needs_lira_card(state, player) or good != _NO_GOOD:
            _only(state, do.PLAY_LIRA_CARD if good == _NO_GOOD else do.PLAY_GOOD_CARD + good)
            return
    has_family_card = is_legal(state, do.PLAY_FAMILY_FOR_LIRA)
    _forbid(state, do.PLAY_GOOD_CARD, do.NUM_ACTIONS - do.PLAY_GOOD_CARD)
    if _has_meeting(state):
        if not is_settled(state):
            _by_prior(state)
    elif has_family_card:
        allow(state, do.PLAY_FAMILY_FOR_LIRA)
        allow(state, do.PLAY_FAMILY_FOR_CARD)


@inline_kernel
def _good_to_sell(state: State, player: Player) -> int:
    """The good for a card, if this market would buy one more."""
    if player.cards[pieces.GOOD_CARD] == 0:
        return _NO_GOOD
    best, market = _NO_GOOD, state.turn.acting_at
    for good in range(pieces.NUM_GOODS):
        if player.goods[good] < min(player.capacity, places.demand(state, market, good)):
            best = good
    return best


@inline_kernel
def _good_to_play(state: State, player: Player) -> int:
    """The good for a card, if such cards would bring a ruby or a tile here."""
    cards, place = player.cards[pieces.GOOD_CARD], state.turn.acting_at
    if cards == 0:
        return _NO_GOOD
    if place == pieces.SULTANS_PALACE:
        if places.can_deliver(state, player) or not places.could_deliver(state, player, cards):
            return _NO_GOOD
        scarcest = 0
        for good in range(pieces.NUM_GOODS):
            if player.goods[good] < places.sultan_wants(state, good):
                return good
            if player.goods[good] < player.goods[scarcest]:
                scarcest = good
        return scarcest
    if places.is_mosque(place) and not places.tiles_within_reach(state, player, place):
        for good in places.mosque_goods(place):
            most = min(player.capacity, player.goods[good] + cards)
            if places.can_take_tile(state, player, good, most):
                return good
    return _NO_GOOD
