"""The moves of a game so far, as each seat saw them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.forms import FLAT
from meeplezoo.core.game import Game
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.streams import derive_all

_SECRET_MOVE = "a secret move"
_REDRAWS = 4
_ENTRIES_NAMED = 8


@dataclass(frozen=True)
class Move:
    #: The seat that made it.
    seat: int
    #: None for a rival's move that the observer could not tell from another.
    action: int | None
    text: str
    #: What the observer saw follow, such as dice and its own draws.
    notes: tuple[str, ...]
    #: The observer's plain observation after it.
    observation: NDArray[np.int8] = field(repr=False, compare=False)

    def __str__(self) -> str:
        notes = f" ({' '.join(self.notes)})" if self.notes else ""
        return f"seat {self.seat}: {self.text}{notes}"


class History:
    """It holds the real games, so an agent is handed only what `seen_by` returns."""

    def __init__(self, start: Game) -> None:
        self._games = [start.clone()]
        self._actions: list[int] = []
        self._moves: list[list[Move]] = [[] for _ in range(start.num_players)]

    def __len__(self) -> int:
        return len(self._actions)

    @property
    def game(self) -> Game:
        return self._games[-1]

    def play(self, action: int | str) -> None:
        after = self.game.clone()
        after.play(action)
        self._games.append(after)
        self._actions.append(int(after.state.last_action))

    def seen_by(self, seat: int) -> tuple[Move, ...]:
        """Each move is put into words when it is first asked for."""
        moves = self._moves[seat]
        for index in range(len(moves), len(self)):
            before, after = self._games[index : index + 2]
            moves.append(_move(before, self._actions[index], after, seat))
        return tuple(moves)


def _move(before: Game, action: int, after: Game, viewer: int) -> Move:
    observation = after.observe(viewer)["observation"]
    notes = tuple(_notes(before, action, after, viewer))
    if viewer == before.player or not _is_secret(before, action, observation, viewer):
        return Move(before.player, action, before.describe(action), notes, observation)
    looks = before.rules.looks
    text = looks.choice(before.state, action).words if looks else _SECRET_MOVE
    return Move(before.player, None, text, notes, observation)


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


def _is_secret(before: Game, action: int, observation: NDArray[np.int8], viewer: int) -> bool:
    """Whether another move would have looked the same to the viewer, as a sealed bid does.

    A game that has words for its moves announces them, so there the words must be alike too.
    """
    looks = before.rules.looks
    for game, other in _lookalikes(before, action, observation, viewer):
        if looks is None:
            return True
        if looks.choice(game.state, other).words == looks.choice(before.state, action).words:
            return True
    return False


def _lookalikes(
    before: Game, action: int, observation: NDArray[np.int8], viewer: int
) -> list[tuple[Game, int]]:
    """Redraws supply the moves that the mover could have made with another hand."""
    rules, kernels = before.rules, batch_kernels_of(before.rules)
    seeds = derive_all(int(before.state.decisions), np.arange(_REDRAWS)).tolist()
    games = [before, *(before.resample(viewer, seed) for seed in seeds)]
    others = [(game, other) for game in games for other in game.legal_actions() if other != action]
    if not others:
        return []
    count, rows = len(others), np.arange(len(others))
    states = np.stack([game.state_bytes for game, _ in others])
    kernels.play(1, count, states, rows, np.array([other for _, other in others]), False)
    seen = np.empty((count, len(observation)), np.int8)
    masks = np.empty((count, len(rules.actions)), np.int8)
    kernels.observe[FLAT](1, count, states, rows, np.full(count, viewer), seen, masks)
    return [others[row] for row in np.flatnonzero((seen == observation).all(axis=1))]
