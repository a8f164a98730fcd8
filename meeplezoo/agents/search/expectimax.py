"""Best-first expectimax over a value network, as kernels.

An expansion tries every move from one position, each through its follow-up choices and its chance
outcomes, and has the network value where it ends. The next expansion is at the end of the most
promising line, with a bonus for lines that have been tried less. All values are the searching
seat's.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.lookahead import Inputs, Search
from meeplezoo.core.memory import as_record, copy_into, spare_array, spare_record
from meeplezoo.core.state import NO_ACTION, RUNNING, State, count_legal, next_legal
from meeplezoo.core.streams import next_word, scaled
from meeplezoo.models.value_inputs import lookahead_of
from meeplezoo.models.value_kernel import Weights, network_value

_WORST = -1e9
_NOTHING, _FINAL = -1, -2
_CERTAIN = 0.9999
_SAMPLES = 12
_SPARE_NODES, _EDGES_PER_NODE = 256, 16

NODE = np.dtype(
    [
        ("first_edge", np.int32),
        ("last_edge", np.int32),
        ("parent", np.int32),
        ("parent_edge", np.int32),
        ("visits", np.int32),
        ("sign", np.float32),  # 1 where the searching seat decides, and -1 elsewhere.
        ("trust", np.float32),
        ("offset", np.float32),  # What is added to the trusted share of the best move's value.
    ]
)
#: One chance outcome of one action. Those of an action are neighbours.
EDGE = np.dtype(
    [
        ("action", np.int16),
        ("outcome", np.int16),
        ("child", np.int32),
        ("visits", np.int32),
        ("probability", np.float32),
        ("value", np.float32),
    ]
)

#: Nodes, their states as rows of bytes, edges, and the counts of nodes and edges in use.
Tree = Any


def allocate_trees(rules: Rules, count: int, search: Search) -> tuple[Any, ...]:
    nodes, edges = _room(rules, search)
    states = np.empty((count, nodes, rules.state.itemsize), np.uint8)
    return np.empty((count, nodes), NODE), states, np.empty((count, edges), EDGE)


def tree_bytes(rules: Rules, search: Search) -> int:
    nodes, edges = _room(rules, search)
    return nodes * (NODE.itemsize + rules.state.itemsize) + edges * EDGE.itemsize


def _room(rules: Rules, search: Search) -> tuple[int, int]:
    nodes = search.nodes * search.expansions + _SPARE_NODES
    return nodes, _EDGES_PER_NODE * nodes + _SAMPLES * len(rules.actions)


class Kernels(NamedTuple):
    #: `value(state, seat, weights, inputs)`, which leaves what the network read in `inputs`.
    value: Callable[..., float]
    #: `search(root, noise, weights, settings, tree, values, visits)` fills both by action.
    search: Callable[..., None]


@functools.cache
def _stratified_counters() -> Any:
    """Streams whose first two draws each fall once in every twelfth, so that a die is exact."""
    streams = np.arange(4096, dtype=np.uint64).view([("counter", np.uint64)]).view(np.recarray)
    starts = streams.counter.copy()
    first, second = (scaled(next_word(streams), _SAMPLES) for _ in range(2))
    wanted = ((first == n) & (second == 5 * n % _SAMPLES) for n in range(_SAMPLES))
    return np.array([starts[fits][0] for fits in wanted])


def _sampler(rules: Rules) -> Callable[[State, int, int, bool], float]:
    decide, counters = transitions_of(rules).decide, _stratified_counters()

    @kernel
    def sample_streams(state: State, action: int, outcome: int, is_root: bool) -> float:
        if outcome == 0:
            trial = spare_record(state)
            copy_into(trial, state)
            decide(trial, action)
            if trial.dice.counter == state.dice.counter:
                return 1.0
        state.dice.counter = counters[outcome]
        return 1 / _SAMPLES

    return sample_streams


@functools.cache
def kernels_of(rules: Rules) -> Kernels:
    game, transitions, dtype = lookahead_of(rules), transitions_of(rules), rules.state
    describe, payoff, is_settled, narrow = game.describe, game.payoff, game.is_settled, game.narrow
    force, zero_sum = game.force or _sampler(rules), game.zero_sum
    skips, skip_others = game.skip_others is not None, game.skip_others or _search_others
    decide, resample = transitions.decide, transitions.resample
    inputs_dtype, words = game.inputs, game.inputs.itemsize // 8 + 1
    most_edges = _SAMPLES * len(rules.actions)

    @kernel
    def value(state: State, seat: int, weights: Weights, inputs: Inputs) -> float:
        # A truncated game too: if it went on in the network's mind, stalling could pay for ever.
        if state.status != RUNNING:
            return payoff(state, seat)
        viewer = state.player if zero_sum else seat
        inputs.count = inputs.parts = 0
        inputs.estimate = describe(state, viewer, inputs)
        inputs.starts[inputs.parts] = inputs.count
        return network_value(weights, inputs) * (1 if viewer == seat else -1)

    @kernel
    def play(state: State, action: int) -> None:
        """Also the choices after it that leave nothing to try."""
        while True:
            decide(state, action)
            if state.status != RUNNING or is_settled(state):
                return
            narrow(state, False)
            action = next_legal(state, NO_ACTION)
            if count_legal(state) > 1:
                return
            trial = spare_record(state)
            copy_into(trial, state)
            if force(trial, action, 0, False) < _CERTAIN:
                return
            force(state, action, 0, False)

    @kernel
    def add_edges(tree: Tree, index: int, seat: int, weights: Weights) -> None:
        nodes, states, edges, used = tree
        node, origin = nodes[index], as_record(states[index], dtype)
        inputs = as_record(spare_array(words, 0), inputs_dtype)
        node.first_edge, node.visits, node.sign = used[1], 0, 1 if origin.player == seat else -1
        action = next_legal(origin, NO_ACTION)
        while action != NO_ACTION:
            outcome, covered = 0, 0.0
            while covered < _CERTAIN:
                edge, state = edges[used[1]], as_record(states[used[0]], dtype)
                copy_into(state, origin)
                probability = force(state, action, outcome, index == 0)
                edge.action, edge.outcome, edge.probability = action, outcome, probability
                outcome, covered = outcome + 1, covered + probability
                if probability <= 0:
                    continue
                play(state, action)
                edge.visits, edge.child = 0, _NOTHING if state.status == RUNNING else _FINAL
                has_room = used[0] + 1 < len(nodes)
                if state.status == RUNNING and not is_settled(state) and has_room:
                    _link(tree, index, used[1], 1.0, 0.0)
                else:
                    edge.value = value(state, seat, weights, inputs)
                used[1] += 1
            action = next_legal(origin, action)
        node.last_edge = used[1]

    @kernel
    def expand(tree: Tree, first: int, seat: int, weights: Weights) -> None:
        """The newest node, and the follow-up choices that it leads to."""
        nodes, states, edges, used = tree
        index = first
        while index < used[0]:
            if used[1] + most_edges > len(edges):  # No room: take the position as it stands.
                inputs = as_record(spare_array(words, 0), inputs_dtype)
                edge = edges[nodes[index].parent_edge]
                edge.value = value(as_record(states[index], dtype), seat, weights, inputs)
                edge.child = _FINAL
            else:
                add_edges(tree, index, seat, weights)
            index += 1
        for index in range(used[0] - 1, first, -1):
            if edges[nodes[index].parent_edge].child != _FINAL:
                _back_up(tree, index)

    @kernel
    def deepen(tree: Tree, seat: int, weights: Weights, settings: Search) -> None:
        nodes, states, edges, used = tree
        index = 0
        chosen = _select(tree, index, settings.exploration)
        while edges[chosen].child >= 0:
            index = edges[chosen].child
            chosen = _select(tree, index, settings.exploration)
        edge, state = edges[chosen], as_record(states[used[0]], dtype)
        if edge.child == _FINAL:
            return
        copy_into(state, as_record(states[index], dtype))
        force(state, edge.action, edge.outcome, index == 0)
        play(state, edge.action)
        expected = edge.value
        if skips and state.player != seat:
            skip_others(state, seat)
            if state.status != RUNNING:
                edge.child = _FINAL
                return
            # A control variate: only what the search adds to the network's value counts, so the
            # luck and the mistakes of the others' quick moves cancel.
            expected = value(state, seat, weights, as_record(spare_array(words, 0), inputs_dtype))
        narrow(state, False)
        _link(tree, index, chosen, settings.trust, edge.value - settings.trust * expected)
        index = edge.child
        expand(tree, index, seat, weights)
        while index > 0:
            _back_up(tree, index)
            index = nodes[index].parent

    @kernel
    def search(
        root: State,
        noise: Any,
        weights: Weights,
        settings: Search,
        space: Any,
        values: Any,
        visits: Any,
    ) -> None:
        tree = space[0], space[1], space[2], spare_array(2, 0)
        nodes, states, edges, used = tree
        for action in range(len(values)):
            values[action], visits[action] = -np.inf, 0
        state = as_record(states[0], dtype)
        copy_into(state, root)
        # One determinization: several smaller trees played no better.
        resample(state, root.player, noise)
        narrow(state, True)
        used[0], used[1] = 1, 0
        expand(tree, 0, root.player, weights)
        for _ in range(1, settings.expansions):
            is_full = used[0] + 2 > len(nodes) or used[1] + most_edges > len(edges)
            if is_full or _is_decided(tree, settings):
                break
            deepen(tree, root.player, weights, settings)
        start = 0
        while start < nodes[0].last_edge:
            action = edges[start].action
            start, values[action], visits[action] = _action_at(edges, start, nodes[0].last_edge)

    return Kernels(value, search)


@kernel
def _search_others(state: State, seat: int) -> None:
    """Stands in for `skip_others`, and is never reached."""


@inline_kernel
def _link(tree: Tree, parent: int, edge: int, trust: float, offset: float) -> None:
    """Make a node of the state in the first free row."""
    nodes, _, edges, used = tree
    node, edges[edge].child = nodes[used[0]], used[0]
    node.parent, node.parent_edge, node.trust, node.offset = parent, edge, trust, offset
    used[0] += 1


@inline_kernel
def _action_at(edges: Any, start: int, stop: int) -> tuple[int, float, int]:
    """Where the next action begins, and this one's mean value and visits."""
    action, mean, visits = edges[start].action, 0.0, 0
    while start < stop and edges[start].action == action:
        mean += edges[start].probability * edges[start].value
        visits += edges[start].visits
        start += 1
    return start, mean, visits


@kernel
def _back_up(tree: Tree, index: int) -> None:
    node, edges = tree[0][index], tree[2]
    best, start = _WORST, node.first_edge + 0
    while start < node.last_edge:
        start, mean, _ = _action_at(edges, start, node.last_edge)
        best = max(best, node.sign * mean)
    edges[node.parent_edge].value = node.offset + node.trust * node.sign * best


@kernel
def _select(tree: Tree, index: int, exploration: float) -> int:
    """The action by an upper confidence bound, and of its outcomes the one that lags most."""
    node, edges = tree[0][index], tree[2]
    scale = exploration * math.sqrt(math.log(node.visits + 1.0))
    best, first, last, start = _WORST, 0, 0, node.first_edge + 0
    while start < node.last_edge:
        stop, mean, visits = _action_at(edges, start, node.last_edge)
        bound = node.sign * mean + scale / math.sqrt(visits + 1.0)
        if bound > best or last == 0:
            best, first, last = bound, start, stop
        start = stop
    chosen = first
    for other in range(first + 1, last):
        edge, rival = edges[chosen], edges[other]
        if rival.probability * (edge.visits + 1) > edge.probability * (rival.visits + 1):
            chosen = other
    node.visits += 1
    edges[chosen].visits += 1
    return chosen


@kernel
def _is_decided(tree: Tree, settings: Search) -> bool:
    node, edges = tree[0][0], tree[2]
    best, best_visits, second, second_visits, start = _WORST, 0, _WORST, 0, 0
    while start < node.last_edge:
        start, mean, visits = _action_at(edges, start, node.last_edge)
        if mean > best:
            best, best_visits, second, second_visits = mean, visits, best, best_visits
        elif mean > second:
            second, second_visits = mean, visits
    if second == _WORST:
        return True
    doubt = settings.exploration / math.sqrt(min(best_visits, second_visits) + 1.0)
    return best - second > settings.certainty * doubt
