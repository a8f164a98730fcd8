"""A game's `Lookahead`, or a plain one for a game that supplies none."""

import functools

from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.lookahead import Inputs, Lookahead, Search, add_amount, inputs_dtype
from meeplezoo.core.memory import clear, spare_array
from meeplezoo.core.state import State, reward


@functools.cache
def lookahead_of(rules: Rules) -> Lookahead:
    return rules.lookahead or _from_observation(rules)


def _from_observation(rules: Rules) -> Lookahead:
    observe, potential = rules.observe, rules.potential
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
        is_settled=_always,
        narrow=_keep_all,
        search=Search(expansions=8),
    )


@kernel
def _always(state: State) -> bool:
    return True


@kernel
def _keep_all(state: State, is_root: bool) -> None:
    """Every legal action is tried."""
