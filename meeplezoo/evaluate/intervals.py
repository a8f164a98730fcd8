"""95% intervals whose unit is a deal. Games of one deal are not independent, but deals are."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

_Z = float(special.ndtri(0.975))


def share_interval(shares: ArrayLike) -> tuple[float, float]:
    """For the mean of each deal's share of wins.

    As in the Agresti-Coull interval, about two won and two lost deals are added. So an agent that
    won everything still gets an honest lower bound.
    """
    values, added = np.asarray(shares, np.float64), _Z**2 / 2
    count = len(values) + 2 * added
    centre = (values.sum() + added) / count
    spread = ((values - centre) ** 2).sum() + added * (centre**2 + (1 - centre) ** 2)
    reach = _Z * np.sqrt(spread) / count
    return max(0.0, float(centre - reach)), min(1.0, float(centre + reach))


def mean_interval(means: ArrayLike) -> tuple[float, float] | None:
    """Student's interval for the mean of each deal's mean. One deal gives none."""
    values = np.asarray(means, np.float64)
    if len(values) < 2:
        return None
    reach = special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - reach), float(values.mean() + reach)
