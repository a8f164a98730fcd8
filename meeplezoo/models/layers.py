"""The layers that our networks share."""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from meeplezoo.core.errors import InputError, shown, whole_number

WIDEST, _DEEPEST = 4096, 16


def linear(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def trunk_of(inputs: int, widths: Sequence[int], normalised: bool = False) -> nn.Sequential:
    if not isinstance(widths, list | tuple) or not 1 <= len(widths) <= _DEEPEST:
        raise InputError(f"widths must list 1 to {_DEEPEST} layer sizes, not {shown(widths)}")
    sizes = [inputs, *(whole_number("a layer's width", width, 1, WIDEST) for width in widths)]
    trunk = nn.Sequential()
    for before, after in itertools.pairwise(sizes):
        trunk.append(linear(before, after))
        if normalised:
            trunk.append(nn.LayerNorm(after, elementwise_affine=False))
        trunk.append(nn.ReLU(inplace=not normalised))
    return trunk


def working_type(device: torch.device) -> torch.dtype:
    """Bfloat16 under the trainer's autocast. It holds every int8 exactly."""
    mixed = torch.is_autocast_enabled(device.type)
    return torch.get_autocast_dtype(device.type) if mixed else torch.float32


def through(trunk: Any, inputs: Tensor, scale: Tensor) -> Tensor:
    # Scaling the weights is the same as scaling the input, and much less work.
    inputs = inputs.to(working_type(inputs.device))
    return trunk[1:](nn.functional.linear(inputs, trunk[0].weight * scale, trunk[0].bias))


def precisely(head: nn.Linear, hidden: Tensor) -> Tensor:
    """A head with one output, in float32 even under autocast: advantages are small differences."""
    with torch.autocast(hidden.device.type, enabled=False):
        return head(hidden.float()).squeeze(1)
