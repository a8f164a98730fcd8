"""How far a run has come."""

import contextlib
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from stable_baselines3.common.utils import set_random_seed

from meeplezoo.core.system.schema import Amount, Count
from meeplezoo.train import distributed
from meeplezoo.train.settings.common import Settings

#: What an iteration draws random numbers for.
ACTING, SHUFFLING, MATCHMAKING, COLLECTING, UPDATING, EVALUATING = range(6)


@dataclass
class EvaluationRecord:
    steps: Count
    seconds: Amount
    #: Against `evaluate_against`, on seeds from the training range.
    win_rate: Amount
    #: By opponent. `win_rate` is the first's.
    win_rates: dict[str, Amount] = field(default_factory=dict)


@dataclass
class Clock:
    settings: Settings
    steps: int = 0
    iteration: int = 0
    seconds: float = 0.0
    #: The share of the budget that is spent.
    progress: float = 0.0
    evaluations: list[EvaluationRecord] = field(default_factory=list)
    #: True from the update that reaches a checkpoint until its evaluation is complete.
    owes_evaluation: bool = False
    #: Whether the budget is another than at the last save.
    has_new_budget: bool = False
    _ticked: float = 0.0
    _usual_lap: float = 0.0

    @property
    def is_spent(self) -> bool:
        return self.progress >= 1 and not self.owes_evaluation

    @property
    def annealed(self) -> float:
        """How far every schedule has fallen, from 0 to 1."""
        return 0.0 if self.settings.schedule == "constant" else self.progress

    @property
    def is_evaluated(self) -> bool:
        """Whether the network, as it stands, is the newest checkpoint."""
        return bool(self.evaluations) and self.evaluations[-1].steps == self.steps

    def take_new_budget(self) -> None:
        """Schedules go on from where a run with that budget would be."""
        steps, minutes = self.settings.steps, self.settings.minutes
        self.progress = self.steps / steps if steps else self.seconds / (60 * (minutes or 0))
        self.has_new_budget = True
        if self.progress >= 1 and not self.is_evaluated:
            self.owes_evaluation = True

    def start(self) -> None:
        self._ticked = time.monotonic()

    def tick(self, steps: int) -> None:
        """Count an iteration. Rank 0 reads the time for all, so that the ranks stop together."""
        now = time.monotonic()
        lap, self._ticked = distributed.gathered(now - self._ticked)[0], now
        self.steps, self.iteration = self.steps + steps, self.iteration + 1
        self.seconds, progress_before = self.seconds + lap, self.progress
        self._usual_lap = min(lap, 2 * self._usual_lap) or lap
        if self.settings.steps:
            self.progress = self.steps / self.settings.steps
        else:  # Stop before an iteration that would overrun.
            budget = 60 * (self.settings.minutes or 0)
            self.progress = (
                1.0 if self.seconds + self._usual_lap > budget else self.seconds / budget
            )
        count = self.settings.checkpoints
        passed_checkpoint = int(self.progress * count) > int(progress_before * count)
        self.owes_evaluation = self.progress >= 1 or passed_checkpoint

    def random(self, purpose: int) -> np.random.Generator:
        """Seeded by the iteration, so that a resumed run draws what an unbroken one would."""
        return np.random.default_rng(
            [self.settings.seed, distributed.rank(), self.iteration, purpose]
        )

    def seed_globals(self, purpose: int) -> None:
        """For dropout, and whatever else users' networks and opponents draw."""
        set_random_seed(int(self.random(purpose).integers(2**32)))


@contextlib.contextmanager
def callers_generators_kept(device: torch.device) -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()
    # Seeding torch seeds every GPU, even in a run on the CPU.
    uses_cuda = device.type == "cuda" or torch.cuda.is_initialized()
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count() if uses_cuda else 0)):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
