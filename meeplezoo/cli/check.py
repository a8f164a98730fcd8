"""Look for mistakes in a game's rules, more thoroughly than its first use does."""

import argparse

from meeplezoo.cli import flags
from meeplezoo.core.options import integer
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.terminal import remark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    parser.add_argument(
        "--positions",
        type=integer,
        default=2000,
        metavar="N",
        help="to inspect closely, for each number of players (default 2000)",
    )
    parser.add_argument(
        "--seed", type=integer, default=0, metavar="S", help="of the first deal (default 0)"
    )


def run(arguments: argparse.Namespace) -> int:
    rules = find_game(arguments.game)
    from meeplezoo.testing import GameError, check_game

    try:
        options = flags.game_options(arguments)
        check_game(rules, positions=arguments.positions, seed=arguments.seed, **options)
    except GameError as error:
        first, *others = str(error).splitlines()
        for line in (f"meeplezoo: in {rules.name}, {first}", *others):
            remark(line)
        return 1
    print(f"No fault found in {rules.name}.")
    return 0
