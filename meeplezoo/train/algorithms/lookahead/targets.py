"""TD(λ) targets for every seat, from the values that lookahead found."""

import numpy as np
from numpy.typing import NDArray


def lambda_returns(
    values: NDArray[np.float32],
    found: NDArray[np.float32],
    finals: NDArray[np.float32],
    players: NDArray[np.int64],
    ended: NDArray[np.bool_],
    td_lambda: NDArray[np.floating],
    zero_sum: bool,
    discounts: NDArray[np.floating] | None = None,
    estimates: NDArray[np.float32] | None = None,
) -> NDArray[np.float32]:
    """(steps, games, seats), and NaN where there is nothing to learn.

    A position's target is the value that lookahead found there, plus λ times the error of the next
    settled position. Lookahead has averaged over the dice, so their luck is in neither. A seat that
    does not decide takes the next position's target.

    :param values: (steps, games, seats), the network's; NaN where the position is not settled.
    :param found: (steps, games), for the deciding seat; NaN where it did not look ahead.
    :param finals: (steps, games, seats), each seat's value where the step ended a game.
    :param td_lambda: (steps, games), 0 where another move was played than the best.
    :param discounts: (steps, games), of what a target adds to the position's own `estimates`.
    """
    targets, seats = np.full_like(values, np.nan), np.arange(values.shape[2])
    next_target = np.full_like(values[0], np.nan)
    next_error = np.zeros_like(next_target)
    for step in reversed(range(len(values))):
        over = ended[step]
        next_target[over], next_error[over] = finals[step, over], 0
        decides = players[step, :, None] == seats
        own = found[step] + td_lambda[step] * next_error[decides]
        own = own[:, None] * np.where(decides, 1, -1 if zero_sum else np.nan)
        target = np.where(np.isnan(own), next_target, own)
        if discounts is not None and estimates is not None:
            target = estimates[step] + discounts[step, :, None] * (target - estimates[step])
        settled = np.isfinite(values[step])
        targets[step][settled] = target[settled]
        known = np.where(np.isnan(target), values[step], target)
        next_target[settled], next_error[settled] = known[settled], (known - values[step])[settled]
    return targets
