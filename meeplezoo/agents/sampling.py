"""Drawing legal actions from a policy's logits."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meeplezoo.core.compiling import entry
from meeplezoo.core.errors import InputError
from meeplezoo.core.streams import scaled

_RESOLUTION = 1 << 30


def sample(
    logits: ArrayLike, masks: ArrayLike, random: np.random.Generator | NDArray[np.uint64]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Actions drawn from the softmax over each game's legal ones, and their log probabilities.

    :param logits: (games, actions), as are `masks`.
    :param random: a NumPy generator, or a random uint64 for each game.
    """
    logits, masks = np.ascontiguousarray(logits, np.float32), np.ascontiguousarray(masks, np.int8)
    if isinstance(random, np.random.Generator):
        random = random.integers(0, 2**64, len(masks), np.uint64)
    if logits.ndim != 2 or logits.shape != masks.shape or random.shape != masks.shape[:1]:
        raise InputError(
            f"sample takes logits and masks of (games, actions), not {logits.shape} and "
            f"{masks.shape}, and a generator or a random number for each game"
        )
    actions, log_chances = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    scratch = np.zeros(masks.shape[1], np.int64), np.zeros(masks.shape[1])
    _sample_rows(logits, masks, random, scratch, actions, log_chances)
    return actions, log_chances


@entry
def _sample_rows(
    logits: Any, masks: Any, noise: Any, scratch: Any, actions: Any, log_chances: Any
) -> None:
    legal, cumulative = scratch
    for game in range(len(masks)):
        count, highest, total = 0, -math.inf, 0.0
        for action in range(masks.shape[1]):
            legal[count] = action
            count += masks[game, action] != 0
        for index in range(count):
            highest = max(highest, logits[game, legal[index]])
        for index in range(count):
            total += math.exp(np.float32(logits[game, legal[index]] - highest))
            cumulative[index] = total
        target, index = total * scaled(noise[game], _RESOLUTION) / _RESOLUTION, 0
        while index < count - 1 and cumulative[index] <= target:
            index += 1
        actions[game] = legal[index]
        log_chances[game] = logits[game, legal[index]] - highest - math.log(total)
