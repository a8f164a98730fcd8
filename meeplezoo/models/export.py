"""A checkpoint in other tools' formats."""

import contextlib
import copy
import io
import json
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from meeplezoo.core.batch import Batch
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import optional
from meeplezoo.core.game_names import game_names
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike, write_whole
from meeplezoo.models.checkpoint import Checkpoint
from meeplezoo.models.networks import Network, build_network, no_memory, no_policy
from meeplezoo.models.policy import NetworkPolicy

EXPORT_FORMAT = 1
#: Of the keys in an ONNX file's metadata.
ONNX_PREFIX = "meeplezoo."
_MOST_GAMES = 1 << 24  # Without a bound, the exporter's own checks of sizes overflow.


class ExportedPolicy(NetworkPolicy):
    """Builds its network by name, since a saved model stores these arguments and this class."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        game: str | Rules,
        kind: str,
        options: dict[str, Any],
    ) -> None:
        network = build_network(find_game(game), kind, **options)
        super().__init__(observation_space, action_space, lr_schedule, network)


class NetworkModel(MaskablePPO):
    """A `MaskablePPO` around a network, not a copy of it. `MaskablePPO.load` opens its saves."""

    policy: NetworkPolicy
    meeplezoo_format: int
    #: The rollouts that our training has learned from.
    iteration: int
    game_options: dict[str, Any]

    @classmethod
    def around(cls, checkpoint: Checkpoint, **hyperparameters: Any) -> "NetworkModel":
        network = checkpoint.network
        rules, layout = network.rules, network.layout
        is_registered = rules.name in game_names() and find_game(rules.name) is rules
        game = rules.name if is_registered else rules
        model = cls(
            ExportedPolicy,
            None,  # type: ignore[arg-type]
            policy_kwargs={"game": game, "kind": network.kind, "options": network.options},
            device=next(network.parameters()).device,
            _init_setup_model=False,
            **hyperparameters,
        )
        model.observation_space = spaces.Box(layout.scaled(layout.low), layout.scaled(layout.high))
        model.action_space, model.n_envs = spaces.Discrete(len(rules.actions)), 1
        with torch.random.fork_rng(devices=[]):
            model._setup_model()
        on_show = model.observation_space, model.action_space
        model.policy = NetworkPolicy(*on_show, model.lr_schedule, network).to(model.device)
        model.meeplezoo_format, model.iteration = EXPORT_FORMAT, 0
        model.game_options, model.num_timesteps = checkpoint.options, checkpoint.steps
        model.seed = checkpoint.seed  # Only now, since the set-up would seed the global generators.
        return model

    def _excluded_save_params(self) -> list[str]:
        """Loading would seed the caller's generators, and NumPy refuses our larger seeds."""
        return [*super()._excluded_save_params(), "seed"]

    @property
    def network(self) -> Network:
        return self.policy.network

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        if not isinstance(path, str | os.PathLike):
            super().save(path, exclude, include)
            return
        file, target = io.BytesIO(), Path(path)
        super().save(file, exclude, include)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target if target.suffix else f"{target}.zip", file.getvalue())


def export_sb3(checkpoint: Checkpoint, path: PathLike) -> None:
    """For `MaskablePPO.load`. Stable-Baselines3's format holds pickles: load only your own."""
    _require_policy(checkpoint)
    if checkpoint.network.memory_size:
        raise no_memory("a Stable-Baselines3 model")
    file = io.BytesIO()
    NetworkModel.around(Checkpoint(checkpoint.network, checkpoint.options)).save(file)
    write_whole(path, file.getvalue())


def _require_policy(checkpoint: Checkpoint) -> None:
    if not checkpoint.network.has_policy:
        raise no_policy("an export")


class _Player(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor, *memory: Tensor) -> Any:
        legal = action_mask.to(torch.bool)
        logits, values, *heads = self.network(observation, legal, *memory)
        logits = torch.where(legal, logits, -torch.inf)
        next_memory = [heads[0]["memory"]] if memory else []
        return logits.argmax(1), logits, values, *next_memory


def export_onnx(checkpoint: Checkpoint, path: PathLike) -> None:
    """From int8 `observation` and `action_mask`, in batches, to `action`, `logits` and `value`."""
    _require_policy(checkpoint)
    optional("onnxscript", "onnx")
    network = copy.deepcopy(checkpoint.network).cpu()  # The caller's keeps its device and mode.
    batch = Batch(network.rules.setup(**checkpoint.options), 3, 0, **network.form._asdict())
    memory = network.blank_memory(len(batch))
    games = {0: torch.export.Dim("games", max=_MOST_GAMES)}
    inputs = *(torch.from_numpy(array) for array in batch.observe()), *memory
    with _quietly():
        program: Any = torch.onnx.export(
            _Player(network).eval(),
            inputs,
            input_names=["observation", "action_mask", "memory"][: len(inputs)],
            output_names=["action", "logits", "value", *["next_memory"] * len(memory)],
            dynamic_shapes=(games, games, (games,)) if memory else (games, games),
            verbose=False,
        )
    about = {"format": EXPORT_FORMAT, "game": network.rules.name, "hints": network.hints}
    about |= {"entities": network.entities, "layout": network.layout_hash()}
    about |= {"options": json.dumps(batch.setup.options), "steps": checkpoint.steps}
    program.model.metadata_props.update({ONNX_PREFIX + k: str(v) for k, v in about.items()})
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with this machine's paths.
    write_whole(path, program.model_proto.SerializeToString())


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter remarks on libraries that we do not use."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
