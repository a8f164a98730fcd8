"""A folder with a record of each game, from which an evaluation can go on.

Each record also holds the request and the game's counts. So a game is saved by one whole write,
and there is no index that a kill could leave out of step.
"""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError, shown, truth
from meeplezoo.core.records import Record
from meeplezoo.core.system.files import PathLike, read_json
from meeplezoo.evaluate.results import OUTCOMES, Columns

MATCH_FORMAT = 1
_RECORDS, _DRAFTS = "match*-deal*-seat*.json", ".match*.part"
_MAX_BYTES = 64 << 20
#: What is stored as a digest, which would mean nothing in a message.
_DIGESTS = ("agents", "weights", "options", "rules")


def check_folder(record: PathLike | None, resume: bool) -> None:
    truth("resume", resume)
    if record is None:
        if resume:
            raise InputError("--resume goes on from the records in a folder; name it with --record")
        return
    folder = Path(record)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; records need a new folder")
    held = set(folder.glob("*")) - set(folder.glob(_DRAFTS))
    has_records = any(folder.glob(_RECORDS))
    if held and not (resume and has_records):
        advice = ", or go on with --resume" if has_records else ""
        raise InputError(
            f"{folder} already exists and is not empty; records need a new folder{advice}"
        )


class RecordFolder:
    """Whatever is there is read and checked at once, before any game is paid for.

    :param request: all that decides the results, ready for JSON.
    :param blank: the columns of one game, for their shapes.
    """

    def __init__(self, path: PathLike, request: dict[str, Any], blank: Columns) -> None:
        self.path, self._request, self._blank = Path(path), request, blank
        self._finished = {file.name: self._read(file) for file in sorted(self.path.glob(_RECORDS))}
        self.path.mkdir(parents=True, exist_ok=True)
        for draft in self.path.glob(_DRAFTS):
            draft.unlink()

    def finished(self, match: int, deal: int, seat: int) -> Columns | None:
        return self._finished.get(_name(match, deal, seat))

    def save(self, match: int, deal: int, seat: int, record: Record, result: Columns) -> None:
        counts = {name: value.tolist() for name, value in result.items()}
        about = {"format": MATCH_FORMAT, "request": self._request, "result": counts}
        dataclasses.replace(record, match=about).save(self.path / _name(match, deal, seat))

    def _read(self, file: Path) -> Columns:
        record = Document(read_json(file, "record", _MAX_BYTES), f"record {file}")
        record.require(record.has("match"), "it is too old to resume from; use a new folder")
        about = record.part("match")
        about.check_format(MATCH_FORMAT)
        self._check_request(about.part("request"))
        result = about.part("result")
        result.integer("outcomes", 0, len(OUTCOMES) - 1)
        return {name: _counts(result, name, blank.shape) for name, blank in self._blank.items()}

    def _check_request(self, stored: Document) -> None:
        for name, wanted in self._request.items():
            found = stored.get(name, None)
            # A game that was finished under "raise" had no illegal answer, so any mode plays it so.
            if found == wanted or (name, found) == ("illegal", "raise"):
                continue
            what = f"{name} {shown(found)}, not {shown(wanted)}"
            raise InputError(
                f"cannot resume: the games in {self.path} were played with "
                f"{f'other {name}' if name in _DIGESTS else what}; "
                "repeat the first request, or use a new folder"
            )


def _name(match: int, deal: int, seat: int) -> str:
    return f"match{match:03d}-deal{deal:05d}-seat{seat}.json"


def _counts(result: Document, name: str, shape: tuple[int, ...]) -> Any:
    stored = result.get(name)
    try:
        return np.array(stored, np.int64).reshape(shape)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{result.path(name)} is damaged; delete the file to replay it") from None
