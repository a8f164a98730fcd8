"""Distributed training: the ranks of `torchrun`. Alone, each of these does nothing."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, distributed

from meeplezoo.core.jit.threads import cores, threads_in_environment, was_forked_with_torch
from meeplezoo.core.system.terminal import remark


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def warn(text: str) -> None:
    """Once for all ranks, even before they have joined."""
    if rank() == 0 and os.environ.get("RANK", "0") == "0":
        remark(f"meeplezoo: {text}")


def threads_of_rank(asked: int | None) -> int:
    if was_forked_with_torch():
        if (asked or 1) > 1:
            remark("threads has no effect: a process that was forked after torch loaded uses one")
        return 1
    share = max(1, cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    return asked or threads_in_environment() or share


def world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


@contextlib.contextmanager
def joined(device: torch.device) -> Iterator[None]:
    starts = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not distributed.is_initialized()
    if starts:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        # Left to itself, torch picks a backend for the machine's accelerator alone.
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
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


def wait_for_all() -> None:
    gathered(None)


def gathered_by_first(value: Any) -> list[Any]:
    """As `gathered`, for what is large. The other ranks get an empty list."""
    if world_size() == 1:
        return [value]
    values = [None] * world_size() if rank() == 0 else None
    distributed.gather_object(value, values)
    return values or []


def average(tensors: list[Tensor]) -> None:
    """In place, over all ranks."""
    if world_size() > 1 and tensors:
        flat = _flattened(tensors)
        distributed.all_reduce(flat)
        _copy_back(flat / world_size(), tensors)


@torch.no_grad()
def copy_from_first(tensors: list[Tensor]) -> None:
    """In place. Ranks with other processors or thread counts round differently, and would drift."""
    if world_size() > 1 and tensors:
        flat = _flattened(tensors)
        distributed.broadcast(flat, 0)
        _copy_back(flat, tensors)


def _flattened(tensors: list[Tensor]) -> Tensor:
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    return flat if flat.is_cuda else flat.cpu()  # Gloo knows no other device.


def _copy_back(flat: Tensor, tensors: list[Tensor]) -> None:
    for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(part.view_as(tensor))


def make_equal(network: torch.nn.Module) -> None:
    """Rank 0's weights, and the mean of statistics such as batch norm's."""
    if world_size() > 1:
        weights = dict(network.named_parameters(remove_duplicate=False))
        stored = network.state_dict().items()
        average([t for name, t in stored if name not in weights and t.is_floating_point()])
        copy_from_first(list(network.parameters()))
