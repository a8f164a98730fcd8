"""Test whether one agent is stronger than another, and stop as soon as that is known."""

import argparse

from meeplezoo.cli import flags, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument("new", help=flags.AGENTS)
    parser.add_argument("old", help="the agent to compare it with")
    parser.add_argument(
        "--margin",
        type=float,
        default=20.0,
        metavar="ELO",
        help="the smallest difference that matters (default 20)",
    )
    results.add_match_settings(parser, games=20_000, each="at most")


def run(arguments: argparse.Namespace) -> int:
    settings = results.match_settings(arguments) | {"margin": arguments.margin}
    from meeplezoo.evaluate import compare

    return results.deliver(
        lambda: compare(arguments.game, arguments.new, arguments.old, **settings), arguments
    )
