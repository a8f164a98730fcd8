"""A game's kernels, joined to the common state and made callable from Python.

Nothing is compiled until it is first called.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.core.authoring.running import running
from meeplezoo.core.compiling import entry, inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.forms import AS_ENTITIES, AS_ENTITIES_WITH_HINTS, AS_PLANES, FLAT, WITH_HINTS
from meeplezoo.core.jit.tiles import TILE
from meeplezoo.core.memory import as_record, clear, copy_into, spare_array
from meeplezoo.core.state import (
    MOST_DECISIONS,
    NO_ACTION,
    RUNNING,
    State,
    allow_nothing,
    forfeit,
    is_legal,
    reseed,
    reward,
    write_mask,
)
from meeplezoo.core.streams import derive

REFUSED = -1
_REDRAW_LABEL = 3


class Transitions:
    """The kernels that single games, batches and search are all built from."""

    def __init__(self, rules: Rules) -> None:
        own = running(rules)
        start, play, list_legal, redraw = own.start, own.play, own.list_legal, own.redraw
        observe, write_hints, plain_size = own.observe, own.write_hints, rules.observation.size
        padded_size = plain_size + TILE
        write_entities, entities_size = own.write_entities, rules.entities and rules.entities.size
        write_planes = rules.planes.writer() if rules.planes else None

        @inline_kernel
        def deal(state: State, blank: State, seed: Any) -> None:
            copy_into(state, blank)
            reseed(state, seed)
            state.last_action = NO_ACTION
            start(state)

        @inline_kernel
        def decide(state: State, action: int) -> None:
            state.decisions = min(state.decisions + 1, MOST_DECISIONS)
            state.last_player, state.last_action = state.player, action
            play(state, action)

        @inline_kernel
        def resample(state: State, seat: int, seed: Any) -> None:
            # Derived, so that a copy redrawn with the game's own seed does not share its future.
            reseed(state, derive(seed, _REDRAW_LABEL) >> np.uint64(1))
            redraw(state, seat)
            if state.status == RUNNING:
                list_legal(state)

        @inline_kernel
        def write_observation(state: State, seat: int, out: Any) -> None:
            clear(out)
            observe(state, seat, out)

        @inline_kernel
        def write_with_hints(state: State, seat: int, out: Any) -> None:
            write_observation(state, seat, out)
            write_hints(state, seat, out[plain_size:])

        @inline_kernel
        def write_as_planes(state: State, seat: int, out: Any) -> None:
            flat = spare_array(padded_size, out[0])
            write_observation(state, seat, flat)
            write_planes(flat, out)  # type: ignore[misc]

        @inline_kernel
        def write_as_entities(state: State, seat: int, out: Any) -> None:
            clear(out)
            write_entities(state, seat, out)

        @inline_kernel
        def write_as_entities_with_hints(state: State, seat: int, out: Any) -> None:
            write_as_entities(state, seat, out)
            write_hints(state, seat, out[entities_size:])

        self.deal, self.decide, self.resample = deal, decide, resample
        self.observe = {
            FLAT: write_observation,
            WITH_HINTS: write_with_hints if write_hints else write_observation,
            AS_PLANES: write_as_planes,
            AS_ENTITIES: write_as_entities,
            AS_ENTITIES_WITH_HINTS: write_as_entities_with_hints
            if write_hints
            else write_as_entities,
        }


class GameKernels:
    """Entries for one game, held as a vector of bytes."""

    def __init__(self, rules: Rules) -> None:
        transitions = transitions_of(rules)
        dtype, deal, decide, resample = (
            rules.state,
            transitions.deal,
            transitions.decide,
            transitions.resample,
        )
        own = running(rules)
        # Unguarded, because a dead end in a position is the fault of whoever wrote that.
        list_legal = own.checked(rules.list_legal)
        potential, write_secrets = own.potential, own.reveal or _no_secrets

        @entry
        def deal_one(state: Any, blank: Any, seed: Any) -> None:
            deal(as_record(state, dtype), as_record(blank, dtype), seed)

        @entry
        def play_one(state_bytes: Any, action: int) -> int:
            """The seat that decides next, or REFUSED."""
            state = as_record(state_bytes, dtype)
            if not is_legal(state, action):
                return REFUSED
            decide(state, action)
            return state.player

        @entry
        def forfeit_one(state: Any) -> None:
            forfeit(as_record(state, dtype))

        @entry
        def relist_one(state_bytes: Any) -> None:
            state = as_record(state_bytes, dtype)
            allow_nothing(state)
            if state.status == RUNNING:
                list_legal(state)

        @entry
        def resample_one(state: Any, seat: int, seed: Any) -> None:
            resample(as_record(state, dtype), seat, seed)

        @entry
        def reveal_one(state: Any, out: Any) -> None:
            write_secrets(as_record(state, dtype), out)

        @entry
        def reward_one(state: Any, seat: int) -> float:
            return reward(as_record(state, dtype), seat)

        @entry
        def potential_one(state: Any, seat: int) -> float:
            return potential(as_record(state, dtype), seat)

        self.deal, self.play, self.forfeit = deal_one, play_one, forfeit_one
        self.relist, self.resample, self.reveal = relist_one, resample_one, reveal_one
        self.reward, self.potential = reward_one, potential_one
        #: By `Form`, or by the plain tuple that equals it and is quicker to make.
        self.observe: dict[tuple[bool, bool, bool], Callable[..., None]] = {
            form: _observer(dtype, write_observation)
            for form, write_observation in transitions.observe.items()
        }


def _observer(dtype: Any, write_observation: Callable[..., None]) -> Callable[..., None]:
    @entry
    def observe_one(state_bytes: Any, seat: int, out: Any, mask: Any) -> None:
        state = as_record(state_bytes, dtype)
        write_observation(state, seat, out)
        write_mask(state, seat, mask)

    return observe_one


@kernel
def _no_secrets(state: State, out: Any) -> None:
    """For a game that hides nothing."""


@functools.cache
def transitions_of(rules: Rules) -> Transitions:
    return Transitions(rules)


@functools.cache
def game_kernels_of(rules: Rules) -> GameKernels:
    return GameKernels(rules)
