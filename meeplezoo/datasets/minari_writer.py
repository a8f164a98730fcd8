"""Writes a Minari dataset whole or not at all.

HDF5 crashes its process when the disk is full, so the writing is done by a child: this file, run
as a script.
"""

import contextlib
import errno
import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

_FAILED = 1


@contextlib.contextmanager
def writing_dataset(
    home: Path, description: dict[str, Any], about: dict[str, Any]
) -> Iterator[Callable[[list[dict[str, Any]]], None]]:
    """Gives a function that takes episodes. The dataset appears in `home` when the block ends."""
    name = Path(description["dataset_id"])
    with _folder_if_used(home), tempfile.TemporaryDirectory(prefix=".", dir=home) as draft:
        with subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"MINARI_DATASETS_PATH": os.path.abspath(draft)},
        ) as child:
            try:
                with contextlib.suppress(BrokenPipeError):
                    _send(child, (description, about))
                    yield lambda episodes: _send(child, episodes)
                    _send(child, None)
            except BaseException:
                child.kill()
                raise
            finally:
                complaint = child.communicate()[0].decode(errors="replace")
        if child.returncode:
            raise _error(complaint, home / name)
        _move_in(Path(draft), home, name)


@contextlib.contextmanager
def _folder_if_used(folder: Path) -> Iterator[None]:
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Not empty.
            for each in made:
                each.rmdir()


def _send(child: Any, message: Any) -> None:
    pickle.dump(message, child.stdin)
    child.stdin.flush()


def _error(complaint: str, target: Path) -> OSError:
    if found := re.search(r"errno\W+(\d+)", complaint, re.IGNORECASE):
        return OSError(int(found[1]), os.strerror(int(found[1])), str(target))
    reason = complaint.partition("\n")[0] or "its writer crashed; is the disk full?"
    return OSError(errno.EIO, reason, str(target))


def _move_in(draft: Path, home: Path, name: Path) -> None:
    """With each namespace that is new, and the metadata that Minari keeps for it."""
    for folder in [*reversed(name.parents[:-1]), name]:
        if not (home / folder).exists():
            os.rename(draft / folder, home / folder)
            return
        for metadata in (draft / folder).glob("*.json"):
            if not (home / folder / metadata.name).exists():
                os.rename(metadata, home / folder / metadata.name)
    raise FileExistsError(errno.EEXIST, "another run has made this dataset", str(home / name))


def _give_up(error: BaseException | None) -> NoReturn:
    print(error, flush=True)
    os._exit(_FAILED)


def _serve() -> None:
    import minari

    description, about = pickle.load(sys.stdin.buffer)
    dataset = minari.create_dataset_from_buffers(buffer=[], data_format="hdf5", **description)
    dataset.storage.update_metadata({"meeplezoo": about})
    while (episodes := pickle.load(sys.stdin.buffer)) is not None:
        buffers = [minari.data_collector.EpisodeBuffer(**episode) for episode in episodes]
        dataset.update_dataset_from_buffer(buffers)


if __name__ == "__main__":
    # h5py reports a failed write only when it frees the object, where nothing can be raised.
    sys.unraisablehook = lambda failure: _give_up(failure.exc_value)
    sys.excepthook = lambda _, error, __: _give_up(error)
    _serve()
