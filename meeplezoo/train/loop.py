"""The training loop: collect, update, log, evaluate and save."""

from dataclasses import dataclass
from typing import Any

import torch

from meeplezoo.core.errors import DivergedError
from meeplezoo.models.tensors import require_finite
from meeplezoo.train import distributed
from meeplezoo.train.assembly import sizes_in_words
from meeplezoo.train.callbacks import Callbacks
from meeplezoo.train.checkpointing import Checkpointer
from meeplezoo.train.clock import COLLECTING, MATCHMAKING, UPDATING, Clock
from meeplezoo.train.learners import Learner
from meeplezoo.train.monitor import Monitor
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.signals import StopRequests

_ITERATIONS_PER_OPPONENT = 8


@dataclass
class Loop:
    learner: Learner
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
            self.monitor.rate(self.learner.agent(), self.stop)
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
                self.monitor.rate(self.learner.agent(), self.stop)
            stops = self._is_asked_to_stop()
            is_save_due = clock.seconds - checkpointer.saved_at >= clock.settings.save_seconds
            if evaluates or stops or is_save_due:
                checkpointer.save()

    def _is_asked_to_stop(self) -> bool:
        """On any rank, since a signal may reach one alone."""
        return any(distributed.gathered(self.stop.is_asked or self.callbacks.asks_to_stop))

    def _collect(self) -> bool:
        def on_step(report: dict[str, Any]) -> bool:
            return self.callbacks.on_step(report) and not self.stop.is_overdue

        if self.clock.iteration % _ITERATIONS_PER_OPPONENT == 0:
            self.games.league.pick(self.clock.random(MATCHMAKING))
        self.games.mark()
        self.callbacks.on_rollout_start(self.clock)
        self.clock.seed_globals(COLLECTING)
        if is_whole := all(distributed.gathered(self.learner.collect(self.clock, on_step))):
            self.callbacks.on_rollout_end()
        return is_whole

    def _update(self) -> None:
        clock, updater = self.clock, self.learner.updater
        clock.seed_globals(UPDATING)
        figures = self.learner.update(clock)
        figures["learning_rate"] = updater.learning_rate(clock.annealed)
        figures["n_updates"] = updater.updates
        distributed.make_equal(self.learner.network)
        require_finite(self.learner.network.state_dict())
        clock.tick(sum(distributed.gathered(self.games.decisions)))
        self.callbacks.show_progress(clock)
        self.monitor.log(figures)

    def _evaluate(self) -> None:
        """One that is cut short stays owed, and a resumed run begins with it."""
        if record := self.monitor.evaluate(self.learner.agent(), self.stop):
            self.checkpointer.note(record)
            self.clock.owes_evaluation = False

    def _kept(self) -> str:
        steps, path = self.checkpointer.saved_steps, self.checkpointer.folder.path
        return (
            "nothing had been saved yet" if steps is None else f"{path} keeps its save of {steps:,}"
        )


def _is_out_of_memory(error: RuntimeError) -> bool:
    """Torch has a class for it on a GPU, and only a message on the CPU."""
    return isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)
