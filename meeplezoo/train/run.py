"""`train`: from settings to a run folder."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, printable_lines, shown
from meeplezoo.core.system.files import PathLike
from meeplezoo.core.system.limits import keep_freed_memory
from meeplezoo.core.system.waits import collector_paused
from meeplezoo.models.devices import checked_device, torch_threads
from meeplezoo.models.export import NetworkModel
from meeplezoo.models.run_files import runs_of_seeds
from meeplezoo.train import distributed
from meeplezoo.train.build_algorithm import build_algorithm
from meeplezoo.train.clock import Clock, EvaluationRecord, callers_generators_kept
from meeplezoo.train.loop import Loop
from meeplezoo.train.monitoring.callbacks import Callbacks, checked_callbacks
from meeplezoo.train.monitoring.diagnosis import diagnosis
from meeplezoo.train.monitoring.monitor import Monitor
from meeplezoo.train.monitoring.rough_rating import RoughScale
from meeplezoo.train.plan import Layers, Plan, layers_of, plan_new_run, plan_resumed_run
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.signals import StopRequests, stop_requests
from meeplezoo.train.storage.checkpointer import Checkpointer
from meeplezoo.train.storage.folder import RunFolder
from meeplezoo.train.storage.provenance import add_launch

# By process, since a forked child would inherit a lock that no thread of its own holds.
_training: dict[int, Any] = {}


@dataclass(frozen=True)
class Run:
    """What `train` returns. It stands for its folder wherever an agent or a path is asked for."""

    #: The run folder.
    folder: Path
    #: False if it was stopped early; `resume=True` goes on from there.
    finished: bool
    #: The decisions played, those of a rollout that a callback cut short included.
    steps: int
    #: The time trained so far.
    seconds: float
    #: For each checkpoint: its `steps`, `seconds` and `win_rate`.
    milestones: list[EvaluationRecord]
    #: A `MaskablePPO` around the trained network.
    model: NetworkModel
    #: The game's name, with its version.
    game: str
    #: All of them, defaults included.
    settings: Settings
    #: The decisions that it had been trained on before this call.
    resumed_at: int
    #: Empty, or a sentence that says why a finished run seems to have failed, and what to try.
    diagnosis: str = ""

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def __repr__(self) -> str:
        outcome = "finished" if self.finished else "stopped"
        if self.finished and self.steps == self.resumed_at:
            outcome = "nothing to do: it had already finished"
        text = f"{self.folder}: {outcome} after {self.steps:,} decisions in {self.seconds:.0f} s"
        if self.milestones and (rates := self.milestones[-1].win_rates):
            wins = (f"{rate:.0%} of its games against {name}" for name, rate in rates.items())
            how = "" if self.model.network.has_policy else ", without its search,"
            text += f"\nIts last checkpoint{how} won {', and '.join(wins)}."
        return printable_lines(f"{text}\n{self.diagnosis}" if self.diagnosis else text)


@dataclass(frozen=True)
class Launch:
    """What one call asks of one run."""

    game: str | Rules
    folder: RunFolder
    asked: Layers
    resume: bool
    callback: Any = None
    progress_bar: bool = True
    #: For a new run. They win over every other default.
    defaults: dict[str, Any] = field(default_factory=dict)
    #: Rank 0 stores the request inside this context, once nothing can refuse the run any more.
    storing: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext


def train(
    game: str | Rules,
    out: PathLike,
    *,
    config: PathLike | None = None,
    resume: bool | str = False,
    callback: Any = None,
    progress_bar: bool = True,
    **settings: Any,
) -> Run:
    """Train an agent by self-play. Ctrl-C and schedulers' signals save the run and end it early.

    :param out: the run folder. It must be new or empty, unless `resume` is set.
    :param resume: go on with that run. A larger `steps` or `minutes` extends it, finished or not.
        "auto" starts the run if it is not there yet.
    :param config: a TOML file of settings.
    :param callback: a Stable-Baselines3 callback or function, or a list of them.
    :param settings: any of `Settings`. They win over the file, which wins over the game's defaults.
    :raises InputError: for a bad setting, a folder in use, or a run that cannot be resumed.
    :raises DivergedError: if a weight becomes infinite or NaN.
    """
    folder, asked = RunFolder(out), layers_of(config, settings)
    goes_on = resumes_single_run(resume, folder)
    return train_in(Launch(game, folder, asked, goes_on, callback, progress_bar))


def resumes(resume: bool | str, has_begun: bool) -> bool:
    if isinstance(resume, str) and resume != "auto":
        raise InputError(f"resume must be True, False or 'auto', not {shown(resume)}")
    return has_begun if resume == "auto" else bool(resume)


def resumes_single_run(resume: bool | str, folder: RunFolder) -> bool:
    if resume and (runs := list(runs_of_seeds(folder.path).values())):
        raise InputError(
            f"{folder.path} holds a run for each seed: use train_seeds, or name {runs[0]}"
        )
    return resumes(resume, folder.settings.exists())


def train_in(launch: Launch) -> Run:
    with _alone_in_process(), stop_requests() as stop:
        callbacks = checked_callbacks(launch.callback)
        if launch.resume:
            plan = plan_resumed_run(launch.game, launch.folder, launch.asked)
        else:
            plan = plan_new_run(launch.game, launch.folder, launch.asked, launch.defaults)
        return _run_training(launch, plan, callbacks, stop)


@contextlib.contextmanager
def _alone_in_process() -> Iterator[None]:
    lock = _training.setdefault(os.getpid(), threading.RLock())
    if not lock.acquire(blocking=False):
        raise InputError(
            "another thread is training, and the two runs would draw from the same random "
            "generators. Use processes to train side by side: with Optuna, n_jobs=1 in each"
        )
    try:
        yield
    finally:
        lock.release()


def _run_training(launch: Launch, plan: Plan, user_callbacks: list[Any], stop: StopRequests) -> Run:
    settings, folder = plan.settings, launch.folder
    device, threads = checked_device(settings.device), distributed.threads_of_rank(settings.threads)
    keep_freed_memory()
    with contextlib.ExitStack() as held:
        held.enter_context(torch_threads(threads))
        held.enter_context(callers_generators_kept(device))

        # Whatever can refuse the settings comes before the folder is made.
        opponents = plan.agents.made("evaluate_against", str(device), best_move=True)
        held.enter_context(distributed.joined(device))
        with collector_paused():
            algorithm, games = build_algorithm(plan, device, threads)
        clock, scale = Clock(settings), RoughScale.of(games.tables[0].batch.setup)
        checkpointer = Checkpointer(folder, algorithm, games, clock)
        # This also shows that every rank has seen the folder before the first writes to it.
        if len(set(distributed.gathered(plan.agents.hashes()))) > 1:
            raise InputError("the ranks found different agents under the same names")

        if leads := distributed.rank() == 0:
            held.enter_context(folder.locked())
        if launch.resume and folder.has_resume_state():
            checkpointer.restore()
        if leads:
            with launch.storing():
                _store_request(launch, plan, clock)
            checkpointer.note_stored_request()

        model = NetworkModel.around(checkpointer.checkpoint(), **settings.for_stable_baselines())
        metrics, resumed_at = checkpointer.metrics, clock.steps
        if not clock.is_spent:
            if leads:
                folder.remove_drafts()
                add_launch(folder.provenance, clock.steps, device, threads)
            monitor = held.enter_context(
                Monitor(folder, games, clock, opponents, scale, metrics, launch.progress_bar)
            )
            model.set_logger(monitor.logger)
            callbacks = Callbacks(user_callbacks, model, games)
            Loop(algorithm, games, clock, callbacks, monitor, checkpointer, stop).run()
    algorithm.network.eval()
    return Run(
        folder=folder.path,
        finished=clock.is_spent,
        steps=model.num_timesteps,
        seconds=clock.seconds,
        milestones=clock.evaluations,
        model=model,
        game=plan.rules.name,
        settings=settings,
        resumed_at=resumed_at,
        diagnosis=diagnosis(metrics.rows, scale.ladder, settings) if clock.is_spent else "",
    )


def _store_request(launch: Launch, plan: Plan, clock: Clock) -> None:
    """The settings come first, and say where the files are in case their copies fail."""
    folder = launch.folder
    if not launch.resume:
        folder.require_unused()
        folder.write_request(plan.request())
    elif folder.has_other_budget(plan.settings):
        folder.write_budget(plan.settings)
    if not clock.is_spent:
        plan.agents.keep_in(folder)
    if plan.starts and not folder.starts.exists():
        plan.starts.save(folder.starts)
