"""Objects that compiled code writes to, and that may arrive from another process."""

from typing import Any

import numpy as np


def writable(value: Any) -> Any:
    """joblib and Ray hand arrays over read-only, in memory that others share."""
    is_borrowed = isinstance(value, np.ndarray) and (
        not value.flags.writeable or isinstance(value, np.memmap)
    )
    return np.array(value) if is_borrowed else value


class OwnsArrays:
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: writable(value) for name, value in state.items()})
