"""Istanbul's options."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from meeplezoo.core.errors import InputError, one_of, shown, whole_number
from meeplezoo.core.state import State
from meeplezoo.core.system.documents import Document
from meeplezoo.envs.istanbul.rules.pieces import (
    DEFAULT_MAX_ROUNDS,
    LAYOUTS,
    MAX_PLAYERS,
    MIN_PLAYERS,
    MOST_ROUNDS,
    PLACE_NAMES,
    PLACES,
)

DEFAULT_PLAYERS = 4


def configure(
    state: State,
    num_players: int = DEFAULT_PLAYERS,
    layout: str | Sequence[int] = "short",
    max_rounds: int = DEFAULT_MAX_ROUNDS,
) -> dict[str, Any]:
    state.num_players = whole_number("num_players", num_players, MIN_PLAYERS, MAX_PLAYERS)
    state.max_rounds = whole_number("max_rounds", max_rounds, 1, MOST_ROUNDS)
    if isinstance(layout, str):
        state.random_layout = one_of("layout", layout, [*LAYOUTS, "random"]) == "random"
        state.layout = LAYOUTS.get(layout, LAYOUTS["ordered"])
    else:
        state.layout = layout = _own_layout(layout)
    return {"num_players": int(num_players), "layout": layout, "max_rounds": int(max_rounds)}


def _own_layout(layout: Any) -> list[int]:
    if isinstance(layout, np.ndarray):
        layout = layout.tolist()
    if not isinstance(layout, list | tuple | range) or len(layout) != PLACES:
        raise InputError(f"layout must be a name or {PLACES} place numbers, not {shown(layout)}")
    numbers = [whole_number("each place in a layout", place, 1, PLACES) for place in layout]
    place, times = Counter(numbers).most_common(1)[0]
    if times > 1:
        missing = min(set(PLACE_NAMES) - set(numbers))
        raise InputError(f"layout has place {place} more than once, and lacks place {missing}")
    return numbers


def position_options(position: Document) -> dict[str, Any]:
    return {
        "num_players": len(position.entries("players", MIN_PLAYERS, MAX_PLAYERS)),
        "layout": position.get("layout", "short"),
        "max_rounds": position.get("max_rounds", DEFAULT_MAX_ROUNDS),
    }
