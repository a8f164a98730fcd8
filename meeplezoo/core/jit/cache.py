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
from meeplezoo.core.jit.fingerprint import fingerprint, source_hash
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


class KernelCache(NullCache):
    def __init__(self, function: Any, compiled_by: str) -> None:
        self._function, self._compiled_by = function, compiled_by

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context.codegen())
        try:
            stored = path.read_bytes()
        except OSError:
            stored = b""
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            announce(COMPILING)
            return None
        with contextlib.suppress(OSError):
            path.touch()
        rtsys.initialize(context)
        try:
            parts = pickle.loads(code)
        except ImportError:  # It was defined where no import reaches, as by `exec`.
            return None
        return compiler.CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            return
        path = self._path(signature, compiled.codegen)
        code = serialize.dumps(compiled._reduce())
        # Without a writable folder everything still works, and compiles in each process.
        with contextlib.suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(path, hashlib.sha256(code).digest() + code)
            for other in path.parent.glob("*.kernel"):
                if time.time() - other.stat().st_mtime > _SECONDS_KEPT_UNUSED:
                    other.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        inputs = (
            fingerprint(self._function),
            [source_hash(module) for module in (self._compiled_by, pipeline.__name__, __name__)],
            str(signature),
            codegen.magic_tuple(),
            (sys.version, np.__version__, numba.__version__, llvmlite.__version__),
            (bool(numba.config.BOUNDSCHECK), int(numba.config.OPT)),
        )
        key = hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
        return cache_folder() / f"{self._function.__name__}-{key}.kernel"
