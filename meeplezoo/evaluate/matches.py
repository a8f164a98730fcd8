"""Playing a match: the same deals from every seat."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.base import Agent
from meeplezoo.agents.seating import Seating
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.files import PathLike
from meeplezoo.core.game import Game
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.limits import require_memory
from meeplezoo.core.memory import as_record
from meeplezoo.core.records import Record
from meeplezoo.core.state import TRUNCATED, is_legal
from meeplezoo.core.streams import FIRST_EVALUATION_SEED, checked_seed, derive_all
from meeplezoo.evaluate.results import DRAW, LOSS, UNFINISHED, WIN, Match

MAX_GAMES = 10_000_000
_AGENT, _OPPONENT = 0, 1
_FIRST_DEALS, _MOST_DEALS = 8, 512


def deals_for(games: int, num_players: int) -> int:
    """Rounded up, since a deal is played from every seat."""
    return -(-whole_number("games", games, 1, MAX_GAMES) // num_players)


def deal_seeds(seed: int, deals: int, held_out: bool = True) -> NDArray[np.uint64]:
    """Held-out seeds have their top bit set, and no batch or training run deals such a seed."""
    seeds = derive_all(checked_seed(seed), np.arange(deals)) >> np.uint64(1)
    return seeds | np.uint64(FIRST_EVALUATION_SEED * held_out)


def new_record_folder(path: PathLike) -> Path:
    folder = Path(path)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not empty; records need a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def play_match(
    setup: Setup,
    agent: Agent,
    opponent: Agent,
    games: int,
    seed: int,
    *,
    threads: int | None = None,
    held_out: bool = True,
    first_deal: int = 0,
    record_as: Path | None = None,
    on_games: Callable[[int], Any] = lambda finished: None,
) -> Match:
    """The opponent holds all the other seats. Ctrl-C returns the deals so far, marked partial.

    :param first_deal: how many of the seed's deals to pass over.
    :param record_as: the start of the path of each game's record.
    """
    seats, rules = setup.num_players, setup.rules
    deal_count, habit_count = deals_for(games, seats), len(rules.habits[0]) if rules.habits else 0
    require_memory(8 * games * (5 + 2 * habit_count), f"games={games}")
    seeds = deal_seeds(seed, first_deal + deal_count, held_out)[first_deal:]
    shape = (len(seeds), seats)
    columns = [np.zeros(shape, np.int64) for _ in range(4)]
    columns.append(np.zeros((*shape, 2, habit_count), np.int64))
    done = 0
    try:
        for deals in _growing_slices(len(seeds), first_deal):
            games_of_deals = _Deals(
                setup, agent, opponent, seeds[deals], threads, record_as is not None
            )
            games_of_deals.play(on_games)
            for column, values in zip(columns, games_of_deals.results(), strict=True):
                column[deals] = values.reshape(column[deals].shape)
            if record_as is not None:
                for game, record in enumerate(games_of_deals.records()):
                    deal, seat = divmod((first_deal + deals.start) * seats + game, seats)
                    record.save(f"{record_as}-deal{deal:05d}-seat{seat}.json")
            done = deals.stop
    except KeyboardInterrupt:
        if not held_out:
            raise
    outcomes, margins, lengths, winners, habits = (column[:done] for column in columns)
    partial = done < len(seeds)
    return Match(
        agent.name, opponent.name, outcomes, margins, lengths, habits, partial, winners=winners
    )


def _growing_slices(deals: int, played: int) -> Iterator[slice]:
    """Small at first, so that an interrupted match of slow agents has something to show.

    Only whole slices count: the games that finish first in one are no fair sample.
    """
    start = 0
    while start < deals:
        stop = min(deals, start + min(max(played + start, _FIRST_DEALS), _MOST_DEALS))
        yield slice(start, stop)
        start = stop


class _Deals:
    def __init__(
        self,
        setup: Setup,
        agent: Agent,
        opponent: Agent,
        seeds: Any,
        threads: int | None,
        records: bool,
    ) -> None:
        seats, habits = setup.num_players, setup.rules.habits
        self._seeds = np.repeat(seeds, seats)
        self._games = np.arange(len(self._seeds))
        self._own_seats = self._games % seats
        self._batch = Batch(setup, len(self._games), 0, restart=False, threads=threads)
        self._batch.deal(seeds=self._seeds)
        self._seating = Seating(self._batch, {_AGENT: agent, _OPPONENT: opponent})
        self._is_agent = np.arange(seats) == self._own_seats[:, None]
        self._seating.sit(self._games, np.where(self._is_agent, _AGENT, _OPPONENT))
        self._habits = np.zeros(
            (len(self._games), seats, len(habits[0]) if habits else 0), np.int64
        )
        self._actions: list[list[int]] = [[] for _ in self._games] if records else []

    def play(self, on_games: Callable[[int], Any]) -> None:
        reported = 0
        while self._seating.play_round(self._watch):
            finished = int(self._batch.is_over.sum())
            on_games(finished - reported)
            reported = finished

    def _watch(self, games: Indices, actions: Indices) -> None:
        batch = self._batch
        if batch.rules.habits:
            _habit_counter(batch.rules)(1, len(games), batch.states, games, actions, self._habits)
        if self._actions:
            for game, action in zip(games.tolist(), actions.tolist(), strict=True):
                self._actions[game].append(action)

    def results(self) -> tuple[NDArray[Any], ...]:
        batch, own = self._batch, 1 << self._own_seats
        winners, scores = batch.read("winners"), batch.read("scores")[:, : batch.num_players]
        outcomes = np.select(
            [batch.read("status") == TRUNCATED, winners == own, winners & own != 0],
            [UNFINISHED, WIN, DRAW],
            LOSS,
        )
        rivals = scores[~self._is_agent].reshape(len(scores), -1)
        own_habits = self._habits[self._is_agent]
        habits = np.stack([own_habits, self._habits.sum(axis=1) - own_habits], axis=1)
        return (
            outcomes,
            scores[self._is_agent] - rivals.max(axis=1),
            batch.read("decisions"),
            np.where(outcomes == UNFINISHED, 0, winners),
            habits,
        )

    def records(self) -> Iterator[Record]:
        setup, seating = self._batch.setup, self._seating
        for seed, actions, seats in zip(
            self._seeds.tolist(), self._actions, seating.seats, strict=True
        ):
            names = [seating.agents[key].name for key in seats]
            yield Record(Game.new(setup, seed), [setup.rules.actions[a] for a in actions], names)


@functools.cache
def _habit_counter(rules: Rules) -> ParallelKernel:
    assert rules.habits
    dtype, habit_of = rules.state, rules.habits[1]

    @kernel
    def count_habits(
        start: int, stop: int, states: Any, games: Any, actions: Any, counts: Any
    ) -> None:
        for index in range(start, stop):
            state = as_record(states[games[index]], dtype)
            habit = habit_of(state, actions[index]) if is_legal(state, actions[index]) else -1
            if habit >= 0:
                counts[games[index], state.player, habit] += 1

    return ParallelKernel(count_habits, 1024)
