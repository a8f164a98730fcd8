"""Networks, and the checkpoints that store them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from meeplezoo.models.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
    from meeplezoo.models.networks import Network, build_network, register_network

__all__ = [
    "Checkpoint",
    "Network",
    "build_network",
    "load_checkpoint",
    "register_network",
    "save_checkpoint",
]


def __getattr__(name: str) -> Any:
    # On first use, so that looking up a shipped agent's name does not load torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from meeplezoo.models import checkpoint, networks

    return getattr(networks, name, None) or getattr(checkpoint, name)
