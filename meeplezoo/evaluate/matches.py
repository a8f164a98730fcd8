"""Playing a match: the same deals from every seat."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.base import Agent
from meeplezoo.agents.outside import match_seeds, shares_deals
from meeplezoo.agents.seating import Seating
from meeplezoo.core.authoring.running import running
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import IllegalActionError, whole_number
from meeplezoo.core.game import Game
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record
from meeplezoo.core.records import Record
from meeplezoo.core.state import FORFEITED, TRUNCATED, is_legal
from meeplezoo.core.streams import FIRST_EVALUATION_SEED, checked_seed, derive_all
from meeplezoo.core.system.limits import require_memory
from meeplezoo.evaluate.results import DRAW, LOSS, UNFINISHED, WIN, Columns, Match, blank_columns

MAX_GAMES = 10_000_000
_ORDER_LABEL = 1 << 44
_FIRST_DEALS, _MOST_DEALS = 8, 512
_MOST_RECORDED_DEALS = 32  # A crash loses the games in progress, which may have been costly.


def deals_for(games: int, num_players: int) -> int:
    """Rounded up, since a deal is played from every seat."""
    return -(-whole_number("games", games, 1, MAX_GAMES) // num_players)


def deal_seeds(seed: int, deals: int, held_out: bool = True) -> NDArray[np.uint64]:
    """Held-out seeds have their top bit set, and no batch or training run deals such a seed."""
    seeds = derive_all(checked_seed(seed), np.arange(deals)) >> np.uint64(1)
    return seeds | np.uint64(FIRST_EVALUATION_SEED * held_out)


def play_match(
    setup: Setup, agent: Agent, opponent: Agent, games: int, seed: int, **how: Any
) -> Match:
    """The opponent holds all the other seats. `how` is as for `play_table`."""
    return play_table(setup, (agent, opponent), games, seed, **how)[0]


def sides_shape(agents: Sequence[Agent]) -> tuple[int, ...]:
    """Of one game's results: a mixed table has them for each of its agents."""
    return (len(agents),) if len(agents) > 2 else ()


def play_table(
    setup: Setup,
    agents: Sequence[Agent],
    games: int,
    seed: int,
    *,
    threads: int | None = None,
    held_out: bool = True,
    may_be_partial: bool = False,
    first_deal: int = 0,
    illegal: str = "raise",
    finished: Callable[[int, int], Columns | None] | None = None,
    save: Callable[[int, int, Record, Columns], None] | None = None,
    note_illegal: Callable[[int, int, Columns], None] | None = None,
    on_games: Callable[[int], Any] = lambda count: None,
) -> list[Match]:
    """Of two agents, the second holds all other seats. More have a seat and a `Match` each.

    :param may_be_partial: Ctrl-C returns the deals so far, marked partial, and is not raised.
    :param first_deal: how many of the seed's deals to pass over.
    :param finished: given a deal and the first agent's seat, the result of a game played before.
    :param save: is given the same two, the record and the result, as soon as a game is over.
    :param note_illegal: is given the two and the counts of a game whose illegal answer stops all.
    """
    seats, deal_count = setup.num_players, deals_for(games, setup.num_players)
    sides = sides_shape(agents)
    one_game = sum(column.nbytes for column in blank_columns(setup.rules, sides).values())
    require_memory(games * (one_game + 16), f"games={games}")
    seeds = deal_seeds(seed, first_deal + deal_count, held_out)[first_deal:]
    lineups = _lineups(seeds, seats, len(agents))
    seeds = match_seeds(seeds, seats, *agents)
    columns = blank_columns(setup.rules, (len(seeds), *sides))
    errors: dict[str, str] = {}
    times = {agent.name: np.zeros(2) for agent in agents}

    def place(game: int) -> tuple[int, int]:
        return first_deal + game // seats, game % seats

    def is_restored(game: int) -> bool:
        result = finished(*place(game)) if finished else None
        for name, value in (result or {}).items():
            columns[name][game] = value
        return result is not None

    def play(games: Indices) -> None:
        table = _Table(setup, agents, seeds[games], lineups[games], threads, illegal)
        try:
            table.play(on_games, save and (lambda row, *game: save(*place(int(games[row])), *game)))
        except IllegalActionError:
            for row, counts in table.illegally_answered():
                if note_illegal:
                    note_illegal(*place(int(games[row])), counts)
            raise
        for name, values in table.results().items():
            columns[name][games] = values
        for key, agent in enumerate(agents):
            times[agent.name] += table.seating.seconds.get(key, 0), table.seating.timed[key]
            if key in table.seating.errors:
                errors.setdefault(agent.name, table.seating.errors[key])
        for game in games.tolist() if finished else ():
            is_restored(game)  # As it was saved, with the illegal answers of earlier attempts.

    done, most = 0, _MOST_RECORDED_DEALS if save else _MOST_DEALS
    try:
        for deals in _growing_slices(deal_count, first_deal, most):
            wanted = range(deals.start * seats, deals.stop * seats)
            left = np.array([game for game in wanted if not is_restored(game)], np.int64)
            on_games(len(wanted) - len(left))
            if len(left):
                play(left)
            done = deals.stop
    except KeyboardInterrupt:
        if not may_be_partial:
            raise
    shared: dict[str, Any] = {"partial": done < deal_count, "paired": shares_deals(*agents)}
    by_deal: dict[str, Any] = {
        name: column.reshape(deal_count, seats, *column.shape[1:])[:done]
        for name, column in columns.items()
    }
    names = tuple(agent.name for agent in agents)
    if not sides:
        return [Match(names[0], names[1], **by_deal, **shared, errors=errors, times=times)]
    matches, deals_played = [], np.arange(done)[:, None]
    for key, name in enumerate(names):
        by_seat = (lineups == key).reshape(deal_count, seats, seats)[:done].argmax(axis=1)
        own = {each: column[deals_played, by_seat, key] for each, column in by_deal.items()}
        own |= {"errors": errors, "times": {name: times[name]}, "table": names}
        matches.append(Match(name, ", ".join(names[:key] + names[key + 1 :]), **own, **shared))
    return matches


def _lineups(deals: NDArray[np.uint64], seats: int, agents: int) -> Indices:
    """(games, seats): who sits where. In each deal, everyone moves on by a seat after each game.

    Whom an agent follows may matter, so each deal draws the order around a mixed table.
    """
    orders = np.minimum(np.arange(seats), 1) + np.zeros((len(deals), 1), np.int64)
    if agents > 2:
        lots = derive_all(deals[:, None], _ORDER_LABEL + np.arange(seats - 1))
        orders[:, 1:] += lots.argsort(axis=1)
    return np.stack([np.roll(orders, seat, axis=1) for seat in range(seats)], 1).reshape(-1, seats)


def _growing_slices(deals: int, played: int, most: int) -> Iterator[slice]:
    """Small at first, so that an interrupted match of slow agents has something to show.

    Only whole slices count: the games that finish first in one are no fair sample.
    """
    start = 0
    while start < deals:
        stop = min(deals, start + min(max(played + start, _FIRST_DEALS), most))
        yield slice(start, stop)
        start = stop


class _Table:
    """Games that are played side by side. No game depends on which others are among them."""

    def __init__(
        self,
        setup: Setup,
        agents: Sequence[Agent],
        seeds: NDArray[np.uint64],
        lineups: Indices,
        threads: int | None,
        illegal: str,
    ) -> None:
        seats, habits = setup.num_players, setup.rules.habits
        self._seeds, self._sides = seeds, sides_shape(agents)
        self._batch = Batch(setup, len(seeds), 0, restart=False, threads=threads)
        self._batch.deal(seeds=seeds)
        self.seating = Seating(self._batch, dict(enumerate(agents)), illegal)
        self.seating.sit(np.arange(len(seeds)), lineups)
        self._habits = np.zeros((len(seeds), seats, len(habits[0]) if habits else 0), np.int64)
        self._actions: list[list[int]] = []

    def play(
        self, on_games: Callable[[int], Any], save: Callable[[int, Record, Columns], None] | None
    ) -> None:
        """Each game is saved when it ends, even in a round that an agent's error cuts short."""
        self._actions = [[] for _ in self._seeds] if save else []
        was_over, is_playing = np.zeros(len(self._seeds), np.bool_), True
        while is_playing:
            try:
                is_playing = self.seating.play_round(self._watch)
            finally:
                is_over = self._batch.is_over
                ended, was_over = np.flatnonzero(is_over & ~was_over), is_over
                if save and len(ended):
                    results = self.results()
                    for row in ended.tolist():
                        save(row, self._record(row), {name: results[name][row] for name in results})
            on_games(len(ended))

    def illegally_answered(self) -> Iterator[tuple[int, Columns]]:
        results = self.results()
        for row in np.flatnonzero(self.seating.illegal_answers.any(axis=1)).tolist():
            yield row, {name: results[name][row] for name in results}

    def _watch(self, games: Indices, actions: Indices) -> None:
        batch = self._batch
        if batch.rules.habits:
            _habit_counter(batch.rules)(1, len(games), batch.states, games, actions, self._habits)
        if self._actions:
            for game, action in zip(games.tolist(), actions.tolist(), strict=True):
                self._actions[game].append(action)

    def results(self) -> Columns:
        if not self._sides:
            return self._results_of(0)
        each = [self._results_of(key) for key in self.seating.agents]
        return {name: np.stack([own[name] for own in each], axis=1) for name in each[0]}

    def _results_of(self, key: int) -> Columns:
        batch, seats, is_agent = self._batch, self._batch.num_players, self.seating.seats == key
        own = 1 << is_agent.argmax(axis=1)
        status, winners = batch.read("status"), batch.read("winners")
        is_truncated, is_forfeited = status == TRUNCATED, status == FORFEITED
        outcomes = np.select(
            [is_truncated, winners == own, winners & own != 0], [UNFINISHED, WIN, DRAW], LOSS
        )
        scores = batch.read("scores")[:, :seats].astype(np.int64)
        rivals = scores[~is_agent].reshape(len(scores), -1)
        forfeits = is_forfeited[:, None] & (winners[:, None] >> np.arange(seats) & 1 == 0)
        answers = np.stack([self.seating.asked, self.seating.illegal_answers, forfeits], axis=2)
        return {
            "outcomes": outcomes,
            "margins": scores[is_agent] - rivals.max(axis=1),
            "lengths": batch.read("decisions"),
            "winners": np.where(is_truncated | is_forfeited, 0, winners),
            "habits": _by_side(self._habits, is_agent),
            "answers": _by_side(answers, is_agent),
        }

    def _record(self, row: int) -> Record:
        setup, seating = self._batch.setup, self.seating
        return Record(
            Game.new(setup, int(self._seeds[row])),
            [setup.rules.actions[action] for action in self._actions[row]],
            [seating.agents[key].name for key in seating.seats[row]],
            forfeited=bool(self._batch.read("status")[row] == FORFEITED),
        )


def _by_side(by_seat: NDArray[np.int64], is_agent: NDArray[np.bool_]) -> NDArray[np.int64]:
    own = by_seat[is_agent]
    return np.stack([own, by_seat.sum(axis=1) - own], axis=1)


@functools.cache
def _habit_counter(rules: Rules) -> ParallelKernel:
    dtype, habit_of = rules.state, running(rules).habit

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
