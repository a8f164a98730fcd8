"""A network as a player."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import special

from meeplezoo.agents.analysis import Weighing
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.decisions import Memories
from meeplezoo.agents.sampling import sample
from meeplezoo.core.batch import Batch, Indices, as_version
from meeplezoo.models.devices import torch_threads
from meeplezoo.models.networks import Network


class NetworkAgent(Agent):
    def __init__(self, network: Network, name: str, best_move: bool = False) -> None:
        self.network = network
        self.name = name
        self.best_move = best_move
        self._has_memory = bool(network.memory_size)
        self._memories: Memories = {}

    def act(self, decisions: Decisions) -> Indices:
        logits, _, masks = self._infer(decisions, remembers=True)
        return pick(logits, masks, decisions.noise, self.best_move)

    def weigh(self, decision: Decisions) -> Weighing:
        logits, values, masks = self._infer(decision, remembers=False)
        return Weighing(policy_of(logits[0], masks[0]), float(values[0]))

    def _infer(self, decisions: Decisions, remembers: bool) -> tuple[Any, Any, Any]:
        network, batch, games = self.network, decisions.batch, decisions.games
        if not network.memory_size:
            return infer_games(network, batch, games)
        slots = list(zip(games.tolist(), batch.player[games].tolist(), strict=True))
        memories, blank = decisions.memories, np.zeros(network.memory_size, np.float32)
        if memories is None:  # The caller has no table, and says itself where a game is new.
            memories = self._memories if remembers else dict(self._memories)
            memories.update(dict.fromkeys(itertools.compress(slots, decisions.new), blank))
        before = np.array([memories.get(slot, blank) for slot in slots], np.float32)
        observations, masks = as_version(batch, network.rules).observe(games, None, *network.form)
        with inference_mode(network):
            logits, values, heads = _outputs(network, observations, masks, before)
        if remembers:
            memories.update(zip(slots, _as_array(heads["memory"]), strict=True))
        return _as_array(logits), _as_array(values), masks


@contextlib.contextmanager
def inference_mode(network: torch.nn.Module) -> Iterator[None]:
    """No dropout, no gradients, and one torch thread, so that the batch keeps the cores."""
    in_training = [module for module in network.modules() if module.training]
    if in_training:
        network.eval()
    try:
        with torch_threads(1), torch.inference_mode():
            yield
    finally:
        for module in in_training:
            module.training = True


def infer_games(
    network: Network, batch: Batch, games: Indices | None = None
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int8]]:
    """Logits, values and masks. The observations are those of the version that it learned."""
    observations, masks = as_version(batch, network.rules).observe(games, None, *network.form)
    with inference_mode(network):
        return *infer(network, observations, masks), masks


def infer(
    network: Network, observations: Any, masks: Any, *memory: Any
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A network's logits and values, as arrays. The inputs are int8 arrays or tensors."""
    logits, values, *_ = _outputs(network, observations, masks, *memory)
    return _as_array(logits), _as_array(values)


@torch.no_grad()
def _outputs(network: Network, observations: Any, masks: Any, *memory: Any) -> Any:
    device = next(network.parameters()).device
    inputs = observations, torch.as_tensor(masks).view(torch.bool), *memory
    return network(*(torch.as_tensor(each).to(device, non_blocking=True) for each in inputs))


def _as_array(output: torch.Tensor) -> NDArray[np.float32]:
    return output.float().cpu().contiguous().numpy()


def policy_of(logits: NDArray[Any], mask: NDArray[np.int8]) -> NDArray[np.float64]:
    return special.softmax(np.where(mask, logits.astype(np.float64), -np.inf))


def pick(logits: NDArray[Any], masks: NDArray[np.int8], noise: Any, best_move: bool) -> Indices:
    if best_move:
        return np.where(masks, np.nan_to_num(logits), -np.inf).argmax(axis=1)
    return sample(logits, masks, noise)[0]
