"""The part of a position that is the same for every game."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.authoring.defaults import is_default
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import GameError, InputError, shown
from meeplezoo.core.game_names import game_names
from meeplezoo.core.jit import bits
from meeplezoo.core.jit.game_kernels import game_kernels_of
from meeplezoo.core.registry import find_game
from meeplezoo.core.state import (
    FINISHED,
    FORFEITED,
    MOST_DECISIONS,
    NO_ACTION,
    RUNNING,
    STATUSES,
    State,
    allow,
    allow_nothing,
    is_legal,
)
from meeplezoo.core.system.documents import Document

POSITION_FORMAT = 1


def write_position(rules: Rules, state: State) -> dict[str, Any]:
    words = {"seed": state.seed, "dice": state.dice.counter, "shuffles": state.shuffles.counter}
    return {
        "game": rules.name,
        "format": POSITION_FORMAT,
        "player": int(state.player),
        "turn_owner": int(state.turn_owner),
        **rules.write_position(state),
        **({"legal": _legal_texts(rules, state)} if is_default(rules.list_legal) else {}),
        "status": STATUSES[state.status],
        "winners": bits.listed(state.winners),
        "decisions": int(state.decisions),
        "last_move": _last_move(rules, state),
        # As text, because many JSON readers round integers of 64 bits.
        "random": {name: f"{int(word):016x}" for name, word in words.items()},
    }


def _legal_texts(rules: Rules, state: State) -> list[str]:
    return [text for action, text in enumerate(rules.actions) if is_legal(state, action)]


def _last_move(rules: Rules, state: State) -> dict[str, Any] | None:
    if state.last_action == NO_ACTION:
        return None
    return {"seat": int(state.last_player), "action": rules.actions[state.last_action]}


def version_of(rules: Rules, fields: Any) -> Rules:
    """The rules that a position names, if those are another version of the same game."""
    game = Document(fields, "position").get("game")
    is_other = rules.is_version_of(game) and game != rules.name and game in game_names()
    return find_game(game) if is_other else rules


def read_position(rules: Rules, fields: Any, seed: int = 0) -> tuple[Setup, NDArray[np.uint8]]:
    """`seed` deals what the position omits, unless the position has a seed of its own."""
    position = Document(fields, "position")
    game = position.get("game")
    position.require(
        isinstance(game, str) and game == rules.name, f"it is of {shown(game)}, not {rules.name}"
    )
    position.check_format(POSITION_FORMAT)
    setup = rules.setup(**rules.position_options(position))
    random = position.part("random")

    state_bytes = np.empty_like(setup.blank)
    kernels = game_kernels_of(setup.rules)
    kernels.deal(state_bytes, setup.blank, _word(random, "seed", seed))
    state = rules.record(state_bytes)

    last_seat = setup.num_players - 1
    mover = position.integer(
        "player", 0, last_seat, position.integer("turn_owner", 0, last_seat, 0)
    )
    state.player = mover
    state.turn_owner = position.integer("turn_owner", 0, last_seat, mover)
    state.decisions = position.integer("decisions", 0, MOST_DECISIONS, 0)
    state.status = position.choice("status", STATUSES, "running")
    winners = position.integers("winners", (0, last_seat + 1), 0, last_seat, [])
    state.winners = sum(1 << seat for seat in set(winners))
    position.require(
        bool(winners) == (state.status in (FINISHED, FORFEITED)),
        "a finished or forfeited game has winners, and no other game has",
    )
    state.dice.counter = _word(random, "dice", state.dice.counter)
    state.shuffles.counter = _word(random, "shuffles", state.shuffles.counter)
    random.refuse_other_fields()
    if position.has("last_move"):
        last = position.part("last_move")
        state.last_player = last.integer("seat", 0, last_seat)
        state.last_action = last.choice("action", rules.actions)
        last.refuse_other_fields()

    rules.read_position(position, state)
    if is_default(rules.list_legal):
        _read_legal(rules, position, state)
    position.refuse_other_fields()
    if not is_default(rules.list_legal):
        kernels.relist(state_bytes)
    position.require(
        state.status != RUNNING or state.legal.any(), "the deciding seat has no legal action"
    )
    return setup, state_bytes


def read_back(rules: Rules, position: dict[str, Any]) -> tuple[Setup, NDArray[np.uint8]]:
    """A position that `write_position` has just written, as it would come from a file."""
    try:
        stored = json.loads(json.dumps(position))
    except TypeError as error:
        raise GameError("write_position", f"writes what JSON cannot hold: {error}") from error
    try:
        return read_position(rules, stored)
    except GameError:
        raise
    except InputError as error:
        complaint = f"refuses a position that write_position wrote: {error}"
        raise GameError("read_position", complaint) from error


def _read_legal(rules: Rules, position: Document, state: State) -> None:
    allow_nothing(state)
    for action in position.choices("legal", rules.actions, len(rules.actions)):
        position.require(state.status == RUNNING, "a game that is over has no legal actions")
        allow(state, np.int64(action))  # type: ignore[arg-type]
    position.require(
        state.status != RUNNING or position.has("legal"), "it must list the 'legal' actions"
    )


def _word(random: Document, key: str, default: int) -> np.uint64:
    if not random.has(key):
        return np.uint64(default)
    text = random.text(key)
    random.require(re.fullmatch("[0-9a-f]{1,16}", text), f"{key} must be up to 16 hex digits")
    return np.uint64(int(text, 16))
