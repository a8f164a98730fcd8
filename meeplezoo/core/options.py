"""A game's options as the command line offers them. Importing this loads no compiler."""

import decimal
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.core.errors import InputError

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

_MOST_DIGITS = 30


@dataclass(frozen=True)
class Flag:
    #: Such as "--max-rounds".
    name: str
    #: The keyword of the game's `configure`.
    option: str
    metavar: str
    meaning: str
    parse: Callable[[str], Any] = str


def integer(text: str) -> int:
    """Also as people write large ones: 1e6, 2.5e6 or 1_000_000."""
    try:
        number = decimal.Decimal(text)
        if number.adjusted() < _MOST_DIGITS and number == number.to_integral_value():
            return int(number)
    except ArithmeticError:
        pass
    raise ValueError(text)


def with_seats(rules: "Rules", options: dict[str, Any], seats: int | None) -> dict[str, Any]:
    """A game for a fixed number of players has no such option, but may be given that number."""
    if seats is None:
        return options
    if "num_players" in rules.option_names:
        return options | {"num_players": seats}
    if seats != (usual := rules.setup(**options).num_players):
        raise InputError(f"{rules.name} is for {usual} players, not {seats}")
    return options
