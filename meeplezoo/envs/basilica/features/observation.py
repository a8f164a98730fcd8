"""What a seat sees of Basilica. Where a field has a row for each seat, the observer's is first."""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit.bits import write_flags
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.rules.cathedral import builders_in_hand, tokens_in_hand
from meeplezoo.envs.basilica.rules.grid import CELLS, COLUMNS, ROWS
from meeplezoo.envs.basilica.rules.pieces import (
    ACTIONS_PER_TURN,
    BUILDERS,
    LAST_STEP,
    MAX_TILES,
    NONE,
    NUM_COLOURS,
    NUM_ORDERS,
    NUM_RANKS,
    SEATS,
    SLOTS,
    STARTING_COINS,
)
from meeplezoo.envs.basilica.rules.state import NUM_PHASES

_GRID = (ROWS, COLUMNS)
_SHOWN = 2 * SLOTS + 1
_TOP_OF_DECK = _SHOWN - 1
_IN_DECK, _IN_DISCARDS = 1, 2
SCORE_BASE = 100

OBSERVATION = Layout(
    [
        Field("vaults", (NUM_COLOURS, *_GRID), "Cells that show yellow, blue, red, green"),
        Field("builders", (SEATS, *_GRID), "Cells with a builder"),
        Field("ranks", (NUM_RANKS, *_GRID), "Cells with an architect, mason, carpenter, squire"),
        Field("windows", _GRID, "Cells with a window"),
        Field("scaffolds", _GRID, "Cells with a scaffold"),
        Field("focus", _GRID, "The vault just placed, or the builder being moved or promoted"),
        Field(
            "tile_colours",
            (_SHOWN, NUM_COLOURS),
            "Colours of vault slots 1 to 3, order slots 1 to 3 and the top of the deck",
        ),
        Field("tile_crowns", (_SHOWN,), "Crowns of the same tiles"),
        Field("tile_orders", (_SHOWN, NUM_ORDERS), "Their orders, one-hot"),
        Field("tile_paid_orders", (_SHOWN, NUM_ORDERS), "Their paid orders, one-hot"),
        Field("whereabouts", (MAX_TILES,), "By tile: 1 in the deck, 2 in the discards", high=2),
        Field("deck_size", (1,), "Tiles in the deck", high=MAX_TILES, typical=52),
        Field("reshuffled", (1,), "The discards have been shuffled once"),
        Field("king", (1,), "The king's step", high=LAST_STEP),
        Field("scores", (SEATS,), "Points below a hundred", high=SCORE_BASE - 1),
        Field("score_hundreds", (SEATS,), "Hundreds of points", high=127, typical=1),
        Field("coins", (SEATS,), "Coins", high=SEATS * STARTING_COINS),
        Field("builders_in_hand", (SEATS,), "Builders in hand", high=BUILDERS),
        Field("tokens_in_hand", (SEATS, NUM_RANKS), "Promotion tokens in hand"),
        Field("own_turn", (1,), "It is the observer's turn"),
        Field("deciding", (1,), "The observer decides next"),
        Field("actions_left", (ACTIONS_PER_TURN,), "One, two or three actions left, one-hot"),
        Field("phase", (NUM_PHASES,), "Asked for: action, target, destination, rank, offer"),
        Field("active_slot", (SLOTS,), "The order slot being executed, one-hot"),
    ]
)
AT = OBSERVATION.starts()

SECRETS = Layout(
    [
        Field("deck", (MAX_TILES,), "The deck, top first, as tile numbers from 1", high=MAX_TILES),
        Field("tile_at", _GRID, "The tile on each cell, from 1", high=MAX_TILES),
    ]
)


@kernel
def observe(state: State, seat: int, out: Any) -> None:
    _observe_cathedral(state, seat, out)
    for slot in range(SLOTS):
        _observe_tile(state, state.vault_slots[slot], slot, out)
        _observe_tile(state, state.order_slots[slot], SLOTS + slot, out)
    if state.deck_size > 0:
        _observe_tile(state, state.deck[state.deck_size - 1], _TOP_OF_DECK, out)
    for index in range(state.deck_size):
        out[AT.whereabouts + state.deck[index]] = _IN_DECK
    for index in range(state.discard_count):
        out[AT.whereabouts + state.discards[index]] = _IN_DISCARDS
    out[AT.deck_size] = state.deck_size
    out[AT.reshuffled] = state.reshuffled
    out[AT.king] = state.king
    for row in range(SEATS):
        other = seat ^ row
        out[AT.score_hundreds + row], out[AT.scores + row] = divmod(state.scores[other], SCORE_BASE)
        out[AT.coins + row] = state.coins[other]
        out[AT.builders_in_hand + row] = builders_in_hand(state.cathedral, other)
        tokens = tokens_in_hand(state.cathedral, other)
        write_flags(out, AT.tokens_in_hand + row * NUM_RANKS, tokens, NUM_RANKS)
    out[AT.own_turn] = state.turn_owner == seat
    out[AT.deciding] = state.player == seat
    out[AT.actions_left + state.actions_left - 1] = 1
    out[AT.phase + state.phase] = 1
    if state.active_slot != NONE:
        out[AT.active_slot + state.active_slot] = 1


@inline_kernel
def _observe_cathedral(state: State, seat: int, out: Any) -> None:
    cathedral = state.cathedral
    for colour in range(NUM_COLOURS):
        write_flags(out, AT.vaults + colour * CELLS, cathedral.colours[colour], CELLS)
    for row in range(SEATS):
        write_flags(out, AT.builders + row * CELLS, cathedral.builders[seat ^ row], CELLS)
    for rank in range(NUM_RANKS):
        write_flags(out, AT.ranks + rank * CELLS, cathedral.ranks[rank], CELLS)
    write_flags(out, AT.windows, cathedral.windows, CELLS)
    write_flags(out, AT.scaffolds, cathedral.scaffolds, CELLS)
    focus = max(state.fresh_vault, state.chosen_cell)
    if focus != NONE:
        out[AT.focus + focus] = 1


@inline_kernel
def _observe_tile(state: State, number: int, row: int, out: Any) -> None:
    if number == NONE:
        return
    tile = state.tiles[number]
    write_flags(out, AT.tile_colours + row * NUM_COLOURS, tile.colours, NUM_COLOURS)
    out[AT.tile_crowns + row] = tile.crown
    out[AT.tile_orders + row * NUM_ORDERS + tile.order] = 1
    out[AT.tile_paid_orders + row * NUM_ORDERS + max(tile.paid, 0)] = tile.paid != NONE


@kernel
def reveal(state: State, out: Any) -> None:
    for depth in range(state.deck_size):
        out[depth] = state.deck[state.deck_size - 1 - depth] + 1
    for cell in range(CELLS):
        out[MAX_TILES + cell] = state.tile_at[cell] + 1
