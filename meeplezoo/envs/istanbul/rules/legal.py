"""Which actions are legal in each phase of a turn."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.state import State, allow, allow_each, allow_nothing
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import (
    can_play_family_card,
    cards_on_table,
    count_goods,
    family_to_catch,
    fees_at,
    goods_held,
    governor_waits,
    has_tile,
    mover,
    places_needing_no_assistant,
    smuggler_waits,
)
from meeplezoo.envs.istanbul.rules.state import Player

# Sets for `allow_each`.
_ANY_CHOICE_OF_DICE = 0b1111  # Keep them, turn the lower or the higher, or roll again.
_ANY_GOOD = (1 << pieces.NUM_GOODS) - 1
_ANY_CALL = (1 << pieces.HIGHEST_CALL - pieces.LOWEST_CALL + 1) - 1


@kernel
def list_legal(state: State) -> None:
    allow_nothing(state)
    player, phase = mover(state), state.phase
    if phase > phases.MEETING:
        list_follow_ups(state, player)
        return
    list_cards_and_tile(state, player)
    if phase == phases.MOVING:
        list_moves(state, player)
    elif phase == phases.PAYING:
        allow(state, do.END_TURN)
        if player.lira >= fees_at(state, player.merchant):
            allow(state, do.PAY)
    elif phase == phases.ACTING:
        list_place_actions(state, player)
        allow(state, do.SKIP_ACTION if anyone_to_meet(state, player) else do.END_TURN)
    else:
        list_meetings(state, player)


@inline_kernel
def list_cards_and_tile(state: State, player: Player) -> None:
    phase = state.phase
    if player.cards[pieces.LIRA_CARD]:
        allow(state, do.PLAY_LIRA_CARD)
    if can_play_family_card(player):
        allow(state, do.PLAY_FAMILY_FOR_LIRA)
        allow(state, do.PLAY_FAMILY_FOR_CARD)
    if player.cards[pieces.GOOD_CARD] and phase >= phases.ACTING:
        allow_each(state, do.PLAY_GOOD_CARD, _ANY_GOOD)
    if player.assistants == 0 or phase == phases.PAYING:
        return
    if player.cards[pieces.ASSISTANT_CARD] and phase == phases.MOVING:
        allow(state, do.PLAY_ASSISTANT_CARD)
    if (
        has_tile(player, pieces.FRUIT)
        and not state.turn.used_fruit_tile
        and player.lira >= pieces.FEE
    ):
        allow(state, do.USE_FRUIT_TILE)


@inline_kernel
def list_moves(state: State, player: Player) -> None:
    reach = state.near[player.merchant]
    if player.cards[pieces.FAR_CARD]:
        reach |= state.far[player.merchant]
    if player.cards[pieces.STAY_CARD]:
        reach |= 1 << player.merchant
    needs_no_assistant = places_needing_no_assistant(player)
    # Shifted down, because places count from 1.
    allow_each(state, do.MOVE_TO + 1, (reach if player.stack else reach & needs_no_assistant) >> 1)
    allow_each(state, do.STOP_AT + 1, (reach & ~needs_no_assistant) >> 1)


@inline_kernel
def list_place_actions(state: State, player: Player) -> None:
    place = state.turn.acting_at
    if place == pieces.WAINWRIGHT:
        if places.can_extend_cart(player, player.lira):
            allow(state, do.EXTEND_CART)
    elif place <= pieces.FRUIT_WAREHOUSE:
        allow(state, do.FILL_CART)
    elif place == pieces.POST_OFFICE:
        allow(state, do.COLLECT_MAIL)
    elif place == pieces.CARAVANSARY:
        if places.can_draw_two(state):
            list_draws(state)
    elif place == pieces.FOUNTAIN:
        list_gathering(state, player)
    elif place == pieces.BLACK_MARKET:
        allow(state, do.ROLL_DICE)
    elif place == pieces.TEA_HOUSE:
        allow_each(state, do.CALL, _ANY_CALL)
    elif place <= pieces.SMALL_MARKET:
        list_sales(state, player)
        if place == pieces.SMALL_MARKET and player.cards[pieces.MARKET_CARD] and goods_held(player):
            allow(state, do.PLAY_MARKET_CARD)
    elif place == pieces.POLICE_STATION:
        if player.family == place:
            allow_each(state, do.SEND_FAMILY_TO + 1, (pieces.EVERY_PLACE & ~(1 << place)) >> 1)
    elif place == pieces.SULTANS_PALACE:
        if places.can_deliver(state, player):
            allow(state, do.DELIVER_GOODS)
    elif place <= pieces.GREAT_MOSQUE:
        allow_each(state, do.TAKE_TILE, places.tiles_within_reach(state, player, place))
    elif places.can_buy_ruby(state, player.lira):
        allow(state, do.BUY_RUBY)


@inline_kernel
def anyone_to_meet(state: State, player: Player) -> bool:
    place = player.merchant
    if state.governor == place or state.smuggler == place:
        return True
    return family_to_catch(state, state.player, place) != 0


@inline_kernel
def list_meetings(state: State, player: Player) -> None:
    if can_act_again(state, player):
        allow(state, do.ACT_AGAIN)
    if family_to_catch(state, state.player, player.merchant):
        allow(state, do.CATCH_FOR_LIRA)
        if cards_on_table(state) > 0:
            allow(state, do.CATCH_FOR_CARD)
    else:
        allow(state, do.END_TURN)
    if governor_waits(state, player) and cards_on_table(state) > 0:
        allow(state, do.MEET_GOVERNOR)
    if smuggler_waits(state, player):
        allow_each(state, do.SMUGGLE, _ANY_GOOD)


@inline_kernel
def can_act_again(state: State, player: Player) -> bool:
    place = state.turn.acting_at
    if not places.has_card_to_repeat(state, player):
        return False
    if place == pieces.SULTANS_PALACE:
        return places.can_deliver(state, player)
    return place == pieces.POST_OFFICE or places.can_buy_ruby(state, player.lira)


@kernel
def list_follow_ups(state: State, player: Player) -> None:
    phase = state.phase
    if phase == phases.DRAWING:
        list_draws(state)
    elif phase == phases.DISCARDING or phase == phases.PAYING_GOVERNOR:
        for card in range(pieces.CARD_KINDS):
            if player.cards[card]:
                allow(state, do.DISCARD + card)
    elif phase == phases.GATHERING:
        list_gathering(state, player)
        allow(state, do.DONE)
    elif phase == phases.ADJUSTING_DICE:
        allow_each(state, do.KEEP_DICE, _ANY_CHOICE_OF_DICE)
    elif phase == phases.CHOOSING_GOOD:
        allow_each(state, do.TAKE, _ANY_GOOD & ~(1 << pieces.JEWELRY))
    elif phase == phases.BUYING_EXTRA:
        allow_each(state, do.TAKE, _ANY_GOOD if player.lira >= pieces.FEE else 0)
        allow(state, do.DONE)
    elif phase == phases.SELLING:
        list_sales(state, player)
        if places.count_sold(state) > 0:
            allow(state, do.DONE)
    elif phase == phases.FETCHING:
        allow_each(state, do.BRING_BACK_FROM + 1, player.assistants >> 1)
    else:
        allow_each(state, do.GIVE, goods_held(player))
    if phases.PAYING_GOVERNOR <= phase <= phases.PAYING_SMUGGLER and player.lira >= pieces.FEE:
        allow(state, do.PAY)


@inline_kernel
def list_draws(state: State) -> None:
    allow(state, do.DRAW_FROM_DECK)
    if state.discard_count > 0:
        allow(state, do.DRAW_FROM_PILE)


@inline_kernel
def list_gathering(state: State, player: Player) -> None:
    if player.assistants:
        allow_each(state, do.BRING_BACK_FROM + 1, player.assistants >> 1)
        allow(state, do.BRING_BACK_ALL)


@kernel
def list_sales(state: State, player: Player) -> None:
    sellable = 0
    for good in range(pieces.NUM_GOODS):
        sellable |= (places.still_sellable(state, player, good) > 0) << good
    allow_each(state, do.SELL, sellable)
    # With the card, more goods than the market takes leave a choice to make.
    all_fit = places.count_sold(state) + count_goods(player) <= pieces.MOST_SOLD
    if sellable and (all_fit or not state.turn.sells_anything):
        allow(state, do.SELL_ALL)


@inline_kernel
def could_reveal_hand(state: State) -> bool:
    """Whether skipping this decision would tell the others something about hidden cards."""
    phase, player = state.phase, mover(state)
    if phase > phases.MEETING and phase != phases.DISCARDING and phase != phases.PAYING_GOVERNOR:
        return False
    known = 0
    for card in range(pieces.CARD_KINDS):
        known += player.known_cards[card]
    return player.hand_size > known
