"""Liar's Dice for two, with one die each: a game with hidden information.

meeplezoo train liars_dice --load liars_dice --out runs/liar --minutes 1
"""

from meeplezoo import authoring as mz

SEATS, FACES, WILD = 2, 6, 6
BIDS = SEATS * FACES  # In rising order: one 1 to one 6, then two 1s to two 6s.
CALL = BIDS

OBSERVATION = mz.Layout(
    [
        mz.Field("die", (FACES,), "A 1 at the face of your die, from 1 to 6"),
        mz.Field("bids", (SEATS, BIDS), "A 1 at each bid made: yours, then the opponent's"),
    ]
)
AT = OBSERVATION.starts()


@mz.kernel
def start(state):
    for seat in range(SEATS):
        state.faces[seat] = 1 + mz.below(state.dice, FACES)
    for bid in range(BIDS):
        mz.allow(state, bid)


@mz.kernel
def is_true(state, bid):
    quantity, face = 1 + bid // FACES, 1 + bid % FACES
    matches = 0
    for seat in range(SEATS):
        if state.faces[seat] == face or state.faces[seat] == WILD:
            matches += 1
    return matches >= quantity


@mz.kernel
def play(state, action):
    seat = state.player
    if action == CALL:
        winner = 1 - seat if is_true(state, state.highest_bid) else seat
        mz.end_game(state, mz.FINISHED, 1 << winner)
        return
    state.bids[seat, action] = 1
    state.highest_bid = action
    mz.pass_turn(state)
    mz.allow_nothing(state)
    for higher in range(action + 1, BIDS):
        mz.allow(state, higher)
    mz.allow(state, CALL)


@mz.kernel
def observe(state, seat, out):
    out[AT.die + state.faces[seat] - 1] = 1
    for bid in range(BIDS):
        out[AT.bids + bid] = state.bids[seat, bid]
        out[AT.bids + BIDS + bid] = state.bids[1 - seat, bid]


LIARS_DICE = mz.Rules(
    name="liars_dice_v0",
    state=[
        mz.Field("faces", (SEATS,), "Each seat's die", low=1, high=FACES),
        mz.Field("bids", (SEATS, BIDS), "The bids that each seat has made"),
        mz.Field("highest_bid", high=BIDS - 1),
    ],
    hidden=[mz.Hidden("faces", seen_by="owner")],
    public=["highest_bid"],  # The observation has only the bids that it follows from.
    actions=(*(f"bid {1 + bid // FACES} x {1 + bid % FACES}" for bid in range(BIDS)), "liar"),
    public_actions=True,  # Bids are made aloud.
    observation=OBSERVATION,
    start=start,
    play=play,
    observe=observe,
    summary="Each player has one secret die. 'bid 2 x 5' claims that at least two dice show a 5, "
    "and a 6 counts as any face. Each bid must name more dice, or as many with a higher face. "
    "'liar' ends the game: the last bidder wins if the bid is true, and else the caller does.",
)
mz.register_game(LIARS_DICE)
liars_dice_v0 = mz.GameModule(LIARS_DICE)
