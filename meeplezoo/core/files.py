"""Reading users' files within limits, and writing files whole or not at all."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

from meeplezoo.core.errors import InputError

PathLike = str | os.PathLike[str]

MAX_JSON_BYTES = 4 << 20


def read_bytes(path: PathLike, kind: str, limit: int) -> bytes:
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise InputError(f"{kind} {path} is not a file")
        with open(path, "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {kind} {path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{kind} {path} is larger than the limit of {limit // 1024:,} KiB")
    return content


def parse_json(text: bytes | str, source: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{source} is not valid JSON: {error}") from None


def read_json(path: PathLike, kind: str) -> Any:
    return parse_json(read_bytes(path, kind, MAX_JSON_BYTES), f"{kind} {path}")


def write_whole(path: PathLike, content: bytes | str) -> None:
    """Replace a file in one step, so that a kill or a full disk leaves the old one intact."""
    target = Path(path)
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with open(draft, "wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        if draft.exists():
            draft.unlink()


def check_writable(path: PathLike) -> None:
    """Refuse a path before long work, not after it."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")


def write_json(path: PathLike, document: Any) -> None:
    write_whole(path, json.dumps(document, indent=1, allow_nan=False) + "\n")
