"""An even bet. Seat 1 makes a sealed move that changes nothing, and then seat 0 calls a coin.

The coin is either seat 1's secret or tossed after the call. A public serial number names the deal.
"""

import numpy as np

from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import FINISHED, allow, allow_nothing, end_game, state_dtype
from meeplezoo.core.streams import below
from tests.playing import as_if_checked

DIGITS = 4
FIELDS = [("serial", np.int8, (DIGITS,)), ("coin", np.int8), ("tossed", np.int8)]


def configure(state, tossed=False):
    state.num_players, state.tossed = 2, tossed
    return {"tossed": tossed}


@kernel
def list_legal(state):
    allow_nothing(state)
    allow(state, 0)
    allow(state, 1)


@kernel
def start(state):
    for digit in range(DIGITS):
        state.serial[digit] = below(state.shuffles, 128)
    state.coin = below(state.shuffles, 2)
    state.player = 1
    list_legal(state)


@kernel
def play(state, action):
    if state.player == 1:
        state.player = 0
        return
    coin = below(state.dice, 2) if state.tossed else state.coin
    end_game(state, FINISHED, 1 if action == coin else 2)


@kernel
def observe(state, seat, out):
    for digit in range(DIGITS):
        out[digit] = state.serial[digit]
    out[DIGITS] = 1 + state.coin if seat == 1 else 0
    out[DIGITS + 1] = state.player


@kernel
def redraw(state, seat):
    if seat == 0:
        state.coin = below(state.shuffles, 2)


@kernel
def potential(state, seat):
    return 0.0


BET = Rules(
    name="bet_v0",
    state=state_dtype(2, 2, FIELDS),
    actions=("heads", "tails"),
    observation=Layout(
        [
            Field("serial", (DIGITS,), "Names the deal", high=127),
            Field("coin", (1,), "For seat 1, the coin from 1", high=2),
            Field("player", (1,), "The deciding seat"),
        ]
    ),
    configure=configure,
    start=start,
    play=play,
    list_legal=list_legal,
    observe=observe,
    redraw=redraw,
    potential=potential,
    write_position=lambda state: {},
    read_position=lambda position, state: None,
    as_text=lambda state, viewer: f"the coin is {state.coin}",  # Careless: seat 0 may not know.
)
as_if_checked(BET)
