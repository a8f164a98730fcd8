"""Training by self-play. `run.py` has the loop, and each algorithm a folder."""

import importlib
from typing import TYPE_CHECKING, Any

from meeplezoo.train.ppo.gae import turn_aware_advantages
from meeplezoo.train.settings import Settings

if TYPE_CHECKING:
    from meeplezoo.train.exploiting import exploit
    from meeplezoo.train.reporting.curves import learning_curves
    from meeplezoo.train.run import train
    from meeplezoo.train.seeds import train_seeds

__all__ = [
    "Settings",
    "exploit",
    "learning_curves",
    "train",
    "train_seeds",
    "turn_aware_advantages",
]

_MODULES = {
    "exploit": "exploiting",
    "learning_curves": "reporting.curves",
    "train": "run",
    "train_seeds": "seeds",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the command line can read the settings without loading torch.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
