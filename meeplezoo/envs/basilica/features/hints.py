"""Basilica's hints: the areas, the tiles on offer, and a preview of each legal action."""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Hints
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.memory import as_record, clear, spare_array
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.features.feature_cache import (
    AREA_COLUMNS,
    AREA_SCALES,
    FEATURE_CACHE,
    MOST,
    SHOWN,
    TOP_OF_DECK,
    WITH_BUILDER,
    FeatureCache,
    clipped,
    describe_area,
    fill_cache,
    shown_tile,
    tiles_showing,
)
from meeplezoo.envs.basilica.features.previews import PREVIEWS, write_previews
from meeplezoo.envs.basilica.rules.cathedral import CELLS_REMOVED, free_vaults
from meeplezoo.envs.basilica.rules.pieces import (
    NONE,
    NUM_COLOURS,
    NUM_ORDERS,
    ORDERS,
    SEATS,
    SLOTS,
    STEPS_PER_SCORING,
)
from meeplezoo.envs.basilica.rules.scoring import all_points, area_value, steps_to_scoring

_AREAS, _AREA_FEATURES, _TILE_FEATURES = 6, 10, 8
_CACHE_WORDS = FEATURE_CACHE.itemsize // 8

LAYOUT = Layout(
    [
        Field(
            "points_now",
            (SEATS,),
            "What each seat would score now",
            high=MOST,
            typical=20,
            columns=("own", "rival"),
        ),
        Field("lead", (1,), "The observer's lead with those points", MOST, -MOST, typical=15),
        Field("steps_to_scoring", (STEPS_PER_SCORING,), "The king's steps to go, one-hot"),
        Field("scorings", (3,), "The next scoring is the first, second or last, one-hot"),
        Field("draws_left", (1,), "Tiles in the last deck, up to 20; 20 before it", 20, typical=10),
        Field(
            "areas",
            (_AREAS, _AREA_FEATURES),
            "The most valuable areas: value, both claims, open cells beside it, an architect, free "
            "vaults, its colour in the vault and order slots, the lead, and vaults above row 2",
            high=MOST,
            low=-MOST,
            typical=(*AREA_SCALES, 3, 1, 1, 8, 4),
            columns=(
                *AREA_COLUMNS,
                "free_vaults",
                "vaults_fitting",
                "orders_fitting",
                "lead",
                "lasting_vaults",
            ),
        ),
        Field(
            "offers",
            (SHOWN, _TILE_FEATURES),
            "The tiles on show, best slot first: the vault's best gain alone, with a builder and "
            "for the opponent; its crown; each seat's best gain from its order and its paid order",
            high=MOST,
            low=-MOST,
            typical=(4, 5, 5, 1, 6, 6, 6, 6),
            columns=(
                "gain",
                "gain_with_builder",
                "rivals_gain",
                "crown",
                "order_gain",
                "rivals_order_gain",
                "paid_gain",
                "rivals_paid_gain",
            ),
        ),
        Field(
            "orders",
            (2, NUM_ORDERS),
            "Each order in the slots, and atop the deck",
            3,
            typical=1,
            columns=ORDERS,
        ),
        PREVIEWS,
    ]
)
AT = LAYOUT.starts()


@kernel
def write_hints(state: State, seat: int, out: Any) -> None:
    cache = as_record(spare_array(_CACHE_WORDS, 0), FEATURE_CACHE)
    fill_cache(state, seat, cache)
    both = all_points(state.cathedral)
    own, other = both[seat], both[1 - seat]
    out[AT.points_now], out[AT.points_now + 1] = clipped(own), clipped(other)
    out[AT.lead] = clipped(state.scores[seat] + own - state.scores[1 - seat] - other)
    out[AT.steps_to_scoring + steps_to_scoring(state) - 1] = 1
    out[AT.scorings + min(2, state.king // STEPS_PER_SCORING)] = 1
    out[AT.draws_left] = min(20, state.deck_size) if state.reshuffled else 20
    _write_areas(state, cache, out)
    _write_offers(state, cache, out)
    if seat == state.player:
        write_previews(state, cache, out[AT.previews :])


@kernel
def _write_areas(state: State, cache: FeatureCache, out: Any) -> None:
    cathedral, free = state.cathedral, free_vaults(state.cathedral)
    # Each entry is an area's weight, colour and one of its cells, packed so that they sort.
    best = spare_array(_AREAS, 0)
    clear(best)
    for colour in range(NUM_COLOURS):
        unseen = cathedral.colours[colour]
        while unseen:
            area = cache.areas[colour, bits.first(unseen)]
            weight = area_value(cathedral, area) + 2 * bits.count(area & ~free)
            entry = (weight * NUM_COLOURS + colour) * 64 + bits.first(unseen)
            unseen &= ~area
            for place in range(_AREAS):
                best[place], entry = max(best[place], entry), min(best[place], entry)
    for place in range(_AREAS):
        if best[place]:
            colour, cell = best[place] // 64 % NUM_COLOURS, best[place] % 64
            area, start = cache.areas[colour, cell], AT.areas + place * _AREA_FEATURES
            describe_area(state, cache.seat, area, cache.open, out, start)
            out[start + 5] = bits.count(area & free)
            out[start + 6] = tiles_showing(state, state.vault_slots, 1 << colour)
            out[start + 7] = tiles_showing(state, state.order_slots, 1 << colour)
            out[start + 8] = clipped(cache.leads[colour, cell])
            out[start + 9] = bits.count(area >> CELLS_REMOVED)


@kernel
def _write_offers(state: State, cache: FeatureCache, out: Any) -> None:
    for slot in range(SLOTS):
        row, gain = 0, cache.best[slot, WITH_BUILDER]
        for other in range(SLOTS):
            row += cache.best[other, WITH_BUILDER] + (other < slot) > gain
        _write_offer(state, cache, slot, row, out)
        _write_offer(state, cache, SLOTS + slot, SLOTS + row, out)
    _write_offer(state, cache, TOP_OF_DECK, TOP_OF_DECK, out)


@inline_kernel
def _write_offer(state: State, cache: FeatureCache, place: int, row: int, out: Any) -> None:
    if shown_tile(state, place) == NONE:
        return
    tile, start = state.tiles[shown_tile(state, place)], AT.offers + row * _TILE_FEATURES
    for kind in range(3):
        out[start + kind] = clipped(cache.best[place, kind])
    out[start + 3] = tile.crown
    if place >= SLOTS:
        out[AT.orders + NUM_ORDERS * (place == TOP_OF_DECK) + tile.order] += 1
        for side in range(SEATS):
            out[start + 4 + side] = cache.order_gains[side, tile.order]
            out[start + 6 + side] = 0 if tile.paid == NONE else cache.order_gains[side, tile.paid]


HINTS = Hints(
    LAYOUT,
    write_hints,
    network_fields=(
        "deck_size",
        "reshuffled",
        "coins",
        "builders_in_hand",
        "tokens_in_hand",
        "own_turn",
        "actions_left",
        "phase",
        "points_now",
        "lead",
        "steps_to_scoring",
        "scorings",
        "draws_left",
        "areas",
        "offers",
        "orders",
    ),
)
