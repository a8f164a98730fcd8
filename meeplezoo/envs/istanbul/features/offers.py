"""What acting at a place would give, for the hints and the priors alike."""

from typing import NamedTuple

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.features import odds
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.state import Player

_BITS_PER_GOOD, _ZERO = 4, 8


class Means(NamedTuple):
    """What a player would bring to a place, beyond the cart."""

    lira: int
    #: Cards for a good, which count at the Sultan's Palace.
    good_cards: int
    has_market_card: bool


class Offer(NamedTuple):
    possible: bool
    #: Lira gained, on average at the Tea House. Prices are not taken off.
    lira: float
    #: The goods gained or sold that involve no choice and no dice; see `change_in`.
    goods: int
    ruby: bool


_NO_GOODS = sum(_ZERO << _BITS_PER_GOOD * good for good in range(pieces.NUM_GOODS))


@inline_kernel
def change_in(offer: Offer, good: int) -> int:
    """Compiled code has no small arrays to return, so the four changes share one integer."""
    return (offer.goods >> _BITS_PER_GOOD * good & (1 << _BITS_PER_GOOD) - 1) - _ZERO


@inline_kernel
def _change(good: int, count: int) -> int:
    return np.int64(count) * (1 << _BITS_PER_GOOD * good)  # type: ignore[return-value]


@inline_kernel
def room_for(player: Player, good: int) -> int:
    return player.capacity - player.goods[good]


@inline_kernel
def luck(player: Player) -> int:
    """The column of the tables of odds."""
    return 1 if bazaar.has_tile(player, pieces.FABRIC) else 0


@inline_kernel
def without_cards(player: Player) -> Means:
    return Means(player.lira + 0, 0, False)


@inline_kernel
def with_cards(player: Player, fees: int) -> Means:
    lira = player.lira + pieces.LIRA_ON_CARD * player.cards[pieces.LIRA_CARD] - fees
    return Means(lira, player.cards[pieces.GOOD_CARD] + 0, player.cards[pieces.MARKET_CARD] > 0)


@inline_kernel
def offer_at(state: State, player: Player, place: int, means: Means) -> Offer:
    possible, lira, goods, ruby = True, 0.0, _NO_GOODS, False
    if place == pieces.WAINWRIGHT:
        possible = places.can_extend_cart(player, means.lira)
        ruby = possible and player.capacity == pieces.FULL_CAPACITY - 1
    elif place <= pieces.FRUIT_WAREHOUSE:
        good = place - pieces.FABRIC_WAREHOUSE
        goods += _change(good, room_for(player, good))
    elif place == pieces.POST_OFFICE:
        lira += pieces.MAIL[state.mail, pieces.MAIL_LIRA]
        for good in range(pieces.NUM_GOODS):
            goods += _change(good, min(pieces.MAIL[state.mail, good], room_for(player, good)))
    elif place == pieces.CARAVANSARY:
        possible = places.can_draw_two(state)
    elif place == pieces.FOUNTAIN:
        possible = player.assistants != 0
    elif place == pieces.TEA_HOUSE:
        lira = odds.BEST_AVERAGE_LIRA[luck(player)]
    elif place == pieces.LARGE_MARKET or place == pieces.SMALL_MARKET:
        anything, sold = means.has_market_card and place == pieces.SMALL_MARKET, 0
        for good in range(pieces.NUM_GOODS):
            wanted = pieces.MOST_SOLD - sold if anything else places.demand(state, place, good)
            count = min(player.goods[good], wanted)
            goods, sold = goods - _change(good, count), sold + count
        possible = sold > 0
        lira += pieces.SALE_PRICES[place - pieces.LARGE_MARKET, sold]
    elif place == pieces.POLICE_STATION:
        possible = player.family == place
    elif place == pieces.SULTANS_PALACE:
        ruby = possible = could_deliver(state, player, means.good_cards)
    elif place == pieces.GEMSTONE_DEALER:
        ruby = possible = places.can_buy_ruby(state, means.lira)
    elif place != pieces.BLACK_MARKET:
        tiles = places.tiles_within_reach(state, player, place)
        possible = tiles != 0
        ruby = possible and places.completes_mosque(player, bits.first(tiles))
    return Offer(possible, lira, goods, ruby)


@kernel
def could_deliver(state: State, player: Player, more_goods: int) -> bool:
    """With that many more goods of the player's choice, as far as the cart holds them."""
    most = min(pieces.LAST_SULTAN_DEMAND, pieces.NUM_GOODS * player.capacity)
    return (
        state.sultan_demand <= most and places.goods_short_for_sultan(state, player) <= more_goods
    )


@kernel
def sellable(state: State, player: Player, market: int) -> int:
    offer, count = offer_at(state, player, market, without_cards(player)), 0
    for good in range(pieces.NUM_GOODS):
        count -= change_in(offer, good)
    return count
