"""A hash of everything that goes into a compiled function: its code, callees and constants."""

import dis
import enum
import functools
import hashlib
import sys
import time
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, enum.Enum)
#: A kernel that reads one of these does not compile, so no compiled code holds one.
_NEVER_COMPILED = (dict, list, set)
_VERSIONED_PACKAGES = ("builtins", "math", "cmath", "operator", "_operator", "numpy", "numba")
_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_IMPORTED_AT = time.time()

Pieces = Iterator[bytes | str]


class UnknownCodeError(LookupError):
    """There is no telling what a value puts into compiled code."""


def fingerprint(value: Any) -> str | None:
    """Of a function, a kernel or a constant, or a tuple of them. None if that cannot be told."""
    try:
        if isinstance(value, types.FunctionType):
            return _hashed(_Walk().function(value))
        return _hashed(_Walk().pieces(value, ()))
    except UnknownCodeError:
        return None


def local_fingerprint(function: Any) -> str:
    """Within this process: of a function's code and constants, and of which kernels it calls."""
    return _hashed(_LocalWalk().function(function))


def _hashed(pieces: Pieces) -> str:
    encoded = (piece if isinstance(piece, bytes) else piece.encode() for piece in pieces)
    return hashlib.sha256(b"\0".join(encoded)).hexdigest()


@functools.cache
def source_hash(module_name: str) -> str:
    if module_name not in sys.modules:
        raise LookupError(f"the compile cache cannot hash {module_name}, which is not imported")
    path = Path(sys.modules[module_name].__file__ or "")
    if not path.is_file() or _IMPORTED_AT < path.stat().st_mtime <= time.time():
        raise UnknownCodeError(f"the file of {module_name} is not what this process runs")
    return hashlib.sha256(path.read_bytes()).hexdigest()


class _Walk:
    def __init__(self) -> None:
        self._met: dict[Any, int] = {}

    def function(self, function: types.FunctionType) -> Pieces:
        code = function.__code__
        read = tuple(function.__globals__.get(name) for name in globals_read(code))
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        yield f"{function.__module__}.{function.__name__}"
        held = (code, defaults, tuple(enclosed(function).values()), read)
        yield from self.pieces(held, names_read(code))

    def pieces(self, value: Any, names: tuple[str, ...]) -> Pieces:
        """`names` are the attributes that the code at hand may read from a module."""
        if isinstance(value, _PLAIN):
            yield repr(value)
        elif isinstance(value, tuple | frozenset):
            yield f"{getattr(value, '_fields', '')}{len(value)}"
            for part in value if isinstance(value, tuple) else sorted(value, key=repr):
                yield from self.pieces(part, names)
        elif isinstance(value, types.CodeType):
            # A call by keyword depends on the names of the arguments.
            arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            yield from (value.co_code, value.co_exceptiontable)
            yield str((value.co_names, value.co_argcount, arguments))
            yield from self.pieces(value.co_consts, names)
        elif isinstance(value, np.ndarray | np.generic):
            yield from (str((str(value.dtype), value.shape, value.strides)), value.tobytes())
        elif isinstance(value, types.ModuleType):
            yield value.__name__
            if not _is_versioned(value.__name__) and (id(value), names) not in self._met:
                self._met[id(value), names] = len(self._met)
                yield from self.pieces(tuple(vars(value).get(name) for name in names), names)
        elif id(value) in self._met:
            yield f"again {self._met[id(value)]}"
        else:
            self._met[id(value)] = len(self._met)
            yield from self._object(value)

    def _object(self, value: Any) -> Pieces:
        if hasattr(type(value), "compiled_as"):
            yield value.compiled_as()
            yield from self.function(value.py_func)
        elif isinstance(value, np.dtype | numba.types.Type):
            yield str(value)
        elif isinstance(value, enum.EnumMeta):
            yield repr(value.__members__)
        elif isinstance(value, type) and issubclass(value, tuple | BaseException):
            yield f"{value.__module__}.{value.__qualname__} {getattr(value, '_fields', '')}"
            yield from self.pieces(tuple(getattr(value, "_field_defaults", {}).items()), ())
        elif not isinstance(value, _NEVER_COMPILED):
            yield _library_function(value)


class _LocalWalk(_Walk):
    def _object(self, value: Any) -> Pieces:
        if isinstance(value, np.dtype | numba.types.Type):
            yield str(value)
        else:
            yield str(value.serial if hasattr(type(value), "compiled_as") else id(value))


def _library_function(value: Any) -> str:
    """Any other, such as a user's `numba.njit` function, may hold constants of an earlier time."""
    module, name = getattr(value, "__module__", None) or "builtins", getattr(value, "__name__", "")
    if callable(value) and name and not hasattr(value, "py_func"):
        if _is_versioned(module):
            return f"{module}.{name}"
        if module.partition(".")[0] == "meeplezoo":
            # Our intrinsics and overloads write their machine code elsewhere in their file.
            return f"{module}.{name} {source_hash(module)}"
    raise UnknownCodeError(f"{module}.{name}")


def enclosed(function: types.FunctionType) -> dict[str, Any]:
    """The variables that a function closes over."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells}


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    return (constant for constant in code.co_consts if isinstance(constant, types.CodeType))


@functools.cache
def names_read(code: types.CodeType) -> tuple[str, ...]:
    """Of globals and of attributes."""
    return code.co_names + tuple(name for inner in _nested(code) for name in names_read(inner))


@functools.cache
def globals_read(code: types.CodeType) -> tuple[str, ...]:
    """From the bytes of the code, because `dis` would slow the start of every process."""
    operations, arguments, names = code.co_code[::2], code.co_code[1::2], []
    at = -1
    while (at := operations.find(_LOAD_GLOBAL, at + 1)) >= 0:
        upper = arguments[at - 1] if operations[at - 1] == dis.EXTENDED_ARG else 0
        names.append(code.co_names[(upper << 8 | arguments[at]) >> 1])
    names += [name for inner in _nested(code) for name in globals_read(inner)]
    return tuple(dict.fromkeys(names))


def _is_versioned(module_name: str) -> bool:
    return module_name.partition(".")[0] in _VERSIONED_PACKAGES
