"""Safetensors files with a JSON document in their header. Reading one never runs code."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from meeplezoo.core.errors import DivergedError, InputError
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import parse_json

_KEY = "meeplezoo"
MAX_BYTES = 2 << 30


def encode_tensors(tensors: dict[str, Tensor], header: dict[str, Any]) -> bytes:
    """Whatever could not be read back is refused."""
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise InputError(f"{name} cannot be saved: it is not a tensor")
    require_finite(tensors)
    # Copies, since a layer that is used twice shares its memory, which safetensors refuses.
    stored = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    text = json.dumps({**header, "checksum": _checksum(stored)}, allow_nan=False)
    content = safetensors.torch.save(stored, {_KEY: text})
    if len(content) > MAX_BYTES:
        raise InputError(f"the file would be larger than the limit of {MAX_BYTES >> 30} GiB")
    return content


def require_finite(tensors: dict[str, Tensor]) -> None:
    finite = [tensor.isfinite().all() for tensor in tensors.values()]
    for name, is_finite in zip(tensors, finite, strict=True):
        if not is_finite:
            raise DivergedError(f"{name} holds an infinity or a NaN")


def read_tensors(path: Path, kind: str, newest_format: int) -> tuple[dict[str, Tensor], Document]:
    name = f"{kind} {path}"
    if not path.is_file():
        raise InputError(f"there is no {kind} at {path}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES >> 30} GiB")
    try:
        # One read. `safe_open` opens a path twice, and a run may replace the file in between.
        content = path.read_bytes()
        tensors = dict(sorted(safetensors.torch.load(content).items()))
    except (SafetensorError, OSError, KeyError) as error:  # A KeyError names an unknown dtype.
        if _is_stable_baselines_model(path):
            raise InputError(
                f"{path} is a Stable-Baselines3 model. Its format holds pickles, which can run "
                "code, so it is not opened here. If you trust it, write `model = "
                "MaskablePPO.load(...)` in a module, and name the agent py:module:model"
            ) from None
        raise InputError(f"{name} is cut off, or is not a {kind}: {error}") from None
    text = _metadata(content).get(_KEY)
    if text is None:
        raise InputError(f"{name} was not written by meeplezoo")
    header = Document(parse_json(text, name), name)
    header.check_format(newest_format)
    header.require(header.get("checksum") == _checksum(tensors), "its weights are damaged")
    return tensors, header


def _metadata(content: bytes) -> dict[str, str]:
    """Of valid safetensors, which begin with the length of their JSON in eight bytes."""
    length = int.from_bytes(content[:8], "little")
    return json.loads(content[8 : 8 + length]).get("__metadata__") or {}


def _is_stable_baselines_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "policy.pth" in archive.namelist()
    except (zipfile.BadZipFile, OSError):
        return False


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
