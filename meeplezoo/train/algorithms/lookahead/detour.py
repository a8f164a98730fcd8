"""Exploring whole strategies: for a part of the run, the action that scores most is forbidden.

Self-play settles on the first way to score that it masters. Another way looks poor as long as the
agent plays it poorly, so random moves cannot show its worth. It must be learned to be judged.
"""

import numpy as np
from numpy.typing import NDArray

#: The shares of the run after which the favourite is chosen, and after which its ban is reviewed.
_WATCHED, _TRIED = 0.05, 0.1
#: Where the points come from many actions alike, no one of them stands for a strategy.
_SHARE_OF_A_FAVOURITE = 1 / 3


class Detour:
    def __init__(self, actions: int, length: float) -> None:
        self._end = _WATCHED + length
        #: The points that each action scored before the ban, and in the trial of the ban.
        self._points = np.zeros((2, actions))

    def state_dict(self) -> dict[str, NDArray[np.float64]]:
        return {"points": self._points}

    def load_state_dict(self, state: dict[str, NDArray[np.float64]]) -> None:
        self._points = state["points"]

    def is_counting(self, progress: float) -> bool:
        """Whether the points can still decide a ban."""
        return progress < _TRIED and self._end > _WATCHED

    def count(self, points: NDArray[np.float64], progress: float) -> None:
        """Add the points that each action scored in a rollout."""
        if self.is_counting(progress):
            self._points[int(progress >= _WATCHED)] += points

    def forbidden(self, progress: float) -> int | None:
        before, on_trial = self._points
        favourite = int(before.argmax())
        is_favourite = before[favourite] > _SHARE_OF_A_FAVOURITE * before.sum()
        has_other_ways = progress < _TRIED or np.delete(on_trial, favourite).any()
        is_due = _WATCHED <= progress < self._end
        return favourite if is_due and is_favourite and has_other_ways else None


def without(values: NDArray[np.float32], action: int | None) -> NDArray[np.float32]:
    """The action stays only where it is the one legal move."""
    if action is None:
        return values
    others = values.copy()
    others[np.isfinite(values).sum(axis=1) > 1, action] = -np.inf
    return others
