"""Any result as text, as CSV, as a self-contained page, or as a figure or table for a paper."""

from pathlib import Path

from meeplezoo.core.system.files import PathLike
from meeplezoo.core.system.spreadsheets import csv_text
from meeplezoo.evaluate.evaluation import CSV_COLUMNS, Evaluation
from meeplezoo.evaluate.reports.labels import short_names
from meeplezoo.evaluate.results import agents_in
from meeplezoo.render.charts import PICTURE_SUFFIXES, picture_file
from meeplezoo.render.reports import Section, report_page
from meeplezoo.render.tables import TABLE_WRITERS


def as_text(evaluation: Evaluation) -> str:
    """The table that the command prints."""
    return str(evaluation)


def as_csv(evaluation: Evaluation) -> str:
    """What `--csv` writes: a row for each match."""
    rows = evaluation.records()
    return csv_text(rows[0] if rows else CSV_COLUMNS, rows)


def as_html(evaluation: Evaluation) -> str:
    """What `--report` writes: one page, which needs no other file."""
    labels = short_names(agents_in(evaluation.results))
    sections = evaluation.sections(labels) if evaluation.results else []
    if files := [[label, name] for name, label in labels.items() if label != name]:
        sections.append(Section("Files", "What each name stands for.", [["name", "path"], *files]))
    return report_page(
        f"{evaluation.title} at {evaluation.setup.rules.name}",
        f"{evaluation.conditions()}. Each agent plays every seat equally often. "
        "Intervals are 95%, and their unit is one game from each seat.",
        evaluation.notices(),
        sections,
    )


def as_file(evaluation: Evaluation, path: PathLike) -> str | bytes:
    """By the path's ending. Any that is not a figure's or a table's gets the page."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*PICTURE_SUFFIXES, *TABLE_WRITERS):
        return as_html(evaluation)
    summary = evaluation.summary(short_names(agents_in(evaluation.results)))
    if suffix in PICTURE_SUFFIXES and summary.chart:
        return picture_file(summary.chart, suffix)
    return TABLE_WRITERS[suffix](
        summary.rows or [], [evaluation.conditions(), *evaluation.notices()]
    )
