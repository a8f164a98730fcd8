"""Training on several processes under `torchrun`. Alone, each of these does nothing."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import torch
from torch import distributed, nn


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


@contextlib.contextmanager
def joined() -> Iterator[None]:
    starts = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not distributed.is_initialized()
    if starts:
        distributed.init_process_group()
    try:
        yield
    finally:
        if starts:
            distributed.destroy_process_group()


def gathered(value: Any) -> list[Any]:
    """Every rank's value, in the order of the ranks."""
    values = [value] * world_size()
    if len(values) > 1:
        distributed.all_gather_object(values, value)
    return values


def average_gradients(network: nn.Module) -> None:
    if world_size() == 1:
        return
    gradients = [p.grad for p in network.parameters() if p.grad is not None]
    flat = torch.cat([gradient.flatten() for gradient in gradients])
    distributed.all_reduce(flat)
    for gradient, part in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
        gradient.copy_(part.view_as(gradient) / world_size())
