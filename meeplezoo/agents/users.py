"""Users' own agents. They get observations and masks, and never a state."""

import importlib
import inspect
import os
import sys
from typing import Any

from meeplezoo.agents.base import Agent, Decisions, as_actions
from meeplezoo.core.batch import Indices
from meeplezoo.core.errors import InputError, shown


class UserAgent(Agent):
    """One of two kinds of player, each deciding for many games at once:

    - a function `(observations, masks) -> actions`;
    - an object with `act(observations, masks, slots, new) -> actions`. A slot is one seat of one
      running game, and `new` is true when that slot has begun another game.

    Observations are int8 and unscaled. With the attribute `hints = True` they have hints, and
    with `planes = True` the shape of the board. With `wants_history = True` the player also gets
    the keyword `history`: for each game, the moves so far as its seat saw them.
    """

    _calls_user = True

    def __init__(self, player: Any, name: str) -> None:
        self.name = name
        self._player = player
        self.wants_history = bool(getattr(player, "wants_history", False))

    def act(self, decisions: Decisions) -> Indices:
        batch, games = decisions.batch, decisions.games
        observations, masks = decisions.observe(
            hints=bool(getattr(self._player, "hints", False)),
            planes=bool(getattr(self._player, "planes", False)),
        )
        extras = {"history": decisions.history} if self.wants_history else {}
        if hasattr(self._player, "act"):
            slots = games * batch.num_players + batch.player[games]
            answer = self._player.act(observations, masks, slots, decisions.new.copy(), **extras)
        else:
            answer = self._player(observations, masks, **extras)
        return as_actions(self, answer, len(games))


def import_users_module(name: str) -> Any:
    """From the working directory too, as `python -m` would."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return importlib.import_module(name)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"cannot import {shown(name)}: {error}") from None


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
