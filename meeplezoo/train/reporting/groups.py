"""Runs, grouped by the settings in which they differ."""

import dataclasses
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meeplezoo.core.errors import InputError
from meeplezoo.core.files import PathLike
from meeplezoo.models.shipped import runs_of_seeds
from meeplezoo.train.checkpointing import metrics_of, read_clock
from meeplezoo.train.clock import Clock
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.settings import Settings

#: These change nothing that is learned.
_BYSTANDERS = ("seed", "save_seconds", "evaluate_against", "evaluation_games")
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class StoredRun:
    folder: RunFolder
    game: str
    clock: Clock

    @classmethod
    def open(cls, path: Path) -> "StoredRun":
        folder = RunFolder(path)
        if not folder.settings.exists():
            raise InputError(f"there is no run folder at {path}")
        game, stored = folder.read_settings()
        settings = Settings.layered(stored)
        clock = read_clock(folder, settings) if folder.resume.exists() else Clock(settings)
        return cls(folder, game, clock)

    def metrics(self) -> list[dict[str, float]]:
        return metrics_of(self.folder, self.clock).rows


def open_runs(paths: Sequence[PathLike]) -> list[StoredRun]:
    """A folder of several seeds stands for them all, and a run named twice counts once."""
    folders: dict[str, Path] = {}
    for path in map(Path, paths):
        for folder in runs_of_seeds(path).values() or [path]:
            folders.setdefault(os.path.realpath(folder), folder)
    runs = [StoredRun.open(folder) for folder in folders.values()]
    if not runs:
        raise InputError("name at least one run")
    for run in runs:
        if run.game != runs[0].game:
            raise InputError(
                f"{runs[0].folder.path} is a run of {runs[0].game} and {run.folder.path} of "
                f"{run.game}; a report is of one game"
            )
    return runs


def grouped(runs: list[StoredRun]) -> dict[str, list[StoredRun]]:
    """By a label such as "entropy=0.01"."""
    flat = [_flat(run.clock.settings) for run in runs]
    names = dict.fromkeys(name for settings in flat for name in settings)
    values = {name: list(dict.fromkeys(s[name] for s in flat if name in s)) for name in names}
    differing = [name for name in names if len({settings.get(name) for settings in flat}) > 1]

    def said(name: str, value: str) -> str:
        is_long = len(value) > _LONGEST_VALUE  # Such as a tile set.
        return f"{name}={f'kind {values[name].index(value) + 1}' if is_long else value}"

    groups: dict[str, list[StoredRun]] = {}
    for run, settings in zip(runs, flat, strict=True):
        label = ", ".join(said(name, settings[name]) for name in differing if name in settings)
        unset = f"without {', '.join(differing)}" if differing else "all runs"
        groups.setdefault(label or unset, []).append(run)
    return groups


def _flat(settings: Settings) -> dict[str, str]:
    flat: dict[str, Any] = {}
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        if field.name in _BYSTANDERS or field.metadata["of"] not in (None, settings.algorithm):
            continue
        if isinstance(value, dict):
            flat |= {f"{field.name}.{key}": inner for key, inner in value.items()}
        elif value is not None:
            flat[field.name] = value
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in flat.items()}
