"""The names of games, and the table of those that are known. It loads no compiler."""

import pkgutil
import re
from collections.abc import Iterable
from typing import Any

#: The rules of each game, or their place as in "module:rules", which is imported when needed.
KNOWN_GAMES: dict[str, Any] = {}
#: By a file that marks a kind of folder: the place of a function that yields its games.
FOLDER_READERS: dict[str, str] = {}


def game_names() -> list[str]:
    return list(KNOWN_GAMES)


def known_game(name: str) -> Any:
    """The rules that are known by exactly this name, or None."""
    known = KNOWN_GAMES.get(name)
    return pkgutil.resolve_name(known) if isinstance(known, str) else known


def bare_name(name: str) -> str:
    """Without its version."""
    return re.sub(r"_v\d+$", "", name)


def newest_versions(names: Iterable[str]) -> dict[str, str]:
    """For each bare name, the newest of its versions among `names`."""
    return {bare_name(name): name for name in sorted(names, key=lambda name: (len(name), name))}
