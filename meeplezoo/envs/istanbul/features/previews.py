"""A preview of each legal action of Istanbul: what playing it leads to."""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field
from meeplezoo.core.memory import copy_into, spare_record
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.features import odds, offers
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.pieces import NUM_GOODS, PLACES
from meeplezoo.envs.istanbul.rules.state import Player

FEATURES = 16
KIND, POSSIBLE, LIRA, GOODS, RUBY, FEES, COSTS_CARD, STACK, FAMILIES, GOVERNOR = range(10)
SMUGGLER, NEAR_ASSISTANTS, NEAR_FOUNTAIN, NEAR_DEALER, NEAR_SULTAN, NEAR_TILE = range(10, 16)
STOP, BRING_BACK, SEND_FAMILY, GAIN_GOOD, GIVE_GOOD = range(PLACES + 1, PLACES + 6)  # After moves.

PREVIEWS = Field(
    "previews",
    (do.NUM_ACTIONS, FEATURES),
    "For a legal action that names a place: its kind, whether one can act there, the "
    "lira, goods and rubies to be had, the fees, a card spent, the stack afterwards, who "
    "is there, and what is one move further",
    high=31,
    typical=(1, 1, 10, 3, 1, 3, 1, 3, 1, 1, 1, 2, 1, 1, 1, 1),
    columns=(
        "kind",
        "possible",
        "lira",
        "goods",
        "ruby",
        "fees",
        "costs_card",
        "stack",
        "families",
        "governor",
        "smuggler",
        "near_assistants",
        "near_fountain",
        "near_dealer",
        "near_sultan",
        "near_tile",
    ),
)


@inline_kernel
def place_of(action: int) -> int:
    return action % PLACES + 1


@inline_kernel
def good_of(action: int) -> int:
    """The good that an action takes or gives, or -1."""
    for first in (do.SELL, do.TAKE, do.GIVE, do.SMUGGLE, do.PLAY_GOOD_CARD):
        if first <= action < first + NUM_GOODS:
            return action - first
    return -1


@kernel
def preview(state: State, player: Player, action: int, out: Any) -> None:
    if action == do.END_TURN or action == do.SKIP_ACTION or action == do.BRING_BACK_ALL:
        return
    place = place_of(action)
    if action <= do.MOVE_TO + PLACES:
        out[KIND] = place
        _preview_move(state, player, place, out)
    elif action <= do.SEND_FAMILY_TO:
        stops = action <= do.STOP_AT + PLACES
        out[KIND] = STOP if stops else BRING_BACK
        out[COSTS_CARD] = stops and not bazaar.is_near(state, player.merchant, place)
        out[NEAR_FOUNTAIN] = bazaar.is_near(state, place, pieces.FOUNTAIN)
    elif action < do.PAY:
        out[KIND] = SEND_FAMILY
        _preview_place(state, player, place, offers.with_cards(player, 0), out)
    elif do.KEEP_DICE <= action <= do.ROLL_AGAIN:
        out[LIRA] = round(2 * odds.dice_outcome(state, action))
    elif do.CALL <= action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
        out[LIRA] = round(4 * odds.AVERAGE_LIRA[call, offers.luck(player)])
        anyway = places.can_buy_ruby(state, player.lira + pieces.TEA_HOUSE_CONSOLATION)
        out[RUBY] = places.can_buy_ruby(state, player.lira + call) and not anyway
    elif good_of(action) >= 0:
        gives = action < do.TAKE or do.GIVE <= action < do.CALL
        preview_good(state, player, good_of(action), gives, True, out)


@inline_kernel
def preview_good(
    state: State, player: Player, good: int, gives: bool, exact: bool, out: Any
) -> None:
    """Which places want this good. Unless `exact`, also if the cart has no room for it."""
    count = player.goods[good] + (0 if gives else 1)
    out[KIND] = GIVE_GOOD if gives else GAIN_GOOD
    out[POSSIBLE] = count <= player.capacity
    if exact and count > player.capacity:
        out[GOODS] = player.capacity
        return
    out[GOODS] = count
    on_sale = not exact or places.sultan_has_rubies(state)
    out[NEAR_SULTAN] = on_sale and count <= places.sultan_wants(state, good)
    out[NEAR_TILE] = places.is_exactly_enough_for_tile(state, player, good, count)
    out[LIRA] = 0
    for market in (pieces.LARGE_MARKET, pieces.SMALL_MARKET):
        out[LIRA] += 5 * (count <= places.demand(state, market, good))


@inline_kernel
def _preview_move(state: State, player: Player, place: int, out: Any) -> None:
    fees = bazaar.fees_at(state, place)
    means, near = offers.with_cards(player, fees), state.near[place]
    afterwards = spare_record(player)
    copy_into(afterwards, player)
    if means.lira >= 0:
        offer = _preview_place(state, player, place, means, out)
        for good in range(NUM_GOODS):
            afterwards.goods[good] += max(0, offers.change_in(offer, good))
    out[FEES] = fees
    out[COSTS_CARD] = not bazaar.is_near(state, player.merchant, place)
    out[STACK] = player.stack
    if bazaar.has_assistant_at(player, place):
        out[STACK] += 1
    elif bazaar.needs_assistant(player, place):
        out[STACK] -= 1
    out[FAMILIES] = bits.count(bazaar.family_to_catch(state, state.player, place))
    out[GOVERNOR] = state.governor == place
    out[SMUGGLER] = state.smuggler == place
    out[NEAR_ASSISTANTS] = bits.count(near & player.assistants)
    out[NEAR_FOUNTAIN] = near >> pieces.FOUNTAIN & 1
    if near >> pieces.GEMSTONE_DEALER & 1:
        out[NEAR_DEALER] = places.can_buy_ruby(state, means.lira + out[LIRA])
    if near >> pieces.SULTANS_PALACE & 1:
        has_jewelry = places.sultan_wants(state, pieces.JEWELRY) <= player.goods[pieces.JEWELRY]
        chosen = place == pieces.BLACK_MARKET and means.lira >= 0 and has_jewelry
        chosen = chosen and _has_room_for_a_plain_good(player)
        out[NEAR_SULTAN] = places.could_deliver(state, afterwards, int(chosen))
    for mosque in (pieces.SMALL_MOSQUE, pieces.GREAT_MOSQUE):
        if near >> mosque & 1 and places.tiles_within_reach(state, player, mosque):
            out[NEAR_TILE] = 1


@inline_kernel
def _has_room_for_a_plain_good(player: Player) -> bool:
    goods = player.goods
    return min(goods[pieces.FABRIC], goods[pieces.SPICE], goods[pieces.FRUIT]) < player.capacity


@kernel
def _preview_place(
    state: State, player: Player, place: int, means: offers.Means, out: Any
) -> offers.Offer:
    offer = offers.offer_at(state, player, place, means)
    out[POSSIBLE], out[LIRA], out[RUBY] = offer.possible, round(offer.lira), offer.ruby
    for good in range(NUM_GOODS):
        out[GOODS] += max(0, offers.change_in(offer, good))
    if place == pieces.FOUNTAIN:
        out[GOODS] = bits.count(player.assistants)
    elif place == pieces.BLACK_MARKET:
        usual = round(odds.AVERAGE_JEWELRY[offers.luck(player)])
        jewelry = min(usual, bazaar.room_for(player, pieces.JEWELRY))
        out[GOODS] = _has_room_for_a_plain_good(player) + jewelry
    return offer
