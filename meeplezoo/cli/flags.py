"""The flags that several commands share."""

import argparse
import json
import re
from typing import Any

from meeplezoo.core.errors import InputError
from meeplezoo.core.registry import find_game

INTERRUPTED = 130
AGENTS = (
    "random, greedy, expert, mcts:N, pretrained, a checkpoint or run folder, "
    "NETWORK+search:N, or py:module:object"
)


def assignment(text: str) -> tuple[str, Any]:
    """NAME=VALUE, where the value is JSON or else plain text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value


def _layout(text: str) -> str | list[int]:
    numbers = re.fullmatch(r"[\d\s,/]{1,200}", text, re.ASCII)
    return [int(number) for number in re.findall(r"\d+", text)] if numbers else text


def add_game(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", help="such as basilica, istanbul or basilica_v0")
    group = parser.add_argument_group("the game's options")
    group.add_argument("--players", dest="num_players", type=int, metavar="N")
    group.add_argument("--layout", type=_layout, help="a name, or numbers joined by commas")
    group.add_argument("--max-rounds", type=int, metavar="N", help="truncate after this many")
    group.add_argument("--tiles", metavar="CSV", help="a tile set")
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
    named = {
        name: getattr(arguments, name) for name in ("num_players", "layout", "max_rounds", "tiles")
    }
    options = {name: value for name, value in named.items() if value is not None} | dict(
        arguments.option
    )
    if "num_players" in options and "num_players" not in rules.option_names:
        wanted = options.pop("num_players")
        if wanted != (seats := rules.setup(**options).num_players):
            raise InputError(f"{rules.name} is for {seats} players, not {wanted}")
    rules.setup(**options)
    return options


def add_play_settings(parser: argparse.ArgumentParser, games: int, each: str) -> None:
    parser.add_argument(
        "--games", type=int, default=games, metavar="N", help=f"{each} (default {games})"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="of the deals (default 0)")
    parser.add_argument("--threads", type=int, metavar="N", help="default: every core")
    parser.add_argument("--quiet", action="store_true", help="no progress bar")


def play_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    settings = {name: getattr(arguments, name) for name in ("games", "seed", "threads")}
    return {**settings, "progress_bar": not arguments.quiet, **game_options(arguments)}
