"""Facts about the cathedral for one seat, worked out once and read by all of Basilica's hints."""

from typing import Any

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.features import score_deltas
from meeplezoo.envs.basilica.rules.cathedral import cells_for_vault, open_cells
from meeplezoo.envs.basilica.rules.grid import CELLS, area_from, neighbours
from meeplezoo.envs.basilica.rules.pieces import (
    ARCHITECT,
    NONE,
    NUM_COLOURS,
    NUM_ORDERS,
    SEATS,
    SLOTS,
)
from meeplezoo.envs.basilica.rules.scoring import area_points, area_value, claim

FeatureCache = Any

SHOWN = 2 * SLOTS + 1  # The vault slots, the order slots and the top of the deck.
TOP_OF_DECK = SHOWN - 1
ALONE, WITH_BUILDER, FOR_RIVAL = range(3)
MOST = 127
AREA_COLUMNS = ("value", "own_claim", "rivals_claim", "room", "architect")
AREA_SCALES = (8, 4, 4, 3, 1)

FEATURE_CACHE = np.dtype(
    [
        ("seat", np.int64),
        ("open", np.int64),
        # By colour and vault: its area, and the seat's lead there.
        ("areas", np.int64, (NUM_COLOURS, CELLS)),
        ("leads", np.int16, (NUM_COLOURS, CELLS)),
        ("colour_gains", np.int16, (NUM_COLOURS, CELLS, 3)),
        # By tile on show: the best gains, their cells, and the best on any other cell.
        ("best", np.int16, (SHOWN, 3)),
        ("best_cell", np.int16, (SHOWN, 3)),
        ("runner_up", np.int16, (SHOWN, 3)),
        # By order on show: the seat's best gain, then the opponent's.
        ("order_gains", np.int16, (SEATS, NUM_ORDERS)),
        ("order_cell", np.int16, (NUM_ORDERS,)),
    ],
    align=True,
)


@inline_kernel
def clipped(value: int) -> int:
    return max(-MOST, min(MOST, value))


@inline_kernel
def shown_tile(state: State, place: int) -> int:
    if place < SLOTS:
        return state.vault_slots[place]
    if place < TOP_OF_DECK:
        return state.order_slots[place - SLOTS]
    return state.deck[state.deck_size - 1] if state.deck_size else NONE


@inline_kernel
def tiles_showing(state: State, slots: Any, colours: int) -> int:
    count = 0
    for slot in range(SLOTS):
        count += slots[slot] != NONE and state.tiles[slots[slot]].colours & colours != 0
    return count


@inline_kernel
def describe_area(state: State, seat: int, area: int, room: int, out: Any, start: int) -> None:
    """Five features: value, both claims, the cells of `room` beside it, and an architect."""
    cathedral = state.cathedral
    out[start] = clipped(area_value(cathedral, area))
    out[start + 1] = claim(cathedral, area, seat)
    out[start + 2] = claim(cathedral, area, 1 - seat)
    out[start + 3] = bits.count(neighbours(area) & room)
    out[start + 4] = area & cathedral.ranks[ARCHITECT] != 0


@inline_kernel
def tile_gain(state: State, cache: FeatureCache, colours: int, cell: int, kind: int) -> int:
    gain = 0 if kind == ALONE else score_deltas.lone_vault_gain(state.cathedral, cell, colours)
    for colour in range(NUM_COLOURS):
        gain += cache.colour_gains[colour, cell, kind] * (colours >> colour & 1)
    return gain


@kernel
def fill_cache(state: State, seat: int, cache: FeatureCache) -> None:
    cache.seat, cache.open = seat, open_cells(state.cathedral)
    for colour in range(NUM_COLOURS):
        _cache_colour(state, colour, cache)
    for place in range(SHOWN):
        _cache_tile(state, place, cache)
    _cache_orders(state, cache)


@inline_kernel
def _cache_colour(state: State, colour: int, cache: FeatureCache) -> None:
    cathedral, seat = state.cathedral, cache.seat
    unseen = cathedral.colours[colour]
    while unseen:
        area = cells = area_from(bits.first(unseen), cathedral.colours[colour])
        unseen &= ~area
        both = area_points(cathedral, area)
        while cells:
            cache.areas[colour, bits.first(cells)] = area
            cache.leads[colour, bits.first(cells)] = both[seat] - both[1 - seat]
            cells &= cells - 1
    cells = cache.open
    while cells:
        cell = bits.first(cells)
        cells &= cells - 1
        found = score_deltas.colour_gains(cathedral, seat, cell, colour)
        for kind in range(3):
            cache.colour_gains[colour, cell, kind] = found[kind]


@inline_kernel
def _cache_tile(state: State, place: int, cache: FeatureCache) -> None:
    tile = shown_tile(state, place)
    colours = 0 if tile == NONE else state.tiles[tile].colours
    for kind in range(3):
        best = runner_up = 0
        best_cell, cells = NONE, cells_for_vault(state.cathedral, colours) if colours else 0
        while cells:
            gain = tile_gain(state, cache, colours, bits.first(cells), kind)
            best_cell = bits.first(cells) if gain > best else best_cell
            best, runner_up = max(best, gain), max(runner_up, min(best, gain))
            cells &= cells - 1
        cache.best[place, kind], cache.runner_up[place, kind] = best, runner_up
        cache.best_cell[place, kind] = best_cell


@inline_kernel
def _cache_orders(state: State, cache: FeatureCache) -> None:
    shown = 0
    for place in range(SLOTS, SHOWN):
        if shown_tile(state, place) != NONE:
            tile = state.tiles[shown_tile(state, place)]
            shown |= 1 << tile.order | (0 if tile.paid == NONE else 1 << tile.paid)
    for order in range(NUM_ORDERS):
        own, cell, threat = 0, NONE, 0
        if shown >> order & 1:
            own, cell = score_deltas.order_gain(state.cathedral, cache.seat, order)
            threat = score_deltas.order_gain(state.cathedral, 1 - cache.seat, order)[0]
        cache.order_gains[0, order], cache.order_gains[1, order] = clipped(own), clipped(threat)
        cache.order_cell[order] = cell
