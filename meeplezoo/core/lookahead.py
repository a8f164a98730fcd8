"""What a game may supply so that a value network can be searched with its rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.core.compiling import inline_kernel
from meeplezoo.core.errors import InputError
from meeplezoo.core.layout import Layout
from meeplezoo.core.state import State

#: A record of `inputs_dtype`: the few entries of a long vector that are not zero.
Inputs = Any


class Search(NamedTuple):
    """How a trained network thinks."""

    #: Positions whose moves are all tried, for each decision. With 1 it looks one move ahead.
    expansions: int = 1
    #: The exploration constant, in units of value.
    exploration: float = 0.1
    #: The share of a position's value that comes from its moves, and not from the network.
    trust: float = 1.0
    #: A search ends once the best move leads by this many times the exploration bonus.
    certainty: float = 1e9
    #: Room for each expansion: one node, and one for each follow-up choice that it meets.
    nodes: int = 8
    #: Without a `force`: guesses at the hidden parts, shared among the moves at the root.
    samples: int = 256
    #: The expansions are shared among `spread * sqrt(expansions)` trees, and at least one. Each
    #: tree has its own determinization, and their values are averaged.
    spread: float = 0.0
    #: What a position gains on average just by being searched, since the best of many noisy values
    #: is too high. It is taken off again, or the line that is searched first would keep its lead.
    optimism: float = 0.0


@dataclass(frozen=True, eq=False)
class Lookahead:
    """Hand-written inputs and moves for the network `value`. `general` needs none of this."""

    #: The inputs about the whole position, and those about each of its parts, such as areas.
    whole: Layout
    part: Layout
    #: From `inputs_dtype`.
    inputs: np.dtype[Any]
    #: Kernel: `describe(state, seat, inputs)` calls `add` for the whole position, and then for each
    #: part `begin_part` and `add`. It returns a first estimate of the value, which the network
    #: corrects. It may read only what the seat sees.
    describe: Callable[[State, int, Inputs], float]
    #: Kernel: what a finished game is worth to a seat.
    payoff: Callable[[State, int], float]
    #: Kernel: whether the network values this position. Search plays on through the others.
    is_settled: Callable[[State], bool]
    #: Kernel: `narrow(state, is_root)` takes actions that are not worth trying off the legal ones.
    narrow: Callable[[State, bool], None]
    #: Kernel: `force(state, action, n, is_root)` prepares an action's nth chance outcome, and gives
    #: its probability. It is called until those add up to 1. With None, chance is sampled.
    force: Callable[[State, int, int, bool], float] | None = None
    #: Kernel: `skip_others(state, seat)` plays on quickly to the seat's next turn. With None, the
    #: others' moves are searched too, as if all were against that seat.
    skip_others: Callable[[State, int], None] | None = None
    #: For two players who see the same: only the deciding seat is described.
    zero_sum: bool = False
    search: Search = field(default_factory=Search)
    #: Training settings that suit this game.
    training: Mapping[str, Any] = field(default_factory=dict)
    #: `win_chance(state, value)` of the deciding seat. With None, a value is an expected reward.
    win_chance: Callable[[State, float], float] | None = None


def inputs_dtype(most_entries: int, most_parts: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("estimate", np.float32),
            ("count", np.int32),
            ("parts", np.int32),
            ("starts", np.int32, (most_parts + 1,)),  # Of each part's entries.
            ("sizes", np.float32, (most_parts + 1,)),
            ("amounts", np.float32, (most_entries,)),
            ("indices", np.int16, (most_entries + most_entries % 2,)),
        ],
        align=True,
    )


@inline_kernel
def add(inputs: Inputs, index: int) -> None:
    """An entry that is 1."""
    add_amount(inputs, index, 1.0)


@inline_kernel
def add_amount(inputs: Inputs, index: int, amount: float) -> None:
    count = np.uint32(inputs.count)
    if count >= len(inputs.amounts):
        raise InputError("describe adds more entries than the most_entries of its inputs_dtype")
    inputs.indices[count], inputs.amounts[count] = index, amount
    inputs.count = count + 1


@inline_kernel
def add_between(inputs: Inputs, first: int, knots: int, position: float) -> None:
    """A quantity, shared between the two nearest of `knots` entries."""
    position = min(max(position, 0.0), knots - 1.001)
    add_amount(inputs, first + int(position), 1 - (position - int(position)))
    add_amount(inputs, first + int(position) + 1, position - int(position))


@inline_kernel
def begin_part(inputs: Inputs, size: float) -> None:
    """Half of the network's units for a part are multiplied by its size."""
    if inputs.parts + 1 >= len(inputs.starts):
        raise InputError("describe begins more parts than the most_parts of its inputs_dtype")
    inputs.starts[inputs.parts], inputs.sizes[inputs.parts] = inputs.count, size
    inputs.parts += 1
