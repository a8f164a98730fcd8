"""Saving a run, and restoring it.

`resume.state` is written first and the checkpoints after it, so a resumed run has only to add to
its folder, and never deletes.
"""

import functools

import torch

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.files import write_whole
from meeplezoo.core.system.limits import require_memory
from meeplezoo.core.system.terminal import remark
from meeplezoo.models.checkpoint import Checkpoint, check_weights, checkpoint_bytes, load_checkpoint
from meeplezoo.models.run_files import checkpoints_of_run
from meeplezoo.models.tensors import MAX_BYTES
from meeplezoo.train import distributed
from meeplezoo.train.algorithm import Algorithm
from meeplezoo.train.clock import Clock, EvaluationRecord
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.storage import fingerprints
from meeplezoo.train.storage.folder import RunFolder, budget_of
from meeplezoo.train.storage.metrics import Metrics
from meeplezoo.train.storage.own_state import OwnState
from meeplezoo.train.storage.resume_state import Header, ResumeState, metrics_of, settings_checksums

# The state itself, and its copies on the way into the file.
_COPIES_WHILE_SAVING = 6


class Checkpointer:
    """Every rank calls it, and only rank 0 writes."""

    def __init__(
        self, folder: RunFolder, algorithm: Algorithm, games: SelfPlay, clock: Clock
    ) -> None:
        self.folder, self._algorithm, self._games, self._clock = folder, algorithm, games, clock
        self._setups = [table.batch.setup for table in games.tables]
        self._own_state = OwnState(algorithm, algorithm.saved, algorithm.device)
        self._require_room_for_own_state()
        self.metrics = Metrics()
        self.saved_at = 0.0
        self.saved_steps: int | None = None
        self._settings_checksums: dict[str, int] = {}
        self._unwritten_metrics: bytes | None = None

    def _require_room_for_own_state(self) -> None:
        size = self._own_state.size() * distributed.world_size()
        names = ", ".join(self._algorithm.saved)
        what = f"the saved state of {self._clock.settings.algorithm} ({names})"
        if size > MAX_BYTES:
            raise InputError(
                f"{what} takes {size / 2**30:.1f} GiB, and a save is limited to {MAX_BYTES >> 30}"
            )
        require_memory(_COPIES_WHILE_SAVING * size, what)

    def checkpoint(self) -> Checkpoint:
        settings, options = self._clock.settings, self._setups[0].options
        return Checkpoint(
            self._algorithm.network, options, self._clock.steps, settings.seed, settings.start_from
        )

    def note(self, record: EvaluationRecord) -> None:
        """Its checkpoint is written by the next `save`."""
        self._clock.evaluations.append(record)
        self._join_league(record)

    def _join_league(self, record: EvaluationRecord) -> None:
        if self._clock.settings.past_selves:
            self._games.league.add(str(self.folder.checkpoint(record.steps)))

    def note_stored_request(self) -> None:
        """Before training, so that a later launch can tell what has changed meanwhile."""
        self._settings_checksums = settings_checksums(self.folder.read_request().settings)
        _ = self._fingerprints

    def save(self) -> None:
        clock = self._clock
        games = distributed.gathered_by_first(self._games.to_json())
        own_states = distributed.gathered_by_first(self._own_state.encode())
        if distributed.rank() == 0:
            self._write_metrics()  # First, since rows ahead of the state are dropped on resuming.
            tensors, metrics = self._tensors(), self._unwritten_metrics
            state = ResumeState(self._header(), tensors, games, own_states, metrics)
            state.write(self.folder.resume)
            self._write_checkpoints()
        self.saved_at, self.saved_steps = clock.seconds, clock.steps
        distributed.wait_for_all()  # The others may now load those checkpoints as opponents.

    def _header(self) -> Header:
        clock = self._clock
        return Header(
            updates=self._algorithm._updater.updates,
            steps=clock.steps,
            iteration=clock.iteration,
            seconds=clock.seconds,
            progress=clock.progress,
            milestones=clock.evaluations,
            owes_evaluation=clock.owes_evaluation,
            budget=budget_of(clock.settings),
            settings=self._settings_checksums,
            fingerprints=self._fingerprints,
            outputs=fingerprints.network_outputs(self._algorithm.network, self._setups[0]),
        )

    @functools.cached_property
    def _fingerprints(self) -> dict[str, str]:
        settings, form = self._clock.settings, self._algorithm.network.form
        opponents = [*settings.opponents, *settings.evaluation_opponents]
        return {
            "rules": fingerprints.rules_digest(self._setups, opponents, form),
            "starts": fingerprints.file_digest(self.folder.starts),
        }

    def _tensors(self) -> dict[str, torch.Tensor]:
        """The live ones, so that restoring can copy into them."""
        weights = self._algorithm.network.state_dict()
        return {f"network.{k}": v for k, v in weights.items()} | self._algorithm._updater.tensors()

    def _write_metrics(self) -> None:
        """Windows cannot replace a file that a spreadsheet has open."""
        path = self.folder.metrics
        try:
            self.metrics.save(path)
            self._unwritten_metrics = None
        except PermissionError:
            if self._unwritten_metrics is None:
                remark(
                    f"{path} cannot be replaced; is it open in another program? Nothing is lost: "
                    "the next save or --resume brings it up to date"
                )
            self._unwritten_metrics = self.metrics.as_csv().encode()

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

    def restore(self) -> None:
        folder, clock, rank = self.folder, self._clock, distributed.rank()
        state, source = ResumeState.read(folder.resume, clock.settings), str(folder.resume)
        if len(state.games) != distributed.world_size():
            raise InputError(f"{source}: resume it with {len(state.games)} ranks, as it began")
        vars(clock).update(vars(state.clock(clock.settings)))
        for record in clock.evaluations:
            self._join_league(record)
        self._algorithm._updater.wind_forward(state.header.updates)
        live = self._tensors()
        check_weights(source, state.tensors, live)
        for name, tensor in live.items():
            tensor.copy_(state.tensors[name])
        self._own_state.restore(state.own_states[rank], source)
        self._require_same_code(state.header)
        self._unwritten_metrics = state.unwritten_metrics
        if state.unwritten_metrics is not None or not clock.is_spent:
            self.metrics = metrics_of(folder, state).up_to(clock.steps)
        self._games.restore(state.games[rank], source)
        self._check_checkpoints()
        self.saved_at, self.saved_steps = clock.seconds, clock.steps
        distributed.wait_for_all()  # Every rank has read what rank 0 may now write.
        if rank == 0 and self._owes_checkpoints():
            self._write_checkpoints()
        if rank == 0 and state.unwritten_metrics is not None:
            self._write_metrics()
        distributed.wait_for_all()

    def _require_same_code(self, saved: Header) -> None:
        network = self._algorithm.network
        complaints = {
            "rules": f"the rules, observations or bots of {network.rules.name} have changed",
            "starts": f"{self.folder.starts} has changed",
        }
        changes = [
            complaints[name]
            for name, now in self._fingerprints.items()
            if saved.fingerprints.get(name, now) != now
        ]
        outputs = fingerprints.network_outputs(network, self._setups[0])
        if saved.outputs and not fingerprints.are_alike(saved.outputs, outputs):
            changes.append(f"the code of the network {network.kind} has changed")
        if changes:
            raise InputError(
                f"{changes[0]} since the run was saved. Undo that, or else {self.folder.way_on}"
            )

    def _owes_checkpoints(self) -> bool:
        """Whether the last launch was killed between the files of a save."""
        clock = self._clock
        lacks_newest = clock.is_evaluated and not self.folder.checkpoint(clock.steps).exists()
        try:
            is_behind = (
                load_checkpoint(self.folder.latest, self._setups[0].rules).steps < clock.steps
            )
        except InputError:
            is_behind = True
        return is_behind or (lacks_newest and not clock.is_spent)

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
