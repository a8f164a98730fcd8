"""The parts of the contract that a game may leave out, made from the parts that it gave."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from meeplezoo.core.authoring.fields import declared_fields, own_names, read_fields, write_fields
from meeplezoo.core.compiling import kernel
from meeplezoo.core.errors import whole_number
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import RUNNING, STATUSES, State
from meeplezoo.core.system.documents import Document

Part = TypeVar("Part")

_TYPICAL_SCORE = 100


def marked(part: Part) -> Part:
    """So that `dataclasses.replace` makes the part anew, for the game that it then belongs to."""
    vars(part)["is_default"] = True
    return part


def is_default(part: Any) -> bool:
    if isinstance(part, tuple):
        return any(map(is_default, part))
    return getattr(part, "is_default", False) is True


def configure_of(fewest: int, most: int) -> Callable[..., dict[str, Any]]:
    def without_options(state: State) -> dict[str, Any]:
        state.num_players = fewest
        return {}

    def with_players(state: State, num_players: int = fewest) -> dict[str, Any]:
        state.num_players = whole_number("num_players", num_players, fewest, most)
        return {"num_players": int(num_players)}

    return without_options if fewest == most else with_players


@marked
@kernel
def keep_legal(state: State) -> None:
    """The legal actions stay as `start` or `play` listed them, and a position stores them."""


@marked
@kernel
def redraw_nothing(state: State, seat: int) -> None:
    """Nothing is hidden but the chance to come, and the core reseeds that."""


def potential_of(dtype: np.dtype[Any]) -> Callable[[State, int], float]:
    scores = (declared_fields(dtype) or {}).get("scores")
    typical = float(1 / Layout([scores]).scale.min()) if scores else float(_TYPICAL_SCORE)

    @kernel
    def potential(state: State, seat: int) -> float:
        largest = typical  # Scores that run higher must not outweigh the reward.
        for other in range(state.num_players):
            largest = max(largest, abs(float(state.scores[other])))
        return state.score_sign * state.scores[seat] / largest

    return potential


@marked
def write_position(state: State) -> dict[str, Any]:
    return write_fields(state)


def read_position_of(dtype: np.dtype[Any]) -> Callable[[Document, State], None]:
    declared = declared_fields(dtype) or {}
    return lambda position, state: read_fields(declared, position, state)


def position_options_of(
    dtype: np.dtype[Any], options: Sequence[str]
) -> Callable[[Document], dict[str, Any]]:
    """The number of players, and each option that a field of the same name holds."""

    def position_options(position: Document) -> dict[str, Any]:
        held = [name for name in options if name in own_names(dtype) and position.has(name)]
        chosen = {name: position.get(name) for name in held}
        if "num_players" in options and position.has("scores"):
            chosen["num_players"] = len(position.entries("scores", 1, dtype["scores"].shape[0]))
        return chosen

    return position_options


def text_of(
    observation: Layout, seen_by: Callable[[State, int], Any]
) -> Callable[[State, int | None], str]:
    """A seat reads its observation, so its text has all that it sees and nothing else."""

    def as_text(state: State, viewer: int | None) -> str:
        if viewer is None:
            lines = [f"{name}: {json.dumps(value)}" for name, value in write_fields(state).items()]
            return "\n".join([_standing(state), *lines])
        seen = seen_by(state, int(viewer))
        parts = np.split(seen, np.cumsum([field.size for field in observation.fields])[:-1])
        lines = [_line(field, part) for field, part in zip(observation.fields, parts, strict=True)]
        return "\n".join([f"You are seat {viewer}. {_standing(state)}", *lines])

    return as_text


def _standing(state: State) -> str:
    if state.status == RUNNING:
        return f"Seat {state.player} decides."
    winners = ", ".join(f"seat {seat}" for seat in bits.listed(state.winners)) or "none"
    return f"The game is {STATUSES[state.status]}. Winners: {winners}."


def _line(field: Field, entries: Any) -> str:
    notes = "; ".join(note for note in (field.meaning, ", ".join(field.columns)) if note)
    name = f"{field.name} ({notes})" if notes else field.name
    return f"{name}: {entries.reshape(field.shape if field.size > 1 else ()).tolist()}"
