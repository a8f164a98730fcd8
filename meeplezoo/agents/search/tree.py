"""The tree of information-set MCTS (ISMCTS), as kernels over flat arrays.

Each simulation takes a determinization, in which all that the searching seat cannot see is
redrawn, and walks down from the root. A node stands for a sequence of actions together with the
seat to decide and its legal actions. So one action can lead to several nodes, as dice and hidden
cards fall, and every seat picks what is best for itself, in whatever order the seats decide.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.memory import copy_into
from meeplezoo.core.state import NO_ACTION, RUNNING, State, count_legal, next_legal
from meeplezoo.core.streams import derive

_NOTHING = -1
_NEVER_CAUGHT = 1 << 40
_EDGES_PER_NODE = 40
_DEEPEST = 256
_FIRST_PLAY_REDUCTION = 0.02

_NODE = np.dtype(
    [
        ("signature", np.uint64),
        ("sibling", np.int32),  # Another outcome of the same action.
        ("first_edge", np.int32),
        ("edge_count", np.int32),
        ("visits", np.int32),
        ("total", np.float32),  # Totals are for the seat that decides at the node.
        ("player", np.int32),
    ],
    align=True,
)
_EDGE = np.dtype(
    [
        ("action", np.int32),
        ("child", np.int32),
        ("visits", np.int32),
        ("total", np.float32),
        ("prior", np.float32),
    ],
    align=True,
)
_WALK = np.dtype(
    [
        ("node_count", np.int32),
        ("edge_count", np.int32),
        ("depth", np.int32),
        ("nodes", np.int32, (_DEEPEST,)),
        ("edges", np.int32, (_DEEPEST,)),
    ],
    align=True,
)


class Tree(NamedTuple):
    """As `allocate_trees` gives it, each array has one more axis in front: the trees."""

    nodes: Any
    edges: Any
    #: The path of the current simulation, and how many nodes and edges are in use.
    walk: Any


def _edge_room(rules: Rules, simulations: int) -> int:
    return simulations * _EDGES_PER_NODE + len(rules.actions)


def tree_bytes(rules: Rules, simulations: int) -> int:
    return _edge_room(rules, simulations) * _EDGE.itemsize + (simulations + 1) * _NODE.itemsize


def allocate_trees(rules: Rules, count: int, simulations: int) -> Tree:
    """Room for some empty trees."""
    return Tree(
        nodes=np.empty((count, simulations + 1), _NODE),
        edges=np.empty((count, _edge_room(rules, simulations)), _EDGE),
        walk=np.zeros(count, _WALK),
    )


def root_statistics(trees: Tree, actions: int) -> tuple[Any, Any]:
    """The first tree's visits and total values, by action."""
    nodes, edges, walk = trees.nodes[0], trees.edges[0], trees.walk[0]
    tried = edges[: nodes[0]["edge_count"] if walk["node_count"] else 0]
    visits = np.bincount(tried["action"], tried["visits"], actions)
    totals = np.bincount(tried["action"], tried["total"], actions)
    return visits, totals


def root_preferences(trees: Tree, actions: int) -> Any:
    """(trees, actions): the visits at each root, with the priors to break ties."""
    nodes, edges, _ = trees
    rows, columns = np.nonzero(np.arange(actions) < nodes[:, :1]["edge_count"])
    tried, preferences = edges[rows, columns], np.zeros((len(nodes), actions))
    preferences[rows, tried["action"]] = tried["visits"] + tried["prior"]
    return preferences


def selection_kernel(rules: Rules) -> Callable[..., None]:
    transitions = transitions_of(rules)
    resample, decide = transitions.resample, transitions.decide

    @kernel
    def select(tree: Tree, root: State, leaf: State, noise: Any, exploration: float) -> None:
        """Walk to a position that the tree does not hold, and leave it in `leaf`."""
        nodes, edges, walk = tree
        copy_into(leaf, root)
        resample(leaf, root.player, noise)
        walk.depth = 0
        node = 0 if walk.node_count else _NOTHING
        while node != _NOTHING:
            edge = _puct_choice(nodes[node], edges, exploration)
            walk.nodes[walk.depth], walk.edges[walk.depth] = node, edge
            walk.depth += 1
            decide(leaf, edges[edge].action)
            while leaf.status == RUNNING and count_legal(leaf) == 1:
                decide(leaf, next_legal(leaf, NO_ACTION))
            if leaf.status != RUNNING or walk.depth == _DEEPEST:
                return
            node, signature = edges[edge].child, _signature(leaf)
            while node != _NOTHING and nodes[node].signature != signature:
                node = nodes[node].sibling

    return select


@inline_kernel
def _signature(state: State) -> Any:
    signature = np.uint64(state.player)
    for word in range(len(state.legal)):
        signature = derive(signature, state.legal[word])
    return signature


@inline_kernel
def _puct_choice(node: Any, edges: Any, exploration: float) -> int:
    exploration_scale = exploration * math.sqrt(node.visits + 1)
    untried = node.total / max(node.visits, 1) - _FIRST_PLAY_REDUCTION
    best, best_score = node.first_edge, -math.inf
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        edge = edges[index]
        score = edge.total / edge.visits if edge.visits else untried
        score += exploration_scale * edge.prior / (1 + edge.visits)
        if score > best_score:
            best, best_score = index, score
    return best


@kernel
def expand(tree: Tree, leaf: State, logits: Any) -> None:
    """Add the end of the current walk as a node, if it is a decision and there is room."""
    nodes, edges, walk = tree
    width = count_legal(leaf)
    if width == 0 or walk.edge_count + width > len(edges) or walk.node_count == len(nodes):
        return
    node = nodes[walk.node_count]
    node.signature, node.player, node.sibling = _signature(leaf), leaf.player, _NOTHING
    node.first_edge, node.edge_count, node.visits, node.total = walk.edge_count, width, 0, 0
    if walk.depth > 0:
        parent = edges[walk.edges[walk.depth - 1]]
        node.sibling, parent.child = parent.child, walk.node_count
    walk.node_count += 1
    walk.edge_count += width

    action, highest, total = NO_ACTION, -math.inf, 0.0
    for index in range(node.first_edge, walk.edge_count):
        edge = edges[index]
        action = edge.action = next_legal(leaf, action)
        edge.child, edge.visits, edge.total = _NOTHING, 0, 0
        highest = max(highest, logits[action])
    for index in range(node.first_edge, walk.edge_count):
        edges[index].prior = math.exp(logits[edges[index].action] - highest)
        total += edges[index].prior
    for index in range(node.first_edge, walk.edge_count):
        edges[index].prior /= total


@kernel
def backpropagate(tree: Tree, values: Any) -> None:
    """Credit each decision of the current walk with the value for the seat that made it."""
    nodes, edges, walk = tree
    for depth in range(walk.depth):
        node, edge = nodes[walk.nodes[depth]], edges[walk.edges[depth]]
        node.visits += 1
        edge.visits += 1
        node.total += values[node.player]
        edge.total += values[node.player]


@kernel
def most_visited(tree: Tree) -> int:
    nodes, edges, _ = tree
    best = 0
    for index in range(nodes[0].edge_count):
        if edges[index].visits + edges[index].prior > edges[best].visits + edges[best].prior:
            best = index
    return edges[best].action


@kernel
def lead_in_visits(tree: Tree) -> int:
    """Of the root's most visited action over the next. An only action leads by any number."""
    nodes, edges, _ = tree
    most = second = -_NEVER_CAUGHT
    for index in range(nodes[0].edge_count):
        second = max(second, min(most, edges[index].visits))
        most = max(most, edges[index].visits)
    return most - second
