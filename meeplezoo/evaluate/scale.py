"""`rate`: one rating on a fixed scale, from fixed deals against a fixed ladder."""

import dataclasses
import functools
import importlib
import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from meeplezoo.agents import Agent, make_agent
from meeplezoo.agents.lookup import make_agents, version_for
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, shown, whole_number
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike, check_writable, read_json
from meeplezoo.core.system.terminal import remark
from meeplezoo.evaluate.arena import Arena, MatchSettings
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.fingerprints import digest
from meeplezoo.evaluate.matches import MAX_GAMES, deals_for
from meeplezoo.evaluate.placement import (
    Ladder,
    fit_to_few_games,
    fit_to_ladder,
    in_fixed_rounds,
    within_budget,
)
from meeplezoo.evaluate.ratings import whole_elo
from meeplezoo.evaluate.results import Match, has_ended_games, joined
from meeplezoo.evaluate.scale_building import build_scale
from meeplezoo.evaluate.scale_files import BuiltScale

#: A change to the ladders, their ratings, the deals or the method is a new scale.
SCALE = 1
SCALE_FILE = Path(__file__).with_name(f"scale-{SCALE}.json")
_SEED = 0x5CA1E
#: Games in each round. The short ones find the agent's level.
_ROUNDS = (20, 20, 20, 20, 60, 60, 120, 120, 280, 280)
#: A game that keeps its name and replaces one of these has house rules, and is not on scale 1.
_RULE_PARTS = ("configure", "start", "play", "list_legal", "redraw")
_DECIDING_PARTS = (*_RULE_PARTS, "policies", "appraise", "weigh")  # The last three make the rungs.


@dataclass(frozen=True, repr=False)
class ScaleRating(Evaluation):
    agent: str
    #: 1, or the name of a scale that was built, which its contents decide.
    scale: int | str
    #: An end of the interval is infinite for an agent far off the ladder.
    #: The rating is NaN if every game was truncated.
    elo: float
    interval: tuple[float, float]
    #: The rung whose rating is 0.
    anchor: str = field(default="greedy", kw_only=True)

    @property
    def games(self) -> int:
        return sum(match.games for match in self.results)

    def to_json(self) -> dict[str, Any]:
        """Without the agent's name, which is often a path, so that it is the same for everyone."""
        unnamed = [
            dataclasses.replace(match, agent="agent", weights=(None, None))
            for match in self.results
        ]
        played = Evaluation(self.setup, self.seed, unnamed, self.partial, illegal=self.illegal)
        document = {
            **played.to_json(),
            "scale": self.scale,
            "elo": whole_elo(self.elo),
            "interval": [whole_elo(end) for end in self.interval],
            "games": self.games,
        }
        if self.scale != SCALE:
            document["anchor"] = self.anchor
            return document
        # People compare this document whole, so it gains a key only where that tells something.
        if self.illegal == "raise" and not self.illegal_answers:
            del document["illegal"], document["answers"]
        if self.paired:
            del document["paired"]
        return document


@dataclass(frozen=True)
class _ScaleOne:
    setup: Setup
    ladder: Ladder
    anchor = "greedy"
    name = SCALE

    def rung(self, name: str) -> Agent:
        return make_agent(name, self.setup.rules, True)


def rate(
    game: str | Rules,
    agent: Any,
    *,
    num_players: int | None = None,
    threads: int | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
    scale: int | PathLike | None = None,
    games: int | None = None,
    illegal: str = "raise",
    record: PathLike | None = None,
    resume: bool | str = False,
    **options: Any,
) -> ScaleRating:
    """About 1,000 games, most against the two nearest rungs of a ladder.

    :param num_players: each number has its own scale. By default, as the agent was trained.
    :param scale: 1, or the file of a scale, which is built if it does not exist. By default it is
        scale 1 where that covers the game and its options, and else a file in the working folder.
    :param games: play at most this many, each against the rung that tells most.

    The other arguments are those of `evaluate`.
    """
    settings = MatchSettings(_SEED, True, threads, record, resume, illegal, progress_bar)
    rules = find_game(game)
    options = _with_seats(rules, options, num_players)
    rules.setup(**options)
    if games is not None:
        whole_number("games", games, 1, MAX_GAMES)
    (player,) = make_agents([agent], rules, True, device)
    chosen = _scale_for(game, player, options, scale, games, settings)
    setup, ladder, seats = chosen.setup, chosen.ladder, chosen.setup.num_players
    opponent = functools.cache(chosen.rung)

    def play(rung: str, deals: int, dealt: int) -> Match:
        number = list(ladder).index(rung)
        return arena.play_whole(number, player, opponent(rung), deals * seats, dealt)

    if games is None:
        deals = [deals_for(count, seats) for count in _ROUNDS]
        rounds, fit = in_fixed_rounds(play, ladder, chosen.anchor, deals), fit_to_ladder
    else:
        deals = [_whole_deals(games, setup)]
        rounds, fit = within_budget(play, ladder, seats, deals[0]), fit_to_few_games
    request = {"command": "rate", "scale": chosen.name, "games": games}
    matches: list[Match] = []
    with Arena(setup, [player], settings, request, sum(deals) * seats) as arena:
        for match in rounds:
            matches.append(match)
    if not matches:
        raise KeyboardInterrupt
    elo, low, high = math.nan, -math.inf, math.inf
    if has_ended_games(matches):
        elo, low, high = fit(matches, ladder)
    by_rung = ([match for match in matches if match.opponent == name] for name in ladder)
    return ScaleRating(
        setup=setup,
        seed=_SEED,
        results=[joined(parts) for parts in by_rung if parts],
        partial=arena.partial,
        agent=player.name,
        scale=chosen.name,
        elo=elo,
        interval=(low, high),
        anchor=chosen.anchor,
        illegal=illegal,
    ).unless_interrupted()


def _with_seats(rules: Rules, options: dict[str, Any], seats: int | None) -> dict[str, Any]:
    if seats is None:
        return options
    if "num_players" in rules.option_names:
        return options | {"num_players": seats}
    if seats != (usual := rules.setup(**options).num_players):
        raise InputError(f"{rules.name} is for {usual} players, not {seats}")
    return options


def _whole_deals(games: int, setup: Setup) -> int:
    if games < setup.num_players:
        raise InputError(f"games must be {setup.num_players} or more, for one deal from each seat")
    return games // setup.num_players


def _scale_for(
    game: str | Rules,
    player: Agent,
    options: dict[str, Any],
    scale: Any,
    games: int | None,
    settings: MatchSettings,
) -> _ScaleOne | BuiltScale:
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
            **_with_seats(rules, {}, player.trained_with.get("num_players")) | options
        )
        usual = rules.setup(**_with_seats(rules, {}, setup.num_players))
        if not is_file and setup.options == usual.options:
            return _ScaleOne(setup, ladders[str(setup.num_players)])
    else:
        setup = version_for(game, [player]).setup(**player.trained_with | options)
    if wants_one:
        raise InputError(
            f"scale {SCALE} is for basilica_v0 and istanbul_v1, with their usual rules and options"
        )
    if games is not None:
        _whole_deals(games, setup)
    path = scale if is_file else _usual_path(setup)
    if not os.path.exists(path):
        return _built(path, setup, settings)
    found = _loaded(path, setup.rules, setup.options, settings)
    remark(f"Using the scale in {path}.")
    return found


def ladders_of_scale_one(rules: Rules) -> dict[str, Ladder]:
    """By the number of seats. There are none for another game."""
    ladders = read_json(SCALE_FILE, "scale")["ladders"]
    if rules.name not in ladders:
        return {}
    shipped = importlib.import_module(f"meeplezoo.{rules.name}").rules
    is_usual = all(getattr(rules, part) == getattr(shipped, part) for part in _DECIDING_PARTS)
    return ladders[rules.name] if is_usual else {}


def _usual_path(setup: Setup) -> str:
    is_default = setup.options == setup.rules.setup().options
    variant = "" if is_default else f"-{digest(setup.options)[:6]}"
    return f"{setup.rules.name}{variant}.scale.json"


def _loaded(
    path: PathLike, game: str | Rules, options: dict[str, Any], settings: MatchSettings
) -> BuiltScale:
    scale = BuiltScale.load(path, game, settings.threads)
    stored = scale.setup.options
    for name, wanted in scale.setup.rules.setup(**stored | options).options.items():
        if wanted != stored.get(name):
            raise InputError(
                f"scale {path} is for {name}={shown(stored.get(name))}, not {shown(wanted)}"
            )
    return scale


def _built(path: PathLike, setup: Setup, settings: MatchSettings) -> BuiltScale:
    check_writable(path)
    remark(f"Building a scale for {setup.rules.name}, since there is none at {path}.")
    scale = build_scale(setup, settings.threads, settings.progress_bar)
    scale.save(path, settings.threads)
    rungs = ", ".join(f"{name} at {elo}" for name, elo in scale.ladder.items())
    remark(f"Wrote {path}. Share it, and name it with --scale. Its rungs: {rungs}.")
    return scale
