"""Basilica as areas, tiles and players. Colours have no names here, and nor have left and right."""

from typing import Any

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.entities import Entities
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field
from meeplezoo.core.memory import clear, spare_array
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules import cathedral as building
from meeplezoo.envs.basilica.rules.grid import CELLS, COLUMNS, ROWS, area_from, neighbours, only
from meeplezoo.envs.basilica.rules.orders import targets
from meeplezoo.envs.basilica.rules.pieces import (
    ACTIONS_PER_TURN,
    BUILDERS,
    LAST_STEP,
    MAX_TILES,
    NONE,
    NUM_COLOURS,
    NUM_ORDERS,
    NUM_RANKS,
    RANKS,
    SEATS,
    SLOTS,
    STEPS_PER_SCORING,
    WINDOWS,
)
from meeplezoo.envs.basilica.rules.scoring import steps_to_scoring
from meeplezoo.envs.basilica.rules.state import DESTINATION, NUM_PHASES, Cathedral
from meeplezoo.envs.basilica.rules.turns import current_order, order_of

# Two-colour vaults never touch, so at most every other cell is in two areas.
_MOST_AREAS = CELLS + CELLS // 2
_TILES, _TOP_OF_DECK = 2 * SLOTS + 1, 2 * SLOTS
_AREAS_OF_CELLS = NUM_COLOURS * CELLS
_MOST_TARGETS = 4
_KINDS = (do.PLACE_VAULT, do.PLACE_BUILDER, do.EXECUTE_ORDER, do.DISCARD_ORDER, do.PAY, do.DECLINE)
_KIND_OF = np.searchsorted(
    (*_KINDS, do.CHOOSE_RANK, do.CHOOSE_CELL), range(do.NUM_ACTIONS), "right"
)
_ORDER = "from 1 in the order of the table of orders, or 0"


@kernel
def write_entities(state: State, seat: int, out: Any) -> None:
    _write_table(state, seat, out.table)
    for row in range(SEATS):
        out.players_present[row], out.players[row].is_observer = 1, row == 0
        _write_player(state, seat ^ row, out.players[row])
    for slot in range(SLOTS):
        _write_tile(state, state.vault_slots[slot], slot, out)
        _write_tile(state, state.order_slots[slot], SLOTS + slot, out)
    if state.deck_size > 0:
        _write_tile(state, state.deck[state.deck_size - 1], _TOP_OF_DECK, out)

    # For each colour and cell, the link to its area.
    area_at = spare_array(_AREAS_OF_CELLS, np.int8(0))
    clear(area_at)
    count = 0
    for colour in range(NUM_COLOURS):
        left = state.cathedral.colours[colour]
        while left:
            area = area_from(bits.first(left), state.cathedral.colours[colour])
            left &= ~area
            _write_area(state, seat, area, colour, out.areas[count])
            out.areas_present[count] = 1
            count += 1
            while area:
                area_at[colour * CELLS + bits.first(area)] = count
                area &= area - 1

    action = next_legal(state, NO_ACTION) if seat == state.player else NO_ACTION
    while action != NO_ACTION:
        _write_action(state, action, area_at, out.actions[action], out.links[action])
        action = next_legal(state, action)


@inline_kernel
def _write_table(state: State, seat: int, table: Any) -> None:
    table.lead = max(-127, min(127, state.scores[seat] - state.scores[1 - seat]))
    table.scorings, table.steps_to_scoring = (
        state.king // STEPS_PER_SCORING,
        steps_to_scoring(state),
    )
    table.deck_size, table.reshuffled = state.deck_size, state.reshuffled
    table.own_turn, table.deciding = state.turn_owner == seat, state.player == seat
    table.actions_left, table.phase = state.actions_left, state.phase
    table.has_fresh_vault = state.fresh_vault != NONE
    if state.active_slot != NONE:
        table.order = current_order(state) + 1


@inline_kernel
def _write_player(state: State, seat: int, player: Any) -> None:
    player.score, player.coins = min(state.scores[seat], 127), state.coins[seat]
    player.builders = building.builders_in_hand(state.cathedral, seat)
    bits.write_flags(player.tokens, 0, building.tokens_in_hand(state.cathedral, seat), NUM_RANKS)


@inline_kernel
def _write_tile(state: State, number: int, row: int, out: Any) -> None:
    if number != NONE:
        face, tile = state.tiles[number], out.tiles[row]
        out.tiles_present[row], tile.place = 1, row // SLOTS
        tile.two_coloured, tile.crown = bits.count(face.colours) == 2, face.crown
        tile.order, tile.paid_order = face.order + 1, face.paid + 1


@kernel
def _write_area(state: State, seat: int, cells: int, colour: int, area: Any) -> None:
    cathedral = state.cathedral
    own, rivals = cells & cathedral.builders[seat], cells & cathedral.builders[1 - seat]
    free = cells & building.free_vaults(cathedral)
    area.vaults, area.windows = bits.count(cells), bits.count(cells & cathedral.windows)
    area.own_builders, area.rival_builders = bits.count(own), bits.count(rivals)
    for rank in range(NUM_RANKS):
        area.own_ranks[rank] = own & cathedral.ranks[rank] != 0
        area.rival_ranks[rank] = rivals & cathedral.ranks[rank] != 0
    area.free_vaults = bits.count(free)
    area.free_beside_own = bits.count(free & neighbours(cathedral.builders[seat]))
    area.free_beside_rival = bits.count(free & neighbours(cathedral.builders[1 - seat]))
    area.two_coloured = bits.count(cells & cathedral.two_coloured)
    area.open_cells = bits.count(neighbours(cells) & building.open_cells(cathedral))
    area.lasting = bits.count(cells >> building.CELLS_REMOVED)
    focus = max(state.fresh_vault, state.chosen_cell)
    area.has_focus = focus != NONE and cells >> focus & 1 != 0
    for slot in range(SLOTS):
        area.vault_tiles += _shows(state, state.vault_slots[slot], colour)
        area.order_tiles += _shows(state, state.order_slots[slot], colour)


@inline_kernel
def _shows(state: State, tile: int, colour: int) -> int:
    return 0 if tile == NONE else state.tiles[tile].colours >> colour & 1


@kernel
def _write_action(state: State, action: int, area_at: Any, features: Any, links: Any) -> None:
    cathedral, every_colour = state.cathedral, (1 << NUM_COLOURS) - 1
    order, cell, colours = order_of(state, action), NONE, 0
    features.kind, features.order = _KIND_OF[action], order + 1
    if action < do.PLACE_BUILDER:
        slot, cell = divmod(action, CELLS)
        colours = state.tiles[state.vault_slots[slot]].colours
        links.tile[0], links.next_tile[0] = slot + 1, SLOTS + slot + 1
    elif action == do.PLACE_BUILDER:
        cell = state.fresh_vault
    elif action < do.PAY:
        links.tile[0] = SLOTS + (action - do.EXECUTE_ORDER) % SLOTS + 1
    elif action >= do.CHOOSE_CELL:
        cell = action - do.CHOOSE_CELL
    elif action >= do.CHOOSE_RANK:
        cell, features.rank = state.chosen_cell, action - do.CHOOSE_RANK + 1

    if cell != NONE:
        _write_cell(cathedral, state.player, cell, features)
        _link(cathedral, only(cell), every_colour, area_at, links.holds)
        _link(cathedral, neighbours(only(cell)), colours, area_at, links.joins)
        _link(cathedral, neighbours(only(cell)), every_colour & ~colours, area_at, links.beside)
        if state.phase == DESTINATION:
            _link(cathedral, only(state.chosen_cell), every_colour, area_at, links.leaves)
    elif order != NONE and action != do.DECLINE:
        cells = targets(cathedral, order, state.player)
        features.targets = bits.count(cells)
        if features.targets <= _MOST_TARGETS:
            _link(cathedral, cells, every_colour, area_at, links.beside)


@inline_kernel
def _write_cell(cathedral: Cathedral, seat: int, cell: int, features: Any) -> None:
    around, own, rivals = (
        neighbours(only(cell)),
        cathedral.builders[seat],
        cathedral.builders[1 - seat],
    )
    features.row, features.from_middle = cell // COLUMNS + 1, abs(cell % COLUMNS - COLUMNS // 2)
    features.builder = (own >> cell & 1) + 2 * (rivals >> cell & 1)
    for rank in range(NUM_RANKS):
        if cathedral.ranks[rank] >> cell & 1:
            features.rank = rank + 1
    features.empty_beside = bits.count(around & building.empty_cells(cathedral))
    features.free_beside = bits.count(around & building.free_vaults(cathedral))
    features.own_beside, features.rivals_beside = (
        bits.count(around & own),
        bits.count(around & rivals),
    )


@inline_kernel
def _link(cathedral: Cathedral, cells: int, colours: int, area_at: Any, slots: Any) -> None:
    """To each area of those colours that has one of the cells, once."""
    used = 0
    for colour in range(NUM_COLOURS):
        left = cells & cathedral.colours[colour] if colours >> colour & 1 else 0
        while left:
            link, is_new = area_at[colour * CELLS + bits.first(left)], True
            left &= left - 1
            for earlier in range(used):
                is_new &= slots[earlier] != link
            if is_new:
                slots[used] = link
                used += 1


ENTITIES = Entities(
    table=[
        Field("lead", (), "The observer's score less the rival's", 127, -127, typical=20),
        Field("scorings", (), "Scorings so far", high=LAST_STEP // STEPS_PER_SCORING),
        Field("steps_to_scoring", (), "Crowns until the next", high=STEPS_PER_SCORING),
        Field("deck_size", (), "Tiles in the deck", high=MAX_TILES, typical=52),
        Field("reshuffled", (), "The discards have been shuffled once"),
        Field("own_turn", (), "It is the observer's turn"),
        Field("deciding", (), "The observer decides next"),
        Field("actions_left", (), "In this turn", high=ACTIONS_PER_TURN),
        Field("phase", (), "0 to 4: action, target, destination, rank, offer", NUM_PHASES - 1),
        Field("has_fresh_vault", (), "The last action placed a vault, in this turn"),
        Field("order", (), f"The order being carried out, {_ORDER}", high=NUM_ORDERS),
    ],
    sets={
        "areas": (
            _MOST_AREAS,
            [
                Field("vaults", (), "Its size", high=CELLS, typical=6),
                Field("windows", (), "Its windows", high=WINDOWS, typical=2),
                Field("own_builders", (), "The observer's builders in it", BUILDERS, typical=2),
                Field("rival_builders", (), "The rival's", high=BUILDERS, typical=2),
                Field("own_ranks", (NUM_RANKS,), "The ranks of the observer's", columns=RANKS),
                Field("rival_ranks", (NUM_RANKS,), "Those of the rival's", columns=RANKS),
                Field("free_vaults", (), "Its vaults without a builder", CELLS, typical=3),
                Field("free_beside_own", (), "Those next to an own builder", CELLS, typical=1),
                Field("free_beside_rival", (), "Those next to a rival's", CELLS, typical=1),
                Field("two_coloured", (), "Its two-colour vaults", high=CELLS, typical=2),
                Field("open_cells", (), "Cells next to it that take a vault", CELLS, typical=3),
                Field("lasting", (), "Its vaults above row 2", high=CELLS, typical=3),
                Field("has_focus", (), "It has the fresh vault, or the chosen builder"),
                Field("vault_tiles", (), "Tiles of its colour in the vault slots", high=SLOTS),
                Field("order_tiles", (), "Those in the order slots", high=SLOTS),
            ],
        ),
        "tiles": (
            _TILES,
            [
                Field("place", (), "0 to 2: a vault slot, an order slot, the top of the deck", 2),
                Field("two_coloured", (), "It has two colours"),
                Field("crown", (), "It has a crown"),
                Field("order", (), f"Its order, {_ORDER}", high=NUM_ORDERS),
                Field("paid_order", (), "Its paid order, likewise", high=NUM_ORDERS),
            ],
        ),
        "players": (
            SEATS,
            [
                Field("is_observer", (), "The observer is first"),
                Field("score", (), "Points, up to 127", high=127, typical=50),
                Field("coins", (), "Coins", high=SEATS),
                Field("builders", (), "Builders in hand", high=BUILDERS),
                Field("tokens", (NUM_RANKS,), "Promotion tokens in hand", columns=RANKS),
            ],
        ),
    },
    actions=do.NUM_ACTIONS,
    action_features=[
        Field("kind", (), "1 to 8: vault, builder, order, discard, pay, decline, rank, cell", 8),
        Field("order", (), f"The order that it begins or goes on with, {_ORDER}", NUM_ORDERS),
        Field("targets", (), "The cells that this order could begin on", CELLS, typical=3),
        Field("row", (), "Of its cell, from 1, or 0 without a cell", high=ROWS, typical=4),
        Field("from_middle", (), "Columns between that cell and column c", high=COLUMNS // 2),
        Field("builder", (), "On that cell: 1 for the observer's, 2 for the rival's", high=2),
        Field("rank", (), "That builder's rank or the chosen one, from 1", high=NUM_RANKS),
        Field("empty_beside", (), "Empty cells next to that cell", high=4),
        Field("free_beside", (), "Vaults without a builder next to it", high=4),
        Field("own_beside", (), "The observer's builders next to it", high=4, typical=1),
        Field("rivals_beside", (), "The rival's builders next to it", high=4, typical=1),
    ],
    roles={
        "tile": ("tiles", 1),
        "next_tile": ("tiles", 1),
        "holds": ("areas", 2),
        "joins": ("areas", 4),
        "beside": ("areas", 2 * _MOST_TARGETS),
        "leaves": ("areas", 2),
    },
    write=write_entities,
)
