"""`NETWORK+search:N`: ISMCTS in which a network evaluates one leaf of every game at once."""

import functools
from typing import Any

from meeplezoo.agents.network import infer_games
from meeplezoo.agents.search.certainty import checked_choices
from meeplezoo.agents.search.ismcts import MOST_SEATS, TreeSearchAgent
from meeplezoo.agents.search.tree import (
    Tree,
    backpropagate,
    expand,
    root_preferences,
    selection_kernel,
)
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record, spare_array
from meeplezoo.core.state import RUNNING, reward
from meeplezoo.core.streams import derive_all
from meeplezoo.models.networks import Network

_EXPLORATION = 0.6
# A trained policy is too sure of itself to search with as it is.
_PRIOR_TEMPERATURE = 2.0


class GuidedSearchAgent(TreeSearchAgent):
    def __init__(self, network: Network, name: str, simulations: int) -> None:
        super().__init__(name, simulations)
        self.network = network

    def search(
        self, batch: Batch, games: Indices, noise: Any, trees: Tree, actions: Indices
    ) -> None:
        select, update = _kernels(batch.rules)
        threads, count = batch.threads, len(games)
        leaves = Batch(batch.setup, len(games), 0, threads=batch.threads)
        for simulation in range(self.simulations + 1):  # The first only makes the root.
            own_noise = derive_all(noise, simulation)
            select(
                threads, count, batch.states, games, own_noise, trees, leaves.states, _EXPLORATION
            )
            logits, values, _ = infer_games(self.network, leaves)
            update(threads, count, trees, leaves.states, logits / _PRIOR_TEMPERATURE, values)
        preferences = root_preferences(trees, len(batch.rules.actions))
        actions[:] = checked_choices(batch, games, noise, preferences, self.simulations)


@functools.cache
def _kernels(rules: Rules) -> tuple[ParallelKernel, ParallelKernel]:
    dtype, select = rules.state, selection_kernel(rules)

    @kernel
    def select_leaves(
        start: int,
        stop: int,
        states: Any,
        games: Any,
        noise: Any,
        trees: Tree,
        leaves: Any,
        exploration: float,
    ) -> None:
        for index in range(start, stop):
            tree = Tree(trees.nodes[index], trees.edges[index], trees.walk[index])
            root, leaf = as_record(states[games[index]], dtype), as_record(leaves[index], dtype)
            select(tree, root, leaf, noise[index], exploration)

    @kernel
    def expand_leaves(
        start: int, stop: int, trees: Tree, leaves: Any, logits: Any, estimates: Any
    ) -> None:
        values = spare_array(MOST_SEATS, 0.0)
        for index in range(start, stop):
            tree = Tree(trees.nodes[index], trees.edges[index], trees.walk[index])
            leaf = as_record(leaves[index], dtype)
            value = min(1.0, max(-1.0, estimates[index]))
            for seat in range(leaf.num_players):
                if leaf.status != RUNNING:
                    values[seat] = reward(leaf, seat)
                else:  # The network judges the deciding seat; the others share the rest.
                    values[seat] = value if seat == leaf.player else -value / (leaf.num_players - 1)
            expand(tree, leaf, logits[index])
            backpropagate(tree, values)

    return ParallelKernel(select_leaves, 64), ParallelKernel(expand_leaves, 64)
