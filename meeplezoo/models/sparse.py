"""Sparse inputs in torch: batches of them, and sums of the rows that they pick from a table."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from meeplezoo.core.compiling import entry, kernel
from meeplezoo.core.jit.vectors import BLOCK, filled, load, multiply_add, store
from meeplezoo.core.lookahead import Inputs


class SparseBatch(NamedTuple):
    """The inputs of many positions, as `embedding_bag` takes them."""

    whole: tuple[Tensor, Tensor, Tensor]
    parts: tuple[Tensor, Tensor, Tensor]
    #: For each part: its position, and its size.
    owners: Tensor
    sizes: Tensor
    estimates: Tensor


def sparse_batch(
    records: NDArray[Any], rows: NDArray[np.int64], device: torch.device
) -> SparseBatch:
    """From some of the records of a game's `inputs`."""
    in_whole, parts = records["starts"][rows, 0].sum(), records["parts"][rows].sum()
    whole, of_parts = (
        (np.empty(entries, np.int64), np.empty(bags, np.int64), np.empty(entries, np.float32))
        for entries, bags in (
            (in_whole, len(rows)),
            (records["count"][rows].sum() - in_whole, parts),
        )
    )
    owners, sizes = np.empty(parts, np.int64), np.empty(parts, np.float32)
    _gather(records, rows, whole, of_parts, owners, sizes)

    def tensors(*arrays: NDArray[Any]) -> Any:
        return tuple(torch.from_numpy(array).to(device, non_blocking=True) for array in arrays)

    return SparseBatch(
        tensors(*whole), tensors(*of_parts), *tensors(owners, sizes, records["estimate"][rows])
    )


@entry
def _gather(records: Any, rows: Any, whole: Any, of_parts: Any, owners: Any, sizes: Any) -> None:
    in_whole = in_parts = parts = 0
    for position in range(len(rows)):
        inputs = records[rows[position]]
        in_whole = _copy_bag(inputs, 0, inputs.starts[0], whole, position, in_whole)
        for part in range(inputs.parts):
            start, stop = inputs.starts[part], inputs.starts[part + 1]
            in_parts = _copy_bag(inputs, start, stop, of_parts, parts, in_parts)
            owners[parts], sizes[parts] = position, inputs.sizes[part]
            parts += 1


@kernel
def _copy_bag(inputs: Inputs, start: int, stop: int, bags: Any, bag: int, used: int) -> int:
    indices, offsets, amounts = bags
    offsets[bag] = used
    for each in range(start, stop):
        indices[used], amounts[used] = inputs.indices[each], inputs.amounts[each]
        used += 1
    return used


def sum_rows(table: Tensor, indices: Tensor, offsets: Tensor, amounts: Tensor) -> Tensor:
    if table.is_cpu and table.requires_grad:
        return _RowSumsOnCPU.apply(table, indices, offsets, amounts)
    return nn.functional.embedding_bag(
        indices, table, offsets, mode="sum", per_sample_weights=amounts
    )


class _RowSumsOnCPU(torch.autograd.Function):
    """Torch's own backward pass sorts the indices first, and takes most of an update's time."""

    @staticmethod
    def forward(context: Any, table: Tensor, *bags: Tensor) -> Tensor:
        context.bags, context.shape = bags, table.shape
        return sum_rows(table.detach(), *bags)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> tuple[Tensor | None, ...]:
        table, bags = torch.zeros(context.shape), (each.numpy() for each in context.bags)
        _scatter_rows(table.numpy(), gradients[0].contiguous().numpy(), *bags)
        return table, None, None, None


@entry
def _scatter_rows(table: Any, gradients: Any, indices: Any, offsets: Any, amounts: Any) -> None:
    width = table.shape[1]
    for bag in range(len(offsets)):
        stop = offsets[bag + 1] if bag + 1 < len(offsets) else len(indices)
        for column in range(0, width, BLOCK):
            gradient = load(gradients, bag * width + column)
            for each in range(offsets[bag], stop):
                at = indices[each] * width + column
                store(table, at, multiply_add(gradient, filled(amounts[each]), load(table, at)))
