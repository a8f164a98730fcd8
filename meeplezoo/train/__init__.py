"""Training by self-play. `run.py` has the loop, and each algorithm a folder."""

from typing import TYPE_CHECKING, Any

from meeplezoo.train.ppo.gae import turn_aware_advantages
from meeplezoo.train.settings import Settings

if TYPE_CHECKING:
    from meeplezoo.train.exploiting import exploit
    from meeplezoo.train.run import train

__all__ = ["Settings", "exploit", "train", "turn_aware_advantages"]


def __getattr__(name: str) -> Any:
    # On first use, so that the command line can read the settings without loading torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from meeplezoo.train import exploiting, run

    return run.train if name == "train" else exploiting.exploit
