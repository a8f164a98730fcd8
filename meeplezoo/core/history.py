"""The moves of a game so far, as each seat saw them."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.errors import printable
from meeplezoo.core.game import Game

_SECRET_MOVE = "a secret move"
_ENTRIES_NAMED = 8


@dataclass(frozen=True)
class Move:
    """One move of a history, as one seat saw it."""

    #: The seat that made it.
    seat: int
    #: None for a rival's move that is not among the game's `public_actions`.
    action: int | None
    #: The move in words.
    text: str
    #: What the observer saw follow, such as dice and its own draws.
    notes: tuple[str, ...]
    #: The observer's plain observation after it.
    observation: NDArray[np.int8] = field(repr=False, compare=False)

    def __str__(self) -> str:
        notes = f" ({' '.join(self.notes)})" if self.notes else ""
        return printable(f"seat {self.seat}: {self.text}{notes}")


class History:
    """It holds the real games, so an agent is handed only what `seen_by` returns."""

    def __init__(self, start: Game, *later: Game) -> None:
        self._games = [start.clone(), *later]
        self._moves: list[list[Move | None]] = [[] for _ in range(start.num_players)]

    def __len__(self) -> int:
        return len(self._games) - 1

    @property
    def game(self) -> Game:
        return self._games[-1]

    def play(self, action: int | str) -> None:
        self._games.append(self.game.after(action))

    def seen_by(self, seat: int) -> tuple[Move, ...]:
        """Each move is put into words when it is first asked for."""
        moves = self._moves[seat]
        for before, after in itertools.pairwise(self._games[len(moves) :]):
            moves.append(move_as_seen(before, after, seat))
        return tuple(move for move in moves if move is not None)


def move_as_seen(before: Game, after: Game, viewer: int) -> Move | None:
    """None for an unseen part of a secret choice, as the number of its parts may tell it."""
    rules, seat, action = before.rules, before.player, int(after.state.last_action)
    observation = after.observe(viewer)["observation"]
    notes = tuple(_notes(before, action, after, viewer))
    if viewer == seat or not rules.is_secret[action]:
        return Move(seat, action, before.describe(action), notes, observation)
    if rules.looks:  # Its words for a move are those that every seat may know.
        return Move(seat, None, rules.looks.choice(before, action).words, notes, observation)
    if not notes and after.player == seat and not after.is_over:
        return None
    return Move(seat, None, _SECRET_MOVE, notes, observation)


def _notes(before: Game, action: int, after: Game, viewer: int) -> list[str]:
    if looks := before.rules.looks:
        public = looks.consequences(before.state, action, after.state)
        return public + looks.private_consequences(before.state, action, after.state, viewer)
    return _changes(before, after, viewer)


def _changes(before: Game, after: Game, viewer: int) -> list[str]:
    """For a game that has no words of its own: the fields of the observation that changed."""
    layout = before.rules.observation
    old, new = (layout.split(game.observe(viewer)["observation"]) for game in (before, after))
    notes = []
    for name, values in new.items():
        changed = np.argwhere(values != old[name])
        if len(changed) == 0:
            continue
        if values.size <= _ENTRIES_NAMED:
            notes.append(f"{name} is now {values.squeeze().tolist()}.")
        elif len(changed) <= _ENTRIES_NAMED:
            notes += [f"{name}{at} is now {values[tuple(at)]}." for at in changed.tolist()]
        else:
            notes.append(f"{name} has changed.")
    return notes
