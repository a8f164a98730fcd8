"""From a game's name to its rules. The contract loads the compiler, so it is imported late."""

from typing import TYPE_CHECKING

from meeplezoo.core.errors import InputError, shown, unknown
from meeplezoo.core.game_names import (
    KNOWN_GAMES,
    bare_name,
    game_names,
    known_game,
    newest_versions,
)

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

__all__ = ["bare_name", "find_game", "game_names", "is_bare", "newest_versions", "register_game"]


def register_game(rules: "Rules") -> None:
    """Make a game from outside the package known by its name."""
    from meeplezoo.core.contract import Rules

    if not isinstance(rules, Rules):
        raise InputError(f"register_game takes a game's Rules, not {shown(rules)}")
    KNOWN_GAMES[rules.name] = rules


def is_bare(game: "str | Rules") -> bool:
    """A bare name means the newest version for new work, and goes on with the one of old work."""
    return isinstance(game, str) and game not in KNOWN_GAMES


def find_game(name: "str | Rules") -> "Rules":
    """The rules called `name`. Without a version, as in "basilica", it is the newest."""
    from meeplezoo.core.contract import Rules

    if isinstance(name, Rules):
        return name
    newest = newest_versions(KNOWN_GAMES)
    if not isinstance(name, str) or (name not in KNOWN_GAMES and name not in newest):
        raise unknown("game", name, [*newest, *KNOWN_GAMES])
    return known_game(name if name in KNOWN_GAMES else newest[name])
