"""`NETWORK+gumbel:N`: a policy network that plays with the search that `alphazero` trains with."""

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.search.gumbel import CONSIDERED, SearchResult, model_and_form, search_roots
from meeplezoo.agents.search.gumbel_tree import Roots, halving_schedule, tree_bytes
from meeplezoo.agents.search.ismcts import BYTES_OF_TREES
from meeplezoo.core.batch import Batch, Indices, as_version
from meeplezoo.core.streams import derive_all
from meeplezoo.models.networks import Network

_FIRST_LABEL = 1 << 40  # Clear of those that the tree derives from the same noise.


class GumbelAgent(Agent):
    def __init__(self, network: Network, name: str, simulations: int, best_move: bool) -> None:
        self.network, self.name = network, name
        self.simulations, self.best_move = simulations, best_move

    def act(self, decisions: Decisions) -> Indices:
        batch, games, noise = decisions.batch, decisions.games, decisions.noise
        at_once = max(1, BYTES_OF_TREES // tree_bytes(batch.rules, self.simulations))
        actions = np.empty(len(games), np.int64)
        for start in range(0, len(games), at_once):
            part = slice(start, start + at_once)
            actions[part] = self._search(batch, games[part], noise[part]).actions
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        found = self._search(decision.batch, decision.games, decision.noise)
        return Weighing(found.policy[0], float(found.values[0]), favourite=int(found.actions[0]))

    def _search(self, batch: Batch, games: Indices, noise: NDArray[np.uint64]) -> SearchResult:
        """All its chance is each decision's own noise, so the other games make no difference."""
        batch = as_version(batch, self.network.rules).holding(batch.states[games])
        actions = len(batch.rules.actions)
        gumbels = np.zeros((len(games), actions), np.float32)
        if not self.best_move or batch.rules.is_secret.any():  # A secret move must stay mixed.
            words = derive_all(noise[:, None], _FIRST_LABEL + np.arange(actions))
            gumbels[:] = -np.log(-np.log(((words >> np.uint64(12)) + 0.5) / 2.0**52))
        schedule = halving_schedule(self.simulations, CONSIDERED)
        roots = Roots(batch.states, noise, gumbels, schedule)
        model, form = model_and_form(self.network, batch, None)
        return search_roots(batch, roots, model, form, self.simulations)
