"""A trained network in one file: safetensors weights, with JSON about them in the header."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, real_number, shown
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, write_whole
from meeplezoo.models import convolutional, entity_network  # noqa: F401 (registers their kinds)
from meeplezoo.models.devices import torch_threads
from meeplezoo.models.networks import Network, build_network, outline_network, require_fit
from meeplezoo.models.run_files import LATEST, is_onnx, runs_of_seeds
from meeplezoo.models.shipped import is_built_in, is_shipped, shipped_path
from meeplezoo.models.tensors import encode_tensors, read_tensors
from meeplezoo.models.value import general_network  # noqa: F401 (registers its kinds)

#: Format 2 adds `lead_weight`, for a torch network that plays by lookahead.
CHECKPOINT_FORMAT = 2


@dataclass(frozen=True)
class Checkpoint:
    """A network, with what is known of its training."""

    #: With its weights.
    network: Network
    #: The game's options in training.
    options: dict[str, Any]
    #: The decisions that it was trained on.
    steps: int = 0
    #: The seed of its run, where that is known.
    seed: int | None = None
    #: The agent that its run began from, if any.
    parent: str | None = None

    def __repr__(self) -> str:
        weights = sum(weight.numel() for weight in self.network.parameters())
        return (
            f"Checkpoint({self.network.rules.name}, the network {self.network.kind} with "
            f"{weights:,} weights, trained on {self.steps:,} decisions)"
        )


def save_checkpoint(path: PathLike, checkpoint: Checkpoint) -> None:
    """Write a `.safetensors` file, which then plays wherever an agent is expected."""
    write_whole(path, checkpoint_bytes(checkpoint))


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    network = checkpoint.network
    header = {
        "format": CHECKPOINT_FORMAT,
        "game": network.rules.name,
        "options": network.rules.setup(**checkpoint.options).options,
        "layout": network.layout_hash(),
        "network": {
            "kind": network.kind,
            "options": network.options,
            "lead_weight": network.lead_weight,
        },
        "steps": checkpoint.steps,
        "seed": checkpoint.seed,
        "parent": checkpoint.parent,
    }
    return encode_tensors(network.state_dict(), header)


def load_checkpoint(path: PathLike, rules: Rules | None = None) -> Checkpoint:
    """Open a checkpoint, or the latest of a run folder.

    With `rules` it must play that game. A shipped agent, such as "master", needs them.
    The network's `rules` are the version that it was trained on.

    :raises InputError: if it is damaged, is for another game, or its network is not registered.
    """
    if rules is not None and is_shipped(path):
        if (shipped := shipped_path(str(path), rules)) is None:
            raise InputError(f"there is no {path} agent for {rules.name}")
        path = shipped
    elif is_built_in(path, rules):
        problem = "so give its game's rules too" if is_shipped(path) else "and is no checkpoint"
        raise InputError(f"{path} is a built-in agent, {problem}; for a path, write ./{path}")
    weights, header = read_tensors(_file_of(Path(path)), "checkpoint", CHECKPOINT_FORMAT)
    trained_on = rules_of(header, rules)
    described = header.part("network")
    kind, options = described.text("kind"), _keywords(described, "options")
    outline = outline_network(trained_on, kind, options)
    header.require(
        header.text("layout") == outline.layout_hash(),
        f"it was trained on other observations or actions than those of {trained_on.name}",
    )
    require_fit(outline, rules or trained_on, header.name)
    game_options = checked_options(header, trained_on)
    # Loading must not disturb a caller's seeded run.
    with torch_threads(1), torch.random.fork_rng(devices=[]):
        check_weights(header.name, weights, outline.state_dict())
        network = build_network(trained_on, kind, **options)
        network.load_state_dict(weights)
    if described.has("lead_weight"):
        network.lead_weight = real_number("lead_weight", described.get("lead_weight"), 0, 1)
    return Checkpoint(network.eval(), game_options, *_origin(header))


def describe_checkpoint(path: Path) -> dict[str, Any]:
    """From its header, so that a user's network needs no importing."""
    weights, header = read_tensors(path, "checkpoint", CHECKPOINT_FORMAT)
    network = header.part("network")
    return {
        "game": header.text("game"),
        "options": _keywords(header, "options"),
        "network": network.text("kind"),
        "network_options": _keywords(network, "options"),
        "weights": sum(tensor.numel() for tensor in weights.values()),
        **dict(zip(("steps", "seed", "parent"), _origin(header), strict=True)),
        "checksum": header.text("checksum"),
    }


def _origin(header: Document) -> tuple[int, int | None, str | None]:
    return (
        header.integer("steps", 0, 2**62),
        header.integer("seed", 0, 2**64 - 1) if header.has("seed") else None,
        header.text("parent") if header.has("parent") else None,
    )


def _file_of(path: Path) -> Path:
    if is_onnx(path):
        raise InputError(f"{path} is an ONNX export, which can only play; name its checkpoint")
    if not (path / LATEST).exists() and (runs := list(runs_of_seeds(path).values())):
        raise InputError(f"{path} holds a run for each seed; name one, such as {runs[0]}")
    return path / LATEST if path.is_dir() else path


def rules_of(header: Document, wanted: Rules | None) -> Rules:
    game = header.text("game")
    if wanted is None or (game != wanted.name and wanted.is_version_of(game)):
        return find_game(game)
    if game != wanted.name:
        raise InputError(f"{header.name} plays {shown(game)}, not {wanted.name}")
    return wanted


def check_weights(source: str, weights: dict[str, Tensor], wanted: dict[str, Tensor]) -> None:
    def described(tensors: dict[str, Tensor]) -> dict[str, Any]:
        return {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}

    if described(weights) != described(wanted):
        raise InputError(f"{source}: its weights do not fit its network")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{source}: its weights are not all finite")


def checked_options(header: Document, rules: Rules) -> dict[str, Any]:
    options = _keywords(header, "options")
    header.require(_are_checked(rules, options), "its game options are not valid")
    return options


def _are_checked(rules: Rules, options: dict[str, Any]) -> bool:
    """Whether the options are as a game returns them: in full, and with no paths."""
    try:
        return options.items() <= rules.stored_setup(options).options.items()
    except InputError:
        return False


def _keywords(document: Document, key: str) -> dict[str, Any]:
    document.part(key)
    return dict(document.get(key, {}))
