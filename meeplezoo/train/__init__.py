"""Self-play PPO on Stable-Baselines3."""

import importlib
from typing import Any

__all__ = ["Settings", "exploit", "train", "turn_aware_advantages"]

_HOMES = {
    "Settings": "settings",
    "exploit": "exploiting",
    "train": "run",
    "turn_aware_advantages": "ppo.gae",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the command line can read the settings without loading torch.
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
