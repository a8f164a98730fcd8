"""Tables and charts: as a page that reads well on a phone too, and in a notebook."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from meeplezoo.render.pages import fill_template

_ROWS_IN_A_NOTEBOOK = 60


class Section(NamedTuple):
    title: str
    note: str
    #: The first is the header.
    rows: list[list[str]] | None = None
    #: Draws at a given width, so that its text keeps its size on any screen.
    chart: Callable[[int], str] | None = None
    #: A table that keeps its columns on a phone. Any other becomes a card for each row.
    is_grid: bool = False


def report_page(title: str, method: str, notices: Sequence[str], sections: list[Section]) -> str:
    return fill_template(
        "meeplezoo.render",
        "report.html",
        title=title,
        method=method,
        notices=[notice for notice in notices if notice],
        sections=sections,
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
