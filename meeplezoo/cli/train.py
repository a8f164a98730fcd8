"""Train an agent by self-play PPO."""

import argparse
import contextlib
import ctypes
import dataclasses
import json
import sys
from collections.abc import Collection
from typing import Any

from meeplezoo.cli import flags
from meeplezoo.train.settings import Settings

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    add_training(parser)


def add_training(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="a new run folder")
    parser.add_argument("--config", metavar="TOML", help="settings; flags win over them")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument("--quiet", action="store_true", help="no progress bar")
    group = parser.add_argument_group("settings (each game has tuned defaults)")
    for field in dataclasses.fields(Settings):
        kind = field.metadata["kind"]
        how: dict[str, Any] = {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "NAME")}
        if kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        elif field.name == "opponents":
            how = {"nargs": "+", "metavar": "AGENT"}
        elif kind in (dict, list):
            how = {"type": _json, "metavar": "JSON"}
        if field.name not in ("options", *without):
            group.add_argument(
                f"--{field.name.replace('_', '-')}", help=field.metadata["meaning"], **how
            )


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"not valid JSON: {error}") from None


def training_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {
        field.name: getattr(arguments, field.name, None) for field in dataclasses.fields(Settings)
    }
    settings = {name: value for name, value in given.items() if value is not None}
    Settings.layered(settings)  # Refuse a bad one before torch is loaded.
    _keep_freed_memory()
    return {
        **settings,
        "options": flags.game_options(arguments),
        "config": arguments.config,
        "resume": arguments.resume,
        "progress_bar": not arguments.quiet,
    }


def _keep_freed_memory() -> None:
    """Glibc hands each step's tensors back to the system, and faulting them in again is slow."""
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 1 << 30)
            ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 32 << 20)


def run(arguments: argparse.Namespace) -> int:
    settings = training_settings(arguments)
    from meeplezoo.train.run import train

    done = train(arguments.game, arguments.out, **settings)
    outcome = "finished" if done.finished else "stopped; go on with --resume"
    print(
        f"{done.folder}: {done.steps:,} decisions in {done.seconds:.0f} s, {outcome}",
        file=sys.stderr,
    )
    return 0 if done.finished else flags.INTERRUPTED
