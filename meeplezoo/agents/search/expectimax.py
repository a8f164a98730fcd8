"""Best-first expectimax over a value network, as kernels.

An expansion tries every move from one position, each through its follow-up choices and its chance
outcomes, and has the network value where it ends. The next expansion is at the end of the most
promising line, with a bonus for lines that have been tried less. All values are the searching
seat's.

A tree is grown in one determinization: one guess at the hidden cards and at the dice to come. A
deep tree learns to count on that guess's luck, so a long search averages several smaller trees.

Where a game has no `force` of its own, a move's value is also a mean over several guesses at the
hidden parts. The tree goes on in one guess, and only what it adds to that guess's value counts.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.agents.search.chance import sampler_of
from meeplezoo.core.authoring.running import running
from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.lookahead import Search
from meeplezoo.core.memory import as_record, copy_into, spare_record
from meeplezoo.core.state import NO_ACTION, RUNNING, State, count_legal, is_legal, lead, next_legal
from meeplezoo.core.streams import derive
from meeplezoo.models.value.inputs import Evaluator
from meeplezoo.models.value.kernel import Weights

_WORST = -1e9
_NOTHING, _FINAL = -1, -2
_ROUNDING = 1e-4
#: An action's further outcomes share one edge, which holds their mean and is not searched on.
_EDGES_PER_ACTION = 37
_MOST_OUTCOMES = 1_000_000
_MOST_GUESSES = 64
_NEXT_TREE_LABEL = 1
_SAMPLES_AT_ROOT_FOR_ONE_BELOW = 16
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


class Tree(NamedTuple):
    """As `allocate_trees` gives it, each array has one more axis in front: the trees."""

    nodes: Any
    #: A row of bytes for each node.
    states: Any
    edges: Any
    #: The state that is being expanded, with its hidden parts drawn anew in each row but the first.
    guesses: Any
    #: The bytes of the evaluator's memory.
    memory: Any
    #: The counts of nodes and of edges in use.
    used: Any


def allocate_trees(rules: Rules, evaluator: Evaluator, count: int, search: Search) -> Tree:
    nodes, edges = _room(rules, search)
    return Tree(
        nodes=np.empty((count, nodes), NODE),
        states=np.empty((count, nodes, rules.state.itemsize), np.uint8),
        edges=np.empty((count, edges), EDGE),
        guesses=np.empty((count, _MOST_GUESSES, rules.state.itemsize), np.uint8),
        memory=np.empty((count, evaluator.memory.itemsize), np.uint8),
        used=np.empty((count, 8), np.int64),  # A cache line, which no other thread writes to.
    )


@inline_kernel
def tree_at(trees: Tree, index: int) -> Tree:
    return Tree(
        trees.nodes[index],
        trees.states[index],
        trees.edges[index],
        trees.guesses[index],
        trees.memory[index],
        trees.used[index],
    )


def tree_bytes(rules: Rules, search: Search) -> int:
    nodes, edges = _room(rules, search)
    return nodes * (NODE.itemsize + rules.state.itemsize) + edges * EDGE.itemsize


def _room(rules: Rules, search: Search) -> tuple[int, int]:
    nodes = search.nodes * search.expansions + _SPARE_NODES
    return nodes, _EDGES_PER_NODE * nodes + _EDGES_PER_ACTION * len(rules.actions)


class Kernels(NamedTuple):
    #: `value(state, seat, weights, memory)`, of a running or a finished game.
    value: Callable[..., float]
    #: `search(root, noise, weights, settings, tree, values, visits)` fills both by action.
    search: Callable[..., None]


@functools.cache
def kernels_of(rules: Rules, evaluator: Evaluator) -> Kernels:
    game, transitions, dtype = evaluator.lookahead, transitions_of(rules), rules.state
    payoff, is_settled, narrow, zero_sum = game.payoff, game.is_settled, game.narrow, game.zero_sum
    samples_chance, force = game.force is None, game.force or sampler_of(rules)
    skips, skip_others = game.skip_others is not None, game.skip_others or _search_others
    planner = running(rules).planner
    narrow, force, skip_others = planner(narrow), planner(force), planner(skip_others)
    decide, resample = transitions.decide, transitions.resample
    network_value, forget, memory_dtype = evaluator.value, evaluator.forget, evaluator.memory
    most_edges = _EDGES_PER_ACTION * len(rules.actions)
    after_streams = dtype.fields["decisions"][1]  # type: ignore[index]

    @kernel
    def value(state: State, seat: int, weights: Weights, memory: Any) -> float:
        # A truncated game too: if it went on in the network's mind, stalling could pay for ever.
        if state.status != RUNNING:
            result = weights.payoff_weight * payoff(state, seat)
            return result + weights.lead_weight * lead(state, seat)
        viewer = state.player if zero_sum else seat
        return network_value(state, viewer, weights, memory) * (1 if viewer == seat else -1)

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
            if force(trial, action, 0, False) < 1 - _ROUNDING:
                return
            force(state, action, 0, False)

    @kernel
    def draw_guesses(tree: Tree, origin: State, seat: int, samples: int) -> int:
        """How many there are: 1 where nothing is hidden."""
        count, differs = min(samples // count_legal(origin), _MOST_GUESSES), False
        for index in range(count):
            guess = as_record(tree.guesses[index], dtype)
            copy_into(guess, origin)
            if index > 0:
                resample(guess, seat, derive(origin.shuffles.counter, index))
                if not differs:
                    for byte in range(after_streams, tree.guesses.shape[1]):
                        differs |= tree.guesses[index, byte] != tree.guesses[0, byte]
        return count if differs else 1

    @kernel
    def mean_over_guesses(
        tree: Tree, guesses: int, forced: State, edge: Any, seat: int, weights: Weights
    ) -> float:
        """An action's outcomes share the guesses. NaN if none of its own allows the action."""
        share = math.ceil(guesses * edge.probability)
        state, total, count = spare_record(forced), 0.0, 0
        for index in range(edge.outcome * share, (edge.outcome + 1) * share):
            copy_into(state, as_record(tree.guesses[index % guesses], dtype))
            if edge.probability < 1:
                state.dice.counter = forced.dice.counter
                state.shuffles.counter = forced.shuffles.counter
            if is_legal(state, edge.action):
                play(state, edge.action)
                total += value(state, seat, weights, as_record(tree.memory, memory_dtype))
                count += 1
        return total / count

    @kernel
    def add_outcomes(
        tree: Tree, index: int, action: int, guesses: int, seat: int, weights: Weights
    ) -> None:
        nodes, states, edges, used = tree.nodes, tree.states, tree.edges, tree.used
        last_edge, covered = used[1] + _EDGES_PER_ACTION - 1, 0.0
        for outcome in range(_MOST_OUTCOMES):
            edge, state = edges[used[1]], as_record(states[used[0]], dtype)
            copy_into(state, as_record(states[index], dtype))
            probability = force(state, action, outcome, index == 0)
            if probability > 0:
                edge.action, edge.outcome, edge.probability = action, outcome, probability
                edge.visits, mean = 0, math.nan
                if guesses > 1:
                    mean = mean_over_guesses(tree, guesses, state, edge, seat, weights)
                play(state, action)
                edge.child = _NOTHING if state.status == RUNNING else _FINAL
                has_room = used[0] + 1 < len(nodes) and used[1] < last_edge
                if state.status == RUNNING and not is_settled(state) and has_room:
                    _link(tree, index, used[1], 1.0, 0.0)
                elif math.isnan(mean):
                    edge.value = value(state, seat, weights, as_record(tree.memory, memory_dtype))
                else:
                    edge.value = mean
                if used[1] > last_edge:
                    _fold_into(edges[last_edge], edge)
                else:
                    used[1] += 1
                covered += probability
                if covered > 1 - min(_ROUNDING, probability / 2):
                    return
        raise InputError("force must give probabilities that add up to 1 within a million outcomes")

    @kernel
    def expand(tree: Tree, first: int, seat: int, weights: Weights, samples: int) -> None:
        """The newest node, and the follow-up choices that it leads to."""
        nodes, edges, used = tree.nodes, tree.edges, tree.used
        index = first
        while index < used[0]:
            node, origin = nodes[index], as_record(tree.states[index], dtype)
            if used[1] + most_edges >= len(edges):  # No room: take the position as it stands.
                edge = edges[node.parent_edge]
                edge.value = value(origin, seat, weights, as_record(tree.memory, memory_dtype))
                edge.child = _FINAL
            else:
                node.first_edge, node.visits = used[1], 0
                node.sign = 1 if origin.player == seat else -1
                guesses = draw_guesses(tree, origin, seat, samples) if samples_chance else 1
                action = next_legal(origin, NO_ACTION)
                while action != NO_ACTION:
                    add_outcomes(tree, index, action, guesses, seat, weights)
                    action = next_legal(origin, action)
                node.last_edge = used[1]
            index += 1
        for index in range(used[0] - 1, first, -1):
            if edges[nodes[index].parent_edge].child != _FINAL:
                _back_up(tree, index)

    @kernel
    def deepen(tree: Tree, seat: int, weights: Weights, settings: Search) -> None:
        edges, index = tree.edges, 0
        chosen = _select(tree, index, settings.exploration)
        while edges[chosen].child >= 0:
            index = edges[chosen].child
            chosen = _select(tree, index, settings.exploration)
        edge, state = edges[chosen], as_record(tree.states[tree.used[0]], dtype)
        if edge.child == _FINAL:
            return
        copy_into(state, as_record(tree.states[index], dtype))
        force(state, edge.action, edge.outcome, index == 0)
        play(state, edge.action)
        expected, is_skipping = edge.value, skips and state.player != seat
        if is_skipping:
            skip_others(state, seat)
            if state.status != RUNNING:
                edge.child = _FINAL
                return
        if is_skipping or samples_chance:
            # A control variate: only what the search adds to the network's value counts, so the
            # luck of a guess, and the mistakes of the others' quick moves, cancel.
            expected = value(state, seat, weights, as_record(tree.memory, memory_dtype))
        narrow(state, False)
        optimism = settings.optimism if state.player == seat else -settings.optimism
        offset = edge.value - settings.trust * expected - optimism
        _link(tree, index, chosen, settings.trust, offset)
        index = edge.child
        expand(tree, index, seat, weights, settings.samples // _SAMPLES_AT_ROOT_FOR_ONE_BELOW)
        while index > 0:
            _back_up(tree, index)
            index = tree.nodes[index].parent

    @kernel
    def grow_tree(
        root: State, noise: Any, weights: Weights, settings: Search, tree: Tree, expansions: int
    ) -> None:
        """In one determinization, which `noise` picks."""
        nodes, edges, used = tree.nodes, tree.edges, tree.used
        state = as_record(tree.states[0], dtype)
        copy_into(state, root)
        resample(state, root.player, noise)
        narrow(state, True)
        used[0], used[1] = 1, 0
        expand(tree, 0, root.player, weights, settings.samples)
        for _ in range(1, expansions):
            is_full = used[0] + 2 > len(nodes) or used[1] + most_edges >= len(edges)
            if is_full or _is_decided(tree, settings):
                break
            deepen(tree, root.player, weights, settings)

    @kernel
    def search(
        root: State,
        noise: Any,
        weights: Weights,
        settings: Search,
        tree: Tree,
        values: Any,
        visits: Any,
    ) -> None:
        for action in range(len(values)):
            values[action], visits[action] = -np.inf, 0
        forget(as_record(tree.memory, memory_dtype))
        count = _number_of_trees(settings)
        for number in range(count):
            expansions = (settings.expansions + number) // count
            grow_tree(root, noise, weights, settings, tree, expansions)
            _add_to_means(tree, number + 1, values, visits)
            if _lead_of_best(values) > settings.certainty * settings.exploration / (number + 1):
                break
            noise = derive(noise, _NEXT_TREE_LABEL)

    return Kernels(value, search)


@inline_kernel
def _number_of_trees(settings: Search) -> int:
    return max(1, min(settings.expansions, int(settings.spread * math.sqrt(settings.expansions))))


@kernel
def _add_to_means(tree: Tree, trees_so_far: int, values: Any, visits: Any) -> None:
    start, stop = 0, tree.nodes[0].last_edge
    while start < stop:
        action = tree.edges[start].action
        start, value, new_visits = _action_at(tree.edges, start, stop)
        visits[action] += new_visits
        if values[action] == -np.inf:
            values[action] = value
        else:
            values[action] += (value - values[action]) / trees_so_far


@kernel
def _lead_of_best(values: Any) -> float:
    best = second = _WORST
    for action in range(len(values)):
        second = max(second, min(best, values[action]))
        best = max(best, values[action])
    return best - second


@inline_kernel
def _fold_into(shared: Any, edge: Any) -> None:
    shared.child = _FINAL
    shared.probability += edge.probability
    shared.value += (edge.value - shared.value) * edge.probability / shared.probability


@kernel
def _search_others(state: State, seat: int) -> None:
    """Stands in for `skip_others`, and is never reached."""


@inline_kernel
def _link(tree: Tree, parent: int, edge: int, trust: float, offset: float) -> None:
    """Make a node of the state in the first free row."""
    nodes, edges, used = tree.nodes, tree.edges, tree.used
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
    node, edges = tree.nodes[index], tree.edges
    best, start = _WORST, node.first_edge + 0
    while start < node.last_edge:
        start, mean, _ = _action_at(edges, start, node.last_edge)
        best = max(best, node.sign * mean)
    edges[node.parent_edge].value = node.offset + node.trust * node.sign * best


@kernel
def _select(tree: Tree, index: int, exploration: float) -> int:
    """The action by an upper confidence bound, and of its outcomes the one that lags most."""
    node, edges = tree.nodes[index], tree.edges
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
    node, edges = tree.nodes[0], tree.edges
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
