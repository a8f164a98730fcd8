"""The errors that bad input raises, and the checks that most callers share."""

import difflib
import importlib
import numbers
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

_MOVES_SHOWN = 200


class InputError(ValueError):
    """Something a user supplied is wrong. The message names the cause."""

    def __str__(self) -> str:
        return printable_lines(super().__str__())


class IllegalActionError(InputError):
    """The action is not legal now. The game has not changed."""


class NotAnActionError(IllegalActionError):
    """The value is of a type that no action has. It never forfeits a game."""


class CompileError(InputError):
    """A kernel does not compile. The message leads with the line at fault."""


class GameError(InputError, AssertionError):
    """A game breaks the contract.

    If a check found the fault, `new_game(seed, **options)` and the moves lead to it.
    """

    #: Then also the last sound `Game` on that way, to debug with. None if `start` is at fault.
    game: Any = None

    def __init__(
        self,
        function: str,
        complaint: str,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
        moves: Sequence[str] = (),
    ) -> None:
        super().__init__(function, complaint, seed, options, moves)
        self.function, self.complaint = function, complaint
        self.seed, self.options, self.moves = seed, options or {}, list(moves)

    def __reduce__(self) -> tuple[Any, ...]:
        return GameError, self.args

    def __str__(self) -> str:
        if self.seed is None:
            return f"the game's {self.function} {self.complaint}"
        options = "".join(f", {name}={shown(value)}" for name, value in self.options.items())
        moves, more = self.moves[:_MOVES_SHOWN], len(self.moves) - _MOVES_SHOWN
        rest = f", and {more:,} more" if more > 0 else ""
        return (
            f"{self.function} {self.complaint}\n"
            f"  game: new_game(seed={self.seed}{options})\n"
            f"  moves: {moves}{rest}"
        )


class DivergedError(FloatingPointError):
    """Training made a weight infinite or NaN. The last good save is still in the run folder."""


class MissingExtraError(ImportError):
    """An optional library is not installed. The message names the extra that brings it."""


def shown(value: object) -> str:
    """A value as it may appear in a message: quoted, on one line and short."""
    brief = reprlib.Repr()
    brief.maxstring = 80
    try:
        return brief.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def printable(text: str) -> str:
    """On one line, and unable to steer a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.expandtabs()) for line in text.split("\n"))


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = list(known)
    close = difflib.get_close_matches(name[:80].lower(), names, 1) if isinstance(name, str) else []
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names[:30])}"
    return InputError(f"unknown {kind} {shown(name)}; {advice if names else 'there are none'}")


def is_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """The value as an int, for checking an option in `configure`.

    :param name: what the message calls it.
    :raises InputError: if it is not a whole number from `low` to `high`.
    """
    if not is_integer(value) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {shown(value)}")
    return int(value)


def real_number(name: str, value: Any, low: float, high: float) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not (
            low <= value <= high  # type: ignore[operator]
        )
    ):
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {shown(value)}")
    return float(value)


def truth(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {shown(value)}")
    return value


def one_of(kind: str, value: Any, known: Iterable[str]) -> str:
    names = list(known)
    if not isinstance(value, str) or value not in names:
        raise unknown(kind, value, names)
    return value


def optional(module: str, extra: str) -> Any:
    """A library that only one of the package's extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = f"this needs {module}, from the extra {extra!r}: install meeplezoo[{extra}]"
        raise MissingExtraError(advice) from error
