"""Named fields of a flat int8 observation. Kernels, networks and the manual all read them."""

import functools
import math
import numbers
from collections import namedtuple
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.errors import InputError, is_integer, shown

_NAMES_SHOWN = 6


@dataclass(frozen=True)
class Field:
    """Whole numbers from `low` to `high`, in an observation or in a game's state."""

    #: By which kernels and `Layout.split` find it.
    name: str
    #: By default it is one number.
    shape: tuple[int, ...] = ()
    #: A few words, for tables and texts.
    meaning: str = ""
    #: The largest value. In an observation it is at most 127.
    high: int = 1
    #: The smallest value.
    low: int = 0
    #: A large value in ordinary play, where that is far below `high`. Networks divide by it.
    typical: int | tuple[int, ...] | None = None
    #: Names along the last axis, where its entries are different things.
    columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError(f"a field's name must be text, not {shown(self.name)}")
        if is_integer(self.shape):
            vars(self)["shape"] = (self.shape,)
        is_shape = isinstance(self.shape, tuple | list)
        if not is_shape or not all(is_integer(size) and size >= 0 for size in self.shape):
            self._refuse(f"a shape such as (6, 7), not {shown(self.shape)}")
        if not isinstance(self.meaning, str):
            self._refuse(f"text for its meaning, not {shown(self.meaning)}; give a range by name")
        are_numbers = all(isinstance(end, numbers.Real) for end in (self.low, self.high))
        if not are_numbers or self.low > self.high:
            self._refuse(f"numbers with low <= high, not {shown(self.low)} and {shown(self.high)}")
        try:
            np.broadcast_to(np.array(self.typical or 1, float), self.shape)
        except (TypeError, ValueError):
            self._refuse(f"one typical value, or one for each column, not {shown(self.typical)}")

    def _refuse(self, wanted: str) -> None:
        raise InputError(f"the field {self.name} needs {wanted}")

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Layout:
    """Named fields, one after another in a flat int8 vector. `layout[name]` is a `Field`."""

    def __init__(self, fields: Iterable[Field]) -> None:
        #: In order.
        self.fields = tuple(fields) if isinstance(fields, Iterable) else ()
        if not isinstance(fields, Iterable) or not all(
            isinstance(field, Field) for field in self.fields
        ):
            raise InputError(f"expected a list of Field, not {shown(fields)}")
        #: Where each field lies, by name.
        self.slices: dict[str, slice] = {}
        #: The number of entries.
        self.size = 0
        for field in self.fields:
            self.slices[field.name] = slice(self.size, self.size + field.size)
            self.size += field.size

    def __repr__(self) -> str:
        return f"<layout of {self.size:,} entries: {some_of(list(self.slices))}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one observation."""
        return (self.size,)

    def __add__(self, other: "Layout") -> "Layout":
        return Layout(self.fields + other.fields)

    def __getitem__(self, name: str) -> Field:
        return {field.name: field for field in self.fields}[name]

    def starts(self) -> Any:
        """Where each field starts, as a named tuple that compiled code reads as constants."""
        try:
            kind = namedtuple("Starts", list(self.slices))  # type: ignore[misc]
        except ValueError as error:
            raise InputError(f"a kernel cannot find these fields by name. {error}") from None
        return kind(*(part.start for part in self.slices.values()))

    def runs(self, names: Iterable[str]) -> list[slice]:
        """Where these fields lie, with neighbours joined."""
        runs: list[slice] = []
        for part in (self.slices[name] for name in names):
            start = runs.pop().start if runs and runs[-1].stop == part.start else part.start
            runs.append(slice(start, part.stop))
        return runs

    def split(self, observation: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Views of one observation, or of a stack of them, by field name and in field shape."""
        leading = observation.shape[:-1]
        return {
            field.name: observation[..., self.slices[field.name]].reshape(leading + field.shape)
            for field in self.fields
        }

    def _per_entry(self, values: Iterable[Any], dtype: Any) -> NDArray[Any]:
        pairs = zip(self.fields, values, strict=True)
        parts = [np.broadcast_to(value, field.shape).ravel() for field, value in pairs]
        return np.concatenate(parts).astype(dtype)

    @functools.cached_property
    def low(self) -> NDArray[np.int8]:
        """Each entry's smallest value."""
        self.require_int8()
        return self._per_entry((field.low for field in self.fields), np.int8)

    @functools.cached_property
    def high(self) -> NDArray[np.int8]:
        """Each entry's largest value."""
        self.require_int8()
        return self._per_entry((field.high for field in self.fields), np.int8)

    def require_int8(self) -> None:
        for field in self.fields:
            if field.low < -128 or field.high > 127:
                raise InputError(f"the observed field {field.name} must lie within -128 to 127")

    @functools.cached_property
    def scale(self) -> NDArray[np.float32]:
        """The factors that bring each entry to about the range of -1 to 1."""
        large = (f.typical or f.high or -f.low or 1 for f in self.fields)
        return 1 / self._per_entry(large, np.float32)

    def scaled(self, observation: NDArray[np.int8]) -> NDArray[np.float32]:
        """One observation or a stack of them as float32, times `scale`."""
        return observation * self.scale


def some_of(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
