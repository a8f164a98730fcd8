"""Refusing work that cannot fit in memory, before it begins, and keeping freed memory."""

import contextlib
import ctypes
import sys
from pathlib import Path

from meeplezoo.core.errors import InputError

_ALWAYS_FITS = 256 << 20
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(needed: int, setting: str) -> None:
    """`setting` names what the user can lower, such as "games=65536"."""
    if needed > _ALWAYS_FITS and needed > (free := _free_bytes()):
        raise InputError(
            f"{setting} needs about {needed / 2**30:.1f} GiB of memory, "
            f"and {max(0, free) / 2**30:.1f} GiB is free"
        )


def _free_bytes() -> int:
    import psutil  # Here, because few calls get this far.

    process = psutil.Process()
    used, limits = process.memory_info(), [psutil.virtual_memory().available]
    if hasattr(process, "rlimit"):
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(address_space - used.vms)
    for path in _limit_files():
        with contextlib.suppress(OSError, ValueError):  # No container, or the word "max".
            limits.append(int(path.read_text()) - used.rss)
    return min(limits)


def _limit_files() -> list[Path]:
    """A container's limit is at the root of the control groups, and a Slurm job's further down."""
    groups = {Path()}
    with contextlib.suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, place = line.split(":", 2)
            if controllers in ("", "memory"):
                group = Path(place.lstrip("/"))
                groups |= {group, *group.parents}
    version_2 = [_GROUPS / group / "memory.max" for group in groups]
    return version_2 + [_GROUPS / "memory" / group / "memory.limit_in_bytes" for group in groups]


def keep_freed_memory() -> None:
    """Glibc hands each step's tensors back to the system, and faulting them in again is slow.

    Keeping them makes training 13% to 17% faster (`benchmarks/tricks.py`).
    """
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 1 << 30)
            ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 32 << 20)
