"""Any result as text, as CSV, or as one self-contained HTML page."""

from meeplezoo.core.system.spreadsheets import csv_text
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.reports.labels import short_names
from meeplezoo.evaluate.results import OUTCOMES, agents_in, answers_of
from meeplezoo.render.reports import Section, report_page

_CSV_COLUMNS = ("agent", "opponent", "games", *OUTCOMES, "win_rate", "equal_win_rate")


def as_text(evaluation: Evaluation) -> str:
    return str(evaluation)


def as_csv(evaluation: Evaluation) -> str:
    """A row for each match. Ratings and a verdict, where there are any, stand in each."""
    rows = []
    for played in evaluation.results:
        match = played.to_json()
        row = {key: match[key] for key in _CSV_COLUMNS}
        row["interval_low"], row["interval_high"] = match["interval"]
        row |= {key: match[key] for key in ("mean_margin", "mean_length")}
        row |= {f"win_rate_seat_{seat['seat']}": seat["win_rate"] for seat in match["by_seat"]}
        row |= evaluation.csv_cells(played)
        row |= {"partial": evaluation.partial, "game": evaluation.setup.rules.name}
        for name, (own, theirs) in answers_of(played).items():
            row[name], row[f"opponent_{name}"] = int(own), int(theirs)
        row["agent_weights"], row["opponent_weights"] = played.weights
        rows.append(row | {"paired": played.paired})
    return csv_text(rows[0] if rows else _CSV_COLUMNS, rows)


def as_html(evaluation: Evaluation) -> str:
    labels = short_names(agents_in(evaluation.results))
    sections = evaluation.sections(labels) if evaluation.results else []
    if files := [[label, name] for name, label in labels.items() if label != name]:
        sections.append(Section("Files", "What each name stands for.", [["name", "path"], *files]))
    return report_page(
        f"{evaluation.title} at {evaluation.setup.rules.name}",
        f"{evaluation.conditions()}. Each agent plays every seat equally often. "
        "Intervals are 95%, and their unit is one game from each seat.",
        [evaluation.conclusion(), *evaluation.notes()],
        sections,
    )
