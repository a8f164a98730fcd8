"""Results as rows: for the terminal and for CSV."""

import math

from meeplezoo.core.spreadsheets import csv_text
from meeplezoo.core.terminal import aligned
from meeplezoo.evaluate.comparison import Comparison
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.results import OUTCOMES
from meeplezoo.evaluate.scale import ScaleRating
from meeplezoo.evaluate.tournament import Tournament

Rows = list[list[str]]

_CSV_COLUMNS = ("agent", "opponent", "games", *OUTCOMES, "win_rate", "equal_win_rate")


def conditions(evaluation: Evaluation) -> str:
    options = (
        f"{name}={'custom' if len(str(value)) > 80 else value}"
        for name, value in evaluation.setup.options.items()
    )
    sampling = ["networks sample their moves"] * (not evaluation.best_move)
    return ", ".join([evaluation.setup.rules.name, *options, f"seed {evaluation.seed}", *sampling])


def conclusion(evaluation: Evaluation) -> str:
    """What a comparison or a rating comes to. Empty for other results."""
    if not isinstance(evaluation, Comparison | ScaleRating):
        return ""
    elo, low, high = (
        f"{round(elo):+d}" if math.isfinite(elo) else "unbounded"
        for elo in (evaluation.elo, *evaluation.interval)
    )
    figures = f"{elo} Elo (95% interval {low} to {high}), from {evaluation.games:,} games"
    if isinstance(evaluation, ScaleRating):
        return f"{evaluation.agent}: {figures}, on scale {evaluation.scale}, where greedy is 0."
    new, old = evaluation.new, evaluation.old
    finding = {
        "equal": f"{new} and {old} are equal to within {evaluation.margin:g} Elo",
        "undecided": f"Whether {new} is stronger than {old} is undecided, and needs more games",
    }.get(evaluation.verdict, f"{new} is {evaluation.verdict} than {old}")
    return f"{finding}: {figures}."


def match_rows(evaluation: Evaluation) -> Rows:
    crowded = evaluation.setup.num_players > 2
    rows = [
        [
            *("agent", "opponent", "games", *OUTCOMES, "win rate", "95% interval"),
            *["equal player"] * crowded,
            *("margin", "length", "by seat"),
        ]
    ]
    for match in (match.to_json() for match in evaluation.results):
        rows.append(
            [
                *(str(match[key]) for key in ("agent", "opponent", "games", *OUTCOMES)),
                f"{match['win_rate']:.1%}",
                "{:.1%} to {:.1%}".format(*match["interval"]),
                *[f"{match['equal_win_rate']:.1%}"] * crowded,
                f"{match['mean_margin']:+.1f}",
                f"{match['mean_length']:.0f}",
                " ".join(f"{seat['win_rate']:.0%}" for seat in match["by_seat"]),
            ]
        )
    return rows


def rating_rows(tournament: Tournament) -> Rows:
    return [["agent", "Elo", "95% interval", "stronger than the next"]] + [
        [
            *(rating.agent, f"{rating.elo:.0f}", "{:.0f} to {:.0f}".format(*rating.interval)),
            _chance(rating.stronger_than_next),
        ]
        for rating in tournament.ratings
    ]


def _chance(share: float | None) -> str:
    return "" if share is None else "over 99%" if share > 0.99 else f"{share:.0%}"


def as_text(evaluation: Evaluation) -> str:
    blocks = [conditions(evaluation), aligned(match_rows(evaluation), names=2)]
    if isinstance(evaluation, Tournament):
        blocks.append(aligned(rating_rows(evaluation)))
    if finding := conclusion(evaluation):
        blocks.append(aligned([[finding]]))
    if evaluation.partial:
        blocks.append("Partial results: the run was interrupted.")
    return "\n\n".join(blocks)


def as_csv(evaluation: Evaluation) -> str:
    """A row for each match. Ratings and a verdict, where there are any, stand in each."""
    ratings = {r.agent: r for r in evaluation.ratings} if isinstance(evaluation, Tournament) else {}
    rows = []
    for match in (match.to_json() for match in evaluation.results):
        row = {key: match[key] for key in _CSV_COLUMNS}
        row["interval_low"], row["interval_high"] = match["interval"]
        row |= {key: match[key] for key in ("mean_margin", "mean_length")}
        row |= {f"win_rate_seat_{seat['seat']}": seat["win_rate"] for seat in match["by_seat"]}
        for side in ("agent", "opponent") if ratings else ():
            rating = ratings[match[side]]
            row[f"{side}_elo"] = rating.elo
            row[f"{side}_elo_low"], row[f"{side}_elo_high"] = rating.interval
        if isinstance(evaluation, Comparison | ScaleRating):
            found = evaluation.to_json()
            row |= {key: found[key] for key in ("verdict", "scale", "elo") if key in found}
            row["elo_low"], row["elo_high"] = found["interval"]
        rows.append(row | {"partial": evaluation.partial, "game": evaluation.setup.rules.name})
    return csv_text(rows[0] if rows else _CSV_COLUMNS, rows)
