"""The flags and the output of the commands that play matches."""

import argparse
import contextlib
import json
import os
from typing import TYPE_CHECKING, Any

from meeplezoo.cli import flags
from meeplezoo.core.errors import InputError
from meeplezoo.core.files import check_writable, write_whole

if TYPE_CHECKING:
    from meeplezoo.evaluate import Evaluation


def add_match_settings(
    parser: argparse.ArgumentParser, games: int, each: str = "in each match"
) -> None:
    flags.add_play_settings(parser, games, each)
    parser.add_argument(
        "--sample", action="store_true", help="networks sample, and do not play their best move"
    )
    parser.add_argument("--record", metavar="DIR", help="save each game in this new folder")
    add_device(parser)
    add_outputs(parser)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cpu", help="of the networks (default cpu)")


def match_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    check_outputs(arguments)
    return {
        "best_move": not arguments.sample,
        "record": arguments.record,
        "device": arguments.device,
        **flags.play_settings(arguments),
    }


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")
    parser.add_argument("--csv", metavar="FILE", help="also write the results as CSV")
    parser.add_argument("--report", metavar="FILE", help="also write an HTML report")


def check_outputs(arguments: argparse.Namespace) -> None:
    check_writable(arguments.csv, arguments.report, apart_from=flags.files_read(arguments))
    folder = getattr(arguments, "record", None) or getattr(arguments, "out", None)
    for path in filter(None, (arguments.csv, arguments.report)):
        if folder and os.path.realpath(path) == os.path.realpath(folder):
            raise InputError(f"cannot write {path}: the command names it twice")


def deliver(evaluation: "Evaluation", arguments: argparse.Namespace) -> int:
    """Each output is tried, whatever becomes of the others."""
    from meeplezoo.evaluate import as_csv, as_html, as_text

    text = json.dumps(evaluation.to_json()) if arguments.json else as_text(evaluation)
    with contextlib.ExitStack() as outputs:  # They run last to first.
        outputs.callback(print, text, flush=True)
        for path, written in ((arguments.report, as_html), (arguments.csv, as_csv)):
            if path:
                outputs.callback(write_whole, path, written(evaluation))
    return flags.INTERRUPTED if evaluation.partial else 0
