"""The window of `render_mode="human"`."""

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.errors import optional


@functools.cache
def _clock() -> Any:
    return optional("pygame", "draw").time.Clock()


def show(pixels: NDArray[np.uint8], title: str, frames_per_second: int) -> None:
    pygame, size = optional("pygame", "draw"), (pixels.shape[1], pixels.shape[0])
    pygame.display.init()
    screen = pygame.display.get_surface()
    if screen is None or screen.get_size() != size:
        screen = pygame.display.set_mode(size)
        pygame.display.set_caption(title)
    screen.blit(pygame.surfarray.make_surface(pixels.swapaxes(0, 1)), (0, 0))
    pygame.event.pump()
    pygame.display.flip()
    if pygame.display.get_driver() not in ("dummy", "offscreen"):  # Nobody watches those.
        _clock().tick(frames_per_second)


def close() -> None:
    if pygame := sys.modules.get("pygame"):
        pygame.display.quit()
