"""A folder with a record of each game, from which an evaluation can go on.

Each record also holds the request and the game's counts. So a game is saved by one whole write,
and there is no index that a kill could leave out of step. An illegal answer that stops the
evaluation leaves the same two in a file of their own, until its game has been played to the end.
"""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.core.errors import InputError, shown, truth
from meeplezoo.core.records import MAX_RECORD_BYTES, Record
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, read_json, write_json
from meeplezoo.evaluate.digests import NO_CODE, UNKNOWN_CODE
from meeplezoo.evaluate.results import ANSWERS, OUTCOMES, Columns

MATCH_FORMAT = 1
#: As `resume`: go on without proof that the agents and the game's code are the same.
ASSUME_SAME = "assume-same"
_GAMES, _DRAFTS = "match*-deal*-seat*", ".match*.part"
_NAME = re.compile(r"match(\d+)-deal(\d+)-seat(\d+)")
_DECISIONS_REPLAYED = 256
_ILLEGAL = ".illegal"
#: What is stored as a digest, which would mean nothing in a message.
_DIGESTS = ("agents", "weights", "options", "rules")
_ILLEGAL_COLUMN = ANSWERS.index("illegal")
_AN_ILLEGAL_ANSWER = np.isin(ANSWERS, ("asked", "illegal"))

#: A match's number, a deal, and the agent's seat.
_Game = tuple[int, int, int]


class UnprovenError(InputError):
    """Something may have changed since the games were recorded, and only the user can know."""

    def __init__(self, folder: Path, doubt: str) -> None:
        super().__init__(
            f"cannot resume from {folder}: {doubt}. Use a new folder; or, if you know that the "
            f'agents and the game play as they did, --{ASSUME_SAME} (resume="{ASSUME_SAME}")'
        )


def check_folder(record: PathLike | None, resume: bool | str) -> None:
    if resume != ASSUME_SAME:
        truth("resume", resume)
    if record is None:
        if resume:
            raise InputError("--resume goes on from the records in a folder; name it with --record")
        return
    folder = Path(record)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; records need a new folder")
    held = set(folder.glob("*")) - set(folder.glob(_DRAFTS))
    has_records = any(folder.glob(_GAMES))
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

    def __init__(
        self, path: PathLike, request: dict[str, Any], blank: Columns, assumes_same: bool
    ) -> None:
        self.path, self._request, self._blank = Path(path), request, blank
        self._assumes_same = assumes_same
        self._finished, self._stopped = self._read_all(".json"), self._read_all(_ILLEGAL)
        self._to_replay = [] if assumes_same else sorted(self._finished)
        self.path.mkdir(parents=True, exist_ok=True)
        for draft in self.path.glob(_DRAFTS):
            draft.unlink()

    def finished(self, match: int, deal: int, seat: int) -> Columns | None:
        return self._finished.get((match, deal, seat))

    def save(self, match: int, deal: int, seat: int, record: Record, result: Columns) -> None:
        game = match, deal, seat
        # An answer that is illegal again, under a mode that allows it, is counted once.
        missing = self._illegal_before(game) - result["answers"][..., _ILLEGAL_COLUMN]
        result = _with_illegal(result, missing.clip(0))
        dataclasses.replace(record, match=self._about(result)).save(self._file(game, ".json"))
        self._finished[game] = result
        self._file(game, _ILLEGAL).unlink(missing_ok=True)

    def note_illegal(self, match: int, deal: int, seat: int, counts: Columns) -> None:
        game = match, deal, seat
        counts = _with_illegal(counts, self._illegal_before(game))
        write_json(self._file(game, _ILLEGAL), self._about(counts))

    def games_to_replay(self, match: int) -> dict[tuple[int, int], Any]:
        """By deal and seat, the actions of the first few games that an earlier launch played."""
        chosen: dict[tuple[int, int], Any] = {}
        for game in (game for game in self._to_replay if game[0] == match):
            if sum(map(len, chosen.values())) >= _DECISIONS_REPLAYED:
                break
            file = self._file(game, ".json")
            chosen[game[1:]] = _document(file).entries("actions", 0, MAX_RECORD_BYTES)
        return chosen

    def _illegal_before(self, game: _Game) -> Any:
        return self._stopped.get(game, self._blank)["answers"][..., _ILLEGAL_COLUMN]

    def _about(self, result: Columns) -> dict[str, Any]:
        counts = {name: value.tolist() for name, value in result.items()}
        return {"format": MATCH_FORMAT, "request": self._request, "result": counts}

    def _file(self, game: _Game, suffix: str) -> Path:
        match, deal, seat = game
        return self.path / f"match{match:03d}-deal{deal:05d}-seat{seat}{suffix}"

    def _read_all(self, suffix: str) -> dict[_Game, Columns]:
        found = {}
        for file in sorted(self.path.glob(_GAMES + suffix)):
            if name := _NAME.fullmatch(file.stem):
                found[int(name[1]), int(name[2]), int(name[3])] = self._read(file)
        return found

    def _read(self, file: Path) -> Columns:
        about = _document(file)
        if file.suffix != _ILLEGAL:
            about.require(about.has("match"), "it is too old to resume from; use a new folder")
            about = about.part("match")
        about.check_format(MATCH_FORMAT)
        self._check_request(about.part("request"))
        result = about.part("result")
        found = {name: _counts(result, name, blank.shape) for name, blank in self._blank.items()}
        are_known = np.isin(found["outcomes"], range(len(OUTCOMES))).all()
        result.require(bool(are_known), "its outcomes are damaged; delete the file to replay it")
        return found

    def _check_request(self, stored: Document) -> None:
        for name, wanted in self._request.items():
            found = stored.get(name, None)
            # A game that was finished under "raise" had no illegal answer, so any mode plays it so.
            if found != wanted and name != "code" and (name, found) != ("illegal", "raise"):
                what = f"{name} {shown(found)}, not {shown(wanted)}"
                raise InputError(
                    f"cannot resume: the games in {self.path} were played with "
                    f"{f'other {name}' if name in _DIGESTS else what}; "
                    "repeat the first request, or use a new folder"
                )
        code = stored.get("code", NO_CODE)
        if not self._assumes_same and (code != self._request["code"] or code == UNKNOWN_CODE):
            raise UnprovenError(self.path, "the game's code is not known to be what was recorded")


def _document(file: Path) -> Document:
    return Document(read_json(file, "record", MAX_RECORD_BYTES), f"record {file}")


def _with_illegal(result: Columns, by_side: Any) -> Columns:
    """Each was also a decision that was asked for."""
    return result | {"answers": result["answers"] + by_side[..., None] * _AN_ILLEGAL_ANSWER}


def _counts(result: Document, name: str, shape: tuple[int, ...]) -> Any:
    stored = result.get(name)
    try:
        return np.array(stored, np.int64).reshape(shape)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{result.path(name)} is damaged; delete the file to replay it") from None
