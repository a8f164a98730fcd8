"""Small SVG charts, for pages that must stand alone."""

import itertools
import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from meeplezoo.render import svg
from meeplezoo.render.svg import EDGE, FAINT

PAINTS = ("#5b3fa8", "#0b7a85", "#c25400", "#3d3d3d", "#8d6b12", "#b0306a")
_DASHES = (None, "7 3", "2 3", "10 3 2 3", "4 4", "12 4")
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 20, 34, 42
_LETTER_WIDTH, _LINE_HEIGHT = 7.2, 17
_MOST_DOTS = 12


class Line(NamedTuple):
    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    #: An interval for each point, drawn as a band, or for a lone point as a bar.
    bands: Sequence[tuple[float, float]] = ()


class _Axis:
    """Round ticks that cover some values, laid between two positions."""

    def __init__(
        self, values: Sequence[float], start: float, stop: float, snug: bool = False
    ) -> None:
        low, high = float(min(values)), float(max(values))
        if high == low:  # A lone value stands in the middle.
            low, high = (low - abs(low) / 2, high + abs(high) / 2) if low else (0, 1)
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


def _wrapped(label: str, room: float) -> list[str]:
    return textwrap.wrap(label, int(room / _LETTER_WIDTH), break_on_hyphens=False) or [""]


def line_chart(
    lines: Sequence[Line],
    x_name: str,
    y_name: str,
    width: int = 640,
    height: int = 300,
    levels: Sequence[float] = (),
) -> str:
    """The part `data-plot` spans the x values exactly, so that a page can put a cursor on it.

    :param height: without the key, which goes below.
    :param levels: y values to keep in view.
    """
    levels = [*levels, *(y for line in lines for y in (*line.ys, *itertools.chain(*line.bands)))]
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
    key_x, key_y = 6.0, height + 12

    def through(points: Iterable[tuple[float, float]]) -> str:
        return "M" + "L".join(f"{across(x)} {up(y)}" for x, y in points)

    for index, line in enumerate(lines):
        paint = PAINTS[index % len(PAINTS)]
        style: dict[str, Any] = {
            "stroke": paint,
            "stroke_width": 2,
            "stroke_dasharray": _DASHES[index % len(_DASHES)],
        }
        if len(line.bands) == 1:  # A band of one point would have no width.
            x, (low, high) = across(line.xs[0]), map(up, line.bands[0])
            bar = f"M{x - 6} {low}h12m-6 0V{high}m-6 0h12"
            parts.append(svg.path(bar, stroke=paint, stroke_width=1.5, data_interval=""))
        elif line.bands:
            lows, highs = zip(*line.bands, strict=True)
            edge = [*zip(line.xs, lows, strict=True), *[*zip(line.xs, highs, strict=True)][::-1]]
            parts.append(svg.path(through(edge) + "Z", paint, fill_opacity=0.16))
        parts.append(svg.path(through(zip(line.xs, line.ys, strict=True)), **style))
        if len(line.xs) <= _MOST_DOTS:
            dots = zip(line.xs, line.ys, strict=True)
            parts += [svg.circle(across(x), up(y), 2.5, paint) for x, y in dots]
        if len(lines) > 1:
            rows = _wrapped(line.name, width - 40)
            room = 40 + _LETTER_WIDTH * len(line.name)
            if key_x > 6 and key_x + room > width:
                key_x, key_y = 6, key_y + _LINE_HEIGHT
            parts.append(svg.path(f"M{key_x:g} {key_y - 4}h24", **style))
            for number, row in enumerate(rows):
                key_y += _LINE_HEIGHT * (number > 0)
                parts.append(svg.text(key_x + 28, key_y, row, 13, paint))
            key_x += room
    whole = key_y + 8 if len(lines) > 1 else height
    return svg.picture(width, whole, f"{y_name} by {x_name}", parts, "#ffffff")


def interval_chart(
    rows: Sequence[tuple[str, float, float, float]], name: str, width: int = 640
) -> str:
    """Each row is a label, an estimate, and the ends of its interval."""
    across = _Axis([0, *(value for row in rows for value in row[1:])], 24, width - 24)
    bars, y = [], 4
    for label, value, low, high in rows:
        for words in _wrapped(label, width - 24):
            y += _LINE_HEIGHT
            half = _LETTER_WIDTH * len(words) / 2
            middle = min(max(across(value), half + 6), width - half - 6)
            bars.append(svg.text(middle, y, words, 13, anchor="middle"))
        y += 10
        bars.append(
            svg.path(f"M{across(low)} {y}H{across(high)}", stroke=PAINTS[0], stroke_width=2)
        )
        bars.append(svg.circle(across(value), y, 4.5, PAINTS[0]))
        y += 6
    parts = [svg.text(width / 2, y + 40, name, 13, FAINT, "middle")]
    for tick in across.ticks:
        parts.append(
            svg.path(f"M{across(tick)} 4V{y + 4}", stroke=EDGE, stroke_width=0.6 if tick else 2)
        )
        parts.append(svg.text(across(tick), y + 20, f"{tick:g}", 12, FAINT, "middle"))
    return svg.picture(width, y + 48, name, parts + bars, "#ffffff")
