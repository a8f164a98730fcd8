"""A value network as a player: it looks ahead with the rules."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.search.certainty import checked_choices
from meeplezoo.agents.search.expectimax import Tree, allocate_trees, kernels_of, tree_at, tree_bytes
from meeplezoo.core.batch import Batch, Indices, require_same_game
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.game import Game
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.lookahead import Search
from meeplezoo.core.memory import as_record, spare_array
from meeplezoo.core.state import RUNNING
from meeplezoo.core.system.limits import require_memory
from meeplezoo.models.value.inputs import Evaluator
from meeplezoo.models.value.kernel import Weights
from meeplezoo.models.value.network import ValueNetwork

_LANES_PER_THREAD = 8


class LookaheadAgent(Agent):
    """It plays with the weights that the network had when the agent was made."""

    def __init__(self, network: ValueNetwork, name: str, expansions: int | None = None) -> None:
        self.network, self.name = network, name
        self.weights = network.compiled_weights()
        usual = network.lookahead.search
        self.search = usual._replace(expansions=expansions or usual.expansions)

    def act(self, decisions: Decisions) -> Indices:
        question = decisions.batch, decisions.games, decisions.noise
        values, _ = self.action_values(*question)
        return checked_choices(*question, values, self.search.expansions)

    def weigh(self, decision: Decisions) -> Weighing:
        question = decision.batch, decision.games, decision.noise
        (values,), (visits,) = self.action_values(*question)
        (choice,) = checked_choices(*question, values[None], self.search.expansions)
        value = values[choice] if np.isfinite(values[choice]) else values.max()
        return Weighing(np.arange(len(values)) == choice, float(value), visits, values)

    def win_chance(self, game: Game, value: float) -> float:
        fitted = self.network.lookahead.win_chance
        return fitted(game.state, value) if fitted else super().win_chance(game, value)

    def warm_up(self, game: Game) -> None:
        self.choose(game, 0)

    def action_values(
        self, batch: Batch, games: Indices, noise: NDArray[np.uint64]
    ) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """(games, actions): values for the deciding seats, -inf where not tried, and visits."""
        require_same_game(batch, self.network.rules)
        rules, count = batch.rules, len(games)
        lanes = min(count, 1 if batch.threads == 1 else _LANES_PER_THREAD * batch.threads)
        setting = f"a search of {self.search.expansions:,} expansions with threads={batch.threads}"
        require_memory(lanes * tree_bytes(rules, self.search), setting)
        shape = count, len(rules.actions)
        results = np.empty(shape, np.float32), np.empty(shape, np.int32)
        evaluator = self.network.evaluator_of(rules)
        trees = allocate_trees(rules, evaluator, lanes, self.search)
        question = batch.states, games, noise
        look_ahead = _kernel(rules, evaluator)
        look_ahead(batch.threads, lanes, question, self.weights, self.search, trees, results)
        return results

    def position_values(
        self, batch: Batch, games: Indices, records: Any, values: NDArray[np.float32]
    ) -> None:
        """For those games that are settled or over, write each seat's value and its record.

        Both are (games of the batch, seats, ...). In a zero-sum game only the deciding seat has a
        record, in the first column.
        """
        describe = _describer(batch.rules, self.network.evaluator_of(batch.rules))
        describe(batch.threads, len(games), batch.states, games, self.weights, records, values)


@functools.cache
def _kernel(rules: Rules, evaluator: Evaluator) -> ParallelKernel:
    dtype, search = rules.state, kernels_of(rules, evaluator).search

    @kernel
    def look_ahead(
        start: int,
        stop: int,
        question: Any,
        weights: Weights,
        settings: Search,
        trees: Tree,
        results: Any,
    ) -> None:
        """A lane takes every so many of the games, and searches them in one tree after another."""
        (states, games, noise), (values, visits) = question, results
        tree = tree_at(trees, start)
        for lane in range(start, stop):
            for index in range(lane, len(games), len(trees.nodes)):
                root = as_record(states[games[index]], dtype)
                search(root, noise[index], weights, settings, tree, values[index], visits[index])

    return ParallelKernel(look_ahead, 1)


@functools.cache
def _describer(rules: Rules, evaluator: Evaluator) -> ParallelKernel:
    dtype, value, game = rules.state, kernels_of(rules, evaluator).value, evaluator.lookahead
    is_settled, zero_sum = game.is_settled, game.zero_sum
    forget, keep, record_dtype = evaluator.forget, evaluator.keep, evaluator.record
    memory_dtype, words = evaluator.memory, evaluator.memory.itemsize // 8 + 1

    @kernel
    def describe_games(
        start: int, stop: int, states: Any, games: Any, weights: Weights, records: Any, values: Any
    ) -> None:
        memory = as_record(spare_array(words, 0), memory_dtype)
        for index in range(start, stop):
            row = games[index]
            state = as_record(states[row], dtype)
            if state.status != RUNNING or is_settled(state):
                forget(memory)
                for seat in range(1 if zero_sum else state.num_players):
                    values[row, seat] = value(state, seat, weights, memory)
                    if state.status == RUNNING:
                        keep(memory, as_record(records[row, seat], record_dtype))
                if zero_sum:
                    values[row, 1] = -values[row, 0]

    return ParallelKernel(describe_games, 32)
