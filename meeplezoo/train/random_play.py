"""What a learner can find out from random games of any game: its pace, and the scale of a lead."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.contract import Setup
from meeplezoo.core.state import TRUNCATED

_PROBING_GAMES = 256
_LENGTH_OF_A_STALL = 1000
#: Without it, seats that can put off the end learn to. It makes any other game short-sighted.
DISCOUNT_PER_ROUND = 0.96
# Short games repeat themselves unless some moves are random. Long ones part by themselves.
_SHORT_GAME, _MOST_RANDOM_MOVES = 10, 0.25
# In a race, a place that once looked poor would never be visited again.
_RANDOM_MOVES_IN_A_RACE = 0.02
_TEMPERATURE = 0.01

Values = NDArray[np.float32]


class RandomPlay(NamedTuple):
    """What some random games tell about a game."""

    decisions: float
    can_stall: bool
    squared_leads: NDArray[np.float32]

    @classmethod
    def of(cls, setups: list[Setup]) -> "RandomPlay":
        batches = [Batch(setup, _PROBING_GAMES, 0, restart=False, threads=1) for setup in setups]
        decisions = float(np.mean([batch.play_out() / len(batch) for batch in batches]))
        is_truncated = any((batch.read("status") == TRUNCATED).any() for batch in batches)
        leads = np.concatenate([squared_leads(batch, slice(None)) for batch in batches])
        return cls(decisions, is_truncated or decisions > _LENGTH_OF_A_STALL, leads)

    def explored(
        self, values: Values, of_all: Values, progress: float, random: np.random.Generator
    ) -> Values:
        """Values with a little noise, and for some decisions nothing but noise.

        Those choose among `of_all`, forbidden actions too, so that a detour cannot stall a game.
        """
        share = min(_MOST_RANDOM_MOVES, (_SHORT_GAME / max(1.0, self.decisions)) ** 2)
        share = max(share, _RANDOM_MOVES_IN_A_RACE * self.can_stall)
        is_random = random.random(len(values)) < share
        temperatures = np.where(is_random, 1e3, _TEMPERATURE * (1 - progress / 2))
        noisy = np.where(is_random[:, None], of_all, values)
        rows, actions = np.nonzero(np.isfinite(noisy))
        noisy[rows, actions] += temperatures[rows] * random.gumbel(size=len(rows))
        return noisy


def squared_leads(batch: Batch, games: Indices | slice) -> NDArray[np.float32]:
    """For each game, the mean over its seats."""
    return np.square(batch.leads()[games]).mean(axis=1)
