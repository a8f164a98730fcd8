"""Rate an agent on a fixed Elo scale. A game or options without one get one built."""

import argparse

from meeplezoo.cli import flags, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument("agent", help=flags.AGENTS)
    parser.add_argument(
        "--scale",
        metavar="FILE",
        help="a scale's file, which is built if it does not exist "
        "(default: scale 1 where it applies, or else a file in this folder)",
    )
    flags.add_integer(parser, "--games", "at most this many (default: 1200 fixed games)")
    flags.add_threads_and_quiet(parser)
    results.add_shared_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    settings = results.shared_settings(arguments) | flags.game_options(arguments)
    settings |= {name: getattr(arguments, name) for name in ("threads", "scale", "games")}
    settings["progress_bar"] = not arguments.quiet
    from meeplezoo.evaluate import rate

    return results.deliver(lambda: rate(arguments.game, arguments.agent, **settings), arguments)
