"""What acting at a place would give, for the hints and the priors alike."""

from typing import NamedTuple

import numpy as np

from meeplezoo.core.compiling import inline_kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.features import odds
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.state import Player

# Compiled code cannot return a small array, so the changes in the four goods share one integer.
# Each takes four bits, in which _ZERO stands for no change.
_BITS_PER_GOOD, _ZERO = 4, 8
_ONE_GOOD = (1 << _BITS_PER_GOOD) - 1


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
    """How many of a good the offer gives, or takes if negative."""
    return ((offer.goods >> (_BITS_PER_GOOD * good)) & _ONE_GOOD) - _ZERO


@inline_kernel
def _change(good: int, count: int) -> int:
    return np.int64(count) * (1 << _BITS_PER_GOOD * good)  # type: ignore[return-value]


@inline_kernel
def luck(player: Player) -> int:
    """The column of the tables in `odds`: 1 with the fabric tile, which changes dice."""
    return 1 if bazaar.has_tile(player, pieces.FABRIC) else 0


@inline_kernel
def without_cards(player: Player) -> Means:
    # Adding 0 widens a field to int64, so that every Means has the same compiled type.
    return Means(lira=player.lira + 0, good_cards=0, has_market_card=False)


@inline_kernel
def with_cards(player: Player, fees: int) -> Means:
    lira = player.lira + pieces.LIRA_ON_CARD * player.cards[pieces.LIRA_CARD] - fees
    return Means(
        lira=lira,
        good_cards=player.cards[pieces.GOOD_CARD] + 0,
        has_market_card=player.cards[pieces.MARKET_CARD] > 0,
    )


@inline_kernel
def offer_at(state: State, player: Player, place: int, means: Means) -> Offer:
    possible, lira, goods, ruby = True, 0.0, _NO_GOODS, False
    if place == pieces.WAINWRIGHT:
        possible = places.can_extend_cart(player, means.lira)
        ruby = possible and places.completes_cart(player)
    elif place <= pieces.FRUIT_WAREHOUSE:
        good = places.warehouse_good(place)
        goods += _change(good, bazaar.room_for(player, good))
    elif place == pieces.POST_OFFICE:
        lira += pieces.MAIL[state.mail, pieces.MAIL_LIRA]
        for good in range(pieces.NUM_GOODS):
            goods += _change(
                good, min(pieces.MAIL[state.mail, good], bazaar.room_for(player, good))
            )
    elif place == pieces.CARAVANSARY:
        possible = places.can_draw_two(state)
    elif place == pieces.FOUNTAIN:
        possible = player.assistants != 0
    elif place == pieces.TEA_HOUSE:
        lira = odds.BEST_AVERAGE_LIRA[luck(player)]
    elif places.is_market(place):
        sells_any = means.has_market_card and place == pieces.SMALL_MARKET
        sold = 0
        for good in range(pieces.NUM_GOODS):
            wanted = pieces.MOST_SOLD - sold if sells_any else places.demand(state, place, good)
            count = min(player.goods[good], wanted)
            goods -= _change(good, count)
            sold += count
        possible = sold > 0
        lira += places.sale_price(place, sold)
    elif place == pieces.POLICE_STATION:
        possible = player.family == place
    elif place == pieces.SULTANS_PALACE:
        ruby = possible = places.could_deliver(state, player, means.good_cards)
    elif place == pieces.GEMSTONE_DEALER:
        ruby = possible = places.can_buy_ruby(state, means.lira)
    elif places.is_mosque(place):
        tiles = places.tiles_within_reach(state, player, place)
        possible = tiles != 0
        ruby = possible and places.completes_mosque(player, bits.first(tiles))
    return Offer(possible, lira, goods, ruby)
