"""Saving a run, and resuming it.

All that resuming needs is one file, so it is always of one moment. That file is written first and
the checkpoints after it, so a resumed run has only to add to its folder, and never deletes.
"""

import dataclasses
import json
from typing import Any

import torch

from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError, real_number
from meeplezoo.core.files import parse_json, write_whole
from meeplezoo.models.checkpoint import Checkpoint, check_weights, checkpoint_bytes
from meeplezoo.models.shipped import checkpoints_of_run
from meeplezoo.models.tensors import encode_tensors, read_tensors
from meeplezoo.train import distributed
from meeplezoo.train.algorithm import Algorithm
from meeplezoo.train.clock import Clock, EvaluationRecord
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.metrics import Metrics, win_rate_column
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings

#: In format 1 the games in progress are in the header, which safetensors limits to 100 MB.
RESUME_FORMAT = 2
_GAMES = "games.json"
_MOST = 2**62


class Checkpointer:
    """Every rank calls it, and only rank 0 writes."""

    def __init__(
        self, folder: RunFolder, algorithm: Algorithm, games: SelfPlay, clock: Clock
    ) -> None:
        self.folder, self._algorithm, self._games, self._clock = folder, algorithm, games, clock
        self.metrics = Metrics()
        self.saved_at = 0.0
        self.saved_steps: int | None = None

    def checkpoint(self) -> Checkpoint:
        options = self._games.tables[0].batch.setup.options
        settings = self._clock.settings
        return Checkpoint(
            self._algorithm.network, options, self._clock.steps, settings.seed, settings.start_from
        )

    def note(self, record: EvaluationRecord) -> None:
        """Its checkpoint is written by the next `save`."""
        self._clock.evaluations.append(record)
        if self._clock.settings.past_selves:
            self._games.league.add(str(self.folder.checkpoint(record.steps)))

    def save(self) -> None:
        clock, everyone = self._clock, distributed.gathered(self._games.to_json())
        if distributed.rank() == 0:
            header = {
                "format": RESUME_FORMAT,
                "updates": self._algorithm.updater.updates,
                **{
                    key: getattr(clock, key)
                    for key in ("steps", "iteration", "seconds", "progress")
                },
                "milestones": [dataclasses.asdict(record) for record in clock.evaluations],
            }
            games = torch.frombuffer(bytearray(json.dumps(everyone).encode()), dtype=torch.uint8)
            self.metrics.save(
                self.folder.metrics
            )  # Rows ahead of the state are dropped on resuming.
            write_whole(
                self.folder.resume, encode_tensors(self._tensors() | {_GAMES: games}, header)
            )
            self._write_checkpoints()
        self.saved_at, self.saved_steps = clock.seconds, clock.steps
        distributed.gathered(None)  # The others may now load those checkpoints as opponents.

    def _write_checkpoints(self) -> None:
        """`latest` comes last, so it shows whether the others were written."""
        clock, content = self._clock, checkpoint_bytes(self.checkpoint())
        if clock.evaluations and (newest := clock.evaluations[-1]).steps == clock.steps:
            self.folder.checkpoint(clock.steps).parent.mkdir(exist_ok=True)
            write_whole(self.folder.checkpoint(clock.steps), content)
            if newest.win_rate >= max(record.win_rate for record in clock.evaluations):
                write_whole(self.folder.best, content)
        write_whole(self.folder.latest, content)

    def _tensors(self) -> dict[str, torch.Tensor]:
        """The live ones, so that restoring can copy into them."""
        weights = self._algorithm.network.state_dict()
        return {f"network.{k}": v for k, v in weights.items()} | self._algorithm.updater.tensors()

    def restore(self) -> None:
        tensors, header = read_tensors(self.folder.resume, "resume state", RESUME_FORMAT)
        everyone = _games_of_ranks(header, tensors)
        self._algorithm.updater.wind_forward(header.integer("updates", 0, _MOST))
        live = self._tensors()
        check_weights(header, tensors, live)
        for name, tensor in live.items():
            tensor.copy_(tensors[name])
        clock, stored = self._clock, _clock_of(header, self._clock.settings)
        clock.steps, clock.iteration = stored.steps, stored.iteration
        clock.seconds, clock.progress = stored.seconds, stored.progress
        for record in stored.evaluations:
            self.note(record)
        if has_new_budget := self.folder.has_other_budget(clock.settings):
            clock.take_new_budget()
        if not clock.is_spent:
            self.metrics = metrics_of(self.folder, clock).up_to(clock.steps)
        self._games.restore(Document(everyone[distributed.rank()], header.path("ranks")))
        self._check_checkpoints()
        self.saved_at, self.saved_steps = self._clock.seconds, self._clock.steps
        if distributed.rank() == 0 and self._latest_steps() < self._clock.steps:
            self._write_checkpoints()
        distributed.gathered(None)
        if has_new_budget and not clock.is_spent:
            self.save()  # First, or a kill would leave a finished state beside the new budget.
            if distributed.rank() == 0:
                self.folder.write_budget(clock.settings)

    def _check_checkpoints(self) -> None:
        folder, clock = self.folder, self._clock
        newest = folder.checkpoint(clock.steps)
        # The first release wrote a checkpoint before its resume state, so one may be ahead.
        if sum(path.name > newest.name for path in checkpoints_of_run(folder.path)) > 1:
            raise InputError(f"{folder.resume} is older than the checkpoints; {folder.way_on}")
        needed = clock.settings.past_selves and clock.settings.league and not clock.is_spent
        for path in (folder.checkpoint(record.steps) for record in clock.evaluations):
            is_owed = path == newest and self._latest_steps() < clock.steps
            if needed and not path.exists() and not is_owed:
                raise InputError(f"the league needs {path}, which is missing; {folder.way_on}")

    def _latest_steps(self) -> int:
        try:
            return read_tensors(self.folder.latest, "checkpoint", _MOST)[1].integer(
                "steps", 0, _MOST
            )
        except InputError:
            return -1


def read_clock(folder: RunFolder, settings: Settings) -> Clock:
    """As of the last save."""
    return _clock_of(read_tensors(folder.resume, "resume state", RESUME_FORMAT)[1], settings)


def _clock_of(header: Document, settings: Settings) -> Clock:
    def number(document: Document, key: str) -> float:
        return real_number(document.path(key), document.get(key), 0, 1e12)

    clock = Clock(settings)
    clock.steps, clock.iteration = (header.integer(k, 0, _MOST) for k in ("steps", "iteration"))
    clock.seconds, clock.progress = number(header, "seconds"), number(header, "progress")
    opponents = settings.evaluation_opponents if settings.evaluation_games else []
    for fields in header.entries("milestones", 0, 100_000):
        entry = Document(fields, header.path("milestones"))
        win_rate, steps = number(entry, "win_rate"), entry.integer("steps", 0, _MOST)
        rates = dict.fromkeys(opponents[:1], win_rate)
        rates |= {name: number(entry.part("win_rates"), name) for name in opponents[1:]}
        clock.evaluations.append(EvaluationRecord(steps, number(entry, "seconds"), win_rate, rates))
    return clock


def metrics_of(folder: RunFolder, clock: Clock) -> Metrics:
    """A folder without the file still has its evaluations."""
    if folder.metrics.exists():
        return Metrics.load(folder.metrics)
    metrics = Metrics()
    for record in clock.evaluations:
        rates = {win_rate_column(name): rate for name, rate in record.win_rates.items()}
        metrics.write({"seconds": record.seconds, **rates}, {}, record.steps)
    return metrics


def _games_of_ranks(header: Document, tensors: dict[str, torch.Tensor]) -> list[Any]:
    stored = header
    if header.get("format") > 1:
        header.require(_GAMES in tensors, "it has no games in progress")
        text = tensors.pop(_GAMES).view(torch.uint8).numpy().tobytes()
        stored = Document({"ranks": parse_json(text, header.name)}, header.name)
    everyone = stored.entries("ranks", 1, 100_000)
    header.require(
        len(everyone) == distributed.world_size(),
        f"resume it with {len(everyone)} ranks, as it began",
    )
    return everyone
