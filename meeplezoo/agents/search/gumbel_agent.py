"""`NETWORK+gumbel:N`: a policy network that plays with the search that `alphazero` trains with."""

import numpy as np

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.decisions import part_of
from meeplezoo.agents.search.gumbel import CONSIDERED, SearchResult, model_and_form, search_roots
from meeplezoo.agents.search.gumbel_tree import Roots, halving_schedule, tree_bytes
from meeplezoo.core.batch import Indices, as_version
from meeplezoo.core.streams import derive_all
from meeplezoo.models.networks import Network

_BYTES_OF_TREES = 1 << 27
_FIRST_LABEL = 1 << 40  # Clear of those that the tree derives from the same noise.


class GumbelAgent(Agent):
    def __init__(self, network: Network, name: str, simulations: int, best_move: bool) -> None:
        self.network, self.name = network, name
        self.simulations, self.best_move = simulations, best_move

    def act(self, decisions: Decisions) -> Indices:
        at_once = max(1, _BYTES_OF_TREES // tree_bytes(decisions.batch.rules, self.simulations))
        parts = np.arange(len(decisions.games)) // at_once
        actions = np.empty(len(parts), np.int64)
        for part in np.unique(parts):
            actions[parts == part] = self._search(part_of(decisions, parts == part)).actions
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        (action,), (policy,), (value,), _ = self._search(decision)
        return Weighing(policy, float(value), favourite=int(action))

    def _search(self, decisions: Decisions) -> SearchResult:
        """All its chance is each decision's own noise, so the other games make no difference."""
        batch = as_version(decisions.batch, self.network.rules)
        batch, actions = batch.holding(batch.states[decisions.games]), len(batch.rules.actions)
        words = derive_all(decisions.noise[:, None], _FIRST_LABEL + np.arange(actions))
        gumbels = -np.log(-np.log(((words >> np.uint64(12)) + 0.5) / 2.0**52))
        if self.best_move and not batch.rules.is_secret.any():  # A secret move must stay mixed.
            gumbels[:] = 0
        schedule = halving_schedule(self.simulations, CONSIDERED)
        roots = Roots(batch.states, decisions.noise, gumbels.astype(np.float32), schedule)
        model, form = model_and_form(self.network, batch, None)
        return search_roots(batch, roots, model, form, self.simulations)
