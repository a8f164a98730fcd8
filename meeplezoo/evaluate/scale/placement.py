"""Finding an agent's place on a ladder: which rungs it plays, and what the results come to."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from meeplezoo.evaluate.elo import ELO_PER_LOGIT, elo_where, expected_share
from meeplezoo.evaluate.results import Match, deal_scores, joined

#: Each rung's rating, weakest first.
Ladder = dict[str, int]
#: Given a rung, a number of deals and how many were played before them.
Play = Callable[[str, int, int], Match]

_ADDED_DEALS = 0.25  # Won and lost, so that an unbeaten agent's rating is finite.
_SEARCHED_BEYOND = 400  # Elo past the ends of the ladder.


def in_fixed_rounds(
    play: Play, ladder: Ladder, anchor: str, rounds: Sequence[int]
) -> Iterator[Match]:
    """Each round is so many deals, against the nearest rung above and below by turns."""
    matches, rung, dealt = [], anchor, 0
    for number, deals in enumerate(rounds):
        matches.append(play(rung, deals, dealt))
        yield matches[-1]
        dealt += deals
        rung = _rung_beside(fit_to_ladder(matches, ladder), ladder, above=number % 2 == 0)


def probes(play: Play, ladder: Ladder, elo: float, deals: int, dealt: int) -> Iterator[Match]:
    """Against the second rung on each side, which shows whether the rating holds further off."""
    place, names = int(np.searchsorted(list(ladder.values()), elo)), list(ladder)
    first = max(0, min(place - 2, len(names) - 4))  # At an end of the ladder, both are on one side.
    nearest = {_rung_beside(elo, ladder, above) for above in (False, True)}
    further = [name for name in names[first : first + 4] if name not in nearest]
    further.sort(key=lambda name: abs(ladder[name] - elo))
    for number, rung in enumerate(further[:2]):
        yield play(rung, deals, dealt + number * deals)


def by_rung(matches: Sequence[Match], ladder: Ladder) -> list[Match]:
    parts = ([match for match in matches if match.opponent == name] for name in ladder)
    return [joined(own) for own in parts if own]


def fit_to_ladder(matches: Sequence[Match], ladder: Ladder) -> float:
    """The maximum-likelihood rating."""
    scores = np.concatenate([deal_scores(match) for match in matches])
    rungs = np.concatenate([np.full(len(m.outcomes), ladder[m.opponent]) for m in matches])
    share = (scores.sum() + _ADDED_DEALS) / (len(scores) + 2 * _ADDED_DEALS)
    return elo_where(lambda elo: expected_share(elo - rungs, matches[0].num_players).mean(), share)


def _rung_beside(elo: float, ladder: Ladder, above: bool) -> str:
    """The nearest on one side, or beyond the ladder its end."""
    place = int(np.searchsorted(list(ladder.values()), elo)) - (not above)
    return list(ladder)[min(max(place, 0), len(ladder) - 1)]


def nearest_rung(ladder: Ladder, elo: float) -> str:
    return min(ladder, key=lambda name: abs(ladder[name] - elo))


def within_budget(play: Play, ladder: Ladder, seats: int, deals: int) -> Iterator[Match]:
    """A game tells most where the agent should win half, so each round seeks that rung."""
    ends = min(ladder.values()) - _SEARCHED_BEYOND, max(ladder.values()) + _SEARCHED_BEYOND + 1.0
    elos, matches, dealt = np.arange(*ends), list[Match](), 0
    while dealt < deals:
        fit = log_likelihoods(matches, ladder, elos)
        median = elos[np.searchsorted(special.softmax(fit).cumsum(), 0.5)]
        even = median - ELO_PER_LOGIT * math.log(seats - 1)
        count = min(max(1, dealt // 4), deals - dealt)
        matches.append(play(nearest_rung(ladder, even), count, dealt))
        yield matches[-1]
        dealt += count


def log_likelihoods(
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
