"""`tournament`: every agent against every other, and their ratings."""

import dataclasses
import itertools
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import make_agents, version_for
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, truth
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike
from meeplezoo.evaluate.arena import MatchSettings
from meeplezoo.evaluate.elo import bounded_by, duels_of, expected_share, fit_ratings
from meeplezoo.evaluate.evaluation import Evaluation, play_tables, told_apart
from meeplezoo.evaluate.intervals import share_interval
from meeplezoo.evaluate.reports.labels import run_of, short_names
from meeplezoo.evaluate.reports.notes import some_of
from meeplezoo.evaluate.results import Match, Rows, agents_in, deal_scores, has_ended_games
from meeplezoo.models.run_files import checkpoints_of_run
from meeplezoo.models.shipped import is_built_in
from meeplezoo.render.charts import IntervalChart, Line, LineChart, Panel
from meeplezoo.render.reports import Section

MAX_AGENTS = 200
#: How far outside its interval a match's share of wins must be predicted, to be worth a note.
_SURPRISE = 0.1


@dataclass(frozen=True)
class Rating:
    """One agent's place in a `Tournament`."""

    #: Its name.
    agent: str
    #: Infinite if the games bound it on one side only, and NaN if on neither.
    elo: float
    #: At 95%, by a bootstrap over the deals.
    interval: tuple[float, float]
    #: The decisions that a network was trained on.
    steps: int | None
    #: The chance that it is stronger than the next in the ranking, by the bootstrap.
    stronger_than_next: float | None = None

    def in_words(self) -> str:
        low, high = self.interval
        if math.isfinite(self.elo):
            return f"{self.elo:.0f}"
        if math.isnan(self.elo):
            return "unknown"
        return f"above {low:.0f}" if self.elo > 0 else f"below {high:.0f}"

    def figures(self) -> list[float | None]:
        """Its rating and the ends of its interval, for files, which have no infinity."""
        return [each if math.isfinite(each) else None for each in (self.elo, *self.interval)]


@dataclass(frozen=True, repr=False)
class Tournament(Evaluation):
    """The `Evaluation` that `tournament` returns."""

    title = "Tournament"
    has_elo = True

    #: Best first. An agent that only truncated games link to the anchor has none.
    ratings: list[Rating]
    #: The agent whose rating is 0.
    anchor: str

    def to_json(self) -> dict[str, Any]:
        ratings = [
            dataclasses.asdict(r) | {"elo": r.figures()[0], "interval": r.figures()[1:]}
            for r in self.ratings
        ]
        return {**super().to_json(), "anchor": self.anchor, "ratings": ratings}

    def csv_cells(self, match: Match) -> dict[str, Any]:
        rated = {rating.agent: rating.figures() for rating in self.ratings}
        cells: dict[str, Any] = {}
        for side in ("agent", "opponent"):
            figures = rated.get(getattr(match, side), [None] * 3)
            cells[f"{side}_elo"], cells[f"{side}_elo_low"], cells[f"{side}_elo_high"] = figures
        return cells

    def conclusion(self) -> str:
        if len(self.ratings) < 2:
            return ""
        best, second = self.ratings[:2]
        chance = best.stronger_than_next or 0
        lead = f"{best.agent} {'leads' if chance >= 0.95 else 'leads, but not clearly'}"
        scale = "" if best.agent == self.anchor else f", where {self.anchor} is 0"
        return (
            f"{lead}. Its Elo is {best.in_words()}{scale}, and the chance that it is stronger "
            f"than {second.agent} is {_chance(chance)}."
        )

    def sections(self, labels: dict[str, str]) -> list[Section]:
        ranking = [self.summary(labels)] if self.ratings else []
        return [
            *ranking,
            *_strength_over_training(self.ratings, self.results),
            *super().sections(labels),
        ]

    def summary(self, labels: dict[str, str]) -> Section:
        if not self.ratings:
            return super().summary(labels)
        ratings = [dataclasses.replace(r, agent=labels[r.agent]) for r in self.ratings]
        note = (
            f"A Bradley-Terry fit on the Elo scale, with {self.anchor} at 0. Intervals are of "
            "the distance from that agent, so two can overlap although their order is certain: "
            "the chance of being stronger than the next tells."
        )
        rows = [(r.agent, r.elo, *r.interval) for r in ratings]
        return Section("Ratings", note, _rating_rows(ratings), IntervalChart(rows, "Elo"))

    def _ranked(self) -> list[str]:
        return list(dict.fromkeys([*(r.agent for r in self.ratings), *agents_in(self.results)]))

    def _own_tables(self) -> list[Rows]:
        return [_rating_rows(self.ratings)] if self.ratings else []

    def _own_notes(self) -> list[str]:
        rated = {rating.agent for rating in self.ratings} | {self.anchor}
        unrated = some_of([name for name in agents_in(self.results) if name not in rated])
        unbounded = some_of([r.agent for r in self.ratings if not math.isfinite(r.elo)])
        surprises = some_of(self._surprises())
        return [
            unrated
            and f"No rating for {unrated}: no game that ended leads to {self.anchor}, "
            "directly or through other agents.",
            unbounded
            and f"The games do not fix a rating for {unbounded}. That takes a chain of wins to "
            f"{self.anchor}, and one back. An agent of a strength in between would give them.",
            surprises and f"One number for each agent does not explain {surprises}.",
        ]

    def _surprises(self) -> list[str]:
        elos, found = {r.agent: r.elo for r in self.ratings if math.isfinite(r.elo)}, []
        for match in self.results:
            if not match.table and {*match.sides} <= elos.keys() and has_ended_games([match]):
                lead, scores = elos[match.agent] - elos[match.opponent], deal_scores(match)
                expected, (low, high) = (
                    expected_share(lead, match.num_players),
                    share_interval(scores),
                )
                if not low - _SURPRISE < expected < high + _SURPRISE:
                    pair = f"{match.agent} against {match.opponent}"
                    found.append(f"{pair} ({scores.mean():.0%}, for {expected:.0%} by the ratings)")
        return found


def tournament(
    game: str | Rules,
    agents: Sequence[Any],
    *,
    games: int = 200,
    seed: int = 0,
    best_move: bool = True,
    every_checkpoint: bool = False,
    mixed: bool = False,
    threads: int | None = None,
    record: PathLike | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
    illegal: str = "raise",
    resume: bool | str = False,
    **options: Any,
) -> Tournament:
    """Rate agents, with `greedy` at 0. It joins the field if it is not named.

    With more than two seats, each agent plays alone against copies of each other agent. The
    other arguments, and the errors, are those of `evaluate`.

    :param games: in each match.
    :param every_checkpoint: a run folder stands for all its checkpoints, not the latest alone.
        That is also what a run folder means when it is the only agent.
    :param mixed: with more than two seats, each seat of a table has another agent instead.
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
    field = told_apart(make_agents(entrants, rules, best_move, device))
    trained_with = next((agent.trained_with for agent in field if agent.trained_with), {})
    setup = version_for(game, field).setup(**trained_with | options)

    # The anchor's matches come first, so that an interrupted tournament can still be rated.
    field.insert(0, field.pop(entrants.index(anchor)))
    tables = [(later, earlier) for earlier, later in itertools.combinations(field, 2)]
    if setup.num_players > 2:
        tables = [order for pair in tables for order in (pair, pair[::-1])]
    is_mixed = truth("mixed", mixed) and setup.num_players > 2
    seated = _mixed_tables(field, setup.num_players) if is_mixed else tables
    played = play_tables(setup, seated, games, settings, "tournament")
    ratings = _ratings(field, played.results)
    return Tournament(**vars(played), ratings=ratings, anchor=field[0].name).unless_interrupted()


def _checkpoints_of(entrant: Any, rules: Rules) -> list[Any]:
    if not isinstance(entrant, str | os.PathLike) or is_built_in(entrant, rules):
        return [entrant]
    return list(checkpoints_of_run(Path(entrant))) or [entrant]


def _mixed_tables(field: list[Agent], seats: int) -> list[tuple[Agent, ...]]:
    """Every choice of agents; or if those outnumber the pairs, some that seat all about alike."""
    count = len(field)
    if count < seats:
        raise InputError(
            f"a mixed table of {seats} seats needs {seats} agents, and there are {count}; "
            "name more, or one twice, or give fewer players"
        )
    chosen: Iterable[tuple[int, ...]] = itertools.combinations(range(count), seats)
    if math.comb(count, seats) > count * (count - 1):
        rings = np.random.default_rng(0).permuted(np.tile(range(count), (count - 1, 1)), axis=1)
        windows = rings[:, (np.arange(count)[:, None] + np.arange(seats)) % count]
        chosen = np.unique(np.sort(windows).reshape(-1, seats), axis=0).tolist()
    return [tuple(field[number] for number in table) for table in chosen]


def _linked_to(anchor: str, matches: list[Match]) -> set[str]:
    pairs = [{*(match.table or match.sides)} for match in matches]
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
    duels = duels_of(matches, [agent.name for agent in rated])
    elos, resampled = fit_ratings(duels, len(rated), 0)
    bounds = bounded_by(duels, len(rated), 0)
    ranked, ratings = np.argsort(-elos, kind="stable").tolist(), []
    for own, following in itertools.zip_longest(ranked, ranked[1:]):
        ends = np.quantile(resampled[:, own], [0.025, 0.975])
        low, high = np.where(bounds[own], ends, [-math.inf, math.inf]).tolist()
        elo = float(elos[own]) if bounds[own].all() else low + high
        ahead = None if following is None else (resampled[:, own] > resampled[:, following]).mean()
        agent, chance = rated[own], ahead if ahead is None else float(ahead)
        ratings.append(Rating(agent.name, elo, (low, high), agent.trained_for, chance))
    return ratings


def _rating_rows(ratings: list[Rating]) -> Rows:
    rows = [["agent", "Elo", "95% interval", "stronger than the next"]]
    for rating in ratings:
        ends = ("unbounded" if end is None else f"{end:.0f}" for end in rating.figures()[1:])
        chance = _chance(rating.stronger_than_next)
        rows.append([rating.agent, rating.in_words(), " to ".join(ends), chance])
    return rows


def _chance(share: float | None) -> str:
    if share is None:
        return ""
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _strength_over_training(ratings: list[Rating], matches: list[Match]) -> list[Section]:
    """Checkpoints that never beat the anchor have no rating, but their wins still rank them."""
    runs: dict[str, list[Rating]] = {}
    for rating in sorted(ratings, key=lambda rating: rating.steps or 0):
        if rating.steps is not None and (run := run_of(rating.agent)):
            runs.setdefault(run, []).append(rating)
    runs = {run: own for run, own in runs.items() if len({r.steps for r in own}) > 1}
    are_rated = all(math.isfinite(rating.elo) for own in runs.values() for rating in own)
    lines = []
    for run, label in short_names(runs).items():
        points = [(r.elo, r.interval) if are_rated else _wins(r.agent, matches) for r in runs[run]]
        millions = [(rating.steps or 0) / 1e6 for rating in runs[run]]
        lines.append(Line(label, millions, *zip(*points, strict=True)))
    panel = Panel("Elo", lines) if are_rated else Panel("% won in this tournament", lines, (0, 100))
    chart = LineChart([panel], "millions of decisions")
    note = "Each line is a run, and each point a checkpoint."
    return [Section("Strength over training", note, None, chart)] if lines else []


def _wins(agent: str, matches: list[Match]) -> tuple[float, tuple[float, float]]:
    """In percent, with an interval. Every match has the same deals, so they are pooled by deal."""
    own = [deal_scores(match) for match in matches if match.agent == agent]
    own += [1 - deal_scores(m) for m in matches if m.opponent == agent and m.num_players == 2]
    deals = min(map(len, own), default=0)
    shares = np.mean([each[:deals] for each in own], axis=0) if deals else np.zeros(0)
    low, high = share_interval(shares)
    return 100 * float(shares.sum() / max(1, deals)), (100 * low, 100 * high)
