"""The value network as a kernel, so that search pays no Python for a leaf."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.compiling import inline_kernel, kernel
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
_SCRATCH = 2 * WIDEST
_ZERO = np.float32(0)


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


@inline_kernel
def _squared_relu(block: Any) -> Any:
    return multiply_add(relu(block), relu(block), filled(0))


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
            block = _squared_relu(first)
        else:
            block, own = filled(0), column - width
            plain, scaled = load(weights.halves[0], own), load(weights.halves[1], own)
            for part in range(inputs.parts):
                start, stop = inputs.starts[part], inputs.starts[part + 1]
                each = _squared_relu(_add_rows(first, weights.part, own, inputs, start, stop))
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
