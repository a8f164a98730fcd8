"""Pictures, replays, and the page to play on."""

from meeplezoo.view.replay import Replay

__all__ = ["Replay"]
