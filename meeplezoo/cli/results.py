"""The flags and the output of the commands that play matches."""

import argparse
import contextlib
import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from meeplezoo.cli import flags
from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import check_writable, write_whole
from meeplezoo.core.system.terminal import output_reserved

if TYPE_CHECKING:
    from meeplezoo.evaluate import Evaluation


def add_match_settings(
    parser: argparse.ArgumentParser, games: int, each: str = "in each match"
) -> None:
    flags.add_play_settings(parser, games, each)
    parser.add_argument(
        "--sample", action="store_true", help="networks sample, and do not play their best move"
    )
    add_shared_settings(parser)


def add_shared_settings(parser: argparse.ArgumentParser) -> None:
    """Those that `rate` has too."""
    parser.add_argument(
        "--illegal",
        choices=("raise", "forfeit", "random"),
        default="raise",
        help="an illegal answer stops the command (the default), loses its game, or is replaced; "
        "with forfeit, an agent's error also loses only its game",
    )
    parser.add_argument("--record", metavar="DIR", help="save each game in this new folder")
    parser.add_argument(
        "--resume", action="store_true", help="go on from the games that --record holds, if any"
    )
    parser.add_argument(
        "--assume-same",
        action="store_true",
        help="resume without proof that the agents play as they did, as one that samples must",
    )
    parser.add_argument("--device", default="cpu", help="of the networks (default cpu)")
    add_outputs(parser)


def shared_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    check_outputs(arguments)
    settings = {name: getattr(arguments, name) for name in ("illegal", "record", "device")}
    return settings | {"resume": "assume-same" if arguments.assume_same else arguments.resume}


def match_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        "best_move": not arguments.sample,
        **shared_settings(arguments),
        **flags.play_settings(arguments),
    }


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")
    parser.add_argument("--csv", metavar="FILE", help="also write the results as CSV")
    parser.add_argument(
        "--report",
        metavar="FILE",
        help="also write an HTML page; or by its ending a figure "
        "(.pdf, .svg, .png) or a table (.tex, .md)",
    )


def check_outputs(arguments: argparse.Namespace) -> None:
    check_writable(arguments.csv, arguments.report, apart_from=flags.files_read(arguments))
    others = [getattr(arguments, name, None) for name in ("record", "out", "scale")]
    taken = {os.path.realpath(path) for path in others if path}
    for path in filter(None, (arguments.csv, arguments.report)):
        if os.path.realpath(path) in taken:
            raise InputError(f"cannot write {path}: the command names it twice")


def deliver(play: Callable[[], "Evaluation | None"], arguments: argparse.Namespace) -> int:
    """Each output is tried, whatever becomes of the others. Ctrl-C gives the results so far."""
    from meeplezoo.evaluate import Evaluation, as_csv, as_text
    from meeplezoo.evaluate.formats import as_file

    try:
        with output_reserved():
            evaluation = play()
    except KeyboardInterrupt as interrupt:
        evaluation = next((each for each in interrupt.args if isinstance(each, Evaluation)), None)
    if evaluation is None:
        return flags.INTERRUPTED
    text = json.dumps(evaluation.to_json()) if arguments.json else as_text(evaluation)
    with contextlib.ExitStack() as outputs:  # They run last to first.
        outputs.callback(print, text, flush=True)
        if path := arguments.report:
            outputs.callback(lambda: write_whole(path, as_file(evaluation, path)))
        if arguments.csv:
            outputs.callback(write_whole, arguments.csv, as_csv(evaluation))
    return flags.INTERRUPTED if evaluation.partial else 0
