"""A position of Basilica as plain text. It holds all that an observation holds."""

import itertools
from collections.abc import Iterable

from meeplezoo.core.jit import bits
from meeplezoo.core.state import RUNNING, State
from meeplezoo.envs.basilica.rules.cathedral import builders_in_hand, tokens_in_hand
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, COLUMN_NAMES, COLUMNS
from meeplezoo.envs.basilica.rules.pieces import NONE, ORDERS, RANKS, SEATS, SLOTS
from meeplezoo.envs.basilica.rules.positions import write_cell
from meeplezoo.envs.basilica.rules.state import ACTION, OFFER, PHASES
from meeplezoo.envs.basilica.rules.tiles import TileFace
from meeplezoo.envs.basilica.rules.turns import current_order
from meeplezoo.render.captions import counted, result_in_words, seat_name

_CELL_WIDTH = 7
_LEGEND = "Y B R G colours, 0 1 builders, a m c s their ranks, * window, ## scaffold"


def as_text(state: State, viewer: int | None) -> str:
    """Both seats see the same, so the viewer only decides who is called "you"."""
    lines = [f"Basilica. The king is on {state.king}."]
    lines += [_player(state, seat, viewer) for seat in range(SEATS)]
    for slot in range(SLOTS):
        lines.append(f"Vault {slot + 1}: {_as_vault(state, state.vault_slots[slot])}")
    for slot in range(SLOTS):
        lines.append(f"Order {slot + 1}: {_as_order(state, state.order_slots[slot])}")
    lines += [*_piles(state), *_cathedral(state), _LEGEND]
    if state.status == RUNNING:
        lines.append(_turn(state))
    else:
        lines.append(f"{result_in_words(state)}. At the end: {_turn(state)}")
    return "\n".join(line.rstrip() for line in lines)


def _player(state: State, seat: int, viewer: int | None) -> str:
    builders = counted(builders_in_hand(state.cathedral, seat), "builder")
    tokens = [RANKS[rank] for rank in bits.listed(tokens_in_hand(state.cathedral, seat))]
    return (
        f"{seat_name(seat, viewer)}: {counted(state.scores[seat], 'point')}, "
        f"{counted(state.coins[seat], 'coin')}; in hand {', '.join([builders, *tokens])}"
    )


def _turn(state: State) -> str:
    turn = f"Seat {state.turn_owner} has {counted(state.actions_left, 'action')} left"
    if state.fresh_vault != NONE:
        turn += f", and has just placed {CELL_NAMES[state.fresh_vault]}"
    if state.phase == ACTION:
        return f"{turn}."
    turn += f", and is using order {state.active_slot + 1}."
    order = ORDERS[current_order(state)]
    if state.phase == OFFER:
        return f"{turn} Seat {state.player} may pay for {order}."
    turn += f" Seat {state.player} chooses the {PHASES[state.phase]} for {order}"
    if state.chosen_cell != NONE:
        turn += f", of the builder on {CELL_NAMES[state.chosen_cell]}"
    return f"{turn}."


def _sides(state: State, number: int) -> tuple[str, str]:
    face = TileFace(*state.tiles[number].tolist()).as_row()
    vault = f"{face['vault']}, crown" if face["crown"] else face["vault"]
    order = f"{face['order']}, paid {face['paid']}" if face["paid"] else face["order"]
    return vault, order


def _as_vault(state: State, number: int) -> str:
    vault, order = _sides(state, number)
    return f"{vault} (back: {order})"


def _as_order(state: State, number: int) -> str:
    if number == NONE:
        return "none"
    vault, order = _sides(state, number)
    return f"{order} (back: {vault})"


def _piles(state: State) -> list[str]:
    top = state.deck[state.deck_size - 1] if state.deck_size else NONE
    reshuffle = "already reshuffled" if state.reshuffled else "not yet reshuffled"
    return [
        f"Top of the deck: {_as_order(state, top)}",
        f"Deck, {reshuffle}: {_pile(state, state.deck[: state.deck_size].tolist())}",
        f"Discards: {_pile(state, state.discards[: state.discard_count].tolist())}",
    ]


def _pile(state: State, numbers: list[int]) -> str:
    """The numbers are sorted, since the order of the deck is secret."""
    if not numbers:
        return "none"
    crowns = int(state.tiles["crown"][numbers].sum())
    return f"{counted(len(numbers), 'tile')}, {crowns} crowned (numbers {_as_ranges(numbers)})"


def _as_ranges(numbers: Iterable[int]) -> str:
    """Such as "0-3 7 9-10"."""
    ranges = []
    for _, run in itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return " ".join(ranges)


def _cathedral(state: State) -> list[str]:
    built = int(state.cathedral.vaults | state.cathedral.scaffolds)
    lines = ["   " + "".join(name.ljust(_CELL_WIDTH) for name in COLUMN_NAMES)]
    for row in range(max(1, -(-built.bit_length() // COLUMNS))):
        cells = range(row * COLUMNS, (row + 1) * COLUMNS)
        marks = (_cell(state, cell) if built >> cell & 1 else "." for cell in cells)
        lines.append(f"{row + 1:>2} " + "".join(mark.ljust(_CELL_WIDTH) for mark in marks))
    return lines


def _cell(state: State, cell: int) -> str:
    fields = write_cell(state, cell)
    if "scaffold" in fields:
        return "##"
    colours = "".join(name[0].upper() for name in fields["vault"].split("/"))
    builder = f"{fields.get('builder', '')}{fields.get('rank', '')[:1]}"
    return colours + builder + ("*" if "glass" in fields else "")
