"""What an agent is handed, and the copy of it that tells nothing of what is hidden."""

import copy
import dataclasses
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.batch import Batch, Indices, batch_of_one
from meeplezoo.core.contract import Setup
from meeplezoo.core.game import Game
from meeplezoo.core.history import Move
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.state import NO_ACTION

#: What networks remember, by game and seat.
Memories = dict[tuple[int, int], Any]


@dataclass(frozen=True)
class Decisions:
    """The games of a batch in which one agent decides now."""

    #: For a user's agent, a copy with all that the deciding seats cannot see redrawn.
    batch: Batch
    #: (decisions): the slots of `batch` in which the agent decides.
    games: Indices
    #: A random word for each decision: all the chance that the agent may use.
    noise: NDArray[np.uint64]
    #: True for a seat's first decision in a game.
    new: NDArray[np.bool_]
    #: For each decision, the moves so far as its seat saw them, if the agent `wants_history`.
    history: Sequence[Sequence[Move]] | None = None
    #: Those of the table, which forgets a game when it ends. A user's agent never gets them.
    memories: Memories | None = None

    def __repr__(self) -> str:
        return f"<decisions in {len(self.games):,} games of {self.batch.rules.name}>"

    def observe(
        self, hints: bool = False, planes: bool = False, entities: bool = False
    ) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """Int8 observations of (decisions, *layout.shape), and masks of (decisions, actions)."""
        return self.batch.observe(self.games, hints=hints, planes=planes, entities=entities)


def part_of(decisions: Decisions, wanted: NDArray[np.bool_]) -> Decisions:
    history = decisions.history
    if history is not None:
        history = [history[row] for row in np.flatnonzero(wanted).tolist()]
    games, noise, new = decisions.games[wanted], decisions.noise[wanted], decisions.new[wanted]
    return Decisions(decisions.batch, games, noise, new, history, decisions.memories)


def one_way(words: NDArray[np.uint64], purpose: str) -> NDArray[np.uint64]:
    """New random words. Unlike those of `derive`, they cannot be worked back to the old ones."""
    prefix = purpose.encode(errors="backslashreplace")
    digests = (
        hashlib.blake2b(prefix + word.to_bytes(8), digest_size=8).digest()
        for word in words.tolist()
    )
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def redrawn(decisions: Decisions) -> Decisions:
    """A copy that shares no array with the real games, and foretells nothing about them.

    Each game keeps its slot. The other slots, and all later deals, are of an unrelated seed.
    """
    real, games = decisions.batch, decisions.games
    states, seeds = real.states[games], one_way(decisions.noise, "redraw")
    batch_kernels_of(real.rules).resample(
        real.threads, len(games), states, real.player[games], seeds
    )
    batch = Batch(
        _own_setup(real.setup),
        len(real),
        int(one_way(decisions.noise[:1], "other games")[0]),
        restart=real.restart,
        illegal=real.illegal,
        hints=real.hints,
        skip_forced=real.skip_forced,
        threads=real.threads,
        planes=real.planes,
        entities=real.entities,
    )
    batch.states[games] = states
    _forget_secret_moves(batch, games)
    noise = one_way(decisions.noise, "noise")
    return Decisions(batch, games.copy(), noise, decisions.new.copy(), decisions.history)


def redrawn_game(game: Game) -> Game:
    """Likewise for one game, as its deciding seat sees it."""
    noise = one_way(np.array([game.seed], np.uint64), "one game")
    decision = Decisions(batch_of_one(game), np.zeros(1, np.int64), noise, np.ones(1, np.bool_))
    return redrawn(decision).batch.game(0)


def text_for_decider(game: Game) -> str:
    """Of a redrawn copy, in case a game's text shows more than it should."""
    copy = game.resample(game.player, 0)
    if game.rules.is_secret.any():
        batch = batch_of_one(copy)
        _forget_secret_moves(batch, np.zeros(1, np.int64))
        copy = batch.game(0)
    return copy.text(game.player)


def _forget_secret_moves(batch: Batch, games: Indices) -> None:
    """Every state notes its last action, which may be a rival's sealed bid.

    The observation may read that note, or a part of it such as a card's suit. So it gives way to
    the first that looks the same: none, or else the lowest action.
    """
    states = batch.states.view(batch.rules.state)[:, 0]
    noted, is_rivals = states["last_action"], states["last_player"] != states["player"]
    games = games[is_rivals[games] & (noted[games] != NO_ACTION)]
    games = games[batch.rules.is_secret[noted[games]]]
    if not len(games):
        return
    seen = batch.observe(games, hints=False, planes=False)[0]
    for stand_in in range(NO_ACTION, len(batch.rules.actions)):
        noted[games] = stand_in
        differs = (batch.observe(games, hints=False, planes=False)[0] != seen).any(axis=1)
        if not differs.any():
            return
        games, seen = games[differs], seen[differs]


def _own_setup(setup: Setup) -> Setup:
    """Later games are dealt from `blank`, so an agent must not be able to write to it."""
    return dataclasses.replace(
        setup, options=copy.deepcopy(setup.options), blank=setup.blank.copy()
    )
