"""A batch in which the caller holds one seat of each game and agents hold the rest."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from meeplezoo.agents import make_agent
from meeplezoo.agents.seating import CALLER, Seating
from meeplezoo.core.batch import Batch, Indices, as_version
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, real_number, shown, whole_number
from meeplezoo.core.game import Game
from meeplezoo.core.positions import version_of
from meeplezoo.core.registry import find_game, is_bare
from meeplezoo.core.starts import Starts
from meeplezoo.core.state import FORFEITED, RUNNING, TRUNCATED
from meeplezoo.core.streams import derive_all, scaled
from meeplezoo.core.system.copying import OwnsArrays
from meeplezoo.envs.aec import game_to_resume

_SEAT_LABEL, _POOL_LABEL = 10, 11
_MOST_REDEALS = 100


class Outcome(NamedTuple):
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    forfeited: NDArray[np.bool_]


class SeatBatch(OwnsArrays):
    """
    :param opponent: an agent for every other seat, or a list with one for each seat after the
        caller's, in turn order.
    :param pool: agents from which each other seat is drawn for each game: a list, or a mapping
        from agent to weight.
    :param seat: the caller's seat, or None for a random one in each game.

    The other arguments are those of `Batch`, and the game's options.
    """

    def __init__(
        self,
        game: str | Rules,
        num_games: int,
        opponent: Any = None,
        pool: Sequence[Any] | Mapping[Any, float] | None = None,
        seat: int | None = None,
        illegal: str = "forfeit",
        hints: bool = False,
        threads: int | None = None,
        *,
        planes: bool = False,
        entities: bool = False,
        starts: Any = None,
        start_share: float = 1.0,
        **options: Any,
    ) -> None:
        rules = find_game(game)
        if starts is not None:
            starts = Starts.load(starts)
            rules, options = starts.version_for(game), starts.usual_options | options
        setup = rules.setup(**options)
        self._rules, self._follows_positions = rules, is_bare(game)
        self.batch = Batch(
            setup,
            num_games,
            restart=False,
            illegal=illegal,
            hints=hints,
            threads=threads,
            planes=planes,
            entities=entities,
            starts=starts,
            start_share=start_share,
        )
        self._fixed_seat = (
            seat if seat is None else whole_number("seat", seat, 0, setup.num_players - 1)
        )
        #: The caller's seat in each game.
        self.seats = np.zeros(num_games, np.int64)
        self._everywhere = np.arange(num_games)
        self._seating = Seating(self.batch, {})
        self._warned = False
        self.set_opponent(opponent, pool)
        layout = self.batch.layout
        self.observation_space = spaces.Box(layout.scaled(layout.low), layout.scaled(layout.high))
        self.action_space: spaces.Discrete = spaces.Discrete(len(rules.actions))

    def set_opponent(self, opponent: Any = None, pool: Any = None) -> None:
        """Games in progress keep their opponents."""
        others = self.batch.num_players - 1
        if pool is not None and opponent is not None:
            raise InputError("give either opponent or pool, not both")
        if pool is not None:
            players, shares = _pool_shares(pool)
        elif isinstance(opponent, list | tuple):
            players, shares = list(opponent), None
            if len(players) != others:
                raise InputError(f"a list of opponents needs one for each other seat: {others}")
        else:
            players, shares = ["random" if opponent is None else opponent], None
        agents = [make_agent(player, self.batch.rules) for player in players]
        seated = set(self._seating.seats.ravel().tolist())
        first_key = max(seated) + 1
        kept = {key: agent for key, agent in self._seating.agents.items() if key in seated}
        self._seating.agents = kept | dict(enumerate(agents, first_key))
        self._keys, self._shares = first_key + np.arange(len(agents)), shares

    def reseed(self, seed: int) -> None:
        self.batch.reseed(seed)

    def deal(self, games: Indices, seeds: ArrayLike | None = None) -> None:
        """Start games, and play on to the caller's first decision in each."""
        if len(games) == len(self.batch):
            self._switch_to(self._rules)
        for _ in range(_MOST_REDEALS):
            self.batch.deal(games, seeds)
            self._seat_everyone(games)
            games, seeds = games[self.batch.is_over[games]], None
            if len(games) == 0:
                return
        raise InputError("with these options, games end before this seat has anything to decide")

    def resume(self, games: Indices, game: Game) -> None:
        """Go on from a position. Without a fixed seat, the caller is the one to decide."""
        self._go_on_from(games, [game] * len(games))

    def _go_on_from(self, games: Indices, starts: list[Game]) -> None:
        if not starts:
            return
        if self._follows_positions and len(games) == len(self.batch):
            theirs = starts[0].rules
            self._switch_to(theirs if self._rules.is_version_of(theirs.name) else self._rules)
        for index, start in zip(games, starts, strict=True):
            self.batch.set_game(index, start)
        self._seat_everyone(games, starts[0].player)
        if self.batch.is_over[games].any():
            raise InputError("the game ended from this position before this seat could decide")

    def _switch_to(self, rules: Rules) -> None:
        if rules.state == self.batch.rules.state:
            self.batch = self._seating.batch = as_version(self.batch, rules)

    def start(
        self, games: Indices, series: int | None, seeds: Any = None, position: Any = None
    ) -> None:
        """A reset: new games, or a position with whatever it omits dealt anew in each slot.

        :param series: the seed of all the games from now on. None goes on with the last.
        :param seeds: each of these games' own.
        """
        if position is not None:
            setup = self.batch.setup
            if self._follows_positions and len(games) == len(self.batch):
                setup = dataclasses.replace(setup, rules=version_of(self._rules, position))
            game = game_to_resume(setup, position)
        if series is not None:
            self.reseed(series)
        if position is None:
            self.deal(games, seeds)
        elif (position.get("random") or {}).get("seed") is not None:
            self.resume(games, game)
        else:
            self.batch.deal(games, seeds)
            dealt = self.batch.read("seed")[games].tolist()
            self._go_on_from(games, [game_to_resume(setup, position, seed) for seed in dealt])

    def step(self, actions: ArrayLike) -> Outcome:
        """Play the caller's actions and the opponents' answers. Games that are over stay so."""
        was_running = self.batch.read("status") == RUNNING
        self._seating.play(actions)
        self._seating.play_to_caller()
        status = self.batch.read("status") * was_running
        rewards = np.zeros(len(status), np.float32)
        if status.any():
            rewards = self.batch.returns()[self._everywhere, self.seats] * was_running
        forfeited = status == FORFEITED
        if not self._warned and forfeited.any():
            self._warned = True
            warnings.warn("an illegal action forfeited a game; use the action mask", stacklevel=3)
        return Outcome(
            rewards=rewards,
            terminated=(status != RUNNING) & (status != TRUNCATED),
            truncated=status == TRUNCATED,
            forfeited=forfeited,
        )

    def observe(self, games: Indices | None = None) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        seen, masks = self.batch.observe(games, self.seats if games is None else self.seats[games])
        return self.batch.layout.scaled(seen), masks

    def potentials(self) -> NDArray[np.float32]:
        """How far the caller's potential is above the mean of the others', in each game."""
        return self.batch.potentials()[self._everywhere, self.seats]

    def _seat_everyone(self, games: Indices, wanted_seat: int | None = None) -> None:
        count, seeds = self.batch.num_players, self.batch.read("seed")[games]
        seat = wanted_seat if self._fixed_seat is None else self._fixed_seat
        if seat is None:
            own: Any = scaled(derive_all(seeds, _SEAT_LABEL), count)
        else:
            own = np.full(len(games), seat)
        table = np.full((len(games), count), CALLER)
        for after in range(1, count):
            if self._shares is None:
                keys = self._keys[(after - 1) % len(self._keys)]
            else:
                draws = derive_all(seeds, _POOL_LABEL + after) / 2.0**64
                keys = self._keys[np.searchsorted(self._shares[:-1], draws, side="right")]
            table[np.arange(len(games)), (own + after) % count] = keys
        self.seats[games] = own
        self._seating.sit(games, table)
        self._seating.play_to_caller()


def _pool_shares(pool: Any) -> tuple[list[Any], NDArray[np.float64]]:
    if not isinstance(pool, list | tuple | Mapping) or not pool:
        raise InputError(
            f"pool must be a list of agents or a mapping to weights, not {shown(pool)}"
        )
    weights = list(pool.values()) if isinstance(pool, Mapping) else [1] * len(pool)
    running = np.cumsum([real_number("a weight in pool", weight, 0, 1e12) for weight in weights])
    if running[-1] == 0:
        raise InputError("the weights in pool are all zero")
    return list(pool), running / running[-1]
