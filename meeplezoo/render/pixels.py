"""From SVG to pixels, with a font that comes along, so that every machine draws the same."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.errors import optional

_EXTRA = "draw"
_LAST_FRAME_MILLISECONDS = 3000


def to_png(svg: str, zoom: float = 1.0) -> bytes:
    resvg, font = optional("resvg_py", _EXTRA), optional("font_roboto", _EXTRA)
    files = [font.font_files["Roboto"], font.font_files["RobotoBold"]]
    return resvg.svg_to_bytes(svg_string=svg, zoom=zoom, skip_system_fonts=True, font_files=files)


def _image(svg: str) -> Any:
    return optional("PIL.Image", _EXTRA).open(io.BytesIO(to_png(svg))).convert("RGB")


def to_pixels(svg: str) -> NDArray[np.uint8]:
    """(height, width, 3)"""
    return np.array(_image(svg))


def to_gif(svgs: Iterable[str], milliseconds: int) -> bytes:
    frames = [_image(svg).quantize(method=2) for svg in svgs]  # 2 is the quick octree.
    durations = [milliseconds] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
