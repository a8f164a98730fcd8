"""Finds the mistakes in a game that compiled code would not report."""

from meeplezoo.core.errors import GameError
from meeplezoo.testing.checking import check_game

__all__ = ["GameError", "check_game"]
