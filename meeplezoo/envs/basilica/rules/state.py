"""The record that holds a game of Basilica."""

from typing import Any

import numpy as np

from meeplezoo.core.state import state_dtype
from meeplezoo.envs.basilica.rules.actions import NUM_ACTIONS
from meeplezoo.envs.basilica.rules.grid import CELLS
from meeplezoo.envs.basilica.rules.pieces import MAX_TILES, NUM_COLOURS, NUM_RANKS, SEATS, SLOTS

Cathedral = Any

# What the deciding seat is asked for.
PHASES = ("action", "target", "destination", "rank", "offer")
ACTION, TARGET, DESTINATION, RANK, OFFER = range(len(PHASES))
NUM_PHASES = len(PHASES)

TILE = np.dtype(
    [("colours", np.int8), ("crown", np.int8), ("order", np.int8), ("paid", np.int8)], align=True
)

# Every field is a set of cells.
CATHEDRAL = np.dtype(
    [
        ("vaults", np.int64),
        ("two_coloured", np.int64),
        ("colours", np.int64, (NUM_COLOURS,)),
        ("scaffolds", np.int64),
        ("windows", np.int64),
        ("builders", np.int64, (SEATS,)),
        ("ranks", np.int64, (NUM_RANKS,)),
    ],
    align=True,
)

STATE = state_dtype(
    NUM_ACTIONS,
    SEATS,
    [
        ("phase", np.int8),
        ("actions_left", np.int8),
        ("king", np.int8),
        ("coins", np.int8, (SEATS,)),
        ("fresh_vault", np.int8),  # The cell that may take a builder now.
        ("active_slot", np.int8),  # The order slot being executed.
        ("chosen_cell", np.int8),  # The builder to move or promote.
        ("last_cell", np.int8),  # These two only tell a drawing what the last move did.
        ("last_order", np.int8),
        ("vault_slots", np.int8, (SLOTS,)),
        ("order_slots", np.int8, (SLOTS,)),
        ("reshuffled", np.bool_),
        ("deck_size", np.int8),
        ("discard_count", np.int8),
        ("tile_count", np.int8),
        ("cathedral", CATHEDRAL),
        ("tile_at", np.int8, (CELLS,)),
        ("deck", np.int8, (MAX_TILES,)),  # The top tile is the last.
        ("discards", np.int8, (MAX_TILES,)),
        ("tiles", TILE, (MAX_TILES,)),
    ],
)
