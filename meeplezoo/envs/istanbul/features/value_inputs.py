"""What the value network reads of Istanbul: one seat and the bazaar, and each rival as a part.

Places are seen by their distance, so that one network serves every layout. Fields are stored
row by row, so the small factors in an index are the sizes of that field's later axes.
"""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.lookahead import Inputs, add, add_between, begin_part, inputs_dtype
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.features import offers
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import (
    family_to_catch,
    has_tile,
    rubies_to_go,
    steps_between,
)
from meeplezoo.envs.istanbul.rules.pieces import CARD_KINDS, MAX_PLAYERS, NUM_GOODS, PLACES
from meeplezoo.envs.istanbul.rules.state import Player

_LEVELS, _REACHES, _LIRA_KNOTS, _LEAD_KNOTS = 6, 4, 16, 13
_LIRA_PER_KNOT, _LEAD_PER_KNOT = 3, 12
_LOWEST_PRICE = 12  # Of a ruby at the dealer, in any version and with any number of players.
# Two of the levels: the cart holds too few goods for what is on offer, or nothing is left.
_CART_TOO_SMALL, _UNAVAILABLE = 4, 5

WHOLE = Layout(
    [
        Field("seating", (4, MAX_PLAYERS, MAX_PLAYERS), "Players, the seat, turns to wait"),
        Field("merchant", (PLACES,), "Its place"),
        Field("offers", (PLACES, _REACHES, _LEVELS), "By place: how near, and what it has"),
        Field("assistants", (PLACES, 3), "Each assistant's place, and how far it is"),
        Field("stack", (6, 4, 3), "Its size, steps to the Fountain, assistants in reach"),
        Field("lira", (_LIRA_KNOTS,), "Lira"),
        Field("lira_short", (25,), "Lira and cards less the dealer's price"),
        Field("goods", (NUM_GOODS, 4, 6), "By good and capacity, how many"),
        Field("tile_short", (NUM_GOODS, 2, 6), "By good and its partner held: goods short"),
        Field("cards", (CARD_KINDS, 3), "One, two or more of each card"),
        Field("rubies", (7, 4), "Rubies to go, and capacity"),
        Field("tiles", (16, 3), "The set of tiles, and rubies to go"),
        Field("sultan", (12, 6), "His demand, and goods short"),
        Field("price", (13, 4), "The dealer's price, and rubies to go"),
        Field("mail", (pieces.MAIL_OFFERS,), "The Post Office's offer"),
        Field("demands", (pieces.MARKETS, pieces.DEMAND_TILES), "The top tiles"),
        Field("others", (4, PLACES, 2), "Merchants, family, governor and smuggler: where, near"),
        Field("pile", (2, CARD_KINDS, 2), "Its top two cards, and whether it is near"),
        Field("finish", (4, 8), "Rubies to go, and how many of them it could pay for"),
        Field("meetings", (2 + MAX_PLAYERS,), "Still to come: governor, smuggler, how many family"),
    ]
)
PART = Layout(
    [
        Field("race", (7, 7, 2), "Rubies to go of both, and whether it sits earlier"),
        Field("order", (2, MAX_PLAYERS), "It moves first, and its turns to wait"),
        Field("lead", (3, _LEAD_KNOTS), "By its rubies to go, its worth less the seat's"),
        Field("lira", (_LIRA_KNOTS,), "Lira"),
        Field("sources", (5, _REACHES, _LEVELS), "Each source of rubies: how near, what it has"),
        Field("tiles", (16,), "The set of tiles"),
        Field("tile_short", (NUM_GOODS, 2, 6), "By good and its partner held: goods short"),
        Field("cart", (4, 4), "Capacity, and cards in hand"),
        Field("stack", (6, 2), "Its size, and the family at the Police Station"),
        Field("merchant", (PLACES,), "Its place"),
        Field("pile", (2, CARD_KINDS, 2), "Its top two cards, and whether the rival is near"),
        Field("known_cards", (CARD_KINDS,), "Those that it was seen to take"),
    ]
)
INPUTS = inputs_dtype(84 + 32 * (MAX_PLAYERS - 1), MAX_PLAYERS - 1)
AT, IN = WHOLE.starts(), PART.starts()
_SOURCES = (pieces.WAINWRIGHT, *range(pieces.SULTANS_PALACE, PLACES + 1))


@inline_kernel
def _stage(rubies_left: int) -> int:
    """0 at the last ruby, 1 with two or three to go, 2 with more."""
    return (rubies_left > 1) + (rubies_left > 3)


@inline_kernel
def _next_to_move(state: State) -> int:
    """A turn that is under way counts as taken. This may be one past the last seat."""
    return state.player + (state.phase != phases.MOVING)


@inline_kernel
def turns_taken(state: State, seat: int) -> int:
    return state.round_number - 1 + (seat < _next_to_move(state))


@inline_kernel
def _turns_to_wait(state: State, seat: int) -> int:
    wait = seat - _next_to_move(state)
    return wait + (state.num_players if wait < 0 else 0)


@inline_kernel
def _reach(state: State, player: Player, place: int) -> int:
    """0 if it can act there next turn, 1 if it is near but cannot, 2 if two moves away, else 3."""
    steps = steps_between(state, player.merchant, place)
    if 1 <= steps <= 2:
        return 1 if player.stack == 0 and bazaar.needs_assistant(player, place) else 0
    return 2 if 0 < steps <= 4 else 3


@inline_kernel
def _tile_short(state: State, player: Player, good: int) -> int:
    """The goods short for a tile, up to 3, or else _CART_TOO_SMALL or _UNAVAILABLE."""
    needed = places.tile_on_top(state, good)
    if needed == 0 or has_tile(player, good):
        return _UNAVAILABLE
    if needed > player.capacity:
        return _CART_TOO_SMALL
    return min(3, max(0, needed - player.goods[good]))


@inline_kernel
def _level(state: State, player: Player, place: int, lira: int, good_cards: int) -> int:
    """From 0 to 5: what a place has for a player, or how much the player lacks."""
    if place == pieces.WAINWRIGHT:
        if not places.cart_can_grow(player):
            return _UNAVAILABLE
        return 2 * places.completes_cart(player) + places.can_extend_cart(player, lira)
    if place <= pieces.FRUIT_WAREHOUSE:
        return bazaar.room_for(player, places.warehouse_good(place))
    if place == pieces.POST_OFFICE:
        return state.mail
    if place == pieces.FOUNTAIN:
        return bits.count(player.assistants)
    if place == pieces.BLACK_MARKET:
        return 3 * offers.luck(player) + min(2, bazaar.room_for(player, pieces.JEWELRY))
    if place == pieces.TEA_HOUSE:
        short = state.gemstone_price - lira
        return 3 * offers.luck(player) + (short > 0) + (short > 9)
    if places.is_market(place):
        return places.count_in_demand(state, player, place)
    if place == pieces.POLICE_STATION:
        ready = places.can_buy_ruby(state, lira) or places.could_deliver(state, player, good_cards)
        return 3 * (player.family == place) + ready
    if place == pieces.SULTANS_PALACE:
        if not places.sultan_has_rubies(state):
            return _UNAVAILABLE
        return min(4, max(0, places.goods_short_for_sultan(state, player) - good_cards))
    if place == pieces.GEMSTONE_DEALER:
        if not places.dealer_has_rubies(state):
            return _UNAVAILABLE
        short = state.gemstone_price - lira
        lacks_second_ruby = lira < 2 * state.gemstone_price + 1
        return lacks_second_ruby + (short > 0) + (short > 4) + (short > 9)
    if place == pieces.CARAVANSARY:
        return min(5, player.hand_size)
    return _mosque_level(state, player, place)


@inline_kernel
def _mosque_level(state: State, player: Player, mosque: int) -> int:
    """The goods short for the nearer tile, up to 2. Below 2, add 3 if the tile brings a ruby."""
    first, second = places.mosque_goods(mosque)
    short = min(_tile_short(state, player, first), _tile_short(state, player, second))
    if short >= _CART_TOO_SMALL:
        return _UNAVAILABLE
    if short >= 2:
        return 2
    return short + 3 * (has_tile(player, first) or has_tile(player, second))


@kernel
def describe_seat(state: State, seat: int, inputs: Inputs) -> None:
    player = state.players[seat]
    left = rubies_to_go(state, player)
    lira = offers.with_cards(player, 0).lira
    extensions = player.capacity - pieces.FIRST_CAPACITY
    good_cards = player.cards[pieces.GOOD_CARD]
    near = state.near[player.merchant]
    seating = MAX_PLAYERS * (state.num_players - 2) + seat
    add(inputs, AT.seating + MAX_PLAYERS * seating + _turns_to_wait(state, seat))
    add(inputs, AT.merchant + player.merchant - 1)
    for place in range(1, PLACES + 1):
        level = _level(state, player, place, lira, good_cards)
        reach = _reach(state, player, place)
        add(inputs, AT.offers + (_REACHES * (place - 1) + reach) * _LEVELS + level)
    left_behind = player.assistants + 0
    while left_behind:
        place = bits.first(left_behind)
        left_behind &= left_behind - 1
        # 0 at the merchant's place, 1 out of reach, 2 one move away.
        where = (place != player.merchant) + (near >> place & 1)
        add(inputs, AT.assistants + 3 * (place - 1) + where)
    remoteness = min(3, steps_between(state, player.merchant, pieces.FOUNTAIN))
    in_reach = min(2, bits.count(player.assistants & near))
    add(inputs, AT.stack + (4 * player.stack + remoteness) * 3 + in_reach)
    add_between(inputs, AT.lira, _LIRA_KNOTS, lira / _LIRA_PER_KNOT)
    add(inputs, AT.lira_short + min(24, max(0, lira - state.gemstone_price + 16)))
    for good in range(NUM_GOODS):
        add(inputs, AT.goods + (4 * good + extensions) * 6 + player.goods[good])
        _add_tile_short(state, player, good, AT.tile_short, inputs)
    for card in range(CARD_KINDS):
        if player.cards[card]:
            add(inputs, AT.cards + 3 * card + min(3, player.cards[card]) - 1)
    add(inputs, AT.rubies + 4 * left + extensions)
    add(inputs, AT.tiles + 3 * player.tiles + _stage(left))
    goods_short = min(5, places.goods_short_for_sultan(state, player))
    add(inputs, AT.sultan + 6 * state.sultan_demand + goods_short)
    add(inputs, AT.price + 4 * (state.gemstone_price - _LOWEST_PRICE) + min(3, max(0, left - 1)))
    if left <= 3:
        payable = min(3, lira // (state.gemstone_price + 1) + (lira == state.gemstone_price))
        deliverable = places.could_deliver(state, player, good_cards)
        add(inputs, AT.finish + 8 * left + 2 * payable + deliverable)
    if state.phase == phases.MEETING and seat == state.player:
        _describe_meetings(state, player, inputs)
    _describe_bazaar(state, seat, near, inputs)


@inline_kernel
def _describe_meetings(state: State, player: Player, inputs: Inputs) -> None:
    if bazaar.governor_waits(state, player):
        add(inputs, AT.meetings)
    if bazaar.smuggler_waits(state, player):
        add(inputs, AT.meetings + 1)
    family = bits.count(family_to_catch(state, state.player, player.merchant))
    add(inputs, AT.meetings + 2 + family)


@inline_kernel
def _add_tile_short(state: State, player: Player, good: int, first: int, inputs: Inputs) -> None:
    if not has_tile(player, good):
        row = 2 * good + places.completes_mosque(player, good)
        add(inputs, first + 6 * row + _tile_short(state, player, good))


@inline_kernel
def _add_pile(state: State, near: int, first: int, inputs: Inputs) -> None:
    for depth in range(min(2, state.discard_count)):
        card = CARD_KINDS * depth + state.discards[state.discard_count - 1 - depth]
        add(inputs, first + 2 * card + (near >> pieces.CARAVANSARY & 1))


@inline_kernel
def _describe_bazaar(state: State, seat: int, near: int, inputs: Inputs) -> None:
    add(inputs, AT.mail + state.mail)
    for market in range(pieces.MARKETS):
        add(inputs, AT.demands + pieces.DEMAND_TILES * market + state.demand_tiles[market, 0])
    _add_pile(state, near, AT.pile, inputs)
    merchants = families = 0
    for other in range(state.num_players):
        if other != seat:
            merchants |= 1 << state.players[other].merchant
            families |= 1 << state.players[other].family
    for neutral in range(pieces.NEUTRALS):
        merchants |= 1 << state.neutrals[neutral]
    merchants &= pieces.EVERY_PLACE & ~(1 << pieces.FOUNTAIN)
    families &= ~(1 << pieces.POLICE_STATION)
    for kind, spots in enumerate((merchants, families, 1 << state.governor, 1 << state.smuggler)):
        while spots:
            place = bits.first(spots)
            spots &= spots - 1
            add(inputs, AT.others + (PLACES * kind + place - 1) * 2 + (near >> place & 1))


@kernel
def describe_rival(state: State, seat: int, other: int, lead: float, inputs: Inputs) -> None:
    """`lead` is the rival's, in lira. Of its hidden cards, only the number is read."""
    rival = state.players[other]
    left = rubies_to_go(state, rival)
    begin_part(inputs, 1 / (state.num_players - 1))
    add(
        inputs, IN.race + (7 * left + rubies_to_go(state, state.players[seat])) * 2 + (other < seat)
    )
    wait = _turns_to_wait(state, other)
    add(inputs, IN.order + MAX_PLAYERS * (wait < _turns_to_wait(state, seat)) + wait)
    knot = lead / _LEAD_PER_KNOT + _LEAD_KNOTS // 2
    add_between(inputs, IN.lead + _LEAD_KNOTS * _stage(left), _LEAD_KNOTS, knot)
    add_between(inputs, IN.lira, _LIRA_KNOTS, rival.lira / _LIRA_PER_KNOT)
    for number in range(len(_SOURCES)):
        place = _SOURCES[number]
        level = _level(state, rival, place, rival.lira, 0)
        reach = _reach(state, rival, place)
        add(inputs, IN.sources + (_REACHES * number + reach) * _LEVELS + level)
    add(inputs, IN.tiles + rival.tiles)
    for good in range(NUM_GOODS):
        _add_tile_short(state, rival, good, IN.tile_short, inputs)
    add(inputs, IN.cart + 4 * (rival.capacity - pieces.FIRST_CAPACITY) + min(3, rival.hand_size))
    add(inputs, IN.stack + 2 * rival.stack + (rival.family == pieces.POLICE_STATION))
    add(inputs, IN.merchant + rival.merchant - 1)
    _add_pile(state, state.near[rival.merchant], IN.pile, inputs)
    for card in range(CARD_KINDS):
        if rival.known_cards[card]:
            add(inputs, IN.known_cards + card)
