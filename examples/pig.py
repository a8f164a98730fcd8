"""Pig, the dice game, as a game from outside the package.

Roll as often as you dare. Holding banks the turn's total, and a 1 loses it. First to 100 wins.

    cd examples && meeplezoo train pig --load pig --out runs/pig --steps 200000
"""

from typing import Any

import numpy as np

from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.documents import Document
from meeplezoo.core.errors import whole_number
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.registry import register_game
from meeplezoo.core.state import FINISHED, State, allow, allow_nothing, end_game, state_dtype
from meeplezoo.core.streams import below
from meeplezoo.envs.module import GameModule

ACTIONS = ("roll", "hold")
ROLL, HOLD = range(len(ACTIONS))
GOAL, MOST_POINTS, MOST_PLAYERS = 100, 105, 4

OBSERVATION = Layout(
    [
        Field("scores", (MOST_PLAYERS,), "Banked points, the observer's first", high=MOST_POINTS),
        Field("at_stake", (1,), "This turn's total", high=MOST_POINTS, typical=10),
    ]
)
AT = OBSERVATION.starts()


def configure(state: State, num_players: int = 2) -> dict[str, Any]:
    state.num_players = whole_number("num_players", num_players, 2, MOST_PLAYERS)
    return {"num_players": num_players}


@kernel
def list_legal(state: State) -> None:
    allow_nothing(state)
    allow(state, ROLL)
    if state.at_stake > 0:
        allow(state, HOLD)


@kernel
def play(state: State, action: int) -> None:
    seat = state.player
    rolled = 1 + below(state.dice, 6) if action == ROLL else 0
    state.at_stake = 0 if rolled == 1 else state.at_stake + rolled
    if rolled <= 1 or state.scores[seat] + state.at_stake >= GOAL:
        state.scores[seat] += state.at_stake
        state.at_stake = 0
        state.player = state.turn_owner = (seat + 1) % state.num_players
    if state.scores[seat] >= GOAL:
        end_game(state, FINISHED, 1 << seat)
    else:
        list_legal(state)


@kernel
def observe(state: State, seat: int, out: Any) -> None:
    for row in range(state.num_players):
        out[AT.scores + row] = state.scores[(seat + row) % state.num_players]
    out[AT.at_stake] = state.at_stake


@kernel
def redraw(state: State, seat: int) -> None:
    """Nothing is hidden but the dice to come, and the core reseeds those."""


@kernel
def potential(state: State, seat: int) -> float:
    return (state.scores[seat] + state.at_stake * (seat == state.player)) / GOAL


@kernel
def greedy(state: State) -> int:
    return HOLD if state.at_stake >= 20 else ROLL


def write_position(state: State) -> dict[str, Any]:
    return {"scores": state.scores[: state.num_players].tolist(), "at_stake": int(state.at_stake)}


def read_position(position: Document, state: State) -> None:
    seats, most = int(state.num_players), MOST_POINTS if state.winners else GOAL - 1
    state.scores[:seats] = position.integers("scores", (seats, seats), 0, most)
    state.at_stake = position.integer("at_stake", 0, most - int(state.scores[state.player]), 0)


PIG = Rules(
    name="pig_v0",
    state=state_dtype(len(ACTIONS), MOST_PLAYERS, [("at_stake", np.int8)]),
    actions=ACTIONS,
    observation=OBSERVATION,
    configure=configure,
    start=list_legal,
    play=play,
    list_legal=list_legal,
    observe=observe,
    redraw=redraw,
    potential=potential,
    write_position=write_position,
    read_position=read_position,
    position_options=lambda position: {
        "num_players": len(position.entries("scores", 2, MOST_PLAYERS))
    },
    as_text=lambda state, viewer: f"seat {state.player} decides: {write_position(state)}",
    policies={"greedy": greedy},
    training={
        "network_options": {"widths": [32, 32]},
        "games": 64,
        "minibatch": 256,
        "learning_rate": 3e-3,
    },
)
register_game(PIG)
pig_v0 = GameModule(PIG)
