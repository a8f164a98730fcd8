"""The way to a position, for the error that names it."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from meeplezoo.core.contract import Setup
from meeplezoo.core.errors import CompileError, GameError
from meeplezoo.core.game import Game

#: A guard names the part at fault. A checked kernel names itself, and may be any helper.
_PARTS = (
    "start",
    "play",
    "list_legal",
    "observe",
    "hints",
    "entities",
    "redraw",
    "potential",
    "write_position",
    "read_position",
)


class Trail(NamedTuple):
    setup: Setup
    seed: int
    options: dict[str, Any]
    #: Those of the whole game, of which the first `length` lead here.
    moves: list[str]
    length: int

    @property
    def maker(self) -> str:
        """The function that made the position."""
        return "play" if self.length else "start"

    def then(self, move: str) -> "Trail":
        return self._replace(moves=[*self.moves[: self.length], move], length=self.length + 1)

    def fault(self, function: str, complaint: str) -> GameError:
        error = GameError(function, complaint, self.seed, self.options, self.moves[: self.length])
        with contextlib.suppress(Exception):
            error.game = Game.new(self.setup, self.seed)
            for move in error.moves:
                error.game = error.game.after(move)
        return error

    @contextlib.contextmanager
    def calling(self, function: str) -> Iterator[None]:
        """Whatever is raised meanwhile is that function's fault."""
        try:
            yield
        except CompileError:
            raise
        except GameError as error:
            if error.seed is not None:
                raise
            if error.function in _PARTS:
                raise self.fault(error.function, error.complaint) from None
            raise self.fault(function, f"{error.complaint}, in {error.function}") from None
        except Exception as error:
            raise self.fault(function, f"raises {type(error).__name__}: {error}") from error
