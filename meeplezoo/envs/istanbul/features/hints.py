"""Istanbul's hints: what each legal action leads to, by the rules and in plain quantities."""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Hints
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.envs.istanbul.features import odds
from meeplezoo.envs.istanbul.features.observation import seat_after
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.pieces import MAX_PLAYERS, NUM_GOODS, PLACES
from meeplezoo.envs.istanbul.rules.state import Player

_FEATURES = 16
(_KIND, _POSSIBLE, _LIRA, _GOODS, _RUBY, _FEES, _COSTS_CARD, _STACK, _FAMILIES, _GOVERNOR) = range(
    10
)
_SMUGGLER, _NEAR_ASSISTANTS, _NEAR_FOUNTAIN, _NEAR_DEALER, _NEAR_SULTAN, _NEAR_TILE = range(10, 16)
_STOP, _BRING_BACK, _SEND_FAMILY, _GOOD = range(PLACES + 1, PLACES + 5)  # Moves are 1 to 16.
_NEEDS = 6

LAYOUT = Layout(
    [
        Field(
            "needs",
            (MAX_PLAYERS, _NEEDS),
            "By seat: rubies to go, lira short of the dealer's price, goods short for the Sultan, "
            "tiles within reach, and goods that the Large and Small Market would buy",
            high=24,
            typical=(4, 12, 4, 1, 4, 4),
        ),
        Field("places_near", (PLACES,), "The places one move from the observer's merchant"),
        Field(
            "previews",
            (do.NUM_ACTIONS, _FEATURES),
            "For a legal action that names a place: its kind, whether one can act there, the "
            "lira, goods and rubies to be had, the fees, a card spent, the stack afterwards, who "
            "is there, and what is one move further",
            high=31,
            typical=(1, 1, 10, 3, 1, 3, 1, 3, 1, 1, 1, 2, 1, 1, 1, 1),
        ),
    ]
)
AT = LAYOUT.starts()


@kernel
def write_hints(state: State, seat: int, out: Any) -> None:
    for row in range(state.num_players):
        _write_needs(
            state, state.players[seat_after(state, seat, row)], out[AT.needs + row * _NEEDS :]
        )
    player = state.players[seat]
    bits.write_flags(out, AT.places_near, state.near[player.merchant] >> 1, PLACES)
    action = next_legal(state, NO_ACTION) if seat == state.player else NO_ACTION
    while action != NO_ACTION:
        _preview(state, player, action, out[AT.previews + action * _FEATURES :])
        action = next_legal(state, action)


@inline_kernel
def _tiles_within_reach(state: State, player: Player) -> int:
    small = places.tiles_within_reach(state, player, pieces.SMALL_MOSQUE)
    return small | places.tiles_within_reach(state, player, pieces.GREAT_MOSQUE)


@kernel
def _sellable(state: State, player: Player, market: int) -> int:
    count = 0
    for good in range(NUM_GOODS):
        count += min(player.goods[good], places.demand(state, market, good))
    return count


@inline_kernel
def _write_needs(state: State, player: Player, out: Any) -> None:
    out[0] = max(0, pieces.RUBIES_TO_END[state.num_players] - player.rubies)
    out[1] = max(0, state.gemstone_price - player.lira)
    out[2] = places.goods_short_for_sultan(state, player)
    out[3] = bits.count(_tiles_within_reach(state, player))
    out[4] = _sellable(state, player, pieces.LARGE_MARKET)
    out[5] = _sellable(state, player, pieces.SMALL_MARKET)


@inline_kernel
def _preview(state: State, player: Player, action: int, out: Any) -> None:
    if action == do.END_TURN or action == do.SKIP_ACTION or action == do.BRING_BACK_ALL:
        return
    if action < do.PAY:
        group, place = action // PLACES, action % PLACES + 1
        if action <= do.MOVE_TO + PLACES:
            out[_KIND] = place
            _preview_move(state, player, place, out)
        elif action > do.SEND_FAMILY_TO:
            out[_KIND] = _SEND_FAMILY
            _preview_action(state, player, place, player.lira, out)
        else:
            out[_KIND] = _STOP if group == 1 else _BRING_BACK
            out[_COSTS_CARD] = state.near[player.merchant] >> place & 1 == 0
            out[_NEAR_FOUNTAIN] = state.near[place] >> pieces.FOUNTAIN & 1
    elif do.KEEP_DICE <= action <= do.ROLL_AGAIN:
        out[_LIRA] = round(2 * odds.dice_outcome(state, action))
    elif do.CALL <= action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
        out[_LIRA] = round(4 * odds.AVERAGE_LIRA[call, player.tiles & 1])
        out[_RUBY] = player.lira + pieces.FEE < state.gemstone_price <= player.lira + call
    else:
        for first in (do.SELL, do.TAKE, do.GIVE, do.SMUGGLE, do.PLAY_GOOD_CARD):
            if first <= action < first + NUM_GOODS:
                _preview_good(
                    state, player, action - first, first == do.SELL or first == do.GIVE, out
                )


@inline_kernel
def _preview_good(state: State, player: Player, good: int, gives: bool, out: Any) -> None:
    count = player.goods[good] + (0 if gives else 1)
    out[_KIND] = _GOOD + gives
    out[_POSSIBLE] = count <= player.capacity
    out[_GOODS] = count
    out[_NEAR_SULTAN] = count <= pieces.SULTAN_DEMANDS[state.sultan_demand, good]
    out[_NEAR_TILE] = not bazaar.has_tile(player, good) and count == places.tile_on_top(state, good)
    for market in (pieces.LARGE_MARKET, pieces.SMALL_MARKET):
        out[_LIRA] += 5 * (count <= places.demand(state, market, good))


@inline_kernel
def _preview_move(state: State, player: Player, place: int, out: Any) -> None:
    fees = pieces.FEE * bazaar.merchants_to_pay(state, state.player, place)
    lira = player.lira + pieces.LIRA_ON_CARD * player.cards[pieces.LIRA_CARD] - fees
    if lira >= 0:
        _preview_action(state, player, place, lira, out)
    near = state.near[place]
    out[_FEES] = fees
    out[_COSTS_CARD] = state.near[player.merchant] >> place & 1 == 0
    rejoins = player.assistants >> place & 1
    out[_STACK] = player.stack + (1 if rejoins else 0 if place == pieces.FOUNTAIN else -1)
    out[_FAMILIES] = bits.count(bazaar.family_to_catch(state, state.player, place))
    out[_GOVERNOR] = state.governor == place
    out[_SMUGGLER] = state.smuggler == place
    out[_NEAR_ASSISTANTS] = bits.count(near & player.assistants)
    out[_NEAR_FOUNTAIN] = near >> pieces.FOUNTAIN & 1
    if near >> pieces.GEMSTONE_DEALER & 1:
        out[_NEAR_DEALER] = state.gemstone_price <= min(
            lira + out[_LIRA], pieces.LAST_GEMSTONE_PRICE
        )
    if near >> pieces.SULTANS_PALACE & 1:
        out[_NEAR_SULTAN] = places.goods_short_for_sultan(state, player) <= min(out[_GOODS], 1)
    for mosque in (pieces.SMALL_MOSQUE, pieces.GREAT_MOSQUE):
        if near >> mosque & 1 and places.tiles_within_reach(state, player, mosque):
            out[_NEAR_TILE] = 1


@kernel
def _preview_action(state: State, player: Player, place: int, lira: int, out: Any) -> None:
    possible, gained, goods, ruby = True, 0, 0, False
    if place == pieces.WAINWRIGHT:
        possible = lira >= pieces.EXTENSION_PRICE and player.capacity < pieces.FULL_CAPACITY
        ruby = possible and player.capacity == pieces.FULL_CAPACITY - 1
    elif place <= pieces.FRUIT_WAREHOUSE:
        goods = player.capacity - player.goods[place - pieces.FABRIC_WAREHOUSE]
    elif place == pieces.POST_OFFICE:
        gained = pieces.MAIL[state.mail, pieces.MAIL_LIRA]
        for good in range(NUM_GOODS):
            goods += min(pieces.MAIL[state.mail, good], player.capacity - player.goods[good])
    elif place == pieces.FOUNTAIN:
        goods = bits.count(player.assistants)
    elif place == pieces.BLACK_MARKET:
        goods = 1 + min(1 + (player.tiles & 1), player.capacity - player.goods[pieces.JEWELRY])
    elif place == pieces.TEA_HOUSE:
        gained = round(odds.BEST_AVERAGE_LIRA[player.tiles & 1])
    elif place == pieces.LARGE_MARKET or place == pieces.SMALL_MARKET:
        sold = _sellable(state, player, place)
        if place == pieces.SMALL_MARKET and player.cards[pieces.MARKET_CARD]:
            sold = min(bazaar.count_goods(player), pieces.MOST_SOLD)
        possible, gained = sold > 0, pieces.SALE_PRICES[place - pieces.LARGE_MARKET, sold]
    elif place == pieces.POLICE_STATION:
        possible = player.family == place
    elif place == pieces.SULTANS_PALACE:
        short = places.goods_short_for_sultan(state, player) - player.cards[pieces.GOOD_CARD]
        ruby = possible = short <= 0 and state.sultan_demand <= pieces.LAST_SULTAN_DEMAND
    elif place == pieces.GEMSTONE_DEALER:
        ruby = possible = state.gemstone_price <= min(lira, pieces.LAST_GEMSTONE_PRICE)
    elif place != pieces.CARAVANSARY:
        tiles = places.tiles_within_reach(state, player, place)
        possible = tiles != 0
        ruby = possible and places.completes_mosque(player, bits.first(tiles))
    out[_POSSIBLE], out[_LIRA], out[_GOODS], out[_RUBY] = possible, gained, goods, ruby


HINTS = Hints(
    LAYOUT,
    write_hints,
    network_fields=(
        *("seats", "seat_number", "merchants", "families", "assistants", "stacks", "lira"),
        *("rubies", "capacities", "goods", "tiles", "hand_sizes", "hand", "governor", "smuggler"),
        *("neutrals", "mail", "demands", "sultan_demand", "gemstone_price", "mosque_tiles"),
        *("top_discards", "phase", "acting_at", "turn_flags", "sold", "needs", "places_near"),
    ),
)
