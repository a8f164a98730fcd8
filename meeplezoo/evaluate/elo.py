"""Bradley-Terry ratings on the Elo scale, with intervals from a bootstrap over deals."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

from meeplezoo.evaluate.results import DRAW, LOSS, UNFINISHED, WIN, Match, deal_scores

ELO_PER_LOGIT = 400 / math.log(10)
_FARTHEST = 6000.0
_ADDED_GAMES = 0.5  # To each side of each match, so that the fit is always finite.


class Duel(NamedTuple):
    first: int
    second: int
    #: (deals, 2): the wins of each over the other.
    wins: NDArray[np.float64]


def expected_share(lead: ArrayLike, seats: int) -> NDArray[np.float64]:
    """The wins of an agent that is so many Elo above each of the others."""
    return special.expit(np.asarray(lead) / ELO_PER_LOGIT - math.log(seats - 1))


def elo_where(expected: Callable[[float], Any], found: float) -> float:
    """Inverts a rising function of Elo. Infinite for what no finite rating gives."""
    if not expected(-_FARTHEST) < found < expected(_FARTHEST):
        return math.copysign(math.inf, found - expected(0))
    return float(optimize.brentq(lambda elo: expected(elo) - found, -_FARTHEST, _FARTHEST))


def whole_elo(elo: float) -> int | None:
    """For JSON, which has no infinity."""
    return round(elo) if math.isfinite(elo) else None


def duels_of(matches: Sequence[Match], agents: Sequence[str]) -> list[Duel]:
    """What the matches say about each pair. `agents` gives them their numbers.

    An agent of strength a among n - 1 copies of strength b wins a / (a + (n - 1) b) of its games,
    as in the Plackett-Luce model. So a loss there counts 1 / (n - 1) of a win. At a mixed table,
    a win is one over each of the others. A draw or a truncation counts as an equal player's result.
    """
    duels = []
    for _, together in itertools.groupby(matches, lambda match: match.table or id(match)):
        table = list(together)
        if not table[0].table:
            (match,) = table
            duels.append(
                Duel(agents.index(match.agent), agents.index(match.opponent), _credits(match))
            )
        for pair in itertools.combinations(table, 2):
            wins = np.stack([deal_scores(match) * match.num_players for match in pair], axis=1)
            duels.append(Duel(agents.index(pair[0].agent), agents.index(pair[1].agent), wins))
    return duels


def bounded_by(duels: Sequence[Duel], agents: int, anchor: int) -> NDArray[np.bool_]:
    """(agents, 2): whether a chain of wins leads from each to the anchor, and whether one back.

    Without the first, nothing says how weak an agent may be; without the second, how strong.
    """
    from scipy.sparse.csgraph import shortest_path

    beats = np.zeros((agents, agents))
    for first, second, wins in duels:
        beats[[first, second], [second, first]] += wins.sum(axis=0)
    distances = shortest_path(beats, unweighted=True)
    return np.isfinite(np.stack([distances[:, anchor], distances[anchor]], axis=1))


def fit_ratings(
    duels: Sequence[Duel], agents: int, anchor: int, resamples: int = 400
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Ratings, and their (resamples, agents) bootstrap."""
    import choix  # Here, because it takes a second to load and training never needs it.

    random = np.random.default_rng(0)
    deals = max(len(duel.wins) for duel in duels)

    def fit(weights: NDArray[np.float64], added: NDArray[np.float64]) -> NDArray[np.float64]:
        wins = np.zeros((agents, agents))
        for (first, second, credit), extra in zip(duels, added, strict=True):
            won, lost = weights[: len(credit)] @ credit + extra
            wins[first, second] += won
            wins[second, first] += lost
        strengths = choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-6)
        return ELO_PER_LOGIT * (strengths - strengths[anchor])

    sides = (len(duels), 2)
    ratings = fit(np.ones(deals), np.full(sides, _ADDED_GAMES))
    # A Bayesian bootstrap. Every match uses the same deals, so they share each deal's weight.
    resampled = [
        fit(random.exponential(size=deals), random.gamma(_ADDED_GAMES, size=sides) + 1e-4)
        for _ in range(resamples)
    ]
    return ratings, np.array(resampled)


def _credits(match: Match) -> NDArray[np.float64]:
    """(deals, 2): the wins of the agent and of its opponent."""
    seats, table = match.num_players, np.empty((4, 2))
    table[WIN], table[LOSS] = (1, 0), (0, 1 / (seats - 1))
    table[DRAW] = table[UNFINISHED] = 1 / seats
    return table[match.outcomes].sum(axis=1)
