"""A generalised sequential probability ratio test (GSPRT), run both ways as by Sobel and Wald.

The unit is a deal's lead: the new agent's share of wins alone among copies of the old, less the
old's alone among copies of the new. It lies from -1 to 1, and its mean is 0 for equals.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from meeplezoo.evaluate.elo import elo_where, expected_share

STRONGER, WEAKER, EQUAL, UNDECIDED = "stronger", "weaker", "equal", "undecided"

_ALPHA, _BETA = 0.05 / 2, 0.05  # Half of the false alarms go to each side.
_ACCEPT, _REJECT = math.log((1 - _BETA) / _ALPHA), math.log(_BETA / (1 - _ALPHA))
# Wider than 1.96, because the test stops where the estimate is most extreme.
_Z = 2.3
_FIRST_DEALS, _MOST_DEALS_AT_ONCE = 8, 256


def looks(most_deals: int) -> Iterator[int]:
    """The counts of deals at which the test looks. Those between two are played as one batch."""
    deals = 0
    while deals < most_deals:
        deals = min(most_deals, deals + min(max(deals // 8, _FIRST_DEALS), _MOST_DEALS_AT_ONCE))
        yield deals


def expected_lead(elo: float, seats: int) -> float:
    return float(expected_share(elo, seats) - expected_share(-elo, seats))


def _mean_and_error(leads: NDArray[np.float64]) -> tuple[float, float]:
    """A won and a lost deal are added, so that a streak has a variance too."""
    padded = np.append(leads, (1, -1))
    return float(padded.mean()), float(padded.std(ddof=1) / math.sqrt(len(padded)))


def verdict_on(leads: NDArray[np.float64], margin: float, seats: int) -> str:
    (mean, error), gap = _mean_and_error(leads), expected_lead(margin, seats)
    log_likelihood_ratio = gap * (abs(mean) - gap / 2) / error**2
    if log_likelihood_ratio >= _ACCEPT:
        return STRONGER if mean > 0 else WEAKER
    return EQUAL if log_likelihood_ratio <= _REJECT else UNDECIDED


def elo_and_interval(leads: NDArray[np.float64], seats: int) -> tuple[float, float, float]:
    mean, error = _mean_and_error(leads)
    elo, low, high = (
        elo_where(lambda elo: expected_lead(elo, seats), mean + errors * error)
        for errors in (0, -_Z, _Z)
    )
    return elo, low, high
