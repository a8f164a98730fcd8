"""A position of Basilica as plain text."""

from meeplezoo.core.state import RUNNING, STATUSES, State
from meeplezoo.envs.basilica.rules.cathedral import builders_in_hand
from meeplezoo.envs.basilica.rules.grid import COLUMN_NAMES, COLUMNS
from meeplezoo.envs.basilica.rules.pieces import NONE, ORDERS, SEATS, SLOTS
from meeplezoo.envs.basilica.rules.positions import write_cell
from meeplezoo.envs.basilica.rules.state import ACTION, OFFER, PHASES
from meeplezoo.envs.basilica.rules.tiles import TileFace
from meeplezoo.envs.basilica.rules.turns import current_order

_CELL_WIDTH = 7
_LEGEND = "Y B R G colours, 0 1 builders, a m c s ranks, * window, ## scaffold"


def as_text(state: State, viewer: int | None) -> str:
    """Both seats see the same, so the viewer changes nothing."""
    cathedral = state.cathedral
    built = int(cathedral.vaults | cathedral.scaffolds)
    lines = [f"Basilica: king on {state.king}; {_decision(state)}"]
    for seat in range(SEATS):
        lines.append(
            f"seat {seat}: {state.scores[seat]} points, {state.coins[seat]} coins, "
            f"{builders_in_hand(cathedral, seat)} builders in hand"
        )
    for slot in range(SLOTS):
        vault, order = _tile(state, state.vault_slots[slot]), _tile(state, state.order_slots[slot])
        lines.append(f"slot {slot + 1}: vault {vault.partition(':')[0]}; order tile {order}")
    top = _tile(state, state.deck[state.deck_size - 1] if state.deck_size else NONE)
    lines.append(f"deck: {state.deck_size} tiles, top {top}; {state.discard_count} discards")
    lines.append("   " + "".join(name.ljust(_CELL_WIDTH) for name in COLUMN_NAMES))
    for row in range(max(1, -(-built.bit_length() // COLUMNS))):
        cells = range(row * COLUMNS, (row + 1) * COLUMNS)
        marks = (_cell(state, cell) if built >> cell & 1 else "." for cell in cells)
        lines.append(f"{row + 1:>2} " + "".join(mark.ljust(_CELL_WIDTH) for mark in marks))
    return "\n".join(line.rstrip() for line in [*lines, _LEGEND])


def _decision(state: State) -> str:
    if state.status != RUNNING:
        return STATUSES[state.status]
    if state.phase == ACTION:
        return f"seat {state.player} has {state.actions_left} actions left"
    order = ORDERS[current_order(state)]
    if state.phase == OFFER:
        return f"seat {state.player} may pay to {order}"
    return f"seat {state.player} chooses the {PHASES[state.phase]} for {order}"


def _tile(state: State, number: int) -> str:
    if number == NONE:
        return "none"
    row = TileFace(*state.tiles[number].tolist()).as_row()
    crown, paid = " crowned" * row["crown"], f" (paid {row['paid']})" if row["paid"] else ""
    return f"{row['vault']}{crown}: {row['order']}{paid}"


def _cell(state: State, cell: int) -> str:
    fields = write_cell(state, cell)
    if "scaffold" in fields:
        return "##"
    colours = "".join(name[0].upper() for name in fields["vault"].split("/"))
    builder = f"{fields.get('builder', '')}{fields.get('rank', '')[:1]}"
    return colours + builder + "*" * ("glass" in fields)
