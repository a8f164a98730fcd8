"""A run folder: its settings, its checkpoints, and the lock that keeps it to one writer."""

import contextlib
import errno
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import msgspec

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, read_json, write_json
from meeplezoo.core.system.schema import parsed
from meeplezoo.core.system.terminal import remark
from meeplezoo.models import run_files
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.storage import migrations

RUN_FORMAT = 1
#: In a folder of several seeds: what was asked for, until each seed's own folder says so.
SEEDS_REQUEST = ".seeds.json"
_LOCK = ".lock"
_NO_LOCKING = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


class Request(msgspec.Struct):
    """What `settings.json` holds."""

    game: str
    settings: dict[str, Any]
    #: Which files the names in the settings meant, by setting.
    sources: dict[str, Any] = msgspec.field(default_factory=dict)


def budget_of(settings: Settings) -> dict[str, Any]:
    return {"steps": settings.steps, "minutes": settings.minutes}


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.settings = self.path / "settings.json"
        self.latest, self.best = self.path / run_files.LATEST, self.path / run_files.BEST
        self.resume = self.path / "resume.state"
        self.starts = self.path / "starts.json"
        self.agents = self.path / "agents"
        self.metrics, self.provenance = self.path / "metrics.csv", self.path / "provenance.json"
        self.logs = self.path / "tensorboard"
        self.way_on = f"a new run can begin from its weights, with --start-from {self.path}"

    def checkpoint(self, steps: int) -> Path:
        return self.path / run_files.HISTORY / f"{steps:013d}{run_files.SUFFIX}"

    def copy_of_agent(self, sha256: str, source: str) -> Path:
        suffix = run_files.ONNX_SUFFIX if run_files.is_onnx(source) else run_files.SUFFIX
        return self.agents / f"{sha256[:16]}{suffix}"

    def require_unused(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, so it cannot be a run folder")
        if self.path.is_dir() and any(not self._is_debris(entry) for entry in self.path.iterdir()):
            is_run = self.settings.exists() or bool(run_files.runs_of_seeds(self.path))
            advice = "choose another folder" + (", or go on with --resume" if is_run else "")
            raise InputError(f"{self.path} already exists and is not empty; {advice}")

    @classmethod
    def _is_debris(cls, entry: Path) -> bool:
        """What a run leaves when it is killed before its settings are written."""
        if entry.match("seed-[0-9]*") and entry.is_dir():
            return all(cls._is_debris(inner) for inner in entry.iterdir())
        drafts = (".settings.json.*.part", f".{SEEDS_REQUEST}.*.part")
        return entry.name in (_LOCK, SEEDS_REQUEST) or any(map(entry.match, drafts))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when its holder dies, so a killed run leaves none."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"another run is writing to {self.path}") from None
        except (NotImplementedError, OSError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_LOCKING:
                raise
            remark(f"{self.path} is on a file system without locks: start no second run in it")
        try:
            yield
        finally:
            lock.release()

    def write_request(self, request: Request) -> None:
        write_json(self.settings, {"format": RUN_FORMAT, **msgspec.structs.asdict(request)})

    def read_request(self) -> Request:
        if not self.settings.exists():
            raise InputError(f"there is no run to resume at {self.path}")
        document = Document(read_json(self.settings, "settings"), str(self.settings))
        document.check_format(RUN_FORMAT)
        request = parsed(document.fields, Request, document.name)
        request.settings = migrations.settings_of_run(request.settings)
        return request

    def copy_request(self, to: "RunFolder", **settings: Any) -> None:
        """With these changes. All else stays as it is stored."""
        request = self.read_request()
        request.settings |= settings
        to.write_request(request)

    def has_other_budget(self, settings: Settings) -> bool:
        stored = self.read_request().settings
        return (stored.get("steps"), stored.get("minutes")) != (settings.steps, settings.minutes)

    def write_budget(self, settings: Settings) -> None:
        self.copy_request(self, **budget_of(settings))

    def has_resume_state(self) -> bool:
        """Without one a run begins again, which it may only if it has nothing to lose."""
        trained = (
            self.latest.exists() or self.best.exists() or run_files.checkpoints_of_run(self.path)
        )
        if trained and not self.resume.exists():
            raise InputError(f"{self.resume} is missing, so the run cannot go on; {self.way_on}")
        return self.resume.exists()

    def remove_drafts(self) -> None:
        """What a run leaves when it is killed in the middle of a write."""
        for folder in (self.path, self.path / run_files.HISTORY, self.agents):
            for draft in folder.glob(".*.part"):
                draft.unlink()
