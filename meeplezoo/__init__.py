"""Modern board games as reinforcement-learning environments.

Importing the package registers its games with PettingZoo and Gymnasium.
"""

import importlib
from typing import TYPE_CHECKING, Any

from meeplezoo.core.errors import DivergedError, IllegalActionError, InputError
from meeplezoo.registration import register_environments

if TYPE_CHECKING:
    from meeplezoo.core.batch import Batch
    from meeplezoo.core.game import Game
    from meeplezoo.core.history import Move
    from meeplezoo.core.records import Record
    from meeplezoo.core.starts import Starts
    from meeplezoo.core.step import Step
    from meeplezoo.envs.aec import GameEnv

__all__ = [
    "Batch",
    "DivergedError",
    "Game",
    "GameEnv",
    "IllegalActionError",
    "InputError",
    "Move",
    "Record",
    "Starts",
    "Step",
    "basilica_v0",
    "istanbul_v0",
    "istanbul_v1",
]
__version__ = "0.1.0"

_GAMES = ["basilica_v0", "istanbul_v0", "istanbul_v1"]
_MODULES = {
    "Batch": "core.batch",
    "Game": "core.game",
    "GameEnv": "envs.aec",
    "Move": "core.history",
    "Record": "core.records",
    "Starts": "core.starts",
    "Step": "core.step",
}

register_environments(_GAMES)


def __getattr__(name: str) -> Any:
    # On first use, so that `--help` does not wait for Numba.
    if name in _GAMES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _MODULES:
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
