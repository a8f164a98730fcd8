"""A relabelling that changes nothing about a game."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Symmetry:
    """Two index vectors that turn a position into an equivalent one.

    The twin has `observation[..., symmetry.observation]` and `mask[..., symmetry.actions]`. So its
    action `a` is the original's `symmetry.actions[a]`.
    """

    #: Such as "mirror".
    name: str
    #: (entries), of the observation without hints.
    observation: NDArray[np.int64]
    #: (actions)
    actions: NDArray[np.int64]

    def __post_init__(self) -> None:
        for part in ("observation", "actions"):
            order = vars(self)[part] = np.asarray(getattr(self, part))
            is_vector = order.ndim == 1 and order.dtype.kind in "iu"
            if not is_vector or not np.array_equal(np.sort(order), np.arange(len(order))):
                raise InputError(f"the {part} of a symmetry must be a vector with each index once")

    def __repr__(self) -> str:
        return f"<symmetry {self.name}>"

    @classmethod
    def identity(cls, entries: int, actions: int) -> "Symmetry":
        """The symmetry that changes nothing, which a game lists first."""
        return cls("identity", np.arange(entries), np.arange(actions))
