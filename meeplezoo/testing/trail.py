"""The way to a position, and the error that names it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from meeplezoo.core.errors import CompileError, shown

_MOVES_SHOWN = 200


class GameError(AssertionError):
    """A game breaks the contract. `new_game(seed, **options)` and the moves lead to the fault."""

    def __init__(
        self,
        function: str,
        complaint: str,
        seed: int,
        options: dict[str, Any],
        moves: Sequence[str],
    ) -> None:
        super().__init__(function, complaint, seed, options, moves)
        self.function, self.complaint = function, complaint
        self.seed, self.options, self.moves = seed, options, list(moves)

    def __str__(self) -> str:
        options = "".join(f", {name}={shown(value)}" for name, value in self.options.items())
        moves, more = self.moves[:_MOVES_SHOWN], len(self.moves) - _MOVES_SHOWN
        rest = f", and {more:,} more" if more > 0 else ""
        return (
            f"{self.function} {self.complaint}\n"
            f"  game: new_game(seed={self.seed}{options})\n"
            f"  moves: {moves}{rest}"
        )


class Trail(NamedTuple):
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
        return GameError(function, complaint, self.seed, self.options, self.moves[: self.length])

    @contextlib.contextmanager
    def calling(self, function: str) -> Iterator[None]:
        """Whatever is raised meanwhile is that function's fault."""
        try:
            yield
        except (CompileError, GameError):
            raise
        except IndexError as error:
            raise self.fault(function, "reads or writes out of bounds") from error
        except Exception as error:
            raise self.fault(function, f"raises {type(error).__name__}: {error}") from error
