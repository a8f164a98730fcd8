"""The run's side of its games: dealing them, seating the league, and saving them."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.seating import CALLER, Seating
from meeplezoo.core.batch import Batch, Indices, batch_of_one
from meeplezoo.core.contract import Setup
from meeplezoo.core.errors import InputError
from meeplezoo.core.forms import FLAT, Form
from meeplezoo.core.game import Game
from meeplezoo.core.positions import read_position
from meeplezoo.core.starts import Starts
from meeplezoo.core.state import RUNNING, TRUNCATED
from meeplezoo.core.streams import derive_all, episode_seed, scaled
from meeplezoo.core.system.schema import Count, parsed
from meeplezoo.train import distributed
from meeplezoo.train.league import League
from meeplezoo.train.settings.common import Settings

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


#: Called after each step of all the games, with a source of callbacks' `locals`.
OnStep = Callable[[Callable[[], dict[str, Any]], list[Episode]], None]


class _SavedTable(msgspec.Struct):
    dealt: Count
    seats: list[int]
    #: What all the positions share, such as a tile set, is stored once.
    shared: dict[str, Any]
    positions: list[dict[str, Any]]
    #: Of the league's networks: a game, a seat, and what it remembers.
    memories: list[tuple[int, int, list[float]]] = msgspec.field(default_factory=list)


class _SavedLeague(msgspec.Struct):
    results: list[Annotated[float, msgspec.Meta(ge=-1, le=1)]]
    current: Count


class _SavedGames(msgspec.Struct):
    league: _SavedLeague
    tables: list[_SavedTable] = msgspec.field(name="arenas")


class Table:
    """The games of one variant, which are the rows `part` of all the games."""

    def __init__(
        self, batch: Batch, part: slice, seed: int, league: League, league_share: float
    ) -> None:
        self.batch, self.part = batch, part
        self._seed = np.array([seed], np.uint64)
        self._dealt = 0
        self._league, self._league_share = league, league_share
        self._seating = Seating(batch, {})
        self._deal(np.arange(len(batch)))

    @property
    def own_seats(self) -> NDArray[np.bool_]:
        """(games, seats): those of the algorithm. In most games it has all, and else one."""
        return self._seating.seats == CALLER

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
        seats, own = self._seating.seats[ended], self.own_seats[ended]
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
        return (
            self._dealt,
            self.batch.states.copy(),
            self._seating.seats.copy(),
            dict(self._seating.memories),
        )

    def rewind(self, mark: tuple[Any, ...]) -> None:
        self._dealt, self.batch.states[:], self._seating.seats[:], self._seating.memories = mark

    def saved(self) -> _SavedTable:
        shared, positions = self.batch.game(0).position(), []
        for index in range(len(self.batch)):
            position = self.batch.game(index).position()
            own = {key: value for key, value in position.items() if value != shared.get(key)}
            positions.append(own | dict.fromkeys(shared.keys() - position.keys()))
        seats = self._seating.seats.ravel().tolist()
        memories = [(*slot, memory.tolist()) for slot, memory in self._seating.memories.items()]
        return _SavedTable(self._dealt, seats, shared, positions, memories)

    def fits(self, saved: _SavedTable) -> bool:
        sizes = len(self.batch), self._seating.seats.size
        are_seated = all(CALLER <= seat < len(self._league.names) for seat in saved.seats)
        return are_seated and (len(saved.positions), len(saved.seats)) == sizes

    def restore(self, saved: _SavedTable) -> None:
        batch, self._dealt = self.batch, saved.dealt
        self._seating.sit(np.arange(len(batch)), np.reshape(saved.seats, (len(batch), -1)))
        self._seating.memories = {(g, s): np.array(m, np.float32) for g, s, m in saved.memories}
        for index, own in enumerate(saved.positions):
            batch.set_game(index, Game(*read_position(batch.rules, saved.shared | own)))


class SelfPlay:
    """A table for each variant, and the league that they share."""

    def __init__(
        self,
        setups: list[Setup],
        league: League,
        settings: Settings,
        threads: int,
        starts: Starts | None = None,
        form: Form = FLAT,
    ) -> None:
        starts = starts and starts.fitted_to(*setups)
        self.league, self._algorithm = league, settings.algorithm
        size = settings.games // len(setups)
        seeds = derive_all(derive_all(settings.seed, distributed.rank()), np.arange(len(setups)))
        self.tables: list[Table] = []
        for number, setup in enumerate(setups):
            batch = Batch(
                setup,
                size,
                0,
                restart=False,
                illegal="forfeit",  # This only spares a check, which `Games.step` has made.
                hints=form.hints,
                entities=form.entities,
                skip_forced=True,
                threads=threads,
                starts=starts and starts.for_players(setup.num_players),
                start_share=settings.start_share,
            )
            part = slice(number * size, (number + 1) * size)
            self.tables.append(Table(batch, part, int(seeds[number]), league, settings.league))
        #: The decisions made, and the games that have ended, in the latest rollout.
        self.decisions = 0
        self.episodes: list[Episode] = []
        self._on_step: OnStep | None = None
        self._before_rollout: tuple[Any, ...] = ()

    def __len__(self) -> int:
        return self.tables[-1].part.stop

    def compile(self, observes: bool) -> None:
        """Run each kernel on a copy, so that compiling is not charged to the time budget."""
        if observes:
            self.tables[0].batch.observe()
        game = self.tables[0].batch.game(0)
        batch = batch_of_one(game)
        batch.play(game.legal_actions()[:1])
        batch.returns()
        for member, name in enumerate(self.league.names):
            if name in game.rules.policies:
                self.league.agent(member).choose(game, 0)

    @contextlib.contextmanager
    def rollout(self, on_step: OnStep) -> Iterator[None]:
        """Around an algorithm's `collect`. `rewind` takes it back."""
        self.decisions, self.episodes, self._on_step = 0, [], on_step
        self._before_rollout = list(self.league.results), [table.mark() for table in self.tables]
        try:
            yield
        finally:
            self._on_step = None
        if self.decisions == 0:
            raise InputError(f"the collect of {self._algorithm} never called games.step")

    def finish_step(self, report: Callable[[], dict[str, Any]]) -> None:
        if self._on_step is None:
            raise InputError(f"{self._algorithm} may call games.step only in collect")
        self.decisions += len(self)
        ended = [episode for table in self.tables for episode in table.restart()]
        self.episodes += ended
        self._on_step(report, ended)

    def rewind(self) -> None:
        self.league.results, marks = self._before_rollout
        for table, mark in zip(self.tables, marks, strict=True):
            table.rewind(mark)

    def to_json(self) -> dict[str, Any]:
        league = _SavedLeague(self.league.results, self.league.current)
        return msgspec.to_builtins(_SavedGames(league, [table.saved() for table in self.tables]))

    def restore(self, stored: Any, source: str) -> None:
        saved, members = parsed(stored, _SavedGames, source), len(self.league.names)
        fits = len(saved.tables) == len(self.tables) and len(saved.league.results) == members
        fits = fits and saved.league.current < max(1, members)
        if not fits or not all(map(Table.fits, self.tables, saved.tables)):
            raise InputError(f"{source}: its games in progress do not fit the run's settings")
        self.league.results, self.league.current = saved.league.results, saved.league.current
        for table, own in zip(self.tables, saved.tables, strict=True):
            table.restore(own)
