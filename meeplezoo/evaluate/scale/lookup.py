"""Which scale a rating is on: scale 1, one from a file, or one that is built for it."""

import os
from typing import Any

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import version_for
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.options import with_seats
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike, check_writable
from meeplezoo.core.system.terminal import remark
from meeplezoo.evaluate.arena import MatchSettings
from meeplezoo.evaluate.digests import digest
from meeplezoo.evaluate.scale.building import build_scale
from meeplezoo.evaluate.scale.ladders import SCALE, Scale, ladders_of_scale_one


def find_scale(
    game: str | Rules,
    player: Agent,
    options: dict[str, Any],
    scale: Any,
    games: int | None,
    settings: MatchSettings,
) -> Scale:
    wants_one = scale in (SCALE, str(SCALE))
    is_file = scale is not None and not wants_one
    if is_file and (
        not isinstance(scale, str | os.PathLike) or not scale or str(scale).isdecimal()
    ):
        raise InputError(f"scale must be {SCALE} or the path of a file, not {shown(scale)}")
    if is_file and os.path.exists(scale):
        return _loaded(scale, game, options, settings)

    rules = find_game(game)
    if ladders := ladders_of_scale_one(rules):
        # Scale 1 has the default options, whatever the agent was trained with.
        setup = rules.setup(
            **with_seats(rules, {}, player.trained_with.get("num_players")) | options
        )
        usual = rules.setup(**with_seats(rules, {}, setup.num_players))
        if not is_file and setup.options == usual.options:
            return Scale(setup, ladders[str(setup.num_players)], "greedy", is_scale_one=True)
    else:
        setup = version_for(game, [player]).setup(**player.trained_with | options)
    if wants_one:
        raise InputError(
            f"scale {SCALE} is for basilica_v0 and istanbul_v1, with their usual rules and options"
        )
    if games is not None:
        whole_deals(games, setup)
    path = scale if is_file else _usual_path(setup)
    if not os.path.exists(path):
        return _built(path, setup, settings)
    found = _loaded(path, setup.rules, setup.options, settings)
    remark(f"Using the scale in {path}.")
    return found


def _usual_path(setup: Setup) -> str:
    is_default = setup.options == setup.rules.setup().options
    variant = "" if is_default else f"-{digest(setup.options)[:6]}"
    return f"{setup.rules.name}{variant}.scale.json"


def _loaded(
    path: PathLike, game: str | Rules, options: dict[str, Any], settings: MatchSettings
) -> Scale:
    scale = Scale.load(path, game, settings.threads)
    stored = scale.setup.options
    for name, wanted in scale.setup.rules.setup(**stored | options).options.items():
        if wanted != stored.get(name):
            raise InputError(
                f"scale {path} is for {name}={shown(stored.get(name))}, not {shown(wanted)}"
            )
    return scale


def _built(path: PathLike, setup: Setup, settings: MatchSettings) -> Scale:
    check_writable(path)
    remark(f"Building a scale for {setup.rules.name}, since there is none at {path}.")
    scale = build_scale(setup, settings.threads, settings.progress_bar)
    scale.save(path, settings.threads)
    rungs = ", ".join(f"{name} at {elo}" for name, elo in scale.ladder.items())
    remark(f"Wrote {path}. Share it, and name it with --scale. Its rungs: {rungs}.")
    return scale


def whole_deals(games: int, setup: Setup) -> int:
    if games < setup.num_players:
        raise InputError(f"games must be {setup.num_players} or more, for one deal from each seat")
    return games // setup.num_players
