"""Where torch works: its threads, and the device."""

import contextlib
import os
from collections.abc import Iterator

import llvmlite.binding
import torch

from meeplezoo.core.errors import InputError, shown


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """With one, sums do not depend on the cores, and a forked process cannot hang in OpenMP."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def checked_device(name: str) -> torch.device:
    """Under `torchrun`, plain "cuda" is this rank's own GPU."""
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is None and "LOCAL_RANK" in os.environ:
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        _try_out(device)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"cannot use the device {shown(name)}: {reason}") from None
    return device


def _try_out(device: torch.device) -> None:
    torch.zeros(1, device=device).cpu()


def is_quick_at_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and llvmlite.binding.get_host_cpu_features().get(
        "avx512bf16", False
    )
