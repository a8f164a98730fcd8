"""The sections of a result's page that follow from its matches."""

import numpy as np

from meeplezoo.evaluate.intervals import share_interval
from meeplezoo.evaluate.results import (
    LOSS,
    UNFINISHED,
    WIN,
    Match,
    answer_rows,
    count_of,
    match_rows,
)
from meeplezoo.render.charts import IntervalChart
from meeplezoo.render.reports import Section


def match_sections(
    matches: list[Match], habits: dict[str, dict[str, float]], ranked: list[str]
) -> list[Section]:
    """With `ranked` agents, the cross table is of everyone against everyone."""
    on_matches = "Margin is the agent's score less the best other's. Length counts all decisions."
    on_answers = (
        "Totals over all games. An agent that holds several seats answers for each. "
        "A decision is timed among many that are made at once."
    )
    return [
        *([] if matches[0].table else [_cross_table(matches, ranked)]),
        *_seat_advantage(matches),
        *_habits(habits),
        Section("Matches", on_matches, match_rows(matches)),
        Section("Answers", on_answers, answer_rows(matches)),
    ]


def win_rates(matches: list[Match]) -> Section:
    rows, points = [["agent", "opponent", "games", "% won (95% interval)"]], []
    has_one_agent = len({match.agent for match in matches}) == 1
    for match in matches:
        rate, low, high = (100 * share for share in (match.win_rate, *match.interval))
        figures = f"{rate:.1f} ({low:.1f} to {high:.1f})"
        rows.append([match.agent, match.opponent, f"{match.games:,}", figures])
        against = f"against {match.opponent}"
        label = against if has_one_agent else f"{match.agent} {against}"
        points.append((match.agent if match.table else label, rate, low, high))
    return Section("Win rates", "", rows, IntervalChart(points, "% won"))


def _cross_table(matches: list[Match], ranked: list[str]) -> Section:
    rates = {}
    for match in matches:
        if match.num_players == 2:
            rates[match.opponent, match.agent] = _cell(match, LOSS)
        rates[match.agent, match.opponent] = _cell(match, WIN)
    if opponents := ranked:  # Numbered, since checkpoints have long names.
        labels = {agent: f"{rank}. {agent}" for rank, agent in enumerate(opponents, 1)}
        rows = [["", *(str(rank + 1) for rank in range(len(opponents)))]]
    else:
        opponents = list(dict.fromkeys(match.opponent for match in matches))
        labels = {match.agent: match.agent for match in matches}
        rows = [["", *opponents]]
    for agent, label in labels.items():
        rows.append([label, *(rates.get((agent, other), "") for other in opponents)])
    equal = 1 / matches[0].num_players
    note = f"How often the row wins against the column. An equal player wins about {equal:.0%}."
    if count_of(matches, UNFINISHED):
        note += " A star marks a match with truncated games, which nobody wins."
    return Section("Cross table", note, rows, is_grid=True)


def _cell(match: Match, outcome: int) -> str:
    star = "*" if count_of([match], UNFINISHED) else ""
    return f"{(match.outcomes == outcome).mean():.0%}{star}"


def _seat_advantage(matches: list[Match]) -> list[Section]:
    """Matches share their deals, so each deal's wins are added up over all of them first."""
    seats = matches[0].num_players
    wins = np.zeros((max(len(match.outcomes) for match in matches), seats))
    for match in matches:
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


def _habits(habits: dict[str, dict[str, float]]) -> list[Section]:
    if not habits:
        return []
    rows = [["agent", *next(iter(habits.values()))]] + [
        [name, *(f"{mean:.2f}" for mean in means.values())] for name, means in habits.items()
    ]
    return [Section("How each agent plays", "Means for one player in one game.", rows)]
