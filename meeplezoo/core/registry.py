"""The games that are known by name."""

import importlib
from typing import TYPE_CHECKING

from meeplezoo.core.errors import unknown

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

#: None until a game of this package is first asked for: importing one loads the compiler.
_GAMES: dict[str, "Rules | None"] = dict.fromkeys(("basilica_v0", "istanbul_v0"))


def register_game(rules: "Rules") -> None:
    """Make a game from outside the package known by its name."""
    _GAMES[rules.name] = rules


def game_names() -> list[str]:
    return list(_GAMES)


def find_game(name: "str | Rules") -> "Rules":
    """The rules called `name`. Without a version, as in "basilica", it is the newest."""
    from meeplezoo.core.contract import Rules

    if isinstance(name, Rules):
        return name
    newest = {versioned.rpartition("_v")[0]: versioned for versioned in sorted(_GAMES)}
    if not isinstance(name, str) or (name not in _GAMES and name not in newest):
        raise unknown("game", name, [*newest, *_GAMES])
    versioned = newest.get(name, name)
    return _GAMES[versioned] or importlib.import_module(f"meeplezoo.{versioned}").rules
