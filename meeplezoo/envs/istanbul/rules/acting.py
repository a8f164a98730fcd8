"""Step 3 of a turn: the action at a place, with the choices that follow from it."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import (
    bring_back,
    draw_from_deck,
    draw_from_pile,
    gain_goods,
    gain_lira,
    has_tile,
    spend_card,
)
from meeplezoo.envs.istanbul.rules.state import Player


@kernel
def act(state: State, player: Player, action: int) -> int:
    """Begin or continue the action at a place, and return the next phase."""
    place = state.turn.acting_at
    if place == pieces.WAINWRIGHT:
        places.extend_cart(player)
    elif place <= pieces.FRUIT_WAREHOUSE:
        return use_warehouse(state, player, action)
    elif place == pieces.POST_OFFICE:
        places.collect_mail(state, player)
        state.turn.may_repeat = True
    elif place == pieces.CARAVANSARY:
        return use_caravansary(state, player, action)
    elif place == pieces.FOUNTAIN:
        return use_fountain(player, action)
    elif place <= pieces.TEA_HOUSE:
        return gamble(state, player, action)
    elif place <= pieces.SMALL_MARKET:
        return use_market(state, player, action)
    elif place == pieces.POLICE_STATION:
        player.family = state.turn.acting_at = action - do.SEND_FAMILY_TO
        return phases.ACTING
    elif place == pieces.SULTANS_PALACE:
        return serve_sultan(state, player, action)
    elif place <= pieces.GREAT_MOSQUE:
        places.take_tile(state, player, action - do.TAKE_TILE)
    else:
        places.buy_ruby(state, player)
        state.turn.may_repeat = True
    return phases.MEETING


@inline_kernel
def use_warehouse(state: State, player: Player, action: int) -> int:
    if action == do.FILL_CART:
        player.goods[places.warehouse_good(state.turn.acting_at)] = player.capacity
        if has_tile(player, pieces.SPICE):
            return phases.BUYING_EXTRA
    elif action != do.DONE:
        player.lira -= pieces.FEE
        gain_goods(player, action - do.TAKE, 1)
    return phases.MEETING


@inline_kernel
def use_caravansary(state: State, player: Player, action: int) -> int:
    if state.phase == phases.DISCARDING:
        spend_card(state, player, action - do.DISCARD)
        return phases.MEETING
    if action == do.DRAW_FROM_DECK:
        draw_from_deck(state, player)
    else:
        draw_from_pile(state, player)
    return phases.DRAWING if state.phase == phases.ACTING else phases.DISCARDING


@inline_kernel
def use_fountain(player: Player, action: int) -> int:
    if action == do.BRING_BACK_ALL:
        places.gather_all(player)
    elif action != do.DONE:
        bring_back(player, action - do.BRING_BACK_FROM)
        return phases.GATHERING
    return phases.MEETING


@inline_kernel
def gamble(state: State, player: Player, action: int) -> int:
    """The Tea House and the Black Market."""
    turn = state.turn
    if state.phase == phases.CHOOSING_GOOD:
        gain_goods(player, action - do.TAKE, 1)
        return phases.MEETING
    if state.phase == phases.ACTING:
        if turn.acting_at == pieces.TEA_HOUSE:
            turn.call = pieces.LOWEST_CALL + action - do.CALL
        places.throw_dice(state)
        if has_tile(player, pieces.FABRIC):
            return phases.ADJUSTING_DICE
    elif action == do.ROLL_AGAIN:
        places.throw_dice(state)
    elif action != do.KEEP_DICE:
        turn.roll[action - do.TURN_LOWER_DIE] = pieces.TURNED_DIE
    rolled = turn.roll[0] + turn.roll[1]
    if turn.acting_at == pieces.TEA_HOUSE:
        gain_lira(player, places.tea_house_prize(turn.call, rolled))
        return phases.MEETING
    gain_goods(player, pieces.JEWELRY, pieces.JEWELRY_FOR_ROLL[rolled])
    return phases.CHOOSING_GOOD


@inline_kernel
def use_market(state: State, player: Player, action: int) -> int:
    if action == do.SELL_ALL:
        for good in range(pieces.NUM_GOODS):
            places.sell(state, player, good, places.still_sellable(state, player, good))
    elif action != do.DONE:
        places.sell(state, player, action - do.SELL, 1)
        return phases.SELLING
    places.close_sale(state, player)
    return phases.MEETING


@inline_kernel
def serve_sultan(state: State, player: Player, action: int) -> int:
    if state.phase == phases.GIVING:
        player.goods[action - do.GIVE] -= 1
        state.turn.owed -= 1
    else:
        places.deliver_named_goods(state, player)
    if state.turn.owed > 0:
        return phases.GIVING
    places.take_sultans_ruby(state, player)
    state.turn.may_repeat = True
    return phases.MEETING
