"""Rate an agent on the game's fixed Elo scale, where greedy is 0."""

import argparse

from meeplezoo.cli import flags, results
from meeplezoo.core.options import integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", help="basilica or istanbul")
    parser.add_argument("agent", help=flags.AGENTS)
    parser.add_argument(
        "--players", type=integer, metavar="N", help="each number has a scale (default: as trained)"
    )
    flags.add_threads_and_quiet(parser)
    results.add_device(parser)
    results.add_outputs(parser)


def run(arguments: argparse.Namespace) -> int:
    results.check_outputs(arguments)
    from meeplezoo.evaluate import rate

    rating = rate(
        arguments.game,
        arguments.agent,
        num_players=arguments.players,
        threads=arguments.threads,
        progress_bar=not arguments.quiet,
        device=arguments.device,
    )
    return results.deliver(rating, arguments)
