"""Reading users' files within limits, and writing files whole or not at all."""

import contextlib
import json
import os
import secrets
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from meeplezoo.core.errors import InputError

PathLike = str | os.PathLike[str]

MAX_JSON_BYTES = 4 << 20
_DRAFT_NAME = 40  # Characters of the target's name, so that the longest name has a draft too.
_PAUSES_BEFORE_RETRIES = (0.02, 0.08, 0.3)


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


def read_json(path: PathLike, kind: str, limit: int = MAX_JSON_BYTES) -> Any:
    return parse_json(read_bytes(path, kind, limit), f"{kind} {path}")


def write_whole(path: PathLike, content: bytes | str) -> None:
    """Replace a file in one step, so that a kill or a full disk leaves the old one intact.

    A link is followed, a file keeps its mode, and a pipe or a terminal is written to as it is.
    """
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        old = _status(path)
        if old and _is_stream(old):
            with open(path, "ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data, old)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _replace(target: Path, data: bytes, old: os.stat_result | None) -> None:
    draft = target.with_name(f".{target.name[:_DRAFT_NAME]}.{secrets.token_hex(4)}.part")
    try:
        with open(draft, "xb") as file:
            if old:
                draft.chmod(stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _rename(draft, target)
    finally:
        if os.path.exists(draft):
            draft.unlink()


def _rename(draft: Path, target: Path) -> None:
    """Windows refuses while the target is open, as it briefly is for a reader or a virus scan."""
    for pause in _PAUSES_BEFORE_RETRIES:
        with contextlib.suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(pause)
    os.replace(draft, target)


def _status(path: PathLike) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _is_stream(status: os.stat_result) -> bool:
    """Standard output counts even when the shell has pointed it at a file."""
    with contextlib.suppress(OSError):
        if os.path.samestat(status, os.fstat(1)):
            return True
    return not stat.S_ISREG(status.st_mode)


def check_writable(*paths: PathLike | None, apart_from: Iterable[PathLike | None] = ()) -> None:
    """Refuse outputs before long work, not after it.

    :param apart_from: what else the command reads or writes, and must not be written over.
    """
    taken = {os.path.realpath(path) for path in apart_from if path and os.path.exists(path)}
    for path in filter(None, paths):
        try:
            status = _status(path)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        real = os.path.realpath(path)
        if complaint := _why_unwritable(Path(real), status, real in taken):
            raise InputError(f"cannot write {path}: {complaint}")
        taken.add(real)


def _why_unwritable(target: Path, status: os.stat_result | None, is_taken: bool) -> str | None:
    if status and stat.S_ISDIR(status.st_mode):
        return "it is a folder"
    if status and _is_stream(status):
        return None
    if is_taken:
        return "the command names it twice"
    if not target.parent.is_dir():
        return f"there is no folder {os.path.relpath(target.parent)}"
    if not os.access(target.parent, os.W_OK):
        return "its folder is read-only"
    return "it is read-only" if status and not os.access(target, os.W_OK) else None


def write_json(path: PathLike, document: Any) -> None:
    write_whole(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def is_json(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True
