"""The sixteen places: what each asks for, and what it gives."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules.bazaar import (
    cards_on_table,
    count_goods,
    gain_goods,
    gain_lira,
    has_tile,
    roll_die,
)
from meeplezoo.envs.istanbul.rules.pieces import (
    ANY_GOOD,
    DEMAND_TILES,
    DEMANDS,
    EXTENSION_PRICE,
    FABRIC,
    FABRIC_WAREHOUSE,
    FRUIT,
    FRUIT_WAREHOUSE,
    FULL_CAPACITY,
    GEMSTONE_CARD,
    GEMSTONE_DEALER,
    GREAT_MOSQUE,
    JEWELRY,
    LARGE_MARKET,
    LAST_GEMSTONE_PRICE,
    LAST_SULTAN_DEMAND,
    MAIL,
    MAIL_LIRA,
    MAIL_OFFERS,
    MOSQUE_STACKS,
    MOST_SOLD,
    NUM_GOODS,
    POST_CARD,
    SALE_PRICES,
    SMALL_MARKET,
    SMALL_MOSQUE,
    SULTAN_CARD,
    SULTAN_DEMANDS,
    SULTANS_PALACE,
    TEA_HOUSE_CONSOLATION,
)
from meeplezoo.envs.istanbul.rules.state import Player


@inline_kernel
def is_warehouse(place: int) -> bool:
    return FABRIC_WAREHOUSE <= place <= FRUIT_WAREHOUSE


@inline_kernel
def is_market(place: int) -> bool:
    return place == LARGE_MARKET or place == SMALL_MARKET


@inline_kernel
def is_mosque(place: int) -> bool:
    return place == SMALL_MOSQUE or place == GREAT_MOSQUE


@inline_kernel
def warehouse_good(warehouse: int) -> int:
    return warehouse - FABRIC_WAREHOUSE


@inline_kernel
def cart_can_grow(player: Player) -> bool:
    return player.capacity < FULL_CAPACITY


@inline_kernel
def can_extend_cart(player: Player, lira: int) -> bool:
    return lira >= EXTENSION_PRICE and cart_can_grow(player)


@inline_kernel
def completes_cart(player: Player) -> bool:
    """Whether the next extension is the last, which brings a ruby."""
    return player.capacity == FULL_CAPACITY - 1


@inline_kernel
def extend_cart(player: Player) -> None:
    player.lira -= EXTENSION_PRICE
    if completes_cart(player):
        player.rubies += 1
    player.capacity += 1


@kernel
def collect_mail(state: State, player: Player) -> None:
    for good in range(NUM_GOODS):
        gain_goods(player, good, MAIL[state.mail, good])
    gain_lira(player, MAIL[state.mail, MAIL_LIRA])
    state.mail = (state.mail + 1) % MAIL_OFFERS


@inline_kernel
def can_draw_two(state: State) -> bool:
    return cards_on_table(state) >= 2


@kernel
def throw_dice(state: State) -> None:
    first, second = roll_die(state), roll_die(state)
    state.turn.roll[0], state.turn.roll[1] = min(first, second), max(first, second)


@inline_kernel
def tea_house_prize(call: int, rolled: int) -> int:
    return call if rolled >= call else TEA_HOUSE_CONSOLATION


@inline_kernel
def demand(state: State, place: int, good: int) -> int:
    market = place - LARGE_MARKET
    return DEMANDS[market, state.demand_tiles[market, 0], good]


@inline_kernel
def count_in_demand(state: State, player: Player, market: int) -> int:
    """How many of the player's goods a market would buy, without a card."""
    total = 0
    for good in range(NUM_GOODS):
        total += min(player.goods[good], demand(state, market, good))
    return total


@inline_kernel
def sale_price(market: int, count: int) -> int:
    return SALE_PRICES[market - LARGE_MARKET, count]


@inline_kernel
def count_sold(state: State) -> int:
    total = 0
    for good in range(NUM_GOODS):
        total += state.turn.sold[good]
    return total


@inline_kernel
def still_sellable(state: State, player: Player, good: int) -> int:
    turn = state.turn
    if turn.sells_anything:
        return min(player.goods[good], MOST_SOLD - count_sold(state))
    return min(player.goods[good], demand(state, turn.acting_at, good) - turn.sold[good])


@inline_kernel
def sell(state: State, player: Player, good: int, count: int) -> None:
    player.goods[good] -= count
    state.turn.sold[good] += count


@kernel
def close_sale(state: State, player: Player) -> None:
    market = state.turn.acting_at - LARGE_MARKET
    gain_lira(player, sale_price(state.turn.acting_at, count_sold(state)))
    used = state.demand_tiles[market, 0]
    for depth in range(DEMAND_TILES - 1):
        state.demand_tiles[market, depth] = state.demand_tiles[market, depth + 1]
    state.demand_tiles[market, DEMAND_TILES - 1] = used
    state.demands_unseen[market] = max(0, state.demands_unseen[market] - 1)
    state.turn.sells_anything = False
    for good in range(NUM_GOODS):
        state.turn.sold[good] = 0


@inline_kernel
def sultan_has_rubies(state: State) -> bool:
    return state.sultan_demand <= LAST_SULTAN_DEMAND


@inline_kernel
def sultan_wants(state: State, good: int) -> int:
    """How many of a good, or of ANY_GOOD, the next ruby takes."""
    return SULTAN_DEMANDS[state.sultan_demand, good]


@kernel
def goods_short_for_sultan(state: State, player: Player) -> int:
    short = 0
    for good in range(NUM_GOODS):
        short += max(0, sultan_wants(state, good) - player.goods[good])
    return max(short, state.sultan_demand - count_goods(player))


@inline_kernel
def can_deliver(state: State, player: Player) -> bool:
    return sultan_has_rubies(state) and goods_short_for_sultan(state, player) == 0


@kernel
def could_deliver(state: State, player: Player, more_goods: int) -> bool:
    """With that many more goods of the player's choice, as far as the cart holds them."""
    fits_cart = state.sultan_demand <= NUM_GOODS * player.capacity
    if not (sultan_has_rubies(state) and fits_cart):
        return False
    return goods_short_for_sultan(state, player) <= more_goods


@kernel
def deliver_named_goods(state: State, player: Player) -> None:
    for good in range(NUM_GOODS):
        player.goods[good] -= sultan_wants(state, good)
    state.turn.owed = sultan_wants(state, ANY_GOOD)


@inline_kernel
def take_sultans_ruby(state: State, player: Player) -> None:
    player.rubies += 1
    state.sultan_demand += 1


@inline_kernel
def mosque_goods(mosque: int) -> tuple[int, int]:
    """The goods of a mosque's two stacks of tiles."""
    first = FABRIC if mosque == SMALL_MOSQUE else FRUIT
    return first, first + 1


@inline_kernel
def tile_on_top(state: State, good: int) -> int:
    """The number that the top tile of a mosque stack shows, or 0 when the stack is empty."""
    return MOSQUE_STACKS[state.num_players, state.tiles_taken[good]]


@inline_kernel
def can_take_tile(state: State, player: Player, good: int, held: int) -> bool:
    """With `held` of that good in the cart."""
    return not has_tile(player, good) and 0 < tile_on_top(state, good) <= held


@inline_kernel
def is_exactly_enough_for_tile(state: State, player: Player, good: int, held: int) -> bool:
    return not has_tile(player, good) and held == tile_on_top(state, good)


@kernel
def tiles_within_reach(state: State, player: Player, mosque: int) -> int:
    """A set of goods."""
    tiles = 0
    for good in mosque_goods(mosque):
        if can_take_tile(state, player, good, player.goods[good]):
            tiles |= 1 << good
    return tiles


@inline_kernel
def completes_mosque(player: Player, good: int) -> bool:
    return has_tile(player, good ^ 1)  # The other good of the same mosque.


@kernel
def take_tile(state: State, player: Player, good: int) -> None:
    player.goods[good] -= 1
    player.tiles |= 1 << good
    state.tiles_taken[good] += 1
    if completes_mosque(player, good):
        player.rubies += 1
    if good == JEWELRY:
        player.stack += 1


@inline_kernel
def dealer_has_rubies(state: State) -> bool:
    return state.gemstone_price <= LAST_GEMSTONE_PRICE


@inline_kernel
def can_buy_ruby(state: State, lira: int) -> bool:
    return dealer_has_rubies(state) and lira >= state.gemstone_price


@inline_kernel
def buy_ruby(state: State, player: Player) -> None:
    player.lira -= state.gemstone_price
    player.rubies += 1
    state.gemstone_price += 1


@inline_kernel
def gather_all(player: Player) -> None:
    player.stack += bits.count(player.assistants)
    player.assistants = 0


@inline_kernel
def repeat_card(place: int) -> int:
    """The card to act once more at the Sultan's Palace, the Gemstone Dealer or the Post Office."""
    if place == SULTANS_PALACE:
        return SULTAN_CARD
    return GEMSTONE_CARD if place == GEMSTONE_DEALER else POST_CARD


@inline_kernel
def has_card_to_repeat(state: State, player: Player) -> bool:
    """The action just taken may be repeated, and the player holds the card for that."""
    return state.turn.may_repeat and player.cards[repeat_card(state.turn.acting_at)] > 0
