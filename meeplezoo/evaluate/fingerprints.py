"""Digests that show whether an agent or a game is still the one that a file was made with."""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from meeplezoo.agents.base import Agent
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.core.contract import Setup
from meeplezoo.evaluate.matches import play_match

_LENGTH = 16
#: What a folder of records has stored for an agent without a network.
NO_WEIGHTS = hashlib.sha256().hexdigest()[:_LENGTH]
_DEALS = 8
_DEEPEST = 4  # Noise around a user's agent around a player with a network.


def digest(value: Any) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_LENGTH]


def play_digest(setup: Setup, agents: Iterable[Agent], threads: int | None) -> str:
    """Of a few games of each agent against `random`. Other rules are likely to change it."""
    games, seen = _DEALS * setup.num_players, []
    for agent in agents:
        match = play_match(setup, agent, CompiledAgent(RANDOM), games, 0, threads=threads)
        if match.partial:
            raise KeyboardInterrupt
        seen += [each.tolist() for each in (match.outcomes, match.margins, match.lengths)]
    return digest(seen)


def weights_digest(agent: Agent) -> str | None:
    """Of the torch modules among an agent's attributes, and among theirs. None without any."""
    torch = sys.modules.get("torch")
    if not torch or not (modules := list(_held(agent, torch.nn.Module, _DEEPEST, set()))):
        return None
    hashed = hashlib.sha256()
    for module in modules:
        for tensor in module.state_dict().values():
            if isinstance(tensor, torch.Tensor) and not tensor.is_meta:
                hashed.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return hashed.hexdigest()[:_LENGTH]


def _held(holder: Any, kind: type, depth: int, seen: set[int]) -> Iterator[Any]:
    if id(holder) in seen or isinstance(holder, type | type(sys)):
        return
    seen.add(id(holder))
    if isinstance(holder, kind):
        yield holder
    elif depth:
        owner = getattr(holder, "__self__", holder)  # A bound method plays with its object's.
        for part in [owner] if owner is not holder else getattr(holder, "__dict__", {}).values():
            yield from _held(part, kind, depth - 1, seen)
