"""`check_game`: plays a game in several styles, and inspects the positions that it meets."""

import contextlib
import dataclasses
import functools
import itertools
import random
from typing import Any

from meeplezoo.agents import make_agent
from meeplezoo.core.checks.inspection import Inspector
from meeplezoo.core.checks.playing import Position, Style, inspect_some, plain_styles, play_through
from meeplezoo.core.checks.trail import Trail
from meeplezoo.core.checks.undeclared import check_secrets_are_declared
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.game import Game
from meeplezoo.core.registry import find_game
from meeplezoo.core.streams import MAX_SEED

_SEARCH = "mcts:8"
_MOST_POSITIONS_KEPT = 20_000


def check_game(game: str | Rules, *, positions: int = 2000, seed: int = 0, **options: Any) -> None:
    """Play a game in many styles, and raise `GameError` at its first fault.

    :param positions: how many to inspect closely, for each number of players.
    :param options: the game's own. Without `num_players`, every number is tried.
    """
    whole_number("positions", positions, 1, 10**7)
    whole_number("seed", seed, 0, MAX_SEED)
    rules = _with_every_check(find_game(game))
    for chosen in _each_table(rules, options):
        _check_setup(rules.setup(**chosen), chosen, positions, seed)


@functools.cache
def _with_every_check(rules: Rules) -> Rules:
    return dataclasses.replace(rules, _checks_everything=True)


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
    styles, inspector = _styles(setup.rules, chance), Inspector(chance, is_thorough=True)
    share, inspected = max(1, positions // len(styles)), 0
    kept: list[Position] = []
    for number, style in enumerate(itertools.cycle(styles)):
        if number >= len(styles) and inspected >= positions:
            break
        played = play_through(setup, (seed + number) % (MAX_SEED + 1), options, style)
        inspect_some(played, share, inspector, chance)
        inspected += min(share + 2, len(played))
        if len(kept) < _MOST_POSITIONS_KEPT:
            kept += played
    check_secrets_are_declared(kept, chance)


def _styles(rules: Rules, chance: random.Random) -> list[Style]:
    styles = plain_styles(chance)
    at_random = styles[0]

    def mostly_by(name: str, function: str) -> Style:
        agent = make_agent(name, rules)

        def choose(game: Game, trail: Trail) -> int:
            if chance.random() < 0.25:
                return at_random(game, trail)
            with trail.calling(function):
                return agent.choose(game, chance.getrandbits(63))

        return choose

    styles += [mostly_by(name, f"policy {name}") for name in rules.policies]
    if searched := [name for name in ("appraise", "weigh") if getattr(rules, name)]:
        styles.append(mostly_by(_SEARCH, " or ".join(searched)))
    return styles
