"""`NETWORK+gumbel:N`: the search that `alphazero` learns from, as a player."""

from collections.abc import Iterator

import numpy as np

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.network import infer, inference_mode
from meeplezoo.agents.search import gumbel_tree
from meeplezoo.agents.search.gumbel import SearchResult
from meeplezoo.agents.search.ismcts import checked_simulations
from meeplezoo.core.batch import Indices, require_same_game
from meeplezoo.core.errors import InputError
from meeplezoo.core.limits import require_memory
from meeplezoo.models.networks import Network, no_policy

_BYTES_OF_TREES = 128 << 20


class GumbelAgent(Agent):
    """It adds no Gumbel noise. A decision's own noise seeds its redrawn games, so its action does
    not depend on which other games are searched with it.
    """

    def __init__(self, network: Network, name: str, simulations: int) -> None:
        if not network.has_policy:
            raise no_policy("+gumbel:N")
        self.network, self.name = network, name
        self.simulations = checked_simulations(simulations)

    def act(self, decisions: Decisions) -> Indices:
        actions = np.empty(len(decisions.games), np.int64)
        for part in self._parts(len(actions)):
            actions[part] = self._search(decisions, part).actions
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        found = self._search(decision, next(self._parts(1)))
        return Weighing(
            probabilities=found.policy[0],
            value=float(found.values[0]),
            visits=found.visits[0],
            favourite=int(found.actions[0]),
        )

    def _parts(self, count: int) -> Iterator[slice]:
        """So that memory stays bounded."""
        each = gumbel_tree.tree_bytes(self.network.rules, self.simulations)
        require_memory(each, f"a search of {self.simulations:,} simulations")
        size = max(1, _BYTES_OF_TREES // each)
        return (slice(start, start + size) for start in range(0, count, size))

    def _search(self, decisions: Decisions, part: slice) -> SearchResult:
        network, rules, batch = self.network, self.network.rules, decisions.batch
        require_same_game(batch, rules)
        states = batch.states[decisions.games[part]]
        games, shape = len(states), (len(states), len(rules.actions))
        kernels = gumbel_tree.kernels_of(rules, network.hints, False)
        trees = gumbel_tree.allocate_trees(rules, games, self.simulations)
        roots = gumbel_tree.Roots(
            states=states,
            seeds=decisions.noise[part].copy(),
            gumbels=np.zeros(shape, np.float32),
            schedule=gumbel_tree.halving_schedule(self.simulations),
        )
        observations = np.empty((games, network.layout.size), np.int8)
        masks, faults = np.empty(shape, np.int8), np.zeros(games, np.bool_)
        with inference_mode(network):
            for simulation in range(-1, self.simulations):  # The first makes the roots.
                kernels.descend(batch.threads, games, roots, trees, simulation, observations, masks)
                logits, values = infer(network, observations, masks)
                kernels.back_up(batch.threads, games, trees, logits, values[:, None], faults)
                if faults.any():
                    raise InputError(f"the network of {self.name} gave NaN or an infinity")
        found = SearchResult(
            actions=np.zeros(games, np.int64),
            policy=np.zeros(shape, np.float32),
            values=np.zeros(games, np.float32),
            visits=np.zeros(shape, np.int32),
        )
        gumbel_tree.read_roots(batch.threads, games, roots, trees, tuple(found))
        return found
