"""The disk cache of compiled code.

Numba's own cache misses changes in the functions that a kernel calls, ignores the bounds-check
flag, and shares an index file between processes. This one keeps one file for each exact input.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.runtime import rtsys

from meeplezoo.core.jit import pipeline
from meeplezoo.core.jit.fingerprint import UnknownCodeError, fingerprint, source_hash
from meeplezoo.core.system.files import write_whole
from meeplezoo.core.system.waits import COMPILING, announce

_SECONDS_KEPT_UNUSED = 30 * 24 * 3600
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    if chosen := os.environ.get("MEEPLEZOO_CACHE_DIR"):
        return Path(chosen)
    if shared_with_numba := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(shared_with_numba) / "meeplezoo"
    return platformdirs.user_cache_path("meeplezoo")


def cache_path(
    name: str, suffix: str, code: Any, modules: Sequence[str], *more: Any
) -> Path | None:
    """The file for what `modules` make of `code`, or None if `code` cannot be hashed."""
    try:
        sources = [source_hash(module) for module in (*modules, pipeline.__name__, __name__)]
    except UnknownCodeError:
        return None
    if (held := fingerprint(code)) is None:
        return None
    versions = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    flags = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    key = hashlib.sha256(repr((held, sources, more, versions, flags)).encode()).hexdigest()[:32]
    return cache_folder() / f"{name}-{key}{suffix}"


def read_cached(path: Path | None) -> bytes | None:
    """None if the file is missing or damaged."""
    if path is None:
        return None
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, contents = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    with contextlib.suppress(OSError):
        path.touch()
    return contents if hashlib.sha256(contents).digest() == checksum else None


def write_cached(path: Path, contents: bytes) -> None:
    # Without a writable folder everything still works, and compiles in each process.
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, hashlib.sha256(contents).digest() + contents)
        for other in path.parent.glob(f"*{path.suffix}"):
            if time.time() - other.stat().st_mtime > _SECONDS_KEPT_UNUSED:
                other.unlink()


class KernelCache(NullCache):
    """Numba asks it to load, compiles if that fails, and asks it to save, all under one lock."""

    def __init__(
        self, function: Any, compiled_by: str, before_compiling: Callable[[], None]
    ) -> None:
        self._function, self._compiled_by = function, compiled_by
        self._before_compiling = before_compiling
        self._missed: Path | None = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context.codegen())
        if (code := read_cached(path)) is not None:
            rtsys.initialize(context)
            # It may have been defined where no import reaches, as by `exec`.
            with contextlib.suppress(ImportError):
                return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        announce(COMPILING)
        self._missed = path
        self._before_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(signature, compiled.codegen)
        # The paths differ if another thread changed a constant meanwhile.
        if path and path == self._missed and not compiled.library.has_dynamic_globals:
            write_cached(path, serialize.dumps(compiled._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        function, target = self._function, (str(signature), codegen.magic_tuple())
        return cache_path(function.__name__, ".kernel", function, [self._compiled_by], target)
