"""The flags that several commands share."""

import argparse
import json
import os
from typing import Any

from meeplezoo.core.options import Flag, integer, with_seats
from meeplezoo.core.registry import find_game
from meeplezoo.envs import DEFAULTS

INTERRUPTED = 130
AGENTS = (
    "random, greedy, expert, mcts:N, pretrained, pretrained:2, pretrained:plain, "
    "pretrained:zero, master, a checkpoint, run folder or .onnx file, NETWORK+search:N, "
    "NETWORK+gumbel:N, AGENT+noise:P, or py:module:object"
)
_GAME_FLAGS = {
    Flag("--players", "num_players", "N", "", integer): "how many seats",
    **{f: f"{game}: {f.meaning}" for game, defaults in DEFAULTS.items() for f in defaults.FLAGS},
}


def assignment(text: str) -> tuple[str, Any]:
    """NAME=VALUE, where the value is JSON or else plain text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value


def add_integer(
    parser: argparse.ArgumentParser, flag: str, meaning: str, default: Any = None, shown: str = "N"
) -> None:
    parser.add_argument(flag, type=integer, default=default, metavar=shown, help=meaning)


def add_game(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", help="such as basilica, istanbul or basilica_v0")
    group = parser.add_argument_group("the game's options")
    for flag, meaning in _GAME_FLAGS.items():
        group.add_argument(
            flag.name, dest=flag.option, type=flag.parse, metavar=flag.metavar, help=meaning
        )
    group.add_argument(
        "--option",
        type=assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other",
    )


def game_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Checked here, so that an option cannot be mistaken for an argument of a command."""
    rules = find_game(arguments.game)
    named = {flag.option: getattr(arguments, flag.option) for flag in _GAME_FLAGS}
    options = {name: value for name, value in named.items() if value is not None} | dict(
        arguments.option
    )
    seats = options.pop("num_players", None)
    options = with_seats(rules, options, seats)
    rules.setup(**options)
    return options


def files_read(arguments: argparse.Namespace) -> list[str]:
    """Whatever the arguments name that might be a file, and so must not be written over."""
    named = vars(arguments).items()
    given = [value for name, value in named if name not in ("out", "csv", "report")]
    words = [each for value in given for each in (value if isinstance(value, list) else [value])]
    return [word for word in words if isinstance(word, str) and os.path.isfile(word)]


def add_play_settings(parser: argparse.ArgumentParser, games: int, each: str) -> None:
    add_integer(parser, "--games", f"{each} (default {games})", games)
    add_integer(parser, "--seed", "of the deals (default 0)", 0, "S")
    add_threads_and_quiet(parser)


def add_threads_and_quiet(parser: argparse.ArgumentParser) -> None:
    add_integer(parser, "--threads", "default: every core")
    parser.add_argument("--quiet", action="store_true", help="no progress bar")


def play_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    settings = {name: getattr(arguments, name) for name in ("games", "seed", "threads")}
    return {**settings, "progress_bar": not arguments.quiet, **game_options(arguments)}
