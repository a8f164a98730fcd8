"""Digests that show whether an agent or a game is still the one that a file was made with."""

import functools
import gc
import hashlib
import json
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from meeplezoo.agents.base import Agent
from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.jit.fingerprint import fingerprint, globals_read
from meeplezoo.core.jit.snapshot import is_users
from meeplezoo.evaluate.matches import play_match

_LENGTH = 16
#: What a folder of records has stored for an agent without a network.
NO_WEIGHTS = hashlib.sha256().hexdigest()[:_LENGTH]
_DEALS = 8
_DEEPEST = 7  # Noise, a user's agent, its player, a method, a helper, a dict, and the network.
_PLAYING_PARTS = ("start", "play", "list_legal", "observe", "redraw", "appraise", "weigh")


def digest(value: Any) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_LENGTH]


#: The `code_digest` of our own games, and of code that cannot be told from other code.
NO_CODE, UNKNOWN_CODE = digest({}), "unknown"


def play_digest(setup: Setup, agents: Iterable[Agent], threads: int | None) -> str:
    """Of a few games of each agent against `random`. Other rules are likely to change it."""
    games, seen = _DEALS * setup.num_players, []
    for agent in agents:
        match = play_match(setup, agent, CompiledAgent(RANDOM), games, 0, threads=threads)
        seen += [each.tolist() for each in (match.outcomes, match.margins, match.lengths)]
    return digest(seen)


def code_digest(rules: Rules) -> str:
    """Of the kernels that a user wrote. Ours never play differently, however they are rewritten."""
    parts = {name: getattr(rules, name) for name in _PLAYING_PARTS} | dict(rules.policies)
    parts["hints"] = rules.hints and rules.hints.write
    parts["entities"] = rules.entities and rules.entities.write
    users = {name: part for name, part in parts.items() if part and is_users(part)}
    found = {name: fingerprint(part) for name, part in users.items()}
    return digest(found) if all(found.values()) else UNKNOWN_CODE


def weights_digest(agent: Agent) -> str | None:
    """Of the torch modules that an agent holds, or that its code names. None without any."""
    torch = sys.modules.get("torch")
    if not torch or not (modules := list(_within_reach(agent, torch.nn.Module))):
        return None
    hashed = hashlib.sha256()
    for module in modules:
        for tensor in module.state_dict().values():
            if isinstance(tensor, torch.Tensor) and not tensor.is_meta:
                hashed.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return hashed.hexdigest()[:_LENGTH]


def _within_reach(agent: Agent, kind: type) -> Iterator[Any]:
    nearest: list[Any] = [agent]
    seen: dict[int, Any] = {}
    for _ in range(_DEEPEST):
        fresh = {id(each): each for each in nearest if id(each) not in seen}
        seen |= fresh
        yield from (each for each in fresh.values() if isinstance(each, kind))
        holders = (each for each in fresh.values() if not isinstance(each, kind))
        nearest = [part for holder in holders for part in _parts_of(holder)]


def _parts_of(holder: Any) -> Iterable[Any]:
    if isinstance(holder, type | types.ModuleType | Rules):
        return ()
    if isinstance(holder, dict | list | tuple):
        return list(holder.values() if isinstance(holder, dict) else holder)
    if isinstance(holder, functools.partial):
        return holder.func, holder.args, holder.keywords
    if isinstance(holder, types.MethodType):
        return holder.__self__, holder.__func__
    if isinstance(holder, types.CellType):
        return gc.get_referents(holder)  # Its content, unless it is empty.
    if isinstance(holder, types.FunctionType):
        named = [holder.__globals__.get(name) for name in globals_read(holder.__code__)]
        return *named, *(holder.__closure__ or ()), holder.__defaults__, holder.__kwdefaults__
    own_classes = type(holder).__mro__[:-1] if is_users(holder) else ()
    methods = [vars(each).get(name) for each in own_classes for name in ("act", "__call__")]
    return *getattr(holder, "__dict__", {}).values(), *methods
