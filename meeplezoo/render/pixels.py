"""From SVG to pixels, with a font that comes along, so that every machine draws the same."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.errors import optional

_EXTRA = "draw"
_FRAMES_FOR_PALETTE, _COLOURS = 12, 127


def to_png(svg: str, zoom: float = 1.0) -> bytes:
    resvg, font = optional("resvg_py", _EXTRA), optional("font_roboto", _EXTRA)
    files = [font.font_files["Roboto"], font.font_files["RobotoBold"]]
    return resvg.svg_to_bytes(svg_string=svg, zoom=zoom, skip_system_fonts=True, font_files=files)


def _image(svg: str) -> Any:
    return optional("PIL.Image", _EXTRA).open(io.BytesIO(to_png(svg))).convert("RGB")


def to_pixels(svg: str) -> NDArray[np.uint8]:
    """(height, width, 3)"""
    return np.array(_image(svg))


def to_gif(frames: Sequence[tuple[str, int]]) -> bytes:
    """Each frame is SVG and its milliseconds. With one palette, only what changes is stored."""
    pil, svgs = optional("PIL.Image", _EXTRA), [svg for svg, _ in frames]
    longest = max(frames[:-1] or frames, key=lambda frame: frame[1])[0]  # A scene, if there is one.
    samples = [longest, *svgs[:: -max(1, len(svgs) // _FRAMES_FOR_PALETTE)]]
    montage = pil.fromarray(np.concatenate([to_pixels(svg)[::2, ::2] for svg in samples]))
    palette = montage.quantize(_COLOURS, pil.Quantize.FASTOCTREE)
    first, *rest = (_image(svg).quantize(palette=palette, dither=pil.Dither.NONE) for svg in svgs)
    file, durations = io.BytesIO(), [milliseconds for _, milliseconds in frames]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()
