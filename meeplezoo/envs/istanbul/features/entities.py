"""Istanbul as places, players, goods and cards, in one form for all layouts and player counts."""

from typing import Any

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.entities import Entities
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.envs.istanbul.features.observation import seat_after
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules.pieces import (
    CARD_KINDS,
    CARDS,
    DECK_SIZE,
    GOODS,
    MAX_PLAYERS,
    NUM_GOODS,
    PLACE_NAMES,
    PLACES,
)
from meeplezoo.envs.istanbul.rules.state import NUM_PHASES, Player

_NAMES = tuple(PLACE_NAMES.values())


def _read_action(text: str) -> tuple[str, int, int, int]:
    """Its wording without the thing that it names; and links to that place, good or card."""
    named = []
    for things, wording in ((_NAMES, " {}"), (GOODS, " {}"), (CARDS, "discard {} card")):
        found = [n for n, thing in enumerate(things, 1) if wording.format(thing) in text]
        named.append(0 if text == "use fruit tile" or not found else found[0])
        if named[-1]:
            text = text.replace(things[named[-1] - 1], "_", 1)
    return ("call _" if text.startswith("call") else text), named[0], named[1], named[2]


_READ = [_read_action(text) for text in do.ACTIONS]
_KINDS = tuple(dict.fromkeys(kind for kind, *_ in _READ))
#: For each action: its kind, and its links to a place, a good and a card.
_PARTS = np.array([(_KINDS.index(kind), *links) for kind, *links in _READ])


@kernel
def write_entities(state: State, seat: int, out: Any) -> None:
    own = state.players[seat]
    _write_table(state, seat, out.table)
    for row in range(state.num_players):
        other = seat_after(state, seat, row)
        out.players_present[row] = 1
        out.players[row].is_observer, out.players[row].is_deciding = row == 0, other == state.player
        _write_player(state, state.players[other], out.players[row])
    for place in range(1, PLACES + 1):
        out.places_present[place - 1] = 1
        _write_place(state, seat, place, out.places[place - 1])
    for good in range(NUM_GOODS):
        out.goods_present[good] = 1
        _write_good(state, own, good, out.goods[good])
    for kind in range(CARD_KINDS):
        card = out.cards[kind]
        for depth in range(min(2, state.discard_count)):
            card.on_pile[depth] = state.discards[state.discard_count - 1 - depth] == kind
        if own.cards[kind] or card.on_pile[0] or card.on_pile[1]:
            out.cards_present[kind], card.kind[kind], card.held = 1, 1, own.cards[kind]

    action = next_legal(state, NO_ACTION) if seat == state.player else NO_ACTION
    while action != NO_ACTION:
        features, links = out.actions[action], out.links[action]
        features.kind[_PARTS[action, 0]] = 1
        if do.CALL <= action < do.KEEP_DICE:
            features.call = action - do.CALL + pieces.LOWEST_CALL
        links.place[0], links.good[0] = _PARTS[action, 1], _PARTS[action, 2]
        links.card[0] = _PARTS[action, 3]
        if not links.place[0]:
            links.here[0] = state.turn.acting_at or own.merchant
        action = next_legal(state, action)


@inline_kernel
def _write_table(state: State, seat: int, table: Any) -> None:
    turn = state.turn
    table.players, table.seat, table.phase[state.phase] = state.num_players, seat, 1
    table.rounds_left = min(state.max_rounds - state.round_number, 100)
    table.mail, table.deck_size = state.mail, state.deck_size
    table.sultan_demand, table.gemstone_price = state.sultan_demand, state.gemstone_price
    table.may_repeat, table.sells_anything = turn.may_repeat, turn.sells_anything
    table.met_governor, table.met_smuggler = turn.met_governor, turn.met_smuggler
    table.call, table.owed = turn.call, turn.owed
    table.roll[0], table.roll[1] = turn.roll[0], turn.roll[1]


@inline_kernel
def _write_player(state: State, player: Player, out: Any) -> None:
    out.lira, out.rubies_to_go = min(player.lira, 100), bazaar.rubies_to_go(state, player)
    out.stack, out.capacity, out.cards = player.stack, player.capacity, player.hand_size
    out.family_at_home = player.family == pieces.POLICE_STATION
    for good in range(NUM_GOODS):
        out.goods[good] = player.goods[good]
    bits.write_flags(out.tiles, 0, player.tiles, NUM_GOODS)


@kernel
def _write_place(state: State, seat: int, place: int, out: Any) -> None:
    own = state.players[seat]
    out.name[place - 1], out.distance = 1, bazaar.steps_between(state, own.merchant, place)
    out.own_assistant, out.own_family = bazaar.has_assistant_at(own, place), own.family == place
    out.merchants = bazaar.merchants_to_pay(state, seat, place)
    out.families = bits.count(bazaar.family_to_catch(state, seat, place))
    out.governor, out.smuggler = state.governor == place, state.smuggler == place
    out.acting_here = state.turn.acting_at == place
    out.assistants_near = bits.count(state.near[place] & own.assistants)
    bits.write_flags(out.near, 0, state.near[place] >> 1, PLACES)


@inline_kernel
def _write_good(state: State, own: Player, good: int, out: Any) -> None:
    out.name[good], out.held, out.room = 1, own.goods[good], bazaar.room_for(own, good)
    out.has_tile, out.tile_shows = bazaar.has_tile(own, good), places.tile_on_top(state, good)
    out.large_market = places.demand(state, pieces.LARGE_MARKET, good)
    out.small_market = places.demand(state, pieces.SMALL_MARKET, good)
    out.sultan, out.sold = places.sultan_wants(state, good), state.turn.sold[good]


ENTITIES = Entities(
    table=[
        Field("players", (), "The number of players", high=MAX_PLAYERS),
        Field("seat", (), "The observer's place in the round, from 0", high=MAX_PLAYERS - 1),
        Field("phase", (NUM_PHASES,), "What the deciding seat is asked for, one-hot"),
        Field("rounds_left", (), "Rounds until truncation, up to 100", high=100),
        Field("mail", (), "The Post Office's offer, from 0", high=pieces.MAIL_OFFERS - 1),
        Field("deck_size", (), "Cards in the deck", high=DECK_SIZE),
        Field("sultan_demand", (), "Goods for the next ruby; 11 is sold out", high=11),
        Field("gemstone_price", (), "Lira for the next ruby; 24 is sold out", high=24),
        Field("may_repeat", (), "The action just taken may be taken again"),
        Field("sells_anything", (), "The market card has been played"),
        Field("met_governor", (), "In this turn"),
        Field("met_smuggler", (), "In this turn"),
        Field("call", (), "The Tea House call", high=pieces.HIGHEST_CALL),
        Field("owed", (), "Goods of any kind that the Sultan still wants", high=2),
        Field("roll", (2,), "This turn's dice at the Tea House or Black Market", high=6),
    ],
    sets={
        "places": (
            PLACES,
            [
                Field("name", (PLACES,), "One-hot, by the place's number", columns=_NAMES),
                Field("distance", (), "Steps from the observer's merchant", high=6),
                Field("own_assistant", (), "One of the observer's assistants is there"),
                Field("own_family", (), "The observer's family member is there"),
                Field("merchants", (), "Other merchants who would have to be paid", 4, typical=1),
                Field("families", (), "Others' family members to catch", high=4, typical=1),
                Field("governor", (), "He is there"),
                Field("smuggler", (), "He is there"),
                Field("acting_here", (), "This turn's action is there"),
                Field("assistants_near", (), "The observer's, one move from it", 5, typical=2),
                Field("near", (PLACES,), "The places one move from it", columns=_NAMES),
            ],
        ),
        "players": (
            MAX_PLAYERS,
            [
                Field("is_observer", (), "The observer is first, and the others follow in turn"),
                Field("is_deciding", (), "It is this player's turn"),
                Field("lira", (), "Lira, up to 100", high=100, typical=12),
                Field("rubies_to_go", (), "Rubies until the game ends", high=6),
                Field("stack", (), "Assistants with the merchant", high=5),
                Field("capacity", (), "What the cart holds of each good", high=5),
                Field("cards", (), "Cards in hand", high=DECK_SIZE, typical=3),
                Field("family_at_home", (), "The family member is at the Police Station"),
                Field("goods", (NUM_GOODS,), "In the cart", high=5, typical=3, columns=GOODS),
                Field("tiles", (NUM_GOODS,), "Mosque tiles", columns=GOODS),
            ],
        ),
        "goods": (
            NUM_GOODS,
            [
                Field("name", (NUM_GOODS,), "One-hot", columns=GOODS),
                Field("held", (), "In the observer's cart", high=5, typical=3),
                Field("room", (), "Left for it in that cart", high=5, typical=3),
                Field("has_tile", (), "The observer has its mosque tile"),
                Field("tile_shows", (), "What its top tile shows; 0 is none left", high=5),
                Field("large_market", (), "The Large Market's demand", high=3),
                Field("small_market", (), "The Small Market's demand", high=3),
                Field("sultan", (), "How many the next ruby takes", high=3),
                Field("sold", (), "In the sale so far", high=pieces.MOST_SOLD),
            ],
        ),
        "cards": (
            CARD_KINDS,
            [
                Field("kind", (CARD_KINDS,), "One-hot", columns=CARDS),
                Field("held", (), "In the observer's hand", high=4, typical=1),
                Field("on_pile", (2,), "It is the top card of the pile, or the second"),
            ],
        ),
    },
    actions=do.NUM_ACTIONS,
    action_features=[
        Field("kind", (len(_KINDS),), "Its wording without what it names, one-hot", columns=_KINDS),
        Field("call", (), "The number that it calls, or 0", high=pieces.HIGHEST_CALL),
    ],
    roles={
        "place": ("places", 1),
        "here": ("places", 1),
        "good": ("goods", 1),
        "card": ("cards", 1),
    },
    write=write_entities,
)
