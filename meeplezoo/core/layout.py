"""Named fields of a flat int8 observation. Kernels, networks and the manual all read them."""

import functools
import math
from collections import namedtuple
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Field:
    name: str
    shape: tuple[int, ...]
    meaning: str
    high: int = 1
    low: int = 0
    #: A large value in ordinary play, where that is far below `high`. Networks divide by it.
    typical: int | tuple[int, ...] | None = None
    #: Names along the last axis, where its entries are different things.
    columns: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Layout:
    def __init__(self, fields: Iterable[Field]) -> None:
        self.fields = tuple(fields)
        self.slices: dict[str, slice] = {}
        self.size = 0
        for field in self.fields:
            self.slices[field.name] = slice(self.size, self.size + field.size)
            self.size += field.size

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,)

    def __add__(self, other: "Layout") -> "Layout":
        return Layout(self.fields + other.fields)

    def __getitem__(self, name: str) -> Field:
        return {field.name: field for field in self.fields}[name]

    def starts(self) -> Any:
        """Where each field starts, as a named tuple that compiled code reads as constants."""
        kind = namedtuple("Starts", list(self.slices))  # type: ignore[misc]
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
        return self._per_entry((field.low for field in self.fields), np.int8)

    @functools.cached_property
    def high(self) -> NDArray[np.int8]:
        return self._per_entry((field.high for field in self.fields), np.int8)

    @functools.cached_property
    def scale(self) -> NDArray[np.float32]:
        """The factors that bring each entry to about the range of -1 to 1."""
        return 1 / self._per_entry((f.typical or f.high for f in self.fields), np.float32)

    def scaled(self, observation: NDArray[np.int8]) -> NDArray[np.float32]:
        return observation * self.scale
