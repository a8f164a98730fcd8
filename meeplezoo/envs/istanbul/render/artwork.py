"""Istanbul's pieces as SVG, each centred on the origin."""

from meeplezoo.envs.istanbul.rules.pieces import ANY_GOOD, FRUIT, SPICE
from meeplezoo.render import svg
from meeplezoo.render.svg import INK

SEAT_PAINTS = ("#5b3fa8", "#0b7a85", "#c25400", "#3d3d3d", "#8d6b12")
_GOOD_PAINTS = ("#d9483b", "#3f9b53", "#f2c230", "#3b7fd6", "#ffffff")
# Each good has a shape too: a bolt, a heap, a fruit and a cut stone.
_GOOD_SHAPES = (
    "M-9-9H9V9H-9z",
    "M0-12L11.5 9H-11.5z",
    "M-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0",
    "M0-12L12 0L0 12L-12 0z",
    "M-5-9H5L10 0L5 9H-5L-10 0z",
)
_OUTLINE = {"stroke": "#ffffff", "stroke_width": 1.3}


def good(kind: int, label: object = "") -> str:
    ink = INK if kind in (FRUIT, ANY_GOOD) else "#ffffff"
    shape = svg.path(_GOOD_SHAPES[kind], _GOOD_PAINTS[kind], stroke=INK, stroke_width=0.8)
    label = "?" if kind == ANY_GOOD else label
    if not str(label):
        return shape
    y = 2 if kind == SPICE else 0  # A heap is widest at its foot.
    return shape + svg.centred(0, y, label, 13, ink)


def ruby() -> str:
    stone = svg.path("M-6-8H6L11-2L0 10L-11-2z", "#c2123f", stroke=INK, stroke_width=0.8)
    return stone + svg.path("M-11-2H11M-4-2L0 10L4-2L0-8z", stroke="#ffb3c6", stroke_width=0.9)


def merchant(seat: int | None) -> str:
    """None is a neutral merchant."""
    paint, label = ("#a39b8d", "N") if seat is None else (SEAT_PAINTS[seat], seat)
    robe = svg.path("M-12 13Q-12-4-5-6a7 7 0 1 1 10 0Q12-4 12 13z", paint, **_OUTLINE)
    return robe + svg.centred(0, 4, label, 14, "#ffffff")


def assistant(seat: int) -> str:
    return svg.circle(0, 0, 8.5, SEAT_PAINTS[seat], **_OUTLINE) + svg.centred(
        0, 0, seat, 12, "#ffffff"
    )


def family(seat: int) -> str:
    paint = SEAT_PAINTS[seat]
    house = svg.path("M-8 9V-3L0-10L8-3V9z", "#ffffff", stroke=paint, stroke_width=2)
    return house + svg.centred(0, 2, seat, 12, paint)


def visitor(letter: str) -> str:
    """The governor, G, or the smuggler, S."""
    paint = "#f3d6f0" if letter == "G" else "#d5dbe0"
    shield = svg.path("M-10-11H10V3Q10 9 0 13Q-10 9-10 3z", paint, stroke=INK, stroke_width=1.2)
    return shield + svg.centred(0, 0, letter, 14)


def die(pips: int) -> str:
    return svg.rect(-10, -10, 20, 20, "#ffffff", 4, stroke=INK) + svg.centred(0, 0, pips, 14)
