"""`tournament`: every agent against every other, and their ratings."""

import copy
import dataclasses
import functools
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
from meeplezoo.evaluate.elo import fit_ratings
from meeplezoo.evaluate.evaluation import Evaluation, play_pairs
from meeplezoo.evaluate.reports.labels import run_of, short_names
from meeplezoo.evaluate.reports.notes import some_of
from meeplezoo.evaluate.results import Match, Rows, agents_in, has_ended_games
from meeplezoo.models.run_files import checkpoints_of_run
from meeplezoo.models.shipped import is_built_in
from meeplezoo.render.captions import counted
from meeplezoo.render.charts import Line, interval_chart, line_chart
from meeplezoo.render.reports import Section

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
    title = "Tournament"
    has_elo = True

    #: Best first. An agent that only truncated games link to the anchor has none.
    ratings: list[Rating]
    #: The agent whose rating is 0.
    anchor: str

    def to_json(self) -> dict[str, Any]:
        ratings = [{**dataclasses.asdict(r), "interval": list(r.interval)} for r in self.ratings]
        return {**super().to_json(), "anchor": self.anchor, "ratings": ratings}

    def csv_cells(self, match: Match) -> dict[str, Any]:
        rated = {r.agent: (r.elo, *r.interval) for r in self.ratings}
        cells: dict[str, Any] = {}
        for side in ("agent", "opponent"):
            figures = rated.get(getattr(match, side), (None, None, None))
            cells[f"{side}_elo"], cells[f"{side}_elo_low"], cells[f"{side}_elo_high"] = figures
        return cells

    def sections(self, labels: dict[str, str]) -> list[Section]:
        if not self.ratings:
            return super().sections(labels)
        ratings = [dataclasses.replace(r, agent=labels[r.agent]) for r in self.ratings]
        note = (
            f"A Bradley-Terry fit on the Elo scale, with {self.anchor} at 0. Intervals are of "
            "the distance from that agent, so two can overlap although their order is certain: "
            "the chance of being stronger than the next tells."
        )
        rows = [(r.agent, r.elo, *r.interval) for r in ratings]
        chart = functools.partial(interval_chart, rows, "Elo")
        ranking = Section("Ratings", note, _rating_rows(ratings), chart)
        return [ranking, *_strength_over_training(self.ratings), *super().sections(labels)]

    def _headline(self) -> list[str]:
        leader = [f"{best.agent} leads with {best.elo:+.0f} Elo" for best in self.ratings[:1]]
        return [counted(len(self.results), "match", "matches"), *leader]

    def _ranked(self) -> list[str]:
        return list(dict.fromkeys([*(r.agent for r in self.ratings), *agents_in(self.results)]))

    def _own_tables(self) -> list[Rows]:
        return [_rating_rows(self.ratings)] if self.ratings else []

    def _own_note(self) -> str:
        rated = {rating.agent for rating in self.ratings} | {self.anchor}
        unrated = some_of([name for name in agents_in(self.results) if name not in rated])
        return unrated and (
            f"No rating for {unrated}: no game that ended leads to {self.anchor}, "
            "directly or through other agents."
        )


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
    trained_with = next((agent.trained_with for agent in field if agent.trained_with), {})
    setup = version_for(game, field).setup(**trained_with | options)

    # The anchor's matches come first, so that an interrupted tournament can still be rated.
    field.insert(0, field.pop(entrants.index(anchor)))
    pairs = [(later, earlier) for earlier, later in itertools.combinations(field, 2)]
    if setup.num_players > 2:
        pairs = [order for pair in pairs for order in (pair, pair[::-1])]
    played = play_pairs(setup, pairs, games, settings, "tournament")
    ratings = _ratings(field, played.results)
    return Tournament(**vars(played), ratings=ratings, anchor=field[0].name).unless_interrupted()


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


def _rating_rows(ratings: list[Rating]) -> Rows:
    rows = [["agent", "Elo", "95% interval", "stronger than the next"]]
    for rating in ratings:
        low, high = rating.interval
        chance = _chance(rating.stronger_than_next)
        rows.append([rating.agent, f"{rating.elo:.0f}", f"{low:.0f} to {high:.0f}", chance])
    return rows


def _chance(share: float | None) -> str:
    if share is None:
        return ""
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _strength_over_training(ratings: list[Rating]) -> list[Section]:
    runs: dict[str, list[Rating]] = {}
    for rating in sorted(ratings, key=lambda rating: rating.steps or 0):
        if rating.steps is not None and (run := run_of(rating.agent)):
            runs.setdefault(run, []).append(rating)
    lines = [
        Line(
            label,
            [(r.steps or 0) / 1e6 for r in runs[run]],
            [r.elo for r in runs[run]],
            [r.interval for r in runs[run]],
        )
        for run, label in short_names(runs).items()
        if len({rating.steps for rating in runs[run]}) > 1
    ]
    chart = functools.partial(line_chart, lines, "millions of decisions", "Elo")
    note = "Each line is a run, and each point a checkpoint."
    return [Section("Strength over training", note, None, chart)] if lines else []
