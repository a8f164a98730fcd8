"""Measure steps per second beside PettingZoo's Connect Four."""

import argparse
import json

from meeplezoo.cli import flags
from meeplezoo.core.errors import real_number, whole_number
from meeplezoo.core.game_names import game_names, newest_versions
from meeplezoo.core.registry import find_game

_PEER = "connect_four_v3, AEC"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("games", nargs="*", metavar="GAME", help="default: all")
    flags.add_integer(parser, "--batch", "default 1024", 1024)
    flags.add_integer(parser, "--rounds", "default 5", 5)
    parser.add_argument("--seconds", type=float, default=0.4, help="each round (default 0.4)")
    flags.add_integer(parser, "--threads", "default: every core")
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")


def run(arguments: argparse.Namespace) -> None:
    rounds = whole_number("rounds", arguments.rounds, 1, 1000)
    seconds = real_number("seconds", arguments.seconds, 0.001, 600)
    from meeplezoo.core.batch import Batch
    from meeplezoo.core.system.terminal import aligned
    from meeplezoo.envs.aec import GameEnv
    from meeplezoo.testing import speed

    works = {_PEER: speed.connect_four_work()}
    for rules in map(find_game, arguments.games or newest_versions(game_names()).values()):
        batch = Batch(rules.setup(), arguments.batch, 0, threads=arguments.threads)
        works[f"{rules.name}, AEC"] = speed.aec_work(GameEnv(rules.setup()))
        works[f"{rules.name}, batch of {len(batch):,}"] = speed.batch_work(batch)
    rates = speed.measure(works, rounds, seconds)
    ratios = {name: rate.median / rates[_PEER].median for name, rate in rates.items()}
    if arguments.json:
        rows = [
            {"work": name, **rate._asdict(), "ratio": ratios[name]} for name, rate in rates.items()
        ]
        print(json.dumps({"results": rows}))
        return
    lines = [
        [name, *(f"{r:,.0f}" for r in rate), f"{ratios[name]:,.1f}x"]
        for name, rate in rates.items()
    ]
    print(aligned([["random legal play", "steps a second", "lowest", "highest", "ratio"], *lines]))
