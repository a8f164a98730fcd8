"""Turn a game record into an HTML page or a GIF."""

import argparse
from pathlib import Path

from meeplezoo.cli import flags
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.system.files import check_writable, write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", help="a JSON file from --record or from the page of `play`")
    parser.add_argument("--out", metavar="FILE", help=".html or .gif (default: beside the record)")
    parser.add_argument(
        "--agent", metavar="AGENT", help="a network or a search, to review the game"
    )
    flags.add_integer(parser, "--seat", "show only what this seat saw")
    flags.add_integer(parser, "--milliseconds", "a GIF's frame", 500)


def run(arguments: argparse.Namespace) -> None:
    from meeplezoo.core.records import Record
    from meeplezoo.view.replay import replay_gif, replay_page

    record = Record.load(arguments.record)
    if arguments.seat is not None:
        whole_number("--seat", arguments.seat, 0, record.start.num_players - 1)
    out = Path(arguments.out or Path(arguments.record).with_suffix(".html"))
    check_writable(out, apart_from=flags.files_read(arguments))
    if out.suffix.lower() in (".html", ".htm"):
        write_whole(out, replay_page(record, arguments.agent, arguments.seat))
    elif out.suffix.lower() != ".gif":
        raise InputError("--out must end in .html or .gif")
    elif arguments.agent:
        raise InputError("--agent needs a page: a GIF shows only the positions")
    else:
        milliseconds = whole_number("--milliseconds", arguments.milliseconds, 20, 60_000)
        write_whole(out, replay_gif(record, arguments.seat, milliseconds))
    print(out)
