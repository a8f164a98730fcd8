"""`train`: from settings to a run folder, and the training loop."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from meeplezoo.agents import make_agent
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import DivergedError, InputError
from meeplezoo.core.files import PathLike
from meeplezoo.models.checkpoint import load_checkpoint
from meeplezoo.models.devices import checked_device, torch_threads
from meeplezoo.models.export import NetworkModel
from meeplezoo.models.shipped import runs_of_seeds
from meeplezoo.models.tensors import require_finite
from meeplezoo.train import assembly, choosing, distributed
from meeplezoo.train.algorithm import Algorithm
from meeplezoo.train.callbacks import Callbacks, checked_callbacks
from meeplezoo.train.checkpointing import Checkpointer
from meeplezoo.train.clock import (
    COLLECTING,
    MATCHMAKING,
    UPDATING,
    Clock,
    EvaluationRecord,
    callers_generators_kept,
)
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.monitor import Monitor
from meeplezoo.train.provenance import add_launch
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings, read_config
from meeplezoo.train.signals import stop_requests

_ITERATIONS_PER_OPPONENT = 8


@dataclass(frozen=True)
class Run:
    """It stands for its folder wherever an agent or a path is asked for."""

    folder: Path
    #: False if it was stopped early; `resume=True` goes on from there.
    finished: bool
    #: The decisions played, those of a rollout that a callback cut short included.
    steps: int
    seconds: float
    #: The evaluation record of each checkpoint.
    milestones: list[EvaluationRecord]
    #: A `MaskablePPO` around the trained network.
    model: NetworkModel
    #: With its version.
    game: str
    settings: Settings
    #: The decisions that it had been trained on before this call.
    resumed_at: int

    def __fspath__(self) -> str:
        return os.fspath(self.folder)


def train(
    game: str | Rules,
    out: PathLike,
    *,
    config: PathLike | None = None,
    resume: bool = False,
    callback: Any = None,
    progress_bar: bool = True,
    **settings: Any,
) -> Run:
    """Train an agent by self-play. Ctrl-C and SIGTERM save the run and end it early.

    :param out: the run folder. It must be new or empty, unless `resume` is set.
    :param resume: go on with that run. A larger `steps` or `minutes` extends it, finished or not.
    :param config: a TOML file of settings.
    :param callback: a Stable-Baselines3 callback or function, or a list of them.
    :param settings: any of `Settings`. They win over the file, which wins over the game's defaults.
    """
    if runs := list(runs_of_seeds(Path(out)).values()) if resume else []:
        raise InputError(f"{out} holds a run for each seed: use train_seeds, or name {runs[0]}")
    asked = [read_config(config) if config is not None else {}, settings]
    return train_in(game, RunFolder(out), asked, resume, callback, progress_bar)


def train_in(
    game: str | Rules,
    folder: RunFolder,
    asked: choosing.Layers,
    resume: bool,
    callback: Any,
    progress_bar: bool,
    on_accepted: Callable[[], None] = lambda: None,
) -> Run:
    """Rank 0 calls `on_accepted` once nothing can refuse the run any more."""
    theirs = checked_callbacks(callback)
    if resume:
        rules, chosen = choosing.for_resumed_run(game, folder, asked)
        is_unbegun = not folder.has_resume_state() and chosen.start_from
        start = load_checkpoint(str(chosen.start_from), rules) if is_unbegun else None
        starts = choosing.starts_of_resumed_run(folder, chosen)
    else:
        rules, chosen, start, starts = choosing.for_new_run(game, folder, asked)
    device, threads = checked_device(chosen.device), assembly.threads_of_rank(chosen)

    with (
        distributed.joined(device),
        torch_threads(threads),
        callers_generators_kept(device),
        contextlib.ExitStack() as held,
    ):
        # Whatever can refuse the settings comes before the folder is made.
        opponents = {
            name: make_agent(name, rules, True, str(device)) for name in chosen.evaluation_opponents
        }
        algorithm, games = assembly.assemble(rules, chosen, start, device, threads, starts)
        clock = Clock(chosen)
        checkpointer = Checkpointer(folder, algorithm, games, clock)
        distributed.gathered(None)  # Every rank has seen the folder before the first writes to it.
        if leads := distributed.rank() == 0:
            held.enter_context(folder.locked())
        if resume and folder.has_resume_state():
            checkpointer.restore()
        elif leads and not resume:
            folder.require_unused()
            folder.write_settings(rules.name, chosen)
        elif leads and folder.has_other_budget(chosen):
            folder.write_budget(chosen)
        if leads:
            if starts and not folder.starts.exists():
                starts.save(folder.starts)
            on_accepted()

        model, resumed_at = assembly.as_model(checkpointer.checkpoint(), chosen), clock.steps
        if not clock.is_spent:
            if leads:
                folder.remove_drafts()
                add_launch(folder.provenance, clock.steps, device, threads)
            monitor = Monitor(folder, games, clock, opponents, checkpointer.metrics, progress_bar)
            held.enter_context(monitor)
            model.set_logger(monitor.logger)
            callbacks = Callbacks(theirs, model, games)
            try:
                with stop_requests() as signals, callbacks.training(clock):
                    _loop(algorithm, games, clock, callbacks, monitor, checkpointer, signals)
            except (DivergedError, torch.linalg.LinAlgError) as error:
                raise _diverged(error, clock, checkpointer) from error
    algorithm.network.eval()
    return Run(
        *(folder.path, clock.is_spent, model.num_timesteps, clock.seconds, clock.evaluations),
        *(model, rules.name, chosen, resumed_at),
    )


def _loop(
    algorithm: Algorithm,
    games: SelfPlay,
    clock: Clock,
    callbacks: Callbacks,
    monitor: Monitor,
    checkpointer: Checkpointer,
    signals: list[int],
) -> None:
    settings, updater, stops = clock.settings, algorithm.updater, False
    clock.start()
    while not (clock.is_spent or stops):
        # Collect.
        if clock.iteration % _ITERATIONS_PER_OPPONENT == 0:
            games.league.pick(clock.random(MATCHMAKING))
        games.mark()
        callbacks.on_rollout_start(clock)
        clock.seed_globals(COLLECTING)
        if not all(distributed.gathered(algorithm.collect(clock, callbacks.on_step))):
            games.rewind()  # A resumed run plays this rollout again, whole.
            checkpointer.save()
            return
        callbacks.on_rollout_end()

        # Update.
        clock.seed_globals(UPDATING)
        figures = algorithm.update(clock)
        figures |= {
            "learning_rate": updater.learning_rate(clock.annealed),
            "n_updates": updater.updates,
        }
        distributed.average_statistics(algorithm.network)
        require_finite(algorithm.network.state_dict())
        clock.tick(settings.rollout * len(games) * distributed.world_size())

        # Log, evaluate and save.
        monitor.log(figures)
        if evaluates := clock.is_evaluation_due:
            checkpointer.note(monitor.evaluate(algorithm.agent()))
        stops = any(distributed.gathered(bool(signals)))
        if evaluates or stops or clock.seconds - checkpointer.saved_at >= settings.save_seconds:
            checkpointer.save()


def _diverged(cause: Exception, clock: Clock, checkpointer: Checkpointer) -> DivergedError:
    kept = "nothing had been saved yet"
    if checkpointer.saved_steps is not None:
        kept = f"{checkpointer.folder.path} keeps its save of {checkpointer.saved_steps:,}"
    return DivergedError(
        f"training diverged after {clock.steps:,} decisions ({str(cause).splitlines()[0]}); "
        f"{kept}. A lower learning_rate may help"
    )
