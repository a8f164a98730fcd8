"""Generalised advantage estimation (GAE) for games in which the seats do not alternate."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meeplezoo.core.errors import InputError, real_number


def turn_aware_advantages(
    rewards: ArrayLike,
    values: ArrayLike,
    players: ArrayLike,
    ended: ArrayLike,
    last_values: ArrayLike,
    final_values: ArrayLike | None = None,
    *,
    gamma: float = 1.0,
    gae_lambda: float = 0.95,
) -> NDArray[np.float32]:
    """GAE: the advantage of each decision, along the decisions of the seat that made it.

    A decision earns all that its seat is paid until that seat decides again, and is discounted
    once however many of the others' decisions lie between.

    :param rewards: (steps, games, seats), what each step paid each seat.
    :param values: (steps, games), the deciding seat's value before each step.
    :param players: (steps, games), the seat that decided.
    :param ended: (steps, games), true where the step ended a game, by its rules or by truncation.
    :param last_values: (games, seats), each seat's value after the last step.
    :param final_values: (steps, games, seats), each seat's value where a game was truncated, and
        zero where it finished. None means that no game was truncated.
    :return: (steps, games). A value of NaN in `last_values` or `final_values` means unknown: that
        seat's last decision then gets NaN, and serves only to bootstrap those before it.
    """
    paid, estimates = np.asarray(rewards, np.float32), np.asarray(values, np.float32)
    seats, over = np.asarray(players), np.asarray(ended, np.bool_)
    finals = np.zeros_like(paid) if final_values is None else np.asarray(final_values, np.float32)
    next_value = np.array(last_values, np.float32)
    _check_shapes(paid, estimates, seats, over, next_value, finals)
    real_number("gamma", gamma, 0, 1)
    real_number("gae_lambda", gae_lambda, 0, 1)

    advantages, games = np.empty_like(estimates), np.arange(paid.shape[1])
    earned, next_advantage = np.zeros_like(next_value), np.zeros_like(next_value)
    for step in reversed(range(len(paid))):
        ending, decider = over[step], (games, seats[step])
        earned[ending] = next_advantage[ending] = 0
        next_value[ending] = finals[step, ending]
        earned += paid[step]
        td_error = earned[decider] + gamma * next_value[decider] - estimates[step]
        advantages[step] = td_error + gamma * gae_lambda * next_advantage[decider]
        next_advantage[decider] = np.where(np.isnan(advantages[step]), 0, advantages[step])
        next_value[decider], earned[decider] = estimates[step], 0
    return advantages


def _check_shapes(
    rewards: NDArray,
    values: NDArray,
    players: NDArray,
    ended: NDArray,
    last: NDArray,
    final: NDArray,
) -> None:
    if rewards.ndim != 3:
        raise InputError(f"rewards must have the shape (steps, games, seats), not {rewards.shape}")
    for name, array, shape in (
        ("values", values, rewards.shape[:2]),
        ("players", players, rewards.shape[:2]),
        ("ended", ended, rewards.shape[:2]),
        ("last_values", last, rewards.shape[1:]),
        ("final_values", final, rewards.shape),
    ):
        if array.shape != shape:
            raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    if players.dtype.kind not in "iu" or ((players < 0) | (players >= rewards.shape[2])).any():
        raise InputError(f"players must be seats from 0 to {rewards.shape[2] - 1}")
