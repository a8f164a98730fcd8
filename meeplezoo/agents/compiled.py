"""Agents that are one kernel: `random`, and the policies that a game supplies."""

import functools
from typing import Any

import numpy as np

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.core.authoring.running import running
from meeplezoo.core.batch import Indices, first_illegal
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import GameError
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.jit.snapshot import is_users
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record, copy_into, spare_record
from meeplezoo.core.state import random_legal

RANDOM = "random"


class CompiledAgent(Agent):
    def __init__(self, name: str) -> None:
        self.name = self._policy = name

    def act(self, decisions: Decisions) -> Indices:
        batch, count = decisions.batch, len(decisions.games)
        actions = np.empty(count, np.int64)
        choose = _kernel(batch.rules, self._policy)
        choose(batch.threads, count, batch.states, decisions.games, decisions.noise, actions)
        may_err = not batch.rules.is_ours or is_users(batch.rules.policies.get(self._policy))
        if may_err and (row := first_illegal(batch, decisions.games, actions)) is not None:
            action = int(actions[row])
            text = dict(enumerate(batch.rules.actions)).get(action, "unknown")
            complaint = f"chooses an illegal action {action} ({text})"
            raise GameError(f"policy {self._policy}", complaint)
        return actions

    def weigh(self, decision: Decisions) -> Weighing:
        if self._policy != RANDOM:
            return super().weigh(decision)
        (mask,) = decision.observe()[1]
        return Weighing(mask / mask.sum(), favourite=int(self.act(decision)[0]))


@functools.cache
def _kernel(rules: Rules, name: str) -> ParallelKernel:
    dtype, resample = rules.state, transitions_of(rules).resample
    policy = running(rules).planner(rules.policies.get(name))

    @kernel
    def choose_at_random(
        start: int, stop: int, states: Any, games: Any, noise: Any, actions: Any
    ) -> None:
        for index in range(start, stop):
            actions[index] = random_legal(as_record(states[games[index]], dtype), noise[index])

    @kernel
    def choose_by_policy(
        start: int, stop: int, states: Any, games: Any, noise: Any, actions: Any
    ) -> None:
        for index in range(start, stop):
            state = as_record(states[games[index]], dtype)
            # The policy gets a guess at the hidden parts, so it cannot cheat.
            guess = spare_record(state)
            copy_into(guess, state)
            resample(guess, state.player, noise[index])
            actions[index] = policy(guess)  # type: ignore[misc]

    return ParallelKernel(choose_by_policy, 2) if policy else ParallelKernel(choose_at_random, 1024)
