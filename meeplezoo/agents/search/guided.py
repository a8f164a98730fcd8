"""`NETWORK+search:N`: ISMCTS in which a network evaluates one leaf of every game at once."""

import functools
from typing import Any

import numpy as np

from meeplezoo.agents.network import infer_games
from meeplezoo.agents.search.certainty import checked_choices
from meeplezoo.agents.search.ismcts import MOST_SEATS, TreeSearchAgent
from meeplezoo.agents.search.tree import (
    Tree,
    backpropagate,
    expand,
    lead_in_visits,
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
        self,
        batch: Batch,
        games: Indices,
        noise: Any,
        trees: Tree,
        actions: Indices,
        stops_early: bool,
    ) -> None:
        select, update = _kernels(batch.rules)
        leaves = Batch(batch.setup, len(games), 0, threads=batch.threads)
        rows, leads = np.arange(len(games)), np.empty(len(games), np.int64)
        for simulation in range(self.simulations + 1):  # The first only makes the root.
            question = batch.states, games, derive_all(noise, simulation), rows
            found = leaves.holding(leaves.states[: len(rows)])
            select(batch.threads, len(rows), question, trees, found.states, _EXPLORATION)
            logits, values, _ = infer_games(self.network, found)
            answer = found.states, logits / _PRIOR_TEMPERATURE, values
            update(batch.threads, len(rows), rows, trees, answer, leads)
            if stops_early:  # Where no other action can catch up any more.
                rows = rows[leads[rows] <= self.simulations - simulation]
            if not len(rows):
                break
        preferences = root_preferences(trees, len(batch.rules.actions))
        actions[:] = checked_choices(batch, games, noise, preferences, self.simulations)


@functools.cache
def _kernels(rules: Rules) -> tuple[ParallelKernel, ParallelKernel]:
    dtype, select = rules.state, selection_kernel(rules)

    @kernel
    def select_leaves(
        start: int, stop: int, question: Any, trees: Tree, leaves: Any, exploration: float
    ) -> None:
        states, games, noise, rows = question
        for index in range(start, stop):
            row = rows[index]
            tree = Tree(trees.nodes[row], trees.edges[row], trees.walk[row])
            root, leaf = as_record(states[games[row]], dtype), as_record(leaves[index], dtype)
            select(tree, root, leaf, noise[row], exploration)

    @kernel
    def expand_leaves(
        start: int, stop: int, rows: Any, trees: Tree, answer: Any, leads: Any
    ) -> None:
        (leaves, logits, estimates), values = answer, spare_array(MOST_SEATS, 0.0)
        for index in range(start, stop):
            row = rows[index]
            tree = Tree(trees.nodes[row], trees.edges[row], trees.walk[row])
            leaf = as_record(leaves[index], dtype)
            value = min(1.0, max(-1.0, estimates[index]))
            for seat in range(leaf.num_players):
                if leaf.status != RUNNING:
                    values[seat] = reward(leaf, seat)
                else:  # The network judges the deciding seat; the others share the rest.
                    values[seat] = value if seat == leaf.player else -value / (leaf.num_players - 1)
            expand(tree, leaf, logits[index])
            backpropagate(tree, values)
            leads[row] = lead_in_visits(tree)

    return ParallelKernel(select_leaves, 64), ParallelKernel(expand_leaves, 64)
