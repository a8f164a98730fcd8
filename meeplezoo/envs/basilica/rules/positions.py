"""Basilica's options and positions, to and from JSON."""

from typing import Any

import numpy as np

from meeplezoo.core.errors import InputError, one_of
from meeplezoo.core.jit import bits
from meeplezoo.core.state import FINISHED, RUNNING, State
from meeplezoo.core.system.documents import Document
from meeplezoo.envs.basilica.rules import pieces
from meeplezoo.envs.basilica.rules.cathedral import add_builder, add_vault, free_vaults, promote
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, neighbours
from meeplezoo.envs.basilica.rules.orders import targets
from meeplezoo.envs.basilica.rules.pieces import NONE, RANKS, SEATS, SLOTS
from meeplezoo.envs.basilica.rules.scoring import all_points
from meeplezoo.envs.basilica.rules.state import (
    ACTION,
    CATHEDRAL,
    DESTINATION,
    OFFER,
    PHASES,
    RANK,
    Cathedral,
)
from meeplezoo.envs.basilica.rules.tiles import (
    TileFace,
    TileSource,
    colour_text,
    default_tiles,
    load_tiles,
    parse_colours,
)
from meeplezoo.envs.basilica.rules.turns import can_pay_for_order, current_order

# The limit rises with each scoring, by more than one can bring, so that play never passes it.
_MAX_SCORE, _MAX_OF_A_SCORING = 9_999, 500


def configure(state: State, tiles: TileSource = None) -> dict[str, Any]:
    faces = load_tiles(tiles)
    state.num_players = SEATS
    state.tile_count = len(faces)
    state.tiles[: len(faces)] = [tuple(face) for face in faces]
    return _options(state)


def _options(state: State) -> dict[str, Any]:
    faces = tuple(TileFace(*face) for face in state.tiles[: state.tile_count].tolist())
    return {} if faces == default_tiles() else {"tiles": [face.as_row() for face in faces]}


def position_options(position: Document) -> dict[str, Any]:
    # A list, never a path: opening a position must not read other files.
    if not position.has("tiles"):
        return {}
    return {"tiles": position.entries("tiles", pieces.MIN_TILES, pieces.MAX_TILES)}


def write_position(state: State) -> dict[str, Any]:
    occupied = bits.listed(state.cathedral.vaults | state.cathedral.scaffolds)
    return {
        "actions_left": int(state.actions_left),
        "king": int(state.king),
        "scores": state.scores.tolist(),
        "coins": state.coins.tolist(),
        "vaults": state.vault_slots.tolist(),
        "orders": [None if tile == NONE else tile for tile in state.order_slots.tolist()],
        "deck": state.deck[: state.deck_size].tolist()[::-1],
        "discards": state.discards[: state.discard_count].tolist(),
        "reshuffled": bool(state.reshuffled),
        "cathedral": {CELL_NAMES[cell]: write_cell(state, cell) for cell in occupied},
        "phase": PHASES[state.phase],
        "fresh_vault": None if state.fresh_vault == NONE else CELL_NAMES[state.fresh_vault],
        "active_slot": None if state.active_slot == NONE else int(state.active_slot) + 1,
        "chosen_cell": None if state.chosen_cell == NONE else CELL_NAMES[state.chosen_cell],
        "last_cell": None if state.last_cell == NONE else CELL_NAMES[state.last_cell],
        "last_order": None if state.last_order == NONE else pieces.ORDERS[state.last_order],
        **_options(state),
    }


def write_cell(state: State, cell: int) -> dict[str, Any]:
    cathedral, tile = state.cathedral, int(state.tile_at[cell])
    if tile == NONE:
        return {"scaffold": True}
    fields: dict[str, Any] = {"vault": colour_text(state.tiles["colours"][tile]), "tile": tile}
    for seat in np.flatnonzero(cathedral.builders >> cell & 1):
        fields["builder"] = int(seat)
    for rank in np.flatnonzero(cathedral.ranks >> cell & 1):
        fields["rank"] = RANKS[rank]
    if cathedral.windows >> cell & 1:
        fields["glass"] = True
    return fields


def score(cathedral: Any) -> tuple[int, int]:
    """The points that seat 0 and seat 1 would get for a cathedral, written as in a position."""
    first, second = all_points(_read_cathedral(cathedral, pieces.MAX_TILES)[0])
    return int(first), int(second)


def _read_cathedral(cells: Any, tile_count: int) -> tuple[Cathedral, dict[int, tuple[int, int]]]:
    """The cathedral, and for each cell with a vault its colours and its tile or NONE."""
    Document(cells, "cathedral")
    cathedral = np.zeros(1, CATHEDRAL).view(np.recarray)[0]
    vaults = {}
    for name, contents in cells.items():
        cell = CELL_NAMES.index(one_of("cell (a1 to e12)", name, CELL_NAMES))
        fields = Document(contents, f"cathedral.{name}")
        if fields.flag("scaffold"):
            fields.require(
                not any(fields.get(key, False) is not False for key in _VAULT_FIELDS),
                "a scaffold shares its cell with nothing",
            )
            cathedral.scaffolds |= 1 << cell
        else:
            tile = fields.integer("tile", 0, tile_count - 1) if fields.has("tile") else NONE
            vaults[cell] = _read_vault(fields, cathedral, cell), tile
        fields.refuse_other_fields()
    for seat in range(SEATS):
        for rank, holders in zip(RANKS, cathedral.ranks, strict=True):
            if bits.count(holders & cathedral.builders[seat]) > 1:
                raise InputError(f"cathedral: seat {seat} has only one {rank} token")
    return cathedral, vaults


_VAULT_FIELDS = ("vault", "tile", "builder", "rank", "glass")


def _read_vault(fields: Document, cathedral: Cathedral, cell: int) -> int:
    text = fields.text("vault")
    try:
        colours = parse_colours(text)
    except InputError as error:
        raise InputError(f"{fields.name}: {error}") from None
    add_vault(cathedral, cell, colours)
    if fields.has("builder"):
        add_builder(cathedral, fields.integer("builder", 0, SEATS - 1), cell)
    if fields.has("rank"):
        fields.require(fields.has("builder"), "a rank needs a builder")
        promote(cathedral, cell, fields.choice("rank", RANKS))
    if fields.flag("glass"):
        fields.require(bits.count(colours) == 1, "a window needs a single-colour vault")
        cathedral.windows |= 1 << cell
    return colours


def read_position(position: Document, state: State) -> None:
    over = state.status == FINISHED
    state.actions_left = position.integer("actions_left", 1, pieces.ACTIONS_PER_TURN, 3)
    state.king = position.integer("king", 0, pieces.LAST_STEP - (not over), 0)
    most = _MAX_SCORE + _MAX_OF_A_SCORING * (
        int(state.king) // pieces.STEPS_PER_SCORING + int(over)
    )
    state.scores = position.integers("scores", (SEATS, SEATS), 0, most, [0, 0])
    state.coins = position.integers("coins", (SEATS, SEATS), 0, SEATS, [1, 1])
    position.require(state.coins.sum() == SEATS, f"the coins must add up to {SEATS}")
    state.reshuffled = position.flag("reshuffled")
    cathedral, vaults = _read_cathedral(position.get("cathedral", {}), int(state.tile_count))
    state.cathedral = cathedral
    _check_supplies(position, cathedral)
    _read_tiles(position, state, vaults)
    _read_decision(position, state)


def _check_supplies(position: Document, cathedral: Cathedral) -> None:
    for cells, most, name in (
        (cathedral.builders[0], pieces.BUILDERS, "builders of seat 0"),
        (cathedral.builders[1], pieces.BUILDERS, "builders of seat 1"),
        (cathedral.windows, pieces.WINDOWS, "windows"),
        (cathedral.scaffolds, pieces.SCAFFOLDS, "scaffolds"),
    ):
        position.require(bits.count(cells) <= most, f"there are only {most} {name}")
    position.require(
        cathedral.two_coloured & neighbours(cathedral.two_coloured) == 0,
        "two two-colour vaults share an edge",
    )


def _read_tiles(position: Document, state: State, vaults: dict[int, tuple[int, int]]) -> None:
    """Every tile ends up in one place. Those that are not named fill what the position omits."""
    count, colours = int(state.tile_count), state.tiles["colours"].tolist()
    piles = {
        key: position.integers(key, sizes, 0, count - 1)
        for key, sizes in (
            ("vaults", (SLOTS, SLOTS)),
            ("deck", (0, count)),
            ("discards", (0, count)),
        )
        if position.has(key)
    }
    if position.has("orders"):
        piles["orders"] = _read_orders(position, state)
    named = [tile for pile in piles.values() for tile in pile] + [t for _, t in vaults.values()]
    for tile in set(named) - {NONE}:
        position.require(named.count(tile) == 1, f"tile {tile} is in two places")
    dealt = [*state.order_slots, *state.vault_slots, *state.deck[: state.deck_size][::-1]]
    spare = [int(tile) for tile in dealt if tile not in named]

    for cell, (shown, tile) in vaults.items():
        if tile == NONE:
            tile = _take_matching(colours, shown, [spare, piles.get("discards"), piles.get("deck")])
            position.require(tile != NONE, f"no {colour_text(shown)} tile is left for a vault")
        position.require(colours[tile] == shown, f"tile {tile} is not {colour_text(shown)}")
        state.tile_at[cell] = tile
    for key in ("orders", "vaults"):
        if key not in piles:
            position.require(len(spare) >= SLOTS, f"no tiles are left for the {key}")
            piles[key], spare = spare[:SLOTS], spare[SLOTS:]
    for key in ("deck", "discards"):
        if key not in piles:
            piles[key], spare = spare, []
    position.require(not spare, f"tiles {sorted(spare)[:10]} are nowhere")

    state.vault_slots, state.order_slots = piles["vaults"], piles["orders"]
    state.deck_size, state.discard_count = len(piles["deck"]), len(piles["discards"])
    state.deck[: state.deck_size] = piles["deck"][::-1]
    state.discards[: state.discard_count] = piles["discards"]


def _read_orders(position: Document, state: State) -> list[int]:
    """A slot is empty only when the draw for it ended the game."""
    slots = position.entries("orders", SLOTS, SLOTS)
    empty = [tile is None and state.status == FINISHED for tile in slots]
    filled = {"orders": [0 if gap else tile for gap, tile in zip(empty, slots, strict=True)]}
    tiles = Document(filled, position.name).integers(
        "orders", (SLOTS, SLOTS), 0, state.tile_count - 1
    )
    return [NONE if gap else tile for gap, tile in zip(empty, tiles, strict=True)]


def _take_matching(colours: list[int], wanted: int, piles: list[list[int] | None]) -> int:
    for pile in piles:
        for tile in reversed(pile or []):
            if pile and colours[tile] == wanted:
                pile.remove(tile)
                return tile
    return NONE


def _read_decision(position: Document, state: State) -> None:
    def cell(key: str) -> int:
        return position.choice(key, CELL_NAMES) if position.has(key) else NONE

    phase = state.phase = position.choice("phase", PHASES, "action")
    fresh = state.fresh_vault = cell("fresh_vault")
    chosen = state.chosen_cell = cell("chosen_cell")
    state.last_cell = cell("last_cell")
    if position.has("last_order"):
        state.last_order = position.choice("last_order", pieces.ORDERS)
    executing = position.has("active_slot")
    state.active_slot = position.integer("active_slot", 1, SLOTS) - 1 if executing else NONE
    seat, in_turn = int(state.player), state.player == state.turn_owner

    position.require(executing == (phase != ACTION), "active_slot goes with the phases of an order")
    position.require(
        (chosen != NONE) == (phase in (DESTINATION, RANK)),
        "chosen_cell goes with the phases destination and rank",
    )
    position.require(
        fresh == NONE
        or (
            phase == ACTION
            and state.actions_left < pieces.ACTIONS_PER_TURN
            and free_vaults(state.cathedral) >> fresh & 1
        ),
        "fresh_vault must be a free vault placed by the last action of this turn",
    )
    if phase == ACTION:
        position.require(in_turn, "only the turn's owner chooses an action")
        return
    position.require(state.status != FINISHED, "a game does not finish in the middle of an order")
    order = int(current_order(state))
    position.require(order != NONE, "the tile in active_slot has no paid order")
    if phase == OFFER and state.status == RUNNING:
        position.require(
            not in_turn and can_pay_for_order(state, seat), "this seat cannot pay for the order"
        )
    if chosen != NONE:
        fitting = (pieces.PROMOTE,) if phase == RANK else (pieces.MOVE, pieces.CONFUSE)
        position.require(
            order in fitting and targets(state.cathedral, order, seat) >> chosen & 1,
            "chosen_cell does not fit the order being executed",
        )
