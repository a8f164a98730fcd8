"""Modern board games as reinforcement-learning environments.

Importing the package registers its games with PettingZoo and Gymnasium.
"""

import importlib
from typing import Any

from meeplezoo.registration import register_environments

__all__ = ["basilica_v0", "istanbul_v0", "istanbul_v1"]
__version__ = "0.1.0"

register_environments(__all__)


def __getattr__(name: str) -> Any:
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
