"""The render modes, shared by every kind of environment."""

from typing import Any

import gymnasium

from meeplezoo.core.errors import one_of
from meeplezoo.core.game import Game
from meeplezoo.render import window
from meeplezoo.render.pixels import to_pixels

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


def checked_render_mode(mode: str | None) -> str | None:
    # No library is needed yet: make_vec_env asks for "rgb_array" whether or not it will render.
    return mode if mode is None else one_of("render mode", mode, RENDER_METADATA["render_modes"])


def render_game(game: Game, mode: str | None, viewer: int | None = None) -> Any:
    if mode is None:
        gymnasium.logger.warn("render() does nothing without a render_mode")
        return None
    if mode == "ansi":
        return game.text(viewer)
    pixels = to_pixels(game.svg(viewer))
    if mode == "human":
        return window.show(pixels, game.rules.name, RENDER_METADATA["render_fps"])
    return pixels


def close_rendering(mode: str | None) -> None:
    if mode == "human":
        window.close()
