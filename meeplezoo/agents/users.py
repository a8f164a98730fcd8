"""Users' own agents. They get observations and masks, and never a state."""

import importlib
import inspect
import os
import sys
from typing import Any

import numpy as np

from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.core.batch import Indices
from meeplezoo.core.errors import IllegalActionError, InputError, shown


class UserAgent(Agent):
    """One of three kinds of player, each deciding for many games at once:

    - a function `(observations, masks) -> actions`;
    - an object with `act(observations, masks, slots, new) -> actions`. A slot is one seat of one
      running game, and `new` is true when that slot has begun another game;
    - a MaskablePPO model, which gets the scaled observations of the single-seat environment.

    A function or object with the attribute `hints = True` gets observations with hints.
    """

    def __init__(self, player: Any, name: str, best_move: bool = False) -> None:
        self.name = name
        self._player = player
        self._best_move = best_move

    def act(self, decisions: Decisions) -> Indices:
        if hasattr(self._player, "predict"):
            return self._checked(decisions, *self._ask_model(decisions))
        observations, masks = decisions.observe(bool(getattr(self._player, "hints", False)))
        if hasattr(self._player, "act"):
            batch, games = decisions.batch, decisions.games
            slots = games * batch.num_players + batch.player[games]
            answer = self._player.act(observations, masks.copy(), slots, decisions.new)
        else:
            answer = self._player(observations, masks.copy())
        return self._checked(decisions, answer, masks)

    def _ask_model(self, decisions: Decisions) -> tuple[Any, Any]:
        from meeplezoo.agents.network import inference_mode, pick

        rules, policy = decisions.batch.rules, getattr(self._player, "policy", self._player)
        sizes = {(rules.layout(hints).size,): hints for hints in (True, False)}
        if policy.observation_space.shape not in sizes or policy.action_space.n != len(
            rules.actions
        ):
            raise InputError(f"agent {self.name} was not trained on {rules.name}")
        hints = sizes[policy.observation_space.shape]
        observations, masks = decisions.observe(hints)
        with inference_mode():
            tensor, _ = policy.obs_to_tensor(rules.layout(hints).scaled(observations))
            logits = policy.get_distribution(tensor, masks.astype(bool)).distribution.logits
        return pick(logits.cpu().numpy(), masks, decisions.noise, self._best_move), masks

    def _checked(self, decisions: Decisions, answer: Any, masks: Any) -> Indices:
        actions, count = np.asarray(answer), len(masks)
        if actions.shape != (count,) or actions.dtype.kind not in "iu":
            raise InputError(
                f"agent {self.name} must return one integer for each of the {count} games "
                f"it was given, not {shown(answer)}"
            )
        inside = (actions >= 0) & (actions < masks.shape[1])
        legal = inside & (masks[np.arange(count), np.where(inside, actions, 0)] == 1)
        for wrong in np.flatnonzero(~legal)[:1]:
            refusal = decisions.batch.game(decisions.games[wrong]).refusal(int(actions[wrong]))
            raise IllegalActionError(f"agent {self.name} chose an {refusal}")
        return actions.astype(np.int64)


def is_player(candidate: Any) -> bool:
    return callable(candidate) or hasattr(candidate, "act") or hasattr(candidate, "predict")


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
