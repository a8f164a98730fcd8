"""Results as one self-contained HTML page."""

from collections import defaultdict
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.intervals import share_interval
from meeplezoo.evaluate.results import LOSS, WIN
from meeplezoo.evaluate.tables import Rows, conditions, match_rows, rating_rows
from meeplezoo.evaluate.tournament import Rating, Tournament
from meeplezoo.render.charts import Line, interval_chart, line_chart
from meeplezoo.render.pages import fill_template


class _Section(NamedTuple):
    title: str
    note: str
    rows: Rows | None = None
    chart: str = ""


def as_html(evaluation: Evaluation) -> str:
    sections = []
    if evaluation.results:
        sections += _rating_sections(evaluation) if isinstance(evaluation, Tournament) else []
        sections += [_cross_table(evaluation), _seat_advantage(evaluation), *_habits(evaluation)]
        note = "Margin is the agent's score less the best other's. Length counts all decisions."
        sections.append(_Section("Matches", note, match_rows(evaluation)))
    kind = "Tournament" if isinstance(evaluation, Tournament) else "Evaluation"
    return fill_template(
        "meeplezoo.evaluate",
        "report.html",
        title=f"{kind} at {evaluation.setup.rules.name}",
        conditions=conditions(evaluation),
        partial=evaluation.partial,
        sections=sections,
    )


def _rating_sections(tournament: Tournament) -> list[_Section]:
    chart = interval_chart([(r.agent, r.elo, *r.interval) for r in tournament.ratings], "Elo")
    note = f"A Bradley-Terry fit on the Elo scale, with {tournament.anchor} at 0."
    sections = [_Section("Ratings", note, rating_rows(tournament), chart)]
    runs: dict[str, list[Rating]] = defaultdict(list)
    for rating in sorted(tournament.ratings, key=lambda rating: rating.steps or 0):
        if rating.steps is not None:
            runs[str(PurePath(rating.agent).parent)].append(rating)
    lines = [
        Line(
            run,
            [(r.steps or 0) / 1e6 for r in own],
            [r.elo for r in own],
            [r.interval for r in own],
        )
        for run, own in runs.items()
        if len(own) > 1
    ]
    if lines:
        chart = line_chart(lines, "millions of decisions", "Elo")
        sections.append(
            _Section("Strength over training", "Each point is a checkpoint.", None, chart)
        )
    return sections


def _cross_table(evaluation: Evaluation) -> _Section:
    rates = {}
    for match in evaluation.results:
        if match.num_players == 2:
            rates[match.opponent, match.agent] = f"{(match.outcomes == LOSS).mean():.0%}"
        rates[match.agent, match.opponent] = f"{match.win_rate:.0%}"
    if isinstance(evaluation, Tournament):  # Numbered, since checkpoints have long names.
        opponents = [rating.agent for rating in evaluation.ratings]
        labels = {agent: f"{rank}. {agent}" for rank, agent in enumerate(opponents, 1)}
        rows = [["", *(str(rank + 1) for rank in range(len(opponents)))]]
    else:
        opponents = [match.opponent for match in evaluation.results]
        labels = {match.agent: match.agent for match in evaluation.results}
        rows = [["", *opponents]]
    for agent, label in labels.items():
        rows.append([label, *(rates.get((agent, other), "") for other in opponents)])
    equal = 1 / evaluation.setup.num_players
    note = f"How often the row wins against the column. An equal player wins about {equal:.0%}."
    return _Section("Cross table", note, rows)


def _seat_advantage(evaluation: Evaluation) -> _Section:
    """Matches share their deals, so each deal's share is taken over all of them first."""
    seats, deals = evaluation.setup.num_players, max(len(m.outcomes) for m in evaluation.results)
    shares = np.full((len(evaluation.results), deals, seats), np.nan)
    for share, match in zip(shares, evaluation.results, strict=True):
        wins = match.outcomes == WIN
        if seats == 2:  # Each seat's opponent counts too, so that the sides' strengths cancel.
            wins = wins / 2 + (match.outcomes[:, ::-1] == LOSS) / 2
        share[: len(wins)] = wins
    rows = [["seat", "win rate", "95% interval"]]
    for seat, by_deal in enumerate(np.nanmean(shares, axis=0).T):
        rows.append(
            [
                str(seat),
                f"{by_deal.mean():.1%}",
                "{:.1%} to {:.1%}".format(*share_interval(by_deal)),
            ]
        )
    whose = "whoever sat" if seats == 2 else "the lone agent of each match"
    return _Section("Seat advantage", f"The wins of {whose} in each seat.", rows)


def _habits(evaluation: Evaluation) -> list[_Section]:
    if evaluation.setup.rules.habits is None:
        return []
    counts: dict[str, Any] = defaultdict(int)
    seats_played: dict[str, int] = defaultdict(int)
    for match in evaluation.results:
        sides = zip((match.agent, match.opponent), (1, match.num_players - 1), strict=True)
        for (name, seats), totals in zip(sides, match.habits.sum(axis=(0, 1)), strict=True):
            counts[name] += totals
            seats_played[name] += seats * match.games
    rows = [["agent", *evaluation.setup.rules.habits[0]]] + [
        [name, *(f"{count / seats_played[name]:.2f}" for count in totals)]
        for name, totals in counts.items()
    ]
    return [_Section("How each agent plays", "Means for one player in one game.", rows)]
