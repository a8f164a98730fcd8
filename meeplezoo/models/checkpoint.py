"""A trained network in one file: safetensors weights, with JSON about them in the header."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from meeplezoo.core.contract import Rules
from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.files import PathLike
from meeplezoo.core.registry import find_game
from meeplezoo.models.networks import Network, build_network
from meeplezoo.models.tensors import read_tensors, write_tensors

CHECKPOINT_FORMAT = 1
PRETRAINED = "pretrained"
SUFFIX = ".safetensors"
LATEST, BEST, HISTORY = f"latest{SUFFIX}", f"best{SUFFIX}", "checkpoints"


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    #: The game's options in training.
    options: dict[str, Any]
    #: The decisions that it was trained on.
    steps: int = 0


def save_checkpoint(path: PathLike, checkpoint: Checkpoint) -> None:
    network = checkpoint.network
    header = {
        "format": CHECKPOINT_FORMAT,
        "game": network.rules.name,
        "options": checkpoint.options,
        "layout": network.rules.layout_hash(network.hints),
        "network": {"kind": network.kind, "options": network.options},
        "steps": checkpoint.steps,
    }
    write_tensors(path, network.state_dict(), header)


def load_checkpoint(path: PathLike, rules: Rules | None = None) -> Checkpoint:
    """Open a checkpoint, or the latest of a run folder.

    With `rules` it must be of that game, and the text "pretrained" means the shipped agent.
    """
    if rules is not None and path == PRETRAINED:
        path = pretrained_path(rules)
        if not path.is_file():
            raise InputError(f"there is no pretrained agent for {rules.name}")
    file = Path(path) / LATEST if Path(path).is_dir() else Path(path)
    weights, header = read_tensors(file, "checkpoint", CHECKPOINT_FORMAT)
    game = header.text("game")
    if rules is not None and game != rules.name:
        raise InputError(f"{header.name} plays {shown(game)}, not {rules.name}")
    rules = rules or find_game(game)
    described = header.part("network")
    kind, options = described.text("kind"), _keywords(described, "options")
    with torch.device("meta"):  # Takes no memory, however large the header says the network is.
        outline = build_network(rules, kind, **options)
    header.require(
        header.text("layout") == rules.layout_hash(outline.hints),
        f"it was trained on other observations or actions than those of {rules.name}",
    )
    check_weights(header, weights, outline.state_dict())
    game_options = _keywords(header, "options")
    header.require(_are_checked(rules, game_options), "its game options are not valid")
    with torch.random.fork_rng(devices=[]):  # Loading must not disturb a caller's seeded run.
        network = build_network(rules, kind, **options)
    network.load_state_dict(weights)
    return Checkpoint(network.eval(), game_options, header.integer("steps", 0, 2**62))


def check_weights(header: Document, weights: dict[str, Tensor], wanted: dict[str, Tensor]) -> None:
    def described(tensors: dict[str, Tensor]) -> dict[str, Any]:
        return {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}

    header.require(described(weights) == described(wanted), "its weights do not fit its network")
    header.require(
        all(t.isfinite().all() for t in weights.values()), "its weights are not all finite"
    )


def _are_checked(rules: Rules, options: dict[str, Any]) -> bool:
    """Whether the options are as a game returns them: in full, and with no paths."""
    try:
        return options.items() <= rules.setup(**options).options.items()
    except InputError:
        return False


def _keywords(document: Document, key: str) -> dict[str, Any]:
    document.part(key)
    return dict(document.get(key, {}))


def checkpoints_of_run(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted((folder / HISTORY).glob(f"*{SUFFIX}"))


def pretrained_path(rules: Rules) -> Path:
    return Path(__file__).with_name(PRETRAINED) / f"{rules.name}{SUFFIX}"
