"""Basilica's actions, in order. Each constant is the number of the first action of its kind."""

from meeplezoo.envs.basilica.rules.grid import CELL_NAMES
from meeplezoo.envs.basilica.rules.pieces import RANKS, SLOTS

_SLOT_NAMES = range(1, SLOTS + 1)

ACTIONS = (
    *(f"vault {slot} {cell}" for slot in _SLOT_NAMES for cell in CELL_NAMES),
    "builder",
    *(f"order {slot}" for slot in _SLOT_NAMES),
    *(f"discard {slot}" for slot in _SLOT_NAMES),
    "pay",
    "decline",
    *RANKS,
    *CELL_NAMES,
)

PLACE_VAULT = ACTIONS.index("vault 1 a1")
PLACE_BUILDER = ACTIONS.index("builder")
EXECUTE_ORDER = ACTIONS.index("order 1")
DISCARD_ORDER = ACTIONS.index("discard 1")
PAY = ACTIONS.index("pay")
DECLINE = ACTIONS.index("decline")
CHOOSE_RANK = ACTIONS.index(RANKS[0])
CHOOSE_CELL = ACTIONS.index("a1")
NUM_ACTIONS = len(ACTIONS)
