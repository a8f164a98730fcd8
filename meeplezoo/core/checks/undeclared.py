"""Finds fields of the state that a seat cannot see, though they are neither hidden nor public.

Search would read such a field. A seat sees an entry if its observation tells each value of that
entry from the others, and from a change to any other entry: a total does not show its parts.
"""

import dataclasses
import math
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.core.authoring.defaults import is_default
from meeplezoo.core.authoring.fields import own_names
from meeplezoo.core.checks.playing import Position
from meeplezoo.core.checks.trail import Trail
from meeplezoo.core.errors import GameError
from meeplezoo.core.game import Game
from meeplezoo.core.jit.snapshot import is_users

_OBSERVATIONS, _FEWEST_POSITIONS, _MOST_POSITIONS = 20_000, 8, 300
_VALUES_TRIED, _POSITIONS_TRIED = 6, 8


class _Entry(NamedTuple):
    """One number of the state."""

    field: str
    place: slice
    #: Those that it has while a game runs.
    values: list[bytes]

    def value_in(self, game: Game) -> bytes:
        return game.state_bytes[self.place].tobytes()


def check_secrets_are_declared(everything: list[Position], chance: random.Random) -> None:
    positions = [position for position in everything if not position.game.is_over]
    rules = everything[0].game.rules
    ours = rules._vouched["state"].names if rules._vouched else ()
    known = rules.public if is_users(rules.observe) else (*rules.public, *ours)
    names = [name for name in ("scores", *own_names(rules.state)) if name not in known]
    if not names or not positions:
        return
    states = np.stack([position.game.state_bytes for position in positions])
    entries = [
        _Entry(name, place, sorted(set(map(bytes, states[:, place]))))
        for name in names
        for place in _places(*rules.state.fields[name][:2])  # type: ignore[index]
    ]
    varying = [entry for entry in entries if len(entry.values) > 1]
    redrawn = _redrawn_bytes(positions, chance)
    if ours and is_users(rules.observe):
        _check_shown_as_usual([e for e in varying if e.field in ours], redrawn, positions, chance)
        varying = [entry for entry in varying if entry.field not in ours]
    hidden = {each.field for each in rules.hidden}
    hidden |= {entry.field for entry in varying if redrawn[:, entry.place].any()}
    _check_open_fields([e for e in varying if e.field not in hidden], positions, chance)
    _check_hidden_fields([e for e in varying if e.field in hidden], redrawn, positions, chance)
    for name in names:
        if name not in (*hidden, *ours) and _may_be_set_rarely(name, everything):
            _check_still_field([e for e in entries if e.field == name], positions, chance)


def _places(kind: np.dtype[Any], offset: int) -> Iterator[slice]:
    if kind.shape:
        for index in range(math.prod(kind.shape)):
            yield from _places(kind.base, offset + index * kind.base.itemsize)
    elif kind.fields:
        for inner, start, *_ in kind.fields.values():
            yield from _places(inner, offset + start)
    else:
        yield slice(offset, offset + kind.itemsize)


def _redrawn_bytes(positions: list[Position], chance: random.Random) -> Any:
    """(seats, bytes): those that a redraw for that seat ever changes."""
    rules, seats = positions[0].game.rules, positions[0].game.num_players
    changed = np.zeros((seats, rules.state.itemsize), np.bool_)
    if rules.hidden or not is_default(rules.redraw):
        for game, trail in positions:
            with trail.calling("redraw"):
                for seat in range(seats):
                    redrawn = game.resample(seat, chance.getrandbits(63))
                    changed[seat] |= redrawn.state_bytes != game.state_bytes
    return changed


def _seen_with(game: Game, seat: int, entry: _Entry, value: bytes) -> bytes | None:
    """None if `observe` fails on that value, which shows that it reads the entry."""
    changed = game.clone()
    changed.state_bytes.data[entry.place] = value
    try:
        return _seen(changed, seat)
    except Exception:
        return None


def _seen(game: Game, seat: int) -> bytes:
    return game.observe(seat)["observation"].tobytes()


def _some(things: Sequence[Any], most: int, chance: random.Random) -> list[Any]:
    return chance.sample(things, min(most, len(things)))


def _check_open_fields(
    entries: list[_Entry], positions: list[Position], chance: random.Random
) -> None:
    """Every seat must see these in every position."""
    seats = positions[0].game.num_players
    cost = seats * sum(min(len(entry.values), _VALUES_TRIED) for entry in entries)
    count = min(max(_OBSERVATIONS // max(cost, 1), _FEWEST_POSITIONS), _MOST_POSITIONS)
    earliest_first = sorted(_some(positions, count, chance), key=lambda each: each.trail.length)
    for game, trail in earliest_first:
        for seat in range(seats):
            met = {_seen(game, seat)}
            for entry in entries:
                for value in _some(entry.values, _VALUES_TRIED, chance):
                    if value != entry.value_in(game) and (
                        seen := _seen_with(game, seat, entry, value)
                    ):
                        if seen in met:
                            raise _undeclared(entry.field, seat, trail)
                        met.add(seen)


def _check_hidden_fields(
    entries: list[_Entry], redrawn: Any, positions: list[Position], chance: random.Random
) -> None:
    """A seat must see what is never redrawn for it, though not always: a hand has spare places."""
    for seat in range(len(redrawn)):
        own = [position for position in positions if position.game.player == seat]
        chance.shuffle(own)
        for entry in (entry for entry in entries if not redrawn[seat, entry.place].any()):
            by_value = {entry.value_in(position.game): position for position in own}
            tried = _some(list(by_value.values()), _POSITIONS_TRIED, chance)
            if len(tried) > 1 and not any(
                _seen_with(game, seat, entry, value) != _seen(game, seat)
                for game, _ in tried
                for value in _some(entry.values, _VALUES_TRIED, chance)
            ):
                raise tried[0].trail.fault(
                    "redraw",
                    f"leaves a part of the field {entry.field} as it is for seat {seat}, which "
                    "observe never shows to that seat, so search would read it. Show it, or "
                    "correct hidden or your redraw. If the seat may know all that is left, add "
                    f"public=[{entry.field!r}] to the Rules",
                )


def _check_shown_as_usual(
    entries: list[_Entry], redrawn: Any, positions: list[Position], chance: random.Random
) -> None:
    """A house rule's `observe` must show all that the usual one shows, unless it is redrawn."""
    setup = positions[0].game.setup
    # Changed entries make impossible states, on which our kernels too must check their bounds.
    own = dataclasses.replace(
        setup.rules, hints=None, planes=None, entities=None, _checks_everything=True
    )
    usual = dataclasses.replace(own, **{**(own._vouched or {}), "state": own.state})
    setups = [dataclasses.replace(setup, rules=rules) for rules in (own, usual)]
    for game, trail in _some(positions, _FEWEST_POSITIONS, chance):
        seat, twins = game.player, [Game(each, game.state_bytes) for each in setups]
        unchanged = [_seen(twin, seat) for twin in twins]
        for entry in (entry for entry in entries if not redrawn[seat, entry.place].any()):
            value = chance.choice(entry.values)
            by_own, by_usual = (_seen_with(twin, seat, entry, value) for twin in twins)
            if by_own == unchanged[0] and by_usual not in (unchanged[1], None):
                raise _undeclared(entry.field, seat, trail)


def _may_be_set_rarely(name: str, everything: list[Position]) -> bool:
    """Whether a field that is no option kept one value through all these games."""
    setup = everything[0].game.setup
    kind, offset = setup.rules.state.fields[name][:2]  # type: ignore[index]
    place = slice(offset, offset + kind.itemsize)
    if name in ("scores", *setup.rules.option_names) or setup.blank[place].any():
        return False
    return len({game.state_bytes[place].tobytes() for game, _ in everything}) == 1


def _check_still_field(
    entries: list[_Entry], positions: list[Position], chance: random.Random
) -> None:
    """With no other values to go by, it is enough that each seat sees something of it."""
    tried = _some(positions, _POSITIONS_TRIED, chance)
    for seat in range(positions[0].game.num_players if entries else 0):
        if not any(
            _seen_with(game, seat, entry, _neighbour(entry.values[0])) != _seen(game, seat)
            for game, _ in tried
            for entry in entries
        ):
            raise _undeclared(entries[0].field, seat, positions[0].trail)


def _neighbour(value: bytes) -> bytes:
    return bytes([value[0] ^ 1, *value[1:]])


def _undeclared(name: str, seat: int, trail: Trail) -> GameError:
    hide = f"add hidden=[Hidden({name!r})] or deal it afresh in your redraw"
    if name == "scores":
        hide = "keep the points in a hidden field until the game ends"
    return trail.fault(
        "observe",
        f"does not show seat {seat} all of the state's field {name}, and search would read it. "
        f"If every seat may know it, add public=[{name!r}] to the Rules. If it is a secret, {hide}",
    )
