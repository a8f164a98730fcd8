"""A checkpoint in other tools' formats."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import optional
from meeplezoo.core.files import PathLike, write_whole
from meeplezoo.core.registry import find_game
from meeplezoo.models.checkpoint import Checkpoint
from meeplezoo.models.networks import Network, build_network
from meeplezoo.models.policy import NetworkPolicy

EXPORT_FORMAT = 1


class ExportedPolicy(NetworkPolicy):
    """For the scaled observations of the single-seat environments. Saved models name this class."""

    scale: Tensor

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        game: str,
        kind: str,
        options: dict[str, Any],
    ) -> None:
        network = build_network(find_game(game), kind, **options)
        super().__init__(observation_space, action_space, lr_schedule, network)
        self.register_buffer("scale", torch.from_numpy(network.layout.scale.copy()))

    def _judge(self, observations: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        return super()._judge((observations / self.scale).round(), masks)


def export_sb3(checkpoint: Checkpoint, path: PathLike) -> None:
    """For `MaskablePPO.load`. Stable-Baselines3's format holds pickles: load only your own."""
    network, layout = checkpoint.network, checkpoint.network.layout
    blueprint = {"game": network.rules.name, "kind": network.kind, "options": network.options}
    model: Any = MaskablePPO(
        ExportedPolicy,
        None,  # type: ignore[arg-type]
        policy_kwargs=blueprint,
        device="cpu",
        _init_setup_model=False,
    )
    model.observation_space = spaces.Box(layout.scaled(layout.low), layout.scaled(layout.high))
    model.action_space, model.n_envs = spaces.Discrete(len(network.rules.actions)), 1
    model._setup_model()
    model.policy.network.load_state_dict(network.state_dict())
    model.meeplezoo_format = EXPORT_FORMAT
    file = io.BytesIO()
    model.save(file)
    write_whole(path, file.getvalue())


class _Player(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        legal = action_mask.to(torch.bool)
        logits, values = self.network(observation, legal)
        logits = torch.where(legal, logits, -torch.inf)
        return logits.argmax(1), logits, values


def export_onnx(checkpoint: Checkpoint, path: PathLike) -> None:
    """From int8 `observation` and `action_mask`, in batches, to `action`, `logits` and `value`."""
    optional("onnxscript", "onnx")
    network = checkpoint.network
    batch = Batch(network.rules.setup(**checkpoint.options), 3, 0, hints=network.hints)
    with _quietly():
        program: Any = torch.onnx.export(
            _Player(network).eval(),
            tuple(torch.from_numpy(array) for array in batch.observe()),
            input_names=["observation", "action_mask"],
            output_names=["action", "logits", "value"],
            dynamic_shapes=({0: "games"}, {0: "games"}),
            verbose=False,
        )
    about = {"format": EXPORT_FORMAT, "game": network.rules.name, "hints": network.hints}
    program.model.metadata_props.update({f"meeplezoo.{k}": str(v) for k, v in about.items()})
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
