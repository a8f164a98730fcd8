"""A run folder: its settings, its checkpoints, and the lock that keeps it to one writer."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError
from meeplezoo.core.files import PathLike, read_json, write_json
from meeplezoo.models.shipped import (
    BEST,
    HISTORY,
    LATEST,
    SUFFIX,
    checkpoints_of_run,
    runs_of_seeds,
)
from meeplezoo.train.settings import Settings

RUN_FORMAT = 1
_LOCK = ".lock"


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.settings = self.path / "settings.json"
        self.latest, self.best = self.path / LATEST, self.path / BEST
        self.resume = self.path / "resume.state"
        self.starts = self.path / "starts.json"
        self.metrics, self.provenance = self.path / "metrics.csv", self.path / "provenance.json"
        self.logs = self.path / "tensorboard"
        self.way_on = f"a new run can begin from its weights, with --start-from {self.path}"

    def checkpoint(self, steps: int) -> Path:
        return self.path / HISTORY / f"{steps:013d}{SUFFIX}"

    def require_unused(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, so it cannot be a run folder")
        if self.path.is_dir() and any(not self._is_debris(entry) for entry in self.path.iterdir()):
            is_run = self.settings.exists() or bool(runs_of_seeds(self.path))
            advice = "choose another folder" + ", or go on with --resume" * is_run
            raise InputError(f"{self.path} already exists and is not empty; {advice}")

    @staticmethod
    def _is_debris(entry: Path) -> bool:
        """What a run leaves when it is killed before its settings are written."""
        return entry.name == _LOCK or entry.match(".settings.json.*.part")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when its holder dies, so a killed run leaves none."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"another run is writing to {self.path}") from None
        try:
            yield
        finally:
            lock.release()

    def write_settings(self, game: str, settings: Settings) -> None:
        write_json(
            self.settings,
            {"format": RUN_FORMAT, "game": game, "settings": dataclasses.asdict(settings)},
        )

    def read_settings(self) -> tuple[str, dict[str, Any]]:
        if not self.settings.exists():
            raise InputError(f"there is no run to resume at {self.path}")
        document = Document(read_json(self.settings, "settings"), str(self.settings))
        document.check_format(RUN_FORMAT)
        document.part("settings")
        return document.text("game"), dict(document.get("settings"))

    def has_other_budget(self, settings: Settings) -> bool:
        stored = self.read_settings()[1]
        return (stored.get("steps"), stored.get("minutes")) != (settings.steps, settings.minutes)

    def write_budget(self, settings: Settings) -> None:
        game, stored = self.read_settings()
        budget = {"steps": settings.steps, "minutes": settings.minutes}
        self.write_settings(game, Settings.layered(stored, budget))

    def has_resume_state(self) -> bool:
        """Without one a run begins again, which it may only if it has nothing to lose."""
        trained = self.latest.exists() or self.best.exists() or checkpoints_of_run(self.path)
        if trained and not self.resume.exists():
            raise InputError(f"{self.resume} is missing, so the run cannot go on; {self.way_on}")
        return self.resume.exists()

    def remove_drafts(self) -> None:
        """What a run leaves when it is killed in the middle of a write."""
        for draft in [*self.path.glob(".*.part"), *(self.path / HISTORY).glob(".*.part")]:
            draft.unlink()
