"""`check_game`: plays a game in several styles, and inspects the positions that it meets."""

import contextlib
import itertools
import random
from collections.abc import Callable
from typing import Any

from meeplezoo.agents import make_agent
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.game import Game
from meeplezoo.core.registry import find_game
from meeplezoo.core.streams import MAX_SEED
from meeplezoo.testing.bounds import with_bounds_checks
from meeplezoo.testing.inspection import Inspector, check_observations, check_turn
from meeplezoo.testing.trail import Trail

_MOST_DECISIONS = 50_000
_SEARCH = "mcts:8"

#: Chooses an action.
Style = Callable[[Game, Trail], int]


def check_game(game: str | Rules, *, positions: int = 2000, seed: int = 0, **options: Any) -> None:
    """Play a game with bounds checks on, and raise `GameError` at its first fault.

    :param positions: how many to inspect closely, for each number of players.
    :param options: the game's own. Without `num_players`, every number is tried.
    """
    whole_number("positions", positions, 1, 10**7)
    whole_number("seed", seed, 0, MAX_SEED)
    rules = with_bounds_checks(find_game(game))
    for chosen in _each_table(rules, options):
        _check_setup(rules.setup(**chosen), chosen, positions, seed)


def _each_table(rules: Rules, options: dict[str, Any]) -> list[dict[str, Any]]:
    rules.setup(**options)
    if "num_players" in options or "num_players" not in rules.option_names:
        return [options]
    tables = []
    for seats in range(1, rules.state["scores"].shape[0] + 1):
        with contextlib.suppress(InputError):
            rules.setup(**options, num_players=seats)
            tables.append(options | {"num_players": seats})
    return tables


def _check_setup(setup: Setup, options: dict[str, Any], positions: int, seed: int) -> None:
    chance = random.Random(seed)
    styles, inspector, inspected = _styles(setup.rules, chance), Inspector(chance), 0
    share = max(1, positions // len(styles))
    for number, style in enumerate(itertools.cycle(styles)):
        if number >= len(styles) and inspected >= positions:
            return
        trail = Trail((seed + number) % (MAX_SEED + 1), options, [], 0)
        games = _play_through(setup, trail, style)
        between = range(1, len(games) - 1)
        chosen = {0, len(games) - 1, *chance.sample(between, min(share, len(between)))}
        for length in sorted(chosen):
            before = games[length - 1] if length else None
            inspector.inspect(games[length], before, trail._replace(length=length))
        inspected += len(chosen)


def _play_through(setup: Setup, trail: Trail, style: Style) -> list[Game]:
    """Every position of one game. Its moves are added to the trail's."""
    with trail.calling("start"):
        games = [Game.new(setup, trail.seed)]
    while True:
        game = games[-1]
        check_turn(game, trail, trail.maker)
        check_observations(game, trail)
        if game.is_over:
            return games
        if trail.length == _MOST_DECISIONS:
            raise trail.fault(
                "play",
                f"has not ended the game after {_MOST_DECISIONS:,} decisions; if players can "
                "stall, call end_game(state, TRUNCATED, 0) at some limit",
            )
        action = style(game, trail)
        trail.moves.append(game.describe(action))
        trail = trail._replace(length=len(trail.moves))
        games.append(game.clone())
        with trail.calling("play"):
            games[-1].play(action)


def _styles(rules: Rules, chance: random.Random) -> list[Style]:
    """Those that always take the first or the last action find the ways to stall."""

    def at_random(game: Game, _: Trail) -> int:
        return chance.choice(game.legal_actions())

    def mostly_by(name: str, function: str) -> Style:
        agent = make_agent(name, rules)

        def choose(game: Game, trail: Trail) -> int:
            if chance.random() < 0.25:
                return at_random(game, trail)
            with trail.calling(function):
                action = agent.choose(game, chance.getrandbits(63))
            if action not in game.legal_actions():
                raise trail.fault(function, f"chooses an {game.refusal(action)}")
            return action

        return choose

    styles: list[Style] = [
        at_random,
        lambda game, _: game.legal_actions()[0],
        lambda game, _: game.legal_actions()[-1],
        *(mostly_by(name, f"the policy {name}") for name in rules.policies),
    ]
    if searched := [name for name in ("appraise", "weigh") if getattr(rules, name)]:
        styles.append(mostly_by(_SEARCH, " or ".join(searched)))
    return styles
