"""Tables and charts: as a page that reads well on a phone too, and in a notebook."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import PathLike
from meeplezoo.render.charts import PICTURE_SUFFIXES, Chart, inline_svg
from meeplezoo.render.pages import fill_template
from meeplezoo.render.tables import TABLE_WRITERS

_ROWS_IN_A_NOTEBOOK = 60


class Section(NamedTuple):
    title: str
    note: str
    #: The first is the header.
    rows: list[list[str]] | None = None
    chart: Chart | None = None
    #: A table that keeps its columns on a phone. Any other becomes a card for each row.
    is_grid: bool = False


def report_suffix(path: PathLike) -> str:
    known = ".html", *PICTURE_SUFFIXES, *TABLE_WRITERS
    if (suffix := Path(path).suffix.lower()) not in (*known, ".htm"):
        raise InputError(f"cannot write {path}: a report must end in {', '.join(known)}")
    return suffix


def report_page(title: str, method: str, notices: Sequence[str], sections: list[Section]) -> str:
    return fill_template(
        "meeplezoo.render",
        "report.html",
        title=title,
        method=method,
        notices=[notice for notice in notices if notice],
        sections=sections,
        drawn=inline_svg,
    )


def notebook_table(
    title: str, tables: Sequence[list[list[str]]], notices: Sequence[str] = ()
) -> str:
    """For `_repr_html_`. Each table's first row is its header, and a long one is cut."""
    return fill_template(
        "meeplezoo.render",
        "notebook.html",
        title=title,
        tables=tables,
        notices=notices,
        most_rows=_ROWS_IN_A_NOTEBOOK,
    )
