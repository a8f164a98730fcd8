"""A game's own fields of the state: their types and ranges, and their form in a position."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from meeplezoo.core.errors import InputError, real_number, shown, truth, whole_number
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.state import COMMON_FIELDS, State, state_dtype
from meeplezoo.core.system.documents import Document

_INTEGERS = (np.int8, np.int16, np.int32, np.int64)
_DECLARED = "declared_fields"
#: What every position has, beside the game's own fields.
_POSITION_KEYS = ("game", "format", "last_move", "random")


def dtype_of(fields: Sequence[Field], actions: int, seats: int) -> np.dtype[Any]:
    """A `state_dtype` that remembers its fields. One called `scores` gives their range."""
    fields = Layout(fields).fields
    own = [(f.name, _integer_type(f), f.shape) for f in fields if f.name != "scores"]
    for field in fields:
        if field.name in _POSITION_KEYS:
            raise InputError(f"every position has a {field.name!r}; give your field another name")
        if field.name == "scores" and _integer_type(field) not in _INTEGERS[:2]:
            raise InputError("scores are int16, so their range must lie within -32,768 to 32,767")
    return np.dtype(state_dtype(actions, seats, own), metadata={_DECLARED: fields})


def declared_fields(state: np.dtype[Any]) -> dict[str, Field] | None:
    """By name, for a dtype from `dtype_of`."""
    fields = state.metadata.get(_DECLARED) if state.metadata else None
    return None if fields is None else {field.name: field for field in fields}


def _integer_type(field: Field) -> Any:
    for kind in _INTEGERS:
        if np.iinfo(kind).min <= field.low and field.high <= np.iinfo(kind).max:
            return kind
    raise InputError(f"the range of the field {field.name} does not fit 64 bits")


def own_names(state: np.dtype[Any]) -> list[str]:
    return [name for name in state.names or () if name not in COMMON_FIELDS]


def write_fields(state: State) -> dict[str, Any]:
    """The scores and the game's own fields, ready for JSON."""
    own = {name: _plain(state[name]) for name in own_names(state.dtype)}
    return {"scores": state.scores[: state.num_players].tolist(), **own}


def _plain(value: Any) -> Any:
    if value.dtype.names is None:
        return value.tolist()
    if value.ndim:
        return [_plain(entry) for entry in value]
    return {name: _plain(value[name]) for name in value.dtype.names}


def read_fields(declared: dict[str, Field], position: Document, state: State) -> None:
    """A field that the position omits stays as it was dealt."""
    for name in ("scores", *own_names(state.dtype)):
        if position.has(name):
            kind = state.dtype[name]
            if name == "scores":
                kind = np.dtype((kind.base, (int(state.num_players),)))
            values = _checked(position.get(name), kind, position.path(name), declared.get(name))
            if name == "scores":
                state.scores[: state.num_players] = values
            else:
                state[name] = values


def _checked(value: Any, kind: np.dtype[Any], path: str, field: Field | None) -> Any:
    if kind.shape:
        if not isinstance(value, list | tuple) or len(value) != kind.shape[0]:
            raise InputError(f"{path} must list {kind.shape[0]} entries, not {shown(value)}")
        inner = np.dtype((kind.base, kind.shape[1:]))
        return [_checked(each, inner, f"{path}[{at}]", field) for at, each in enumerate(value)]
    if kind.names is not None:
        part = Document(value, path)
        values = [
            _checked(part.get(name), kind[name], part.path(name), None) for name in kind.names
        ]
        part.refuse_other_fields()
        return tuple(values)
    if kind.kind == "b":
        return truth(path, value)
    if kind.kind == "f":
        return real_number(path, value, float(np.finfo(kind).min), float(np.finfo(kind).max))
    low, high = (field.low, field.high) if field else (np.iinfo(kind).min, np.iinfo(kind).max)
    return whole_number(path, value, low, high)
