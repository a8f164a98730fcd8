"""Two-player Pig, solved by value iteration. It uses none of the rules in `pig.py`.

A policy is a boolean table: `holds[own score, opponent's score, turn total]`, of shape
(100, 100, 100). Nobody holds with a total of 0, and a total that reaches the goal wins at once,
so those entries are not read.
"""

import functools

import numba
import numpy as np

GOAL = 100
SHAPE = (GOAL, GOAL, GOAL)
_TOLERANCE = 1e-13


@numba.njit
def _back_up_turn(wins, rivals_wins, holds, is_optimal, own, other):
    """Update the chances of winning through one turn, and return how far its first one moved."""
    before, after_a_one = wins[own, other, 0], 1 - rivals_wins[other, own, 0]
    for total in range(GOAL - 1 - own, -1, -1):
        rolling = after_a_one / 6
        for face in range(2, 7):
            rolling += (1.0 if own + total + face >= GOAL else wins[own, other, total + face]) / 6
        holding = 1 - rivals_wins[other, own + total, 0]
        if is_optimal:
            holds[own, other, total] = total > 0 and holding > rolling
        wins[own, other, total] = holding if total > 0 and holds[own, other, total] else rolling
    return abs(wins[own, other, 0] - before)


@numba.njit
def _solve(wins, rivals_wins, holds, rivals_holds, is_optimal):
    # Scores never fall, so each pair of scores depends only on itself and on higher ones.
    for own in range(GOAL - 1, -1, -1):
        for other in range(GOAL - 1, -1, -1):
            change = 1.0
            while change > _TOLERANCE:
                change = _back_up_turn(wins, rivals_wins, holds, is_optimal, own, other)
                change += _back_up_turn(rivals_wins, wins, rivals_holds, is_optimal, other, own)


def _solved(holds, rivals_holds, is_optimal):
    wins, rivals_wins = np.zeros(SHAPE), np.zeros(SHAPE)
    _solve(wins, rivals_wins, holds, rivals_holds, is_optimal)
    return wins, rivals_wins


@functools.cache
def solution():
    """The optimal policy, and the mover's chance of winning if both play by it, indexed alike."""
    holds = np.zeros(SHAPE, bool)
    wins, _ = _solved(holds, np.zeros(SHAPE, bool), is_optimal=True)
    return holds, wins


def win_rate(holds, against=None):
    """The exact share of games that a policy wins, moving first in half of them.

    Its opponent is the optimal policy, unless another is given.
    """
    tables = [np.array(t, bool) for t in (holds, solution()[0] if against is None else against)]
    if any(table.shape != SHAPE for table in tables):
        raise ValueError(f"a policy is a table of shape {SHAPE}")
    wins, rivals_wins = _solved(*tables, is_optimal=False)
    return (wins[0, 0, 0] + 1 - rivals_wins[0, 0, 0]) / 2


def hold_at(total):
    """The policy that holds from a fixed turn total on."""
    return np.broadcast_to(np.arange(GOAL) >= total, SHAPE)


if __name__ == "__main__":
    print(f"With optimal play the first player wins {solution()[1][0, 0, 0]:.2%}.")
    print(f"Holding at 20 wins {win_rate(hold_at(20)):.2%} against it.")
