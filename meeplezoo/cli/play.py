"""Play against agents, on a page served to this machine alone, or in the terminal."""

import argparse
import contextlib
import io
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING

from meeplezoo.cli import flags
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.terminal import remark

if TYPE_CHECKING:
    from meeplezoo.view.session import Session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument(
        "--against",
        nargs="+",
        metavar="AGENT",
        help="the agents on offer; they take the other seats in turn "
        "(default: master, or mcts:1000 in a game that has none)",
    )
    parser.add_argument("--hint", metavar="AGENT", help="gives the hints (default: likewise)")
    flags.add_integer(parser, "--seat", "yours (default 0)", 0)
    flags.add_integer(parser, "--seed", "of the first game", shown="S")
    flags.add_integer(parser, "--port", "default: a free one", 0)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--text", action="store_true", help="play in the terminal, as a game with no drawing does"
    )


def run(arguments: argparse.Namespace) -> None:
    options, rules = flags.game_options(arguments), find_game(arguments.game)
    whole_number("--seat", arguments.seat, 0, rules.setup(**options).num_players - 1)
    whole_number("--port", arguments.port, 0, 65_535)
    in_terminal = arguments.text or rules.looks is None
    if in_terminal and arguments.port:
        cause = "--text" if arguments.text else f"{rules.name} has no drawing, and so"
        raise InputError(f"--port is for the page, but {cause} plays in the terminal")
    from meeplezoo.view.session import Session

    session = Session(
        arguments.game, arguments.against, arguments.hint, arguments.seat, arguments.seed, **options
    )
    if in_terminal:
        _play_in_terminal(session)
    else:
        _serve(session, arguments.port, opens_browser=not arguments.no_browser)


def _play_in_terminal(session: "Session") -> None:
    from meeplezoo.view.text_play import TextPlay

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
        if sys.stdin.isatty():
            with contextlib.suppress(ImportError):  # Windows edits lines without it.
                import readline  # noqa: F401
    TextPlay(session).run()


def _serve(session: "Session", port: int, opens_browser: bool) -> None:
    from meeplezoo.view.server import make_server

    server = make_server(session, port)
    session.warm_up()
    address = f"http://{server.effective_host}:{server.effective_port}/"
    print(address, flush=True)
    remark("Ctrl-C stops the server.")
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    with contextlib.closing(server):
        server.run()
