"""Safetensors files with a JSON document in their header. Reading one never runs code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError
from meeplezoo.core.files import PathLike, parse_json, write_whole

_KEY = "meeplezoo"
_MAX_BYTES = 2 << 30


def write_tensors(path: PathLike, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    text = json.dumps({**header, "checksum": _checksum(stored)}, allow_nan=False)
    write_whole(path, safetensors.torch.save(stored, {_KEY: text}))


def read_tensors(path: Path, kind: str, newest_format: int) -> tuple[dict[str, Tensor], Document]:
    name = f"{kind} {path}"
    if not path.is_file():
        raise InputError(f"there is no {kind} at {path}")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {_MAX_BYTES >> 30} GiB")
    try:
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(_KEY)
            if text is None:
                raise InputError(f"{name} was not written by meeplezoo")
            header = Document(parse_json(text, name), name)
            header.check_format(newest_format)
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise InputError(f"{name} is cut off, or is not a {kind}: {error}") from None
    header.require(header.get("checksum") == _checksum(tensors), "its weights are damaged")
    return tensors, header


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
