"""The waits before any work begins: loading torch, and compiling."""

import contextlib
import gc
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
    sys.meta_path.insert(0, _TorchAnnouncer())


class _TorchAnnouncer:
    """An import hook that finds nothing. It spares the many late imports of torch a line each."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "torch":
            announce(_LOADING)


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
