"""Finding an agent's place on a ladder: which rungs it plays, and what the results come to."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from meeplezoo.evaluate.elo import ELO_PER_LOGIT, elo_where, expected_share
from meeplezoo.evaluate.intervals import share_interval
from meeplezoo.evaluate.results import Match, deal_scores

#: Each rung's rating, weakest first.
Ladder = dict[str, int]
#: Given a rung, a number of deals and how many were played before them.
Play = Callable[[str, int, int], Match]

_ADDED_DEALS = 0.25  # Won and lost, so that an unbeaten agent's rating is finite.
_LIKELIHOOD_DROP = special.chdtri(1, 0.05) / 2
_SEARCHED_BEYOND, _BOUNDED_BEYOND = 400, 2000  # Elo past the ends of the ladder.
# In Elo. An agent suits some rungs better than others, and the full rating may meet other ones.
_MISFIT = 60


def in_fixed_rounds(
    play: Play, ladder: Ladder, anchor: str, rounds: Sequence[int]
) -> Iterator[Match]:
    """Each round is so many deals, against the nearest rung above and below by turns."""
    matches, rung, dealt = [], anchor, 0
    for number, deals in enumerate(rounds):
        matches.append(play(rung, deals, dealt))
        yield matches[-1]
        dealt += deals
        rung = _rung_beside(fit_to_ladder(matches, ladder)[0], ladder, above=number % 2 == 0)


def fit_to_ladder(matches: list[Match], ladder: Ladder) -> tuple[float, float, float]:
    """The maximum-likelihood rating, and an interval that has the deal as its unit."""
    scores = np.concatenate([deal_scores(match) for match in matches])
    rungs = np.concatenate([np.full(len(m.outcomes), ladder[m.opponent]) for m in matches])
    share = (scores.sum() + _ADDED_DEALS) / (len(scores) + 2 * _ADDED_DEALS)
    elo, low, high = (
        elo_where(lambda elo: expected_share(elo - rungs, matches[0].num_players).mean(), found)
        for found in (share, *share_interval(scores))
    )
    return elo, low, high


def _rung_beside(elo: float, ladder: Ladder, above: bool) -> str:
    """The nearest on one side, or beyond the ladder its end."""
    place = int(np.searchsorted(list(ladder.values()), elo)) - (not above)
    return list(ladder)[min(max(place, 0), len(ladder) - 1)]


def nearest_rung(ladder: Ladder, elo: float) -> str:
    return min(ladder, key=lambda name: abs(ladder[name] - elo))


def within_budget(play: Play, ladder: Ladder, seats: int, deals: int) -> Iterator[Match]:
    """A game tells most where the agent should win half, so each round seeks that rung."""
    elos, matches, dealt = _grid(ladder, _SEARCHED_BEYOND), list[Match](), 0
    while dealt < deals:
        fit = _log_likelihoods(matches, ladder, elos)
        median = elos[np.searchsorted(special.softmax(fit).cumsum(), 0.5)]
        even = median - ELO_PER_LOGIT * math.log(seats - 1)
        count = min(max(1, dealt // 4), deals - dealt)
        matches.append(play(nearest_rung(ladder, even), count, dealt))
        yield matches[-1]
        dealt += count


def fit_to_few_games(matches: list[Match], ladder: Ladder) -> tuple[float, float, float]:
    """The same rating, with the likelihood-ratio interval.

    The interval of `fit_to_ladder` pools the rungs, which wastes games that were spread over many.
    """
    elo, elos = fit_to_ladder(matches, ladder)[0], _grid(ladder, _BOUNDED_BEYOND)
    fit = _log_likelihoods(matches, ladder, elos)
    likely = elos[fit >= fit.max() - _LIKELIHOOD_DROP]
    low = -math.inf if likely[0] == elos[0] else float(likely[0])
    high = math.inf if likely[-1] == elos[-1] else float(likely[-1])
    below, above = (math.hypot(max(0.0, gap), _MISFIT) for gap in (elo - low, high - elo))
    return elo, elo - below, elo + above


def _grid(ladder: Ladder, beyond: int) -> NDArray[np.float64]:
    return np.arange(min(ladder.values()) - beyond, max(ladder.values()) + beyond + 1.0)


def _log_likelihoods(
    matches: list[Match], ladder: Ladder, elos: NDArray[np.float64]
) -> NDArray[np.float64]:
    total = np.zeros(len(elos))
    for match in matches:
        wins = deal_scores(match).sum() * match.num_players
        logits = (elos - ladder[match.opponent]) / ELO_PER_LOGIT - math.log(match.num_players - 1)
        total += wins * special.log_expit(logits) + (match.games - wins) * special.log_expit(
            -logits
        )
    return total
