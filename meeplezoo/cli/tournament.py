"""Play agents against each other, and rate them on the Elo scale."""

import argparse

from meeplezoo.cli import flags, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=flags.AGENTS)
    parser.add_argument(
        "--every-checkpoint",
        action="store_true",
        help="a run folder stands for all its checkpoints, as it does when it is the only agent",
    )
    parser.add_argument(
        "--mixed", action="store_true", help="with three or more seats, each has another agent"
    )
    results.add_match_settings(parser, games=200)


def run(arguments: argparse.Namespace) -> int:
    settings = results.match_settings(arguments)
    settings |= {"every_checkpoint": arguments.every_checkpoint, "mixed": arguments.mixed}
    from meeplezoo.evaluate import tournament

    return results.deliver(
        lambda: tournament(arguments.game, arguments.agents, **settings), arguments
    )
