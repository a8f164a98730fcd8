"""Basilica's pieces as SVG. A vault is 64 units square; the rest are centred on the origin."""

from meeplezoo.core.jit import bits
from meeplezoo.envs.basilica.rules.pieces import RANKS
from meeplezoo.render import svg
from meeplezoo.render.svg import INK

SIZE = 64
GOLD = "#f3c431"
_PAINTS = ("#efc94c", "#5b93d6", "#d9604f", "#62ad72")
# Each colour has a shape too: a circle, a square, a triangle and a diamond.
_EMBLEMS = (
    "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
    "M-5.5-5.5h11v11h-11z",
    "M0-7L7 6H-7z",
    "M0-7.5L7.5 0L0 7.5L-7.5 0z",
)
_BODY = "M-6-7a8 8 0 1 1 12 0L17-2L15 5L9 3L14 19H3L0 14L-3 19H-14L-9 3L-15 5L-17-2z"
_SEAT_PAINTS = ("#ffffff", "#26221e")


def vault(colours: int) -> str:
    shown = bits.listed(colours)
    parts = [svg.rect(1, 1, 62, 62, _PAINTS[shown[0]], 5)]
    if len(shown) == 2:
        parts.append(
            svg.path("M61.5 2.5Q63 4 63 6V58Q63 63 58 63H6Q4 63 2.5 61.5z", _PAINTS[shown[1]])
        )
    ribs = "M8 58V36Q8 14 32 6Q56 14 56 36V58"
    parts.append(svg.path(ribs, stroke="#ffffff", stroke_opacity=0.3, stroke_width=2))
    for corner, colour in zip((11, 53), shown, strict=False):
        parts.append(svg.at(corner, corner, svg.path(_EMBLEMS[colour], "#ffffff", stroke=INK)))
    return "".join(parts)


def scaffold() -> str:
    poles = "M10 4V60M54 4V60M4 12H60M4 52H60M10 12L54 52M54 12L10 52"
    return svg.rect(1, 1, 62, 62, "#e7dac0", 5) + svg.path(poles, stroke="#8a6236", stroke_width=4)


def builder(seat: int, numbered: bool = True) -> str:
    paint, other = _SEAT_PAINTS[seat], _SEAT_PAINTS[1 - seat]
    body = svg.path(_BODY, paint, stroke=other, stroke_width=1.6)
    return body + svg.centred(0, 3, seat, 14, other) * numbered


def token(rank: int) -> str:
    return svg.circle(0, 0, 10, "#5a3d8a", stroke="#ffffff") + svg.centred(
        0, 0, RANKS[rank][0].upper(), 13, "#ffffff"
    )


def window() -> str:
    leading = "M-10 0H10M0-10V10M-7-7L7 7M7-7L-7 7"
    glass = svg.circle(0, 0, 10, "#bff0f7", stroke=INK, stroke_width=1.6)
    return glass + svg.path(leading, stroke=INK) + svg.circle(0, 0, 3.4, "#f08bc0", stroke=INK)


def crown() -> str:
    return svg.path("M-11 8L-13-7L-5-1L0-10L5-1L13-7L11 8z", GOLD, stroke=INK, stroke_width=1.4)


def coin() -> str:
    rim = {"stroke": "#7d5f0b", "stroke_width": 1.2}
    return svg.circle(0, 0, 8, GOLD, **rim) + svg.circle(0, 0, 4, "none", **rim)
