"""Write a checkpoint as a MaskablePPO model or as ONNX."""

import argparse
from pathlib import Path

from meeplezoo.core.errors import InputError
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import check_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game")
    parser.add_argument("agent", help="pretrained, pretrained:2, a checkpoint or a run folder")
    parser.add_argument("--out", required=True, metavar="FILE", help="ending in .zip or .onnx")


def run(arguments: argparse.Namespace) -> None:
    rules, suffix = find_game(arguments.game), Path(arguments.out).suffix.lower()
    if suffix not in (".zip", ".onnx"):
        raise InputError("--out must end in .zip, for MaskablePPO, or in .onnx")
    check_writable(arguments.out, apart_from=[arguments.agent])
    from meeplezoo.models import load_checkpoint
    from meeplezoo.models.export import export_onnx, export_sb3

    checkpoint = load_checkpoint(arguments.agent, rules)
    (export_sb3 if suffix == ".zip" else export_onnx)(checkpoint, arguments.out)
    network = checkpoint.network
    print(f"{arguments.out}: for observations of {network.rules.name} with {network.form}")
    module = type(network).__module__
    if suffix == ".zip" and not (module.startswith("meeplezoo.") and rules.is_ours):
        own = "your game's module" if module.startswith("meeplezoo.") else f"your module {module}"
        print(f"It loads only after {own} is imported. An .onnx file holds the whole network.")
