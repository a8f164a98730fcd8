"""What a resumed run takes to be unchanged, beyond its settings: the rules, network and starts.

Code is judged by what it does. A hash of the code would change with every upgrade of Python.
"""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from meeplezoo.agents.compiled import RANDOM, CompiledAgent
from meeplezoo.agents.network import infer, inference_mode
from meeplezoo.agents.seating import Seating
from meeplezoo.core.authoring.defaults import is_default
from meeplezoo.core.batch import Batch
from meeplezoo.core.contract import Setup
from meeplezoo.core.forms import Form
from meeplezoo.core.jit.snapshot import is_users
from meeplezoo.models.networks import Network
from meeplezoo.models.value.network import ValueNetwork

_GAMES_PER_PLAYER, _MOST_DECISIONS = 128, 2000
_POSITIONS, _OPENING_MOVES = 4, 6
_TOLERANCE = 0.01  # Another device rounds differently.


def rules_digest(setups: list[Setup], opponents: list[str], form: Form) -> str:
    """Of all that happens in some games of `random` and of the game's own bots. Ours are pinned."""
    rules, digest = setups[0].rules, hashlib.sha256()
    if rules.is_ours:
        return rules.name
    names = sorted({RANDOM, rules.baseline, *rules.policies.keys() & opponents})
    for setup in setups:
        count = _GAMES_PER_PLAYER * len(names)
        batch = Batch(setup, count, 0, restart=False, threads=1)
        seating = Seating(batch, dict(enumerate(map(CompiledAgent, names))))
        seating.sit(np.arange(count), np.arange(count)[:, None] % len(names))
        for _ in range(_MOST_DECISIONS):
            if not len(running := np.flatnonzero(~batch.is_over)):
                break
            for array in (*batch.observe(running, None, *form), batch.player, batch.read("scores")):
                digest.update(array.tobytes())
            if not is_default(rules.potential):
                digest.update(np.rint(100 * batch.potentials()).astype(np.int64).tobytes())
            seating.play_round()
        digest.update(batch.returns().tobytes())
    return digest.hexdigest()[:16]


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes() if path.exists() else b"").hexdigest()[:16]


def network_outputs(network: Network, setup: Setup) -> list[float]:
    """Of a user's network in a few positions. Empty for ours, and for a noisy one."""
    if not is_users(network) or isinstance(network, ValueNetwork):
        return []
    batch = Batch(setup, _POSITIONS, 0, restart=False, threads=1)
    for move in range(_OPENING_MOVES):
        legal = [np.flatnonzero(mask) for mask in batch.observe()[1]]
        batch.play([own[(move + n) % len(own)] if len(own) else 0 for n, own in enumerate(legal)])

    def outputs() -> list[float]:
        observations, masks = batch.observe(None, None, *network.form)
        with inference_mode(network):
            logits, values = infer(network, observations, masks, *network.blank_memory(_POSITIONS))
        return np.nan_to_num([*values, *np.where(masks, logits, 0).max(axis=1)]).tolist()

    with torch.random.fork_rng(devices=[]):
        first, second = outputs(), outputs()
    return first if are_alike(first, second) else []


def are_alike(outputs: Any, others: Any) -> bool:
    return len(outputs) == len(others) and np.allclose(outputs, others, _TOLERANCE, _TOLERANCE)
