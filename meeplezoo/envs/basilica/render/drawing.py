"""A position of Basilica as a picture. Both seats see the same."""

from typing import NamedTuple

from meeplezoo.core.jit import bits
from meeplezoo.core.looks import Scene
from meeplezoo.core.state import RUNNING, State
from meeplezoo.envs.basilica.render import artwork, narration, rulebook, tips
from meeplezoo.envs.basilica.render.artwork import SIZE
from meeplezoo.envs.basilica.render.scoresheet import claimed_areas, scoresheet
from meeplezoo.envs.basilica.rules import pieces
from meeplezoo.envs.basilica.rules.cathedral import builders_in_hand, tokens_in_hand
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, COLUMN_NAMES, COLUMNS, ROWS
from meeplezoo.envs.basilica.rules.pieces import NONE, ORDERS, SEATS, SLOTS
from meeplezoo.envs.basilica.rules.scoring import all_points
from meeplezoo.render import svg
from meeplezoo.render.captions import counted, heading, legend, now_in_words, seat_panel
from meeplezoo.render.svg import CARD, EDGE, FAINT, INK, NARROW, PAPER

_WIDTH, _HEIGHT = 700, 664
_GRID_ROWS, _NARROW_SIDE = 8, 60
_PANEL, _PANEL_WIDTH, _SLOT_STEP, _SLOT_WIDTH = 378, 306, 104, 98
_SECONDS_FOR_AREA, _SECONDS_FOR_TOTAL = 3.0, 3.5
_LEGEND = (
    *((artwork.token(n), rank, rulebook.RANK_RULES[n]) for n, rank in enumerate(pieces.RANKS)),
    (artwork.window(), "window", rulebook.WINDOW),
    (artwork.coin(), "paid order", rulebook.COIN),
    (artwork.crown(), "crown", rulebook.CROWN),
)


class _Spotlight(NamedTuple):
    """One step of a scoring."""

    title: str
    words: str
    cells: int
    #: The points of each lit area, by its first cell.
    sums: dict[int, str]


def draw(state: State, viewer: int | None, spotlight: _Spotlight | None = None) -> str:
    """Only the rows in reach are drawn, and they shrink to fit."""
    side = SIZE * _GRID_ROWS / _rows(state)
    parts = _heading(state, "Basilica", _WIDTH, spotlight)
    parts += _cathedral(state, 38 + COLUMNS * (SIZE - side) / 2, 94, side, spotlight)
    parts += _standing(state, _PANEL, 74, bool(spotlight))
    parts += _slots(state, _PANEL, 410, spotlight)
    parts.append(svg.at(28, 644, legend(_LEGEND, _WIDTH - 40)))
    return svg.picture(_WIDTH, _HEIGHT, "A position of Basilica", parts)


def draw_narrow(state: State, viewer: int | None, spotlight: _Spotlight | None = None) -> str:
    left, below = (NARROW - _PANEL_WIDTH) / 2, 304 + _NARROW_SIDE * _rows(state)
    parts = _heading(state, f"{state.scores[0]} to {state.scores[1]}", NARROW, spotlight)
    parts += _slots(state, left, 62, spotlight)
    parts += _cathedral(state, 46, 294, _NARROW_SIDE, spotlight)
    parts += _standing(state, left, below, bool(spotlight))
    parts.append(svg.at(left, below + 350, legend(_LEGEND, _PANEL_WIDTH)))
    return svg.picture(NARROW, below + 424, "A position of Basilica", parts)


def holdings(state: State, seat: int) -> str:
    cathedral = state.cathedral
    tokens = [pieces.RANKS[rank] for rank in bits.listed(tokens_in_hand(cathedral, seat))]
    parts = (
        f"{counted(state.scores[seat], 'point')} to {state.scores[1 - seat]}",
        counted(builders_in_hand(cathedral, seat), "builder"),
        counted(state.coins[seat], "coin"),
        f"Tokens: {', '.join(tokens) or 'none'}",
    )
    return " · ".join(parts)


def scenes(before: State, action: int, after: State, viewer: int | None) -> list[Scene]:
    """A scoring: each area in turn, and then the total."""
    if (sheet := scoresheet(before, action, after)) is None:
        return []
    held, shown, sums = sheet.held, [], dict[int, str]()

    def show(title: str, words: str, cells: int, sums: dict[int, str], seconds: float) -> None:
        light = _Spotlight(f"{sheet.occasion}: {title}", words, cells, sums)
        shown.append(Scene(words, seconds, draw(held, None, light), draw_narrow(held, None, light)))

    scored = 0
    for number, area in enumerate(sheet.areas, 1):
        held.scores += area.points
        # A two-colour vault can be the first cell of two areas.
        corner = next((c for c in bits.listed(area.cells) if c not in sums), bits.first(area.cells))
        sums[corner], scored = "{} : {}".format(*area.points), scored | area.cells
        show(
            f"area {number} of {len(sheet.areas)}",
            area.words,
            area.cells,
            {corner: sums[corner]},
            _SECONDS_FOR_AREA,
        )
    if sheet.left_out:
        show("in no area", sheet.left_out.words, sheet.left_out.cells, {}, _SECONDS_FOR_AREA)
    clearing = f" Next: {rulebook.CLEARING.lower()}" if after.status == RUNNING else ""
    show("the total", sheet.total + clearing, scored, sums, _SECONDS_FOR_TOTAL)
    return shown


def _heading(state: State, title: str, width: int, spotlight: _Spotlight | None) -> list[str]:
    now = "Scoring" if spotlight else now_in_words(state, narration.asked)
    return heading(state, title, now, narration.last_move(state), width)


def _rows(state: State) -> int:
    built = int(state.cathedral.vaults | state.cathedral.scaffolds)
    return min(ROWS, max(_GRID_ROWS, -(-built.bit_length() // COLUMNS) + 1))


def _cathedral(
    state: State, left: float, top: float, side: float, spotlight: _Spotlight | None
) -> list[str]:
    labels = [
        svg.centred(left + (column + 0.5) * side, top - 12, name, 15, FAINT)
        for column, name in enumerate(COLUMN_NAMES)
    ] + [
        svg.centred(left - 14, top + (row + 0.5) * side, row + 1, 15, FAINT)
        for row in range(_rows(state))
    ]
    parts, marks, spots = ["".join(labels)], [], []
    areas = list(claimed_areas(state.cathedral))
    for cell in range(_rows(state) * COLUMNS):
        x, y = left + cell % COLUMNS * side, top + cell // COLUMNS * side
        parts.append(svg.at(x, y, _cell(state, cell), scale=side / SIZE))
        tip = tips.of_cell(state, cell, areas)
        spots.append(svg.spot(CELL_NAMES[cell], x + 2, y + 2, side - 4, side - 4, tip))
        if spotlight is None:
            if cell == state.last_cell:
                marks += [svg.last_move_frame(x, y, side, side), svg.changed(x, y, side, side)]
        elif not spotlight.cells >> cell & 1:
            parts.append(svg.rect(x, y, side, side, PAPER, 0, fill_opacity=0.72))
        else:
            marks.insert(0, svg.at(x, y, _outline(spotlight.cells, cell, side)))
            marks.append(svg.changed(x, y, side, side))
        if spotlight and cell in spotlight.sums:
            plate = svg.rect(-25, -10, 50, 20, INK, 10, stroke="#ffffff")
            sum_there = svg.centred(0, 0, spotlight.sums[cell], 14, "#ffffff")
            marks.append(svg.at(x + side / 2, y + 3, plate, sum_there))
    return parts + marks + spots


def _outline(cells: int, cell: int, side: float) -> str:
    """Those edges of a cell that are edges of its area."""
    row, column = divmod(cell, COLUMNS)
    edges = {(-1, 0): "M0 0h{}", (1, 0): "M0 {0}h{0}", (0, -1): "M0 0v{}", (0, 1): "M{0} 0v{0}"}
    outline = "".join(
        edge.format(f"{side:.4g}")
        for (down, across), edge in edges.items()
        if not (0 <= column + across < COLUMNS and row + down >= 0)
        or not cells >> cell + down * COLUMNS + across & 1
    )
    return svg.path(outline, stroke=INK, stroke_width=4, stroke_linecap="round") if outline else ""


def _standing(state: State, left: float, top: float, is_scoring: bool) -> list[str]:
    players = [
        svg.at(left, top + 84 * seat, _player(state, seat, is_scoring)) for seat in range(SEATS)
    ]
    return [*players, svg.at(left, top + 172, _king(state)), svg.at(left, top + 248, _deck(state))]


def _slots(state: State, left: float, top: float, spotlight: _Spotlight | None) -> list[str]:
    """During a scoring, its sums take their place."""
    if spotlight:
        card = svg.rect(0, 4, _PANEL_WIDTH, 204, CARD, stroke=INK, stroke_width=2)
        title = svg.text(12, 30, spotlight.title, 16, bold=True)
        return [
            svg.at(
                left,
                top,
                card,
                title,
                *svg.paragraph(12, 56, spotlight.words.replace(". ", ".\n"), 15, 290),
            )
        ]
    parts = [svg.text(left, top + 14, "Orders, each above the vault that it replaces", 14, FAINT)]
    return parts + [svg.at(left + n * _SLOT_STEP, top + 22, _slot(state, n)) for n in range(SLOTS)]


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


def _player(state: State, seat: int, is_scoring: bool) -> str:
    parts = [
        seat_panel(state, seat, _PANEL_WIDTH, 76),
        svg.at(22, 23, artwork.builder(seat, False), scale=0.75),
        svg.text(42, 29, f"Seat {seat}", 18, bold=True),
        svg.text(158, 30, state.scores[seat], 24, anchor="end", bold=True),
        svg.text(163, 29, "points", 14, FAINT),
    ]
    if state.status == RUNNING and not is_scoring:
        standing = f"+{all_points(state.cathedral)[seat]} if scored"
        parts.append(svg.text(_PANEL_WIDTH - 10, 29, standing, 14, FAINT, "end"))
    for index in range(builders_in_hand(state.cathedral, seat)):
        parts.append(svg.at(22 + 24 * index, 58, artwork.builder(seat, False), scale=0.6))
    for rank in bits.listed(tokens_in_hand(state.cathedral, seat)):
        parts.append(svg.at(158 + 23 * rank, 57, artwork.token(rank)))
        words = f"A token in hand, for a promote order. {rulebook.RANK_RULES[rank]}"
        parts.append(svg.tip(words, 147 + 23 * rank, 44, 22, 26))
    parts += [svg.at(286 - 19 * index, 57, artwork.coin()) for index in range(state.coins[seat])]
    parts += [
        svg.tip(
            f"Seat {seat}'s points, and what a scoring would add now.\n{rulebook.AREA}",
            0,
            0,
            _PANEL_WIDTH,
            40,
        ),
        svg.tip(f"Builders in hand. {rulebook.BUILDERS}", 6, 44, 130, 28),
        svg.tip(f"Coins: {state.coins[seat]}. {rulebook.COIN}", 252, 44, 48, 28),
    ]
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
    parts.append(svg.at(14 + state.king * step, 31, artwork.crown(), scale=0.9))
    return "".join([*parts, svg.tip(rulebook.KING, 0, 0, _PANEL_WIDTH, 70)])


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
    explained = svg.tip(tips.of_order(state, top), 0, 0, _SLOT_WIDTH, 80)
    explained += svg.tip(rulebook.DECK, _SLOT_STEP, 0, _PANEL_WIDTH - _SLOT_STEP, 80)
    return _order_tile(state, top) + "".join(notes) + explained


def _slot(state: State, slot: int) -> str:
    parts = [_order_tile(state, state.order_slots[slot])]
    if state.active_slot == slot:
        parts.append(svg.rect(0, 0, _SLOT_WIDTH, 80, "none", stroke=INK, stroke_width=3))
    tile = state.tiles[state.vault_slots[slot]]
    crown = svg.at(32, 34, artwork.crown(), scale=1.1) if tile["crown"] else ""
    parts.append(svg.at(9, 90, artwork.vault(tile["colours"]), crown, scale=1.25))
    parts.append(svg.centred(_SLOT_WIDTH / 2, 182, f"slot {slot + 1}", 13, FAINT))
    of_order = tips.of_order(state, state.order_slots[slot])
    of_vault = tips.of_vault(state, state.vault_slots[slot])
    parts.append(svg.spot(f"order {slot + 1}", 0, 0, _SLOT_WIDTH, 80, of_order))
    return "".join([*parts, svg.spot(f"vault {slot + 1}", 9, 90, 80, 80, of_vault)])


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
