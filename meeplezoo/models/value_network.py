"""A small value network over sparse inputs, in torch for learning and as a kernel for search.

It is a cousin of chess engines' NNUE: the first layer is a sum of a few rows of a table. Each part
of a position, such as an area or a rival, goes through one shared layer, and those are pooled.
"""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from meeplezoo.core.compiling import entry, inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.jit import bits
from meeplezoo.core.jit.vectors import (
    BLOCK,
    filled,
    load,
    multiply_add,
    positive,
    relu,
    store,
    total,
)
from meeplezoo.core.lookahead import Inputs
from meeplezoo.core.memory import spare_array
from meeplezoo.models.networks import Network, register_network
from meeplezoo.models.value_inputs import lookahead_of

_WIDEST = 512
_SCRATCH = 2 * _WIDEST
_ZERO = np.float32(0)


class SparseBatch(NamedTuple):
    """The inputs of many positions, as `embedding_bag` takes them."""

    whole: tuple[Tensor, Tensor, Tensor]
    parts: tuple[Tensor, Tensor, Tensor]
    #: For each part: its position, and its size.
    owners: Tensor
    sizes: Tensor
    estimates: Tensor


class Weights(NamedTuple):
    """The network as compiled code reads it."""

    whole: NDArray[np.float32]
    part: NDArray[np.float32]
    mixing: NDArray[np.float32]
    first_bias: NDArray[np.float32]
    mixing_bias: NDArray[np.float32]
    #: For the pooled units, then the mixed ones, then a constant.
    output: NDArray[np.float32]
    #: Ones for the units of a part that are pooled as they are, and for those that are scaled.
    halves: NDArray[np.float32]


class ValueNetwork(Network):
    """Values a position for any seat. It has no policy: it plays by lookahead."""

    def __init__(
        self, rules: Rules, width: int = 64, part_width: int = 64, mixing_width: int = 64
    ) -> None:
        super().__init__(rules)
        self.lookahead = lookahead_of(rules)
        self.width, self.part_width = _checked("width", width), _checked("part_width", part_width)
        joined, mixed = width + part_width, _checked("mixing_width", mixing_width)
        # The whole position has columns of its own, and others that are added to each part.
        self.whole = nn.Parameter(0.05 * torch.randn(self.lookahead.whole.size, joined))
        self.part = nn.Parameter(0.1 * torch.randn(max(1, self.lookahead.part.size), part_width))
        self.first_bias = nn.Parameter(torch.zeros(joined))
        self.mixing = nn.Linear(joined, mixed)
        # Zero, so that an untrained network plays by the game's own estimate.
        self.output = nn.Parameter(torch.zeros(joined + mixed + 1))

    def layout_hash(self) -> str:
        fields = [(f.name, f.shape) for f in (self.lookahead.whole + self.lookahead.part).fields]
        return hashlib.sha256(repr((fields, self.rules.actions)).encode()).hexdigest()[:16]

    def forward(self, *_: Any) -> tuple[Tensor, Tensor]:
        raise InputError("this network has no policy over observations: it plays by lookahead")

    def values(self, batch: SparseBatch) -> Tensor:
        first = _bags(self.whole, *batch.whole) + self.first_bias
        whole, context = first.split([self.width, self.part_width], 1)
        parts = (_bags(self.part, *batch.parts) + context.index_select(0, batch.owners)).relu()
        plain, scaled = parts.chunk(2, 1)
        parts = torch.cat([plain, scaled * batch.sizes.unsqueeze(1)], 1)
        joined = torch.cat(
            [whole.relu(), torch.zeros_like(context).index_add(0, batch.owners, parts)], 1
        )
        units = torch.cat([joined, self.mixing(joined).relu()], 1)
        return batch.estimates + _OUTPUT_SCALE * (units @ self.output[:-1] + self.output[-1])

    def compiled_weights(self) -> Weights:
        """A copy, on the CPU."""
        halves = torch.eye(2).repeat_interleave(self.part_width // 2, 1)
        tensors = (self.whole, self.part, self.mixing.weight.T, self.first_bias, self.mixing.bias)
        return Weights(*(_aligned(t) for t in (*tensors, _OUTPUT_SCALE * self.output, halves)))


# Values are small beside the units, so Adam's steps on the last layer must be too.
_OUTPUT_SCALE = 0.1


def _checked(name: str, width: Any) -> int:
    if whole_number(name, width, BLOCK, _WIDEST) % BLOCK:
        raise InputError(f"{name} must be a multiple of {BLOCK}, not {width}")
    return width


def _bags(table: Tensor, indices: Tensor, offsets: Tensor, amounts: Tensor) -> Tensor:
    if table.is_cpu and table.requires_grad:
        return _BagsOnCPU.apply(table, indices, offsets, amounts)
    return nn.functional.embedding_bag(
        indices, table, offsets, mode="sum", per_sample_weights=amounts
    )


class _BagsOnCPU(torch.autograd.Function):
    """Torch's own backward pass sorts the indices first, and takes most of an update's time."""

    @staticmethod
    def forward(context: Any, table: Tensor, *bags: Tensor) -> Tensor:
        context.bags, context.shape = bags, table.shape
        return _bags(table.detach(), *bags)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> tuple[Tensor | None, ...]:
        table, bags = torch.zeros(context.shape), (each.numpy() for each in context.bags)
        _scatter_rows(table.numpy(), gradients[0].contiguous().numpy(), *bags)
        return table, None, None, None


def _aligned(tensor: Tensor) -> NDArray[np.float32]:
    """Torch's own memory begins on a cache line, so no vector straddles two."""
    return torch.empty(tensor.shape).copy_(tensor.detach()).numpy()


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


@inline_kernel
def _add_rows(block: Any, table: Any, column: int, inputs: Inputs, start: int, stop: int) -> Any:
    for each in range(np.uint64(start), np.uint64(stop)):
        row = load(table, inputs.indices[each] * table.shape[1] + column)
        block = multiply_add(row, filled(inputs.amounts[each]), block)
    return block


@kernel
def network_value(weights: Weights, inputs: Inputs) -> float:
    """What `ValueNetwork.values` gives, for one position."""
    joined, mixed = weights.mixing.shape
    width, units, output = joined - weights.part.shape[1], spare_array(_SCRATCH, _ZERO), filled(0)
    for column in range(0, joined, BLOCK):
        first = load(weights.first_bias, column)
        first = _add_rows(first, weights.whole, column, inputs, 0, inputs.starts[0])
        if column < width:
            block = relu(first)
        else:
            block, own = filled(0), column - width
            plain, scaled = load(weights.halves[0], own), load(weights.halves[1], own)
            for part in range(inputs.parts):
                start, stop = inputs.starts[part], inputs.starts[part + 1]
                each = relu(_add_rows(first, weights.part, own, inputs, start, stop))
                block = multiply_add(
                    each, multiply_add(scaled, filled(inputs.sizes[part]), plain), block
                )
        store(units, column, block)
        output = multiply_add(block, load(weights.output, column), output)
    for column in range(0, mixed, BLOCK):
        block = load(weights.mixing_bias, column)
        for start in range(0, joined, BLOCK):
            active = positive(load(units, start))  # Most units are zero.
            while active:
                unit = start + bits.first(active)
                active &= active - 1
                block = multiply_add(
                    load(weights.mixing, unit * mixed + column),
                    filled(units[np.uint64(unit)]),
                    block,
                )
        output = multiply_add(relu(block), load(weights.output, joined + column), output)
    return inputs.estimate + total(output) + weights.output[joined + mixed]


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


register_network("value", ValueNetwork)
