"""Charts, drawn by matplotlib: inside a page, or as a file that fits one column of a paper.

Each line has its own colour, dashes and marker, so a chart also reads in grey.
"""

import contextlib
import io
import math
import re
import textwrap
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from meeplezoo.core.errors import printable
from meeplezoo.render import svg

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PICTURE_SUFFIXES = (".pdf", ".svg", ".png")
#: Sizes are in points, which a page takes for pixels.
_COLUMN, _PRINTED_FONT, _SCREEN_FONT = 240, 8, 12
_COLOURS = ("#3b2a86", "#d9730d", "#0b7a85", "#222222", "#c23b80", "#6a9a1f", "#4f8fd9", "#8d6b12")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)))
_MARKERS = "os^DvP*"
_MOST_MARKERS = 12
_LETTER_WIDTH = 0.6  # Of the font's size.
# Matplotlib's settings are shared by all threads.
_drawing = threading.Lock()


class Line(NamedTuple):
    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    #: An interval for each point, drawn as a band, or for a lone point as a bar.
    bands: Sequence[tuple[float, float]] = ()


class Panel(NamedTuple):
    title: str
    lines: Sequence[Line]
    #: The ends of the y axis. By default they fit the lines.
    limits: tuple[float, float] | None = None


class LineChart(NamedTuple):
    """Panels, one above the other. Lines of one name look alike in all of them."""

    panels: Sequence[Panel]
    x_name: str
    #: Of each panel, in lines of text.
    height: float = 15

    def draw(self, width: float, font: float) -> "Figure":
        names = list(dict.fromkeys(line.name for panel in self.panels for line in panel.lines))
        labels = [_wrapped(name, width - 6 * font, font) for name in names if len(names) > 1]
        longest = max((len(row) for label in labels for row in label.split("\n")), default=0)
        columns = max(1, min(len(labels), int(width / font / (5 + _LETTER_WIDTH * longest))))
        key_rows = math.ceil(sum(1 + label.count("\n") for label in labels) / columns)
        figure = _figure(width, font * (self.height * len(self.panels) + 1.5 * key_rows + 3))
        every_axes = figure.subplots(len(self.panels), sharex=True, squeeze=False)[:, 0]
        handles = {}
        for axes, panel in zip(every_axes, self.panels, strict=True):
            for line in panel.lines:
                handles[line.name] = _plot(axes, line, names.index(line.name))
            axes.set_title(_wrapped(panel.title, width - 5 * font, font), loc="left")
            axes.set(ylim=panel.limits, xmargin=0)
            axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        every_axes[-1].set_xlabel(self.x_name)
        if labels:
            in_order = [handles[name] for name in names]
            figure.legend(in_order, labels, loc="outside lower center", ncols=columns)
        return figure


class IntervalChart(NamedTuple):
    #: A label, an estimate, and the ends of its interval. An infinite end becomes an arrow.
    rows: Sequence[tuple[str, float, float, float]]
    x_name: str

    def draw(self, width: float, font: float) -> "Figure":
        labels = [_wrapped(row[0], 0.42 * width, font) for row in self.rows]
        tallest = max((1 + label.count("\n") for label in labels), default=1)
        figure = _figure(width, font * (len(labels) * (0.6 + 1.2 * tallest) + 4.5))
        axes = figure.subplots()
        known = [0, *(value for row in self.rows for value in row[1:] if math.isfinite(value))]
        is_open = any(math.isinf(value) for row in self.rows for value in row[1:])
        room = ((max(known) - min(known)) or 1) * (0.15 if is_open else 0.04)
        left, right = min(known) - room, max(known) + room
        for place, (_, value, low, high) in enumerate(self.rows):
            axes.plot([max(low, left), min(high, right)], [place, place], color=_COLOURS[0])
            marks = [(value, "o")]
            marks += [(left, "<")] * math.isinf(low) + [(right, ">")] * math.isinf(high)
            for x, marker in marks:
                axes.plot(x, place, marker, color=_COLOURS[0], clip_on=False)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlim=(left, right), ylim=(len(labels) - 0.5, -0.5), xlabel=self.x_name)
        axes.locator_params("x", nbins=4)
        axes.grid(False, axis="y")
        return figure


Chart = LineChart | IntervalChart


def picture_file(chart: Chart, suffix: str, columns: int = 1) -> bytes:
    """Without a date, so that the same chart gives the same file."""
    undated: dict[str, Any] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
    with _styled(_PRINTED_FONT, ""):
        figure, file = chart.draw(columns * _COLUMN, _PRINTED_FONT), io.BytesIO()
        figure.savefig(file, format=suffix[1:], dpi=300, metadata=undated.get(suffix))
    return file.getvalue()


def inline_svg(chart: Chart, width: int) -> str:
    """Its part `data-plot` spans the first panel exactly, so that a page can put a cursor on it."""
    # With ids of its own, since a chart cannot use the parts of another that is hidden.
    with _styled(_SCREEN_FONT, repr((chart, width))):
        figure, file = chart.draw(width, _SCREEN_FONT), io.StringIO()
        figure.savefig(file, format="svg")
    height, box = round(72 * figure.get_figheight(), 2), figure.axes[0].get_position()
    place = box.x0 * width, (1 - box.y1) * height, box.width * width, box.height * height
    plot = svg.rect(*place, "none", 0, data_plot="", pointer_events="all")
    # Its style sheet comes before this, and would apply to the whole page.
    drawn = re.findall(r'<g id="figure_1">.*(?=</svg>)', file.getvalue(), re.DOTALL)[0]
    return svg.picture(width, height, f"A chart by {chart.x_name}", [drawn, plot], "#ffffff")


@contextlib.contextmanager
def _styled(font: float, salt: str) -> Iterator[None]:
    import matplotlib.style  # Here, because it is slow to load and few commands need it.

    style = {
        "font.size": font,
        "font.family": "sans-serif",
        "font.sans-serif": ["Roboto", "Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
        "text.parse_math": False,  # A name with dollar signs stays text.
        "axes.titlesize": font,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e0e0e0",
        "lines.linewidth": font / 7,
        "lines.markersize": font / 2.4,
        "legend.frameon": False,
        "legend.handlelength": 3,
        "legend.columnspacing": 1,
        "legend.labelspacing": 0.3,
        "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
        "svg.fonttype": "none",
        "svg.hashsalt": salt,
    }
    with _drawing, matplotlib.style.context(["default", style]):
        yield


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width / 72, height / 72), layout="constrained")


def _plot(axes: "Axes", line: Line, number: int) -> Any:
    colour = _COLOURS[number % len(_COLOURS)]
    lows, highs = ([band[end] for band in line.bands] for end in (0, 1))
    if len(line.bands) == 1:  # A band of one point would have no width.
        axes.vlines(line.xs, lows, highs, colour, gid="interval", clip_on=False)
    elif line.bands:
        axes.fill_between(line.xs, lows, highs, color=colour, alpha=0.14, linewidth=0)
    has_markers = bool(line.bands) or len(line.xs) <= _MOST_MARKERS
    return axes.plot(
        line.xs,
        line.ys,
        color=colour,
        linestyle=_DASHES[number % len(_DASHES)],
        marker=_MARKERS[number % len(_MARKERS)] if has_markers else "",
        markevery=math.ceil(len(line.xs) / _MOST_MARKERS),
        clip_on=False,
    )[0]


def _wrapped(label: str, room: float, font: float) -> str:
    letters = int(room / (_LETTER_WIDTH * font))
    return textwrap.fill(printable(label), letters, break_on_hyphens=False, max_lines=4)
