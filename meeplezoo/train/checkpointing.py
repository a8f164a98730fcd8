"""Saving a run, and resuming it.

All that resuming needs is one file, so it is always of one moment. That file is written first and
the checkpoints after it, so a resumed run has only to add to its folder, and never deletes.
"""

import dataclasses
import functools
import json
import zlib
from typing import Any

import numpy as np
import torch

from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError, real_number
from meeplezoo.core.system.files import parse_json, write_whole
from meeplezoo.core.system.terminal import remark
from meeplezoo.models.checkpoint import Checkpoint, check_weights, checkpoint_bytes
from meeplezoo.models.shipped import checkpoints_of_run
from meeplezoo.models.tensors import encode_tensors, read_tensors
from meeplezoo.train import distributed
from meeplezoo.train.clock import Clock, EvaluationRecord
from meeplezoo.train.fingerprints import are_alike, file_digest, network_outputs, rules_digest
from meeplezoo.train.folder import RunFolder, budget_of
from meeplezoo.train.learners import Learner, own_state
from meeplezoo.train.metrics import Metrics, win_rate_column
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings

#: In format 1 the games in progress are in the header, which safetensors limits to 100 MB.
#: Format 3 adds an algorithm's own state, and format 4 the fingerprints.
RESUME_FORMAT = 4
#: The settings that may change from one launch of a run to the next.
FREE_ON_RESUME = ("threads", "device", "save_seconds", "steps", "minutes")
_GAMES, _METRICS, _OWN_STATE = "games.json", "metrics.csv", "own."
_MOST = 2**62
# A run with `minutes` ends within about one iteration of them.
_ITERATIONS_OF_SLACK = 4


class Checkpointer:
    """Every rank calls it, and only rank 0 writes."""

    def __init__(
        self, folder: RunFolder, algorithm: Learner, games: SelfPlay, clock: Clock
    ) -> None:
        self.folder, self._algorithm, self._games, self._clock = folder, algorithm, games, clock
        self.metrics = Metrics()
        self.saved_at = 0.0
        self.saved_steps: int | None = None
        self._settings_checksums: dict[str, int] = {}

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
        clock = self._clock
        everyone = distributed.gathered_by_first(self._games.to_json())
        own_states = distributed.gathered_by_first(own_state(self._algorithm).encode())
        if distributed.rank() == 0:
            self._write_metrics()  # First, since rows ahead of the state are dropped on resuming.
            extras = {
                f"{_OWN_STATE}{rank}.{part}": content
                for rank, parts in enumerate(own_states)
                for part, content in parts.items()
            }
            if clock.unwritten_metrics is not None:
                extras[_METRICS] = clock.unwritten_metrics
            header = self._header()
            contents = extras | {_GAMES: json.dumps(everyone).encode()}
            tensors = {name: _as_tensor(content) for name, content in contents.items()}
            write_whole(self.folder.resume, encode_tensors(self._tensors() | tensors, header))
            self._write_checkpoints()
        self.saved_at, self.saved_steps = clock.seconds, clock.steps
        distributed.gathered(None)  # The others may now load those checkpoints as opponents.

    def note_stored_settings(self) -> None:
        """Before training, so that a later launch can tell if the file was edited meanwhile."""
        self._settings_checksums = _checksums(self.folder.read_settings()[1])

    def _header(self) -> dict[str, Any]:
        clock = self._clock
        return {
            "format": RESUME_FORMAT,
            "fingerprints": self._digests,
            "outputs": self._network_outputs(),
            "updates": self._algorithm.updater.updates,
            "steps": clock.steps,
            "iteration": clock.iteration,
            "seconds": clock.seconds,
            "progress": clock.progress,
            "milestones": [dataclasses.asdict(record) for record in clock.evaluations],
            "owes_evaluation": clock.owes_evaluation,
            "budget": budget_of(clock.settings),
            "settings": self._settings_checksums,
        }

    @functools.cached_property
    def _digests(self) -> dict[str, str]:
        setups, settings = [t.batch.setup for t in self._games.tables], self._clock.settings
        opponents = [*settings.opponents, *settings.evaluation_opponents]
        return {
            "rules": rules_digest(setups, opponents, self._algorithm.network.hints),
            "starts": file_digest(self.folder.starts),
        }

    def _network_outputs(self) -> list[float]:
        return network_outputs(self._algorithm.network, self._games.tables[0].batch.setup)

    def _require_same_code(self, header: Document) -> None:
        network, stored = self._algorithm.network, header.part("fingerprints")
        changes = {
            "rules": f"the rules, observations or bots of {network.rules.name} have changed",
            "starts": f"{self.folder.starts} has changed",
        }
        found = [changes[k] for k, now in self._digests.items() if stored.get(k, now) != now]
        outputs = header.entries("outputs", 0, 100, [])
        if not found and outputs and not are_alike(outputs, self._network_outputs()):
            found.append(f"the code of the network {network.kind} has changed")
        if found:
            raise InputError(
                f"{found[0]} since the run was saved. Undo that, or else {self.folder.way_on}"
            )

    def _write_metrics(self) -> None:
        """Windows cannot replace a file that a spreadsheet has open."""
        clock, path = self._clock, self.folder.metrics
        try:
            self.metrics.save(path)
            clock.unwritten_metrics = None
        except PermissionError:
            if clock.unwritten_metrics is None:
                remark(
                    f"{path} cannot be replaced; is it open in another program? Nothing is lost: "
                    "the next save or --resume brings it up to date"
                )
            clock.unwritten_metrics = self.metrics.as_csv().encode()

    def _write_checkpoints(self) -> None:
        """`latest` comes last, so it shows whether the others were written."""
        clock, content = self._clock, checkpoint_bytes(self.checkpoint())
        if clock.is_evaluated:
            newest = clock.evaluations[-1]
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
        self._restore_clock(_clock_of(header, tensors, self._clock.settings))
        own_parts = _own_state_of_rank(tensors)
        self._algorithm.updater.wind_forward(header.integer("updates", 0, _MOST))
        live = self._tensors()
        check_weights(header, tensors, live)
        for name, tensor in live.items():
            tensor.copy_(tensors[name])
        own_state(self._algorithm).restore(own_parts, header.name)
        self._require_same_code(header)
        clock = self._clock
        is_behind = clock.unwritten_metrics is not None
        if is_behind or not clock.is_spent:
            self.metrics = metrics_of(self.folder, clock).up_to(clock.steps)
        self._games.restore(Document(everyone[distributed.rank()], header.path("ranks")))
        self._check_checkpoints()
        self.saved_at, self.saved_steps = clock.seconds, clock.steps
        distributed.gathered(None)  # Every rank has read what rank 0 may now write.
        if distributed.rank() == 0:
            if self._owes_checkpoints():
                self._write_checkpoints()
            if is_behind:
                self._write_metrics()
        distributed.gathered(None)

    def _restore_clock(self, stored: Clock) -> None:
        clock = self._clock
        clock.steps, clock.iteration = stored.steps, stored.iteration
        clock.seconds, clock.progress = stored.seconds, stored.progress
        clock.owes_evaluation = stored.owes_evaluation
        clock.unwritten_metrics = stored.unwritten_metrics
        for record in stored.evaluations:
            self.note(record)
        if self.folder.has_other_budget(clock.settings):
            clock.take_new_budget()

    def _owes_checkpoints(self) -> bool:
        """Whether the last launch was killed between the files of a save."""
        clock = self._clock
        lacks_newest = clock.is_evaluated and not self.folder.checkpoint(clock.steps).exists()
        return self._latest_steps() < clock.steps or (lacks_newest and not clock.is_spent)

    def _check_checkpoints(self) -> None:
        folder, clock = self.folder, self._clock
        newest = folder.checkpoint(clock.steps)
        # The first release wrote a checkpoint before its resume state, so one may be ahead.
        if sum(path.name > newest.name for path in checkpoints_of_run(folder.path)) > 1:
            raise InputError(f"{folder.resume} is older than the checkpoints; {folder.way_on}")
        needed = clock.settings.past_selves and clock.settings.league and not clock.is_spent
        for path in (folder.checkpoint(record.steps) for record in clock.evaluations):
            if needed and not path.exists() and path != newest:
                raise InputError(f"the league needs {path}, which is missing; {folder.way_on}")

    def _latest_steps(self) -> int:
        try:
            return read_tensors(self.folder.latest, "checkpoint", _MOST)[1].integer(
                "steps", 0, _MOST
            )
        except InputError:
            return -1


def read_clock(folder: RunFolder, settings: Settings) -> Clock:
    """As of the last save, with the progress measured against the budget of `settings`."""
    tensors, header = read_tensors(folder.resume, "resume state", RESUME_FORMAT)
    return _clock_of(header, tensors, settings)


def read_clock_to_resume(folder: RunFolder, settings: Settings) -> Clock:
    """Refuses a run whose `settings.json` no longer says how it was trained."""
    tensors, header = read_tensors(folder.resume, "resume state", RESUME_FORMAT)
    saved = header.part("settings")
    for name, checksum in _checksums(folder.read_settings()[1]).items():
        if saved.get(name, checksum) != checksum:
            raise InputError(
                f"{folder.settings} was edited: the run began with another {name}, and keeps that "
                f"when resumed. Undo the edit, or else {folder.way_on}"
            )
    return _clock_of(header, tensors, settings)


def _checksums(stored: dict[str, Any]) -> dict[str, int]:
    """Not the values, since a tile set would be large."""
    return {
        name: zlib.crc32(json.dumps(value, sort_keys=True).encode())
        for name, value in stored.items()
        if name not in FREE_ON_RESUME
    }


def _clock_of(header: Document, tensors: dict[str, torch.Tensor], settings: Settings) -> Clock:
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
    clock.owes_evaluation = header.flag("owes_evaluation")
    if _METRICS in tensors:
        clock.unwritten_metrics = _as_bytes(tensors.pop(_METRICS))
    if _had_other_budget(header, clock):
        clock.take_new_budget()
    return clock


def _had_other_budget(header: Document, clock: Clock) -> bool:
    """The first two releases stored no budget here, but the progress shows it."""
    settings = clock.settings
    if header.has("budget"):
        return header.get("budget") != budget_of(settings)
    if settings.steps:
        return clock.progress != clock.steps / settings.steps
    budget = 60 * (settings.minutes or 0)
    if clock.progress < 1:
        return clock.progress != clock.seconds / budget
    slack = _ITERATIONS_OF_SLACK * clock.seconds / max(1, clock.iteration)
    return clock.seconds + slack < budget


def metrics_of(folder: RunFolder, clock: Clock) -> Metrics:
    """A folder without the file still has its evaluations."""
    if clock.unwritten_metrics is not None:
        return Metrics.parse(clock.unwritten_metrics, folder.resume)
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
        text = _as_bytes(tensors.pop(_GAMES))
        stored = Document({"ranks": parse_json(text, header.name)}, header.name)
    everyone = stored.entries("ranks", 1, 100_000)
    header.require(
        len(everyone) == distributed.world_size(),
        f"resume it with {len(everyone)} ranks, as it began",
    )
    return everyone


def _own_state_of_rank(tensors: dict[str, torch.Tensor]) -> dict[str, bytes]:
    """Takes every rank's out of `tensors`."""
    prefix = f"{_OWN_STATE}{distributed.rank()}."
    of_all = {name: tensors.pop(name) for name in list(tensors) if name.startswith(_OWN_STATE)}
    return {
        name.removeprefix(prefix): _as_bytes(tensor)
        for name, tensor in of_all.items()
        if name.startswith(prefix)
    }


def _as_tensor(content: bytes) -> torch.Tensor:
    return torch.from_numpy(np.frombuffer(content, np.uint8).copy())


def _as_bytes(tensor: torch.Tensor) -> bytes:
    return tensor.flatten().view(torch.uint8).numpy().tobytes()
