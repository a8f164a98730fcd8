"""Runs, grouped by the settings in which they differ."""

import dataclasses
import functools
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import PathLike
from meeplezoo.models.run_files import runs_of_seeds
from meeplezoo.train.clock import Clock
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.layers import settings_for_reading
from meeplezoo.train.storage.folder import RunFolder
from meeplezoo.train.storage.metrics import win_rate_column
from meeplezoo.train.storage.resume_state import ResumeState, metrics_of

#: These change nothing that is learned.
_BYSTANDERS = ("seed", "save_seconds", "evaluate_against", "evaluation_games")
_LONGEST_VALUE = 60
_ROUNDING = 1e-6  # Of a figure in metrics.csv.

Rows = list[dict[str, float]]


@dataclass(frozen=True)
class StoredRun:
    folder: RunFolder
    game: str
    clock: Clock
    state: ResumeState | None

    @classmethod
    def open(cls, path: Path) -> "StoredRun":
        folder = RunFolder(path)
        if not folder.settings.exists():
            raise InputError(f"there is no run folder at {path}")
        request = folder.read_request()
        settings = settings_for_reading(request.settings)
        if not folder.resume.exists():
            return cls(folder, request.game, Clock(settings), None)
        state = ResumeState.read(folder.resume, settings)
        small = dataclasses.replace(state, tensors={}, games=[], own_states=[])
        return cls(folder, request.game, state.clock(settings), small)

    @functools.cached_property
    def _logged(self) -> Rows:
        return metrics_of(self.folder, self.state).rows

    @property
    def is_finished(self) -> bool:
        """A folder that was shared without its resume state is judged by its metrics."""
        if self.folder.resume.exists() or not self._logged:
            return self.clock.is_spent
        settings, last = self.clock.settings, self._logged[-1]
        if settings.steps:
            return last["steps"] >= settings.steps
        lap = last["seconds"] - (self._logged[-2]["seconds"] if len(self._logged) > 1 else 0)
        return last["seconds"] + lap > 60 * (settings.minutes or 0)

    def metrics(self, warnings: list[str]) -> Rows:
        """With the evaluations that the file lacks, as when an old copy was saved over it."""
        rows = {row["steps"]: dict(row) for row in self._logged}
        is_behind = differs = False
        for record in self.clock.evaluations:
            for opponent, rate in record.win_rates.items():
                row = rows.setdefault(
                    record.steps, {"steps": record.steps, "seconds": record.seconds}
                )
                column = win_rate_column(opponent)
                is_behind |= column not in row
                differs |= abs(row.setdefault(column, rate) - rate) > _ROUNDING
        file, state = self.folder.metrics, self.folder.resume.name
        if is_behind:
            warnings.append(f"{file} lacks some evaluations, which are taken from {state}.")
        if differs:
            warnings.append(f"{file} has other win rates than {state}, and the file's are shown.")
        return [rows[steps] for steps in sorted(rows)]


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
    for name, value in dataclasses.asdict(settings).items():
        if name in _BYSTANDERS:
            continue
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        elif value is not None:
            flat[name] = value
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in flat.items()}
