"""Networks, and the checkpoints that store them."""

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
