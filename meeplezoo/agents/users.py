"""Users' own agents. They get observations and masks, and never a state."""

import importlib.util
import inspect
import os
import sys
from pathlib import Path
from typing import Any

from meeplezoo.agents.base import Agent, Decisions, as_actions
from meeplezoo.core.batch import Indices
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.forms import Form


class UserAgent(Agent):
    """One of two kinds of player, each deciding for many games at once:

    - a function `(observations, masks) -> actions`;
    - an object with `act(observations, masks, slots, new) -> actions`. A slot is one seat of one
      running game, and `new` is true when that slot has begun another game.

    Observations are int8 and unscaled. With the attribute `hints = True` they have hints, and
    likewise for `planes` and `entities`. With `wants_history = True` the player also gets the
    keyword `history`: for each game, the moves so far as its seat saw them.
    """

    _calls_user = True

    def __init__(self, player: Any, name: str) -> None:
        self.name = name
        self._player, self._plays_by_act = player, plays_by_act(player)
        self.wants_history = bool(getattr(player, "wants_history", False))

    def act(self, decisions: Decisions) -> Indices:
        batch, games = decisions.batch, decisions.games
        observations, masks = decisions.observe(*Form.of(self._player))
        extras = {"history": decisions.history} if self.wants_history else {}
        if self._plays_by_act:
            slots = games * batch.num_players + batch.player[games]
            answer = self._player.act(observations, masks, slots, decisions.new.copy(), **extras)
        else:
            answer = self._player(observations, masks, **extras)
        return as_actions(self, answer, len(games))


def plays_by_act(player: Any) -> bool:
    """A model's `act` may be something else, such as its activation function."""
    act = getattr(player, "act", None)
    if not callable(player) or act is None:
        return act is not None
    if not inspect.isfunction(getattr(act, "__func__", act)):
        return False
    try:
        inspect.signature(act).bind_partial("observations", "masks", "slots", "new")
    except TypeError:
        return False
    return True


def import_users_module(name: str) -> Any:
    """By the path of its file or package, or by its name, which the working folder may hold."""
    _search_in(os.getcwd())
    try:
        is_path = name.endswith(".py") or os.path.dirname(name)
        return importlib.import_module(_module_at(Path(name)) if is_path else name)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"cannot import {shown(name)}: {error}") from None
    except SystemExit:
        raise InputError(f"cannot import {shown(name)}: it calls sys.exit") from None


def _module_at(path: Path) -> str:
    """The name that `import` knows it by, so that it runs once however it is reached."""
    path = Path(os.path.abspath(path))
    if path.name == "__init__.py":
        path = path.parent
    if not (path / "__init__.py" if path.suffix != ".py" else path).is_file():
        raise ImportError("there is no Python file or package at that path")
    if "." in path.name.removesuffix(".py"):
        raise ImportError("a module's name cannot have a dot in it; rename it")
    top = path
    while (top.parent / "__init__.py").is_file():
        top = top.parent
    _search_in(str(top.parent))
    found = importlib.util.find_spec(top.stem)
    if not (found and found.origin and Path(found.origin).resolve().is_relative_to(top.resolve())):
        raise ImportError(f"Python already has another module called {top.stem}; rename yours")
    return ".".join(path.relative_to(top.parent).with_suffix("").parts)


def _search_in(folder: str) -> None:
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()


def import_player(reference: str) -> Any:
    """The object that `py:module:object` names. A class is called, with no arguments."""
    parts = reference.split(":")
    if len(parts) != 3 or not all(parts):
        raise InputError(f"write a Python agent as py:module:object, not {shown(reference)}")
    _, module_name, object_name = parts
    module = import_users_module(module_name)
    if not hasattr(module, object_name):
        raise InputError(f"module {module_name} has no {shown(object_name)}")
    player = getattr(module, object_name)
    return player() if inspect.isclass(player) else player
