"""Results as rows: for the terminal, a notebook and CSV."""

import math
from collections.abc import Sequence

from meeplezoo.core.system.spreadsheets import csv_text
from meeplezoo.core.system.terminal import aligned
from meeplezoo.evaluate.caveats import caveats, irregularities, truncated_games
from meeplezoo.evaluate.comparison import Comparison
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.results import ANSWERS, OUTCOMES, Match, answers_of, has_ended_games
from meeplezoo.evaluate.scale import ScaleRating
from meeplezoo.evaluate.tournament import Tournament
from meeplezoo.render.captions import counted
from meeplezoo.render.reports import notebook_table

Rows = list[list[str]]

_CSV_COLUMNS = ("agent", "opponent", "games", *OUTCOMES, "win_rate", "equal_win_rate")
_MATCHES_IN_A_LINE = 3
_LONGEST_OPTION = 80  # Characters.


def conditions(evaluation: Evaluation) -> str:
    options = (
        f"{name}={'custom' if len(str(value)) > _LONGEST_OPTION else value}"
        for name, value in evaluation.setup.options.items()
    )
    parts = [evaluation.setup.rules.name, *options, f"seed {evaluation.seed}"]
    if any(match.paired for match in evaluation.results):
        parts.append("paired deals" if evaluation.paired else "some deals paired")
    elif evaluation.results:
        parts.append("unpaired deals")
    if not evaluation.best_move:
        parts.append("networks sample their moves")
    if evaluation.illegal != "raise":
        parts.append(f"illegal={evaluation.illegal}")
    return ", ".join(parts)


def conclusion(evaluation: Evaluation) -> str:
    """What a comparison or a rating comes to. Empty for other results."""
    if not isinstance(evaluation, Comparison | ScaleRating):
        return ""
    truncated = truncated_games(evaluation)
    if math.isnan(evaluation.elo):
        reason = truncated or "no deal was played to its end"
        if isinstance(evaluation, ScaleRating):
            return f"No rating for {evaluation.agent}: {reason}."
        if has_ended_games(evaluation.results):
            reason += ", enough to hide a difference"
        return f"No verdict on {evaluation.new} and {evaluation.old}: {reason}."
    elo, low, high = (
        f"{round(elo):+d}" if math.isfinite(elo) else "unbounded"
        for elo in (evaluation.elo, *evaluation.interval)
    )
    figures = f"{elo} Elo (95% interval {low} to {high}), from {evaluation.games:,} games"
    if phrases := irregularities(evaluation):
        figures += f" ({'; '.join(phrases)})"
    if evaluation.partial:
        figures += " before an interruption"
    if isinstance(evaluation, ScaleRating):
        scale = f"on scale {evaluation.scale}, where {evaluation.anchor} is 0"
        return f"{evaluation.agent}: {figures}, {scale}."
    new, old = evaluation.new, evaluation.old
    finding = {
        "equal": f"{new} and {old} are equal to within {evaluation.margin:g} Elo",
        "undecided": f"Whether {new} is stronger than {old} is undecided, and needs more games",
    }.get(evaluation.verdict, f"{new} is {evaluation.verdict} than {old}")
    return f"{finding}: {figures}."


def summary(evaluation: Evaluation) -> str:
    """One line, however many matches there are."""
    if finding := conclusion(evaluation):
        return finding.removesuffix(".")
    matches = evaluation.results
    parts = [counted(len(matches), "match", "matches")]
    if isinstance(evaluation, Tournament):
        parts += [f"{best.agent} leads with {best.elo:+.0f} Elo" for best in evaluation.ratings[:1]]
    elif 1 <= len(matches) <= _MATCHES_IN_A_LINE:
        rates = ", ".join(f"{match.win_rate:.1%} against {match.opponent}" for match in matches)
        parts = [f"{matches[0].agent} wins {rates}"]
    parts += [*irregularities(evaluation), "interrupted" if evaluation.partial else ""]
    return "; ".join(filter(None, parts))


def match_rows(matches: Sequence[Match]) -> Rows:
    crowded = any(match.num_players > 2 for match in matches)
    header = ["agent", "opponent", "games", *OUTCOMES, "win rate", "95% interval"]
    if crowded:
        header.append("equal player")
    rows = [[*header, "margin", "length", "by seat"]]
    for played in matches:
        match = played.to_json()
        low, high = match["interval"]
        row = [str(match[key]) for key in ("agent", "opponent", "games", *OUTCOMES)]
        row += [f"{match['win_rate']:.1%}", f"{low:.1%} to {high:.1%}"]
        if crowded:
            row.append(f"{match['equal_win_rate']:.1%}")
        by_seat = " ".join(f"{seat['win_rate']:.0%}" for seat in match["by_seat"])
        row += [f"{match['mean_margin']:+.1f}", f"{match['mean_length']:.0f}", by_seat]
        rows.append(row)
    return rows


def rating_rows(tournament: Tournament) -> Rows:
    rows = [["agent", "Elo", "95% interval", "stronger than the next"]]
    for rating in tournament.ratings:
        low, high = rating.interval
        chance = _chance(rating.stronger_than_next)
        rows.append([rating.agent, f"{rating.elo:.0f}", f"{low:.0f} to {high:.0f}", chance])
    return rows


def answer_rows(evaluation: Evaluation) -> Rows:
    rows = [["agent", "decisions asked", "illegal answers", "legal share", "forfeits"]]
    for agent, counts in evaluation.answers().items():
        asked, illegal, forfeits = (counts[name] for name in ANSWERS)
        legal = f"{1 - illegal / asked:.1%}" if asked else ""
        rows.append([agent, f"{asked:,}", f"{illegal:,}", legal, f"{forfeits:,}"])
    return rows


def _chance(share: float | None) -> str:
    if share is None:
        return ""
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def as_text(evaluation: Evaluation) -> str:
    blocks = [conditions(evaluation), aligned(match_rows(evaluation.results), names=2)]
    if isinstance(evaluation, Tournament) and evaluation.ratings:
        blocks.append(aligned(rating_rows(evaluation)))
    if evaluation.illegal != "raise" or evaluation.illegal_answers:
        blocks.append(aligned(answer_rows(evaluation)))
    blocks += [aligned([[notice]]) for notice in notices(evaluation)]
    return "\n\n".join(blocks)


def notices(evaluation: Evaluation) -> list[str]:
    return list(filter(None, [conclusion(evaluation), *caveats(evaluation)]))


def for_notebook(evaluation: Evaluation) -> str:
    tables = [match_rows(evaluation.results)]
    if isinstance(evaluation, Tournament) and evaluation.ratings:
        tables.insert(0, rating_rows(evaluation))
    if evaluation.illegal != "raise" or evaluation.illegal_answers:
        tables.append(answer_rows(evaluation))
    return notebook_table(conditions(evaluation), tables, notices(evaluation))


def as_csv(evaluation: Evaluation) -> str:
    """A row for each match. Ratings and a verdict, where there are any, stand in each."""
    ratings = {r.agent: r for r in evaluation.ratings} if isinstance(evaluation, Tournament) else {}
    found, rows = evaluation.to_json(), []
    for played in evaluation.results:
        match = played.to_json()
        row = {key: match[key] for key in _CSV_COLUMNS}
        row["interval_low"], row["interval_high"] = match["interval"]
        row |= {key: match[key] for key in ("mean_margin", "mean_length")}
        row |= {f"win_rate_seat_{seat['seat']}": seat["win_rate"] for seat in match["by_seat"]}
        for side in ("agent", "opponent") if isinstance(evaluation, Tournament) else ():
            rating = ratings.get(match[side])
            figures = (rating.elo, *rating.interval) if rating else (None, None, None)
            row[f"{side}_elo"], row[f"{side}_elo_low"], row[f"{side}_elo_high"] = figures
        if isinstance(evaluation, Comparison | ScaleRating):
            row |= {key: found[key] for key in ("verdict", "scale", "elo") if key in found}
            row["elo_low"], row["elo_high"] = found["interval"]
        row |= {"partial": evaluation.partial, "game": evaluation.setup.rules.name}
        for name, (own, theirs) in answers_of(played).items():
            row[name], row[f"opponent_{name}"] = int(own), int(theirs)
        row["agent_weights"], row["opponent_weights"] = played.weights
        row["paired"] = played.paired
        rows.append(row)
    return csv_text(rows[0] if rows else _CSV_COLUMNS, rows)
