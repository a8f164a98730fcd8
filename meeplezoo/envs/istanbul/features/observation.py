"""What a seat sees of Istanbul.

Fields with a row for each seat begin with the observer and go on in turn order; rows beyond the
player count are zero. Fields with an entry for each place are in the order of the places' numbers.
"""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit.bits import write_flags
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.pieces import (
    CARD_KINDS,
    DECK_SIZE,
    DEMAND_TILES,
    MARKETS,
    MAX_PLAYERS,
    NUM_GOODS,
    PLACES,
)
from meeplezoo.envs.istanbul.rules.places import tile_on_top
from meeplezoo.envs.istanbul.rules.state import FETCHING, MEETING, NUM_PHASES, Player

_SEATS = MAX_PLAYERS
_BASE = 100
_LIRA_DIGITS = 4

OBSERVATION = Layout(
    [
        Field("seats", (_SEATS,), "The seats in play"),
        Field("seat_number", (_SEATS,), "The observer's place in the round, one-hot"),
        Field("deciding", (_SEATS,), "Whose turn it is, one-hot"),
        Field("merchants", (_SEATS, PLACES), "Each merchant's place, one-hot"),
        Field("families", (_SEATS, PLACES), "Each family member's place, one-hot"),
        Field("assistants", (_SEATS, PLACES), "Places with an assistant"),
        Field("stacks", (_SEATS,), "Assistants with the merchant", high=5),
        Field("lira", (_SEATS,), "Lira, up to 100", high=_BASE, typical=20),
        Field(
            "more_lira",
            (_SEATS, _LIRA_DIGITS),
            "Lira above 100, in base 100, lowest first",
            high=99,
        ),
        Field("rubies", (_SEATS,), "Rubies", high=pieces.MOST_RUBIES, typical=4),
        Field("capacities", (_SEATS,), "What the cart holds of each good", high=5),
        Field("goods", (_SEATS, NUM_GOODS), "Fabric, spice, fruit, jewelry", high=5, typical=3),
        Field("tiles", (_SEATS, NUM_GOODS), "Mosque tiles"),
        Field("hand_sizes", (_SEATS,), "Cards in hand", high=DECK_SIZE, typical=4),
        Field("known_cards", (_SEATS, CARD_KINDS), "Cards seen to be taken", high=4, typical=1),
        Field("hand", (CARD_KINDS,), "The observer's cards", high=4, typical=1),
        Field("rows", (PLACES,), "The row of each place, from 0", high=3),
        Field("columns", (PLACES,), "The column of each place, from 0", high=3),
        Field("governor", (PLACES,), "His place, one-hot"),
        Field("smuggler", (PLACES,), "His place, one-hot"),
        Field("neutrals", (PLACES,), "Neutral merchants on each place", high=3, typical=1),
        Field("mail", (pieces.MAIL_OFFERS,), "The Post Office's offer, one-hot"),
        Field(
            "demands", (MARKETS, NUM_GOODS), "The top tile of the Large and Small Market", high=3
        ),
        Field(
            "later_demands",
            (MARKETS, DEMAND_TILES - 1, NUM_GOODS),
            "The tiles below those, in order; zero where not yet seen",
            high=3,
        ),
        Field("sultan_demand", (1,), "Goods for the next ruby; 11 is sold out", high=11),
        Field("gemstone_price", (1,), "Lira for the next ruby; 24 is sold out", high=24),
        Field("mosque_tiles", (NUM_GOODS,), "What each top tile shows; 0 is none left", high=5),
        Field("deck_size", (1,), "Cards in the deck", high=DECK_SIZE),
        Field("top_discards", (2, CARD_KINDS), "The top two cards of the pile, one-hot"),
        Field(
            "discards", (DECK_SIZE,), "The pile, top first, as card kinds from 1", high=CARD_KINDS
        ),
        Field("round", (2,), "The round in base 100, lowest first", high=_BASE, typical=25),
        Field("rounds_left", (2,), "Rounds until truncation, likewise", high=_BASE),
        Field("phase", (NUM_PHASES,), "What the deciding seat is asked for, one-hot"),
        Field("after_fetching", (MEETING + 1,), "The step that a fetch interrupted, one-hot"),
        Field("acting_at", (PLACES,), "Where this turn's action is, one-hot"),
        Field(
            "turn_flags",
            (5,),
            "May act again, met the governor, met the smuggler, used the fruit tile, sells any",
        ),
        Field("call", (1,), "The Tea House call", high=pieces.HIGHEST_CALL),
        Field("roll", (2,), "This turn's dice at the Tea House or Black Market", high=6),
        Field("sold", (NUM_GOODS,), "Goods in the sale so far", high=pieces.MOST_SOLD),
        Field("owed", (1,), "Goods of any kind that the Sultan still wants", high=2),
    ]
)
AT = OBSERVATION.starts()

SECRETS = Layout(
    [
        Field("hands", (_SEATS, CARD_KINDS), "Every hand, by seat", high=4),
        Field("deck", (DECK_SIZE,), "The deck, top first, as card kinds from 1", high=CARD_KINDS),
        Field("demand_tiles", (MARKETS, DEMAND_TILES), "Both stacks, top first", high=4),
    ]
)
SECRETS_AT = SECRETS.starts()


@inline_kernel
def seat_after(state: State, seat: int, steps: int) -> int:
    return seat + steps - (state.num_players if seat + steps >= state.num_players else 0)


@kernel
def observe(state: State, seat: int, out: Any) -> None:
    out[AT.seat_number + seat] = 1
    for row in range(state.num_players):
        other = seat_after(state, seat, row)
        out[AT.seats + row] = 1
        out[AT.deciding + row] = other == state.player
        _observe_player(state.players[other], row, out)
    for card in range(CARD_KINDS):
        out[AT.hand + card] = state.players[seat].cards[card]
    _observe_places(state, out)
    _observe_cards(state, out)
    _observe_turn(state, out)


@inline_kernel
def _observe_player(player: Player, row: int, out: Any) -> None:
    write_flags(out, AT.merchants + row * PLACES, 1 << player.merchant - 1, PLACES)
    write_flags(out, AT.families + row * PLACES, 1 << player.family - 1, PLACES)
    write_flags(out, AT.assistants + row * PLACES, player.assistants >> 1, PLACES)
    out[AT.stacks + row] = player.stack
    out[AT.lira + row] = min(player.lira, _BASE)
    rest, digit = player.lira - _BASE, AT.more_lira + row * _LIRA_DIGITS
    while rest > 0:
        rest, out[digit] = divmod(rest, _BASE)
        digit += 1
    out[AT.rubies + row] = player.rubies
    out[AT.capacities + row] = player.capacity
    for good in range(NUM_GOODS):
        out[AT.goods + row * NUM_GOODS + good] = player.goods[good]
    write_flags(out, AT.tiles + row * NUM_GOODS, player.tiles, NUM_GOODS)
    out[AT.hand_sizes + row] = player.hand_size
    for card in range(CARD_KINDS):
        out[AT.known_cards + row * CARD_KINDS + card] = player.known_cards[card]


@inline_kernel
def _observe_places(state: State, out: Any) -> None:
    for place in range(PLACES):
        out[AT.rows + place] = state.rows[place + 1]
        out[AT.columns + place] = state.columns[place + 1]
    out[AT.governor + state.governor - 1] = 1
    out[AT.smuggler + state.smuggler - 1] = 1
    if state.num_players == 2:
        for neutral in range(pieces.NEUTRALS):
            out[AT.neutrals + state.neutrals[neutral] - 1] += 1
    out[AT.mail + state.mail] = 1
    for market in range(MARKETS):
        _observe_demand(state, market, 0, AT.demands + market * NUM_GOODS, out)
        for depth in range(1 + state.demands_unseen[market], DEMAND_TILES):
            row = market * (DEMAND_TILES - 1) + depth - 1
            _observe_demand(state, market, depth, AT.later_demands + row * NUM_GOODS, out)
    out[AT.sultan_demand] = state.sultan_demand
    out[AT.gemstone_price] = state.gemstone_price
    for good in range(NUM_GOODS):
        out[AT.mosque_tiles + good] = tile_on_top(state, good)


@inline_kernel
def _observe_demand(state: State, market: int, depth: int, start: int, out: Any) -> None:
    tile = state.demand_tiles[market, depth]
    for good in range(NUM_GOODS):
        out[start + good] = pieces.DEMANDS[market, tile, good]


@inline_kernel
def _observe_cards(state: State, out: Any) -> None:
    out[AT.deck_size] = state.deck_size
    top = state.discard_count - 1
    for depth in range(state.discard_count):
        out[AT.discards + depth] = state.discards[top - depth] + 1
    for depth in range(min(2, state.discard_count)):
        out[AT.top_discards + depth * CARD_KINDS + state.discards[top - depth]] = 1


@inline_kernel
def _observe_turn(state: State, out: Any) -> None:
    turn = state.turn
    out[AT.round + 1], out[AT.round] = divmod(state.round_number, _BASE)
    out[AT.rounds_left + 1], out[AT.rounds_left] = divmod(
        state.max_rounds - state.round_number, _BASE
    )
    out[AT.phase + state.phase] = 1
    out[AT.after_fetching + turn.after_fetching] = state.phase == FETCHING
    write_flags(out, AT.acting_at, 1 << turn.acting_at >> 1, PLACES)
    out[AT.turn_flags] = turn.may_repeat
    out[AT.turn_flags + 1] = turn.met_governor
    out[AT.turn_flags + 2] = turn.met_smuggler
    out[AT.turn_flags + 3] = turn.used_fruit_tile
    out[AT.turn_flags + 4] = turn.sells_anything
    out[AT.call] = turn.call
    out[AT.roll], out[AT.roll + 1] = turn.roll[0], turn.roll[1]
    for good in range(NUM_GOODS):
        out[AT.sold + good] = turn.sold[good]
    out[AT.owed] = turn.owed


@kernel
def reveal(state: State, out: Any) -> None:
    for seat in range(state.num_players):
        for card in range(CARD_KINDS):
            out[SECRETS_AT.hands + seat * CARD_KINDS + card] = state.players[seat].cards[card]
    for depth in range(state.deck_size):
        out[SECRETS_AT.deck + depth] = state.deck[state.deck_size - 1 - depth] + 1
    for market in range(MARKETS):
        for depth in range(DEMAND_TILES):
            tile = state.demand_tiles[market, depth]
            out[SECRETS_AT.demand_tiles + market * DEMAND_TILES + depth] = tile
