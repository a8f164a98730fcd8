"""`NETWORK+search:N`: tree search in which a network judges one leaf of every game at once."""

import functools
from typing import Any

import numpy as np

from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.network import ask, thinking
from meeplezoo.agents.search.ismcts import MOST_SEATS, checked_simulations, groves
from meeplezoo.agents.search.tree import back_up, descender, grow, most_visited
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.threads import Sweep
from meeplezoo.core.memory import as_record, spare_array
from meeplezoo.core.state import RUNNING, reward
from meeplezoo.core.streams import derive_all
from meeplezoo.models.networks import Network

_EXPLORATION = 0.6
# A trained policy is too sure of itself to search with as it is.
_PRIOR_TEMPERATURE = 2.0


class GuidedSearchAgent(Agent):
    def __init__(self, network: Network, name: str, simulations: int) -> None:
        self.network = network
        self.name = name
        self.simulations = checked_simulations(simulations)

    def act(self, decisions: Decisions) -> Indices:
        batch = decisions.batch
        descend, learn = _sweeps(batch.rules)
        actions = np.empty(len(decisions.games), np.int64)
        for part, forest in groves(decisions, self.simulations):
            games, count = decisions.games[part], len(actions[part])
            leaves = Batch(batch.setup, count, 0, hints=self.network.hints, threads=batch.threads)
            for simulation in range(self.simulations + 1):  # The first only makes the root.
                noise = derive_all(decisions.noise[part], simulation)
                descend(
                    batch.threads,
                    count,
                    batch.states,
                    games,
                    noise,
                    forest,
                    leaves.states,
                    _EXPLORATION,
                )
                with thinking():
                    logits, values = ask(self.network, *leaves.observe())
                judged = logits / _PRIOR_TEMPERATURE, values
                learn(batch.threads, count, forest, leaves.states, judged, actions[part])
        return actions


@functools.cache
def _sweeps(rules: Rules) -> tuple[Sweep, Sweep]:
    dtype, descend = rules.state, descender(rules)

    @kernel
    def descend_trees(
        start: int,
        stop: int,
        states: Any,
        games: Any,
        noise: Any,
        forest: Any,
        leaves: Any,
        exploration: float,
    ) -> None:
        for index in range(start, stop):
            tree = forest[0][index], forest[1][index], forest[2][index]
            root, leaf = as_record(states[games[index]], dtype), as_record(leaves[index], dtype)
            descend(tree, root, leaf, noise[index], exploration)

    @kernel
    def learn_from_leaves(
        start: int, stop: int, forest: Any, leaves: Any, judged: Any, actions: Any
    ) -> None:
        values = spare_array(MOST_SEATS, 0.0)
        for index in range(start, stop):
            tree = forest[0][index], forest[1][index], forest[2][index]
            leaf, value = as_record(leaves[index], dtype), min(1.0, max(-1.0, judged[1][index]))
            for seat in range(leaf.num_players):
                if leaf.status != RUNNING:
                    values[seat] = reward(leaf, seat)
                else:  # The network judges the deciding seat; the others share the rest.
                    values[seat] = value if seat == leaf.player else -value / (leaf.num_players - 1)
            grow(tree, leaf, judged[0][index])
            back_up(tree, values)
            actions[index] = most_visited(tree)

    return Sweep(descend_trees, 64), Sweep(learn_from_leaves, 64)
