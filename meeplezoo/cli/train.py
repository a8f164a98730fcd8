"""Train an agent by self-play, with PPO or with lookahead."""

import argparse
import contextlib
import ctypes
import dataclasses
import json
import os
import shlex
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meeplezoo.cli import flags
from meeplezoo.core.options import integer
from meeplezoo.core.terminal import remark
from meeplezoo.envs import DEFAULTS
from meeplezoo.train.settings import ALGORITHMS, LOOKAHEAD_DEFAULTS, Settings

if TYPE_CHECKING:
    from meeplezoo.train.run import Run

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument(
        "--seeds", type=integer, nargs="+", metavar="N", help="a run for each, in DIR/seed-N"
    )
    add_training(parser)


def add_training(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="a new run folder")
    parser.add_argument("--config", metavar="TOML", help="settings; flags win over them")
    parser.add_argument(
        "--resume",
        action="store_true",
        help="go on with what is in --out; a larger budget extends it",
    )
    parser.add_argument("--quiet", action="store_true", help="no progress bar")
    groups: dict[str | None, Any] = {None: parser.add_argument_group("settings")}
    groups |= {name: parser.add_argument_group(f"settings of {name}") for name in ALGORITHMS}
    for field in dataclasses.fields(Settings):
        kind = field.metadata["kind"]
        metavar = {int: "N", float: "X"}.get(kind, "NAME")
        how: dict[str, Any] = {"type": integer if kind is int else kind, "metavar": metavar}
        if kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        elif field.name in ("opponents", "evaluate_against"):
            how = {"nargs": "+", "metavar": "AGENT"}
        elif kind in (dict, list):
            how = {"type": _json, "metavar": "JSON"}
        if field.name not in ("options", *without):
            default = default_in_words(field.name)
            meaning = field.metadata["meaning"] + f" (default {default})" * bool(default)
            flag = f"--{field.name.replace('_', '-')}"
            groups[field.metadata["of"]].add_argument(flag, help=meaning, **how)


def default_in_words(name: str, quote: str = "") -> str:
    """For each game and algorithm, where they differ. Empty if there is none."""
    owner = next(field for field in dataclasses.fields(Settings) if field.name == name).metadata[
        "of"
    ]
    of_ppo = _by_game(name, quote, {game: own.TRAINING for game, own in DEFAULTS.items()})
    tuned = {game: LOOKAHEAD_DEFAULTS | own.LOOKAHEAD_TRAINING for game, own in DEFAULTS.items()}
    of_lookahead = _by_game(name, quote, tuned)
    if owner == "lookahead":
        return of_lookahead
    if owner == "ppo" or of_lookahead == of_ppo:
        return of_ppo
    return f"{of_ppo}; with lookahead {of_lookahead}"


def _by_game(name: str, quote: str, tuned: dict[str, dict[str, Any]]) -> str:
    general = getattr(Settings(), name)
    by_game = {game: own.get(name, general) for game, own in tuned.items()}
    texts = {game: f"{quote}{json.dumps(value)}{quote}" for game, value in by_game.items()}
    if len(set(texts.values())) > 1:
        return ", ".join(f"{game} {text}" for game, text in texts.items())
    return texts.popitem()[1] if by_game.popitem()[1] not in (None, {}, []) else ""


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
    keep_freed_memory()
    return {
        **settings,
        "options": flags.game_options(arguments),
        "config": arguments.config,
        "resume": arguments.resume,
        "progress_bar": not arguments.quiet,
    }


def keep_freed_memory() -> None:
    """Glibc hands each step's tensors back to the system, and faulting them in again is slow.

    Keeping them makes training 13% to 17% faster (`benchmarks/tricks.py`).
    """
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 1 << 30)
            ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 32 << 20)


def run(arguments: argparse.Namespace) -> int:
    settings = training_settings(arguments)
    from meeplezoo.models.shipped import runs_of_seeds
    from meeplezoo.train import train, train_seeds

    if has_seeds := arguments.seeds or (arguments.resume and runs_of_seeds(Path(arguments.out))):
        runs = train_seeds(arguments.game, arguments.out, arguments.seeds, **settings)
    else:
        runs = [train(arguments.game, arguments.out, **settings)]
    command = ["evaluate", arguments.game, arguments.out]
    if not runs[-1].finished:
        command = ["train", arguments.game, "--out", arguments.out, "--resume"]
        for name in ("steps", "minutes"):  # Later seeds have yet to hear of a new budget.
            if has_seeds and arguments.resume and settings.get(name):
                command += [f"--{name}", str(settings[name])]
    elif has_seeds:
        command = ["report", arguments.out, "--out", "report.html"]
    loads = [word for module in arguments.load for word in ("--load", module)]
    if os.environ.get("RANK", "0") == "0":
        remark("\n".join(map(_summary, runs)))
        remark(f"Next: {shlex.join(['meeplezoo', *command, *loads])}")
    return 0 if runs[-1].finished else flags.INTERRUPTED


def _summary(done: "Run") -> str:
    outcome = "finished" if done.finished else "stopped"
    if done.finished and done.steps == done.resumed_at:
        outcome = "nothing to do: it had already finished"
    text = f"{done.folder}: {outcome} after {done.steps:,} decisions in {done.seconds:.0f} s"
    if done.milestones and (rates := done.milestones[-1].win_rates):
        wins = (f"{rate:.0%} of its games against {name}" for name, rate in rates.items())
        text += f"\nIts last checkpoint won {', and '.join(wins)}."
    return text
