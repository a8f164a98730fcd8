"""Games so small that their right moves are known."""

import itertools

from meeplezoo import authoring as mz

DECLINE, BET = 0, 1
KINDS = ("two dice", "five dice", "even sum", "two cards", "a die and a card")
TWO_DICE, FIVE_DICE, EVEN_SUM, TWO_CARDS, DIE_AND_CARD = range(len(KINDS))
FACES, CARDS = range(1, 7), 5


def true_chance(kind, needed):
    """By brute force."""
    totals = {
        "two dice": map(sum, itertools.product(FACES, repeat=2)),
        "five dice": map(sum, itertools.product(FACES, repeat=5)),
        "even sum": (1 - sum(dice) % 2 for dice in itertools.product(FACES, repeat=2)),
        "two cards": map(sum, itertools.permutations(range(CARDS), 2)),
        "a die and a card": map(sum, itertools.product(FACES, range(CARDS))),
    }
    wins = [total >= needed for total in totals[kind]]
    return sum(wins) / len(wins)


def configure_wager(state, kind="two dice", needed=7):
    state.kind, state.needed, state.loaded = KINDS.index(kind), needed, -1
    return {"kind": kind, "needed": needed}


@mz.kernel
def allow_both(state):
    mz.allow_nothing(state)
    mz.allow_each(state, 0, 0b11)


@mz.kernel
def start_wager(state):
    for card in range(CARDS):
        state.deck[card] = card
    mz.shuffle(state.shuffles, state.deck, 0, CARDS)
    allow_both(state)


@mz.kernel
def roll(state, dice):
    total = 0
    for _ in range(dice):
        total += 1 + mz.below(state.dice, 6)
    return total


@mz.kernel
def play_wager(state, action):
    """Seat 0 takes a draw, or bets that a total reaches what is needed."""
    if action == DECLINE:
        mz.end_game(state, mz.FINISHED, 0b11)
        return
    if state.loaded >= 0:
        total = state.loaded + 0
    elif state.kind == TWO_CARDS:
        total = state.deck[0] + state.deck[1]
    elif state.kind == DIE_AND_CARD:
        total = roll(state, 1) + state.deck[0]
    elif state.kind == EVEN_SUM:
        total = 1 - roll(state, 2) % 2
    else:
        total = roll(state, 5 if state.kind == FIVE_DICE else 2)
    mz.end_game(state, mz.FINISHED, 0b01 if total >= state.needed else 0b10)


@mz.kernel
def observe_wager(state, seat, out):
    out[0] = state.needed


NEEDED = mz.Field("needed", high=30)
WAGER = mz.Rules(
    name="wager_v0",
    state=[
        mz.Field("kind", high=len(KINDS)),
        NEEDED,
        mz.Field("loaded", meaning="A total that a `force` has set", low=-1, high=30),
        mz.Field("deck", (CARDS,), high=CARDS - 1),
    ],
    hidden=[mz.Hidden("deck", pool="cards")],
    actions=("decline", "bet"),
    observation=[NEEDED],
    configure=configure_wager,
    position_options=lambda position: {
        "kind": KINDS[position.get("kind")],
        "needed": position.get("needed"),
    },
    start=start_wager,
    play=play_wager,
    observe=observe_wager,
)

STONES = 7


@mz.kernel
def start_stones(state):
    state.stones = STONES
    allow_both(state)


@mz.kernel
def play_stones(state, action):
    """Take one stone or two; the last one wins. Whoever leaves exactly four moves again."""
    state.stones = max(0, state.stones - 1 - action)
    if state.stones == 0:
        mz.end_game(state, mz.FINISHED, 1 << state.player)
    elif state.stones != 4:
        mz.pass_turn(state)


@mz.kernel
def observe_stones(state, seat, out):
    out[0] = state.stones


def winner_of_stones(stones, seat, seats, action):
    """The set of seats that may win after this action, if each plays for itself."""
    left = max(0, stones - 1 - action)
    if left == 0:
        return {seat}
    mover = seat if left == 4 else (seat + 1) % seats
    options = [winner_of_stones(left, mover, seats, each) for each in (0, 1)]
    return {mover} if {mover} in options else set.union(*options)


PILE = mz.Field("stones", high=STONES)
LAST_STONE = mz.Rules(
    name="last_stone_v0",
    state=[PILE],
    actions=("take 1", "take 2"),
    observation=[PILE],
    players=(2, 5),
    start=start_stones,
    play=play_stones,
    observe=observe_stones,
)


def configure_clock(state, most_moves=STONES):
    state.most_moves = state.moves_left = most_moves
    return {"most_moves": most_moves}


@mz.kernel
def play_against_the_clock(state, action):
    play_stones(state, action)
    state.moves_left -= 1
    if state.stones > 0 and state.moves_left == 0:
        mz.end_game(state, mz.TRUNCATED, 0)


TIMED_STONES = mz.Rules(
    name="timed_stones_v0",
    state=[PILE, mz.Field("most_moves", high=STONES), mz.Field("moves_left", high=STONES)],
    actions=LAST_STONE.actions,
    observation=[PILE],
    public=["most_moves", "moves_left"],
    configure=configure_clock,
    start=start_stones,
    play=play_against_the_clock,
    observe=observe_stones,
)

DOORS = 4


def configure_doors(state, hider=0, in_steps=False, halves=False, master_key=False):
    """
    :param hider: if it is seat 1, seat 0 begins with a move that changes nothing.
    :param in_steps: the hider walks on by "door 1", and stops by any other action.
    :param halves: every seat sees which half of the doors the last move was in, as a card's back
        may show its suit.
    :param master_key: opening door 1 always wins.
    """
    options = {"hider": hider, "in_steps": in_steps, "halves": halves, "master_key": master_key}
    for name, value in options.items():
        state[name] = value
    return options


@mz.kernel
def start_doors(state):
    mz.allow_each(state, 0, (1 << DOORS) - 1)


@mz.kernel
def play_doors(state, action):
    """One seat hides a coin behind a door, and the other wins if it opens that door."""
    if state.is_hidden:
        is_found = action == state.coin or (state.master_key and action == 0)
        mz.end_game(state, mz.FINISHED, 1 << (state.player if is_found else state.hider))
    elif state.player != state.hider:
        mz.pass_turn(state)
    elif state.in_steps and action == 0 and state.coin < DOORS - 1:
        state.coin += 1
    else:
        state.coin = state.coin if state.in_steps else action
        state.is_hidden = 1
        mz.pass_turn(state)


@mz.kernel
def observe_doors(state, seat, out):
    out[0], out[1], out[2], out[3] = state.is_hidden, state.hider, state.in_steps, state.master_key
    out[4] = state.halves * (1 + (state.last_action >> 1))


_SEEN = [mz.Field(name) for name in ("is_hidden", "hider", "in_steps", "master_key")]
HIDDEN_COIN = mz.Rules(
    name="hidden_coin_v0",
    state=[*_SEEN, mz.Field("halves"), mz.Field("coin", high=DOORS - 1)],
    hidden=[mz.Hidden("coin")],
    actions=tuple(f"door {1 + door}" for door in range(DOORS)),
    observation=[*_SEEN, mz.Field("half", high=2)],
    configure=configure_doors,
    start=start_doors,
    play=play_doors,
    observe=observe_doors,
)
