"""Agents in the seats of a batch."""

import dataclasses
import time
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from meeplezoo.agents.base import Agent, answers, require_legal, runs_users_code
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.agents.decisions import Decisions, Memories, part_of
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.errors import CompileError, GameError, InputError, one_of
from meeplezoo.core.history import History
from meeplezoo.core.state import NO_ACTION, RUNNING
from meeplezoo.core.streams import derive, derive_all
from meeplezoo.core.system.copying import OwnsArrays

CALLER = -1
ILLEGAL_MODES = ("raise", "forfeit", "random")

_STAND_IN_LABEL = 1 << 43
_LONGEST_ERROR = 200


class Seating(OwnsArrays):
    """`seats[game, seat]` is a key of `agents`, or CALLER.

    An agent's chance comes from the game's seed, the agent's key and the number of the decision,
    so a game does not depend on its neighbours in the batch or on the number of threads.

    :param illegal: what an agent's illegal answer does: "raise" an error, "forfeit" that game, or
        give way to a "random" legal action. With "forfeit", an error counts as an illegal answer.
    """

    def __init__(self, batch: Batch, agents: dict[int, Agent], illegal: str = "raise") -> None:
        self.batch = batch
        self.agents = agents
        self.illegal = one_of("illegal mode", illegal, ILLEGAL_MODES)
        self.seats = np.full((batch.num_games, batch.num_players), CALLER)
        #: (games, seats), in the games that are seated now.
        self.illegal_answers = np.zeros(self.seats.shape, np.int64)
        self._turns = np.zeros(self.seats.shape, np.int64)
        self._spared = np.zeros(self.seats.shape, np.int64)
        self._histories: dict[int, History] = {}
        self.memories: Memories = {}
        #: By key: the agent's first error.
        self.errors: dict[int, str] = {}
        #: By key: the time that so many decisions took. A first call may compile, and is left out.
        self.seconds: dict[int, float] = {}
        self.timed: Counter[int] = Counter()

    def sit(self, games: Indices, seats: Indices) -> None:
        """Seat agents for games that are just beginning."""
        self.seats[games] = seats
        for counts in (self._turns, self._spared, self.illegal_answers):
            counts[games] = 0
        for game in games.tolist() if self._histories else ():
            self._histories.pop(game, None)
        for game in games.tolist() if self.memories else ():
            for seat in range(self.batch.num_players):
                self.memories.pop((game, seat), None)

    @property
    def asked(self) -> Indices:
        """(games, seats): the decisions put to agents, less forced ones that an agent skips."""
        return self._turns - self._spared

    def choices(self) -> Iterator[tuple[Indices, Indices]]:
        """For each agent that has to decide somewhere: those games, and its legal actions.

        A game that is forfeited ends at once, and is left out.
        """
        states = self.batch.states.view(self.batch.rules.state)[:, 0]
        running = np.flatnonzero(states["status"] == RUNNING)
        players = states["player"][running]
        deciders = self.seats[running, players]
        for key in self.agents:
            theirs = deciders == key
            if theirs.any():
                games, seats = running[theirs], players[theirs]
                labels = states["decisions"][games] + np.int64(key + 1 << 32)
                noise = derive(states["seed"][games], labels)
                turns = self._turns[games, seats]
                self._turns[games, seats] = turns + 1
                decisions = Decisions(self.batch, games, noise, turns == 0, None, self.memories)
                yield self._ask(key, decisions, seats)

    def play(self, actions: ArrayLike, games: Indices | None = None) -> None:
        """As `batch.play`. The caller plays through this too, so that histories hold its moves."""
        keys = [key for key, agent in self.agents.items() if agent.wants_history]
        if not keys:
            self.batch.play(actions, games)
            return
        chosen = np.arange(len(self.batch)) if games is None else games
        is_followed = np.isin(self.seats[chosen], keys).any(axis=1) & ~self.batch.is_over[chosen]
        histories = {row: self.history(chosen[row]) for row in np.flatnonzero(is_followed)}
        self.batch.play(actions, games)
        played, is_over = np.asarray(actions), self.batch.is_over
        for row, history in histories.items():
            if not is_over[chosen[row]]:
                history.play(int(played[row]))
                while self.batch.skip_forced and len(legal := history.game.legal_actions()) == 1:
                    history.play(legal[0])

    def history(self, game: int) -> History:
        """It begins anew wherever the game was changed by other means than `play`."""
        known = self._histories.get(game)
        if known is None or not np.array_equal(known.game.state_bytes, self.batch.states[game]):
            known = self._histories[int(game)] = History(self.batch.game(game))
        return known

    def play_round(self, watch: Callable[[Indices, Indices], None] | None = None) -> bool:
        """One decision in each game where an agent is to decide. False if there was none."""
        played = False
        for games, actions in self.choices():
            played = True
            if len(games):
                if watch:
                    watch(games, actions)
                self.play(actions, games)
        return played

    def play_to_caller(self) -> None:
        while self.play_round():
            pass

    def _ask(self, key: int, decisions: Decisions, seats: Indices) -> tuple[Indices, Indices]:
        agent, games = self.agents[key], decisions.games
        if agent.wants_history:
            pairs = zip(games.tolist(), seats.tolist(), strict=True)
            history = [self.history(game).seen_by(seat) for game, seat in pairs]
            decisions = dataclasses.replace(decisions, history=history)
        began = time.perf_counter()
        actions = self._answers(key, decisions)
        if is_warm := key in self.seconds:
            self.timed[key] += len(games)
        self.seconds[key] = self.seconds.get(key, 0) + is_warm * (time.perf_counter() - began)
        if not runs_users_code(agent) and key not in self.errors:
            return games, actions
        masks = decisions.observe()[1]
        if agent._skips_forced:
            self._spared[games, seats] += masks.sum(axis=1) == 1
        is_legal = (masks & (np.arange(masks.shape[1]) == actions[:, None])).any(axis=1)
        if is_legal.all():
            return games, actions
        self.illegal_answers[games, seats] += ~is_legal
        if self.illegal == "raise":
            require_legal(agent, decisions, actions)
        if self.illegal == "random":
            noise = derive_all(decisions.noise, _STAND_IN_LABEL)
            stand_ins = CompiledAgent(RANDOM).act(dataclasses.replace(decisions, noise=noise))
            return games, np.where(is_legal, actions, stand_ins)
        for index in games[~is_legal]:
            game = self.batch.game(index)
            game.forfeit()
            self.batch.set_game(index, game)
        return games[is_legal], actions[is_legal]

    def _answers(self, key: int, decisions: Decisions) -> Indices:
        """After an error each game is asked alone, so that only those that cause it are lost."""
        agent, rows = self.agents[key], np.arange(len(decisions.games))
        try:
            return answers(agent, decisions)
        except Exception as error:
            if self.illegal != "forfeit" or isinstance(error, GameError | CompileError):
                raise
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            self.errors.setdefault(key, f"{kind}{error}"[:_LONGEST_ERROR].removesuffix(": "))
        if len(rows) == 1:
            return np.full(1, NO_ACTION)
        alone = [self._answers(key, part_of(decisions, rows == row)) for row in rows]
        if NO_ACTION not in (actions := np.concatenate(alone)):
            actions[0] = NO_ACTION  # An error that does not come again still costs a game.
        return actions
