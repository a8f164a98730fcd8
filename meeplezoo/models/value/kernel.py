"""The value network as a kernel, so that search pays no Python for a leaf."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.errors import InputError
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

WIDEST = 512
MOST_UNITS = 2 * WIDEST
_ZERO = np.float32(0)


class FirstLayer(NamedTuple):
    whole: NDArray[np.float32]
    part: NDArray[np.float32]
    bias: NDArray[np.float32]
    #: Ones for the units of a part that are pooled as they are, and for those that are scaled.
    halves: NDArray[np.float32]


class Weights(NamedTuple):
    """The network as compiled code reads it."""

    first: FirstLayer
    mixing: NDArray[np.float32]
    mixing_bias: NDArray[np.float32]
    #: For the pooled units, then the mixed ones, then a constant.
    output: NDArray[np.float32]
    #: What a finished game is worth: so much of its payoff, and so much for each point of lead.
    payoff_weight: float = 1.0
    lead_weight: float = 0.0


@inline_kernel
def _squared_relu(block: Any) -> Any:
    return multiply_add(relu(block), relu(block), filled(0))


@inline_kernel
def add_rows(block: Any, table: Any, column: int, inputs: Inputs, start: int, stop: int) -> Any:
    for each in range(np.uint64(start), np.uint64(stop)):
        if np.uint64(inputs.indices[each]) >= np.uint64(table.shape[0]):
            raise InputError("describe adds an entry that lies outside its layout")
        row = load(table, inputs.indices[each] * table.shape[1] + column)
        block = multiply_add(row, filled(inputs.amounts[each]), block)
    return block


@inline_kernel
def part_scale(layer: FirstLayer, column: int, inputs: Inputs, part: int) -> Any:
    plain, scaled = load(layer.halves[0], column), load(layer.halves[1], column)
    return multiply_add(scaled, filled(inputs.sizes[part]), plain)


@inline_kernel
def run_first_layer(layer: FirstLayer, inputs: Inputs, before: Any, sums: Any, units: Any) -> None:
    """The sums are `before` plus the inputs' rows.

    So the inputs are either whole, after the bias, or only what has changed since earlier sums.
    """
    width = layer.whole.shape[1] - layer.part.shape[1]
    for column in range(0, layer.whole.shape[1], BLOCK):
        first = add_rows(load(before, column), layer.whole, column, inputs, 0, inputs.starts[0])
        store(sums, column, first)
        block = _squared_relu(first) if column < width else filled(0)
        for part in range(0 if column < width else inputs.parts):
            start, stop, own = inputs.starts[part], inputs.starts[part + 1], column - width
            each = _squared_relu(add_rows(first, layer.part, own, inputs, start, stop))
            block = multiply_add(each, part_scale(layer, own, inputs, part), block)
        store(units, column, block)


@kernel
def network_value(weights: Weights, inputs: Inputs, before: Any, sums: Any) -> float:
    """What `ValueNetwork.values` gives, for one position."""
    joined, mixed = weights.mixing.shape
    units, output = spare_array(MOST_UNITS, _ZERO), filled(0)
    run_first_layer(weights.first, inputs, before, sums, units)
    for column in range(0, joined, BLOCK):
        output = multiply_add(load(units, column), load(weights.output, column), output)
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
