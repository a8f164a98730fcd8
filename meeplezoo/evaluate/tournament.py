"""`tournament`: every agent against every other, and their ratings."""

import copy
import dataclasses
import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import make_agents, version_for
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike
from meeplezoo.evaluate.arena import MatchSettings
from meeplezoo.evaluate.evaluation import Evaluation, play_pairs
from meeplezoo.evaluate.ratings import fit_ratings
from meeplezoo.evaluate.results import Match, has_ended_games
from meeplezoo.models.shipped import checkpoints_of_run, is_built_in

MAX_AGENTS = 200


@dataclass(frozen=True)
class Rating:
    agent: str
    elo: float
    interval: tuple[float, float]
    #: The decisions that a network was trained on.
    steps: int | None
    #: The chance that it is stronger than the next in the ranking, by the bootstrap.
    stronger_than_next: float | None = None


@dataclass(frozen=True, repr=False)
class Tournament(Evaluation):
    #: Best first. An agent that only truncated games link to the anchor has none.
    ratings: list[Rating]
    #: The agent whose rating is 0.
    anchor: str

    def to_json(self) -> dict[str, Any]:
        ratings = [{**dataclasses.asdict(r), "interval": list(r.interval)} for r in self.ratings]
        return {**super().to_json(), "anchor": self.anchor, "ratings": ratings}


def tournament(
    game: str | Rules,
    agents: Sequence[Any],
    *,
    games: int = 200,
    seed: int = 0,
    best_move: bool = True,
    every_checkpoint: bool = False,
    threads: int | None = None,
    record: PathLike | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
    illegal: str = "raise",
    resume: bool | str = False,
    **options: Any,
) -> Tournament:
    """Rate agents, with `greedy` at 0. It joins the field if it is not named.

    With more than two seats, each agent plays alone against copies of each other agent.

    :param games: in each match.
    :param every_checkpoint: a run folder stands for all its checkpoints, not the latest alone.
        That is also what a run folder means when it is the only agent.

    The other arguments are those of `evaluate`.
    """
    settings = MatchSettings(seed, best_move, threads, record, resume, illegal, progress_bar)
    rules = find_game(game)
    rules.setup(**options)
    entrants = list(agents) if isinstance(agents, list | tuple) else [agents]
    if every_checkpoint or len(entrants) == 1:
        entrants = [each for entrant in entrants for each in _checkpoints_of(entrant, rules)]
    anchor = rules.baseline
    if anchor not in entrants:
        entrants.append(anchor)
    if not 2 <= len(entrants) <= MAX_AGENTS:
        raise InputError(f"a tournament needs 2 to {MAX_AGENTS} agents, {anchor} included")
    field = _told_apart(make_agents(entrants, rules, best_move, device))
    rules = version_for(game, field)
    setup = rules.setup(**next((a.trained_with for a in field if a.trained_with), {}) | options)

    # The anchor's matches come first, so that an interrupted tournament can still be rated.
    field.insert(0, field.pop(entrants.index(anchor)))
    pairs = [(later, earlier) for earlier, later in itertools.combinations(field, 2)]
    if setup.num_players > 2:
        pairs = [order for pair in pairs for order in (pair, pair[::-1])]
    played = play_pairs(setup, pairs, games, settings, "tournament")
    ratings = _ratings(field, played.results)
    outcome = played.seed, played.results, played.partial
    return Tournament(
        setup, *outcome, ratings, field[0].name, best_move=best_move, illegal=illegal
    ).unless_interrupted()


def _checkpoints_of(entrant: Any, rules: Rules) -> list[Any]:
    if not isinstance(entrant, str | os.PathLike) or is_built_in(entrant, rules):
        return [entrant]
    return list(checkpoints_of_run(Path(entrant))) or [entrant]


def _told_apart(agents: list[Agent]) -> list[Agent]:
    named: dict[str, Agent] = {}
    for agent in agents:
        names = itertools.chain([agent.name], (f"{agent.name} ({n})" for n in itertools.count(2)))
        twin = copy.copy(agent)
        twin.name = next(name for name in names if name not in named)
        named[twin.name] = twin
    return list(named.values())


def _linked_to(anchor: str, matches: list[Match]) -> set[str]:
    pairs = [{match.agent, match.opponent} for match in matches]
    linked = {anchor}
    while (reached := linked.union(*(pair for pair in pairs if pair & linked))) != linked:
        linked = reached
    return linked


def _ratings(field: list[Agent], matches: list[Match]) -> list[Rating]:
    matches = [match for match in matches if has_ended_games([match])]
    names = _linked_to(field[0].name, matches)
    rated = [agent for agent in field if agent.name in names]
    matches = [match for match in matches if match.agent in names]
    if not matches:
        return []
    index = {agent.name: number for number, agent in enumerate(rated)}
    elos, resampled = fit_ratings(
        [(index[m.agent], index[m.opponent], m) for m in matches], len(rated), 0
    )
    ranked, ratings = np.argsort(-elos, kind="stable").tolist(), []
    for own, following in itertools.zip_longest(ranked, ranked[1:]):
        low, high = np.quantile(resampled[:, own], [0.025, 0.975]).tolist()
        ahead = None if following is None else (resampled[:, own] > resampled[:, following]).mean()
        agent, chance = rated[own], ahead if ahead is None else float(ahead)
        ratings.append(Rating(agent.name, float(elos[own]), (low, high), agent.trained_for, chance))
    return ratings
