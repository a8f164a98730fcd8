"""Connect Four: a game with a board, so it has planes and a symmetry.

    meeplezoo train connect_four --load connect_four --out runs/four --algorithm lookahead

A seat's discs are a set of cells, held as the bits of one integer. Cell `row * 7 + column` counts
its rows from the top.
"""

import numpy as np

from meeplezoo import authoring as mz

ROWS, COLUMNS, LINE = 6, 7, 4
CELLS = ROWS * COLUMNS
BOTH_SEATS = 0b11


def cells(rows, columns):
    return sum(1 << row * COLUMNS + column for row in rows for column in columns)


BOARD = cells(range(ROWS), range(COLUMNS))
TOP_ROW = cells([0], range(COLUMNS))
FIRST_COLUMN = cells(range(ROWS), [0])
ROOM_TO_THE_RIGHT = cells(range(ROWS), range(COLUMNS - LINE + 1))
ROOM_TO_THE_LEFT = cells(range(ROWS), range(LINE - 1, COLUMNS))

OBSERVATION = mz.Layout([mz.Field("discs", (2, ROWS, COLUMNS), "Yours, then the opponent's")])


@mz.inline_kernel
def line_starts(discs, step):
    """The cells that begin four discs which lie `step` cells apart."""
    return discs & (discs >> step) & (discs >> 2 * step) & (discs >> 3 * step)


@mz.inline_kernel
def has_line(discs):
    across = line_starts(discs, 1) & ROOM_TO_THE_RIGHT
    down = line_starts(discs, COLUMNS)
    down_right = line_starts(discs, COLUMNS + 1) & ROOM_TO_THE_RIGHT
    down_left = line_starts(discs, COLUMNS - 1) & ROOM_TO_THE_LEFT
    return (across | down | down_right | down_left) != 0


@mz.inline_kernel
def filled(state):
    return state.discs[0] | state.discs[1]


@mz.inline_kernel
def list_legal(state):
    mz.allow_nothing(state)
    mz.allow_each(state, 0, TOP_ROW & ~filled(state))


@mz.inline_kernel
def play(state, column):
    seat = state.player
    row = ROWS - 1 - mz.bits.count(filled(state) & (FIRST_COLUMN << column))
    state.discs[seat] |= 1 << (row * COLUMNS + column)
    mz.pass_turn(state)
    if has_line(state.discs[seat]):
        mz.end_game(state, mz.FINISHED, 1 << seat)
    elif filled(state) == BOARD:
        mz.end_game(state, mz.FINISHED, BOTH_SEATS)  # A draw is a shared win.
    else:
        list_legal(state)


@mz.inline_kernel
def observe(state, seat, out):
    mz.bits.write_flags(out, 0, state.discs[seat], CELLS)
    mz.bits.write_flags(out, CELLS, state.discs[1 - seat], CELLS)


def symmetries(state):
    entries, columns = np.arange(OBSERVATION.size), np.arange(COLUMNS)
    mirrored = entries.reshape(-1, COLUMNS)[:, ::-1].ravel()
    return [
        mz.Symmetry("identity", entries, columns),
        mz.Symmetry("mirror", mirrored, columns[::-1]),
    ]


def as_text(state, viewer):
    board = np.full(CELLS, ".")
    for seat, mark in enumerate("XO"):
        board[mz.bits.listed(state.discs[seat])] = mark
    lines = [" ".join(row) for row in board.reshape(ROWS, COLUMNS)]
    lines.append(" ".join(str(column + 1) for column in range(COLUMNS)))
    lines.append(
        "Seat 0 plays X, and seat 1 plays O." if viewer is None else f"You play {'XO'[viewer]}."
    )
    return "\n".join(lines)


CONNECT_FOUR = mz.Rules(
    name="connect_four_v0",
    state=[mz.Field("discs", (2,), "Each seat's set of cells", high=BOARD)],
    actions=tuple(f"column {column + 1}" for column in range(COLUMNS)),
    observation=OBSERVATION,
    start=list_legal,
    play=play,
    list_legal=list_legal,
    observe=observe,
    as_text=as_text,
    symmetries=symmetries,
    planes=mz.Planes(
        OBSERVATION,
        board=(ROWS, COLUMNS),
        on_sites={"discs": ("yours", "opponent's")},
        everywhere={},
        action_sites=range(COLUMNS),  # The cell at the top of each column.
    ),
    summary="Take turns to drop a disc into a column that is not full. It falls to the lowest free "
    "cell. Four of your discs in a row, a column or a diagonal win. A full board is a draw.",
)
mz.register_game(CONNECT_FOUR)
connect_four_v0 = mz.GameModule(CONNECT_FOUR)
