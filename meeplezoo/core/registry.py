"""Names that are imported on first use, so that a lower layer can reach a higher one."""

import importlib
from typing import TYPE_CHECKING, Any

from meeplezoo.core.errors import MissingExtraError, unknown

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

_GAMES: dict[str, Any] = {
    "basilica_v0": "meeplezoo.envs.basilica.game:BASILICA",
    "istanbul_v0": "meeplezoo.envs.istanbul.game:ISTANBUL",
}
_SERVICES = {
    "make_agent": "meeplezoo.agents.lookup:make_agent",
    "to_pixels": "meeplezoo.render.pixels:to_pixels",
    "show": "meeplezoo.render.window:show",
    "close_window": "meeplezoo.render.window:close",
}


def _imported(reference: str) -> Any:
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(module), name)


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
    found = _GAMES[newest.get(name, name)]
    return _imported(found) if isinstance(found, str) else found


def optional(module: str, extra: str) -> Any:
    """A library that only one of the package's extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = f"this needs {module}, from the extra {extra!r}: install meeplezoo[{extra}]"
        raise MissingExtraError(advice) from error


def service(name: str) -> Any:
    return _imported(_SERVICES[name])
