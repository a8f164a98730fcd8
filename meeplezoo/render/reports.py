"""A page of titled tables and charts, which reads well on a phone too."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from meeplezoo.render.pages import fill_template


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
