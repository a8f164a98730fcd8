"""The games that are known by name."""

import importlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from meeplezoo.core.errors import unknown

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

#: None until a game of this package is first asked for: importing one loads the compiler.
_GAMES: dict[str, "Rules | None"] = dict.fromkeys(("basilica_v0", "istanbul_v0", "istanbul_v1"))


def register_game(rules: "Rules") -> None:
    """Make a game from outside the package known by its name."""
    _GAMES[rules.name] = rules


def game_names() -> list[str]:
    return list(_GAMES)


def bare_name(name: str) -> str:
    """Without its version."""
    return re.sub(r"_v\d+$", "", name)


def newest_versions(names: Iterable[str]) -> dict[str, str]:
    """For each bare name, the newest of its versions among `names`."""
    return {bare_name(name): name for name in sorted(names, key=lambda name: (len(name), name))}


def is_bare(game: "str | Rules") -> bool:
    """A bare name means the newest version for new work, and goes on with the one of old work."""
    return isinstance(game, str) and game not in _GAMES


def find_game(name: "str | Rules") -> "Rules":
    """The rules called `name`. Without a version, as in "basilica", it is the newest."""
    from meeplezoo.core.contract import Rules

    if isinstance(name, Rules):
        return name
    newest = newest_versions(_GAMES)
    if not isinstance(name, str) or (name not in _GAMES and name not in newest):
        raise unknown("game", name, [*newest, *_GAMES])
    versioned = name if name in _GAMES else newest[name]
    return _GAMES[versioned] or importlib.import_module(f"meeplezoo.{versioned}").rules
