"""Runs our own work on torch's threads.

Between operations those threads spin, so a second pool of threads would fight them for the cores.
"""

import ctypes
import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch

_TeamJob = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


@functools.cache
def _start_team() -> Any:
    """The entry of the OpenMP library that torch has loaded, where there is one to be had."""
    start = getattr(ctypes.CDLL(None), "GOMP_parallel", None) if sys.platform == "linux" else None
    if start is not None:
        start.argtypes = _TeamJob, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint
        start.restype = None
    return start


def on_torch_threads(jobs: Sequence[Callable[[], None]]) -> None:
    """Run each job once. They overlap only while they are in compiled code."""
    waiting, failures = iter(jobs), []

    def serve(_: Any) -> None:
        try:
            for job in waiting:
                job()
        except BaseException as error:  # It cannot pass through C.
            failures.append(error)

    if torch.get_num_threads() > 1 and _start_team():
        _start_team()(_TeamJob(serve), None, torch.get_num_threads(), 0)
    else:
        serve(None)
    if failures:
        raise failures[0]
