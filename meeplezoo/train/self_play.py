"""The games that an algorithm trains on. In most it holds every seat; in the rest, one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.base import Agent
from meeplezoo.agents.seating import CALLER, Seating
from meeplezoo.core.batch import Batch, Indices, batch_of_one
from meeplezoo.core.contract import Setup
from meeplezoo.core.documents import Document
from meeplezoo.core.forms import FLAT, WITH_HINTS
from meeplezoo.core.game import Game
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.positions import read_position
from meeplezoo.core.starts import Starts
from meeplezoo.core.state import RUNNING, TRUNCATED
from meeplezoo.core.streams import derive_all, episode_seed, scaled
from meeplezoo.train import distributed
from meeplezoo.train.league import League
from meeplezoo.train.settings import Settings

_LEAGUE_LABEL, _SEAT_LABEL = 20, 21


@dataclass(frozen=True)
class Episode:
    """A game that has ended."""

    slot: int
    #: The mean over the learner's seats, without shaping: zero where it holds them all.
    reward: float
    decisions: int
    mean_score: float
    truncated: bool


class Table:
    """The games of one variant, which are the rows `part` of all the games."""

    def __init__(
        self,
        setup: Setup,
        part: slice,
        seed: int,
        league: League,
        league_share: float,
        threads: int,
        starts: Starts | None,
        start_share: float,
        hints: bool,
    ) -> None:
        self.part = part
        # "forfeit" only spares the check: the learner chooses from the mask.
        self.batch = Batch(
            setup,
            part.stop - part.start,
            0,
            restart=False,
            illegal="forfeit",
            hints=hints,
            skip_forced=True,
            threads=threads,
            starts=starts and starts.for_players(setup.num_players),
            start_share=start_share,
        )
        self._seed = np.array([seed], np.uint64)
        self._dealt = 0
        self._league, self._league_share = league, league_share
        self._seating = Seating(self.batch, {})
        self._everywhere = np.arange(len(self.batch))
        self._deal(self._everywhere)

    @property
    def learner_seats(self) -> NDArray[np.bool_]:
        """(games, seats)"""
        return self._seating.seats == CALLER

    def observe(self, hints: bool, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> None:
        form = WITH_HINTS if hints else FLAT
        batch, observe = self.batch, batch_kernels_of(self.batch.rules).observe[form]
        observe(
            batch.threads,
            len(batch),
            batch.states,
            self._everywhere,
            batch.player,
            observations,
            masks,
        )

    def play(self, actions: Indices) -> NDArray[np.bool_]:
        """Play the league's actions in its seats, and these in the rest, which are returned.

        Members decide in step with the learner, which costs one batched call each. Playing their
        whole turns at once would cost a call for every decision of the longest turn.
        """
        own = np.ones(len(actions), np.bool_)
        if self._league_share:
            members = np.unique(self._seating.seats).tolist()
            self._seating.agents = {m: self._league.agent(m) for m in members if m != CALLER}
            for games, chosen in self._seating.choices():
                actions[games], own[games] = chosen, False
        self._seating.play(actions)
        return own

    def restart(self) -> list[Episode]:
        """Deal anew wherever a game has ended."""
        batch, status = self.batch, self.batch.read("status")
        ended = np.flatnonzero(status != RUNNING)
        if len(ended) == 0:
            return []
        seats, own = self._seating.seats[ended], self.learner_seats[ended]
        rewards = (batch.returns()[ended] * own).sum(axis=1) / own.sum(axis=1)
        for member, reward in zip(seats.max(axis=1).tolist(), rewards.tolist(), strict=True):
            if member != CALLER:
                self._league.record(member, reward)
        columns = (
            self.part.start + ended,
            rewards,
            batch.read("decisions")[ended],
            batch.read("scores")[ended].sum(axis=1) / batch.num_players,
            status[ended] == TRUNCATED,
        )
        self._deal(ended)
        return [Episode(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]

    def _deal(self, games: Indices) -> None:
        count = self.batch.num_players
        seeds = episode_seed(self._seed, 0, self._dealt + np.arange(len(games)))
        self._dealt += len(games)
        self.batch.deal(games, seeds)
        seats = np.full((len(games), count), CALLER)
        if self._league_share and self._league.names:
            drawn = derive_all(seeds, _LEAGUE_LABEL) / 2.0**64 < self._league_share
            seats[drawn] = self._league.current
            seats[np.arange(len(games)), scaled(derive_all(seeds, _SEAT_LABEL), count)] = CALLER
        self._seating.sit(games, seats)

    def mark(self) -> tuple[Any, ...]:
        return self._dealt, self.batch.states.copy(), self._seating.seats.copy()

    def rewind(self, mark: tuple[Any, ...]) -> None:
        self._dealt, self.batch.states[:], self._seating.seats[:] = mark

    def to_json(self) -> dict[str, Any]:
        """What all the positions share, such as a tile set, is stored once."""
        shared, positions = self.batch.game(0).position(), []
        for index in range(len(self.batch)):
            position = self.batch.game(index).position()
            own = {key: value for key, value in position.items() if value != shared.get(key)}
            positions.append(own | dict.fromkeys(shared.keys() - position.keys()))
        seats = self._seating.seats.ravel().tolist()
        return {"dealt": self._dealt, "seats": seats, "shared": shared, "positions": positions}

    def restore(self, document: Document) -> None:
        batch, cells = self.batch, self._seating.seats.size
        self._dealt = document.integer("dealt", 0, 2**62)
        seats = document.integers("seats", (cells, cells), CALLER, len(self._league.names) - 1)
        self._seating.sit(self._everywhere, np.reshape(seats, (len(batch), -1)))
        document.part("shared")
        for index, own in enumerate(document.entries("positions", len(batch), len(batch))):
            Document(own, document.path("positions"))
            position = document.get("shared", {}) | own
            batch.set_game(index, Game(*read_position(batch.rules, position)))


class SelfPlay:
    """A table for each variant, and the league that they share."""

    def __init__(
        self,
        setups: list[Setup],
        league: League,
        settings: Settings,
        threads: int,
        starts: Starts | None = None,
        hints: bool = False,
        teacher: Agent | None = None,
    ) -> None:
        starts = starts and starts.fitted_to(*setups)
        size, self.league = settings.games // len(setups), league
        seeds = derive_all(derive_all(settings.seed, distributed.rank()), np.arange(len(setups)))
        self.tables = [
            Table(
                setup,
                slice(n * size, (n + 1) * size),
                int(seed),
                league,
                settings.league,
                threads,
                starts,
                settings.start_share,
                hints,
            )
            for n, (setup, seed) in enumerate(zip(setups, seeds, strict=True))
        ]
        self.most_seats = max(setup.num_players for setup in setups)
        #: For PPO: the agent that the setting `teacher` names.
        self.teacher = teacher
        #: The decisions made, and the games that have ended, since the last `mark`.
        self.decisions = 0
        self.episodes: list[Episode] = []
        self._mark: tuple[Any, ...] = ()

    def __len__(self) -> int:
        return self.tables[-1].part.stop

    def compile(self) -> None:
        """Run each kernel on a copy, so that compiling is not charged to the time budget."""
        game = self.tables[0].batch.game(0)
        batch = batch_of_one(game)
        batch.play(game.legal_actions()[:1])
        batch.returns()
        for member, name in enumerate(self.league.names):
            if name in game.rules.policies:
                self.league.agent(member).choose(game, 0)

    def restart(self) -> list[Episode]:
        """Ends each step of all the games."""
        self.decisions += len(self)
        ended = [episode for table in self.tables for episode in table.restart()]
        self.episodes += ended
        return ended

    def mark(self) -> None:
        """Remember this moment, so that a rollout that is cut short can be taken back."""
        self.decisions, self.episodes = 0, []
        self._mark = list(self.league.results), [table.mark() for table in self.tables]

    def rewind(self) -> None:
        self.league.results, marks = self._mark
        for table, mark in zip(self.tables, marks, strict=True):
            table.rewind(mark)

    def to_json(self) -> dict[str, Any]:
        return {"league": self.league.to_json(), "arenas": [t.to_json() for t in self.tables]}

    def restore(self, document: Document) -> None:
        self.league.restore(document.part("league"))
        count = len(self.tables)
        for table, fields in zip(
            self.tables, document.entries("arenas", count, count), strict=True
        ):
            table.restore(Document(fields, document.path("arenas")))
