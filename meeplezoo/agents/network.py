"""A network as a player."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.core.batch import Indices
from meeplezoo.core.compiling import entry
from meeplezoo.core.streams import scaled
from meeplezoo.models.networks import Network

_RESOLUTION = 1 << 30


class NetworkAgent(Agent):
    def __init__(self, network: Network, name: str, best_move: bool = False) -> None:
        self.network = network
        self.name = name
        self.best_move = best_move

    def act(self, decisions: Decisions) -> Indices:
        observations, masks = decisions.observe(self.network.hints)
        with inference_mode():
            logits, _ = infer(self.network, observations, masks)
        return pick(logits, masks, decisions.noise, self.best_move)


@contextlib.contextmanager
def inference_mode() -> Iterator[None]:
    """One torch thread: sums do not depend on the cores, and the batch keeps them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(threads)


def infer(
    network: Network, observations: NDArray[np.int8], masks: NDArray[np.int8]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A network's logits and values, as arrays."""
    device = next(network.parameters()).device
    inputs = torch.from_numpy(observations), torch.from_numpy(masks.view(np.bool_))
    with torch.no_grad():
        logits, values = network(*(tensor.to(device) for tensor in inputs))
    return logits.float().cpu().contiguous().numpy(), values.float().cpu().contiguous().numpy()


def pick(logits: NDArray[Any], masks: NDArray[np.int8], noise: Any, best_move: bool) -> Indices:
    if best_move:
        return np.where(masks, np.nan_to_num(logits), -np.inf).argmax(axis=1)
    return sample(logits, masks, noise)[0]


def sample(
    logits: NDArray[Any], masks: NDArray[np.int8], noise: Any
) -> tuple[Indices, NDArray[np.float32]]:
    """Legal actions drawn from the softmax, and their log probabilities."""
    actions, log_chances = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    scratch = np.zeros(masks.shape[1], np.int64), np.zeros(masks.shape[1])
    _sample_rows(
        np.ascontiguousarray(logits, np.float32), masks, noise, scratch, actions, log_chances
    )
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
            count += masks[game, action]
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
