"""Small SVG charts, for pages that must stand alone."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from meeplezoo.render import svg
from meeplezoo.render.svg import EDGE, FAINT

PAINTS = ("#5b3fa8", "#0b7a85", "#c25400", "#3d3d3d", "#8d6b12", "#b0306a")
_DASHES = (None, "7 3", "2 3", "10 3 2 3", "4 4", "12 4")
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 20, 34, 42
_LONGEST_LABEL = 30


class Line(NamedTuple):
    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    #: An interval for each point.
    bands: Sequence[tuple[float, float]] = ()


class _Axis:
    """Round ticks that cover some values, laid between two positions."""

    def __init__(
        self, values: Sequence[float], start: float, stop: float, snug: bool = False
    ) -> None:
        low, high = float(min(values)), float(max(values))
        high = high if high > low else low + 1
        unit = 10 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 6)
        ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self.low: float = low if snug else ticks[0]
        self.high: float = high if snug else ticks[-1]
        self.ticks = [tick for tick in ticks if self.low <= tick <= self.high]
        self._start, self._stop = start, stop

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self._start + share * (self._stop - self._start), 1)


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else "…" + label[1 - _LONGEST_LABEL :]


def line_chart(
    lines: Sequence[Line], x_name: str, y_name: str, width: int = 640, height: int = 300
) -> str:
    """The part `data-plot` spans the x values exactly, so that a page can put a cursor on it."""
    levels = [
        y for line in lines for y in (*line.ys, *(end for band in line.bands for end in band))
    ]
    across = _Axis([x for line in lines for x in line.xs], _LEFT, width - _RIGHT, snug=True)
    up = _Axis(levels, height - _BOTTOM, _TOP)
    inside = width - _LEFT - _RIGHT, height - _TOP - _BOTTOM
    parts = [svg.rect(_LEFT, _TOP, *inside, "none", 0, data_plot="", pointer_events="all")]
    for tick in up.ticks:
        parts.append(
            svg.path(f"M{_LEFT} {up(tick)}H{width - _RIGHT}", stroke=EDGE, stroke_width=0.6)
        )
        parts.append(svg.text(_LEFT - 6, up(tick) + 4, f"{tick:g}", 12, FAINT, "end"))
    parts += [svg.text(across(t), height - 26, f"{t:g}", 12, FAINT, "middle") for t in across.ticks]
    parts.append(svg.text(width / 2, height - 7, x_name, 13, FAINT, "middle"))
    parts.append(svg.text(6, 18, y_name, 13, FAINT))
    key = 18.0 + 7 * len(y_name)
    for index, line in enumerate(lines):
        paint = PAINTS[index % len(PAINTS)]
        style: dict[str, Any] = {
            "stroke": paint,
            "stroke_width": 2,
            "stroke_dasharray": _DASHES[index % len(_DASHES)],
        }
        points = (f"{across(x)} {up(y)}" for x, y in zip(line.xs, line.ys, strict=True))
        parts.append(svg.path("M" + "L".join(points), **style))
        for x, (low, high) in zip(line.xs, line.bands, strict=False):
            parts.append(svg.path(f"M{across(x)} {up(low)}V{up(high)}", stroke=paint))
        if len(lines) > 1:
            label = _shortened(line.name)
            parts += [svg.path(f"M{key} 14h18", **style), svg.text(key + 21, 18, label, 12, paint)]
            key += 30 + 6.2 * len(label)
    return svg.picture(width, height, f"{y_name} by {x_name}", parts, "#ffffff")


def interval_chart(rows: Sequence[tuple[str, float, float, float]], name: str) -> str:
    """Each row is a label, an estimate, and the ends of its interval."""
    width, height, left = 640, 26 * len(rows) + 56, 230
    across = _Axis([0, *(value for row in rows for value in row[1:])], left, width - 24)
    parts = [svg.text((left + width) / 2, height - 7, name, 13, FAINT, "middle")]
    for tick in across.ticks:
        parts.append(svg.path(f"M{across(tick)} 8V{height - 42}", stroke=EDGE if tick else FAINT))
        parts.append(svg.text(across(tick), height - 27, f"{tick:g}", 12, FAINT, "middle"))
    for index, (label, value, low, high) in enumerate(rows):
        y = 24 + 26 * index
        parts.append(svg.text(left - 14, y + 5, _shortened(label), 13, anchor="end"))
        parts.append(
            svg.path(f"M{across(low)} {y}H{across(high)}", stroke=PAINTS[0], stroke_width=2)
        )
        parts.append(svg.circle(across(value), y, 4.5, PAINTS[0]))
    return svg.picture(width, height, name, parts, "#ffffff")
