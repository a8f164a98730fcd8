"""The games that a learner trains on, with every seat's rewards."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.seating import CALLER, Seating
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.contract import Setup
from meeplezoo.core.documents import Document
from meeplezoo.core.game import Game
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.state import RUNNING, TRUNCATED
from meeplezoo.core.streams import derive_all, episode_seed, scaled
from meeplezoo.train.league import League

_LEAGUE_LABEL, _SEAT_LABEL = 20, 21


@dataclass
class Tally:
    """The games that ended since it was last read."""

    games: int = 0
    truncated: int = 0
    decisions: int = 0
    score: float = 0.0


class Arena:
    """Games of one setup. In most the learner holds every seat; in the rest, one.

    :param league_share: the share of games in which a league member holds the other seats.
    """

    def __init__(
        self,
        setup: Setup,
        num_games: int,
        seed: int,
        hints: bool,
        league: League,
        league_share: float,
    ) -> None:
        # "forfeit" only spares the check: the learner samples from the mask.
        self.batch = Batch(
            setup,
            num_games,
            0,
            restart=False,
            illegal="forfeit",
            hints=hints,
            skip_forced=True,
            threads=1,  # The cores are torch's; see `lending`.
        )
        self.tally = Tally()
        self._seed = np.array([seed], np.uint64)
        self._dealt = 0
        self._league, self._league_share = league, league_share
        self._seating = Seating(self.batch, {})
        self._everywhere = np.arange(num_games)
        self._deal(self._everywhere)
        self._potentials = self.batch.potentials()

    def compile(self) -> None:
        """Run each kernel on a copy, so that compiling is not charged to the time budget."""
        batch = self.batch.clone()
        batch.play(batch.observe()[1].argmax(axis=1))
        batch.returns()

    def observers(
        self, observations: NDArray[np.int8], masks: NDArray[np.int8], shares: int
    ) -> list[Callable[[], None]]:
        """Jobs that each write the deciding seats' views in a share of the games."""
        batch = self.batch
        observe = batch_kernels_of(batch.rules).observe[batch.hints]
        columns = (self._everywhere, batch.player, observations, masks)
        size = -(-len(batch) // shares)
        parts = (
            [column[start : start + size] for column in columns]
            for start in range(0, len(batch), size)
        )
        return [functools.partial(observe, 1, len(part[0]), batch.states, *part) for part in parts]

    def overrule(self, actions: Indices) -> NDArray[np.bool_]:
        """Put in the league's actions. Returns which decisions remain the learner's.

        Members decide in step with the learner, which costs one batched call each. Playing their
        whole turns at once would cost a call for every decision of the longest turn.
        """
        own = np.ones(len(actions), np.bool_)
        if self._league_share:
            members = np.unique(self._seating.seats).tolist()
            self._seating.agents = {m: self._league.agent(m) for m in members if m != CALLER}
            for games, chosen in self._seating.choices():
                actions[games], own[games] = chosen, False
        return own

    def step(
        self, actions: Indices, shaping: float
    ) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """Returns each seat's reward, and the games' statuses.

        Shaping keeps the final potential, so that early on a wide margin pays more.
        """
        batch = self.batch
        batch.play(actions)
        status, after = batch.read("status"), batch.potentials()
        rewards = shaping * (after - self._potentials)
        ended = np.flatnonzero(status != RUNNING)
        if len(ended):
            results = batch.returns()
            rewards += results
            self._count(ended, status, results)
            self._deal(ended)
            after = batch.potentials()
        self._potentials = after
        return rewards, status

    def _count(
        self, ended: Indices, status: NDArray[np.int8], results: NDArray[np.float32]
    ) -> None:
        batch, tally, seats = self.batch, self.tally, self._seating.seats
        tally.games += len(ended)
        tally.truncated += int((status == TRUNCATED).sum())
        tally.decisions += int(batch.read("decisions")[ended].sum())
        tally.score += float(batch.read("scores")[ended].sum()) / batch.num_players
        for game in ended[seats[ended].max(axis=1) != CALLER]:
            self._league.record(int(seats[game].max()), float(results[game, seats[game].argmin()]))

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

    def to_json(self) -> dict[str, Any]:
        return {
            "dealt": self._dealt,
            "seats": self._seating.seats.ravel().tolist(),
            "positions": [self.batch.game(index).position() for index in range(len(self.batch))],
        }

    def restore(self, document: Document) -> None:
        batch, cells = self.batch, self._seating.seats.size
        self._dealt = document.integer("dealt", 0, 2**62)
        seats = document.integers("seats", (cells, cells), CALLER, len(self._league.names) - 1)
        self._seating.sit(self._everywhere, np.reshape(seats, (len(batch), -1)))
        for index, position in enumerate(document.entries("positions", len(batch), len(batch))):
            batch.set_game(index, Game.from_position(batch.rules, position))
        self._potentials = batch.potentials()
