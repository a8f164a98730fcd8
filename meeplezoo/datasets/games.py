"""The games of a dataset, whatever its format."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.agents.lookup import version_for
from meeplezoo.agents.seating import Seating
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.records import Record
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.terminal import ProgressBar
from meeplezoo.evaluate.matches import deal_seeds, deals_for

_GAMES_AT_ONCE = 64


class DatasetGames:
    def __init__(
        self,
        game: str | Rules,
        agents: Sequence[Any],
        games: int,
        seed: int,
        best_move: bool,
        threads: int | None,
        options: dict[str, Any],
    ) -> None:
        rules = find_game(game)
        seats = rules.setup(**options).num_players
        if len(agents) not in (1, seats):
            raise InputError(f"name one agent, or one for each of the {seats} seats")
        self.players = [make_agent(agent, rules, best_move) for agent in agents]
        self.setup = version_for(game, self.players).setup(**options)
        self._seeds = deal_seeds(seed, deals_for(games, 1), held_out=False)
        self._threads = checked_threads(threads)

    def played(self, progress_bar: bool) -> Iterator[list[Record]]:
        """Some games at a time."""
        with ProgressBar("playing", len(self._seeds), progress_bar) as bar:
            for first in range(0, len(self._seeds), _GAMES_AT_ONCE):
                played = self._play_from(first)
                yield played
                bar.advance(len(played))

    def _play_from(self, first: int) -> list[Record]:
        seeds = self._seeds[first : first + _GAMES_AT_ONCE]
        games, seats = np.arange(len(seeds)), np.arange(self.setup.num_players)
        batch = Batch(self.setup, len(seeds), 0, restart=False, threads=self._threads)
        batch.deal(seeds=seeds)
        seating = Seating(batch, dict(enumerate(self.players)))
        seating.sit(games, (seats - first - games[:, None]) % len(self.players))
        played = [
            Record(batch.game(game), [], [self.players[key].name for key in keys])
            for game, keys in enumerate(seating.seats)
        ]

        def watch(chosen: Indices, actions: Indices) -> None:
            for game, action in zip(chosen.tolist(), actions.tolist(), strict=True):
                played[game].actions.append(batch.rules.actions[action])

        while seating.play_round(watch):
            pass
        return played
