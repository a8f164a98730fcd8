"""A hash of everything that goes into a compiled function: its code, callees and constants."""

import enum
import functools
import hashlib
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, str, bytes, np.generic, range, slice)
_VERSIONED_PACKAGES = ("builtins", "math", "numpy", "numba")


def fingerprint(function: types.FunctionType) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(function, (), {}):
        digest.update(piece if isinstance(piece, bytes) else piece.encode())
        digest.update(b"\0")
    return digest.hexdigest()


@functools.cache
def source_hash(module_name: str) -> str:
    """A module without a file, such as a notebook, has only its name to go by."""
    if module_name not in sys.modules:
        raise LookupError(f"the compile cache cannot hash {module_name}, which is not imported")
    path = getattr(sys.modules[module_name], "__file__", None)
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if path else module_name


def _pieces(value: Any, names: tuple[str, ...], met: dict[Any, int]) -> Iterator[bytes | str]:
    """`names` are the attributes that the code at hand may read from a module."""
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield from (str(value.dtype), str(value.shape), value.tobytes())
    elif isinstance(value, np.dtype):
        yield str(value)
    elif isinstance(value, enum.EnumMeta):
        yield repr(value.__members__)
    elif isinstance(value, tuple | frozenset):
        yield f"{getattr(value, '_fields', '')}{len(value)}"
        for part in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _pieces(part, names, met)
    elif isinstance(value, types.CodeType):
        # A call by keyword depends on the names of the arguments.
        arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
        yield from (value.co_code, str(value.co_names), str(value.co_argcount), str(arguments))
        yield from _pieces(value.co_consts, names, met)
    elif isinstance(value, types.ModuleType):
        yield value.__name__
        if not _is_versioned(value.__name__) and (value.__name__, names) not in met:
            met[value.__name__, names] = len(met)
            yield from _pieces(tuple(vars(value).get(name) for name in names), names, met)
    elif id(value) in met:
        yield f"again {met[id(value)]}"
    else:
        met[id(value)] = len(met)
        yield from _callable_pieces(value, met)


def _callable_pieces(value: Any, met: dict[Any, int]) -> Iterator[bytes | str]:
    function = getattr(value, "py_func", value)
    module = getattr(function, "__module__", None) or "builtins"
    yield f"{module}.{getattr(function, '__name__', '')} {getattr(value, 'inline', '')}"
    if _is_versioned(module):
        return
    if function is value:
        # Intrinsics and overloads write their machine code elsewhere in their file.
        yield source_hash(module)
    if isinstance(function, types.FunctionType):
        names = names_read(function.__code__)
        closed_over = tuple(cell.cell_contents for cell in function.__closure__ or ())
        read = tuple(function.__globals__.get(name) for name in names)
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        yield from _pieces((function.__code__, defaults, closed_over, read), names, met)


def names_read(code: types.CodeType) -> tuple[str, ...]:
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return code.co_names + tuple(name for nested in inner for name in names_read(nested))


def _is_versioned(module_name: str) -> bool:
    return module_name.partition(".")[0] in _VERSIONED_PACKAGES
