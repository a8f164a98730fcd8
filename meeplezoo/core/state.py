"""The fields that every game's state has, and the kernels that read and write them."""

from typing import Any

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.jit import bits
from meeplezoo.core.streams import STREAM, derive, scaled

#: A game's record, whose fields a kernel reads and writes as attributes.
State = Any

STATUSES = ("running", "finished", "truncated", "forfeited")
RUNNING = 0
#: The status of a game that ended by its rules.
FINISHED = 1
#: The status of a game that was stopped at a limit, with no winner.
TRUNCATED = 2
FORFEITED = 3
NO_ACTION = -1
MOST_DECISIONS = 2_000_000_000  # The count stops here.
MOST_ACTIONS, MOST_SEATS = 32_767, 15  # An action, and a set of seats, are int16.


def state_dtype(actions: int, max_players: int, fields: list[Any]) -> np.dtype[Any]:
    """The record of a game: the common fields, then the game's own."""
    whole_number("the number of actions", actions, 1, MOST_ACTIONS)
    whole_number("the most players", max_players, 1, MOST_SEATS)
    common = [
        ("legal", np.int64, ((actions + 63) // 64,)),  # A set of actions.
        ("seed", np.uint64),
        ("dice", STREAM),
        ("shuffles", STREAM),
        ("decisions", np.int32),
        ("num_players", np.int8),
        ("player", np.int8),
        ("turn_owner", np.int8),
        ("status", np.int8),
        ("last_player", np.int8),
        ("score_sign", np.int8),  # 1 if higher scores win, -1 if lower ones, 0 if neither.
        ("last_action", np.int16),
        ("winners", np.int16),  # A set of seats.
        ("scores", np.int16, (max_players,)),
    ]
    try:
        own = np.dtype(list(fields)).names or ()
    except (TypeError, ValueError) as error:
        raise InputError(f"fields must list (name, type) or (name, type, shape): {error}") from None
    for name, *_ in common:
        if name in own:
            raise InputError(f"every state has a field {name!r}; give yours another name")
    return np.dtype([*common, *fields], align=True)


COMMON_FIELDS: tuple[str, ...] = state_dtype(1, 1, []).names or ()


@kernel
def reseed(state: State, seed: Any) -> None:
    state.seed = seed
    state.dice.counter = derive(seed, 1)
    state.shuffles.counter = derive(seed, 2)


@inline_kernel
def allow_nothing(state: State) -> None:
    """Empty the set of legal actions, before listing them anew."""
    for word in range(len(state.legal)):
        state.legal[word] = 0


@inline_kernel
def allow(state: State, action: int) -> None:
    """Add one action, by its number, to the legal ones."""
    state.legal[action >> 6] |= 1 << (action & 63)


@inline_kernel
def allow_each(state: State, first_action: int, offsets: int) -> None:
    """Allow `first_action + offset` for each member of a set of offsets below 63."""
    word, shift = first_action >> 6, first_action & 63
    state.legal[word] |= offsets << shift
    if shift and word + 1 < len(state.legal):
        state.legal[word + 1] |= offsets >> (64 - shift)


@inline_kernel
def is_legal(state: State, action: int) -> bool:
    """Whether the action is among the legal ones."""
    return (
        0 <= action < 64 * len(state.legal) and state.legal[action >> 6] >> (action & 63) & 1 != 0
    )


@inline_kernel
def count_legal(state: State) -> int:
    total = 0
    for word in range(len(state.legal)):
        total += bits.count(state.legal[word])
    return total


@inline_kernel
def next_legal(state: State, after: int) -> int:
    """The lowest legal action above `after`, or NO_ACTION. Begin with `after=NO_ACTION`."""
    wanted = -1 << ((after + 1) & 63)
    for word in range((after + 1) >> 6, len(state.legal)):
        if state.legal[word] & wanted:
            return 64 * word + bits.first(state.legal[word] & wanted)
        wanted = -1
    return NO_ACTION


@inline_kernel
def random_legal(state: State, noise: Any) -> int:
    skipped = scaled(noise, count_legal(state))
    for word in range(len(state.legal)):
        here = bits.count(state.legal[word])
        if skipped < here:
            return 64 * word + bits.nth(state.legal[word], skipped)
        skipped -= here
    return NO_ACTION


@inline_kernel
def write_mask(state: State, seat: int, mask: Any) -> None:
    """Only the deciding seat has legal actions: another seat's mask would show a hand."""
    for word in range(len(state.legal)):
        members = state.legal[word] if seat == state.player else 0
        bits.write_flags(mask, 64 * word, members, min(64, len(mask) - 64 * word))


@inline_kernel
def pass_turn(state: State) -> None:
    """The next seat begins its turn."""
    state.player = state.turn_owner = (state.player + 1) % state.num_players


@kernel
def end_game(state: State, status: int, winners: int) -> None:
    """End the game, which leaves no legal action.

    :param status: `FINISHED`, or `TRUNCATED` at a limit on the game's length.
    :param winners: a bit for each seat that won, as in `1 << seat`. All seats' bits make a draw,
        and a truncated game has 0.
    """
    state.status = status
    state.winners = winners
    allow_nothing(state)


@kernel
def forfeit(state: State) -> None:
    end_game(state, FORFEITED, ((1 << state.num_players) - 1) & ~(1 << state.player))


@inline_kernel
def lead(state: State, seat: int) -> float:
    """How far the seat's score is ahead of the mean of the others'."""
    seats, total = state.num_players, 0
    for other in range(seats):
        total += state.scores[other]
    return state.score_sign * (seats * np.int64(state.scores[seat]) - total) / (seats - 1)


@kernel
def reward(state: State, seat: int) -> float:
    """The winners share +1 and the others -1. With no winner or no loser it is 0."""
    winners = bits.count(state.winners)
    if winners == 0 or winners == state.num_players:
        return 0.0
    if state.winners >> seat & 1:
        return 1.0 / winners
    return -1.0 / (state.num_players - winners)
