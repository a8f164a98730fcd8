"""The training loop: collect, update, log, evaluate and save."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from meeplezoo.core.errors import DivergedError, InputError, shown
from meeplezoo.models.tensors import require_finite
from meeplezoo.train import distributed
from meeplezoo.train.algorithm import Algorithm
from meeplezoo.train.build_algorithm import sizes_in_words
from meeplezoo.train.clock import ACTING, COLLECTING, MATCHMAKING, SHUFFLING, UPDATING, Clock
from meeplezoo.train.monitoring.callbacks import Callbacks
from meeplezoo.train.monitoring.monitor import Monitor
from meeplezoo.train.self_play import Episode, SelfPlay
from meeplezoo.train.signals import StopRequests
from meeplezoo.train.storage.checkpointer import Checkpointer

_ITERATIONS_PER_OPPONENT = 8


class _GivenUp(BaseException):
    """Ends a rollout half way. An algorithm's own `except Exception` lets it pass."""


@dataclass
class Loop:
    algorithm: Algorithm
    games: SelfPlay
    clock: Clock
    callbacks: Callbacks
    monitor: Monitor
    checkpointer: Checkpointer
    stop: StopRequests

    def run(self) -> None:
        """Until the budget is spent, or a signal or a callback stops it."""
        try:
            with self.stop.while_training(), self.callbacks.training(self.clock):
                self._repeat()
        except (DivergedError, torch.linalg.LinAlgError) as error:
            raise DivergedError(
                f"training diverged after {self.clock.steps:,} decisions "
                f"({str(error).splitlines()[0]}); {self._kept()}. A lower learning_rate may help"
            ) from error
        except RuntimeError as error:
            if not _is_out_of_memory(error):
                raise
            sizes = sizes_in_words(self.clock.settings)
            raise MemoryError(f"there is not enough memory for {sizes}; {self._kept()}") from error

    def _repeat(self) -> None:
        clock, checkpointer = self.clock, self.checkpointer
        if self.monitor.is_rating_due:
            self.monitor.rate(self.algorithm.evaluation_agent(), self.stop)
        clock.start()
        stops = self._is_asked_to_stop()
        while not (clock.is_spent or stops):
            if not clock.owes_evaluation:
                if not self._collect():
                    self.games.rewind()  # A resumed run plays this rollout again, whole.
                    checkpointer.save()
                    return
                self._update()
            if evaluates := clock.owes_evaluation:
                self._evaluate()
            elif self.monitor.is_rating_due:
                self.monitor.rate(self.algorithm.evaluation_agent(), self.stop)
            stops = self._is_asked_to_stop()
            is_save_due = clock.seconds - checkpointer.saved_at >= clock.settings.save_seconds
            if evaluates or stops or is_save_due:
                checkpointer.save()

    def _is_asked_to_stop(self) -> bool:
        """On any rank, since a signal may reach one alone."""
        return any(distributed.gathered(self.stop.is_asked or self.callbacks.asks_to_stop))

    def _collect(self) -> bool:
        """False if the rollout was given up, on any rank."""
        algorithm, clock, is_whole = self.algorithm, self.clock, True
        if clock.iteration % _ITERATIONS_PER_OPPONENT == 0:
            self.games.league.pick(clock.random(MATCHMAKING))
        self.callbacks.on_rollout_start(clock)
        clock.seed_globals(COLLECTING)
        algorithm.random, algorithm.progress = clock.random(ACTING), clock.annealed
        algorithm.network.eval()
        try:
            with self.games.rollout(self._on_step):
                algorithm.collect()
        except _GivenUp:
            is_whole = False
        if is_whole := all(distributed.gathered(is_whole)):
            self.callbacks.on_rollout_end()
        return is_whole

    def _on_step(self, report: Callable[[], dict[str, Any]], episodes: list[Episode]) -> None:
        goes_on = self.callbacks.on_step(report, episodes) and not self.stop.is_overdue
        # A subclass may have added something saved, which half a rollout has changed.
        if not goes_on and self.algorithm.can_replay_rollout and not self.algorithm.saved:
            raise _GivenUp

    def _update(self) -> None:
        algorithm, clock, updater = self.algorithm, self.clock, self.algorithm._updater
        clock.seed_globals(UPDATING)
        algorithm.random = clock.random(SHUFFLING)
        algorithm.network.train()
        figures = _figures(algorithm, algorithm.update())
        figures["learning_rate"] = updater.learning_rate(clock.annealed)
        figures["n_updates"] = updater.updates
        distributed.make_equal(algorithm.network)
        require_finite(algorithm.network.state_dict())
        clock.tick(sum(distributed.gathered(self.games.decisions)))
        self.callbacks.show_progress(clock)
        self.monitor.log(figures)

    def _evaluate(self) -> None:
        """One that is cut short stays owed, and a resumed run begins with it."""
        if record := self.monitor.evaluate(self.algorithm.evaluation_agent(), self.stop):
            self.checkpointer.note(record)
            self.clock.owes_evaluation = False

    def _kept(self) -> str:
        steps, path = self.checkpointer.saved_steps, self.checkpointer.folder.path
        return (
            "nothing had been saved yet" if steps is None else f"{path} keeps its save of {steps:,}"
        )


def _figures(algorithm: Algorithm, returned: Any) -> dict[str, float]:
    """The means of what the algorithm logged in this iteration, and what its update returned."""
    figures = {name: torch.stack(each).float().mean() for name, each in algorithm._logged.items()}
    algorithm._logged.clear()
    try:
        figures.update(returned or {})
        return {
            name: float(each.detach() if torch.is_tensor(each) else each)
            for name, each in figures.items()
        }
    except (AttributeError, TypeError, ValueError, RuntimeError):
        name = algorithm.settings.algorithm
        raise InputError(
            f"the update of {name} must return a dict of numbers, not {shown(returned)}"
        ) from None


def _is_out_of_memory(error: RuntimeError) -> bool:
    """Torch has a class for it on a GPU, and only a message on the CPU."""
    return isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)
