"""How compiled code gets from a state to a network's value: by a game's `Lookahead`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from meeplezoo.core.authoring.running import running
from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.lookahead import Inputs, Lookahead, Search, add_amount, inputs_dtype
from meeplezoo.core.memory import clear, copy_into, spare_array
from meeplezoo.core.state import State, reward
from meeplezoo.models.value.kernel import MOST_UNITS, Weights, network_value

_ZERO = np.float32(0)


@dataclass(frozen=True, eq=False)
class Evaluator:
    """The kernels that value a running game. They share a record of the type `memory`."""

    lookahead: Lookahead
    memory: np.dtype[Any]
    #: `forget(memory)` comes before the first valuation.
    forget: Callable[[Any], None]
    #: `value(state, seat, weights, memory)`
    value: Callable[[State, int, Weights, Any], float]
    #: `keep(memory, record)` stores what training needs of the last valuation.
    keep: Callable[[Any, Any], None]
    record: np.dtype[Any]


@functools.cache
def described_evaluator(rules: Rules) -> Evaluator:
    game = lookahead_of(rules)
    describe = game.describe

    @inline_kernel
    def forget(inputs: Inputs) -> None:
        """Each position is described whole."""

    @inline_kernel
    def value(state: State, seat: int, weights: Weights, inputs: Inputs) -> float:
        inputs.count = inputs.parts = 0
        inputs.estimate = describe(state, seat, inputs)
        inputs.starts[inputs.parts] = inputs.count
        return network_value(weights, inputs, weights.first.bias, spare_array(MOST_UNITS, _ZERO))

    @inline_kernel
    def keep(inputs: Inputs, record: Inputs) -> None:
        copy_into(record, inputs)

    return Evaluator(game, game.inputs, forget, value, keep, game.inputs)


@functools.cache
def lookahead_of(rules: Rules) -> Lookahead:
    return running(rules).lookahead or _from_observation(rules)


def _from_observation(rules: Rules) -> Lookahead:
    """For the network `value` in a game with no `Lookahead`: the observation, and the potential."""
    observe, potential = running(rules).observe, running(rules).potential
    size, scale = rules.observation.size, rules.observation.scale

    @kernel
    def describe(state: State, seat: int, inputs: Inputs) -> float:
        seen = spare_array(size, state.player)
        clear(seen)
        observe(state, seat, seen)
        for index in range(size):
            if seen[index]:
                add_amount(inputs, index, seen[index] * scale[index])
        add_amount(inputs, size + (state.player - seat) % state.num_players, 1.0)
        estimate = 0.0
        for other in range(state.num_players):
            estimate += potential(state, other) * (
                1 if other == seat else -1 / (state.num_players - 1)
            )
        return estimate

    waiting = Field("seats_to_wait", rules.state["scores"].shape, "The deciding seat, one-hot")
    return Lookahead(
        whole=rules.observation + Layout([waiting]),
        part=Layout([]),
        inputs=inputs_dtype(size + 1, 0),
        describe=describe,
        payoff=reward,
        is_settled=always,
        narrow=keep_all,
        search=Search(expansions=8),
    )


@kernel
def always(state: State) -> bool:
    return True


@kernel
def keep_all(state: State, is_root: bool) -> None:
    """Every legal action is tried."""
