"""Wrappers for a user's kernels, which raise `GameError` as soon as one breaks the contract."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from meeplezoo.core.authoring.fields import declared_fields
from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import GameError
from meeplezoo.core.jit.checked import complain
from meeplezoo.core.jit.state_bytes import bytes_of
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import FINISHED, RUNNING, TRUNCATED, State

#: As many as a record holds.
MOST_ACTIONS_IN_A_GAME = 1_000_000
ADVICE_ON_STALLING = "if players can stall, call end_game(state, TRUNCATED, 0) at some limit"
_SOUND = -1
#: In the order in which `_turn_fault` numbers them.
_TURN_FAULTS = (
    "gives the turn to a seat that does not exist",
    "leaves a running game with no legal action",
    "allows an action whose number is not among the game's actions",
    f"has not ended the game after {MOST_ACTIONS_IN_A_GAME:,} decisions; {ADVICE_ON_STALLING}",
    "allows an action after the end of the game",
    "ends the game with the wrong status or winners; FINISHED needs a set of seats, such as "
    "1 << seat, or all of them for a draw, and TRUNCATED needs 0",
)

Guarded = Callable[..., Any]


@inline_kernel
def _turn_fault(state: State, unused_bits: int) -> int:
    """Either a seat can decide, or the game is over."""
    seats, legal = state.num_players, 0
    for word in range(len(state.legal)):
        legal |= state.legal[word]
    if not (0 <= state.player < seats and 0 <= state.turn_owner < seats):
        return 0
    if state.status == RUNNING and state.winners == 0:
        if legal == 0:
            return 1
        if state.legal[-1] & unused_bits:
            return 2
        return 3 if state.decisions >= MOST_ACTIONS_IN_A_GAME else _SOUND
    is_won = state.status == FINISHED and 0 < state.winners < 1 << seats
    if is_won or (state.status == TRUNCATED and state.winners == 0):
        return 4 if legal else _SOUND
    return 5


@inline_kernel
def _field_outside(values: Any, first: int, low: Any, high: Any, fields: Any) -> int:
    """The field of an entry that is out of its range, or _SOUND. `values[first]` is the first."""
    is_outside = False
    for index in range(len(low)):  # Without a branch, so that many are compared at once.
        value = values[np.uint64(first + index)]
        is_outside |= (value < low[index]) | (value > high[index])
    if is_outside:
        for index in range(len(low)):
            if not low[index] <= values[first + index] <= high[index]:
                return fields[index]
    return _SOUND


class StateGuards:
    """For the kernels that change the state."""

    def __init__(self, rules: Rules) -> None:
        fields = list((declared_fields(rules.state) or {}).values())
        self._complaints = "\n".join(
            [*_TURN_FAULTS, *(f"leaves the state's field {_outside(field)}" for field in fields)]
        )
        in_last_word = len(rules.actions) - 64 * (rules.state["legal"].shape[0] - 1)
        unused_bits = -1 << max(in_last_word, 0) if in_last_word < 64 else 0
        fault = kernel(lambda state: _turn_fault(state, unused_bits))
        for kind in dict.fromkeys(rules.state[field.name].base for field in fields):
            fault = _with_ranges(fault, rules.state, fields, kind)
        self._fault = fault

    def after(self, name: str, change: Guarded) -> Guarded:
        """For `change(state)`."""
        fault, complaints = self._fault, self._complaints

        @inline_kernel
        def guarded(state: State) -> None:
            change(state)
            complain(name, complaints, fault(state))

        return guarded

    def after_with_number(self, name: str, change: Guarded) -> Guarded:
        """For `change(state, action)` and `change(state, seat)`."""
        fault, complaints = self._fault, self._complaints

        @inline_kernel
        def guarded(state: State, number: int) -> None:
            change(state, number)
            complain(name, complaints, fault(state))

        return guarded


def _with_ranges(earlier: Guarded, dtype: Any, fields: Sequence[Field], kind: Any) -> Guarded:
    """Also the fields of one integer type. The whole state is read as a vector of that type."""
    size, limits, integer = dtype.itemsize // kind.itemsize, np.iinfo(kind), kind.type
    low, high = np.full(size, limits.min, kind), np.full(size, limits.max, kind)
    faults = np.full(size, _SOUND)
    for number, field in enumerate(fields, len(_TURN_FAULTS)):
        if dtype[field.name].base == kind:
            start = dtype.fields[field.name][1] // kind.itemsize
            stop = start + math.prod(dtype[field.name].shape)
            low[start:stop], high[start:stop], faults[start:stop] = field.low, field.high, number
            if field.name == "scores":  # An empty seat's is 0.
                low[start + 2 : stop], high[start + 2 : stop] = (
                    min(field.low, 0),
                    max(field.high, 0),
                )
    first = int((faults != _SOUND).argmax())
    part = slice(first, size - int((faults[::-1] != _SOUND).argmax()))
    low, high, faults = low[part], high[part], faults[part]

    @kernel
    def fault(state: State) -> int:
        outside = _field_outside(bytes_of(state).view(integer), first, low, high, faults)
        return earlier(state) if outside == _SOUND else outside

    return fault


def guarded_observer(name: str, write: Guarded, layout: Layout) -> Guarded:
    size, low, high = layout.size, layout.low, layout.high
    fields = np.repeat(np.arange(len(layout.fields)), [field.size for field in layout.fields])
    complaints = "\n".join(f"shows the field {_outside(field)}" for field in layout.fields)

    @inline_kernel
    def guarded(state: State, seat: int, out: Any) -> None:
        write(state, seat, out[:size])  # Hints or padding may follow.
        complain(name, complaints, _field_outside(out, 0, low, high, fields))

    return guarded


def guarded_potential(potential: Guarded) -> Guarded:
    @inline_kernel
    def guarded(state: State, seat: int) -> float:
        value = float(potential(state, seat))
        if not math.isfinite(value):
            raise GameError("potential", "is not a finite number")
        return value

    return guarded


def guarded_habit(habit_of: Guarded, count: int) -> Guarded:
    @inline_kernel
    def guarded(state: State, action: int) -> int:
        habit = habit_of(state, action)
        if habit >= count:
            raise GameError("habits", "gives an index beyond its names")
        return habit

    return guarded


def _outside(field: Field) -> str:
    return f"{' '.join(field.name.split())} outside its range of {field.low} to {field.high}"
