"""Writes the seeded games that pin a version of a game. A released version is never pinned anew.

python seeds/pin.py basilica_v0
"""

import hashlib
import json
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from meeplezoo.agents import make_agent
from meeplezoo.core.contract import Rules
from meeplezoo.core.game import Game
from meeplezoo.core.registry import find_game

SEEDS_FORMAT = 1


def outcome(game: Game, moves: Iterable[str]) -> dict[str, Any]:
    """Plays the moves. The digests cover all that every seat saw on the way."""
    digests = {"observations": hashlib.sha256(), "hints": hashlib.sha256()}
    for move in [*moves, None]:
        for seat in range(game.num_players):
            for name, digest in digests.items():
                for array in game.observe(seat, hints=name == "hints").values():
                    digest.update(array.tobytes())
        if move is not None:
            game.play(move)
    ending = {"status": game.position()["status"], "scores": game.scores()}
    return ending | {name: digest.hexdigest() for name, digest in digests.items()}


def pinned_game(
    rules: Rules, options: dict[str, Any], seed: int, randomness: float
) -> dict[str, Any]:
    start, greedy, chance = (
        Game.new(rules.setup(**options), seed),
        make_agent("greedy", rules),
        random.Random(seed),
    )
    game, moves = start.clone(), []
    while not game.is_over:
        at_random = chance.random() < randomness
        action = chance.choice(game.legal_actions()) if at_random else greedy.choose(game, seed)
        moves.append(game.describe(action))
        game.play(action)
    about = {"format": SEEDS_FORMAT, "options": options, "seed": seed}
    return about | {"outcome": outcome(start, moves), "moves": moves}


def main(name: str) -> None:
    rules, tables = find_game(name), [{}] * 3
    if "layout" in rules.option_names:
        layouts = ("short", "long", "random", "ordered")
        tables = [
            {"num_players": seats, "layout": layout} for seats, layout in enumerate(layouts, 2)
        ]
    games = [
        pinned_game(rules, options, 10 * table + style, randomness)
        for table, options in enumerate(tables)
        for style, randomness in enumerate((0.05, 0.3))
    ]
    lines = "".join(json.dumps(game) + "\n" for game in games)
    Path(__file__).with_name(f"{rules.name}.jsonl").write_text(lines)


if __name__ == "__main__":
    main(sys.argv[1])
