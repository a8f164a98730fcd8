"""The compiled loops behind a batch. `states` is always a matrix of bytes, one row per game."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.core.authoring.running import running
from meeplezoo.core.compiling import kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.jit.threads import ParallelKernel
from meeplezoo.core.memory import as_record, copy_into
from meeplezoo.core.state import (
    NO_ACTION,
    RUNNING,
    TRUNCATED,
    count_legal,
    forfeit,
    is_legal,
    next_legal,
    random_legal,
    reward,
    write_mask,
)
from meeplezoo.core.streams import derive, episode_seed

_GRAIN = 128


class BatchKernels:
    def __init__(self, rules: Rules) -> None:
        transitions = transitions_of(rules)
        dtype, deal, decide, resample = (
            rules.state,
            transitions.deal,
            transitions.decide,
            transitions.resample,
        )
        potential = running(rules).potential

        @kernel
        def deal_games(
            start: int, stop: int, states: Any, games: Any, blank: Any, seeds: Any
        ) -> None:
            for index in range(start, stop):
                deal(as_record(states[games[index]], dtype), as_record(blank, dtype), seeds[index])

        @kernel
        def flag_illegal(
            start: int, stop: int, states: Any, games: Any, actions: Any, flags: Any
        ) -> None:
            for index in range(start, stop):
                state = as_record(states[games[index]], dtype)
                flags[index] = state.status == RUNNING and not is_legal(state, actions[index])

        @kernel
        def advance(state: Any, action: int, skip_forced: bool) -> None:
            if not is_legal(state, action):
                forfeit(state)
            while state.status == RUNNING:
                decide(state, action)
                if not skip_forced or count_legal(state) != 1:
                    break
                action = next_legal(state, NO_ACTION)

        @kernel
        def play_games(
            start: int, stop: int, states: Any, games: Any, actions: Any, skip_forced: bool
        ) -> None:
            for index in range(start, stop):
                state = as_record(states[games[index]], dtype)
                if state.status == RUNNING:
                    advance(state, actions[index], skip_forced)

        @kernel
        def pick_at_random(start: int, stop: int, states: Any, seed: Any, actions: Any) -> None:
            for game in range(start, stop):
                state = as_record(states[game], dtype)
                actions[game] = random_legal(state, derive(seed[0], game))

        @kernel
        def play_out_games(start: int, stop: int, states: Any, seed: Any) -> None:
            for game in range(start, stop):
                state, noise = as_record(states[game], dtype), derive(seed[0], game)
                while state.status == RUNNING:
                    decide(state, random_legal(state, derive(noise, state.decisions)))

        @kernel
        def resample_games(start: int, stop: int, states: Any, seats: Any, seeds: Any) -> None:
            for game in range(start, stop):
                resample(as_record(states[game], dtype), seats[game], seeds[game])

        self.deal = ParallelKernel(deal_games, _GRAIN)
        self.flag_illegal = ParallelKernel(flag_illegal, _GRAIN)
        self.play = ParallelKernel(play_games, _GRAIN)
        self.pick_at_random = ParallelKernel(pick_at_random, _GRAIN)
        self.play_out = ParallelKernel(play_out_games, 4)
        self.resample = ParallelKernel(resample_games, _GRAIN)
        self.rewards = _for_each_seat(dtype, reward)
        self.potentials = _for_each_seat(dtype, potential)
        self.observe = {
            form: _observing(dtype, write_observation)
            for form, write_observation in transitions.observe.items()
        }
        self.step = {
            form: _stepping(dtype, advance, deal, write_observation)
            for form, write_observation in transitions.observe.items()
        }


def _for_each_seat(dtype: Any, measure: Callable[..., float]) -> ParallelKernel:
    @kernel
    def measure_seats(start: int, stop: int, states: Any, out: Any) -> None:
        for game in range(start, stop):
            for seat in range(out.shape[1]):
                out[game, seat] = measure(as_record(states[game], dtype), seat)

    return ParallelKernel(measure_seats, _GRAIN)


def _observing(dtype: Any, write_observation: Callable[..., None]) -> ParallelKernel:
    @kernel
    def observe_games(
        start: int, stop: int, states: Any, games: Any, seats: Any, out: Any, masks: Any
    ) -> None:
        for index in range(start, stop):
            state = as_record(states[games[index]], dtype)
            write_observation(state, seats[index], out[index])
            write_mask(state, seats[index], masks[index])

    return ParallelKernel(observe_games, _GRAIN)


def _stepping(
    dtype: Any,
    advance: Callable[..., None],
    deal: Callable[..., None],
    write_observation: Callable[..., None],
) -> ParallelKernel:
    @kernel
    def step_games(start: int, stop: int, table: Any, actions: Any, results: Any) -> None:
        states, finals, blank, seed, episodes, restart, skip_forced = table
        observations, masks, players, endings, rewards = results
        for game in range(start, stop):
            state = as_record(states[game], dtype)
            was_running = state.status == RUNNING
            if was_running:
                advance(state, actions[game], skip_forced)
            endings[0, game] = state.status != RUNNING and state.status != TRUNCATED
            endings[1, game] = state.status == TRUNCATED
            endings[2, game] = state.status != RUNNING
            if state.status != RUNNING:
                for seat in range(rewards.shape[1]):
                    rewards[game, seat] = reward(state, seat) if was_running else 0.0
                copy_into(as_record(finals[game], dtype), state)
                if restart:
                    episodes[game] += 1
                    deal(
                        state, as_record(blank, dtype), episode_seed(seed[0], game, episodes[game])
                    )
            players[game] = state.player
            write_observation(state, state.player, observations[game])
            write_mask(state, state.player, masks[game])

    return ParallelKernel(step_games, _GRAIN)


@functools.cache
def batch_kernels_of(rules: Rules) -> BatchKernels:
    return BatchKernels(rules)


@kernel
def _scale_rows(start: int, stop: int, observations: Any, scale: Any, floats: Any) -> None:
    for game in range(start, stop):
        seen, scaled = observations[game], floats[game]
        for entry in range(len(scale)):
            scaled[entry] = np.float32(seen[entry]) * scale[entry]


scale_rows = ParallelKernel(_scale_rows, 256)
