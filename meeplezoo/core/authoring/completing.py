"""Checks the parts that `Rules` was given, and adds the defaults of those that it was not."""

import inspect
import types
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from meeplezoo.core.authoring import defaults
from meeplezoo.core.authoring.defaults import is_default, marked
from meeplezoo.core.authoring.fields import declared_fields, dtype_of
from meeplezoo.core.compiling import Kernel, kernel
from meeplezoo.core.errors import InputError, shown, unknown, whole_number
from meeplezoo.core.hidden import check_hidden, check_public, redraw_of, secrets_of
from meeplezoo.core.layout import Layout
from meeplezoo.core.state import COMMON_FIELDS, MOST_SEATS, State

Parts = dict[str, Any]

#: What each kernel is called with.
_KERNELS = {
    "start": ("state",),
    "play": ("state", "action"),
    "list_legal": ("state",),
    "observe": ("state", "seat", "out"),
    "redraw": ("state", "seat"),
    "potential": ("state", "seat"),
    "appraise": ("state", "out"),
    "weigh": ("state", "out"),
}
_FUNCTIONS = (
    "configure",
    "write_position",
    "read_position",
    "as_text",
    "position_options",
    "symmetries",
)


def given(part: Any) -> Any:
    """A part as its game gave it: None in place of a default."""
    return None if is_default(part) else part


def checked(parts: Parts) -> Parts:
    """The given parts, in the forms that the package reads."""
    parts = dict(parts)
    if not isinstance(parts["name"], str) or not parts["name"]:
        raise InputError(f"a game's name is text, such as 'pig_v0', not {shown(parts['name'])}")
    if missing := [name for name in ("start", "play", "observe") if parts[name] is None]:
        raise InputError(f"{parts['name']} needs a kernel for {' and for '.join(missing)}")
    if not isinstance(parts["summary"], str):
        raise InputError(f"summary must be text, not {shown(parts['summary'])}")
    parts["actions"] = _checked_actions(parts["actions"])
    _check_public_actions(parts["public_actions"], parts["actions"])
    if not isinstance(parts["observation"], Layout):
        parts["observation"] = Layout(parts["observation"])
    if not parts["observation"].size:
        raise InputError("the observation needs at least one Field")
    parts["state"] = _checked_state(parts["state"], len(parts["actions"]), parts["players"])
    check_hidden(parts["state"], parts["hidden"])
    check_public(parts["state"], parts["public"])
    for name, arguments in _KERNELS.items():
        if parts[name] is not None:
            parts[name] = _checked_kernel(name, parts[name], arguments)
    for name in _FUNCTIONS:
        if parts[name] is not None and not callable(parts[name]):
            raise InputError(f"{name} must be a function, not {shown(parts[name])}")
    parts["policies"] = _checked_policies(parts["policies"])
    return parts


def with_defaults(parts: Parts, seen_by: Callable[[State, int], Any]) -> Parts:
    state, hidden = parts["state"], parts["hidden"]
    makers = {
        "configure": lambda: defaults.configure_of(*seats(parts["players"], state)),
        "list_legal": lambda: defaults.keep_legal,
        "redraw": lambda: redraw_of(state, hidden) if hidden else defaults.redraw_nothing,
        "potential": lambda: defaults.potential_of(state),
        "write_position": lambda: defaults.write_position,
        "read_position": lambda: defaults.read_position_of(state),
        "as_text": lambda: defaults.text_of(parts["observation"], seen_by),
    }
    made: Parts = {name: marked(make()) for name, make in makers.items() if parts[name] is None}
    if parts["position_options"] is None:
        made["position_options"] = no_options
        if "write_position" in made:
            options = option_names(parts["configure"] or made["configure"])
            made["position_options"] = marked(defaults.position_options_of(state, options))
    if hidden and parts["secrets"] is None:
        layout, reveal = secrets_of(state, hidden)
        made["secrets"] = layout, marked(reveal)
    return parts | made


@marked
def no_options(position: Any) -> dict[str, Any]:
    return {}


def option_names(configure: Any) -> list[str]:
    return list(inspect.signature(configure).parameters)[1:]


def seats(players: Any, state: np.dtype[Any] | None) -> tuple[int, int]:
    """The fewest and the most. Without `players`, as many as a dtype has scores for."""
    if players is None:
        most = 2 if state is None else state["scores"].shape[0]
        return min(2, most), most
    is_pair = isinstance(players, tuple | list) and len(players) == 2
    fewest, most = players if is_pair else (players, players)
    name = "players, or each end of a pair such as (2, 4),"
    fewest = whole_number(name, fewest, 2, MOST_SEATS)
    return fewest, whole_number(name, most, fewest, MOST_SEATS)


def _checked_actions(actions: Any) -> Any:
    is_list = isinstance(actions, tuple | list | np.ndarray) and len(actions) > 0
    if not is_list or not all(isinstance(text, str) for text in actions):
        raise InputError(f"actions must list the text of each action, not {shown(actions)}")
    if len(set(actions)) < len(actions):
        ((text, _),) = Counter(actions).most_common(1)
        raise InputError(f"two actions have the text {shown(text)}; records need one for each")
    return actions  # As it is, because a checkpoint holds a hash of its repr.


def _check_public_actions(public: Any, actions: Any) -> None:
    if isinstance(public, bool):
        return
    if not isinstance(public, tuple | list):
        raise InputError(f"public_actions must be True or a list of actions, not {shown(public)}")
    known = set(actions)
    for text in public:
        if not isinstance(text, str) or text not in known:
            raise unknown("public action", text, actions)


def _checked_state(state: Any, actions: int, players: Any) -> np.dtype[Any]:
    if isinstance(state, list | tuple):
        return dtype_of(state, actions, seats(players, None)[1])
    if not isinstance(state, np.dtype) or not set(COMMON_FIELDS) <= set(state.names or ()):
        raise InputError(f"state must be a list of Field or a state_dtype, not {shown(state)}")
    most = seats(players, state)[1]
    has_room = 64 * state["legal"].shape[0] >= actions and state["scores"].shape[0] >= most
    if has_room:
        return state
    if (declared := declared_fields(state)) is not None:
        return dtype_of(list(declared.values()), actions, most)
    raise InputError(f"the state_dtype has no room for {actions} actions and {most} players")


def _checked_kernel(name: str, function: Any, arguments: tuple[str, ...]) -> Any:
    if not callable(function):
        raise InputError(f"{name} must be a kernel, not {shown(function)}")
    if isinstance(function, types.FunctionType):
        function = kernel(function)
    if isinstance(function, Kernel):
        try:
            inspect.signature(function.py_func).bind(*arguments)
        except TypeError:
            raise InputError(f"{name} must take the arguments ({', '.join(arguments)})") from None
    return function


def _checked_policies(policies: Any) -> Mapping[str, Any]:
    if not isinstance(policies, Mapping):
        raise InputError(f"policies must map agents' names to kernels, not {shown(policies)}")
    kernels = {
        name: _checked_kernel(f"the policy {name}", policy, ("state",))
        for name, policy in policies.items()
    }
    return policies if kernels == policies else kernels
