"""The flags and the output that `evaluate`, `tournament` and `exploit` share."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from meeplezoo.cli import flags
from meeplezoo.core.files import check_writable, write_whole

if TYPE_CHECKING:
    from meeplezoo.evaluate import Evaluation


def add_match_settings(parser: argparse.ArgumentParser, games: int) -> None:
    flags.add_play_settings(parser, games, "in each match")
    parser.add_argument(
        "--sample", action="store_true", help="networks sample, and do not play their best move"
    )
    parser.add_argument("--record", metavar="DIR", help="save each game in this new folder")
    add_outputs(parser)


def match_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    check_outputs(arguments)
    return {
        "best_move": not arguments.sample,
        "record": arguments.record,
        **flags.play_settings(arguments),
    }


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")
    parser.add_argument("--csv", metavar="FILE", help="also write the results as CSV")
    parser.add_argument("--report", metavar="FILE", help="also write an HTML report")


def check_outputs(arguments: argparse.Namespace) -> None:
    for path in filter(None, (arguments.csv, arguments.report)):
        check_writable(path)


def deliver(evaluation: "Evaluation", arguments: argparse.Namespace) -> int:
    from meeplezoo.evaluate import as_csv, as_html, as_text

    print(json.dumps(evaluation.to_json()) if arguments.json else as_text(evaluation), flush=True)
    for path, written in ((arguments.csv, as_csv), (arguments.report, as_html)):
        if path:
            write_whole(path, written(evaluation))
    return flags.INTERRUPTED if evaluation.partial else 0
