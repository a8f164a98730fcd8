"""A known result outranks any estimate: a search's choice, checked against the end of the game.

A line is a run of the deciding seat's own decisions. Its result is certain if it is the same in
many guesses at the dice and at all that the seat cannot see.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record, copy_into, spare_array, spare_record
from meeplezoo.core.state import NO_ACTION, RUNNING, State, is_legal, next_legal, reward
from meeplezoo.core.streams import derive

_GUESSES = 128
_LONGEST_LINE = 8
_STATES = _LONGEST_LINE + 1
#: Moves to try for each expansion or simulation of the search. Lines of one move are all tried.
_MOVES_PER_EFFORT = 32


def checked_choices(
    batch: Batch, games: Indices, noise: NDArray[np.uint64], preferences: NDArray[Any], effort: int
) -> Indices:
    """The quickest certain win, or else the most preferred action that is no certain loss.

    :param preferences: (games, actions), higher for a better action.
    """
    question, choices = (batch.states, games, noise), np.empty(len(games), np.int64)
    rankings = np.argsort(-preferences, axis=1, kind="stable")
    check = _kernel(batch.rules)
    check(batch.threads, len(choices), question, rankings, _MOVES_PER_EFFORT * effort, choices)
    return choices


@functools.cache
def _kernel(rules: Rules) -> ParallelKernel:
    transitions, dtype = transitions_of(rules), rules.state
    decide, resample = transitions.decide, transitions.resample

    @kernel
    def draw_guess(guess: State, root: State, noise: Any, number: int) -> None:
        copy_into(guess, root)
        resample(guess, root.player, derive(noise, number))

    # `decide` is inlined, so without this each caller would compile the rules again.
    @kernel
    def play(state: State, action: int) -> None:
        decide(state, action)

    @kernel
    def always_wins(root: State, noise: Any, line: Any, length: int) -> bool:
        """The same actions in every guess, so that none is chosen by luck that is still to come."""
        state = spare_record(root)
        for number in range(_GUESSES):
            draw_guess(state, root, noise, number)
            for index in range(length):
                if state.player == root.player and is_legal(state, line[index]):
                    play(state, line[index])
                elif state.status == RUNNING:
                    return False
            if reward(state, root.player) < 1:
                return False
        return True

    @kernel
    def find_line(
        guess: State, noise: Any, first: int, longest: int, budget: int, must_win: bool
    ) -> tuple[bool, int]:
        """Whether a line from `first` wins for certain, or may not lose; and the moves tried."""
        states, line = spare_array(_STATES, guess), spare_array(_LONGEST_LINE, 0)
        copy_into(states[0], guess)
        line[0], last, tried = first, 0, 0
        while True:
            state = states[last + 1]
            copy_into(state, states[last])
            play(state, line[last])
            tried += 1
            is_own = state.status == RUNNING and state.player == guess.player
            if is_own and last + 1 < longest and tried < budget:
                last += 1
                line[last] = next_legal(state, NO_ACTION)
                continue
            result = 0.0 if state.status == RUNNING else reward(state, guess.player)
            if not must_win and result >= 0:
                return True, tried
            if result == 1 and always_wins(guess, noise, line, last + 1):
                return True, tried
            while last > 0 and next_legal(states[last], line[last]) == NO_ACTION:
                last -= 1
            if last == 0:
                return False, tried
            line[last] = next_legal(states[last], line[last])

    @kernel
    def quickest_win(root: State, noise: Any, ranking: Any, budget: int) -> int:
        guess, tried_before = spare_record(root), 0
        draw_guess(guess, root, noise, 0)
        for longest in range(1, _LONGEST_LINE + 1):
            tried = 0
            for action in ranking:
                if is_legal(root, action):
                    wins, moves = find_line(guess, noise, action, longest, budget - tried, True)
                    if wins:
                        return action
                    tried += moves
            budget -= tried
            if budget <= 0 or tried == tried_before:
                break
            tried_before = tried
        return NO_ACTION

    @kernel
    def best_with_hope(root: State, noise: Any, ranking: Any, budget: int) -> int:
        """If every action loses, the best one that does not lose at once."""
        guess = spare_record(root)
        for longest in (_LONGEST_LINE, 1):
            for action in ranking:
                for number in range(_GUESSES if is_legal(root, action) else 0):
                    draw_guess(guess, root, noise, number)
                    if find_line(guess, noise, action, longest, budget, False)[0]:
                        return action
        for action in ranking:
            if is_legal(root, action):
                break
        return action

    @kernel
    def check_choices(
        start: int, stop: int, question: Any, rankings: Any, budget: int, choices: Any
    ) -> None:
        states, games, noise = question
        for index in range(start, stop):
            root = as_record(states[games[index]], dtype)
            choices[index] = quickest_win(root, noise[index], rankings[index], budget)
            if choices[index] == NO_ACTION:
                choices[index] = best_with_hope(root, noise[index], rankings[index], budget)

    return ParallelKernel(check_choices, 8)
