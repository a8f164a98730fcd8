"""The names of games, and the table of those that are known. It loads no compiler."""

import importlib
import re
from collections.abc import Iterable
from typing import Any

#: The rules of each game. None for a game of this package, which is imported when it is asked for.
KNOWN_GAMES: dict[str, Any] = dict.fromkeys(("basilica_v0", "istanbul_v0", "istanbul_v1"))


def game_names() -> list[str]:
    return list(KNOWN_GAMES)


def known_game(name: str) -> Any:
    """The rules that are known by exactly this name, or None."""
    if name not in KNOWN_GAMES:
        return None
    return KNOWN_GAMES[name] or importlib.import_module(f"meeplezoo.{name}").rules


def bare_name(name: str) -> str:
    """Without its version."""
    return re.sub(r"_v\d+$", "", name)


def newest_versions(names: Iterable[str]) -> dict[str, str]:
    """For each bare name, the newest of its versions among `names`."""
    return {bare_name(name): name for name in sorted(names, key=lambda name: (len(name), name))}
