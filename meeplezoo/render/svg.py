"""The few SVG shapes that drawings are made of. All text is escaped."""

import textwrap
from html import escape
from typing import Any
from xml.etree import ElementTree

from meeplezoo.core.errors import printable

INK, FAINT, PAPER, CARD, EDGE = "#29241f", "#6f665a", "#f6f0e3", "#fffdf8", "#cfc4ad"
LAST_MOVE = "#d4148c"
NARROW = 380
_LETTER_WIDTH = 0.5
_FONTS = "Roboto, Helvetica, Arial, 'Liberation Sans', sans-serif"


def element(tag: str, content: str = "", /, **attributes: Any) -> str:
    """`content` is markup. An underscore in an attribute's name stands for a hyphen."""
    written = "".join(
        f' {name.strip("_").replace("_", "-")}="{_written(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{written}>{content}</{tag}>" if content else f"<{tag}{written}/>"


def _written(value: Any) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return escape(str(value)).replace("\n", "&#10;")


def picture(width: int, height: float, title: str, parts: list[str], paper: str = PAPER) -> str:
    """Each part gets a line, so that a replay can store what frames share only once."""
    lines = [element("title", escape(title)), rect(0, 0, width, height, paper, radius=0), *parts]
    return element(
        "svg",
        "\n" + "\n".join(line for line in lines if line) + "\n",
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family=_FONTS,
        role="img",
    )


def captioned(drawing: str, captions: list[str]) -> str:
    """A picture, with lines of text below it."""
    root = ElementTree.fromstring(drawing)
    width, height = (int(root.attrib[side]) for side in ("width", "height"))
    captions = [printable(caption) for caption in captions]
    lines = paragraph(16, height + 14, "  ·  ".join(captions), 16, 0.9 * width)
    if len(lines) > 1:
        lines = paragraph(16, height + 14, "\n".join(captions), 16, 0.9 * width)
    return picture(width, height + 20 * len(lines) + 6, "A game", [drawing, *lines])


def at(x: float, y: float, *parts: str, scale: float = 1.0) -> str:
    sized = f" scale({scale:.3g})" if scale != 1 else ""
    return element("g", "".join(parts), transform=f"translate({x:.4g} {y:.4g}){sized}")


def rect(
    x: float, y: float, width: float, height: float, fill: str, radius: float = 6, **style: Any
) -> str:
    return element("rect", x=x, y=y, width=width, height=height, rx=radius, fill=fill, **style)


def circle(x: float, y: float, radius: float, fill: str, **style: Any) -> str:
    return element("circle", cx=x, cy=y, r=radius, fill=fill, **style)


def path(outline: str, fill: str = "none", **style: Any) -> str:
    return element("path", d=outline, fill=fill, stroke_linejoin="round", **style)


def text(
    x: float,
    y: float,
    words: object,
    size: float = 15,
    fill: str = INK,
    anchor: str | None = None,
    bold: bool = False,
) -> str:
    return element(
        "text",
        escape(str(words)),
        x=x,
        y=y,
        font_size=size,
        fill=fill,
        text_anchor=anchor,
        font_weight="bold" if bold else None,
    )


def centred(x: float, y: float, words: object, size: float, fill: str = INK) -> str:
    """Bold, with its middle on the point."""
    return text(x, y + 0.36 * size, words, size, fill, "middle", bold=True)


def paragraph(
    x: float, y: float, words: str, size: float, room: float, fill: str = INK
) -> list[str]:
    """A text for each line."""
    letters = int(room / (_LETTER_WIDTH * size))
    lines = [line for part in words.split("\n") for line in textwrap.wrap(part, letters)]
    return [text(x, y + 1.25 * size * row, line, size, fill) for row, line in enumerate(lines)]


def spot(name: str, x: float, y: float, width: float, height: float, tip: str | None = None) -> str:
    """An unseen area that a page can light up, take clicks on, and explain."""
    return rect(x, y, width, height, "none", data_spot=name, data_tip=tip)


def tip(words: str, x: float, y: float, width: float, height: float) -> str:
    """An unseen area that a page explains."""
    return rect(x, y, width, height, "none", data_tip=words)


def changed(x: float, y: float, width: float, height: float) -> str:
    """An unseen area that a page keeps in view, where the picture is larger than the screen."""
    return rect(x, y, width, height, "none", data_changed="")


def last_move_frame(x: float, y: float, width: float, height: float) -> str:
    return rect(x, y, width, height, "none", stroke=LAST_MOVE, stroke_width=3.5)
