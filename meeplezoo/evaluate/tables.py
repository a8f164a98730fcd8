"""Results as rows: for the terminal and for CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.results import OUTCOMES
from meeplezoo.evaluate.tournament import Tournament

Rows = list[list[str]]

_CSV_COLUMNS = ("agent", "opponent", "games", *OUTCOMES, "win_rate", "equal_win_rate")


def conditions(evaluation: Evaluation) -> str:
    options = (
        f"{name}={'custom' if len(str(value)) > 80 else value}"
        for name, value in evaluation.setup.options.items()
    )
    return ", ".join([evaluation.setup.rules.name, *options, f"seed {evaluation.seed}"])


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
    return [["agent", "Elo", "95% interval"]] + [
        [rating.agent, f"{rating.elo:.0f}", "{:.0f} to {:.0f}".format(*rating.interval)]
        for rating in tournament.ratings
    ]


def as_text(evaluation: Evaluation) -> str:
    blocks = [conditions(evaluation), aligned(match_rows(evaluation), names=2)]
    if isinstance(evaluation, Tournament):
        blocks.append(aligned(rating_rows(evaluation)))
    if evaluation.partial:
        blocks.append("Partial results: the run was interrupted.")
    return "\n\n".join(blocks)


def aligned(rows: Sequence[Sequence[str]], names: int = 1) -> str:
    """The first `names` columns go left and the rest right. No cell can steer the terminal."""
    cells = [["".join(c if c.isprintable() else "?" for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < names else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )


def as_csv(evaluation: Evaluation) -> str:
    """A row for each match. A tournament's also has both sides' ratings."""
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
        rows.append(
            {key: _inert(value) for key, value in row.items()}
            | {"partial": evaluation.partial, "game": evaluation.setup.rules.name}
        )
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0] if rows else _CSV_COLUMNS))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet must not take a name for a formula."""
    risky = isinstance(value, str) and (
        value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r", "\n"))
    )
    return f"'{value}" if risky else value
