"""Copies of kernels that call other kernels than those they were written with."""

import types
from collections.abc import Mapping
from typing import Any

from meeplezoo.core.compiling import Kernel
from meeplezoo.core.jit.fingerprint import enclosed, names_read


class Rewiring:
    """Follows kernels through their globals, closures, tuples and modules.

    :param substitutes: kernels to call instead of others. They are not looked into.
    """

    def __init__(self, substitutes: Mapping[Any, Any]) -> None:
        self._done = dict(substitutes)

    def of(self, part: Any, names: tuple[str, ...] = (), modules: tuple[Any, ...] = ()) -> Any:
        """`names` are those that the calling code may read from a module."""
        if isinstance(part, Kernel):
            if part not in self._done:
                self._done[part] = part  # For a kernel that names itself.
                self._done[part] = self._of_kernel(part)
            return self._done[part]
        if isinstance(part, tuple):
            members = [self.of(member, names, modules) for member in part]
            if all(new is old for new, old in zip(members, part, strict=True)):
                return part
            return getattr(part, "_make", tuple)(members)
        if isinstance(part, types.ModuleType) and part not in modules:
            if not (changes := self._changes(vars(part), names, (*modules, part))):
                return part
            module = types.ModuleType(part.__name__)
            vars(module).update(vars(part) | changes)
            return module
        return part

    def _of_kernel(self, kernel: Kernel) -> Kernel:
        function: Any = kernel.py_func
        code, names = function.__code__, names_read(function.__code__)
        cells = enclosed(function)
        new_cells = self._changes(cells, names + code.co_freevars, ())
        new_globals = self._changes(function.__globals__, names, ())
        if not (new_cells or new_globals):
            return kernel
        closure = tuple(map(types.CellType, (cells | new_cells).values()))
        twin = types.FunctionType(code, function.__globals__ | new_globals, closure=closure)
        twin.__defaults__, twin.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        return type(kernel)(twin, kernel.inline)

    def _changes(
        self, scope: Mapping[str, Any], names: tuple[str, ...], modules: tuple[Any, ...]
    ) -> dict[str, Any]:
        rewired = {name: self.of(scope[name], names, modules) for name in names if name in scope}
        return {name: part for name, part in rewired.items() if part is not scope[name]}
