"""Training by self-play. `run.py` starts a run, `loop.py` has its loop, and algorithms plug in."""

from typing import TYPE_CHECKING, Any

from meeplezoo.core.system.waits import import_with_torch
from meeplezoo.train.advantages import turn_aware_advantages
from meeplezoo.train.algorithms import PPOSettings
from meeplezoo.train.registry import register_algorithm
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import setting

if TYPE_CHECKING:
    from meeplezoo.train.algorithm import Algorithm
    from meeplezoo.train.algorithms.ppo.algorithm import PPO, Minibatch, Outputs
    from meeplezoo.train.best_response import exploit
    from meeplezoo.train.games import Games, Transition
    from meeplezoo.train.reporting.curve import Curve
    from meeplezoo.train.reporting.curves import LearningCurves, learning_curves
    from meeplezoo.train.run import Run, train
    from meeplezoo.train.seeds import train_seeds

__all__ = [
    "PPO",
    "Algorithm",
    "Curve",
    "Games",
    "LearningCurves",
    "Minibatch",
    "Outputs",
    "PPOSettings",
    "Run",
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
    "Curve": "reporting.curve",
    "Games": "games",
    "LearningCurves": "reporting.curves",
    "Minibatch": "algorithms.ppo.algorithm",
    "Outputs": "algorithms.ppo.algorithm",
    "PPO": "algorithms.ppo.algorithm",
    "Run": "run",
    "Transition": "games",
    "exploit": "best_response",
    "learning_curves": "reporting.curves",
    "train": "run",
    "train_seeds": "seeds",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the command line can read the settings without loading torch.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_with_torch(f"{__name__}.{_MODULES[name]}"), name)
