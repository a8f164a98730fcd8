"""Lookahead with any torch network: a beam search through the deciding seat's own decisions.

Each round tries every move from the best positions of all the games, and the network values the
results in one call. A move that rolls dice or shuffles is averaged over its outcomes, and ends its
line, as does one after which another seat decides.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.network import infer, inference_mode
from meeplezoo.agents.search.certainty import checked_choices
from meeplezoo.agents.search.chance import sampler_of
from meeplezoo.core.batch import Batch, Indices, as_version, require_same_game
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.batch_kernels import batch_kernels_of
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record
from meeplezoo.core.streams import derive_all
from meeplezoo.models.networks import Network

Values = NDArray[np.float32]

_USUAL_EXPANSIONS = 48
#: A search has so many rounds after the root's, and so many guesses at what the seat cannot see.
_ROUNDS, _GUESSES = 3, 2
_POSITIONS_AT_ONCE, _EXPANSIONS_AT_ONCE = 1024, 4096
_VALUE_OF_A_WIN = 0.25


class _Moves(NamedTuple):
    """Every move from some positions."""

    positions: Indices
    actions: Indices
    values: Values
    #: Where the move has no chance in it and the same seat decides again: the state that follows.
    goes_on: NDArray[np.bool_]
    states: NDArray[np.uint8]


class BeamAgent(Agent):
    """A position is worth the seat's lead times `network.lead_weight`, plus the network's value."""

    def __init__(
        self,
        network: Network,
        name: str,
        expansions: int | None = None,
        autocast: Callable[[], Any] = contextlib.nullcontext,
    ) -> None:
        self.network, self.name, self._autocast = network, name, autocast
        self.expansions = expansions or _USUAL_EXPANSIONS

    def act(self, decisions: Decisions) -> Indices:
        question = decisions.batch, decisions.games, decisions.noise
        return checked_choices(*question, self.action_values(*question)[0], self.expansions)

    def weigh(self, decision: Decisions) -> Weighing:
        question = decision.batch, decision.games, decision.noise
        (values,), _ = self.action_values(*question)
        (choice,) = checked_choices(*question, values[None], self.expansions)
        return Weighing(np.arange(len(values)) == choice, float(values[choice]), None, values)

    def action_values(
        self, batch: Batch, games: Indices, noise: NDArray[np.uint64]
    ) -> tuple[Values, None]:
        """(games, actions): values for the deciding seats, and -inf for illegal actions."""
        require_same_game(batch, self.network.rules)
        guesses = 1 if self.expansions < _GUESSES * (1 + _ROUNDS) else _GUESSES
        width = -(-(self.expansions // guesses - 1) // _ROUNDS)
        values = np.zeros((len(games), len(batch.rules.actions)), np.float32)
        at_once = max(1, _EXPANSIONS_AT_ONCE // max(1, width))
        for part in (slice(n, n + at_once) for n in range(0, len(games), at_once)):
            for guess in range(guesses):
                states, seats = batch.states[games[part]], batch.player[games[part]]
                seeds = derive_all(noise[part], guess)
                batch_kernels_of(batch.rules).resample(1, len(states), states, seats, seeds)
                values[part] += self._search(batch, states, width) / guesses
        return values, None

    def _search(self, like: Batch, roots: NDArray[np.uint8], width: int) -> Values:
        rounds, chosen = [self._all_moves(like, roots)], list[Indices]()
        trees = rounds[0].positions
        while width and len(chosen) < _ROUNDS and rounds[-1].goes_on.any():
            chosen.append(_best_of_each(trees, rounds[-1].values, rounds[-1].goes_on, width))
            rounds.append(self._all_moves(like, rounds[-1].states[chosen[-1]]))
            trees = trees[chosen[-1]][rounds[-1].positions]
        for earlier, searched, later in reversed(
            list(zip(rounds, chosen, rounds[1:], strict=False))
        ):
            earlier.values[searched] = -np.inf
            np.maximum.at(earlier.values, searched[later.positions], later.values)
        values = np.full((len(roots), len(like.rules.actions)), -np.inf, np.float32)
        values[rounds[0].positions, rounds[0].actions] = rounds[0].values
        return values

    def _all_moves(self, like: Batch, states: NDArray[np.uint8]) -> _Moves:
        fields = states.view(like.rules.state)[:, 0]
        legal = np.unpackbits(fields["legal"].copy().view(np.uint8), axis=1, bitorder="little")
        positions, actions = legal.nonzero()
        seats = fields["player"][positions].astype(np.int64)

        def played(moves: Indices, outcomes: Indices) -> tuple[Batch, Values]:
            after = like.holding(states[positions[moves]])
            chances = np.empty(len(moves), np.float32)
            play = _kernel(like.rules)
            play(like.threads, len(moves), after.states, actions[moves], outcomes, chances)
            return after, chances

        moves = np.arange(len(actions))
        first, chances = played(moves, np.zeros_like(moves))
        values = chances * self.values(first)[moves, seats]
        counts = np.rint(1 / chances).astype(np.int64)
        if len(again := moves.repeat(counts - 1)):
            rows = np.arange(len(again))
            others, chances = played(again, 1 + rows - again.searchsorted(again))
            np.add.at(values, again, chances * self.values(others)[rows, seats[again]])
        goes_on = (counts == 1) & ~first.is_over & (first.player == seats)
        return _Moves(positions, actions, values, goes_on, first.states)

    def values(self, batch: Batch) -> Values:
        """(games, seats). The network judges the deciding seat, and the others share the rest."""
        values, seats = self.estimates(batch) + _VALUE_OF_A_WIN * batch.returns(), batch.num_players
        running, seen = np.flatnonzero(~batch.is_over), as_version(batch, self.network.rules)
        shares = np.where(batch.player[:, None] == np.arange(seats), 1, -1 / (seats - 1))
        with inference_mode(self.network), self._autocast():
            for start in range(0, len(running), _POSITIONS_AT_ONCE):
                rows = running[start : start + _POSITIONS_AT_ONCE]
                _, own = infer(self.network, *seen.observe(rows, None, *self.network.form))
                values[rows] += own[:, None] * shares[rows]
        return values

    def estimates(self, batch: Batch) -> Values:
        """(games, seats): what the network adds its value to."""
        return (self.network.lead_weight or 0.0) * batch.leads()


def _best_of_each(trees: Indices, values: Values, among: NDArray[np.bool_], count: int) -> Indices:
    candidates = np.flatnonzero(among)
    ranked = candidates[np.lexsort((-values[candidates], trees[candidates]))]
    return ranked[np.arange(len(ranked)) - trees[ranked].searchsorted(trees[ranked]) < count]


@functools.cache
def _kernel(rules: Rules) -> ParallelKernel:
    dtype, force, decide = rules.state, sampler_of(rules), transitions_of(rules).decide

    @kernel
    def play_outcomes(
        start: int, stop: int, states: Any, actions: Any, outcomes: Any, chances: Any
    ) -> None:
        for index in range(start, stop):
            state = as_record(states[index], dtype)
            chances[index] = force(state, actions[index], outcomes[index], False)
            decide(state, actions[index])

    return ParallelKernel(play_outcomes, 128)
