"""Play against agents, on a page served to this machine alone."""

import argparse
import contextlib
import threading
import webbrowser

from meeplezoo.cli import flags
from meeplezoo.core.options import integer
from meeplezoo.core.terminal import remark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument(
        "--against",
        nargs="+",
        metavar="AGENT",
        help="the agents that the page offers; they take the other seats in turn (default: master)",
    )
    parser.add_argument("--hint", metavar="AGENT", help="gives the hints (default: master)")
    parser.add_argument("--seat", type=integer, default=0, metavar="N", help="yours (default 0)")
    parser.add_argument("--seed", type=integer, metavar="S", help="of the first game")
    parser.add_argument("--port", type=integer, default=0, metavar="N", help="default: a free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> None:
    options = flags.game_options(arguments)
    from meeplezoo.view.server import make_server
    from meeplezoo.view.session import Session

    session = Session(
        arguments.game, arguments.against, arguments.hint, arguments.seat, arguments.seed, **options
    )
    server = make_server(session, arguments.port)
    session.warm_up()
    address = f"http://{server.effective_host}:{server.effective_port}/"
    print(address, flush=True)
    remark("Ctrl-C stops the server.")
    if not arguments.no_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    with contextlib.closing(server):
        server.run()
