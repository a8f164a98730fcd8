"""A value network's inputs for any game, from its observation and planes alone.

A "view" is an observation, followed by how many seats the observer is from the deciding one, and
if wanted by the observer's lead in score.
A move changes few of its entries, so search adds only the changes to the first layer's last sums.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.core.authoring.running import running
from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError
from meeplezoo.core.jit import bits
from meeplezoo.core.jit.vectors import BLOCK, differing
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.lookahead import Inputs, Lookahead, Search, add_amount, inputs_dtype
from meeplezoo.core.memory import clear
from meeplezoo.core.state import State, lead, reward
from meeplezoo.models.value.groups import MOST_GROUPS, groups_of
from meeplezoo.models.value.inputs import Evaluator, always, keep_all
from meeplezoo.models.value.kernel import MOST_UNITS, Weights, network_value

_MOST_LEVELS = 32
_MOST_INPUTS = np.iinfo(np.int16).max
_LEVEL_AMOUNT = 0.5
_MOST_POINTS = 127
_LEAD = Field("lead_in_score", (2,), "Points ahead, and behind", high=_MOST_POINTS, typical=8)
#: A game with fewer observed entries can afford a wider network and a deeper search.
SMALL_OBSERVATION = 256
_SEARCH = Search(expansions=80, exploration=0.1, trust=0.7, samples=64)
_SEARCH_WITH_GROUPS = Search(expansions=120, exploration=0.05, trust=0.88, samples=64, spread=0.2)
_SEARCH_OF_A_SMALL_GAME = Search(expansions=512, exploration=0.3, trust=0.95)


class Extras(NamedTuple):
    """The inputs that a network may have or lack."""

    reach: bool
    lead: bool


class Encoding(NamedTuple):
    whole: Layout
    part: Layout
    inputs: np.dtype[Any]
    #: The bytes that hold a view, with room for vector reads past its end.
    room: int
    #: Kernel: `encode(view, before, inputs)` writes what has changed since the view `before`, and
    #: all the groups, and brings `before` up to date. After zeros, that is the whole position.
    encode: Callable[[Any, Any, Inputs], None]


def has_groups(rules: Rules) -> bool:
    return groups_of(rules.planes, False).layout.size > 0


def _search_for(rules: Rules) -> Search:
    if rules.observation.size < SMALL_OBSERVATION:
        return _SEARCH_OF_A_SMALL_GAME
    return _SEARCH_WITH_GROUPS if has_groups(rules) else _SEARCH


@functools.cache
def encoding_of(rules: Rules, extras: Extras) -> Encoding:
    """Each entry is an amount. One that counts something also has an input for each level."""
    waiting = Field("seats_to_wait", rules.state["scores"].shape, "The deciding seat, one-hot")
    view = rules.observation + Layout([waiting, _LEAD] if extras.lead else [waiting])
    groups = groups_of(rules.planes, extras.reach)
    size, scale = view.size, view.scale
    levels = np.where(view.high > 1, np.minimum(view.high, _MOST_LEVELS), 0).astype(np.int64)
    first_level = size + np.cumsum(levels) - levels
    whole = view + Layout([Field("levels", (int(levels.sum()),), "Each count, one-hot")])
    if whole.size > _MOST_INPUTS:
        raise InputError(
            f"{rules.name} would give the network general {whole.size:,} inputs, and its limit is "
            f"{_MOST_INPUTS:,}; the algorithms ppo and alphazero have none"
        )
    room, describe_groups = (size // BLOCK + 2) * BLOCK, groups.describe
    zeros = np.zeros(room, np.int8)

    @inline_kernel
    def add_level(inputs: Inputs, entry: int, count: int, amount: float) -> None:
        if count > 0:
            add_amount(inputs, first_level[entry] + min(count, levels[entry]) - 1, amount)

    @kernel
    def encode(view: Any, before: Any, inputs: Inputs) -> None:
        inputs.count = inputs.parts = 0
        for start in range(0, size, BLOCK):
            changed = differing(view, before, start)
            while changed:
                entry: Any = np.uint64(start + bits.first(changed))
                changed &= changed - 1
                add_amount(inputs, entry, (view[entry] - before[entry]) * scale[entry])
                if levels[entry]:
                    add_level(inputs, entry, before[entry], -_LEVEL_AMOUNT)
                    add_level(inputs, entry, view[entry], _LEVEL_AMOUNT)
                before[entry] = view[entry]
        describe_groups(view, zeros, inputs)
        inputs.starts[inputs.parts] = inputs.count

    most_entries = size + 2 * int(np.count_nonzero(levels)) + groups.most_entries
    return Encoding(whole, groups.layout, inputs_dtype(most_entries, MOST_GROUPS), room, encode)


@functools.cache
def general_evaluator(rules: Rules, extras: Extras) -> Evaluator:
    encoding, with_lead = encoding_of(rules, extras), extras.lead
    observe, size = running(rules).observe, rules.observation.size
    encode, room = encoding.encode, encoding.room
    lead_at = size + rules.state["scores"].shape[0]
    record = np.dtype([("estimate", np.float32), ("seen", np.int8, (room,))], align=True)
    memory = np.dtype(
        [
            ("sums", np.float32, (MOST_UNITS,)),
            ("seen", np.int8, (room,)),
            ("before", np.int8, (room,)),
            ("inputs", encoding.inputs),
            ("correction", np.float32),
            ("is_fresh", np.bool_),
        ],
        align=True,
    )

    @inline_kernel
    def forget(memory: Any) -> None:
        clear(memory.before)
        memory.is_fresh = True

    @inline_kernel
    def has_changed(memory: Any) -> bool:
        changed = 0
        for start in range(0, room, BLOCK):
            changed |= differing(memory.seen, memory.before, start)
        return changed != 0

    @kernel
    def value(state: State, seat: int, weights: Weights, memory: Any) -> float:
        view, inputs = memory.seen, memory.inputs
        clear(view)
        observe(state, seat, view[:size])
        view[size + (state.player - seat) % state.num_players] = 1
        points = lead(state, seat)
        if with_lead:
            view[lead_at + (points < 0)] = min(abs(points), _MOST_POINTS)
        if has_changed(memory):
            encode(view, memory.before, inputs)
            inputs.estimate = 0
            if memory.is_fresh:
                for unit in range(len(weights.first.bias)):
                    memory.sums[unit] = weights.first.bias[unit]
            memory.correction = network_value(weights, inputs, memory.sums, memory.sums)
            memory.is_fresh = False
        inputs.estimate = weights.lead_weight * points
        return inputs.estimate + memory.correction

    @inline_kernel
    def keep(memory: Any, record: Any) -> None:
        record.estimate = memory.inputs.estimate
        for entry in range(room):
            record.seen[entry] = memory.seen[entry]

    lookahead = Lookahead(
        whole=encoding.whole,
        part=encoding.part,
        inputs=encoding.inputs,
        describe=None,  # type: ignore[arg-type]  # `value` encodes the position itself.
        payoff=reward,
        is_settled=always,
        narrow=keep_all,
        search=_search_for(rules),
    )
    return Evaluator(lookahead, memory, forget, value, keep, record)
