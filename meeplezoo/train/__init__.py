"""Training by self-play. `run.py` starts a run, `loop.py` has its loop, and algorithms plug in."""

import importlib
from typing import TYPE_CHECKING, Any

from meeplezoo.core.system.waits import collector_paused
from meeplezoo.train.alphazero_settings import AlphaZeroSettings
from meeplezoo.train.fields import setting
from meeplezoo.train.lookahead.settings import LookaheadSettings
from meeplezoo.train.ppo.gae import turn_aware_advantages
from meeplezoo.train.registry import register_algorithm
from meeplezoo.train.settings import Settings

if TYPE_CHECKING:
    from meeplezoo.train.algorithm import Algorithm
    from meeplezoo.train.exploiting import exploit
    from meeplezoo.train.games import Games, Transition
    from meeplezoo.train.reporting.curves import learning_curves
    from meeplezoo.train.run import train
    from meeplezoo.train.seeds import train_seeds

__all__ = [
    "Algorithm",
    "Games",
    "Settings",
    "Transition",
    "exploit",
    "learning_curves",
    "register_algorithm",
    "setting",
    "train",
    "train_seeds",
    "turn_aware_advantages",
]

_MODULES = {
    "Algorithm": "algorithm",
    "Games": "games",
    "Transition": "games",
    "exploit": "exploiting",
    "learning_curves": "reporting.curves",
    "train": "run",
    "train_seeds": "seeds",
}

register_algorithm("ppo", "meeplezoo.train.ppo.learner:PPO")
register_algorithm("lookahead", "meeplezoo.train.lookahead.learner:LookaheadTD", LookaheadSettings)
register_algorithm("alphazero", "meeplezoo.train.alphazero:AlphaZero", AlphaZeroSettings)


def __getattr__(name: str) -> Any:
    # On first use, so that the command line can read the settings without loading torch.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with collector_paused():
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
