"""Look for mistakes in a game's rules, more thoroughly than its first use does."""

import argparse

from meeplezoo.cli import flags
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.terminal import remark


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    flags.add_integer(
        parser, "--positions", "to inspect closely, for each number of players (default 2000)", 2000
    )
    flags.add_integer(parser, "--seed", "of the first deal (default 0)", 0, "S")


def run(arguments: argparse.Namespace) -> int:
    rules = find_game(arguments.game)
    from meeplezoo.testing import GameError, check_game

    try:
        options = flags.game_options(arguments)
        check_game(rules, positions=arguments.positions, seed=arguments.seed, **options)
    except GameError as error:
        remark(f"meeplezoo: in {rules.name}, {error}")
        return 1
    print(f"No fault found in {rules.name}.")
    return 0
