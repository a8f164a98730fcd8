"""The file `resume.state`: all that resuming needs, so that it is always of one moment."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import torch

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import parse_json, write_whole
from meeplezoo.core.system.schema import Amount, Count, parsed
from meeplezoo.models.tensors import encode_tensors, read_tensors
from meeplezoo.train.clock import Clock, EvaluationRecord
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.storage import migrations
from meeplezoo.train.storage.folder import RunFolder, budget_of
from meeplezoo.train.storage.metrics import Metrics, win_rate_column

RESUME_FORMAT = 4
#: The settings that may change from one launch of a run to the next.
FREE_ON_RESUME = ("threads", "device", "save_seconds", "steps", "minutes")
_GAMES, _METRICS, _OWN_STATE = "games.json", "metrics.csv", "own."


class Header(msgspec.Struct):
    updates: Count
    steps: Count
    iteration: Count
    seconds: Amount
    progress: Amount
    milestones: list[EvaluationRecord]
    owes_evaluation: bool
    budget: dict[str, Any]
    #: A checksum of each, so that an edit of `settings.json` shows.
    settings: dict[str, int]
    #: These two are described in `fingerprints.py`.
    fingerprints: dict[str, str]
    outputs: list[float]


@dataclass(frozen=True)
class ResumeState:
    header: Header
    #: The network's and the optimiser's.
    tensors: dict[str, torch.Tensor]
    #: For each rank: its games in progress, and the parts of its algorithm's own state.
    games: list[Any]
    own_states: list[dict[str, bytes]]
    #: What `metrics.csv` should hold, if the save could not write it.
    unwritten_metrics: bytes | None

    def write(self, path: Path) -> None:
        parts = {_GAMES: json.dumps(self.games).encode()}
        for rank, own in enumerate(self.own_states):
            parts |= {f"{_OWN_STATE}{rank}.{name}": part for name, part in own.items()}
        if self.unwritten_metrics is not None:
            parts[_METRICS] = self.unwritten_metrics
        as_tensors = {
            name: torch.from_numpy(np.frombuffer(part, np.uint8).copy())
            for name, part in parts.items()
        }
        header = {"format": RESUME_FORMAT, **msgspec.to_builtins(self.header)}
        write_whole(path, encode_tensors(self.tensors | as_tensors, header))

    @classmethod
    def read(cls, path: Path, settings: Settings) -> Self:
        tensors, stored = read_tensors(path, "resume state", RESUME_FORMAT)
        parts = {
            name: tensors.pop(name).flatten().view(torch.uint8).numpy().tobytes()
            for name in list(tensors)
            if name.startswith((_GAMES, _METRICS, _OWN_STATE))
        }
        try:
            fields, parts = migrations.resume_state(dict(stored.fields), parts, settings)
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{stored.name} is damaged") from None
        games = parsed(parse_json(parts.get(_GAMES, b""), stored.name), list[dict], stored.name)
        own_states = [
            {name.removeprefix(own): part for name, part in parts.items() if name.startswith(own)}
            for own in (f"{_OWN_STATE}{rank}." for rank in range(len(games)))
        ]
        header = parsed(fields, Header, stored.name)
        return cls(header, tensors, games, own_states, parts.get(_METRICS))

    def clock(self, settings: Settings) -> Clock:
        """As of the save, with the progress measured against the budget of `settings`."""
        header = self.header
        clock = Clock(
            settings,
            steps=header.steps,
            iteration=header.iteration,
            seconds=header.seconds,
            progress=header.progress,
            evaluations=list(header.milestones),
            owes_evaluation=header.owes_evaluation,
        )
        if header.budget != budget_of(settings):
            clock.take_new_budget()
        return clock


def settings_checksums(stored: dict[str, Any]) -> dict[str, int]:
    """Not the values, since a tile set would be large."""
    return {
        name: zlib.crc32(json.dumps(value, sort_keys=True).encode())
        for name, value in stored.items()
        if name not in FREE_ON_RESUME
    }


def metrics_of(folder: RunFolder, state: ResumeState | None) -> Metrics:
    """A folder without `metrics.csv` still has its evaluations."""
    if state and state.unwritten_metrics is not None:
        return Metrics.parse(state.unwritten_metrics, folder.resume)
    if folder.metrics.exists():
        return Metrics.load(folder.metrics)
    metrics = Metrics()
    for record in state.header.milestones if state else ():
        rates = {win_rate_column(name): rate for name, rate in record.win_rates.items()}
        metrics.write({"seconds": record.seconds, **rates}, {}, record.steps)
    return metrics
