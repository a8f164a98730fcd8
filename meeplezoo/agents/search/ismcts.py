"""`mcts:N`: information-set MCTS (ISMCTS), with a game's own priors and evaluation."""

import abc
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.search.tree import (
    Tree,
    allocate_trees,
    backpropagate,
    expand,
    most_visited,
    root_statistics,
    selection_kernel,
    tree_bytes,
)
from meeplezoo.core.authoring.running import running
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import whole_number
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record, clear, spare_array, spare_record
from meeplezoo.core.state import (
    NO_ACTION,
    RUNNING,
    State,
    count_legal,
    next_legal,
    random_legal,
    reward,
)
from meeplezoo.core.streams import derive, next_word
from meeplezoo.core.system.limits import require_memory

MAX_SIMULATIONS = 1_000_000
_EXPLORATION = 0.4
_EXPLORATION_WITH_RANDOM_PLAYOUTS = 2.0
BYTES_OF_TREES = 128 << 20
MOST_SEATS = 16


def checked_simulations(simulations: Any) -> int:
    return whole_number("the number of simulations", simulations, 1, MAX_SIMULATIONS)


def tree_batches(decisions: Decisions, simulations: int) -> Iterator[tuple[slice, Tree]]:
    """The decisions in parts, each with empty trees, so that memory stays bounded."""
    rules, count = decisions.batch.rules, len(decisions.games)
    size = max(decisions.batch.threads, BYTES_OF_TREES // tree_bytes(rules, simulations))
    at_once = min(size, count)
    setting = f"a search of {simulations:,} simulations with threads={decisions.batch.threads}"
    require_memory(at_once * tree_bytes(rules, simulations), setting)
    for start in range(0, count, size):
        trees = allocate_trees(rules, min(size, count - start), simulations)
        yield slice(start, start + size), trees


class TreeSearchAgent(Agent):
    def __init__(self, name: str, simulations: int) -> None:
        self.name, self.simulations = name, checked_simulations(simulations)

    @abc.abstractmethod
    def search(
        self,
        batch: Batch,
        games: Indices,
        noise: Any,
        trees: Tree,
        actions: Indices,
        stops_early: bool,
    ) -> None:
        """Grow an empty tree for each game, and write its action.

        :param stops_early: only the action is wanted, so a search may end once that is settled.
        """

    def act(self, decisions: Decisions) -> Indices:
        games, noise = decisions.games, decisions.noise
        actions = np.empty(len(games), np.int64)
        for part, trees in tree_batches(decisions, self.simulations):
            self.search(decisions.batch, games[part], noise[part], trees, actions[part], True)
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        batch = decision.batch
        _, trees = next(tree_batches(decision, self.simulations))
        action = np.empty(1, np.int64)
        self.search(batch, decision.games, decision.noise, trees, action, False)
        visits, totals = root_statistics(trees, len(batch.rules.actions))
        if not visits.any():  # The only legal action needed no search.
            return Weighing(np.arange(len(visits)) == action, visits=visits)
        values = np.divide(totals, visits, out=np.full(len(visits), np.nan), where=visits > 0)
        value = float(totals.sum() / visits.sum())
        return Weighing(visits / visits.sum(), value, visits, values, int(action[0]))


class ISMCTSAgent(TreeSearchAgent):
    def __init__(self, simulations: int) -> None:
        super().__init__(f"mcts:{simulations}", simulations)

    def search(
        self,
        batch: Batch,
        games: Indices,
        noise: Any,
        trees: Tree,
        actions: Indices,
        stops_early: bool,
    ) -> None:
        exploration = _EXPLORATION if batch.rules.appraise else _EXPLORATION_WITH_RANDOM_PLAYOUTS
        budget = self.simulations, exploration
        search = _kernel(batch.rules)
        search(batch.threads, len(games), batch.states, games, noise, trees, budget, actions)


@kernel
def _uniform_priors(state: State, out: Any) -> None:
    clear(out)


def _random_playout(rules: Rules) -> Callable[..., None]:
    decide = transitions_of(rules).decide

    @kernel
    def play_out(state: State, out: Any) -> None:
        while state.status == RUNNING:
            decide(state, random_legal(state, next_word(state.dice)))
        for seat in range(state.num_players):
            out[seat] = reward(state, seat)

    return play_out


@functools.cache
def _kernel(rules: Rules) -> ParallelKernel:
    dtype, select, num_actions = rules.state, selection_kernel(rules), len(rules.actions)
    write_priors = running(rules).planner(rules.weigh) or _uniform_priors
    appraise = running(rules).planner(rules.appraise) or _random_playout(rules)

    @kernel
    def search(
        start: int,
        stop: int,
        states: Any,
        games: Any,
        noise: Any,
        trees: Tree,
        budget: Any,
        actions: Any,
    ) -> None:
        simulations, exploration = budget
        logits, values = spare_array(num_actions, 0.0), spare_array(MOST_SEATS, 0.0)
        for index in range(start, stop):
            root = as_record(states[games[index]], dtype)
            if count_legal(root) == 1:
                actions[index] = next_legal(root, NO_ACTION)
                continue
            tree = Tree(trees.nodes[index], trees.edges[index], trees.walk[index])
            leaf = spare_record(root)
            for simulation in range(simulations + 1):  # The first only makes the root.
                select(tree, root, leaf, derive(noise[index], simulation), exploration)
                write_priors(leaf, logits)
                expand(tree, leaf, logits)
                appraise(leaf, values)
                backpropagate(tree, values)
            actions[index] = most_visited(tree)

    return ParallelKernel(search, 1)
