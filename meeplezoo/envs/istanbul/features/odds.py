"""What the Tea House and the Black Market pay on average, worked out over all 36 rolls."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from meeplezoo.core.compiling import kernel
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules.pieces import (
    HIGHEST_CALL,
    JEWELRY_FOR_ROLL,
    TEA_HOUSE,
    TURNED_DIE,
)
from meeplezoo.envs.istanbul.rules.places import tea_house_prize

_ROLLS = list(itertools.product(range(1, 7), repeat=2))


def _averages(prize: Callable[[int], int]) -> tuple[float, float]:
    """Without the fabric tile, and with the best use of it."""
    plain = sum(prize(sum(dice)) for dice in _ROLLS) / len(_ROLLS)
    best = (max(prize(sum(dice)), prize(max(dice) + TURNED_DIE), plain) for dice in _ROLLS)
    return plain, sum(best) / len(_ROLLS)


# By call, then by whether the player has the fabric tile.
AVERAGE_LIRA = np.array([_averages(partial(tea_house_prize, n)) for n in range(HIGHEST_CALL + 1)])
BEST_AVERAGE_LIRA = AVERAGE_LIRA.max(axis=0)
AVERAGE_JEWELRY = np.array(_averages(lambda rolled: JEWELRY_FOR_ROLL[rolled]))


@kernel
def dice_outcome(state: State, action: int) -> float:
    """The lira or jewelry that a choice about the dice brings, on average."""
    turn = state.turn
    at_tea_house = turn.acting_at == TEA_HOUSE
    if action == do.ROLL_AGAIN:
        return AVERAGE_LIRA[turn.call, 0] if at_tea_house else AVERAGE_JEWELRY[0]
    lower = TURNED_DIE if action == do.TURN_LOWER_DIE else turn.roll[0]
    higher = TURNED_DIE if action == do.TURN_HIGHER_DIE else turn.roll[1]
    if at_tea_house:
        return float(tea_house_prize(turn.call, lower + higher))
    return float(JEWELRY_FOR_ROLL[lower + higher])


def _jewelry_chances() -> Any:
    """Of 0 to 3 jewelry: without the fabric tile, and with the best use of it."""
    plain = np.bincount([JEWELRY_FOR_ROLL[sum(dice)] for dice in _ROLLS]) / len(_ROLLS)
    best = np.zeros_like(plain)
    for dice in _ROLLS:
        jewelry = JEWELRY_FOR_ROLL[max(sum(dice), max(dice) + TURNED_DIE)]
        best += np.eye(len(plain))[jewelry] if jewelry else plain
    return np.array([plain, best / len(_ROLLS)])


JEWELRY_CHANCES = _jewelry_chances()
