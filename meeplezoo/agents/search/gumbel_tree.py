"""The tree of Gumbel AlphaZero's search (Danihelka and others, 2022), as kernels.

Each simulation redraws all that the searching seat cannot see, and walks down from the root. A node
is what one seat knows: the public actions since the root, and its own actions and observations on
the way. So luck branches the tree, no seat chooses by another's secrets, and seats may decide in
any order. In a game that hides nothing, a node that no luck led to keeps its state, and a walk
plays only the moves after the last such node.

Where a seat must guess a secret move, any fixed choice by it or by the mover would be found out and
exploited. There both nodes "mix": they draw their actions from a policy that leans only slowly from
the prior to the better actions. This is smooth fictitious play, whose mean tends to an equilibrium.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.forms import FLAT, Form
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record, copy_into, spare_array
from meeplezoo.core.state import (
    NO_ACTION,
    RUNNING,
    State,
    count_legal,
    next_legal,
    reward,
    write_mask,
)
from meeplezoo.core.streams import derive, derive_all, scaled

# The paper's sigma: values from 0 to 1, times _VALUE_SCALE * (_FIRST_VISITS + the most visits).
_VALUE_SCALE, _FIRST_VISITS = 0.1, 50
# In a node that mixes, values count this times the logarithm of its visits. With more, an action
# that was unlucky at first might never be tried again.
_MIXING_SCALE = 0.5
_MIXING_LABEL, _DRAW_STEPS = 1 << 32, 1 << 30
_NOTHING = -1
_LOWEST_LOGIT, _LOWEST_PRIOR = np.float32(-1e4), np.float32(1e-30)
_MINUS_INFINITY = np.float32(-math.inf)
# A thread must be woken after each call of the model, which a few small games do not repay.
_GAMES_PER_THREAD, _OBSERVED_PER_THREAD = 48, 32_000

_NODE = np.dtype(
    [
        ("key", np.uint64),
        ("next_in_bucket", np.int32),
        ("first_edge", np.int32),
        ("last_edge", np.int32),
        ("player", np.int32),
        ("value", np.float32),  # The model's. Values are the deciding seat's.
        ("likeliest_edge", np.int32),
        ("visits", np.int32),
        ("most_visits", np.int32),  # Of any one edge.
        # Sums over the edges that were tried: of their priors, and of priors times values.
        ("tried_prior", np.float64),
        ("tried_value", np.float64),
        ("route", np.uint32),  # Of the walk that made it.
        ("mixes", np.bool_),
    ],
    align=True,
)
_EDGE = np.dtype(
    [
        ("action", np.int32),
        ("visits", np.int32),
        ("value", np.float32),
        ("logit", np.float32),
        ("prior", np.float32),
        ("child", np.int32),  # If it keeps its state.
    ]
)
_WALK = np.dtype(
    [
        ("key", np.uint64),  # Of the node that the walk's end will be.
        ("route", np.uint32),  # A hash of its secret actions.
        ("depth", np.int32),
        ("node_count", np.int32),
        ("edge_count", np.int32),
    ],
    align=True,
)


class Trees(NamedTuple):
    """Each array's first axis is the games."""

    nodes: NDArray[Any]
    edges: NDArray[Any]
    #: A hash table of the nodes: the first in each bucket.
    buckets: NDArray[np.int32]
    walks: NDArray[Any]
    #: The node and the edge of each step of the current walk.
    paths: NDArray[np.int32]
    #: The bytes of the state at the walk's end.
    leaves: NDArray[np.uint8]
    #: Those of each node that keeps its state.
    states: NDArray[np.uint8]
    #: Room for a number for each of a node's edges.
    scores: NDArray[np.float32]


class Roots(NamedTuple):
    states: NDArray[np.uint8]
    seeds: NDArray[np.uint64]
    #: (games, actions)
    gumbels: NDArray[np.float32]
    #: From `halving_schedule`.
    schedule: NDArray[np.int32]


def tree_bytes(rules: Rules, simulations: int) -> int:
    node = _NODE.itemsize + len(rules.actions) * _EDGE.itemsize + 3 * np.int32().itemsize
    return (simulations + 1) * (node + _kept_bytes(rules)) + rules.state.itemsize


def _kept_bytes(rules: Rules) -> int:
    return 0 if rules.hides_state else rules.state.itemsize


def allocate_trees(rules: Rules, games: int, simulations: int) -> Trees:
    nodes, actions = simulations + 1, len(rules.actions)
    return Trees(
        nodes=np.empty((games, nodes), _NODE),
        edges=np.empty((games, nodes * actions), _EDGE),
        buckets=np.full((games, nodes), _NOTHING, np.int32),
        walks=np.zeros(games, _WALK),
        paths=np.empty((games, nodes, 2), np.int32),
        leaves=np.empty((games, rules.state.itemsize), np.uint8),
        states=np.empty((games, nodes, _kept_bytes(rules)), np.uint8),
        scores=np.empty((games, actions), np.float32),
    )


@functools.lru_cache(maxsize=8)
def halving_schedule(simulations: int, most_considered: int) -> NDArray[np.int32]:
    """(actions considered, simulations): the visits so far of the action that is tried next."""
    schedule = np.tile(np.arange(simulations, dtype=np.int32), (most_considered + 1, 1))
    for considered in range(2, most_considered + 1):
        phases, left, visits = math.ceil(math.log2(considered)), considered, 0
        order: list[int] = []
        while len(order) < simulations:
            for _ in range(max(1, simulations // (phases * left))):
                order += [visits] * left
                visits += 1
            left = max(2, left // 2)
        schedule[considered] = order[:simulations]
    return schedule


class Kernels(NamedTuple):
    #: `descend(roots, trees, simulation, observations, masks)` finds each game's next leaf.
    descend: ParallelKernel
    #: `back_up(trees, logits, values, faults)` takes the model's answer for those leaves.
    back_up: ParallelKernel


@functools.cache
def kernels_of(rules: Rules, form: Form) -> Kernels:
    transitions, dtype, size = transitions_of(rules), rules.state, rules.observation.size
    resample, decide = transitions.resample, transitions.decide
    observe_flat, observe = transitions.observe[FLAT], transitions.observe[form]
    most_seats = rules.state["scores"].shape[0]
    factors = derive_all(0, np.arange(size)).astype(np.uint32)
    is_secret, has_secrets = rules.is_secret, bool(rules.is_secret.any())
    keeps_states = not rules.hides_state

    @kernel
    def digest(state: State) -> Any:
        """Of what the deciding seat sees, its legal actions included."""
        seen, total = spare_array(size, np.int8(0)), np.uint32(0)
        observe_flat(state, state.player, seen)
        for entry in range(size):
            total = np.uint32(total + np.uint32(seen[entry]) * factors[entry])
        word = derive(total, state.player)
        for index in range(len(state.legal)):
            word = derive(word, state.legal[index])
        return word

    @kernel
    def start_mixing(trees: Trees, game: int, node: int) -> None:
        """For a node that its seat cannot tell the way to, and those that chose the way."""
        guesser = trees.nodes[game, node]
        guesser.mixes = True
        for step in range(trees.walks[game].depth):
            mover = trees.nodes[game, trees.paths[game, step, 0]]
            action = trees.edges[game, trees.paths[game, step, 1]].action
            mover.mixes |= mover.player != guesser.player and is_secret[action]

    @inline_kernel
    def walk_down(roots: Roots, trees: Trees, game: int, simulation: int) -> None:
        root, leaf = as_record(roots.states[game], dtype), as_record(trees.leaves[game], dtype)
        walk, edges, node = trees.walks[game], trees.edges[game], 0
        if has_secrets and trees.nodes[game, node].mixes:
            edge = _draw_edge(roots, trees, game, node, simulation)
        else:
            edge = _choose_at_root(roots, trees, game, simulation)
        # The nth visits of all actions meet the same luck, so the luckiest does not look best.
        luck = derive(roots.seeds[game], edges[edge].visits)
        while keeps_states and edges[edge].child != _NOTHING:
            trees.paths[game, walk.depth, 0], trees.paths[game, walk.depth, 1] = node, edge
            walk.depth += 1
            node = edges[edge].child
            edge = _choose_below_root(trees.nodes[game, node], edges, trees.scores[game])
        copy_into(leaf, as_record(trees.states[game, node], dtype) if node else root)
        resample(leaf, root.player, luck)
        dice, shuffles = leaf.dice.counter, leaf.shuffles.counter
        seen_by_all, seen_by = np.uint64(node), spare_array(most_seats, np.uint64(0))
        for seat in range(most_seats):
            seen_by[seat] = 0
        while True:
            trees.paths[game, walk.depth, 0], trees.paths[game, walk.depth, 1] = node, edge
            walk.depth += 1
            action = edges[edge].action
            if has_secrets and is_secret[action]:
                seen_by[leaf.player] = derive(seen_by[leaf.player], action)
                walk.route = np.uint32(derive(walk.route, action))
            else:
                seen_by_all = derive(seen_by_all, action)
            decide(leaf, action)
            while leaf.status == RUNNING and count_legal(leaf) == 1:
                decide(leaf, next_legal(leaf, NO_ACTION))
            if leaf.status != RUNNING:
                return
            if keeps_states and (leaf.dice.counter, leaf.shuffles.counter) == (dice, shuffles):
                edges[edge].child, walk.key = walk.node_count, luck + np.uint64(walk.node_count)
                copy_into(as_record(trees.states[game, walk.node_count], dtype), leaf)
                return
            seen_by[leaf.player] = derive(seen_by[leaf.player], digest(leaf))
            walk.key = derive(seen_by_all, seen_by[leaf.player])
            node = _find(trees, game, walk.key)
            if node == _NOTHING:
                return
            if has_secrets and trees.nodes[game, node].route != walk.route:
                start_mixing(trees, game, node)
            if has_secrets and trees.nodes[game, node].mixes:
                edge = _draw_edge(roots, trees, game, node, simulation)
            else:
                edge = _choose_below_root(trees.nodes[game, node], edges, trees.scores[game])

    @kernel
    def descend(
        start: int,
        stop: int,
        roots: Roots,
        trees: Trees,
        simulation: int,
        observations: Any,
        masks: Any,
    ) -> None:
        for game in range(start, stop):
            root, leaf = as_record(roots.states[game], dtype), as_record(trees.leaves[game], dtype)
            trees.walks[game].depth, trees.walks[game].route = 0, 0
            if trees.walks[game].node_count:
                walk_down(roots, trees, game, simulation)
            else:
                copy_into(leaf, root)
            observe(leaf, leaf.player, observations[game])
            write_mask(leaf, leaf.player, masks[game])
            if leaf.status != RUNNING:  # The answer is ignored, but a softmax needs one action.
                masks[game, 0] = 1

    @kernel
    def back_up(start: int, stop: int, trees: Trees, logits: Any, values: Any, faults: Any) -> None:
        by_seat = spare_array(most_seats, 0.0)
        for game in range(start, stop):
            leaf = as_record(trees.leaves[game], dtype)
            _values_by_seat(leaf, values[game], by_seat)
            if leaf.status == RUNNING:
                faults[game] = not _expand(trees, game, leaf, logits[game], by_seat)
            for step in range(trees.walks[game].depth):
                node = trees.nodes[game, trees.paths[game, step, 0]]
                _visit(node, trees.edges[game, trees.paths[game, step, 1]], by_seat[node.player])

    grain = max(_GAMES_PER_THREAD, _OBSERVED_PER_THREAD // size)
    return Kernels(ParallelKernel(descend, grain), ParallelKernel(back_up, 4 * grain))


@inline_kernel
def _values_by_seat(leaf: State, values: Any, by_seat: Any) -> None:
    for seat in range(leaf.num_players):
        if leaf.status != RUNNING:
            by_seat[seat] = reward(leaf, seat)
        elif len(values) > 1:
            by_seat[seat] = values[(seat - leaf.player) % leaf.num_players]
        elif seat == leaf.player:
            by_seat[seat] = values[0]
        else:  # Rewards sum to zero.
            by_seat[seat] = -values[0] / (leaf.num_players - 1)


@inline_kernel
def _find(trees: Trees, game: int, key: Any) -> int:
    node = trees.buckets[game, key % np.uint64(trees.buckets.shape[1])]
    while node != _NOTHING and trees.nodes[game, node].key != key:
        node = trees.nodes[game, node].next_in_bucket
    return node


@inline_kernel
def _expand(trees: Trees, game: int, leaf: State, logits: Any, by_seat: Any) -> bool:
    """Make a node of the walk's end. False if the model's numbers cannot be used."""
    walk = trees.walks[game]
    node, bucket = trees.nodes[game, walk.node_count], walk.key % np.uint64(trees.buckets.shape[1])
    node.key, node.player, node.value = walk.key, leaf.player, by_seat[leaf.player]
    node.visits, node.most_visits, node.tried_prior, node.tried_value = 0, 0, 0, 0
    node.route, node.mixes = walk.route, False
    node.next_in_bucket, trees.buckets[game, bucket] = trees.buckets[game, bucket], walk.node_count
    node.first_edge, node.last_edge = walk.edge_count, walk.edge_count + count_legal(leaf)
    walk.node_count += 1
    walk.edge_count = node.last_edge

    edges = trees.edges[game, node.first_edge : node.last_edge]
    action, likeliest, highest = NO_ACTION, 0, _MINUS_INFINITY
    for index in range(len(edges)):
        action = next_legal(leaf, action)
        edges[index].action, edges[index].visits, edges[index].value = action, 0, 0
        edges[index].child = _NOTHING
        if logits[action] > highest:
            likeliest, highest = index, logits[action]
    node.likeliest_edge, total = node.first_edge + likeliest, np.float32(0)
    for edge in edges:
        logit = logits[edge.action] - highest
        edge.logit, edge.prior = max(logit, _LOWEST_LOGIT), math.exp(logit)
        total += edge.prior
    for edge in edges:
        edge.prior = max(edge.prior / total, _LOWEST_PRIOR)
    for seat in range(leaf.num_players):
        total += np.float32(by_seat[seat])
    return math.isfinite(total)


@inline_kernel
def _visit(node: Any, edge: Any, value: float) -> None:
    node.tried_prior += edge.prior * (edge.visits == 0)
    node.visits += 1
    edge.visits += 1
    node.most_visits = max(node.most_visits, edge.visits)
    before = np.float64(edge.value)
    edge.value += (value - before) / edge.visits
    node.tried_value += edge.prior * (edge.value - before)


@inline_kernel
def _untried_value(node: Any) -> Any:
    """What an untried action is taken to be worth: the model's value, and then the tried ones'."""
    if node.visits == 0:
        return node.value
    mean = node.tried_value / node.tried_prior
    return np.float32((node.value + node.visits * mean) / (node.visits + 1))


@inline_kernel
def _completed_value(edge: Any, untried: Any) -> Any:
    return edge.value + untried * np.float32(edge.visits == 0)  # A branch would be unpredictable.


@inline_kernel
def _improve_logits(node: Any, edges: Any, scores: Any) -> None:
    """Write each edge's logit plus its scaled, completed value."""
    untried, lowest, highest = _untried_value(node), -_MINUS_INFINITY, _MINUS_INFINITY
    for index in range(len(edges)):
        scores[index] = _completed_value(edges[index], untried)
        lowest, highest = min(lowest, scores[index]), max(highest, scores[index])
    # Not below the rounding of a float32, which is no difference between two actions.
    scale = _VALUE_SCALE * (_FIRST_VISITS + node.most_visits) / max(highest - lowest, 1e-4)
    for index in range(len(edges)):
        scores[index] = edges[index].logit + np.float32(scale) * (scores[index] - lowest)


@inline_kernel
def _softmax(scores: Any, count: int) -> None:
    highest, total = scores[0], np.float32(0)
    for index in range(count):
        highest = max(highest, scores[index])
    for index in range(count):
        scores[index] = math.exp(scores[index] - highest)
        total += scores[index]
    for index in range(count):
        scores[index] /= total


@inline_kernel
def _best_with_visits(edges: Any, scores: Any, gumbels: Any, visits: int) -> int:
    best, best_score = 0, _MINUS_INFINITY
    for index in range(len(edges)):
        score = scores[index] + gumbels[edges[index].action]
        if (edges[index].visits == visits) & (score > best_score):
            best, best_score = index, score
    return best


@inline_kernel
def _choose_at_root(roots: Roots, trees: Trees, game: int, simulation: int) -> int:
    root, scores = trees.nodes[game, 0], trees.scores[game]
    edges = trees.edges[game, : root.last_edge]
    _improve_logits(root, edges, scores)
    visits = roots.schedule[min(len(edges), len(roots.schedule) - 1), simulation]
    return _best_with_visits(edges, scores, roots.gumbels[game], visits)


@inline_kernel
def _choose_below_root(node: Any, all_edges: Any, scores: Any) -> int:
    """The action whose visits lag furthest behind the improved policy."""
    if node.visits == 0:
        return node.likeliest_edge
    edges = all_edges[node.first_edge : node.last_edge]
    _improve_logits(node, edges, scores)
    _softmax(scores, len(edges))
    best, best_lag, share = 0, _MINUS_INFINITY, np.float32(1 / (node.visits + 1))
    for index in range(len(edges)):
        lag = scores[index] - np.float32(edges[index].visits) * share
        if lag > best_lag:
            best, best_lag = index, lag
    return node.first_edge + best


@kernel
def _mixing_logits(node: Any, edges: Any, scores: Any) -> None:
    """Values are not stretched as in `_improve_logits`, which would make much of mere noise."""
    untried, scale = _untried_value(node), _MIXING_SCALE * math.log(1 + node.visits)
    for index in range(len(edges)):
        scores[index] = edges[index].logit + scale * _completed_value(edges[index], untried)


@kernel
def _draw_edge(roots: Roots, trees: Trees, game: int, index: int, simulation: int) -> int:
    node, scores = trees.nodes[game, index], trees.scores[game]
    edges = trees.edges[game, node.first_edge : node.last_edge]
    _mixing_logits(node, edges, scores)
    _softmax(scores, len(edges))
    noise = derive(derive(roots.seeds[game], simulation), _MIXING_LABEL + index)
    left = scaled(noise, _DRAW_STEPS) / _DRAW_STEPS
    for edge in range(len(edges)):
        left -= scores[edge]
        if left < 0:
            return node.first_edge + edge
    return node.likeliest_edge  # The shares were rounded down.


@inline_kernel
def _best_of_all(edges: Any, scores: Any, gumbels: Any) -> int:
    best, best_score = 0, _MINUS_INFINITY
    for index in range(len(edges)):
        score = scores[index] + gumbels[edges[index].action]
        if score > best_score:
            best, best_score = index, score
    return best


@kernel
def _read_roots(start: int, stop: int, roots: Roots, trees: Trees, results: Any) -> None:
    actions, policy, values, visits = results
    for game in range(start, stop):
        if trees.walks[game].node_count:
            root, scores = trees.nodes[game, 0], trees.scores[game]
            edges = trees.edges[game, : root.last_edge]
            if root.mixes:
                _mixing_logits(root, edges, scores)
                best = _best_of_all(edges, scores, roots.gumbels[game])
            else:
                _improve_logits(root, edges, scores)
                best = _best_with_visits(edges, scores, roots.gumbels[game], root.most_visits)
            actions[game], untried = edges[best].action, _untried_value(root)
            _softmax(scores, len(edges))
            for index, edge in enumerate(edges):
                policy[game, edge.action], visits[game, edge.action] = scores[index], edge.visits
                # A mix is worth the mean of its walks: a policy fitted to them would flatter it.
                share = np.float32(edge.visits / root.visits) if root.mixes else scores[index]
                values[game] += share * _completed_value(edge, untried)


#: `read_roots(roots, trees, results)` fills zeroed actions, policy, values and visits.
read_roots = ParallelKernel(_read_roots, 1024)
