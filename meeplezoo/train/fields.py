"""What is known about each setting: its type, meaning and range, and whose it is."""

import dataclasses
import functools
import types
import typing
from dataclasses import dataclass
from typing import Any

from meeplezoo.core.errors import InputError, real_number, shown, whole_number
from meeplezoo.core.system.files import is_json

_KINDS = (bool, int, float, str, list, dict)
_LARGEST = 10**18


@dataclass(frozen=True)
class Description:
    kind: type
    default: Any
    meaning: str = ""
    low: float = -_LARGEST
    high: float = _LARGEST
    is_optional: bool = False
    #: For a field of `Settings` that only one of our algorithms reads: that algorithm.
    of: str | None = None
    #: Whether a subclass of `Settings` brought it.
    is_own: bool = False

    def checked(self, name: str, value: Any) -> Any:
        if value is None and self.is_optional:
            return None
        if self.kind is int:
            is_whole = isinstance(value, float) and value.is_integer()  # Such as 1e6.
            number = int(value) if is_whole else value
            return whole_number(name, number, int(self.low), int(self.high))
        if self.kind is float:
            return real_number(name, value, self.low, self.high)
        if not isinstance(value, self.kind):
            raise InputError(f"{name} must be a {self.kind.__name__}, not {shown(value)}")
        if self.is_own and not is_json(value):
            raise InputError(f"{name} is saved as JSON, so it must hold plain values")
        return value


def setting(default: Any, meaning: str, low: float = -_LARGEST, high: float = _LARGEST) -> Any:
    """A field of a subclass of `Settings`, with its line in `--help` and a number's range."""
    return setting_of(None, default, meaning, low, high)


def setting_of(
    algorithm: str | None, default: Any, meaning: str, low: float = 0, high: float = 0
) -> Any:
    metadata = {"meaning": meaning, "low": low, "high": high, "of": algorithm}
    if isinstance(default, dict | list):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def descriptions(settings_class: type) -> dict[str, Description]:
    """By name. A subclass that repeats a common setting changes only its default."""
    return _descriptions(settings_class)


@functools.cache
def _descriptions(settings_class: type) -> dict[str, Description]:
    *_, root = (base for base in settings_class.__mro__ if dataclasses.is_dataclass(base))
    inherited = {} if settings_class is root else descriptions(root)
    of_root = {field.name: field for field in dataclasses.fields(root)}
    hints, described = typing.get_type_hints(settings_class), {}
    for field in dataclasses.fields(settings_class):
        name, known = field.name, inherited.get(field.name)
        has_factory = field.default_factory is not dataclasses.MISSING
        default = field.default_factory() if has_factory else field.default  # type: ignore[operator]
        if known and (known.of is None or field is of_root[name]):
            described[name] = dataclasses.replace(known, default=default)
            continue
        kind, is_optional = _kind_of(name, hints[name])
        said = {
            key: field.metadata[key] for key in {"meaning", "low", "high", "of"} & {*field.metadata}
        }
        described[name] = Description(
            kind, default, is_optional=is_optional, is_own=settings_class is not root, **said
        )
    return described


def _kind_of(name: str, hint: Any) -> tuple[type, bool]:
    """The first type of a union, and whether None is among the others."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    choices = typing.get_args(hint) if is_union else (hint,)
    kind = typing.get_origin(choices[0]) or choices[0]
    if kind not in (*_KINDS, object):
        names = ", ".join(each.__name__ for each in _KINDS)
        raise InputError(f"the type of the setting {name} must be one of {names}, not {hint}")
    return kind, type(None) in choices
