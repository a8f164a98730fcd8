"""The rule-based players' static evaluation: what things are worth, in lira."""

from typing import NamedTuple

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.bazaar import has_tile, steps_between
from meeplezoo.envs.istanbul.rules.state import Player


class Weights(NamedTuple):
    ruby: float
    good: float
    jewelry: float
    #: The share of its value that a good keeps beyond the second of its kind.
    surplus_good: float
    #: Likewise for lira beyond the price of two rubies.
    surplus_lira: float
    card: float
    #: For each assistant with the merchant, and for each within one move of it.
    stack: float
    nearby_assistant: float
    family_at_home: float
    #: For each step from the Fountain.
    remoteness: float
    #: These are for the whole game, and shrink as the rubies come in.
    extension: float
    fabric_tile: float
    spice_tile: float
    fruit_tile: float
    jewelry_tile: float
    #: Progress towards a ruby: each extension, a lone mosque tile, the goods for a tile,
    #: the Sultan's goods, the dealer's price.
    towards_cart: float
    towards_mosque: float
    towards_tile: float
    towards_sultan: float
    towards_gemstone: float


# A money player sees no point in carts or mosques.
MONEY = Weights(
    ruby=45.0,
    good=1.8,
    jewelry=2.6,
    surplus_good=1.0,
    surplus_lira=1.0,
    card=2.5,
    stack=1.0,
    nearby_assistant=0.0,
    family_at_home=0.0,
    remoteness=0.0,
    extension=0.0,
    fabric_tile=0.0,
    spice_tile=0.0,
    fruit_tile=0.0,
    jewelry_tile=0.0,
    towards_cart=0.0,
    towards_mosque=0.0,
    towards_tile=0.0,
    towards_sultan=0.0,
    towards_gemstone=0.0,
)

EXPERT = Weights(
    ruby=32.0,
    good=2.0,
    jewelry=3.2,
    surplus_good=0.8,
    surplus_lira=0.5,
    card=3.5,
    stack=1.2,
    nearby_assistant=0.6,
    family_at_home=2.0,
    remoteness=0.3,
    extension=6.0,
    fabric_tile=6.0,
    spice_tile=4.0,
    fruit_tile=4.0,
    jewelry_tile=4.0,
    towards_cart=7.0,
    towards_mosque=9.0,
    towards_tile=2.0,
    towards_sultan=4.0,
    towards_gemstone=3.0,
)


@inline_kernel
def nth_good_value(weights: Weights, good: int, count: int) -> float:
    value = weights.jewelry if good == pieces.JEWELRY else weights.good
    return value if count <= 2 else value * weights.surplus_good


@kernel
def goods_value(weights: Weights, player: Player, good: int, change: int) -> float:
    """The worth of gaining goods, as far as they fit, or of losing them."""
    held, value = player.goods[good], 0.0
    for count in range(held + 1, min(held + change, player.capacity) + 1):
        value += nth_good_value(weights, good, count)
    for count in range(held + change + 1, held + 1):
        value -= nth_good_value(weights, good, count)
    return value


@inline_kernel
def game_left(state: State, player: Player) -> float:
    return bazaar.rubies_to_go(state, player) / pieces.RUBIES_TO_END[state.num_players]


@inline_kernel
def tile_value(weights: Weights, good: int) -> float:
    by_good = weights.fabric_tile, weights.spice_tile, weights.fruit_tile, weights.jewelry_tile
    return by_good[good]


@kernel
def worth(state: State, seat: int, weights: Weights) -> float:
    """All that a seat owns. It counts cards, not their kinds, so any seat may know it."""
    player = state.players[seat]
    left = game_left(state, player)
    if left == 0:  # Only the tie-breaks still matter.
        return weights.ruby * (player.rubies + 2) + 0.3 * min(player.lira, 50)
    useful_lira = min(player.lira, 2 * state.gemstone_price)
    total = weights.ruby * player.rubies + weights.card * min(player.hand_size, 6)
    total += useful_lira + weights.surplus_lira * min(player.lira - useful_lira, 40)
    total += weights.stack * player.stack
    total += weights.nearby_assistant * bits.count(player.assistants & state.near[player.merchant])
    total += weights.family_at_home * (player.family == pieces.POLICE_STATION)
    total -= weights.remoteness * steps_between(state, player.merchant, pieces.FOUNTAIN)
    extensions = player.capacity - pieces.FIRST_CAPACITY
    total += weights.extension * extensions * left
    if places.cart_can_grow(player):
        total += weights.towards_cart * extensions
    for good in range(pieces.NUM_GOODS):
        total -= goods_value(weights, player, good, -player.goods[good])
        if has_tile(player, good):
            total += tile_value(weights, good) * left
            total += weights.towards_mosque * (not places.completes_mosque(player, good))
        elif places.can_take_tile(state, player, good, player.goods[good]):
            total += weights.towards_tile
    if places.sultan_has_rubies(state):
        total += weights.towards_sultan / (1 + places.goods_short_for_sultan(state, player))
    return total + weights.towards_gemstone * places.can_buy_ruby(state, player.lira)
