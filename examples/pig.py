"""Pig, for two to four players: a game with dice.

meeplezoo train pig --load pig --out runs/pig --algorithm lookahead --minutes 1
"""

from meeplezoo import authoring as mz

ROLL, HOLD = 0, 1
GOAL, MOST_POINTS, MOST_PLAYERS = 100, 105, 4

SCORES = mz.Field("scores", (MOST_PLAYERS,), "Banked points, yours first", high=MOST_POINTS)
AT_STAKE = mz.Field("at_stake", (), "This turn's total", high=MOST_POINTS, typical=10)
OBSERVATION = mz.Layout([SCORES, AT_STAKE])
AT = OBSERVATION.starts()


@mz.kernel
def list_legal(state):
    mz.allow_nothing(state)
    mz.allow(state, ROLL)
    if state.at_stake > 0:
        mz.allow(state, HOLD)


@mz.kernel
def play(state, action):
    seat = state.player
    rolled = 1 + mz.below(state.dice, 6) if action == ROLL else 0
    state.at_stake = 0 if rolled == 1 else state.at_stake + rolled
    if action == HOLD or rolled == 1 or state.scores[seat] + state.at_stake >= GOAL:
        state.scores[seat] += state.at_stake
        state.at_stake = 0
        mz.pass_turn(state)
    if state.scores[seat] >= GOAL:
        mz.end_game(state, mz.FINISHED, 1 << seat)
    else:
        list_legal(state)


@mz.kernel
def observe(state, seat, out):
    for row in range(state.num_players):
        out[AT.scores + row] = state.scores[(seat + row) % state.num_players]
    out[AT.at_stake] = state.at_stake


@mz.kernel
def greedy(state):
    return HOLD if state.at_stake >= 20 else ROLL


PIG = mz.Rules(
    name="pig_v0",
    state=[SCORES, AT_STAKE],
    actions=("roll", "hold"),
    observation=OBSERVATION,
    players=(2, MOST_PLAYERS),
    start=list_legal,
    play=play,
    list_legal=list_legal,
    observe=observe,
    policies={"greedy": greedy},
    summary="Roll a die as often as you dare, adding up the rolls. Holding banks that total and "
    "ends your turn. A 1 loses the total and ends your turn. The first to reach 100 wins.",
)
mz.register_game(PIG)
pig_v0 = mz.GameModule(PIG)
