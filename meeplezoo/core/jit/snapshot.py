"""Checked copies of a user's kernels, which keep the constants and helpers of one moment."""

import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.core.compiling import Kernel
from meeplezoo.core.jit.checked import CheckedKernel
from meeplezoo.core.jit.fingerprint import globals_read, names_read

_LARGEST_COPIED = 1_000_000  # In bytes. Numba reads a larger array where it lies.
_MISSING = object()


def is_users(part: Any) -> bool:
    return not str(getattr(part, "__module__", "")).startswith("meeplezoo.")


class Snapshot:
    """:param checks_our_games: whether to copy the kernels of the package's games as well."""

    def __init__(self, checks_our_games: bool) -> None:
        self._checks_our_games = checks_our_games
        self._copies: dict[Kernel, Kernel] = {}
        #: How to read each name that a user's kernel reads, and what it stood for.
        self._names: list[tuple[Callable[[], Any], Any]] = []
        self._arrays: list[tuple[Any, bytes]] = []

    def is_stale(self) -> bool:
        """Whether a constant or a helper has changed since, as it may in a notebook."""
        return any(read() is not value for read, value in self._names) or any(
            array.tobytes() != contents for array, contents in self._arrays
        )

    def of(self, part: Any, names: tuple[str, ...] = (), modules: tuple[Any, ...] = ()) -> Any:
        """`names` are those that the calling code may read from a module."""
        if type(part) is Kernel:
            if part.__module__.startswith("meeplezoo.envs.") and not self._checks_our_games:
                return part
            return self._copies.get(part) or self._of_kernel(part)
        if isinstance(part, tuple):
            members = [self.of(member, names, modules) for member in part]
            return getattr(part, "_make", tuple)(members)
        if isinstance(part, np.ndarray) and part.nbytes <= _LARGEST_COPIED:
            self._arrays.append((part, part.tobytes()))
            return part.copy("K")
        if isinstance(part, types.ModuleType) and part not in modules:
            if part.__name__.partition(".")[0] in ("numpy", "numba", "math"):
                return part
            module = types.ModuleType(part.__name__)
            for name in (name for name in names if name in vars(part)):
                value = self._watched(functools.partial(vars(part).get, name))
                setattr(module, name, self.of(value, names, (*modules, part)))
            return module
        return part

    def _of_kernel(self, kernel: Kernel) -> Kernel:
        function: Any = kernel.py_func
        code = self._watched(lambda: function.__code__)
        scope, names = {"__name__": function.__module__}, names_read(code)
        cells = tuple(types.CellType() for _ in code.co_freevars)
        twin = types.FunctionType(code, scope, closure=cells)
        twin.__defaults__, twin.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        # Before its callees, which may call it in turn.
        copy = self._copies[kernel] = CheckedKernel(twin, kernel.inline)
        for name in globals_read(code):
            value = self._watched(functools.partial(function.__globals__.get, name, _MISSING))
            if value is not _MISSING:
                scope[name] = self.of(value, names)
        for cell, usual in zip(cells, function.__closure__ or (), strict=True):
            value = self._watched(functools.partial(getattr, usual, "cell_contents"))
            cell.cell_contents = self.of(value, names)
        return copy

    def _watched(self, read: Callable[[], Any]) -> Any:
        self._names.append((read, value := read()))
        return value
