"""A preview of each legal action of Basilica: what it gains, and what it leaves behind."""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.envs.basilica.features import score_deltas
from meeplezoo.envs.basilica.features.feature_cache import (
    ALONE,
    AREA_COLUMNS,
    AREA_SCALES,
    FOR_RIVAL,
    MOST,
    WITH_BUILDER,
    FeatureCache,
    clipped,
    describe_area,
    tile_gain,
    tiles_showing,
)
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules.cathedral import CELLS_REMOVED, empty_cells, free_vaults
from meeplezoo.envs.basilica.rules.grid import CELLS, neighbours, only
from meeplezoo.envs.basilica.rules.pieces import NONE, NUM_COLOURS, NUM_ORDERS, NUM_RANKS, SLOTS
from meeplezoo.envs.basilica.rules.scoring import area_value
from meeplezoo.envs.basilica.rules.state import DESTINATION
from meeplezoo.envs.basilica.rules.turns import current_order

_FEATURES = 26
_KIND, _GAIN, _FOLLOW_UP, _THREAT, _CROWN, _LASTS, _SUPPLY, _BLOCKS, _BRIDGES = range(9)
_ORDER_GAIN, _ORDER_THREAT, _NEXT_GAIN, _NEXT_THREAT, _CROWNS_LEFT = range(9, 14)
_SEALS, _OPENS, _OTHER_AREA, _OWN_BESIDE, _RIVALS_BESIDE, _FREE_BESIDE = range(14, 20)
_TWO_COLOURED, _AREA = 20, 21  # The area takes five features.
_SCALES = (1, 4, 4, 4, 1, 1, 1, 8, 6, 6, 6, 5, 5, 2, 6, 6, 4, 1, 1, 2, 1, *AREA_SCALES)

_VAULT, _TWO_COLOUR_VAULT, _BUILDER, _OFFER, _OTHER, _DESTINATION, _ORDER = 0, 1, 2, 3, 4, 5, 7
_TARGET = _ORDER + NUM_ORDERS
_RANK = _TARGET + NUM_ORDERS

PREVIEWS = Field(
    "previews",
    (do.NUM_ACTIONS, _FEATURES),
    "For a legal action: its kind, its gain, the gain with a builder or the paid order's, the "
    "opponent's gain there, what it leaves on offer, what it blocks or opens, and its area",
    high=MOST,
    low=-MOST,
    typical=_SCALES,
    columns=(
        "kind",
        "gain",
        "follow_up",
        "threat",
        "crown",
        "lasts",
        "supply",
        "blocks",
        "bridges",
        "order_gain",
        "order_threat",
        "next_gain",
        "next_threat",
        "crowns_left",
        "seals",
        "opens",
        "other_area",
        "own_beside",
        "rivals_beside",
        "free_beside",
        "two_coloured",
        *(f"area_{name}" for name in AREA_COLUMNS),
    ),
)


@kernel
def write_previews(state: State, cache: FeatureCache, out: Any) -> None:
    action = next_legal(state, NO_ACTION)
    while action != NO_ACTION:
        preview = out[action * _FEATURES :]
        if action < do.PLACE_BUILDER:
            _preview_vault(state, action // CELLS, action % CELLS, cache, preview)
        else:
            _preview_other(state, action, cache, preview)
        action = next_legal(state, action)


@inline_kernel
def _preview_vault(state: State, slot: int, cell: int, cache: FeatureCache, preview: Any) -> None:
    tile, above = state.tiles[state.vault_slots[slot]], state.tiles[state.order_slots[slot]]
    preview[_KIND] = _TWO_COLOUR_VAULT if bits.count(tile.colours) == 2 else _VAULT
    preview[_GAIN] = clipped(tile_gain(state, cache, tile.colours, cell, ALONE))
    preview[_FOLLOW_UP] = clipped(tile_gain(state, cache, tile.colours, cell, WITH_BUILDER))
    preview[_THREAT] = clipped(tile_gain(state, cache, tile.colours, cell, FOR_RIVAL))
    preview[_CROWN] = tile.crown
    # The tile above flips down: its vault comes on offer, and its order is lost to both seats.
    preview[_SUPPLY] = tiles_showing(state, state.vault_slots, tile.colours) - 1
    preview[_SUPPLY] += above.colours & tile.colours != 0
    preview[_ORDER_GAIN] = cache.order_gains[0, above.order]
    preview[_ORDER_THREAT] = cache.order_gains[1, above.order]
    gain, threat, crowns = 0, 0, above.crown - tile.crown
    for other in range(SLOTS):
        place = other + SLOTS * (other == slot)
        gain = max(gain, _best_elsewhere(cache, place, cell, WITH_BUILDER))
        threat = max(threat, _best_elsewhere(cache, place, cell, FOR_RIVAL))
        crowns += state.tiles[state.vault_slots[other]].crown
    preview[_NEXT_GAIN], preview[_NEXT_THREAT] = clipped(gain), clipped(threat)
    preview[_CROWNS_LEFT] = crowns
    _preview_building(state, cell, tile.colours, cache, preview)


@inline_kernel
def _best_elsewhere(cache: FeatureCache, place: int, cell: int, kind: int) -> int:
    taken = cache.best_cell[place, kind] == cell
    return cache.runner_up[place, kind] if taken else cache.best[place, kind]


@kernel
def _preview_building(
    state: State, cell: int, colours: int, cache: FeatureCache, preview: Any
) -> None:
    """The leads in the areas that a piece here would hem in, seal off, or come near to joining."""
    cathedral, beside = state.cathedral, neighbours(only(cell))
    gaps = beside & empty_cells(cathedral)
    room = cache.open & ~only(cell) | gaps
    blocks = seals = bridges = joined = other = 0
    for colour in range(NUM_COLOURS):
        area, touched = only(cell), beside & cathedral.colours[colour]
        while touched:
            part, lead = _area_at(cache, colour, bits.first(touched))
            touched &= ~part
            area |= part
            if colours >> colour & 1 == 0:
                blocks += lead
                seals += lead * (neighbours(part) & room == 0)
        if colours >> colour & 1:
            larger = area_value(cathedral, area) > area_value(cathedral, joined)
            joined, other = (area, joined) if larger else (joined, area)
            near = neighbours(gaps) & cathedral.colours[colour] & ~area
            bridges += cache.leads[colour, bits.first(near)] if near else 0
    preview[_BLOCKS], preview[_SEALS] = clipped(blocks), clipped(seals)
    preview[_BRIDGES] = clipped(bridges)
    preview[_OPENS] = 3 * bits.count(gaps & ~cache.open)
    _preview_spot(state, cell, joined, other, room, preview)


@inline_kernel
def _area_at(cache: FeatureCache, colour: int, cell: int) -> tuple[int, int]:
    return cache.areas[colour, cell], cache.leads[colour, cell]


@inline_kernel
def _preview_spot(state: State, cell: int, area: int, other: int, room: int, preview: Any) -> None:
    cathedral, beside = state.cathedral, neighbours(only(cell))
    preview[_LASTS] = cell >= CELLS_REMOVED
    preview[_OTHER_AREA] = clipped(area_value(cathedral, other))
    preview[_OWN_BESIDE] = bits.count(beside & cathedral.builders[state.player])
    preview[_RIVALS_BESIDE] = bits.count(beside & cathedral.builders[1 - state.player])
    preview[_FREE_BESIDE] = bits.count(beside & free_vaults(cathedral))
    describe_area(state, state.player, area, room, preview, _AREA)


@kernel
def _preview_other(state: State, action: int, cache: FeatureCache, preview: Any) -> None:
    cell = NONE
    if do.EXECUTE_ORDER <= action < do.DISCARD_ORDER:
        cell = _preview_order(state, action - do.EXECUTE_ORDER, cache, preview)
    else:
        preview[_GAIN] = clipped(score_deltas.action_gain(state, action))
        if action == do.PLACE_BUILDER:
            preview[_KIND], cell = _BUILDER, state.fresh_vault
        elif action == do.PAY:
            preview[_KIND], cell = _OFFER, cache.order_cell[current_order(state)]
        elif action < do.CHOOSE_RANK:
            preview[_KIND] = _OTHER
        elif action < do.CHOOSE_RANK + NUM_RANKS:
            preview[_KIND], cell = _RANK + action - do.CHOOSE_RANK, state.chosen_cell
        elif state.phase == DESTINATION:
            own = state.cathedral.builders[state.player] >> state.chosen_cell & 1
            preview[_KIND], cell = _DESTINATION + own, action - do.CHOOSE_CELL
        else:
            preview[_KIND], cell = _TARGET + current_order(state), action - do.CHOOSE_CELL
    if cell == NONE:
        return
    if state.cathedral.vaults >> cell & 1:
        _preview_built_cell(state, cell, cache, preview)
    else:
        _preview_building(state, cell, 0, cache, preview)


@inline_kernel
def _preview_order(state: State, slot: int, cache: FeatureCache, preview: Any) -> int:
    """Returns the order's best cell."""
    tile = state.tiles[state.order_slots[slot]]
    preview[_KIND] = _ORDER + tile.order
    preview[_GAIN] = cache.order_gains[0, tile.order]
    preview[_THREAT] = cache.order_gains[1, tile.order]
    if tile.paid != NONE and state.coins[1 - state.player] > 0:
        preview[_CROWN], preview[_FOLLOW_UP] = 1, cache.order_gains[1, tile.paid]
    # Its vault side is lost, and the other orders stay.
    preview[_NEXT_GAIN] = clipped(cache.best[SLOTS + slot, WITH_BUILDER])
    preview[_NEXT_THREAT] = clipped(cache.best[SLOTS + slot, FOR_RIVAL])
    for other in range(SLOTS):
        order = state.tiles[state.order_slots[other]].order
        if other != slot:
            preview[_ORDER_GAIN] = max(preview[_ORDER_GAIN], cache.order_gains[0, order])
            preview[_ORDER_THREAT] = max(preview[_ORDER_THREAT], cache.order_gains[1, order])
    return cache.order_cell[tile.order]


@inline_kernel
def _preview_built_cell(state: State, cell: int, cache: FeatureCache, preview: Any) -> None:
    cathedral, best, other, lead = state.cathedral, 0, 0, 0
    for colour in range(NUM_COLOURS):
        if cathedral.colours[colour] >> cell & 1:
            area = cache.areas[colour, cell]
            larger = area_value(cathedral, area) > area_value(cathedral, best)
            best, other = (area, best) if larger else (best, area)
            lead += cache.leads[colour, cell]
    colours = state.tiles[state.tile_at[cell]].colours
    preview[_SUPPLY] = tiles_showing(state, state.vault_slots, colours)
    preview[_BLOCKS] = clipped(lead)
    preview[_TWO_COLOURED] = cathedral.two_coloured >> cell & 1
    preview[_OPENS] = 6 * (cathedral.windows >> cell & 1)
    for rank in range(NUM_RANKS):
        preview[_SEALS] += 6 * (cathedral.ranks[rank] >> cell & 1)
    _preview_spot(state, cell, best, other, cache.open, preview)
