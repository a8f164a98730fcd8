"""`provenance.json`: the command, versions and hardware of each launch of a run."""

import datetime
import importlib.metadata
import platform
import shlex
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding
import psutil
import torch

import meeplezoo
from meeplezoo.core.jit.threads import cores
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import read_json, write_json
from meeplezoo.train import distributed

PROVENANCE_FORMAT = 1
_LIBRARIES = (
    "torch",
    "numpy",
    "numba",
    "gymnasium",
    "pettingzoo",
    "stable-baselines3",
    "sb3-contrib",
    "pytorch-optimizer",
)
_MOST_LAUNCHES, _MAX_BYTES = 100_000, 256 << 20


def read_launches(path: Path) -> list[Any]:
    """Oldest first. A run of the first release has none."""
    if not path.exists():
        return []
    document = Document(read_json(path, "provenance file", _MAX_BYTES), str(path))
    document.check_format(PROVENANCE_FORMAT)
    return document.entries("launches", 0, _MOST_LAUNCHES)


def add_launch(path: Path, steps: int, device: torch.device, threads: int) -> None:
    launch = {
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "from_steps": steps,
        "command": shlex.join(sys.orig_argv),
        "versions": {
            "meeplezoo": meeplezoo.__version__,
            "python": platform.python_version(),
            **{name: importlib.metadata.version(name) for name in _LIBRARIES},
        },
        "hardware": {
            "system": platform.platform(),
            "processor": llvmlite.binding.get_host_cpu_name(),
            "cores": cores(),
            "memory_gib": round(psutil.virtual_memory().total / 2**30, 1),
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else str(device),
            "threads": threads,
            "ranks": distributed.world_size(),
        },
    }
    write_json(path, {"format": PROVENANCE_FORMAT, "launches": [*read_launches(path), launch]})
