"""The waits before any work begins: loading torch, and compiling."""

import contextlib
import gc
import importlib
import sys
from collections.abc import Iterator
from typing import Any

from meeplezoo.core.system.terminal import is_watched, remark

COMPILING = "Compiling; later runs will skip this."
_LOADING = "Loading PyTorch."

_said: set[str] = set()
#: A command's choice. With None, a wait is announced only to someone who is watching.
_announces: bool | None = None


def announce(wait: str) -> None:
    """Once in a process."""
    if wait not in _said and (is_watched() if _announces is None else _announces):
        _said.add(wait)
        remark(wait)


def announce_for_command(is_quiet: bool) -> None:
    """Waits are then progress, which a log file gets too."""
    global _announces
    _announces = not is_quiet


def import_with_torch(module: str) -> Any:
    if "torch" not in sys.modules:
        announce(_LOADING)
    with collector_paused():
        return importlib.import_module(module)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Importing and compiling make millions of objects, and each collection would visit all."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
