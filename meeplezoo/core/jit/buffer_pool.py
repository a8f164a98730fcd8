"""Large output arrays, reused only once their last holder has let go of them."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_KEPT = 3


class BufferPool:
    """New memory costs a page fault for every few games, which is more than stepping them.

    With a small torch network between steps, 16,384 games with hints run 24% faster in Basilica
    and 2% in Istanbul than with new arrays (`benchmarks/tricks.py`).
    """

    def __init__(self, shape: tuple[int, ...], dtype: Any = np.int8) -> None:
        self._shape, self._dtype = shape, dtype
        # Zeros, since an agent's copy of a batch must not show what other games left in memory.
        self._kept: list[NDArray[Any]] = [np.zeros(shape, dtype)]
        self._references_when_free = self._references(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return BufferPool, (self._shape, self._dtype)

    def _references(self, index: int) -> int:
        # Views and tensors made from an array refer to it, and so are counted.
        return sys.getrefcount(self._kept[index])

    def take(self) -> NDArray[Any]:
        for index in range(len(self._kept)):
            if self._references(index) == self._references_when_free:
                return self._kept[index].view()
        self._kept = [*self._kept[1 - _MOST_KEPT :], np.empty(self._shape, self._dtype)]
        return self._kept[-1].view()
