"""The value network's first layer in torch, for a minibatch of sparse inputs."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from meeplezoo.core.compiling import entry, inline_kernel
from meeplezoo.core.jit.vectors import BLOCK, filled, load, multiply_add, relu, store
from meeplezoo.core.lookahead import Inputs
from meeplezoo.models.value.kernel import FirstLayer, add_rows, part_scale, run_first_layer


class SparseBatch(NamedTuple):
    """Some of the records of a game's `inputs`."""

    records: NDArray[Any]
    rows: NDArray[np.int64]


def first_layer(batch: SparseBatch, whole: Tensor, part: Tensor, bias: Tensor) -> Tensor:
    """(positions, units): those of the whole position, and then those pooled over its parts."""
    if whole.is_cpu:
        return _CompiledFirstLayer.apply(whole, part, bias, batch)
    return first_layer_in_torch(batch, whole, part, bias)


def mean_inputs(batch: SparseBatch, whole_size: int, part_size: int) -> NDArray[np.float32]:
    """Those of a position as a whole, and then those of a part, as one dense vector."""
    records = batch.records[batch.rows]
    in_whole, in_parts = _entries_in(records)
    indices = records["indices"][:, : in_whole.shape[1]]
    means = [
        np.bincount(indices[chosen], records["amounts"][chosen], size) / max(1, count)
        for chosen, size, count in (
            (in_whole, whole_size, len(records)),
            (in_parts, part_size, records["parts"].sum()),
        )
    ]
    return np.concatenate(means, dtype=np.float32)


def _entries_in(records: NDArray[Any]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """(positions, entries): those of the whole position, and those of its parts."""
    entries = np.arange(records["amounts"].shape[1])
    in_whole = entries < records["starts"][:, :1]
    return in_whole, ~in_whole & (entries < records["count"][:, None])


def halves_of(part_width: int) -> Tensor:
    return torch.eye(2).repeat_interleave(part_width // 2, 1)


def first_layer_in_torch(batch: SparseBatch, whole: Tensor, part: Tensor, bias: Tensor) -> Tensor:
    """For any device. On the CPU it takes several times as long as the compiled layer."""
    records = batch.records[batch.rows]
    in_whole, in_parts = _entries_in(records)
    is_part = np.arange(records["starts"].shape[1] - 1) < records["parts"][:, None]

    def on_device(array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(whole.device)

    def sum_rows(table: Tensor, chosen: NDArray[np.bool_], lengths: NDArray[Any]) -> Tensor:
        return nn.functional.embedding_bag(
            on_device(records["indices"][:, : chosen.shape[1]][chosen].astype(np.int64)),
            table,
            on_device(np.cumsum(lengths, dtype=np.int64) - lengths),
            mode="sum",
            per_sample_weights=on_device(records["amounts"][chosen]),
        )

    first = sum_rows(whole, in_whole, records["starts"][:, 0]) + bias
    own, context = first.split([whole.shape[1] - part.shape[1], part.shape[1]], 1)
    owners = on_device(np.nonzero(is_part)[0])
    parts = sum_rows(part, in_parts, np.diff(records["starts"])[is_part]) + context[owners]
    plain, scaled = parts.relu().square().chunk(2, 1)
    parts = torch.cat([plain, scaled * on_device(records["sizes"][:, :-1][is_part])[:, None]], 1)
    return torch.cat(
        [own.relu().square(), torch.zeros_like(context).index_add(0, owners, parts)], 1
    )


class _CompiledFirstLayer(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, whole: Tensor, part: Tensor, bias: Tensor, batch: Any) -> Tensor:
        tensors = whole, part, bias, halves_of(part.shape[1])
        layer = FirstLayer(*(tensor.detach().numpy() for tensor in tensors))
        sums, units = torch.empty((2, len(batch.rows), len(bias)))
        _forward(layer, batch.records, batch.rows, sums.numpy(), units.numpy())
        context.saved = layer, batch, sums
        return units

    @staticmethod
    def backward(context: Any, *of_units: Any) -> tuple[Tensor | None, ...]:
        layer, batch, sums = context.saved
        whole, part, bias = (torch.zeros(table.shape) for table in layer[:3])
        gradients = FirstLayer(whole.numpy(), part.numpy(), bias.numpy(), layer.halves)
        of_each = of_units[0].contiguous().numpy()
        _backward(layer, batch.records, batch.rows, sums.numpy(), of_each, gradients)
        return whole, part, bias, None


@entry
def _forward(layer: FirstLayer, records: Any, rows: Any, sums: Any, units: Any) -> None:
    for index in range(len(rows)):
        run_first_layer(layer, records[rows[index]], layer.bias, sums[index], units[index])


@entry
def _backward(
    layer: FirstLayer, records: Any, rows: Any, sums: Any, of_units: Any, gradients: FirstLayer
) -> None:
    width = layer.whole.shape[1] - layer.part.shape[1]
    for index in range(len(rows)):
        inputs = records[rows[index]]
        for column in range(0, layer.whole.shape[1], BLOCK):
            first, of_first = load(sums[index], column), filled(0)
            doubled = multiply_add(load(of_units[index], column), filled(2), filled(0))
            if column < width:
                of_first = multiply_add(relu(first), doubled, of_first)
            for part in range(0 if column < width else inputs.parts):
                start, stop, own = inputs.starts[part], inputs.starts[part + 1], column - width
                active = relu(add_rows(first, layer.part, own, inputs, start, stop))
                scaled = multiply_add(doubled, part_scale(layer, own, inputs, part), filled(0))
                of_part = multiply_add(active, scaled, filled(0))
                _scatter(of_part, gradients.part, own, inputs, start, stop)
                of_first = multiply_add(active, scaled, of_first)
            if column < width or inputs.parts:
                _scatter(of_first, gradients.whole, column, inputs, 0, inputs.starts[0])
                bias = multiply_add(of_first, filled(1), load(gradients.bias, column))
                store(gradients.bias, column, bias)


@inline_kernel
def _scatter(block: Any, table: Any, column: int, inputs: Inputs, start: int, stop: int) -> None:
    for each in range(np.uint64(start), np.uint64(stop)):
        at = inputs.indices[each] * table.shape[1] + column
        store(table, at, multiply_add(block, filled(inputs.amounts[each]), load(table, at)))
