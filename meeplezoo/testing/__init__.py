"""Finds the mistakes in a game that compiled code would not report."""

from meeplezoo.testing.checking import check_game
from meeplezoo.testing.trail import GameError

__all__ = ["GameError", "check_game"]
