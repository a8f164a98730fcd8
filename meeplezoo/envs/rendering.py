"""The render modes, shared by every kind of environment."""

from typing import Any

import gymnasium

from meeplezoo.core.errors import one_of
from meeplezoo.core.game import Game

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human"], "render_fps": 2}


def checked_render_mode(mode: str | None) -> str | None:
    # Stable-Baselines3's make_vec_env asks for "rgb_array" whether or not it will render.
    return mode if mode is None else one_of("render mode", mode, ["ansi", "human", "rgb_array"])


def render_game(game: Game, mode: str | None, viewer: int | None = None) -> Any:
    if mode is None:
        gymnasium.logger.warn("render() does nothing without a render_mode")
        return None
    if mode == "rgb_array":
        raise NotImplementedError("the games render as text: use render_mode 'ansi' or 'human'")
    if mode == "human":
        print(game.text(viewer), end="\n\n")
        return None
    return game.text(viewer)
