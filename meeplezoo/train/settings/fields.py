"""What is known about each setting: its type, meaning and range."""

import dataclasses
import functools
import inspect
import os
import types
import typing
from dataclasses import dataclass
from typing import Any

from meeplezoo.core.errors import InputError, real_number, shown, whole_number
from meeplezoo.models.shipped import name_of_path

_KINDS = (bool, int, float, str, list, dict)
_LARGEST = 10**18


@dataclass(frozen=True)
class Description:
    #: The first is the usual one.
    kinds: tuple[type, ...]
    default: Any
    #: The class of settings that brought it.
    declared_by: type
    meaning: str = ""
    low: float = -_LARGEST
    high: float = _LARGEST
    also: tuple[str, ...] = ()
    names_agents: bool = False

    def checked(self, name: str, value: Any) -> Any:
        value, kind = _paths_as_text(value), self.kinds[0]
        if value is None and type(None) in self.kinds:
            return None
        if kind is int:
            is_whole = isinstance(value, float) and value.is_integer()  # Such as 1e6.
            number = int(value) if is_whole else value
            return whole_number(name, number, int(self.low), int(self.high))
        if kind is float:
            return real_number(name, value, self.low, self.high)
        if not isinstance(value, self.kinds):
            raise InputError(f"{name} must be a {kind.__name__}, not {shown(value)}")
        if self.names_agents and not all(isinstance(each, str) for each in listed(value)):
            raise InputError(f"{name} must list agents' names, not {shown(value)}")
        return value


def setting(
    default: Any,
    meaning: str,
    low: float = -_LARGEST,
    high: float = _LARGEST,
    *,
    also: tuple[str, ...] = (),
    names_agents: bool = False,
) -> Any:
    """A field of a subclass of `Settings`, with its line in `--help` and a number's range.

    :param also: what other libraries call it, so that an error can point the way.
    :param names_agents: it is an agent's name, or a list of them. The run keeps a copy of each
        checkpoint, and the algorithm finds the agents in `games.agents`.
    """
    said = {"meaning": meaning, "low": low, "high": high}
    metadata = {**said, "also": also, "names_agents": names_agents}
    if isinstance(default, dict | list):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def listed(names: Any) -> list[Any]:
    """From no name, one, or a list."""
    return list(names) if isinstance(names, list) else [names] if names else []


def descriptions(settings_class: type) -> dict[str, Description]:
    return _descriptions(settings_class)  # A type checker takes a class of settings for unhashable.


@functools.cache
def _descriptions(settings_class: type) -> dict[str, Description]:
    """By name. A subclass that repeats a setting changes only its default."""
    described: dict[str, Description] = {}
    for base in reversed(settings_class.__mro__):
        fields = vars(base).get("__dataclass_fields__", {})
        for name in (name for name in inspect.get_annotations(base) if name in fields):
            field = fields[name]
            has_factory = field.default_factory is not dataclasses.MISSING
            default = field.default_factory() if has_factory else field.default
            if name in described:
                described[name] = dataclasses.replace(described[name], default=default)
            elif field in dataclasses.fields(base):
                kinds = _kinds_of(name, typing.get_type_hints(base)[name])
                said = field.metadata if "meaning" in field.metadata else {}
                described[name] = Description(kinds, default, base, **said)
    return described


def _kinds_of(name: str, hint: Any) -> tuple[type, ...]:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    choices = typing.get_args(hint) if is_union else (hint,)
    kinds = tuple(typing.get_origin(choice) or choice for choice in choices)
    if kinds[0] not in (*_KINDS, object):
        names = ", ".join(each.__name__ for each in _KINDS)
        raise InputError(f"the type of the setting {name} must be one of {names}, not {hint}")
    return kinds


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_paths_as_text(each) for each in value]
    return name_of_path(value) if isinstance(value, os.PathLike) else value
