"""Runs, grouped by the settings in which they differ."""

import dataclasses
import functools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.game_names import bare_name
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike
from meeplezoo.envs import DEFAULTS
from meeplezoo.evaluate.reports.labels import short_names
from meeplezoo.models.run_files import runs_of_seeds
from meeplezoo.train.clock import Clock
from meeplezoo.train.monitoring.diagnosis import diagnosis
from meeplezoo.train.monitoring.rough_rating import RANDOM_ALONE, RoughScale
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.layers import settings_for_reading
from meeplezoo.train.settings.variants import variant_labels
from meeplezoo.train.storage.folder import RunFolder
from meeplezoo.train.storage.metrics import win_rate_column
from meeplezoo.train.storage.resume_state import ResumeState, metrics_of

#: These change nothing that is learned.
_BYSTANDERS = ("seed", "save_seconds", "evaluate_against", "evaluation_games", "held_out")
#: Nor do these make two runs that a user has named alike into two groups.
_HARDWARE = ("threads", "device")
_LONGEST_LABEL, _LONGEST_VALUE = 40, 60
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

    def diagnosis(self) -> str:
        """As the run gave it when it finished. A user's game need not be loaded for this."""
        settings, ladder = self.clock.settings, RANDOM_ALONE
        if not self.is_finished:
            return ""
        if bare_name(self.game) in DEFAULTS:
            options = (settings.variants or [settings.options])[0]
            ladder = RoughScale.of(find_game(self.game).stored_setup(options)).ladder
        return diagnosis(self._logged, ladder, settings) if ladder else ""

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
    _require_one_game(runs)
    return runs


def _require_one_game(runs: list[StoredRun]) -> None:
    if not runs:
        raise InputError("name at least one run")
    for run in runs:
        if run.game != runs[0].game:
            raise InputError(
                f"{runs[0].folder.path} is a run of {runs[0].game} and {run.folder.path} of "
                f"{run.game}; a report is of one game"
            )


def grouped(runs: list[StoredRun]) -> dict[str, list[StoredRun]]:
    """By their settings, under the fullest label that is still short, such as "entropy=0.01"."""
    by_settings: dict[str, list[StoredRun]] = {}
    for run in runs:
        by_settings.setdefault(json.dumps(_flat(run.clock.settings), sort_keys=True), []).append(
            run
        )
    groups = list(by_settings.values())
    flat = [_flat(group[0].clock.settings) for group in groups]
    for names in (_differing(flat), _telling(flat)):
        labels = [_label(settings, names) for settings in flat]
        if max(map(len, labels)) <= _LONGEST_LABEL and len(set(labels)) == len(labels):
            return dict(zip(labels, groups, strict=True))
    paths = [group[0].folder.path for group in groups]
    parents = [path.parent if path.name.startswith("seed-") else path for path in paths]
    folders = map(str, parents if len(set(parents)) == len(parents) else paths)
    return dict(zip(short_names(folders).values(), groups, strict=True))


def named(paths: Mapping[str, Sequence[PathLike]]) -> dict[str, list[StoredRun]]:
    """Groups that a user has named. Seeds can be pooled only if they are of one setting."""
    groups = {str(name): open_runs(own) for name, own in paths.items()}
    _require_one_game([run for group in groups.values() for run in group])
    for name, group in groups.items():
        differing = _differing([_flat(run.clock.settings) for run in group])
        if differing := [each for each in differing if each not in _HARDWARE]:
            raise InputError(f"the runs of {shown(name)} differ in {differing[0]}; name them apart")
    return groups


def differences(groups: Mapping[str, list[StoredRun]]) -> dict[str, str]:
    """For each group, all the settings in which it differs from another."""
    flat = [_flat(group[0].clock.settings) for group in groups.values()]
    return {name: _label(own, _differing(flat)) for name, own in zip(groups, flat, strict=True)}


def _differing(flat: list[dict[str, str]]) -> list[str]:
    names = dict.fromkeys(name for settings in flat for name in settings)
    return [name for name in names if len({settings.get(name) for settings in flat}) > 1]


def _telling(flat: list[dict[str, str]]) -> list[str]:
    """The first settings that tell all apart. An algorithm or a network brings many others."""
    names: list[str] = []
    for name in _differing(flat):
        kinds = [{tuple(map(each.get, own)) for each in flat} for own in (names, [*names, name])]
        names += [name] * (len(kinds[1]) > len(kinds[0]))
    return names


def _label(settings: dict[str, str], names: list[str]) -> str:
    said = (f"{name}={settings[name][:_LONGEST_VALUE]}" for name in names if name in settings)
    return ", ".join(said) or (f"without {', '.join(names)}" if names else "all runs")


def _flat(settings: Settings) -> dict[str, str]:
    flat: dict[str, Any] = {}
    for name, value in dataclasses.asdict(settings).items():
        if name in _BYSTANDERS:
            continue
        if name == "variants" and value:
            flat[name] = " + ".join(variant_labels([settings.options, *value])[1:])
        elif isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        elif value is not None:
            flat[name] = value
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in flat.items()}
