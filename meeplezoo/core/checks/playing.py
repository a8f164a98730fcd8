"""Plays whole games in several styles, and inspects the positions that it meets."""

import random
from collections.abc import Callable

from meeplezoo.core.authoring.guards import ADVICE_ON_STALLING
from meeplezoo.core.checks.inspection import Inspector, check_briefly
from meeplezoo.core.checks.trail import Trail
from meeplezoo.core.game import Game

_MOST_DECISIONS = 50_000

#: Chooses an action.
Style = Callable[[Game, Trail], int]
#: Every position of a game, and the way to the last one.
Played = tuple[list[Game], Trail]


def plain_styles(chance: random.Random) -> list[Style]:
    """At random; and always the first or the last action, which finds the ways to stall."""
    return [
        lambda game, _: chance.choice(game.legal_actions()),
        lambda game, _: game.legal_actions()[0],
        lambda game, _: game.legal_actions()[-1],
    ]


def play_through(trail: Trail, style: Style, most: int | None = None) -> Played:
    """One game, to its end or for `most` decisions."""
    with trail.calling("start"):
        games = [Game.new(trail.setup, trail.seed)]
    while True:
        game = games[-1]
        check_briefly(game, trail)
        if game.is_over or trail.length == most:
            return games, trail
        if trail.length == _MOST_DECISIONS:
            complaint = f"has not ended the game after {_MOST_DECISIONS:,} decisions"
            raise trail.fault("play", f"{complaint}; {ADVICE_ON_STALLING}")
        action = style(game, trail)
        trail.moves.append(game.describe(action))
        trail = trail._replace(length=len(trail.moves))
        with trail.calling("play"):
            games.append(game.after(action))


def inspect_some(played: Played, count: int, inspector: Inspector, chance: random.Random) -> None:
    """The first position, the last, and `count` of those between."""
    games, trail = played
    between = range(1, len(games) - 1)
    for length in sorted({0, len(games) - 1, *chance.sample(between, min(count, len(between)))}):
        before = games[length - 1] if length else None
        inspector.inspect(games[length], before, trail._replace(length=length))
