"""Save games between agents as a Minari dataset, with masks."""

import argparse

from meeplezoo.cli import flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help="one for all seats, or one for each"
    )
    parser.add_argument("--id", required=True, help="such as basilica/expert-v0")
    parser.add_argument("--out", metavar="DIR", help="the folder of datasets (default: Minari's)")
    parser.add_argument("--hints", action="store_true", help="observations with hints")
    parser.add_argument("--best-move", action="store_true", help="networks do not sample")
    flags.add_play_settings(parser, 100, "to play")


def run(arguments: argparse.Namespace) -> None:
    settings = flags.play_settings(arguments)
    settings |= {"root": arguments.out, "hints": arguments.hints, "best_move": arguments.best_move}
    from meeplezoo.evaluate.datasets import make_dataset

    print(make_dataset(arguments.game, arguments.agents, arguments.id, **settings))
