"""What each seat of each game remembers, for a network with a memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

#: From observations, masks and memory to logits, values and heads.
Forward = Callable[..., tuple[Tensor, Tensor, Any]]


class SeatMemories:
    """Tensors are (games, seats, memory_size)."""

    def __init__(self, games: int, seats: int, size: int, device: torch.device) -> None:
        self._now = self._after_looking = torch.zeros(games, seats, size, device=device)
        self._before_rollout = self._now

    def state_dict(self) -> dict[str, Tensor]:
        return {"now": self._now}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self._now = state["now"].to(self._now.device)

    def begin_rollout(self) -> None:
        self._before_rollout = self._now

    def look(self, forward: Forward, inputs: tuple[Tensor, Tensor], players: np.ndarray) -> Any:
        """The network's outputs. What it learns is kept only if `move_on` follows."""
        outputs, self._after_looking = _looked(forward, inputs, players, self._now)
        return outputs

    def move_on(self, ended: np.ndarray) -> None:
        self._now = _forgetting(self._after_looking, ended)

    def replay(
        self,
        forward: Forward,
        inputs: tuple[Tensor, Tensor],
        games: slice,
        players: np.ndarray,
        ended: np.ndarray,
    ) -> Any:
        """The rollout of some games, step by step, so that the gradient flows through memory."""
        memory, outputs = self._before_rollout[games], []
        observations, masks = (each.chunk(len(ended)) for each in inputs)
        for step, own in enumerate(zip(observations, masks, strict=True)):
            output, memory = _looked(forward, own, players[step, games], memory)
            memory = _forgetting(memory, ended[step, games])
            outputs.append(output)
        logits, values, heads = zip(*outputs, strict=True)
        joined = {name: torch.cat([each[name] for each in heads]) for name in heads[0]}
        return torch.cat(logits), torch.cat(values), joined


def _looked(
    forward: Forward, inputs: tuple[Tensor, Tensor], players: np.ndarray, memory: Tensor
) -> tuple[Any, Tensor]:
    deciding = torch.arange(len(players)), torch.from_numpy(players)
    outputs = forward(*inputs, memory[deciding])
    return outputs, memory.index_put(deciding, outputs[2]["memory"])


def _forgetting(memory: Tensor, ended: np.ndarray) -> Tensor:
    return memory * torch.from_numpy(~ended).to(memory.device)[:, None, None]
