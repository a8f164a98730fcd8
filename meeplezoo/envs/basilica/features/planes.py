"""Basilica's observation in the shape of the cathedral, with row 1 first."""

from meeplezoo.core.planes import NO_CELL, Planes
from meeplezoo.envs.basilica.features.observation import OBSERVATION
from meeplezoo.envs.basilica.rules.actions import ACTIONS
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, COLUMNS, ROWS
from meeplezoo.envs.basilica.rules.pieces import ACTIONS_PER_TURN, COLOURS, RANKS, SLOTS
from meeplezoo.envs.basilica.rules.state import PHASES

_SLOTS = range(1, SLOTS + 1)


def _both(*things: str) -> list[str]:
    return [f"{side} {thing}" for side in ("own", "rival") for thing in things]


def _cell_named(action: str) -> int:
    name = action.split()[-1]
    return CELL_NAMES.index(name) if name in CELL_NAMES else NO_CELL


PLANES = Planes(
    OBSERVATION,
    (ROWS, COLUMNS),
    on_sites={
        "vaults": COLOURS,
        "builders": _both("builder"),
        "ranks": RANKS,
        "windows": ["window"],
        "scaffolds": ["scaffold"],
        "focus": ["focus"],
    },
    everywhere={
        "tile_colours": [f"vault {slot} {colour}" for slot in _SLOTS for colour in COLOURS],
        "tile_crowns": [f"vault {slot} crown" for slot in _SLOTS],
        "deck_size": ["deck size"],
        "reshuffled": ["reshuffled"],
        "king": ["king"],
        "scores": _both("score"),
        "score_hundreds": _both("hundreds"),
        "coins": _both("coins"),
        "builders_in_hand": _both("builders in hand"),
        "tokens_in_hand": _both(*(f"{rank} token" for rank in RANKS)),
        "own_turn": ["own turn"],
        "deciding": ["deciding"],
        "actions_left": [f"{count + 1} left" for count in range(ACTIONS_PER_TURN)],
        "phase": [f"phase {phase}" for phase in PHASES],
        "active_slot": [f"order {slot} active" for slot in _SLOTS],
    },
    action_sites=[_cell_named(action) for action in ACTIONS],
    suits=("vaults", "tile_colours"),
)
