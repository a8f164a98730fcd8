"""How far a rating can be trusted: the luck of its deals, and the disagreement between rungs.

An agent suits some opponents better than others. So against each rung it plays at a level of its
own, drawn around its rating with a spread that the results must tell.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from meeplezoo.evaluate.results import Match, deal_scores
from meeplezoo.evaluate.scale.placement import Ladder, fit_to_ladder, log_likelihoods

_STEP, _BOUNDED_BEYOND = 2.0, 2000  # In Elo; the second is past the ends of the ladder.
#: Equally likely spreads before any game, in Elo: quantiles of an exponential distribution.
_SPREADS = -60 * np.log1p(-(np.arange(12) + 0.5) / 12)
_SURE, _VERY_SURE = special.chdtri(1, 0.05) / 2, special.chdtri(1, 0.01) / 2
_LEAST_GAP = 30


class Level(NamedTuple):
    """The rating that one rung's games alone would give."""

    rung: str
    elo: float


def interval_on_ladder(matches: Sequence[Match], ladder: Ladder, elo: float) -> tuple[float, float]:
    """A 95% likelihood-ratio interval that holds `elo`, from one match for each rung.

    An end is infinite if the results set no bound there.
    """
    elos, by_rung = _likelihoods(matches, ladder)
    by_spread = [
        ndimage.gaussian_filter1d(by_rung, spread / _STEP, mode="nearest", truncate=6).prod(axis=0)
        for spread in _SPREADS
    ]
    if not (likelihood := np.mean(by_spread, axis=0)).any():  # No spread explains the results.
        return -math.inf, math.inf
    low, high = _likely(elos, likelihood, _SURE)
    return min(low, elo), max(high, elo)


def disagreement(matches: Sequence[Match], ladder: Ladder) -> tuple[Level, Level] | None:
    """The two rungs that most clearly give different ratings, the higher first, if any two do."""
    elos, by_rung = _likelihoods(matches, ladder)
    lows, highs = np.array([_likely(elos, own, _VERY_SURE) for own in by_rung]).T
    if lows.max() - highs.min() < _LEAST_GAP:
        return None
    higher, lower = matches[lows.argmax()], matches[highs.argmin()]
    return (
        Level(higher.opponent, fit_to_ladder([higher], ladder)),
        Level(lower.opponent, fit_to_ladder([lower], ladder)),
    )


def _likelihoods(
    matches: Sequence[Match], ladder: Ladder
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A grid of ratings, and for each match their likelihoods, of which the highest is 1."""
    ends = min(ladder.values()) - _BOUNDED_BEYOND, max(ladder.values()) + _BOUNDED_BEYOND
    elos = np.arange(*ends, _STEP)
    logs = np.array([log_likelihoods([match], ladder, elos) for match in matches])
    return elos, np.exp((logs - logs.max(axis=1, keepdims=True)) / _design_effect(matches))


def _design_effect(matches: Sequence[Match]) -> float:
    """How many games tell as much as one independent game, since a deal may decide all of its own.

    Two deals for which that figure is 2 are added, since a few deals cannot show it.
    """
    seats, scores = matches[0].num_players, [deal_scores(match) for match in matches]
    found = sum(seats * np.square(own - own.mean()).sum() for own in scores)
    if_independent = sum((len(own) - 1) * own.mean() * (1 - own.mean()) for own in scores)
    return max(1.0, (found + 1) / (if_independent + 0.5))


def _likely(
    elos: NDArray[np.float64], likelihood: NDArray[np.float64], drop: float
) -> tuple[float, float]:
    likely = elos[likelihood >= likelihood.max() * math.exp(-drop)]
    low = -math.inf if likely[0] == elos[0] else float(likely[0])
    return low, math.inf if likely[-1] == elos[-1] else float(likely[-1])
