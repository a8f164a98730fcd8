"""Basilica's hints: the areas as they stand, and what each legal action would do to them."""

from typing import Any

from meeplezoo.core import bits
from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Hints
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.memory import clear, spare_array
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.envs.basilica import actions as do
from meeplezoo.envs.basilica import gains
from meeplezoo.envs.basilica.cathedral import free_vaults, open_cells
from meeplezoo.envs.basilica.grid import CELLS, COLUMNS, area_from, neighbours, only
from meeplezoo.envs.basilica.outlook import steps_to_scoring
from meeplezoo.envs.basilica.pieces import (
    ARCHITECT,
    NONE,
    NUM_COLOURS,
    NUM_ORDERS,
    NUM_RANKS,
    ROWS_REMOVED,
    SEATS,
    SLOTS,
    STEPS_PER_SCORING,
)
from meeplezoo.envs.basilica.rules import current_order
from meeplezoo.envs.basilica.scoring import all_points, area_points, area_value, claim
from meeplezoo.envs.basilica.state import DESTINATION

_MOST = 127
_AREAS, _AREA_FEATURES = 6, 8
_FEATURES = 16
_KIND, _GAIN, _FOLLOW_UP, _THREAT, _CROWN, _LASTS, _SUPPLY, _BLOCKS, _BRIDGES = range(9)
_ORDER_GAIN, _ORDER_THREAT, _AREA = range(9, 12)  # The area takes five features.
_VAULT, _TWO_COLOUR_VAULT, _BUILDER, _OFFER, _OTHER, _DESTINATION, _ORDER = 0, 1, 2, 3, 4, 5, 7
_TARGET = _ORDER + NUM_ORDERS
_RANK = _TARGET + NUM_ORDERS
_AREA_SCALES = (8, 4, 4, 3, 1)

LAYOUT = Layout(
    [
        Field("points_now", (SEATS,), "What each seat would score now", high=_MOST, typical=20),
        Field("lead", (1,), "The observer's lead with those points", _MOST, -_MOST, typical=20),
        Field("steps_to_scoring", (STEPS_PER_SCORING,), "The king's steps to go, one-hot"),
        Field(
            "areas",
            (_AREAS, _AREA_FEATURES),
            "The most valuable areas: value, both claims, open cells beside it, an architect, "
            "free vaults, and tiles of its colour in the vault slots and the order slots",
            high=_MOST,
            typical=(*_AREA_SCALES, 3, 1, 1),
        ),
        Field(
            "order_gains",
            (SEATS, NUM_ORDERS),
            "Each seat's best gain from each order that an order slot or the deck's top shows",
            high=_MOST,
            low=-_MOST,
            typical=6,
        ),
        Field(
            "vault_gains",
            (SLOTS, 3),
            "The best gain from each vault slot: alone, with a builder, and for the opponent",
            high=_MOST,
            typical=6,
        ),
        Field(
            "previews",
            (do.NUM_ACTIONS, _FEATURES),
            "For a legal action: its kind, its gain, the gain with a builder or the paid order's, "
            "the opponent's gain there, what it blocks or bridges, and the area it touches",
            high=_MOST,
            low=-_MOST,
            typical=(1, 4, 4, 4, 1, 1, 1, 8, 6, 6, 6, *_AREA_SCALES),
        ),
    ]
)
AT = LAYOUT.starts()


@inline_kernel
def _clipped(value: int) -> int:
    return max(-_MOST, min(_MOST, value))


@kernel
def write_hints(state: State, seat: int, out: Any) -> None:
    both = all_points(state.cathedral)
    out[AT.points_now], out[AT.points_now + 1] = _clipped(both[seat]), _clipped(both[1 - seat])
    out[AT.lead] = _clipped(
        state.scores[seat] + both[seat] - state.scores[1 - seat] - both[1 - seat]
    )
    out[AT.steps_to_scoring + steps_to_scoring(state) - 1] = 1
    # By colour and cell: the seat's lead in the area there.
    leads = spare_array(NUM_COLOURS * CELLS, 0)
    _write_areas(state, seat, leads, out)
    best_cells = spare_array(NUM_ORDERS, 0)
    _write_order_gains(state, seat, best_cells, out)
    action = next_legal(state, NO_ACTION) if seat == state.player else NO_ACTION
    while action != NO_ACTION:
        preview = out[AT.previews + action * _FEATURES :]
        if action < do.PLACE_BUILDER:
            _preview_vault(state, action // CELLS, action % CELLS, leads, preview, out)
        else:
            _preview_other(state, action, best_cells, preview, out)
        action = next_legal(state, action)


@inline_kernel
def _describe_area(state: State, seat: int, area: int, out: Any, start: int) -> None:
    cathedral = state.cathedral
    out[start] = _clipped(area_value(cathedral, area))
    out[start + 1] = claim(cathedral, area, seat)
    out[start + 2] = claim(cathedral, area, 1 - seat)
    out[start + 3] = bits.count(neighbours(area) & open_cells(cathedral))
    out[start + 4] = area & cathedral.ranks[ARCHITECT] != 0


@inline_kernel
def _tiles_showing(state: State, slots: Any, colours: int) -> int:
    count = 0
    for slot in range(SLOTS):
        count += slots[slot] != NONE and state.tiles[slots[slot]].colours & colours != 0
    return count


@kernel
def _write_areas(state: State, seat: int, leads: Any, out: Any) -> None:
    cathedral = state.cathedral
    # Each entry is an area's weight, colour and one of its cells, packed so that they sort.
    best = spare_array(_AREAS, 0)
    clear(best)
    for colour in range(NUM_COLOURS):
        unseen = cathedral.colours[colour]
        while unseen:
            cell = bits.first(unseen)
            area = cells = area_from(cell, cathedral.colours[colour])
            unseen &= ~area
            both = area_points(cathedral, area)
            while cells:
                leads[colour * CELLS + bits.first(cells)] = both[seat] - both[1 - seat]
                cells &= cells - 1
            weight = area_value(cathedral, area) + 2 * bits.count(area & ~free_vaults(cathedral))
            entry = (weight * NUM_COLOURS + colour) * 64 + cell
            for place in range(_AREAS):
                best[place], entry = max(best[place], entry), min(best[place], entry)
    for place in range(_AREAS):
        if best[place]:
            colour, start = best[place] // 64 % NUM_COLOURS, AT.areas + place * _AREA_FEATURES
            area = area_from(best[place] % 64, cathedral.colours[colour])
            _describe_area(state, seat, area, out, start)
            out[start + 5] = bits.count(area & free_vaults(cathedral))
            out[start + 6] = _tiles_showing(state, state.vault_slots, 1 << colour)
            out[start + 7] = _tiles_showing(state, state.order_slots, 1 << colour)


@kernel
def _write_order_gains(state: State, seat: int, best_cells: Any, out: Any) -> None:
    shown = 1 << state.tiles[state.deck[state.deck_size - 1]].order if state.deck_size else 0
    for slot in range(SLOTS):
        if state.order_slots[slot] != NONE:
            tile = state.tiles[state.order_slots[slot]]
            shown |= 1 << tile.order | (0 if tile.paid == NONE else 1 << tile.paid)
    while shown:
        order = bits.first(shown)
        shown &= shown - 1
        gain, best_cells[order] = gains.order_gain(state.cathedral, seat, order)
        out[AT.order_gains + order] = _clipped(gain)
        threat = gains.order_gain(state.cathedral, 1 - seat, order)[0]
        out[AT.order_gains + NUM_ORDERS + order] = _clipped(threat)


@inline_kernel
def _preview_surroundings(state: State, cell: int, colours: int, leads: Any, preview: Any) -> None:
    """The leads in the areas that a piece here would hem in, and in those it would come near."""
    cathedral, beside = state.cathedral, neighbours(only(cell))
    one_gap_away = neighbours(beside & ~cathedral.vaults & ~cathedral.scaffolds)
    blocks = bridges = joined = 0
    for colour in range(NUM_COLOURS):
        same = cathedral.colours[colour]
        if colours >> colour & 1:
            area = area_from(cell, same)
            joined = area if bits.count(area) > bits.count(joined) else joined
            if one_gap_away & same & ~area:
                bridges += leads[colour * CELLS + bits.first(one_gap_away & same & ~area)]
        elif beside & same:
            blocks += leads[colour * CELLS + bits.first(beside & same)]
    preview[_BLOCKS], preview[_BRIDGES] = _clipped(blocks), _clipped(bridges)
    preview[_LASTS] = cell >= ROWS_REMOVED * COLUMNS
    _describe_area(state, state.player, joined | only(cell), preview, _AREA)


@inline_kernel
def _preview_vault(state: State, slot: int, cell: int, leads: Any, preview: Any, out: Any) -> None:
    tile, above = state.tiles[state.vault_slots[slot]], state.tiles[state.order_slots[slot]]
    alone, with_builder, with_rival = gains.vault_gains(
        state.cathedral, state.player, cell, tile.colours
    )
    preview[_KIND] = _TWO_COLOUR_VAULT if bits.count(tile.colours) == 2 else _VAULT
    preview[_GAIN], preview[_FOLLOW_UP] = _clipped(alone), _clipped(with_builder)
    preview[_THREAT] = _clipped(-with_rival)
    for index in range(3):
        best = AT.vault_gains + 3 * slot + index
        out[best] = max(out[best], preview[_GAIN + index])
    preview[_CROWN] = tile.crown
    preview[_SUPPLY] = _tiles_showing(state, state.vault_slots, tile.colours) - 1
    preview[_SUPPLY] += above.colours & tile.colours != 0
    # The order above flips down and is lost to both seats.
    preview[_ORDER_GAIN] = out[AT.order_gains + above.order]
    preview[_ORDER_THREAT] = out[AT.order_gains + NUM_ORDERS + above.order]
    _preview_surroundings(state, cell, tile.colours, leads, preview)


@kernel
def _preview_other(state: State, action: int, best_cells: Any, preview: Any, out: Any) -> None:
    cell = NONE
    if do.EXECUTE_ORDER <= action < do.DISCARD_ORDER:
        tile = state.tiles[state.order_slots[action - do.EXECUTE_ORDER]]
        preview[_KIND], cell = _ORDER + tile.order, best_cells[tile.order]
        preview[_GAIN] = out[AT.order_gains + tile.order]
        preview[_THREAT] = out[AT.order_gains + NUM_ORDERS + tile.order]
        if tile.paid != NONE and state.coins[1 - state.player] > 0:
            preview[_CROWN] = 1
            preview[_FOLLOW_UP] = out[AT.order_gains + NUM_ORDERS + tile.paid]
    else:
        preview[_GAIN] = _clipped(gains.action_gain(state, action))
        if action == do.PLACE_BUILDER:
            preview[_KIND], cell = _BUILDER, state.fresh_vault
        elif action == do.PAY:
            preview[_KIND], cell = _OFFER, best_cells[current_order(state)]
        elif action < do.CHOOSE_RANK:
            preview[_KIND] = _OTHER
        elif action < do.CHOOSE_RANK + NUM_RANKS:
            preview[_KIND], cell = _RANK + action - do.CHOOSE_RANK, state.chosen_cell
        elif state.phase == DESTINATION:
            own = state.cathedral.builders[state.player] >> state.chosen_cell & 1
            preview[_KIND], cell = _DESTINATION + own, action - do.CHOOSE_CELL
        else:
            preview[_KIND], cell = _TARGET + current_order(state), action - do.CHOOSE_CELL
    if cell != NONE:
        _preview_cell(state, cell, preview)


@inline_kernel
def _preview_cell(state: State, cell: int, preview: Any) -> None:
    """The most valuable area on a cell, or beside it where the cell is empty."""
    cathedral, best = state.cathedral, 0
    around = only(cell) if cathedral.vaults >> cell & 1 else neighbours(only(cell))
    for colour in range(NUM_COLOURS):
        if around & cathedral.colours[colour]:
            area = area_from(
                bits.first(around & cathedral.colours[colour]), cathedral.colours[colour]
            )
            if area_value(cathedral, area) > area_value(cathedral, best):
                best = area
                preview[_SUPPLY] = _tiles_showing(state, state.vault_slots, 1 << colour)
    preview[_LASTS] = cell >= ROWS_REMOVED * COLUMNS
    preview[_BRIDGES] = 6 * (cathedral.two_coloured >> cell & 1)
    preview[_BLOCKS] = 4 * bits.count(neighbours(only(cell)) & free_vaults(cathedral))
    _describe_area(state, state.player, best, preview, _AREA)


HINTS = Hints(
    LAYOUT,
    write_hints,
    network_fields=(
        *("tile_crowns", "deck_size", "reshuffled", "king", "coins", "builders_in_hand"),
        *("tokens_in_hand", "own_turn", "actions_left", "phase", "points_now", "lead"),
        *("steps_to_scoring", "areas", "order_gains", "vault_gains"),
    ),
)
