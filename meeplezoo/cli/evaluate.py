"""Play an agent against opponents, on deals that training never sees."""

import argparse

from meeplezoo.cli import flags, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument("agent", help=flags.AGENTS)
    parser.add_argument("--against", nargs="+", metavar="AGENT", help="default: random greedy")
    parser.add_argument(
        "--mixed", action="store_true", help="all share one table, each in a seat of its own"
    )
    results.add_match_settings(parser, games=1000)


def run(arguments: argparse.Namespace) -> int:
    settings = results.match_settings(arguments) | {"mixed": arguments.mixed}
    from meeplezoo.evaluate import evaluate

    return results.deliver(
        lambda: evaluate(arguments.game, arguments.agent, arguments.against, **settings), arguments
    )
