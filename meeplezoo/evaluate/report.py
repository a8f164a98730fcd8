"""Results as one self-contained HTML page."""

import dataclasses
import functools
from collections import defaultdict

import numpy as np

from meeplezoo.evaluate.caveats import agents_in
from meeplezoo.evaluate.comparison import Comparison
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.intervals import share_interval
from meeplezoo.evaluate.labels import run_of, short_names
from meeplezoo.evaluate.results import LOSS, UNFINISHED, WIN, Match, count_of
from meeplezoo.evaluate.scale import ScaleRating
from meeplezoo.evaluate.tables import answer_rows, conditions, match_rows, notices, rating_rows
from meeplezoo.evaluate.tournament import Rating, Tournament
from meeplezoo.render.charts import Line, interval_chart, line_chart
from meeplezoo.render.reports import Section, report_page

_TITLES = {Tournament: "Tournament", Comparison: "Comparison", ScaleRating: "Rating"}


def as_html(evaluation: Evaluation) -> str:
    labels = short_names(agents_in(evaluation))
    labelled, sections = _relabelled(evaluation, labels), []
    if evaluation.results:
        if isinstance(evaluation, Tournament) and isinstance(labelled, Tournament):
            sections += [*_ratings(labelled), *_strength_over_training(evaluation)]
        sections += [_cross_table(labelled), *_seat_advantage(labelled), *_habits(labelled)]
        note = "Margin is the agent's score less the best other's. Length counts all decisions."
        sections.append(Section("Matches", note, match_rows(labelled.results)))
        note = "Totals over all games. An agent that holds several seats answers for each."
        sections.append(Section("Answers", note, answer_rows(labelled)))
    if files := [[label, name] for name, label in labels.items() if label != name]:
        sections.append(Section("Files", "What each name stands for.", [["name", "path"], *files]))
    return report_page(
        f"{_TITLES.get(type(evaluation), 'Evaluation')} at {evaluation.setup.rules.name}",
        f"{conditions(evaluation)}. Each agent plays every seat equally often. "
        "Intervals are 95%, and their unit is one game from each seat.",
        notices(evaluation),
        sections,
    )


def _relabelled(evaluation: Evaluation, labels: dict[str, str]) -> Evaluation:
    results = [
        dataclasses.replace(match, agent=labels[match.agent], opponent=labels[match.opponent])
        for match in evaluation.results
    ]
    if isinstance(evaluation, Tournament):
        ratings = [dataclasses.replace(r, agent=labels[r.agent]) for r in evaluation.ratings]
        evaluation = dataclasses.replace(evaluation, ratings=ratings)
    return dataclasses.replace(evaluation, results=results)


def _ratings(tournament: Tournament) -> list[Section]:
    if not tournament.ratings:
        return []
    rows = [(r.agent, r.elo, *r.interval) for r in tournament.ratings]
    note = (
        f"A Bradley-Terry fit on the Elo scale, with {tournament.anchor} at 0. Intervals are of "
        "the distance from that agent, so two can overlap although their order is certain: "
        "the chance of being stronger than the next tells."
    )
    chart = functools.partial(interval_chart, rows, "Elo")
    return [Section("Ratings", note, rating_rows(tournament), chart)]


def _strength_over_training(tournament: Tournament) -> list[Section]:
    runs: dict[str, list[Rating]] = defaultdict(list)
    for rating in sorted(tournament.ratings, key=lambda rating: rating.steps or 0):
        if rating.steps is not None and (run := run_of(rating.agent)):
            runs[run].append(rating)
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


def _cross_table(evaluation: Evaluation) -> Section:
    rates = {}
    for match in evaluation.results:
        if match.num_players == 2:
            rates[match.opponent, match.agent] = _cell(match, LOSS)
        rates[match.agent, match.opponent] = _cell(match, WIN)
    if isinstance(evaluation, Tournament):  # Numbered, since checkpoints have long names.
        ranked = [rating.agent for rating in evaluation.ratings]
        opponents = list(dict.fromkeys([*ranked, *agents_in(evaluation)]))
        labels = {agent: f"{rank}. {agent}" for rank, agent in enumerate(opponents, 1)}
        rows = [["", *(str(rank + 1) for rank in range(len(opponents)))]]
    else:
        opponents = list(dict.fromkeys(match.opponent for match in evaluation.results))
        labels = {match.agent: match.agent for match in evaluation.results}
        rows = [["", *opponents]]
    for agent, label in labels.items():
        rows.append([label, *(rates.get((agent, other), "") for other in opponents)])
    equal = 1 / evaluation.setup.num_players
    note = f"How often the row wins against the column. An equal player wins about {equal:.0%}."
    if count_of(evaluation.results, UNFINISHED):
        note += " A star marks a match with truncated games, which nobody wins."
    return Section("Cross table", note, rows, is_grid=True)


def _cell(match: Match, outcome: int) -> str:
    star = "*" if count_of([match], UNFINISHED) else ""
    return f"{(match.outcomes == outcome).mean():.0%}{star}"


def _seat_advantage(evaluation: Evaluation) -> list[Section]:
    """Matches share their deals, so each deal's wins are added up over all of them first."""
    seats = evaluation.setup.num_players
    wins = np.zeros((max(len(match.outcomes) for match in evaluation.results), seats))
    for match in evaluation.results:
        if match.winners is not None:
            won = match.winners[..., None] >> np.arange(seats) & 1
            wins[: len(won)] += (won / won.sum(axis=2, keepdims=True).clip(1)).sum(axis=1)
    wins = wins[wins.any(axis=1)]
    if not len(wins):
        return []
    rows = [["seat", "win rate", "95% interval"]]
    for seat, by_deal in enumerate((wins / wins.sum(axis=1, keepdims=True)).T):
        interval = "{:.1%} to {:.1%}".format(*share_interval(by_deal))
        rows.append([str(seat), f"{by_deal.mean():.1%}", interval])
    note = (
        "Each seat's share of the games that were played out and won, whoever sat there. "
        f"A shared win is split, so they add up to 100%. A fair seat has {1 / seats:.0%}."
    )
    return [Section("Seat advantage", note, rows)]


def _habits(evaluation: Evaluation) -> list[Section]:
    if not (habits := evaluation.habits()):
        return []
    rows = [["agent", *next(iter(habits.values()))]] + [
        [name, *(f"{mean:.2f}" for mean in means.values())] for name, means in habits.items()
    ]
    return [Section("How each agent plays", "Means for one player in one game.", rows)]
