"""A relabelling that changes nothing about a game."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Symmetry:
    """Index vectors: the twin of a position has `observation[..., symmetry.observation]` and
    `mask[..., symmetry.actions]`. So its action `a` is the original's `symmetry.actions[a]`.
    """

    name: str
    #: Of the observation without hints.
    observation: NDArray[np.int64]
    actions: NDArray[np.int64]

    @classmethod
    def identity(cls, entries: int, actions: int) -> "Symmetry":
        return cls("identity", np.arange(entries), np.arange(actions))
