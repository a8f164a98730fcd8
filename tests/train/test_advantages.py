import numpy as np
import pytest

from meeplezoo.core.errors import InputError
from meeplezoo.train import turn_aware_advantages

# Seat 0 decides twice, seat 1 pays for an order out of turn, and seat 0 ends the game and wins.
PLAYERS, VALUES = [[0], [0], [1], [0]], [[0.1], [0.2], [-0.4], [0.5]]
REWARDS = [[[0, 0]], [[0, 0]], [[-0.1, 0.1]], [[1, -1]]]
ENDED, GOES_ON = [[False]] * 3 + [[True]], [[False]] * 4
ON_PAPER = {"gamma": 0.9, "gae_lambda": 0.5}


def test_a_finished_game():
    # 3: 1 - .5 = .5
    # 2: .1 - 1 + .4 = -.5
    # 1: (-.1 + .9 * .5 - .2) + .45 * .5 = .375
    # 0: (.9 * .2 - .1) + .45 * .375 = .24875
    found = turn_aware_advantages(REWARDS, VALUES, PLAYERS, ENDED, [[9, 9]], **ON_PAPER)
    assert found.ravel() == pytest.approx([0.24875, 0.375, -0.5, 0.5])


@pytest.mark.parametrize("truncated", [True, False])
def test_a_truncation_and_the_end_of_a_rollout_are_bootstrapped(truncated):
    # 3: 1 + .9 * .6 - .5 = 1.04
    # 2: .1 - 1 + .9 * -.2 + .4 = -.68
    # 1: .15 + .45 * 1.04 = .618
    # 0: .08 + .45 * .618 = .3581
    later = [[0.6, -0.2]]
    ending = (ENDED, [[9, 9]], [[[0, 0]]] * 3 + [later]) if truncated else (GOES_ON, later)
    found = turn_aware_advantages(REWARDS, VALUES, PLAYERS, *ending, **ON_PAPER)
    assert found.ravel() == pytest.approx([0.3581, 0.618, -0.68, 1.04])


def test_an_unknown_value_costs_only_that_seats_last_decision():
    found = turn_aware_advantages(REWARDS, VALUES, PLAYERS, GOES_ON, [[np.nan, -0.2]], **ON_PAPER)
    assert found.ravel() == pytest.approx([0.1475, 0.15, -0.68, np.nan], nan_ok=True)


def test_a_wrong_shape_is_named():
    with pytest.raises(InputError, match=r"last_values must have the shape \(1, 2\)"):
        turn_aware_advantages(REWARDS, VALUES, PLAYERS, ENDED, [0])
