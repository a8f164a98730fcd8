"""The record that holds a game of Istanbul. A set of places has bit n for place n."""

from typing import Any

import numpy as np

from meeplezoo.core.state import state_dtype
from meeplezoo.envs.istanbul.rules.actions import NUM_ACTIONS
from meeplezoo.envs.istanbul.rules.pieces import (
    CARD_KINDS,
    DECK_SIZE,
    DEMAND_TILES,
    MARKETS,
    MAX_PLAYERS,
    NEUTRALS,
    NUM_GOODS,
    PLACES,
)

Player = Any

# What the deciding seat is asked for. The first four are the steps of a turn.
PHASES = (
    "move",
    "pay",
    "act",
    "meet",
    "second draw",
    "discard",
    "fountain",
    "dice",
    "black market good",
    "extra good",
    "sell",
    "sultan's choice",
    "governor's price",
    "smuggler's price",
    "fetch",
)
MOVING, PAYING, ACTING, MEETING, DRAWING, DISCARDING, GATHERING, ADJUSTING_DICE = range(8)
CHOOSING_GOOD, BUYING_EXTRA, SELLING, GIVING, PAYING_GOVERNOR, PAYING_SMUGGLER = range(8, 14)
FETCHING = 14
NUM_PHASES = len(PHASES)

MOST_LOADED_DICE = 16

PLAYER = np.dtype(
    [
        ("lira", np.int32),
        ("assistants", np.int32),  # The places of those that are not with the merchant.
        ("merchant", np.int8),
        ("family", np.int8),
        ("stack", np.int8),
        ("rubies", np.int8),
        ("capacity", np.int8),
        ("tiles", np.int8),  # A set of goods.
        ("hand_size", np.int8),
        ("goods", np.int8, (NUM_GOODS,)),
        ("cards", np.int8, (CARD_KINDS,)),
        ("known_cards", np.int8, (CARD_KINDS,)),  # Those that the others saw it take.
    ],
    align=True,
)

# What lasts for one turn only.
TURN = np.dtype(
    [
        ("acting_at", np.int8),  # The merchant's place, or where its family member was sent.
        ("may_repeat", np.bool_),
        ("met_governor", np.bool_),
        ("met_smuggler", np.bool_),
        ("used_fruit_tile", np.bool_),
        ("sells_anything", np.bool_),
        ("call", np.int8),
        ("owed", np.int8),  # Goods of any kind that the Sultan still wants.
        ("after_fetching", np.int8),  # The phase to go back to.
        ("roll", np.int8, (2,)),  # The lower die first.
        ("sold", np.int8, (NUM_GOODS,)),
    ],
    align=True,
)

STATE = state_dtype(
    NUM_ACTIONS,
    MAX_PLAYERS,
    [
        ("round_number", np.int16),
        ("max_rounds", np.int16),
        ("phase", np.int8),
        ("governor", np.int8),
        ("smuggler", np.int8),
        ("neutrals", np.int8, (NEUTRALS,)),
        ("mail", np.int8),
        ("sultan_demand", np.int8),
        ("gemstone_price", np.int8),
        ("tiles_taken", np.int8, (NUM_GOODS,)),
        ("demand_tiles", np.int8, (MARKETS, DEMAND_TILES)),  # Top first.
        ("demands_unseen", np.int8, (MARKETS,)),  # How many, from just below the top.
        ("turn", TURN),
        ("players", PLAYER, (MAX_PLAYERS,)),
        ("deck_size", np.int8),
        ("discard_count", np.int8),
        ("deck", np.int8, (DECK_SIZE,)),  # In both piles the top card is the last.
        ("discards", np.int8, (DECK_SIZE,)),
        ("random_layout", np.bool_),
        ("layout", np.int8, (PLACES,)),
        ("rows", np.int8, (PLACES + 1,)),
        ("columns", np.int8, (PLACES + 1,)),
        ("near", np.int32, (PLACES + 1,)),  # The places 1 or 2 steps away.
        ("far", np.int32, (PLACES + 1,)),  # The places 3 or 4 steps away.
        ("loaded_count", np.int8),
        ("loaded_dice", np.int8, (MOST_LOADED_DICE,)),  # Scripted dice; the next is the last.
    ],
)
