"""A small card game, with an option that switches on one mistake. So it is compiled only once.

Each seat holds a secret card. A seat may swap it for a new one, or show it; the higher card wins.
"""

import numpy as np

from meeplezoo import authoring as mz
from meeplezoo.core.authoring import defaults

MISTAKES = """none writes_past_the_state writes_past_the_observation observes_too_much
observes_by_chance observing_changes_the_state no_legal_action unknown_action asks_nobody
no_winner never_ends own_chance own_chance_in_start counts_too_far lists_otherwise
redraws_own_card redraws_nothing redraws_near_the_truth position_omits_a_field position_is_refused
text_omits_a_field text_tells_a_secret policy_cheats potential_is_nan
stores_too_much loops_for_ever only_with_three""".split()
M = mz.Layout([mz.Field(name) for name in MISTAKES]).starts()
SWAP, SHOW, CARDS, MOST_SWAPS = 0, 1, 4, 5
#: With the option `rarely`, a mistake is made only in the game with this seed.
RARE_SEED = 987_654


def configure(state, num_players=2, mistake="none", rarely=0):
    state.num_players = mz.whole_number("num_players", num_players, 2, 3)
    state.mistake = MISTAKES.index(mistake)
    state.rarely = rarely
    return {"num_players": num_players, "mistake": mistake, "rarely": rarely}


@mz.kernel
def mistake_in(state):
    return M.none if state.rarely and state.seed != RARE_SEED else state.mistake


@mz.kernel
def allow_moves(state):
    mz.allow_nothing(state)
    mz.allow(state, SHOW)
    if state.swaps < MOST_SWAPS:
        mz.allow(state, SWAP)


@mz.kernel
def list_legal(state):
    allow_moves(state)
    if state.mistake == M.lists_otherwise:
        mz.allow(state, SWAP)


@mz.kernel
def start(state):
    for seat in range(state.num_players):
        state.cards[seat] = mz.below(state.shuffles, CARDS)
    if state.mistake == M.own_chance_in_start:
        state.cards[0] = np.random.randint(CARDS)
    allow_moves(state)


@mz.kernel
def swap(state):
    mistake, seat = mistake_in(state), state.player
    place = seat + 3 if mistake == M.writes_past_the_state and state.swaps == 2 else seat
    state.cards[place] = mz.below(state.shuffles, CARDS)
    if mistake == M.own_chance:
        state.cards[seat] = np.random.randint(CARDS)
    state.swaps += mistake != M.never_ends
    state.spare += mistake == M.counts_too_far
    state.swaps += 256 * (mistake == M.stores_too_much)


@mz.kernel
def play(state, action):
    mistake = mistake_in(state)
    if action == SHOW:
        winner = 0 if state.cards[0] > state.cards[1] else 1
        mz.end_game(state, mz.FINISHED, 0 if mistake == M.no_winner else 1 << winner)
        return
    while mistake == M.loops_for_ever:
        state.spare = 0
    swap(state)
    mz.pass_turn(state)
    allow_moves(state)
    if mistake == M.no_legal_action or (mistake == M.only_with_three and state.player == 2):
        mz.allow_nothing(state)
    if mistake == M.unknown_action:
        mz.allow(state, 2)
    if mistake == M.asks_nobody:
        state.player = 3


@mz.kernel
def observe(state, seat, out):
    mistake = mistake_in(state)
    out[0] = state.cards[seat] + (mistake == M.observes_too_much)
    out[1 + (mistake == M.writes_past_the_observation)] = state.swaps
    if mistake == M.observes_by_chance:
        out[1] = np.random.randint(MOST_SWAPS)
    if mistake == M.observing_changes_the_state:
        state.spare = 1


@mz.kernel
def redraw(state, seat):
    for other in range(state.num_players):
        if state.mistake == M.redraws_near_the_truth and other != seat:
            state.cards[other] ^= mz.below(state.shuffles, 2)
        elif state.mistake == M.redraws_own_card or (
            other != seat and state.mistake != M.redraws_nothing
        ):
            state.cards[other] = mz.below(state.shuffles, CARDS)


@mz.kernel
def potential(state, seat):
    return np.nan if state.mistake == M.potential_is_nan else 0.0


@mz.kernel
def greedy(state):
    return SWAP if state.mistake == M.policy_cheats or state.swaps < 2 else SHOW


def write_position(state):
    position = defaults.write_position(state)
    if state.mistake == M.position_omits_a_field:
        del position["swaps"]
    return position


def read_position(position, state):
    state.scores[: state.num_players] = position.integers("scores", (2, 3), 0, 0)
    state.cards[:] = position.integers("cards", (3, 3), 0, CARDS - 1)
    most = MOST_SWAPS - (state.mistake == M.position_is_refused)
    state.swaps = position.integer("swaps", 0, most, 0)
    state.spare = position.integer("spare", 0, 1)


def as_text(state, viewer):
    cards = state.cards if state.mistake == M.text_tells_a_secret else state.cards[viewer]
    return f"cards {cards}" + f", swaps {state.swaps}" * int(state.mistake != M.text_omits_a_field)


SWAPS = mz.Field("swaps", high=MOST_SWAPS)
BROKEN = mz.Rules(
    name="broken_v0",
    state=[
        mz.Field("cards", (3,), high=CARDS - 1),
        SWAPS,
        mz.Field("spare"),
        mz.Field("mistake", high=len(MISTAKES)),
        mz.Field("rarely"),
    ],
    actions=("swap", "show"),
    observation=[mz.Field("card", high=CARDS - 1), SWAPS],
    public=["spare"],
    players=(2, 3),
    configure=configure,
    start=start,
    play=play,
    list_legal=list_legal,
    observe=observe,
    redraw=redraw,
    potential=potential,
    policies={"greedy": greedy},
    write_position=write_position,
    read_position=read_position,
    position_options=lambda position: {
        "num_players": len(position.get("scores")),
        "mistake": MISTAKES[position.get("mistake")],
        "rarely": position.get("rarely"),
    },
    as_text=as_text,
)
mz.register_game(BROKEN)
