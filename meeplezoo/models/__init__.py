"""Networks, and the checkpoints that store them."""

from typing import TYPE_CHECKING, Any

from meeplezoo.core.system.waits import import_with_torch

if TYPE_CHECKING:
    from meeplezoo.models.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
    from meeplezoo.models.entity_layers import ActionScorer, EntityEncoder, Things
    from meeplezoo.models.networks import Network, build_network, register_network

__all__ = [
    "ActionScorer",
    "Checkpoint",
    "EntityEncoder",
    "Network",
    "Things",
    "build_network",
    "load_checkpoint",
    "register_network",
    "save_checkpoint",
]


def __getattr__(name: str) -> Any:
    # On first use, so that looking up a shipped agent's name does not load torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    names = ("checkpoint", "networks", "entity_layers")  # The first also registers our networks.
    modules = [import_with_torch(f"{__name__}.{module}") for module in names]
    return next(getattr(module, name) for module in modules if hasattr(module, name))
