"""Drawing legal actions from a policy's logits."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.compiling import entry
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.jit import bits
from meeplezoo.core.jit.vectors import BLOCK, differing
from meeplezoo.core.streams import scaled

_RESOLUTION = 1 << 30
_NO_ACTIONS = np.zeros(BLOCK, np.int8)


def sample(
    logits: Any, masks: Any, random: np.random.Generator | NDArray[np.uint64] | None = None
) -> tuple[Any, Any]:
    """Actions drawn from the softmax over each game's legal ones, and their log probabilities.

    Logits that are a tensor give tensors on its device, without gradients. A game without a legal
    action gets the action 0, with a log probability of 0.

    :param logits: (games, actions), as are `masks`.
    :param random: a NumPy generator, or a random uint64 for each game. By default tensors draw
        from torch's global generator, and arrays from NumPy's.
    :return: two of (games).
    :raises InputError: if the shapes do not match.
    """
    shapes = tuple(np.shape(logits)), tuple(np.shape(masks))
    if len(shapes[0]) != 2 or shapes[0] != shapes[1]:
        raise InputError(f"sample takes logits and masks of (games, actions), not {shapes}")
    games, torch = shapes[0][0], sys.modules.get("torch")
    if isinstance(random, np.random.Generator):
        random = random.integers(0, 2**64, games, np.uint64)
    is_noise = isinstance(random, np.ndarray) and (random.shape, random.dtype) == ((games,), "u8")
    if random is not None and not is_noise:
        raise InputError(f"random must be a generator or a uint64 for each game: {shown(random)}")
    if not (torch and isinstance(logits, torch.Tensor)):
        noise = np.random.randint(0, 2**64, games, np.uint64) if random is None else random
        return _on_the_cpu(logits, masks, noise)
    if random is None:
        random = torch.empty(games, dtype=torch.int64).random_(-(2**63), None).numpy().view("u8")
    logits = logits.detach().float()
    if not logits.is_cpu:
        return _on_a_device(torch, logits, masks, random)
    actions, log_chances = _on_the_cpu(logits.numpy(), masks, random)
    return torch.from_numpy(actions), torch.from_numpy(log_chances)


def _on_a_device(torch: Any, logits: Any, masks: Any, noise: NDArray[np.uint64]) -> tuple[Any, Any]:
    """All actions at once, and with nothing read back."""
    legal = torch.as_tensor(masks).to(logits.device, non_blocking=True) != 0
    shares = torch.from_numpy((noise >> 40).astype(np.float32) / 2**24)
    log_policy = logits.masked_fill(~legal, -torch.inf).log_softmax(1).nan_to_num(0, 0, -math.inf)
    running = (log_policy.exp() * legal).cumsum(1)
    target = shares.to(logits.device, non_blocking=True)[:, None] * running[:, -1:]
    # The first legal action past the target, or else any legal one, whatever the rounding.
    actions = (legal.float() + (legal & (running > target))).argmax(1)
    return actions, log_policy.gather(1, actions[:, None]).squeeze(1)


def _on_the_cpu(logits: Any, masks: Any, noise: NDArray[np.uint64]) -> tuple[Any, Any]:
    logits, masks = np.ascontiguousarray(logits, np.float32), np.ascontiguousarray(masks)
    flags = (masks if masks.itemsize == 1 else masks != 0).view(np.int8)
    actions, log_chances = np.zeros(len(masks), np.int64), np.zeros(len(masks), np.float32)
    scratch = np.empty(masks.shape[1], np.int64), np.empty(masks.shape[1]), _NO_ACTIONS
    _sample_rows(logits, flags, noise, scratch, actions, log_chances)
    return actions, log_chances


@entry
def _sample_rows(
    logits: Any, masks: Any, noise: Any, scratch: Any, actions: Any, log_chances: Any
) -> None:
    (legal, cumulative, zeros), width = scratch, masks.shape[1]
    for game in range(len(masks)):
        count, highest, total = 0, -math.inf, 0.0
        for first in range(0, width if width >= BLOCK else 0, BLOCK):
            start = min(first, width - BLOCK)  # The last block reaches back into the one before.
            members = differing(masks[game, start:], zeros, 0) & -1 << first - start
            while members:
                legal[count] = start + bits.first(members)
                count += 1
                members &= members - 1
        for action in range(width if width < BLOCK else 0):
            legal[count] = action
            count += masks[game, action] != 0
        if count == 0:
            continue
        for index in range(count):
            highest = max(highest, logits[game, legal[index]])
        for index in range(count):
            total += math.exp(np.float32(logits[game, legal[index]] - highest))
            cumulative[index] = total
        target, chosen = total * scaled(noise[game], _RESOLUTION) / _RESOLUTION, 0
        for index in range(count - 1):  # A loop that stopped early would be mispredicted.
            chosen += cumulative[index] <= target
        actions[game] = legal[chosen]
        log_chances[game] = logits[game, legal[chosen]] - highest - math.log(total)
