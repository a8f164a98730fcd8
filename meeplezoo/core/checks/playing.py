"""Plays whole games in several styles, and inspects the positions that it meets."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from meeplezoo.core.authoring.guards import ADVICE_ON_STALLING
from meeplezoo.core.checks.inspection import Inspector, check_briefly
from meeplezoo.core.checks.trail import Trail
from meeplezoo.core.contract import Setup
from meeplezoo.core.game import Game

_MOST_DECISIONS = 50_000

#: Chooses an action.
Style = Callable[[Game, Trail], int]


class Position(NamedTuple):
    game: Game
    trail: Trail


def plain_styles(chance: random.Random) -> list[Style]:
    """At random; and always the first or the last action, which finds the ways to stall."""
    return [
        lambda game, _: chance.choice(game.legal_actions()),
        lambda game, _: game.legal_actions()[0],
        lambda game, _: game.legal_actions()[-1],
    ]


def play_through(
    setup: Setup, seed: int, options: dict[str, Any], style: Style, most: int | None = None
) -> list[Position]:
    """One game, to its end or for `most` decisions."""
    trail, positions = Trail(setup, seed, options, [], 0), []
    with trail.calling("start"):
        game = Game.new(setup, seed)
    while True:
        check_briefly(game, trail)
        positions.append(Position(game, trail))
        if game.is_over or trail.length == most:
            return positions
        if trail.length == _MOST_DECISIONS:
            complaint = f"has not ended the game after {_MOST_DECISIONS:,} decisions"
            raise trail.fault("play", f"{complaint}; {ADVICE_ON_STALLING}")
        action = style(game, trail)
        trail.moves.append(game.describe(action))
        trail = trail._replace(length=len(trail.moves))
        with trail.calling("play"):
            game = game.after(action)


def inspect_some(
    played: list[Position], count: int, inspector: Inspector, chance: random.Random
) -> None:
    """The first position of a game, the last, and `count` of those between."""
    between = range(1, len(played) - 1)
    for length in sorted({0, len(played) - 1, *chance.sample(between, min(count, len(between)))}):
        game, trail = played[length]
        inspector.inspect(game, played[length - 1].game if length else None, trail)
