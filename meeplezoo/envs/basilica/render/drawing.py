"""A position of Basilica as a picture. Both seats see the same."""

from meeplezoo.core.jit import bits
from meeplezoo.core.state import RUNNING, State
from meeplezoo.envs.basilica.render import artwork, narration
from meeplezoo.envs.basilica.render.artwork import SIZE
from meeplezoo.envs.basilica.rules import pieces
from meeplezoo.envs.basilica.rules.cathedral import builders_in_hand, tokens_in_hand
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, COLUMN_NAMES, COLUMNS, ROWS
from meeplezoo.envs.basilica.rules.pieces import NONE, ORDERS, SEATS, SLOTS
from meeplezoo.envs.basilica.rules.scoring import all_points
from meeplezoo.render import svg
from meeplezoo.render.captions import heading, seat_panel
from meeplezoo.render.svg import CARD, EDGE, FAINT, INK

_WIDTH, _HEIGHT = 700, 664
_GRID_LEFT, _GRID_TOP, _GRID_ROWS = 38, 94, 8
_PANEL, _PANEL_WIDTH, _SLOT_STEP, _SLOT_WIDTH = 378, 306, 104, 98


def draw(state: State, viewer: int | None) -> str:
    asked = narration.asked(state) if state.status == RUNNING else ""
    parts = heading(state, "Basilica", asked, narration.last_move(state), _WIDTH)
    parts += _cathedral(state)
    parts += [svg.at(_PANEL, 74 + 84 * seat, _player(state, seat)) for seat in range(SEATS)]
    parts.append(svg.at(_PANEL, 246, _king(state)))
    parts.append(svg.at(_PANEL, 322, _deck(state)))
    parts.append(svg.text(_PANEL, 424, "Orders, each above the vault that it replaces", 14, FAINT))
    for slot in range(SLOTS):
        parts.append(svg.at(_PANEL + slot * _SLOT_STEP, 432, _slot(state, slot)))
    return svg.picture(_WIDTH, _HEIGHT, "A position of Basilica", [*parts, _legend()])


def _cathedral(state: State) -> list[str]:
    """Only the rows in reach are drawn, and they shrink to fit."""
    built = int(state.cathedral.vaults | state.cathedral.scaffolds)
    rows = min(ROWS, max(_GRID_ROWS, -(-built.bit_length() // COLUMNS) + 1))
    side = SIZE * _GRID_ROWS / rows
    left = _GRID_LEFT + COLUMNS * (SIZE - side) / 2
    labels = [
        svg.centred(left + (column + 0.5) * side, _GRID_TOP - 12, name, 15, FAINT)
        for column, name in enumerate(COLUMN_NAMES)
    ] + [
        svg.centred(left - 14, _GRID_TOP + (row + 0.5) * side, row + 1, 15, FAINT)
        for row in range(rows)
    ]
    parts, marks = ["".join(labels)], []
    for cell in range(rows * COLUMNS):
        x, y = left + cell % COLUMNS * side, _GRID_TOP + cell // COLUMNS * side
        parts.append(svg.at(x, y, _cell(state, cell), scale=side / SIZE))
        marks.append(svg.spot(CELL_NAMES[cell], x + 2, y + 2, side - 4, side - 4))
        if cell == state.last_cell:
            marks.insert(0, svg.last_move_frame(x, y, side, side))
    return parts + marks


def _cell(state: State, cell: int) -> str:
    cathedral = state.cathedral
    if cathedral.scaffolds >> cell & 1:
        return artwork.scaffold()
    if state.tile_at[cell] == NONE:
        return svg.rect(2, 2, 60, 60, "#ece4d2", 5)
    parts = [artwork.vault(state.tiles[state.tile_at[cell]]["colours"])]
    if cathedral.windows >> cell & 1:
        parts.append(svg.at(51, 13, artwork.window()))
    for seat in range(SEATS):
        if cathedral.builders[seat] >> cell & 1:
            parts.append(svg.at(32, 35, artwork.builder(seat)))
    for rank in range(pieces.NUM_RANKS):
        if cathedral.ranks[rank] >> cell & 1:
            parts.append(svg.at(12, 52, artwork.token(rank)))
    return "".join(parts)


def _player(state: State, seat: int) -> str:
    running = state.status == RUNNING

    parts = [
        seat_panel(state, seat, _PANEL_WIDTH, 76),
        svg.at(22, 23, artwork.builder(seat), scale=0.75),
        svg.text(42, 29, f"Seat {seat}", 18, bold=True),
        svg.text(158, 30, state.scores[seat], 24, anchor="end", bold=True),
        svg.text(163, 29, "points", 14, FAINT),
    ]
    if running:
        standing = f"+{all_points(state.cathedral)[seat]} if scored"
        parts.append(svg.text(_PANEL_WIDTH - 10, 29, standing, 14, FAINT, "end"))
    for index in range(builders_in_hand(state.cathedral, seat)):
        parts.append(svg.at(22 + 24 * index, 58, artwork.builder(seat), scale=0.6))
    for rank in bits.listed(tokens_in_hand(state.cathedral, seat)):
        parts.append(svg.at(158 + 23 * rank, 57, artwork.token(rank)))
    parts += [svg.at(286 - 19 * index, 57, artwork.coin()) for index in range(state.coins[seat])]
    return "".join(parts)


def _king(state: State) -> str:
    step = (_PANEL_WIDTH - 28) / pieces.LAST_STEP
    parts = [svg.text(0, 14, f"The king is on {state.king}", 14, FAINT)]
    for place in range(pieces.LAST_STEP + 1):
        scores = place > 0 and place % pieces.STEPS_PER_SCORING == 0
        paint = INK if scores or place <= state.king else EDGE
        parts.append(svg.circle(14 + place * step, 46, 5 if scores else 3, paint))
        if scores:
            parts.append(svg.centred(14 + place * step, 61, place, 13, FAINT))
    return "".join([*parts, svg.at(14 + state.king * step, 31, artwork.crown(), scale=0.9)])


def _deck(state: State) -> str:
    top = state.deck[state.deck_size - 1] if state.deck_size else NONE
    lines = (
        f"Top of the deck of {state.deck_size}",
        f"{state.discard_count} discarded",
        "No reshuffle left" if state.reshuffled else "One reshuffle left",
    )
    notes = (
        svg.text(_SLOT_STEP + 4, 24 + 20 * row, line, 14, FAINT) for row, line in enumerate(lines)
    )
    return _order_tile(state, top) + "".join(notes)


def _slot(state: State, slot: int) -> str:
    parts = [_order_tile(state, state.order_slots[slot])]
    if state.active_slot == slot:
        parts.append(svg.rect(0, 0, _SLOT_WIDTH, 80, "none", stroke=INK, stroke_width=3))
    tile = state.tiles[state.vault_slots[slot]]
    crown = svg.at(32, 34, artwork.crown(), scale=1.1) if tile["crown"] else ""
    parts.append(svg.at(9, 90, artwork.vault(tile["colours"]), crown, scale=1.25))
    parts.append(svg.centred(_SLOT_WIDTH / 2, 182, f"slot {slot + 1}", 13, FAINT))
    parts.append(svg.spot(f"order {slot + 1}", 0, 0, _SLOT_WIDTH, 80))
    return "".join([*parts, svg.spot(f"vault {slot + 1}", 9, 90, 80, 80)])


def _order_tile(state: State, number: int) -> str:
    if number == NONE:
        return svg.rect(0, 0, _SLOT_WIDTH, 80, "none", stroke=EDGE, stroke_dasharray="4 4")
    tile = state.tiles[number]
    parts = [
        svg.rect(0, 0, _SLOT_WIDTH, 80, CARD, stroke=EDGE),
        svg.centred(_SLOT_WIDTH / 2, 16, ORDERS[tile["order"]].capitalize(), 17),
        svg.at(34 - 15 * tile["crown"], 47, artwork.vault(tile["colours"]), scale=0.46),
    ]
    if tile["crown"]:
        parts.append(svg.at(66, 62, artwork.crown(), scale=0.8))
    if tile["paid"] != NONE:
        parts.append(
            svg.at(20, 35, artwork.coin(), scale=0.8) + svg.text(31, 40, ORDERS[tile["paid"]], 14)
        )
    return "".join(parts)


def _legend() -> str:
    entries = [(artwork.token(rank), name) for rank, name in enumerate(pieces.RANKS)]
    entries += [(artwork.window(), "window"), (artwork.coin(), "paid order")]
    return "".join(
        svg.at(48 + 106 * index, 644, picture, svg.text(15, 5, name, 14, FAINT))
        for index, (picture, name) in enumerate(entries)
    )
